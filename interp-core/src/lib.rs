//! The Ephapax front end and evaluator. It does no I/O, so the same code runs natively, in wasmtime and in a browser.
//!
//! Data flows one way: source → syntax tree → typed tree → IR → bytecode → machine.

#![no_std]

extern crate alloc;

// The front end.
pub mod check;
mod coverage;
pub mod diagnostic;
mod inspect;
mod ownership;
mod pace;
pub mod source;
pub mod stdlib;
pub mod syntax;
pub mod typed;

// From types to code.
pub mod bytecode;
mod lower;

// Running it.
pub mod builtins;
pub mod heap;
pub mod machine;
pub mod runtime;
pub mod values;

// What a backend talks to.
pub mod session;

mod collections;
mod graph;
