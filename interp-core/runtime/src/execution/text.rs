//! Making strings. A short one is immediate; any other is a list of bytes, or a view of one (see `substring.rs`).

use alloc::string::String;

use super::{Context, Fallible, context::CHUNK, substring::SHORT_TEXT};
use crate::bytecode::value::{INLINE_STRING_MAX, Storage, is_immediate};

pub(crate) const EMPTY_STRING: u64 = 1;

/// Cuts text between characters, into pieces that are short enough to pay for at once.
#[inline]
pub(crate) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let piece;
        (piece, text) = if text.len() <= CHUNK as usize {
            (text, "")
        } else {
            text.split_at(text.floor_char_boundary(CHUNK as usize))
        };
        (!piece.is_empty()).then_some(piece)
    })
}

/// The slot of at most [`INLINE_STRING_MAX`] bytes, made from overlapping reads rather than by a call of `memcpy`.
#[inline(always)]
fn immediate(text: &[u8]) -> u64 {
    let length = text.len();
    let bytes = match (text.first_chunk(), text.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4))
        }
        _ if length == 0 => 0,
        _ => [0, length / 2, length - 1].iter().fold(0, |bytes, &at| bytes | u64::from(text[at]) << (8 * at)),
    };
    bytes << 8 | (length as u64) << 1 | 1
}

impl Context<'_> {
    /// A string with this text.
    #[inline]
    pub fn new_string(&mut self, text: &str) -> Fallible<u64> {
        if text.len() <= INLINE_STRING_MAX { Ok(immediate(text.as_bytes())) } else { self.new_long_string(text) }
    }

    #[inline(never)]
    fn new_long_string(&mut self, text: &str) -> Fallible<u64> {
        let string = self.new_list(Storage::Byte, text.len() as u64)?;
        self.append_bytes(string, text.as_bytes())?;
        Ok(string)
    }

    /// Copies a string's text for the host.
    pub fn export_string(&mut self, string: u64) -> Fallible<String> {
        let text = self.memory().str(&string);
        let mut copy = String::with_capacity(text.len());
        for piece in pieces(text) {
            self.charge(piece.len() as u32 / 8)?;
            copy.push_str(piece);
        }
        Ok(copy)
    }

    /// Appends to a cell with one owner and room.
    #[inline(always)]
    pub(super) fn append_bytes(&mut self, string: u64, bytes: &[u8]) -> Fallible<()> {
        let memory = self.memory();
        for chunk in bytes.chunks(CHUNK as usize) {
            self.charge(2 + chunk.len() as u32 / 8)?;
            let length = memory.flat_length(string);
            memory.write(memory.item_offset(string, Storage::Byte, length), chunk);
            memory.set_length(string, length + chunk.len() as u32);
        }
        Ok(())
    }

    /// Takes `left`, reads `right`, and joins them. They may be the same cell.
    #[inline]
    pub(crate) fn concat_strings(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let memory = self.memory();
        let added = memory.text(&right).len() as u32;
        if is_immediate(left) {
            return if added > SHORT_TEXT {
                self.concat_long_strings(left, right)
            } else {
                self.extend_immediate(left, right)
            };
        }
        let (mut string, length) = (left, memory.length(left));
        if !memory.has_room(left, added) {
            if length + added > SHORT_TEXT && !(memory.is_writable(left) && added <= length) {
                return self.concat_long_strings(left, right);
            }
            string = self.reserve(left, added)?;
        }
        if !is_immediate(right) {
            self.append_bytes(string, memory.text(if left == right { &string } else { &right }))?;
            return Ok(string);
        }
        let end = memory.item_offset(string, Storage::Byte, length);
        if memory.capacity(string) - length >= 8 {
            memory.store(end, right >> 8);
        } else {
            memory.write(end, memory.text(&right));
        }
        memory.set_length(string, length + added);
        Ok(string)
    }

    fn extend_immediate(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let memory = self.memory();
        let (start, rest) = (memory.text(&left).len(), memory.text(&right));
        if start == 0 {
            return Ok(memory.dup(right));
        }
        if start + rest.len() <= INLINE_STRING_MAX {
            return Ok(left + ((rest.len() as u64) << 1) + ((right & !0xff) << (8 * start)));
        }
        let string = self.new_list(Storage::Byte, (start + rest.len()) as u64)?;
        memory.store(memory.item_offset(string, Storage::Byte, 0), left >> 8);
        memory.set_length(string, start as u32);
        self.append_bytes(string, rest)?;
        Ok(string)
    }
}

/// A string that is being written on the heap, where it counts against the limit.
pub(crate) struct TextBuilder(u64);

impl TextBuilder {
    pub(crate) fn new(cx: &mut Context, capacity: u64) -> Fallible<Self> {
        cx.new_list(Storage::Byte, capacity).map(TextBuilder)
    }

    pub(crate) fn push(&mut self, cx: &mut Context, text: &str) -> Fallible<()> {
        self.0 = cx.reserve(self.0, text.len() as u32)?;
        cx.append_bytes(self.0, text.as_bytes())
    }

    /// Repeats the text until it is `length` bytes, a multiple of its length and within its capacity.
    pub(crate) fn repeat_until(&mut self, cx: &mut Context, length: u32) -> Fallible<()> {
        let memory = cx.memory();
        cx.replicate(memory.item_offset(self.0, Storage::Byte, 0), memory.length(self.0), length)?;
        memory.set_length(self.0, length);
        Ok(())
    }

    pub(crate) fn finish(self, cx: &mut Context) -> u64 {
        let memory = cx.memory();
        let text = memory.text(&self.0);
        if text.len() > INLINE_STRING_MAX {
            return self.0;
        }
        let string = immediate(text);
        memory.drop(self.0);
        string
    }
}
