//! The frames' share of the region, whose border is the *floor*.
//!
//! A call compares its frame with the floor, and asks for more room if it would cross it. A return does nothing, so
//! the floor stays low until the heap wants the room. Then it rises to just below the innermost frame: after a
//! recursion of 30 MB has returned to `main`, a list can have those 30 MB.

use super::{Heap, Memory, layout::*};

/// The frames' share grows by this much at a time.
const STACK_STEP: u32 = 512;

impl Memory<'_> {
    /// The bytes that the frame at this address may use below it.
    #[inline(always)]
    pub(crate) fn room_below(self, frame: usize) -> u32 {
        (frame as u32).wrapping_sub(self.load(STACK_FLOOR))
    }

    /// Running code must call it before it allocates, or the heap may take the room of frames that are live.
    #[inline(always)]
    pub(crate) fn set_innermost_frame(self, frame: usize) {
        self.store(INNERMOST_FRAME, frame as u32);
    }

    fn load_address_as_offset(self, at: u32) -> u32 {
        self.load::<u32>(at).wrapping_sub(self.base().addr() as u32)
    }

    fn store_offset_as_address(self, at: u32, offset: u32) {
        self.store(at, offset.wrapping_add(self.base().addr() as u32));
    }
}

impl Heap {
    /// The lowest offset that frames may use without asking `Context::reserve_frame`, and the highest that cells may.
    pub(crate) fn stack_floor(&self) -> u32 {
        self.memory().load_address_as_offset(STACK_FLOOR)
    }

    /// Call it before code runs, with the size of the largest frame of any of its functions.
    pub(crate) fn set_largest_frame(&mut self, size: u32) {
        self.largest_frame = size;
    }

    /// Lets frames use `bytes` more below the floor, if no block is in the way.
    pub(crate) fn lower_stack_floor(&mut self, bytes: u32) -> bool {
        let fits = bytes <= self.gap();
        if fits {
            let step = bytes.next_multiple_of(STACK_STEP).min(self.gap());
            self.memory().store_offset_as_address(STACK_FLOOR, self.stack_floor() - step);
            self.note_allocated(step);
        }
        fits
    }

    /// Gives back the room of the calls that have returned.
    ///
    /// A callee's frame starts inside its caller's, which may reach lower, and a return checks nothing. So room for the
    /// largest frame stays below the innermost one.
    pub(super) fn shrink_stack(&mut self) {
        let needed = self.memory().load_address_as_offset(INNERMOST_FRAME).saturating_sub(self.largest_frame);
        self.memory().store_offset_as_address(STACK_FLOOR, self.stack_floor().max(needed));
    }

    /// Gives the frames' whole share back, once there are none.
    pub(crate) fn release_stack(&mut self) {
        self.memory().store_offset_as_address(STACK_FLOOR, self.size());
        self.memory().store_offset_as_address(INNERMOST_FRAME, self.size());
    }
}
