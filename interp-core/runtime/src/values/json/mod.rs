//! JSON text to and from the heap: by shape for the host's values, and as the `Json` type for the library.
//!
//! One reader and one writer serve calls, host functions, `Json.decode` and `Json.encode`. `docs/json.md` has the mapping.

mod dynamic;
mod exact;
mod key;
mod lexer;
mod partial;
mod path;
mod read;
mod skip;
mod tag;
mod write;

pub(crate) use dynamic::parse;
pub use exact::to_f32;
pub(super) use path::{excerpt, listing, one_of};
pub(crate) use read::decode;
pub use read::from_json;
pub use write::to_json;
pub(crate) use write::{encode, stringify};

use crate::bytecode::Extern;

/// How the floats that JSON lacks cross to and from a host function.
pub const NON_FINITE: [&str; 3] = ["NaN", "inf", "-inf"];
/// The same, as JavaScript writes them.
const BARE_FLOATS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Why `Some(None)`, `Some(())` and `Some(Json.Null)` are refused where values must arrive exactly.
pub const SOME_NULL: &str = "`Some` of a value that is null in JSON cannot pass, as it would arrive as `None`";

const NO_REGEX: &str = "a Regex cannot pass as JSON; pass its pattern as a String";

/// Who is on the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// A caller that deals in JSON text, as the command and the library do. A number is rounded to the nearest float, and
    /// `Some(None)` is `null`. Handles, and floats that are not finite, cannot pass.
    Call,
    /// A caller that deals in values of its own language, which JSON only carries. As `Call`, but what would be
    /// rounded or would lose its `Some` cannot pass either, and a `Decimal` that a float would round is written as a string.
    TypedCall,
    /// A host function. As `TypedCall`, but a handle is its number, and a float may be one of [`NON_FINITE`].
    Extern,
    /// As `Extern`, but those floats are the [`BARE_FLOATS`], which no string can be taken for.
    BareExtern,
}

impl Boundary {
    /// That of the calls of a linked extern.
    pub fn of(declared: &Extern) -> Boundary {
        if declared.bare_floats { Boundary::BareExtern } else { Boundary::Extern }
    }

    fn is_extern(self) -> bool {
        matches!(self, Boundary::Extern | Boundary::BareExtern)
    }

    fn is_exact(self) -> bool {
        self != Boundary::Call
    }
}
