//! Bytecode to wasm. The module imports the guest's memory, its table and the functions of its [`Bridge`], and exports `enter`.
//!
//! A function becomes `(frame, budget, arguments…) -> (result, budget)`, all `i64`; [`Bridge`] explains the terms.
//! The work is bounded by a [`Budget`].
//!
//! [`Bridge`]: ephapax_runtime::machine::Bridge

#![no_std]

extern crate alloc;

mod builtins;
mod calls;
mod cells;
mod checked;
mod counted;
mod emitter;
mod flow;
mod glue;
mod graph;
mod instructions;
mod levels;
mod module;
mod routines;
mod select;
mod structure;
mod vectors;

use alloc::vec::Vec;

use ephapax_runtime::{
    bytecode::{Callee, Function, FunctionHeader, Image, verify},
    machine::Job,
};
use glue::StackUse;
use module::ModuleBuilder;
pub use module::{ENTER, FALLBACK, HELPERS, table};

/// How much is compiled. The evaluator runs the rest.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Bytes of wasm in all, and in one function. The time that a wasm compiler takes grows with them.
    pub code: usize,
    pub function: usize,
}

impl Budget {
    /// Cranelift takes about half a second for this much code.
    const WHOLE: Budget = Budget { code: 400_000, function: 80_000 };
    /// What does not fit stays hot, and so goes into the next job.
    const HOT: Budget = Budget { code: 100_000, function: 80_000 };
}

/// No module of [`translate_job`] is longer, glue included.
pub const LARGEST_MODULE: usize = 4 * Budget::WHOLE.code;

/// Translates what `entries` reach, nearest first, until the budget is spent. An invalid image gives `None`.
/// The code serves a machine whose region is at the address `region`, and declines any other.
pub fn translate(image: &Image, entries: &[Callee], region: u32, budget: Budget) -> Option<Vec<u8>> {
    verify(image, 0, &mut Vec::new()).ok()?;
    let places: Vec<u32> = entries.iter().map(|entry| entry.0 + FunctionHeader::WORDS as u32).collect();
    Some(build(&Job { region, whole: true, places: &places, code: &image.code }, budget).0)
}

/// Translates the bytes of a machine's [`Job`], or gives `None` if nothing in it can be compiled.
///
/// A job has no image to verify its code against. Code that is not valid may panic here, so call this in a sandbox.
pub fn translate_job(bytes: &[u8]) -> Option<Vec<u8>> {
    let words = Job::words_of(bytes);
    let job = Job::read(&words)?;
    let (module, units) = build(&job, if job.whole { Budget::WHOLE } else { Budget::HOT });
    (units > 0).then_some(module)
}

/// Gives the module, and how many units it has.
fn build(job: &Job, budget: Budget) -> (Vec<u8>, usize) {
    let functions: Vec<Function> = Function::all(job.code, Callee(0)).collect();
    let units = select::units(job, &functions, budget);
    let mut module = ModuleBuilder::new(&functions, job.region);
    let indices: Vec<u32> = units.iter().map(|unit| module.declare(unit)).collect();

    let (mut code_left, mut stack, mut enterable) = (budget.code, StackUse::default(), Vec::new());
    for ((unit, index), recursive) in units.iter().zip(indices).zip(graph::may_recur(&units)) {
        let translated = (code_left > 0).then(|| structure::translate(&mut module, unit)).flatten();
        code_left = code_left.saturating_sub(translated.as_ref().map_or(0, |done| done.body.len()));
        let Some(done) = translated.filter(|done| done.body.len() <= budget.function) else {
            let shared = module.arity(unit.function.header.arity);
            module.define(index, glue::forward_to_evaluator(unit.function, shared));
            continue;
        };
        if recursive {
            stack.recursive = stack.recursive.max(done.stack);
        } else {
            stack.once += done.stack;
        }
        stack.largest = stack.largest.max(done.stack);
        enterable.push((unit, index));
        module.define(index, done.body);
    }
    enterable.sort_unstable_by_key(|(unit, _)| unit.offsets.start);
    (module.finish(glue::enter(&enterable, job.region, stack)), enterable.len())
}
