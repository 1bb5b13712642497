//! Joining free neighbours, so that memory freed in blocks of one size can serve another.
//!
//! It walks all blocks in order. Ten free blocks of 24 bytes in a row become one of 240, and a free run at the end lowers
//! the top of the heap.

use super::{Heap, allocator::FIRST_SWEEP, layout::*};

/// The number of blocks between two payments.
const STRIDE: u32 = 4096;

impl Heap {
    /// Rebuilds the free lists from the longest runs of free blocks, and gives the number of free bytes.
    ///
    /// It hands `pay` the number of blocks that it walks. The next sweep comes when the heap has doubled, so the
    /// cost is constant for each allocation. If `pay` fails, the heap is unusable until [`recover`](Self::recover).
    pub(crate) fn sweep<E>(&mut self, mut pay: impl FnMut(u32) -> Result<(), E>) -> Result<u32, E> {
        let memory = Heap::memory_of(&self);
        memory.zero(FREE_LISTS, FIRST_CELL - FREE_LISTS);
        let top = memory.top();
        let (mut at, mut run_start, mut free, mut unpaid) = (self.start, self.start, 0, 0);
        while at < top {
            let description = memory.description(at);
            let end = at + block_size(description);
            if !is_free(description) {
                if run_start < at {
                    memory.free_block(run_start, at - run_start);
                    free += at - run_start;
                }
                run_start = end;
            }
            at = end;
            unpaid += 1;
            if unpaid == STRIDE {
                pay(core::mem::take(&mut unpaid))?;
            }
        }
        memory.store(TOP, run_start);
        self.next_sweep = self.start + FIRST_SWEEP.max(2 * (run_start - self.start));
        pay(unpaid)?;
        Ok(free + self.gap())
    }
}
