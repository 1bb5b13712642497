//! Finds loops, and makes each a run of adjacent blocks.
//!
//! A loop's exit is often built before its body, as in `if n == 0 then acc else total(…)`, which gives the order `head,
//! return, body`. Gathering makes that `head, body, return`. "Inside the loop" is then a range of block ids, which
//! register allocation and the translator to wasm rely on.

use alloc::{vec, vec::Vec};

use super::{BlockId, Body};

/// A loop's blocks, from its head to the last one that jumps back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub head: BlockId,
    pub last: BlockId,
}

impl Loop {
    pub fn contains(self, block: BlockId) -> bool {
        (self.head..=self.last).contains(&block)
    }

    pub fn block_ids(self) -> impl Iterator<Item = BlockId> {
        (self.head.index()..=self.last.index()).map(BlockId::new)
    }
}

impl Body {
    /// Moves the blocks that cannot go round a loop again behind it. Gives the innermost loop of each block.
    pub fn gather_loops(&mut self) -> Vec<Option<Loop>> {
        let mut innermost = vec![None; self.blocks.len()];
        if !self.has_loop() {
            return innermost;
        }
        let sources = self.predecessors();
        let mut order: Vec<BlockId> = self.block_ids().collect();
        // The head of the last loop that each block was found in.
        let mut found_in = vec![None; order.len()];
        for start in 0..order.len() {
            let head = order[start];
            if !self.blocks[head].is_loop {
                continue;
            }
            found_in[head.index()] = Some(head);
            let mut members = 1;
            let mut pending: Vec<BlockId> = sources[head.index()].iter().copied().filter(|&s| s >= head).collect();
            while let Some(block) = pending.pop() {
                if found_in[block.index()].replace(head) != Some(head) {
                    members += 1;
                    pending.extend(&sources[block.index()]);
                }
            }
            let is_member = |block: &BlockId| found_in[block.index()] == Some(head);
            let end = (start..order.len()).filter(|&at| is_member(&order[at])).nth(members - 1).unwrap_or(start);
            let (inside, outside): (Vec<BlockId>, Vec<BlockId>) =
                order[start..=end].iter().copied().partition(is_member);
            order[start..start + members].copy_from_slice(&inside);
            order[start + members..=end].copy_from_slice(&outside);
            let found = Loop { head: BlockId::new(start), last: BlockId::new(start + members - 1) };
            innermost[start..start + members].fill(Some(found));
        }
        self.reorder(&order);
        innermost
    }
}
