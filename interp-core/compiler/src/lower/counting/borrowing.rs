//! Borrow inference: finds the parameters that a function only reads, so that its callers can keep them.
//!
//! `fn size(t: Tree)` only looks at `t`, so it borrows it, and neither side counts. `fn add(xs, x) = List.push(xs, x)`
//! consumes `xs`, so it owns it: a caller that is done with the list hands over its reference, and the push is in
//! place.

use alloc::{vec, vec::Vec};
use core::mem;

use super::{reuse, takes, updates};
use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Body, Exit, Func, FuncId, Op, Var, vars},
};

/// Functions that call each other and have not converged after this many rounds own all their parameters.
const ROUNDS: usize = 8;

/// The variables that are consumed somewhere, or that have a field which is. Owning those allows updates in place.
/// `known` are consumed in some way that the body does not show yet.
pub fn consumed(body: &Body, known: &[Var], funcs: &[Func], budget: &mut WorkBudget) -> Vec<bool> {
    given_away(body, known, true, funcs, budget)
}

/// As [`consumed`], without what is only stored or returned, and with the lists whose items are among them.
pub fn updated(body: &Body, known: &[Var], funcs: &[Func], budget: &mut WorkBudget) -> Vec<bool> {
    given_away(body, known, false, funcs, budget)
}

fn given_away(body: &Body, known: &[Var], with_stored: bool, funcs: &[Func], budget: &mut WorkBudget) -> Vec<bool> {
    let mut consumed = vec![false; body.var_count()];
    known.iter().for_each(|var| consumed[var.index()] = true);
    let mark_taken = |consumed: &mut [bool], op: Op, args: &[Atom]| {
        let counts = |index| if with_stored { takes(op, index, funcs) } else { updates(op, index, funcs) };
        let taken = args.iter().enumerate().filter(|&(index, _)| counts(index));
        taken.filter_map(|(_, arg)| arg.var()).for_each(|var| consumed[var.index()] |= body.is_counted(var));
    };
    body.sweep_back(&mut consumed, budget, |block, consumed| {
        match &block.exit {
            Exit::Return(Atom::Var(var)) if with_stored => consumed[var.index()] |= body.is_counted(*var),
            Exit::TailCall(op, args) => mark_taken(consumed, *op, args),
            _ => {}
        }
        for stmt in block.stmts.iter().rev() {
            let is_part = matches!(stmt.op, Op::Field(..)) || matches!(stmt.op, Op::Item(_)) && !with_stored;
            if is_part && consumed[stmt.dst.index()] && body.is_counted(stmt.dst) {
                vars(&stmt.args[..1]).for_each(|owner| consumed[owner.index()] = true);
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
            let mut body = mem::take(&mut funcs[id.index()].body);
            let owned = if reuse::has_list_loop(&body) { reuse::owned_lists(&mut body, funcs, budget) } else { vec![] };
            let consumed = consumed(&body, &owned, funcs, budget);
            funcs[id.index()].body = body;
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
