//! The slow paths of allocation, and the border between the heap and the frames.

use core::mem::MaybeUninit;

use super::{Memory, layout::*, region::Region};

/// Small blocks are cut this many bytes at a time, so that most allocations are a pop.
const BATCH: u32 = 1024;
/// The frames' share grows by this much at a time.
const STACK_STEP: u32 = 512;
/// A heap that is smaller than this is swept only at the limit.
pub(super) const FIRST_SWEEP: u32 = 1 << 20;

pub struct Heap {
    region: Region,
    /// The lowest offset that frames may use, and the highest that cells may.
    stack_floor: u32,
    /// The heap is swept before it grows past this offset.
    pub(super) next_sweep: u32,
    peak: u32,
}

impl Heap {
    /// Reserves `limit` bytes for cells and frames, or gives `None` if the system has no room for them.
    pub fn new(limit: u64) -> Option<Self> {
        Region::reserve(Self::size_for(limit)).map(Self::within)
    }

    /// As [`new`](Self::new), in bytes that the caller has set aside. It gives `None` if they are too few.
    pub fn lent(limit: u64, space: &'static mut [MaybeUninit<u64>]) -> Option<Self> {
        Region::lent(Self::size_for(limit), space).map(Self::within)
    }

    /// The bytes that a heap with this limit takes.
    pub fn size_for(limit: u64) -> u32 {
        limit.clamp(FIRST_CELL.into(), MAX_REGION.into()) as u32 & !7
    }

    fn within(region: Region) -> Self {
        let memory = region.memory();
        memory.store(TOP, FIRST_CELL);
        Heap { region, stack_floor: memory.load(REGION_SIZE), next_sweep: FIRST_SWEEP, peak: FIRST_CELL }
    }

    #[inline(always)]
    pub fn memory(&self) -> Memory {
        self.region.memory()
    }

    /// The size of the region: the offset from which frames grow down.
    pub fn size(&self) -> u32 {
        self.memory().load(REGION_SIZE)
    }

    /// The lowest offset that frames may use without asking `Context::extend_stack`.
    #[inline(always)]
    pub fn stack_floor(&self) -> u32 {
        self.stack_floor
    }

    /// Gives the frames' share back, once there are none.
    pub fn release_stack(&mut self) {
        self.stack_floor = self.size();
    }

    /// The most bytes that cells and frames have spanned together.
    pub fn peak(&self) -> u64 {
        self.peak.into()
    }

    /// Starts measuring the peak afresh.
    pub fn reset_peak(&mut self) {
        self.peak = self.size() - self.gap();
    }

    /// The bytes between the last block and the frames.
    pub(crate) fn gap(&self) -> u32 {
        self.stack_floor - self.memory().top()
    }

    fn note_peak(&mut self) {
        self.peak = self.peak.max(self.size() - self.gap());
    }

    /// Lets frames use `bytes` more below the floor, if no block is in the way.
    pub(crate) fn lower_stack_floor(&mut self, bytes: u32) -> bool {
        let fits = bytes <= self.gap();
        if fits {
            self.stack_floor -= bytes.next_multiple_of(STACK_STEP).min(self.gap());
            self.note_peak();
        }
        fits
    }

    /// A block of `size` bytes, a multiple of 8. The caller writes its header. `None` asks for a sweep.
    pub(crate) fn allocate(&mut self, size: u32) -> Option<u32> {
        let memory = self.memory();
        if let Some(block) = memory.pop_block(size) {
            return Some(block);
        }
        let wanted = if size <= SMALL_MAX { BATCH / size * size } else { size };
        let (block, room) = memory.take_large(size).or_else(|| Some((self.raise_top(wanted)?, wanted)))?;
        let used = wanted.min(room / size * size);
        self.free_rest(block, used, room);
        for spare in (1..used / size).rev() {
            memory.free_block(block + spare * size, size);
        }
        Some(block)
    }

    /// As [`allocate`](Self::allocate), just after a sweep: it grows up to the frames, and splits small blocks too.
    pub(crate) fn allocate_after_sweep(&mut self, size: u32) -> Option<u32> {
        let memory = self.memory();
        self.next_sweep = self.next_sweep.max(memory.top() + size);
        self.allocate(size).or_else(|| self.raise_top(size)).or_else(|| {
            let (block, room) = (size..=SMALL_MAX).step_by(8).find_map(|room| Some((memory.pop_block(room)?, room)))?;
            self.free_rest(block, size, room);
            Some(block)
        })
    }

    /// Makes a large cell `size` bytes long where it is, if what follows it is free. The caller rewrites its header.
    pub(crate) fn grow_in_place(&mut self, cell: u32, size: u32) -> bool {
        let memory = self.memory();
        let old = block_size(memory.description(cell));
        if cell + old == memory.top() {
            // Nothing is gained by sweeping for a cell that would then have to be copied.
            self.next_sweep = self.next_sweep.max(cell + size);
            return self.raise_top(size - old).is_some();
        }
        let Some(more) = memory.large_free_size(cell + old).filter(|more| old + more >= size) else { return false };
        memory.unbin(cell + old, more);
        self.free_rest(cell, size, old + more);
        true
    }

    fn raise_top(&mut self, bytes: u32) -> Option<u32> {
        let top = self.memory().top();
        if bytes > self.gap() || top + bytes > self.next_sweep {
            return None;
        }
        self.memory().store(TOP, top + bytes);
        self.note_peak();
        Some(top)
    }

    fn free_rest(&mut self, block: u32, used: u32, room: u32) {
        if used < room {
            self.memory().free_block(block + used, room - used);
        }
    }
}
