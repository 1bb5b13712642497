//! Whole values, seen through their shapes: showing, comparing, hashing and converting them, and maps.
//!
//! Every walk is a loop whose stack is on the heap, and pays fuel as it goes. It only reads the values it is given.

mod build;
mod compare;
pub(crate) mod cost;
pub(crate) mod csv;
mod handles;
mod hash;
pub mod json;
pub(crate) mod map;
pub(crate) mod parts;
pub(crate) mod scalar;
mod scan;
mod short_text;
mod show;
mod stack;
#[cfg(test)]
mod tests;
mod text_writer;

pub(crate) use compare::{Relation, compare, compare_bytes, compare_strings, equal_bytes, equal_strings};
pub use handles::collect_handles;
pub(crate) use scan::leading_digits;
pub(crate) use short_text::ShortText;
pub(crate) use show::{Notation, print, to_string};
pub use show::{show, show_shortened};

/// No longer text is read as a number, since reading one cannot be interrupted.
pub(crate) const LONGEST_NUMBER: usize = 1 << 16;
