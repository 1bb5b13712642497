//! The numbers that a sort moves about.

use core::{marker::PhantomData, ops::Range};

use crate::{
    bytecode::value::Storage,
    execution::{Context, Fallible},
    heap::{Integer, Memory},
};

/// Some neighbouring items of a flat list that has one owner.
#[derive(Clone, Copy)]
pub(super) struct Row<T> {
    /// The offset of the first.
    pub start: u32,
    pub count: u32,
    item: PhantomData<T>,
}

impl<T: Integer> Row<T> {
    const SIZE: u32 = size_of::<T>() as u32;

    pub fn of(memory: Memory, list: u64, items: Range<u32>) -> Self {
        let start = memory.item_offset(list, memory.storage(list), items.start);
        Row { start, count: items.end - items.start, item: PhantomData }
    }

    pub fn slice(self, items: Range<u32>) -> Self {
        Row { start: self.start + items.start * Self::SIZE, count: items.end - items.start, item: PhantomData }
    }

    pub fn bytes(self) -> u32 {
        self.count * Self::SIZE
    }

    #[inline(always)]
    pub fn get(self, memory: Memory, index: u32) -> T {
        memory.load(self.start + index * Self::SIZE)
    }

    #[inline(always)]
    pub fn set(self, memory: Memory, index: u32, item: T) {
        memory.store(self.start + index * Self::SIZE, item);
    }

    /// Runs passes that each move all the items from one row to another: from this one to a buffer, or back.
    #[inline(always)]
    pub fn in_passes(
        self,
        cx: &mut Context,
        passes: u32,
        mut pass: impl FnMut(&mut Context, u32, Self, Self) -> Fallible<()>,
    ) -> Fallible<()> {
        if passes == 0 {
            return Ok(());
        }
        let buffer = cx.new_list(Storage::Byte, self.bytes().into())?;
        let (mut source, mut target) = (self, Row::of(cx.memory(), buffer, 0..self.count));
        for number in 0..passes {
            pass(cx, number, source, target)?;
            (source, target) = (target, source);
        }
        if source.start != self.start {
            cx.copy(source.start, self.start, self.bytes())?;
        }
        cx.memory().drop(buffer);
        Ok(())
    }
}
