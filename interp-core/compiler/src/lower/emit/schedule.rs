//! Orders the end of a loop's body so that each variable's next value can go straight into its register.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::ir::{Body, Exit, Var, vars};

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
        let ranked = stmts.into_iter().map(|stmt| {
            position += 1;
            let rank = match replaces[stmt.dst.index()].filter(|_| stmt.is_total_arithmetic()) {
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
