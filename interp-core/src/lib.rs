//! The Ephapax front end and evaluator. It does no I/O, so the same code runs natively, in wasmtime and in a browser.
//!
//! Data flows one way: source → syntax tree → typed tree → IR → bytecode → machine.

#![no_std]

extern crate alloc;

// The front end.
pub mod check;
pub mod coverage;
pub mod diagnostic;
pub mod inspect;
pub mod ownership;
pub mod pace;
pub mod source;
pub mod stdlib;
pub mod syntax;
pub mod typed;

// From types to code.
pub mod bytecode;
pub mod lower;

// Running it.
pub mod builtins;
pub mod heap;
pub mod machine;
pub mod runtime;
pub mod values;

// What a backend talks to.
pub mod session;

pub mod collections;
mod graph;
