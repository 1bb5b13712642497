//! The slow paths of allocation.
//!
//! A block of up to [`SMALL_MAX`] bytes comes from the free list for its exact size, and a larger one from the bin for
//! its range of sizes. Failing that, the top of the heap rises, unless a [sweep](super::sweep) finds room first. In a
//! busy heap, a record of 24 bytes cuts 42 such blocks, and the next 41 are each one pop.
//!
//! No choice here depends on the limit until something does not fit. So a run that had room to spare goes just the same
//! way with its own peak as the limit.

use core::mem::MaybeUninit;

use super::{Memory, layout::*, region::Region};

/// Small blocks are cut many at a time, so that most allocations are a pop. A batch is a share of the heap so far, since
/// a short call would not use a large one.
const LARGEST_BATCH: u32 = 1024;
const BATCH_SHARE: u32 = 8;

pub struct Heap {
    pub(super) region: Region,
    /// Where the frozen cells end, and the others start.
    pub(super) start: u32,
    /// The size of the largest frame that the running code can have.
    pub(super) largest_frame: u32,
    /// The bytes that slow paths have handed out since a sweep was last considered.
    pub(super) allocated: u32,
    /// Requests below this size may split a larger small block. A sweep raises it, and a search in vain lowers it.
    pub(super) split_below: u32,
    /// The size of the block for want of which the machine has just stopped, if it has.
    pub(crate) refused: u32,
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
        let mut heap = Heap { region, start, largest_frame: 0, allocated: 0, split_below: 0, refused: 0, peak: 0 };
        heap.clear();
        heap
    }

    /// Frees every frame, and every cell that is not frozen, in constant time. The heap is then as good as new.
    pub(crate) fn clear(&mut self) {
        self.memory().forget_free_blocks();
        self.memory().store(TOP, self.start);
        (self.allocated, self.split_below) = (0, 0);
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

    /// The most bytes that cells and frames have spanned together.
    pub(crate) fn peak(&self) -> u64 {
        self.peak.into()
    }

    /// Starts measuring the peak afresh.
    pub(crate) fn reset_peak(&mut self) {
        self.peak = self.extent();
    }

    /// The bytes between the last block and the frames.
    pub(crate) fn gap(&self) -> u32 {
        self.stack_floor() - self.memory().top()
    }

    /// The bytes that cells and the frames' share span now.
    pub(super) fn extent(&self) -> u32 {
        self.limit() - self.gap()
    }

    pub(super) fn note_allocated(&mut self, bytes: u32) {
        self.allocated = self.allocated.saturating_add(bytes);
        self.peak = self.peak.max(self.extent());
    }

    /// A block of `size` bytes, a multiple of 8, from those that are free. The caller writes its header.
    pub(crate) fn reuse(&mut self, size: u32) -> Option<u32> {
        if let Some(block) = self.memory().pop_block(size) {
            return Some(block);
        }
        let (block, room) = self.memory().take_large(size).or_else(|| self.take_larger_small(size))?;
        Some(self.cut(block, room, size))
    }

    /// As [`reuse`](Self::reuse), from the gap.
    pub(crate) fn grow(&mut self, size: u32) -> Option<u32> {
        let (top, room) = (self.memory().top(), self.batch(size, self.gap()));
        (room > 0).then(|| {
            self.memory().store(TOP, top + room);
            self.cut(top, room, size)
        })
    }

    /// Call it when the gap is too small. It tries all that is short of a sweep.
    pub(crate) fn allocate_at_limit(&mut self, size: u32) -> Option<u32> {
        self.shrink_stack();
        self.split_below = SMALL_MAX;
        self.reuse(size).or_else(|| self.grow(size))
    }

    fn take_larger_small(&mut self, size: u32) -> Option<(u32, u32)> {
        if size >= self.split_below {
            return None;
        }
        let found = (size / 8..=SMALL_MAX / 8).find_map(|words| Some((self.memory().pop_block(8 * words)?, 8 * words)));
        if found.is_none() {
            self.split_below = size;
        }
        found
    }

    /// How many of `room` bytes to cut into blocks of `size`.
    fn batch(&self, size: u32, room: u32) -> u32 {
        let share = if size <= SMALL_MAX { (self.memory().top() - self.start) / BATCH_SHARE } else { 0 };
        let most = share.min(LARGEST_BATCH).max(size).min(room);
        if most >= size && most - size < size { size } else { most / size * size }
    }

    /// Cuts a batch from the `room` bytes at `block`, and frees all but its first block.
    fn cut(&mut self, block: u32, room: u32, size: u32) -> u32 {
        let used = self.batch(size, room);
        self.free_rest(block, used, room);
        let mut spare = used - size;
        while spare > 0 {
            self.memory().free_block(block + spare, size);
            spare -= size;
        }
        self.note_allocated(used);
        block
    }

    /// Makes a large cell `size` bytes long where it is, if what follows it is free. The caller rewrites its header.
    pub(crate) fn grow_in_place(&mut self, cell: u32, size: u32) -> bool {
        let memory = Heap::memory_of(&self);
        let old = block_size(memory.description(cell));
        if cell + old == memory.top() {
            // If the whole cell may fit lower down, it had better move, unless a sweep has just found no place.
            if self.allocated > 0 && self.consider_sweep_for(size - old, size) {
                return false;
            }
            if size - old > self.gap() {
                self.shrink_stack();
            }
            if size - old > self.gap() {
                return false;
            }
            memory.store(TOP, cell + size);
        } else {
            let Some(more) = memory.take_run(cell + old, size - old) else { return false };
            self.free_rest(cell, size, old + more);
        }
        self.note_allocated(size - old);
        true
    }

    fn free_rest(&mut self, block: u32, used: u32, room: u32) {
        if used < room {
            self.memory().free_block(block + used, room - used);
        }
    }
}
