//! What a running program has around it: limits, input and output, runtime errors, and metered access to the heap.

mod allowance;
mod context;
#[cfg(test)]
pub(crate) mod fixture;
mod input;
mod lanes;
mod list;
mod meter;
mod rope;
#[cfg(test)]
mod sharing_tests;
mod substring;
#[cfg(test)]
mod tests;
mod text;
mod text_ref;
mod trap;

pub(crate) use context::CHUNK;
pub(crate) use context::Context;
pub(crate) use input::Input;
pub(crate) use lanes::{Lanes, mark_within, splat};
pub(crate) use list::change_list;
pub use list::change_list_address;
pub(crate) use meter::Meter;
pub use meter::{Io, Stream};
pub(crate) use text::{EMPTY_STRING, SHORT_COPY, TextBuilder, pieces};
pub(crate) use text_ref::{MARKED, TextRef, common_prefix, low_bits, set_bits};
pub(crate) use trap::Stop;
pub use trap::{Fallible, Trap};

pub(crate) use crate::bytecode::value::VACANT;
