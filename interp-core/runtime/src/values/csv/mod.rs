//! CSV text to and from the heap, by shape. `docs/csv.md` has the rules.
//!
//! `scanner` cuts text into cells, `separator` finds what stands between them, `columns` matches the header with the
//! type of a row, and `cell` converts one cell. `read` and `write` are the built-ins.

mod cell;
mod columns;
mod number;
mod options;
mod read;
mod scanner;
mod separator;
mod write;

use alloc::{boxed::Box, format, string::String};

pub(crate) use read::read_part;
pub(crate) use write::encode;

use crate::execution::Trap;

/// Why reading stopped.
enum Fault {
    Trap(Box<Trap>),
    /// The text or an option is wrong. Whoever passes this on frees what it has made.
    Bad(String),
}

impl From<Box<Trap>> for Fault {
    fn from(trap: Box<Trap>) -> Self {
        Fault::Trap(trap)
    }
}

impl Fault {
    /// Puts the place before the problem, as in ``row 3, column `amount`: …``.
    #[cold]
    fn at(self, row: u64, column: Option<&str>) -> Self {
        match (self, column) {
            (Fault::Bad(problem), None) => Fault::Bad(format!("row {row}: {problem}")),
            (Fault::Bad(problem), Some(column)) => Fault::Bad(format!("row {row}, column {column}: {problem}")),
            (trap, _) => trap,
        }
    }
}

type CsvResult<T> = Result<T, Fault>;

/// Whether a spreadsheet would take this text for a formula, once any apostrophes at its start are gone.
///
/// The writer puts an apostrophe before such text, and the reader takes one away. Since that goes for `'=1` too, all
/// text comes back as it was.
fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}
