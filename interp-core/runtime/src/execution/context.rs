//! Allocation, copying and printing that pay fuel and respect the limits.

use alloc::boxed::Box;

use super::{Fallible, Input, Io, Meter, Stream, TextRef, Trap, pieces};
use crate::{
    bytecode::{Shape, ShapeId, value::CellLayout},
    heap::{Heap, Memory, layout},
};

/// Long work is paid for this many bytes at a time, so that an interruption is noticed soon.
pub(crate) const CHUNK: u32 = 1 << 16;
/// A heap with less than this fraction free after a sweep is full: going on would be little but sweeping.
const FULL: u32 = 64;

/// All that a built-in, or a slow path of the machine, may use.
///
/// One unit of fuel is about one instruction's work, or 8 bytes copied. After any trap the heap needs
/// [`Heap::recover`] before it is used again.
pub struct Context<'a> {
    pub heap: &'a mut Heap,
    pub meter: &'a mut Meter,
    pub input: &'a mut Input,
    pub io: &'a mut dyn Io,
    pub shapes: &'a [Shape],
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn memory(&self) -> Memory<'a> {
        Heap::memory_of(&self.heap)
    }

    #[inline(always)]
    pub fn shape(&self, id: ShapeId) -> &'a Shape {
        &self.shapes[id.index()]
    }

    #[inline(always)]
    pub fn charge(&mut self, fuel: u32) -> Fallible<()> {
        self.meter.budget -= i64::from(fuel);
        if self.meter.budget < 0 { self.renew_budget() } else { Ok(()) }
    }

    /// It takes only the context, so that callers keep nothing else at hand for it.
    #[cold]
    #[inline(never)]
    fn renew_budget(&mut self) -> Fallible<()> {
        self.meter.renew_budget(self.io)
    }

    /// A record with one reference, whose slots the caller writes.
    #[inline]
    pub fn new_record(&mut self, layout: CellLayout) -> Fallible<u32> {
        let cell = self.allocate(layout::record_size(layout))?;
        self.memory().store(cell, layout::record_header(layout));
        Ok(cell)
    }

    /// A block whose header the caller writes at once.
    #[inline(always)]
    pub(super) fn allocate(&mut self, size: u32) -> Fallible<u32> {
        match self.memory().pop_block(size) {
            Some(block) => Ok(block),
            None => self.try_allocate(size)?.ok_or_else(|| self.refuse(size)),
        }
    }

    /// Call it when work fails after it has had an effect, such as taking a rope apart.
    pub(super) fn forbid_retry(&mut self) {
        self.heap.refused = 0;
    }

    /// The trap for a block that does not fit.
    #[cold]
    pub(super) fn refuse(&mut self, size: u32) -> Box<Trap> {
        self.heap.refused = size;
        Trap::MemoryLimit.boxed()
    }

    #[inline(never)]
    pub(super) fn try_allocate(&mut self, size: u32) -> Fallible<Option<u32>> {
        if size > self.heap.limit() {
            return Ok(None);
        }
        if let Some(block) = self.heap.reuse(size) {
            return Ok(Some(block));
        }
        if self.heap.consider_sweep(size) {
            self.sweep()?;
            if let Some(block) = self.heap.reuse(size) {
                return Ok(Some(block));
            }
        }
        if let Some(block) = self.heap.grow(size).or_else(|| self.heap.allocate_at_limit(size)) {
            return Ok(Some(block));
        }
        let has_room = self.sweep()? >= self.heap.limit() / FULL;
        Ok(has_room.then(|| self.heap.allocate_at_limit(size)).flatten())
    }

    pub(crate) fn sweep(&mut self) -> Fallible<u32> {
        self.heap.sweep(|blocks| self.meter.charge(blocks, self.io))
    }

    /// Makes room for a frame of `size` bytes below the offset `fp`. New stack is zeroed, so that even dead registers
    /// are the same everywhere.
    pub(crate) fn reserve_frame(&mut self, fp: u32, size: u32) -> Fallible<()> {
        let floor = self.heap.stack_floor();
        if fp - floor >= size {
            return Ok(());
        }
        let bytes = size - (fp - floor);
        // Frames reach down to the floor now, so there is nothing to take back.
        self.memory().set_innermost_frame(self.memory().base().addr() + floor as usize);
        if self.heap.consider_sweep(bytes) || bytes > self.heap.gap() {
            self.sweep()?;
        }
        if !self.heap.lower_stack_floor(bytes) {
            return Err(Trap::MemoryLimit.boxed());
        }
        self.memory().zero(self.heap.stack_floor(), floor - self.heap.stack_floor());
        Ok(())
    }

    /// Copies bytes between ranges that do not overlap.
    #[inline]
    pub(crate) fn copy(&mut self, from: u32, to: u32, length: u32) -> Fallible<()> {
        let mut done = 0;
        while done < length {
            let step = CHUNK.min(length - done);
            self.charge(step / 8)?;
            self.memory().copy(from + done, to + done, step);
            done += step;
        }
        Ok(())
    }

    /// Prints text.
    pub fn write(&mut self, stream: Stream, text: &str) -> Fallible<()> {
        pieces(text).try_for_each(|piece| {
            self.charge(print_fuel(piece.len()))?;
            self.meter.write(stream, piece, self.io)
        })
    }

    /// Prints a short string to standard output, and adds its price to `fuel`, if that is all that
    /// [`write`](Self::write) would do. The buffer's state depends on the host, so nothing else may.
    #[inline(always)]
    pub(crate) fn try_print(&mut self, string: u64, end_line: bool, fuel: &mut u32) -> Option<u64> {
        let text = TextRef::of(self.memory(), &string);
        *fuel += if text.is_empty() { 0 } else { print_fuel(text.len()) } + u32::from(end_line) * print_fuel(1);
        (i64::from(*fuel) <= self.meter.budget && self.meter.try_write(text, end_line)).then_some(0)
    }
}

#[inline(always)]
fn print_fuel(bytes: usize) -> u32 {
    2 + bytes as u32 / 2
}
