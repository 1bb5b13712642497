//! The things that only unrestricted values allow.
//!
//! Done to a restricted value, each is an error. Done to a value of a type parameter, it becomes a requirement of the
//! function, and is reported at a call that does not meet it.

use alloc::format;

use ephapax_runtime::source::Span;

use crate::{
    diagnostic::{Code, Diagnostic},
    typed::Contents,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    Copied,
    Captured,
    HeldByPartialCall,
    ConsumedByGuard,
    /// By `drop`, by a comparison or by printing.
    Dropped,
    /// Bound to a name, and on some path not used.
    Unused,
    Ignored,
    LeftOutOfList,
    Projected,
    Indexed,
    Overwritten,
    Discarded,
    PendingAtExit,
    LentWithoutName,
    MovedOutOfBorrow,
    BorrowReturned,
    BorrowStored,
    BorrowAsTypeArgument,
    BorrowMisused,
    /// By a built-in or extern function, which has no body to tell.
    Opaque,
}

impl Violation {
    /// What a value must contain for this to be an error. Affine values may be lost, and only handles may not be dropped.
    pub fn forbidden(self) -> Contents {
        use Violation::*;
        match self {
            Dropped => Contents::LINEAR_HANDLE,
            Unused | Ignored | LeftOutOfList | Projected | Indexed | Overwritten | Discarded | PendingAtExit => {
                Contents::LINEAR
            }
            LentWithoutName => Contents::LINEAR,
            _ => Contents::RESTRICTED,
        }
    }

    /// What is done, with `%` for the value, and the hint.
    fn words(self) -> (&'static str, &'static str) {
        use Violation::*;
        const TAKE_APART: &str = "take the whole apart with a pattern, or read through a borrow, as in `(&whole).part`";
        const CONSUME: &str = "give it a name and consume it, or `drop` it";
        match self {
            Copied => ("copies %", "only unrestricted values can be copied; lend it with `&` instead"),
            Captured => ("captures %", "a closure may run any number of times; pass the value as an argument"),
            HeldByPartialCall => (
                "may give a function that holds %",
                "that function could be called any number of times; pass all the arguments at once",
            ),
            ConsumedByGuard => {
                ("consumes % in a guard", "a guard may fail, so it only borrows: write `&` before the name")
            }
            Dropped => (
                "drops %",
                "only an extern function can end a value of an extern `linear type`, and only `Task.wait` a task",
            ),
            Unused => ("may leave % unused", CONSUME),
            Ignored => ("ignores %", "give it a name and consume it, or write out the constructors that hold none"),
            LeftOutOfList => {
                ("ignores % in the rest of the list", "name the rest, as in `[first, ..rest]`, and consume it")
            }
            Projected => ("loses % in another field", TAKE_APART),
            Indexed => ("loses % in the other items", "borrow the item, as in `&items[i]`, or take it with `List.pop`"),
            Overwritten => ("loses % in the field that it replaces", "take the record apart with a pattern first"),
            Discarded => ("throws % away", CONSUME),
            PendingAtExit => ("may leave early and lose %", "do what may leave early first, in a `let` of its own"),
            LentWithoutName => ("lends % that has no name", "bind it with `let`, lend the name, and then consume it"),
            MovedOutOfBorrow => ("takes % out of a borrow", "a borrow only reads; write `&` before the part"),
            BorrowReturned => ("returns a borrow of %", "a borrow is only passed or bound; return the value itself"),
            BorrowStored => ("stores a borrow of %", "a borrow is only passed or bound; store the value itself"),
            BorrowAsTypeArgument => (
                "passes a borrow of % for a type parameter",
                "declare the parameter as `&T`, so that it cannot be kept",
            ),
            BorrowMisused => ("treats a borrow of % as a copy", "a borrow lasts only as long as its owner"),
            Opaque => ("may copy or drop %", "it takes only unrestricted types"),
        }
    }

    /// What is done to `value`, as in "copies a linear value".
    pub fn describe(self, value: &str) -> alloc::string::String {
        self.words().0.replace('%', value)
    }

    /// The error for doing this to `value` at `span`.
    pub fn error(self, span: Span, value: &str) -> Diagnostic {
        Diagnostic::new(Code::Ownership, span, format!("this {}", self.describe(value))).hint(self.words().1)
    }
}

/// "a linear value" or "an affine value".
pub fn some_value(contents: Contents) -> &'static str {
    if contents.intersects(Contents::LINEAR) { "a linear value" } else { "an affine value" }
}
