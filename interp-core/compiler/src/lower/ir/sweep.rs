//! Finding a property of variables that spreads from their uses back to their definitions.

use super::{Block, Body, Exit};
use crate::lower::budget::Budget;

impl Body {
    /// Visits the blocks from last to first until no more variables get marked. A marked block parameter marks the
    /// values that are passed to it; `visit` does the rest.
    pub fn sweep_back(&self, marked: &mut [bool], budget: &mut Budget, mut visit: impl FnMut(&Block, &mut [bool])) {
        let marked_in_loops = |marked: &[bool]| {
            let heads = self.blocks.iter().filter(|block| block.is_loop);
            heads.flat_map(|head| &head.params).filter(|param| marked[param.index()]).count()
        };
        loop {
            let before = marked_in_loops(marked);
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
            if marked_in_loops(marked) == before || budget.is_spent() {
                return;
            }
        }
    }
}
