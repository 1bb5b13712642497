//! JSON text to and from the heap: by shape for the host's values, and as the `Json` type for the library.
//!
//! A record or a map is an object, a list or a tuple an array, `None` and `()` null, and a constructor `"Name"` or
//! `{"Name": fields}`. A map's keys are strings, or integers in quotes.

mod dynamic;
mod lexer;
mod path;
mod read;
mod write;

pub(crate) use dynamic::parse;
pub use read::from_json;
pub(crate) use write::stringify;
pub use write::to_json;

/// Who is on the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// The caller of a function. Handles, and floats that are not finite, cannot pass.
    Call,
    /// A host function. A handle is its number, and such floats are the strings `"NaN"`, `"inf"` and `"-inf"`.
    Extern,
}
