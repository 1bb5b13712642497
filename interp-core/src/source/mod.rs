//! Source files and places in them.

use serde::{Deserialize, Serialize};

/// A range of bytes. All the files of a program share one offset space, so a span also tells its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}
