//! The slow paths of allocation, and the border between the heap and the frames.
//!
//! A block of up to [`SMALL_MAX`] bytes comes from the free list for its exact size, and a larger one from the bin for
//! its range of sizes. Failing that, the top of the heap rises. When it has doubled, a sweep joins free neighbours
//! before it rises further. In a busy heap, a record of 24 bytes cuts 42 such blocks, and the next 41 are each one pop.

use core::mem::MaybeUninit;

use super::{Memory, layout::*, region::Region};

/// Small blocks are cut many at a time, so that most allocations are a pop. A batch is a share of the heap so far, since
/// a short call would not use a large one.
const LARGEST_BATCH: u32 = 1024;
const BATCH_SHARE: u32 = 8;
/// The frames' share grows by this much at a time.
const STACK_STEP: u32 = 512;
/// A heap that is smaller than this is swept only at the limit.
pub(super) const FIRST_SWEEP: u32 = 1 << 20;

pub struct Heap {
    pub(super) region: Region,
    /// Where the frozen cells end, and the others start.
    pub(super) start: u32,
    /// The lowest offset that frames may use, and the highest that cells may.
    stack_floor: u32,
    /// The heap is swept before it grows past this offset.
    pub(super) next_sweep: u32,
    peak: u32,
}

impl Heap {
    /// Reserves `limit` bytes for cells and frames, or gives `None` if the system has no room for them.
    pub(crate) fn new(limit: u64) -> Option<Self> {
        Self::with_frozen(&[], limit)
    }

    /// As [`new`](Self::new), with room besides for `frozen`, which is the `cells` of a [`Frozen`](super::Frozen).
    pub(crate) fn with_frozen(frozen: &[u8], limit: u64) -> Option<Self> {
        let length = u32::try_from(frozen.len()).ok().filter(|&length| length <= MAX_REGION - FIRST_CELL)?;
        let region = Region::reserve(Self::size_above(length, limit))?;
        region.memory().write(FIRST_CELL, frozen);
        Some(Self::within(region, FIRST_CELL + length))
    }

    /// As [`new`](Self::new), in bytes that the caller has set aside. It gives `None` if they are too few.
    pub fn lent(limit: u64, space: &'static mut [MaybeUninit<u64>]) -> Option<Self> {
        Region::lent(Self::size_for(limit), space).map(|region| Self::within(region, FIRST_CELL))
    }

    /// The bytes that a heap with this limit takes.
    pub fn size_for(limit: u64) -> u32 {
        limit.clamp(FIRST_CELL.into(), MAX_REGION.into()) as u32 & !7
    }

    fn size_above(frozen: u32, limit: u64) -> u32 {
        Self::size_for(u64::from(frozen) + u64::from(Self::size_for(limit)))
    }

    fn within(region: Region, start: u32) -> Self {
        let mut heap = Heap { region, start, stack_floor: 0, next_sweep: 0, peak: 0 };
        heap.clear();
        heap
    }

    /// Frees every frame, and every cell that is not frozen, in constant time. The heap is then as good as new.
    pub(crate) fn clear(&mut self) {
        self.memory().zero(FREE_LISTS, FIRST_CELL - FREE_LISTS);
        self.memory().store(TOP, self.start);
        self.next_sweep = self.start + FIRST_SWEEP;
        self.release_stack();
        self.reset_peak();
    }

    /// Clears the heap and gives it another limit, unless the system has no room. A higher limit than any before
    /// moves the region.
    pub(crate) fn resize(&mut self, limit: u64) -> Option<()> {
        if self.region.resize(Self::size_above(self.frozen_bytes(), limit)) {
            self.clear();
        } else {
            *self = Self::with_frozen(self.region.bytes(FIRST_CELL..self.start), limit)?;
        }
        Some(())
    }

    /// The size of the frozen cells, which count towards neither the limit nor the peak.
    pub(crate) fn frozen_bytes(&self) -> u32 {
        self.start - FIRST_CELL
    }

    /// The most bytes that cells and frames may span together.
    pub(crate) fn limit(&self) -> u32 {
        self.size() - self.frozen_bytes()
    }

    #[inline(always)]
    pub(crate) fn memory(&self) -> Memory<'_> {
        self.region.memory()
    }

    /// The size of the region: the offset from which frames grow down.
    pub(crate) fn size(&self) -> u32 {
        self.memory().load(REGION_SIZE)
    }

    /// The lowest offset that frames may use without asking `Context::extend_stack`.
    #[inline(always)]
    pub(crate) fn stack_floor(&self) -> u32 {
        self.stack_floor
    }

    /// Gives the frames' share back, once there are none.
    pub(crate) fn release_stack(&mut self) {
        self.stack_floor = self.size();
    }

    /// The most bytes that cells and frames have spanned together.
    pub(crate) fn peak(&self) -> u64 {
        self.peak.into()
    }

    /// Starts measuring the peak afresh.
    pub(crate) fn reset_peak(&mut self) {
        self.peak = self.limit() - self.gap();
    }

    /// The bytes between the last block and the frames.
    pub(crate) fn gap(&self) -> u32 {
        self.stack_floor - self.memory().top()
    }

    fn note_peak(&mut self) {
        self.peak = self.peak.max(self.limit() - self.gap());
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
        let memory = Heap::memory_of(&self);
        if let Some(block) = memory.pop_block(size) {
            return Some(block);
        }
        let batch = LARGEST_BATCH.min((memory.top() - self.start) / BATCH_SHARE);
        if batch < 2 * size && memory.load::<u64>(USED_BINS) == 0 {
            return self.raise_top(size);
        }
        let wanted = if size <= SMALL_MAX { size.max(batch / size * size) } else { size };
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
        let memory = Heap::memory_of(&self);
        self.next_sweep = self.next_sweep.max(memory.top() + size);
        self.allocate(size).or_else(|| self.raise_top(size)).or_else(|| {
            let (block, room) = (size..=SMALL_MAX).step_by(8).find_map(|room| Some((memory.pop_block(room)?, room)))?;
            self.free_rest(block, size, room);
            Some(block)
        })
    }

    /// Makes a large cell `size` bytes long where it is, if what follows it is free. The caller rewrites its header.
    pub(crate) fn grow_in_place(&mut self, cell: u32, size: u32) -> bool {
        let memory = Heap::memory_of(&self);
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
