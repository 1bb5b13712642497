//! Runs Ephapax bytecode within limits. It knows nothing of the compiler, and does no I/O.

#![no_std]

extern crate alloc;

// What a compiler makes.
pub mod bytecode;
pub mod program;
pub mod source;

// Running it.
mod builtins;
pub mod execution;
mod export_bridge;
pub mod heap;
pub mod machine;
mod values;

// What a host gives and gets.
pub mod outcome;
pub mod transfer;

pub mod bytes;
pub mod calendar;
pub mod collections;
pub mod decimal;

pub use builtins::{
    builtin_table_address,
    regex::{Invalid, PatternError, check_pattern},
};

/// Marks the way into code that the feature `lean` leaves out. Its host gives it no program that could get there.
#[inline(always)]
fn not_in_lean_build() {
    if cfg!(feature = "lean") {
        unreachable!("this program needs the full guest");
    }
}
