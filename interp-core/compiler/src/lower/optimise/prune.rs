//! Dead code elimination: removes the statements and block parameters whose values nothing needs.
//!
//! Once `t = New(a, b); x = Field(t, 0)` has been simplified to use `a` itself, `t` goes, and so does whatever only
//! computed `b`. A statement that may trap stays: an unused `xs[9]` or `n * n` must still fail.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Body, Exit, Op, Stmt, vars},
};

pub fn prune(body: &mut Body, budget: &mut WorkBudget) {
    let needed = needed(body, budget);
    for block in &mut body.blocks {
        block.stmts.retain(|stmt| needed[stmt.dst.index()] || must_run(stmt));
    }
    if body.blocks[1..].iter().all(|block| block.params.iter().all(|param| needed[param.index()])) {
        return;
    }
    for id in body.block_ids() {
        if let Exit::Jump(target, args) = &mut body.blocks[id].exit {
            let (target, args) = (*target, mem::take(args));
            let kept = args.into_iter().zip(&body.blocks[target].params).filter(|(_, param)| needed[param.index()]);
            body.blocks[id].exit = Exit::Jump(target, kept.map(|(arg, _)| arg).collect());
        }
    }
    body.blocks[1..].iter_mut().for_each(|block| block.params.retain(|param| needed[param.index()]));
}

/// A built-in's work is unbounded, so it meets the limits even if nothing reads its result.
fn must_run(stmt: &Stmt) -> bool {
    !stmt.is_pure() || matches!(stmt.op, Op::Builtin(..))
}

fn needed(body: &Body, budget: &mut WorkBudget) -> Vec<bool> {
    let mut needed = if body.has_loop() { growing_in_loops(body) } else { vec![false; body.var_count()] };
    body.sweep_back(&mut needed, budget, |block, needed| {
        let need = |needed: &mut [bool], atoms: &[Atom]| vars(atoms).for_each(|var| needed[var.index()] = true);
        if !matches!(block.exit, Exit::Jump(..)) {
            need(needed, block.exit.args());
        }
        for stmt in block.stmts.iter().rev() {
            if needed[stmt.dst.index()] || must_run(stmt) {
                need(needed, &stmt.args);
            }
        }
    });
    needed
}

/// The parameters of loops that go into new values. They stay even if nothing reads them, so that a loop that only
/// piles up data still meets the memory limit, where it would otherwise never end.
fn growing_in_loops(body: &Body) -> Vec<bool> {
    let (mut carried, mut growing) = (vec![false; body.var_count()], vec![false; body.var_count()]);
    let heads = body.blocks.iter().filter(|block| block.is_loop);
    heads.flat_map(|head| &head.params).for_each(|param| carried[param.index()] = true);
    for stmt in body.blocks.iter().flat_map(|block| &block.stmts) {
        if matches!(stmt.op, Op::New(_) | Op::Closure(_) | Op::Push(_) | Op::Builtin(..)) {
            vars(&stmt.args).for_each(|var| growing[var.index()] = carried[var.index()]);
        }
    }
    growing
}
