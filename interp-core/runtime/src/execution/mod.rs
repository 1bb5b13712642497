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
pub use context::Context;
pub use input::Input;
pub(crate) use list::VACANT;
pub use meter::{Io, Meter, Stream};
pub(crate) use text::{EMPTY_STRING, TextBuilder, pieces};
pub use trap::{Fallible, Stop, Trap};
