//! The Ephapax compiler. It does no I/O, so the same code runs natively, in wasmtime and in a browser.
//!
//! Data flows one way: source → syntax tree → typed tree → IR → the bytecode of `ephapax_runtime`.

#![no_std]

extern crate alloc;

// The front end.
pub mod check;
mod coverage;
pub mod diagnostic;
pub mod inspect;
mod interrupt;
mod ownership;
mod requirements;
pub mod stdlib;
pub mod syntax;
pub mod typed;

// From types to code.
pub mod lower;

mod graph;
