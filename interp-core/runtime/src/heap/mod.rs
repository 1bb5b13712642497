//! The memory of a running program: one region that never moves, with the heap at its start and frames at its end.
//!
//! Cells are addressed by 32-bit offsets and reference counted. Nothing here depends on an address or on the
//! platform, so a program needs the same memory everywhere. [`layout`] says where each byte goes.

mod allocator;
mod bytes;
mod cells;
mod compact;
mod free;
mod freeze;
pub mod layout;
pub(crate) mod node;
mod reach;
mod recount;
mod region;
mod stack;
mod sweep;
#[cfg(test)]
mod tests;

pub use allocator::Heap;
pub(crate) use bytes::{append_bytes, append_text, try_append_short, word_offsets};
pub(crate) use freeze::Frozen;
pub use recount::Miscount;
pub(crate) use region::Integer;
pub(crate) use region::Memory;
