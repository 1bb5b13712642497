//! Which tracked variables are still needed at the start of each block.

use alloc::{vec, vec::Vec};

use super::lifetimes::Lifetimes;
use crate::lower::{
    budget::Budget,
    ir::{Block, Body},
    sparse_set::SparseSet,
};

/// The variables that the blocks after this one need.
pub fn live_out(block: &Block, live_in: &[SparseSet], budget: &mut Budget) -> SparseSet {
    let mut live = SparseSet::default();
    for target in block.exit.targets() {
        live.union_with(&live_in[target.index()]);
        budget.spend(live.words());
    }
    live
}

/// A block's own parameters are not among its live variables.
pub fn live_in(body: &Body, lifetimes: &Lifetimes, budget: &mut Budget) -> Vec<SparseSet> {
    let mut live_in = vec![SparseSet::default(); body.blocks.len()];
    loop {
        let mut settled = true;
        for id in body.block_ids().rev() {
            let block = &body.blocks[id];
            let mut live = live_out(block, &live_in, budget);
            if budget.is_spent() {
                return live_in;
            }
            for var in block.atoms().filter_map(|atom| atom.var()).filter(|&var| lifetimes.is_tracked(var)) {
                live.insert(var.0);
            }
            for var in block.params.iter().copied().chain(block.stmts.iter().map(|stmt| stmt.dst)).rev() {
                if lifetimes.is_tracked(var) {
                    live.remove(var.0);
                }
            }
            settled &= !block.is_loop || live == live_in[id.index()];
            live_in[id.index()] = live;
        }
        if settled {
            return live_in;
        }
    }
}
