//! The work stack of a walk. It lives on the heap, so that it counts against the limit.
//!
//! A value may nest far deeper than the native stack allows, so no walk recurses. Where it would, it packs its state
//! into a frame of a few slots, and unpacks that when the inner value is done:
//!
//! ```text
//! stack.push(cx, [list, join(shape, next_index)])?;     // before it enters an item
//! let [list, position] = stack.pop(memory)?;            // after it
//! ```

use crate::{
    bytecode::value::{Storage, is_immediate},
    execution::{Context, Fallible},
    heap::Memory,
};

/// Frames of `N` slots, which own nothing. Most walks never push, so its list is made by the first push.
pub(super) struct WorkStack<const N: usize>(u64);

impl<const N: usize> WorkStack<N> {
    pub(super) fn new() -> Self {
        WorkStack(1)
    }

    pub(super) fn depth(&self, memory: Memory) -> u32 {
        if is_immediate(self.0) { 0 } else { memory.length(self.0) / N as u32 }
    }

    pub(super) fn push(&mut self, cx: &mut Context, frame: [u64; N]) -> Fallible<()> {
        self.0 = if is_immediate(self.0) { cx.new_list(Storage::Whole, 30) } else { cx.reserve(self.0, N as u32) }?;
        let memory = cx.memory();
        let length = memory.length(self.0);
        (length..).zip(frame).for_each(|(index, slot)| memory.set_item(self.0, Storage::Whole, index, slot));
        memory.set_length(self.0, length + N as u32);
        Ok(())
    }

    /// The frame with this many below it.
    pub(super) fn get(&self, memory: Memory, depth: u32) -> [u64; N] {
        core::array::from_fn(|slot| memory.item(self.0, Storage::Whole, depth * N as u32 + slot as u32))
    }

    pub(super) fn pop(&mut self, memory: Memory) -> Option<[u64; N]> {
        let depth = self.depth(memory).checked_sub(1)?;
        let frame = self.get(memory, depth);
        memory.set_length(self.0, depth * N as u32);
        Some(frame)
    }

    /// Call this when the walk ends. After a trap there is no need, as the heap then recovers the list.
    pub(super) fn release(self, memory: Memory) {
        memory.drop(self.0);
    }
}

/// Two numbers in one slot of a frame.
#[inline]
pub(super) fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline]
pub(super) fn split(slot: u64) -> (u32, u32) {
    (slot as u32, (slot >> 32) as u32)
}
