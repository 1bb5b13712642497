//! Joining free neighbours, so that memory freed in blocks of one size can serve another.
//!
//! It walks all blocks in order. Ten free blocks of 24 bytes in a row become one of 240, and a free run at the end lowers
//! the top of the heap.
//!
//! A sweep is considered when the peak is about to rise, if a quarter of the heap's size has been handed out since the
//! last time, so the cost is constant for each byte. It takes place if an eighth of the heap is free. A heap that only
//! grows is thus never swept, and nor is one that stays below its peak.

use super::{Heap, layout::*};

/// The number of blocks between two payments.
const STRIDE: u32 = 4096;
/// A heap that is smaller than this is swept only at the limit.
const FIRST_SWEEP: u32 = 1 << 16;
const ALLOCATED_SHARE: u32 = 4;
const FREE_SHARE: u32 = 8;

impl Heap {
    /// Whether to sweep before cells or frames take `bytes` of the gap. Each time that it looks at the free blocks, it
    /// also takes back the room of calls that have returned.
    pub(crate) fn consider_sweep(&mut self, bytes: u32) -> bool {
        self.consider_sweep_for(bytes, 0)
    }

    /// As [`consider_sweep`](Self::consider_sweep), if a sweep is of no use unless `wanted` bytes are free.
    pub(super) fn consider_sweep_for(&mut self, bytes: u32, wanted: u32) -> bool {
        let extent = self.extent();
        let raises_peak = u64::from(extent) + u64::from(bytes) > self.peak().max(FIRST_SWEEP.into());
        if !raises_peak || self.allocated.saturating_add(bytes) < extent / ALLOCATED_SHARE {
            return false;
        }
        let worthwhile = self.memory().has_free(wanted.max(extent / FREE_SHARE));
        if !worthwhile {
            self.allocated = 0;
        }
        self.shrink_stack();
        worthwhile
    }

    /// Rebuilds the free lists from the longest runs of free blocks, and gives the number of free bytes.
    ///
    /// It hands `pay` the number of blocks that it walks. If `pay` fails, the heap is unusable until
    /// [`recover`](Self::recover).
    pub(crate) fn sweep<E>(&mut self, mut pay: impl FnMut(u32) -> Result<(), E>) -> Result<u32, E> {
        let memory = Heap::memory_of(&self);
        memory.forget_free_blocks();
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
        (self.allocated, self.split_below) = (0, SMALL_MAX);
        pay(unpaid)?;
        Ok(free + self.gap())
    }
}
