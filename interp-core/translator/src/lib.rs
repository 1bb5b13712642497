//! Bytecode to wasm. The module imports the guest's memory, its table and the functions of its [`Bridge`], and exports `enter`.
//!
//! A function becomes `(frame, budget, arguments…) -> (result, budget)`, all `i64`; [`Bridge`] explains the terms.
//! The image may come from a hostile guest, so it is verified first, and the work is bounded by [`Budget`].
//!
//! [`Bridge`]: ephapax_runtime::machine::Bridge

#![no_std]

extern crate alloc;

mod builtins;
mod calls;
mod cells;
mod checked;
mod emitter;
mod flow;
mod glue;
mod graph;
mod instructions;
mod levels;
mod module;
mod structure;

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::{Callee, Function, Image, verify};
use graph::CallGraph;
pub use module::{ENTER, HELPERS, table};
use module::{MAX_ARITY, ModuleBuilder};

/// How much is compiled. The evaluator runs the rest.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Bytes of wasm in all, and in one function. The time that a wasm compiler takes grows with them.
    pub code: usize,
    pub function: usize,
    /// Bytes of wasm stack for recursive functions. The others get as much again.
    pub stack: usize,
}

/// What any function costs a wasm compiler, as if it were so many bytes longer.
const FUNCTION_OVERHEAD: usize = 100;

/// Translates what `entries` reach, nearest first, until the budget is spent. An invalid image gives `None`.
/// The code serves a machine whose region is at the address `region`, and declines any other.
pub fn translate(image: &Image, entries: &[Callee], region: u32, budget: Budget) -> Option<Vec<u8>> {
    verify(image, 0, &mut Vec::new()).ok()?;
    let functions: Vec<Function> = Function::all(&image.code, Callee(0)).collect();
    let graph = CallGraph::new(&image.code, &functions);
    let mut module = ModuleBuilder::new(&functions, region);
    let entries: Vec<Function> = entries.iter().map(|&entry| module.function(entry)).collect::<Option<_>>()?;

    let (mut code_left, mut stack_left, mut recursive_frame) = (budget.code, budget.stack, 1);
    let mut unvisited = entries.iter().filter(|entry| entry.header.arity <= MAX_ARITY);
    let mut enterable = Vec::new();
    loop {
        let function = match module.next_wanted() {
            Some(function) => function,
            None if let Some(&entry) = unvisited.next().filter(|_| code_left > 0) => {
                module.want(entry);
                continue;
            }
            None => break,
        };
        let affordable = code_left > 0 && function.header.length as usize <= budget.function;
        let translated = affordable.then(|| structure::translate(&mut module, &graph, function)).flatten();
        code_left = code_left.saturating_sub(translated.as_ref().map_or(0, |done| done.body.len()) + FUNCTION_OVERHEAD);
        let recursive = graph.may_recur(function);
        match translated.filter(|done| done.body.len() <= budget.function && (recursive || done.stack <= stack_left)) {
            Some(done) => {
                if recursive {
                    recursive_frame = recursive_frame.max(done.stack);
                } else {
                    stack_left -= done.stack;
                }
                enterable.push(function);
                module.define(function, done.body);
            }
            None => {
                let body = glue::forward_to_evaluator(&mut module, function);
                module.define(function, body);
            }
        }
    }
    let mut is_entry = vec![false; functions.len()];
    entries.iter().for_each(|entry| is_entry[entry.header.index as usize] = true);
    enterable.retain(|&function| is_entry[function.header.index as usize] || graph.may_pause(function));
    let enter = glue::enter(&mut module, &enterable, budget.stack / recursive_frame);
    Some(module.finish(enter))
}
