//! Runtime errors.

use alloc::{boxed::Box, string::String};
use core::fmt;

use serde::{Deserialize, Serialize};

/// A runtime error. It displays as the message that follows `Runtime error: `.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trap {
    StackExhausted,
    DivisionByZero,
    IntegerOverflow,
    IndexOutOfBounds {
        index: i32,
        length: u32,
    },
    /// A string was cut at this byte, which does not start a character.
    InsideCharacter {
        index: u32,
    },
    Panic(String),
    FuelExhausted,
    MemoryLimit,
    OutputLimit,
    /// [`Io::interrupted`](super::Io::interrupted) said so.
    TimeLimit,
    /// This line of the input, counted from 1, is not UTF-8.
    InvalidInput {
        line: u64,
    },
    /// A value does not fit its type or JSON. The text names the path.
    Conversion(String),
    /// A host function failed, for this reason.
    Host(String),
    /// The bytecode took a path that a well-typed program cannot.
    Unreachable,
    /// A function or an operator of the library has no result, for this reason.
    Library(String),
}

/// The trap is boxed so that results come back in registers.
pub type Fallible<T> = Result<T, Box<Trap>>;

impl Trap {
    #[cold]
    #[inline(never)]
    pub fn boxed(self) -> Box<Trap> {
        Box::new(self)
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Trap::StackExhausted => "call stack exhausted",
            Trap::DivisionByZero => "Division by zero",
            Trap::IntegerOverflow => "Integer overflow",
            Trap::IndexOutOfBounds { index, length } => {
                return write!(f, "Index {index} out of bounds (length {length})");
            }
            Trap::InsideCharacter { index } => return write!(f, "Index {index} is inside a character"),
            Trap::Panic(text) => return write!(f, "panic: {text}"),
            Trap::FuelExhausted => "fuel exhausted",
            Trap::MemoryLimit => "memory limit exceeded",
            Trap::OutputLimit => "output limit exceeded",
            Trap::TimeLimit => "time limit exceeded",
            Trap::InvalidInput { line } => return write!(f, "line {line} of the input is not UTF-8"),
            Trap::Conversion(text) | Trap::Host(text) | Trap::Library(text) => text,
            Trap::Unreachable => "internal error: unreachable code was reached",
        })
    }
}

impl core::error::Error for Trap {}

/// Why a built-in gave no result.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    Trap(Box<Trap>),
    /// It had no effect and cost nothing. Run it again after [`Input::supply`](super::Input::supply).
    NeedInput,
}

impl From<Box<Trap>> for Stop {
    fn from(trap: Box<Trap>) -> Self {
        Stop::Trap(trap)
    }
}
