//! The Ephapax front end and evaluator. It does no I/O, so the same code runs natively, in wasmtime and in a browser.
//!
//! Data flows one way: source → syntax tree → typed tree → IR → bytecode → machine.

#![no_std]

extern crate alloc;

pub mod bytecode;

pub mod check;

pub mod collections;

pub mod lower;

pub mod coverage;

pub mod diagnostic;

pub mod ownership;

pub mod machine;

pub mod source;

pub mod syntax;

pub mod typed;

pub mod session;

pub mod builtins;

pub mod heap;

pub mod inspect;

pub mod runtime;

pub mod stdlib;

pub mod values;
