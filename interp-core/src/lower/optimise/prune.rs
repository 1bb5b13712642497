//! Removes the statements and block parameters whose values nothing needs.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::{
    budget::Budget,
    ir::{Atom, Body, Exit, vars},
};

pub fn prune(body: &mut Body, budget: &mut Budget) {
    let needed = needed(body, budget);
    for id in body.block_ids() {
        body.blocks[id].stmts.retain(|stmt| needed[stmt.dst.index()] || !stmt.is_pure());
        if let Exit::Jump(target, args) = &mut body.blocks[id].exit {
            let (target, args) = (*target, mem::take(args));
            let kept = args.into_iter().zip(&body.blocks[target].params).filter(|(_, param)| needed[param.index()]);
            body.blocks[id].exit = Exit::Jump(target, kept.map(|(arg, _)| arg).collect());
        }
    }
    body.blocks[1..].iter_mut().for_each(|block| block.params.retain(|param| needed[param.index()]));
}

fn needed(body: &Body, budget: &mut Budget) -> Vec<bool> {
    let mut needed = vec![false; body.var_count()];
    body.sweep_back(&mut needed, budget, |block, needed| {
        let need = |needed: &mut [bool], atoms: &[Atom]| vars(atoms).for_each(|var| needed[var.index()] = true);
        if !matches!(block.exit, Exit::Jump(..)) {
            need(needed, block.exit.args());
        }
        for stmt in block.stmts.iter().rev() {
            if needed[stmt.dst.index()] || !stmt.is_pure() {
                need(needed, &stmt.args);
            }
        }
    });
    needed
}
