//! The working memory of a search.

use crate::{
    bytecode::value::Storage,
    execution::{Context, Fallible},
    heap::Memory,
};

/// Numbers in a list on the heap, where they count against the limit. The user keeps within `room`.
pub(super) struct Scratch<'a> {
    memory: Memory<'a>,
    list: u64,
    pub room: u32,
}

impl<'a> Scratch<'a> {
    /// It has no room, and no list yet.
    pub fn new(memory: Memory<'a>) -> Self {
        Scratch { memory, list: 1, room: 0 }
    }

    pub fn another(&self) -> Self {
        Scratch::new(self.memory)
    }

    /// Makes room for `wanted` numbers, and keeps the first `kept`.
    #[inline(always)]
    pub fn reserve(&mut self, cx: &mut Context, kept: u32, wanted: u32) -> Fallible<()> {
        if wanted <= self.room { Ok(()) } else { self.grow(cx, kept, wanted) }
    }

    #[inline(never)]
    fn grow(&mut self, cx: &mut Context, kept: u32, wanted: u32) -> Fallible<()> {
        self.list = if self.room == 0 {
            cx.new_list(Storage::Half, wanted.max(60).into())?
        } else {
            self.memory.set_length(self.list, kept);
            cx.reserve(self.list, wanted - kept)?
        };
        self.room = self.memory.capacity(self.list);
        Ok(())
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> u32 {
        self.memory.flat_item(self.list, Storage::Half, index) as u32
    }

    #[inline(always)]
    pub fn set(&self, index: u32, number: u32) {
        self.memory.set_item(self.list, Storage::Half, index, number.into());
    }

    /// After a trap there is no need, as the heap then recovers the list.
    pub fn release(&self) {
        self.memory.drop(self.list);
    }
}
