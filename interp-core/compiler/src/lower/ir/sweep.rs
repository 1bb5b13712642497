//! Backward dataflow: finds a property of variables that spreads from their uses to their definitions.
//!
//! "Is needed" is one. In `b1(i, x): …; Jump b1(j, y)`, a needed `x` makes `y` needed, and so whatever `y` is made
//! from. The jump is visited before the uses of `x` are, so the sweep repeats until no loop's parameter changes.

use super::{Block, Body, Exit};
use crate::lower::budget::WorkBudget;

impl Body {
    /// Visits the blocks from last to first until no more variables get marked. A marked block parameter marks the
    /// values that are passed to it; `visit` does the rest.
    pub fn sweep_back(&self, marked: &mut [bool], budget: &mut WorkBudget, mut visit: impl FnMut(&Block, &mut [bool])) {
        let marked_in_loops = |marked: &[bool]| {
            let heads = self.blocks.iter().filter(|block| block.is_loop);
            heads.flat_map(|head| &head.params).filter(|param| marked[param.index()]).count()
        };
        let mut before = self.has_loop().then(|| marked_in_loops(marked));
        loop {
            for block in self.blocks.iter().rev() {
                if let Exit::Jump(target, args) = &block.exit {
                    for (arg, param) in args.iter().zip(&self.blocks[*target].params) {
                        if let Some(var) = arg.var().filter(|_| marked[param.index()]) {
                            marked[var.index()] = true;
                        }
                    }
                }
                visit(block, marked);
                budget.spend(block.stmts.len() + block.exit.args().len());
            }
            let after = before.map(|_| marked_in_loops(marked));
            if after == before || budget.is_spent() {
                return;
            }
            before = after;
        }
    }
}
