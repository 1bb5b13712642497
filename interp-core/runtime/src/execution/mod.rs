//! What a running program has around it: limits, input and output, runtime errors, and metered access to the heap.

mod context;
#[cfg(test)]
pub(crate) mod fixture;
mod input;
mod list;
mod meter;
#[cfg(test)]
mod tests;
mod text;
mod trap;

pub(crate) use context::CHUNK;
pub(crate) use context::Context;
pub(crate) use input::Input;
pub(crate) use list::VACANT;
pub(crate) use meter::Meter;
pub use meter::{Io, Stream};
pub(crate) use text::{EMPTY_STRING, TextBuilder, pieces};
pub(crate) use trap::Stop;
pub use trap::{Fallible, Trap};
