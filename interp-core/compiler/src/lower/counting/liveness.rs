//! Liveness: which tracked variables are still needed at the start of each block, for a sweep from the last block to
//! the first.
//!
//! In `if c then xs else []`, `xs` is live at the start of the first branch and not of the second. The difference
//! between the sets at the two ends of an edge is what must be dropped on it.

use alloc::{vec, vec::Vec};

use super::lifetimes::Lifetimes;
use crate::lower::{
    budget::{self, WorkBudget},
    ir::{Block, BlockId, Body},
    sparse_set::SparseSet,
};

/// Keeping every block's set could take memory in the square of a function's size. So a set is forgotten once the
/// sweep has passed all that lead to its block, unless that heads a loop.
pub struct Liveness {
    /// A block's own parameters are not among its live variables.
    live_in: Vec<SparseSet>,
    /// For each block, the earliest one that leads to it.
    first_source: Vec<Option<BlockId>>,
}

impl Liveness {
    /// Finds the sets of the heads of loops, which a sweep needs before it gets to them.
    pub fn new(body: &Body, lifetimes: &Lifetimes, budget: &mut WorkBudget) -> Self {
        let mut first_source = vec![None; body.blocks.len()];
        for id in body.block_ids().rev() {
            for &target in body.blocks[id].exit.targets().iter().filter(|&&target| !body.blocks[target].is_loop) {
                first_source[target.index()] = Some(id);
            }
        }
        let mut liveness =
            Liveness { live_in: body.blocks.iter().map(|_| SparseSet::default()).collect(), first_source };
        let mut converged = !body.has_loop();
        while !converged && !budget.is_spent() {
            converged = true;
            for id in body.block_ids().rev() {
                let block = &body.blocks[id];
                let live = live_before(block, liveness.after(block, budget), lifetimes);
                if block.is_loop {
                    budget.spend(live.words() * budget::STATEMENT / 4);
                    converged &= live == *liveness.at(id);
                }
                if budget.is_spent() {
                    break;
                }
                liveness.pass(id, live, block.exit.targets());
            }
        }
        liveness
    }

    pub fn at(&self, block: BlockId) -> &SparseSet {
        &self.live_in[block.index()]
    }

    /// The variables that the blocks after this one need.
    pub fn after(&self, block: &Block, budget: &mut WorkBudget) -> SparseSet {
        let mut live = SparseSet::default();
        for &target in block.exit.targets() {
            live.union_with(self.at(target));
            budget.spend(live.words() / 2);
        }
        live
    }

    /// Notes a block's set as the sweep leaves it.
    pub fn pass(&mut self, id: BlockId, live: SparseSet, targets: &[BlockId]) {
        self.live_in[id.index()] = live;
        for target in targets.iter().filter(|target| self.first_source[target.index()] == Some(id)) {
            self.live_in[target.index()] = SparseSet::default();
        }
    }
}

fn live_before(block: &Block, mut live: SparseSet, lifetimes: &Lifetimes) -> SparseSet {
    for var in block.atoms().filter_map(|atom| atom.var()).filter(|&var| lifetimes.is_tracked(var)) {
        live.insert(var.0);
    }
    let defined = block.params.iter().copied().chain(block.stmts.iter().map(|stmt| stmt.dst));
    for var in defined.rev().filter(|&var| lifetimes.is_tracked(var)) {
        live.remove(var.0);
    }
    live
}
