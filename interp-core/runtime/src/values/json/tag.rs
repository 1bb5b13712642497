//! Finding the tag of an object, which says what the members before it are.
//!
//! The reader looks ahead for the tag, and then reads the object from its start. In
//!
//! ```text
//! {"left": {"left": {"type": "leaf"}, "type": "node"}, "type": "node"}
//! ```
//!
//! each level would pass over all that it holds, which is quadratic. So the first look notes where each bracket that it
//! passes over ends, and the looks inside those brackets jump there. No byte is read more than three times.

use super::{
    lexer::{Lexer, ReadResult},
    skip::skip_any,
};
use crate::{
    bytecode::value::Storage,
    execution::{Context, Fallible, VACANT},
    heap::Memory,
};

/// The items of an entry of [`Brackets`].
const START: u32 = 0;
const END: u32 = 1;
/// The entry that follows those inside it. While it is open, the entry around it.
const NEXT: u32 = 2;
const ENTRY: u32 = 3;

/// The arrays and objects that one look ahead passed over, in the order of their starts.
pub(super) struct Brackets {
    /// A list, once there has been a look ahead.
    entries: u64,
    innermost: u32,
    /// Where in the text the last of them ends.
    covered: u32,
    /// The entries before this one start before the object that was looked at last.
    cursor: u32,
}

impl Brackets {
    pub(super) fn new() -> Self {
        Brackets { entries: VACANT, innermost: 0, covered: 0, cursor: 0 }
    }

    pub(super) fn is_used(&self) -> bool {
        self.entries != VACANT
    }

    pub(super) fn release(&self, memory: Memory) {
        memory.drop(self.entries);
    }

    fn get(&self, memory: Memory, item: u32) -> u32 {
        memory.item(self.entries, Storage::Half, item) as u32
    }

    pub(super) fn open(&mut self, cx: &mut Context, start: u32) -> Fallible<()> {
        cx.charge(4)?;
        let outer = core::mem::replace(&mut self.innermost, cx.memory().length(self.entries));
        for item in [start, 0, outer] {
            self.entries = cx.push(self.entries, Storage::Half, item.into())?;
        }
        Ok(())
    }

    pub(super) fn close(&mut self, memory: Memory, end: u32) {
        let entry = self.innermost;
        (self.innermost, self.covered) = (self.get(memory, entry + NEXT), end);
        memory.set_item(self.entries, Storage::Half, entry + END, end.into());
        memory.set_item(self.entries, Storage::Half, entry + NEXT, memory.length(self.entries).into());
    }

    /// Call it just after a `{`. It reads up to the value under the key `tag`, and says whether there is one.
    pub(super) fn seek(&mut self, cx: &mut Context, lexer: &mut Lexer, tag: &str) -> ReadResult<bool> {
        let memory = cx.memory();
        if !self.is_used() {
            self.entries = cx.new_list(Storage::Half, (4 * ENTRY).into())?;
        }
        let is_noted = lexer.position() < self.covered;
        if !is_noted {
            memory.set_length(self.entries, 0);
            self.cursor = 0;
        }
        while self.cursor < memory.length(self.entries) && self.get(memory, self.cursor + START) < lexer.position() {
            cx.charge(1)?;
            self.cursor += ENTRY;
        }
        let (mut child, mut first) = (self.cursor, true);
        while lexer.has_member(cx, b'}', core::mem::take(&mut first))? {
            if lexer.with_key(cx, |_, key| Ok(key == tag))? {
                return Ok(true);
            }
            if is_noted && matches!(lexer.peek(cx)?, Some(b'[' | b'{')) {
                lexer.jump(self.get(memory, child + END));
                child = self.get(memory, child + NEXT);
            } else {
                skip_any(cx, lexer, Some(self))?;
            }
        }
        Ok(false)
    }
}
