//! Source files and places in them.

mod excerpt;
mod map;
pub mod snippet;

pub(crate) use excerpt::{LONGEST_RUNTIME_MESSAGE, runtime_message};
pub use excerpt::{harmless, unicode_columns};
pub use map::{FileId, Flaw, Location, MAX_SOURCE_BYTES, SourceFile, SourceMap};
use serde::{Deserialize, Serialize};

/// A range of bytes. All the files of a program share one offset space, so a span also tells its file.
///
/// No file has offset 0, so the default span is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}
