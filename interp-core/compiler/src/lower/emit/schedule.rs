//! Orders the end of a loop's body so that each variable's next value can go straight into its register.
//!
//! `total(n - 1, acc + n)` computes `n - 1` first, while `n` is still needed, which would cost a move. Computing
//! `acc + n` first lets both be updated in place.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::ir::{Body, Exit, Op, Stmt, Var, vars};

/// Whether a check for overflow may wait until after this statement: it has no effect, and no other runtime error.
fn lets_a_check_pass(stmt: &Stmt) -> bool {
    stmt.is_pure() || stmt.op.is_checked() || matches!(stmt.op, Op::Dup | Op::Drop | Op::Release(..) | Op::Put(_))
}

/// Moves the arithmetic for a next value behind the last read of the old one, and puts the loop's counter last, next
/// to the test of it.
pub fn schedule(body: &mut Body) {
    if !body.has_loop() {
        return;
    }
    let uses = body.use_counts();
    // For each next value, the loop variable that it replaces.
    let mut replaces: Vec<Option<Var>> = vec![None; body.var_count()];
    let mut last_read = vec![0; body.var_count()];
    let mut position = 0;
    for id in body.block_ids() {
        let Exit::Jump(head, args) = &body.blocks[id].exit else { continue };
        if *head > id {
            continue;
        }
        let head = &body.blocks[*head];
        let tested: Vec<Var> = vars(head.exit.args()).take(2).collect();
        for (arg, &param) in args.iter().zip(&head.params) {
            arg.var()
                .filter(|var| uses[var.index()] == 1)
                .into_iter()
                .for_each(|var| replaces[var.index()] = Some(param));
        }
        let stmts = mem::take(&mut body.blocks[id].stmts);
        for (at, stmt) in stmts.iter().enumerate() {
            vars(&stmt.args).for_each(|var| last_read[var.index()] = position + at);
        }
        let last_effect = stmts.iter().rposition(|stmt| !lets_a_check_pass(stmt));
        let ranked = stmts.into_iter().enumerate().map(|(at, stmt)| {
            position += 1;
            let can_wait = stmt.is_total_arithmetic() || stmt.op.is_checked() && Some(at) > last_effect;
            let rank = match replaces[stmt.dst.index()].filter(|_| can_wait) {
                Some(param) if tested.contains(&param) => 2,
                Some(param) => u8::from(last_read[param.index()] >= position),
                None => 0,
            };
            (rank, stmt)
        });
        let mut ranked: Vec<_> = ranked.collect();
        ephapax_runtime::collections::sort_by_key(&mut ranked, |(rank, _)| *rank);
        body.blocks[id].stmts = ranked.into_iter().map(|(_, stmt)| stmt).collect();
    }
}
