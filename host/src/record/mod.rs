//! Runs that are saved, and run again with no host functions and no source files.

mod format;

pub use format::*;
