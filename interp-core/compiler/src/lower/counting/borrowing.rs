//! Borrow inference: finds the parameters that a function only reads, so that its callers can keep them.
//!
//! `fn size(t: Tree)` only looks at `t`, so it borrows it, and neither side counts. `fn add(xs, x) = List.push(xs, x)`
//! consumes `xs`, so it owns it: a caller that is done with the list hands over its reference, and the push is in
//! place.

use alloc::{vec, vec::Vec};

use super::takes;
use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Body, Exit, Func, FuncId, Op, vars},
};

/// Functions that call each other and have not converged after this many rounds own all their parameters.
const ROUNDS: usize = 8;

/// The variables that are consumed somewhere, or that have a field which is. Owning those allows updates in place.
pub fn consumed(body: &Body, funcs: &[Func], budget: &mut WorkBudget) -> Vec<bool> {
    let mut consumed = vec![false; body.var_count()];
    let mark_taken = |consumed: &mut [bool], op: Op, args: &[Atom]| {
        let taken = args.iter().enumerate().filter(|&(index, _)| takes(op, index, funcs));
        taken.filter_map(|(_, arg)| arg.var()).for_each(|var| consumed[var.index()] |= body.is_counted(var));
    };
    body.sweep_back(&mut consumed, budget, |block, consumed| {
        match &block.exit {
            Exit::Return(Atom::Var(var)) => consumed[var.index()] |= body.is_counted(*var),
            Exit::TailCall(op, args) => mark_taken(consumed, *op, args),
            _ => {}
        }
        for stmt in block.stmts.iter().rev() {
            if matches!(stmt.op, Op::Field(..)) && consumed[stmt.dst.index()] && body.is_counted(stmt.dst) {
                vars(&stmt.args).for_each(|owner| consumed[owner.index()] = true);
            }
            mark_taken(consumed, stmt.op, &stmt.args);
        }
    });
    consumed
}

/// Starts from borrowing everything in a group of functions, and gives that up where it has to.
pub fn infer_borrowing(funcs: &mut [Func], group: &[FuncId], budget: &mut WorkBudget) {
    for id in group {
        let Func { body, borrowed, .. } = &mut funcs[id.index()];
        body.params().iter().zip(borrowed).for_each(|(&param, borrowed)| *borrowed = body.is_counted(param));
    }
    for _ in 0..ROUNDS {
        let mut converged = true;
        for id in group {
            if !funcs[id.index()].borrowed.contains(&true) {
                continue;
            }
            let consumed = consumed(&funcs[id.index()].body, funcs, budget);
            let Func { body, borrowed, recursive, .. } = &mut funcs[id.index()];
            for (param, borrowed) in body.params().iter().zip(borrowed) {
                if *borrowed && consumed[param.index()] {
                    *borrowed = false;
                    converged &= !*recursive && group.len() == 1;
                }
            }
        }
        if converged {
            return;
        }
    }
    group.iter().for_each(|id| funcs[id.index()].borrowed.fill(false));
}
