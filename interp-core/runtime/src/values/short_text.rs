//! A string of 8 to 32 bytes as four words, which may overlap. It is hashed and compared without a loop or a branch.

use crate::{
    bytecode::value::{Storage, is_immediate},
    heap::{Memory, word_offsets},
};

#[derive(Clone, Copy)]
pub(crate) struct ShortText {
    pub(super) length: u32,
    pub(super) words: [u64; 4],
}

impl ShortText {
    /// The text of a cell, if it is short enough. Any such cell is flat.
    #[inline(always)]
    pub(crate) fn of(memory: Memory, string: u64) -> Option<Self> {
        let length = memory.flat_length(string);
        (8..=32).contains(&length).then(|| ShortText { length, words: memory.four_words(string, length) })
    }

    /// Whether any string has this text.
    #[inline(always)]
    pub(crate) fn is(self, memory: Memory, string: u64) -> bool {
        !is_immediate(string) && memory.flat_length(string) == self.length && {
            let ([a, b, c, d], [e, f, g, h]) = (self.words, memory.four_words(string, self.length));
            (a ^ e) | (b ^ f) | (c ^ g) | (d ^ h) == 0
        }
    }
}

impl Memory<'_> {
    #[inline(always)]
    fn four_words(self, string: u64, length: u32) -> [u64; 4] {
        let start = self.item_offset(string, Storage::Byte, 0);
        let [a, b, c, d] = word_offsets(length as usize);
        let word = |at: usize| self.load(start + at as u32);
        [word(a), word(b), word(c), word(d)]
    }
}
