//! The number of every error and warning. `docs/errors.md` explains each with an example.

use core::fmt;

use serde::{Deserialize, Serialize};

use super::Severity;

macro_rules! codes {
    ($($name:ident = $number:literal: $meaning:literal,)*) => {
        /// Numbers below 900 are errors, and the rest are warnings.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Code {
            $(#[doc = $meaning] $name = $number,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

codes! {
    // Ownership.
    NotConsumed = 1: "An exactly-once value is not consumed.",
    UsedAfterConsumed = 2: "A value is used after it was consumed.",
    EscapesRegion = 3: "A value escapes its region.",
    NotConsumedInRegion = 4: "An exactly-once value that was bound inside a region is not consumed.",
    BranchesDisagree = 5: "Branches disagree on what they consume.",
    Ownership = 6: "Another rule of ownership is broken.",

    // Text and grammar.
    Syntax = 100: "The text does not follow the grammar.",
    NotUtf8 = 101: "A file is not UTF-8.",
    BadLiteral = 102: "A number or a string is malformed, or a number does not fit its type.",
    Unsupported = 103: "A feature is refused by name.",
    Imperative = 104: "A loop or an assignment.",
    PastLimit = 105: "The source is too large, or nests too deeply.",
    MisleadingLayout = 106: "The layout shows one reading, and the grammar would take another.",
    CommentTouchesOperand = 107: "`--` touches an operand, but starts a comment.",
    BadRegex = 110: "A literal regular expression is invalid.",

    // Names and modules.
    UnknownName = 200: "A name, a type, a constructor or a region is not in scope.",
    Duplicate = 201: "A name is declared, bound or given twice.",
    Private = 202: "A module does not export a name.",
    UnknownModule = 203: "No file and no standard module answers an import.",
    ImportCycle = 204: "Modules import each other.",
    BadDeclaration = 205: "A declaration or an attribute is not allowed where it stands.",
    NoEntry = 206: "The function to run is missing, or cannot be run.",
    SelfDependent = 207: "A constant or an alias depends on itself.",
    AmbiguousModule = 208: "Several files declare an imported module.",

    // Types.
    Mismatch = 300: "A value does not have the type that its place needs.",
    ArgumentCount = 301: "A function, a constructor or a type is given the wrong number of arguments.",
    Field = 302: "A field or an item does not exist, or is missing.",
    BadOperand = 303: "An operator does not work on a type.",
    Undecided = 304: "A type cannot be inferred.",
    UnusedValue = 305: "A statement has a value that nothing uses.",
    NotComparable = 306: "A type cannot be compared or ordered.",
    MisplacedExit = 307: "`return` or `?` has no function to leave.",
    NotTailRecursive = 308: "A `@tail_recursive` function makes a recursive call that is not a tail call.",
    NotConvertible = 309: "A type cannot be converted to or from JSON or CSV.",

    // Patterns.
    MissingCase = 400: "A `match` misses a value.",
    RefutablePattern = 401: "The pattern of a `let` or a parameter can fail.",
    UnevenAlternatives = 402: "The alternatives of a pattern bind different names.",

    // The whole program: 500 to 599.
    TooComplex = 500: "A type, a match or a program is too complex.",
    MissingExtern = 501: "The program can reach an `extern` function that its host lacks.",
    ExternMismatch = 502: "The host declares an `extern` function or type differently.",

    // Warnings.
    UnreachableArm = 902: "No value reaches an arm.",
    DiscardedValue = 903: "A `;` throws a value away.",
}

impl Code {
    pub fn severity(self) -> Severity {
        if (self as u16) < 900 { Severity::Error } else { Severity::Warning }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let letter = if self.severity() == Severity::Error { 'E' } else { 'W' };
        write!(out, "{letter}{:03}", *self as u16)
    }
}
