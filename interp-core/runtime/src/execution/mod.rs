//! What a running program has around it: limits, input and output, runtime errors, and metered access to the heap.

mod allowance;
mod context;
#[cfg(test)]
pub(crate) mod fixture;
mod input;
mod list;
mod meter;
mod rope;
#[cfg(test)]
mod sharing_tests;
mod substring;
#[cfg(test)]
mod tests;
mod text;
mod trap;

pub(crate) use context::CHUNK;
pub(crate) use context::Context;
pub(crate) use input::Input;
pub use list::change_list_address;
pub(crate) use list::{VACANT, change_list};
pub(crate) use meter::Meter;
pub use meter::{Io, Stream};
pub(crate) use text::{EMPTY_STRING, TextBuilder, pieces};
pub(crate) use trap::Stop;
pub use trap::{Fallible, Trap};
