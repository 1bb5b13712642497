//! Making strings. A short one is immediate; any other is a list of bytes, or a view of one (see `substring.rs`).

use alloc::string::String;
use core::ops::Range;

use super::{Context, Fallible, TextRef, context::CHUNK, substring::SHORT_TEXT};
use crate::{
    bytecode::value::{INLINE_STRING_MAX, Storage, inline_length, is_immediate},
    heap::Memory,
};

pub(crate) const EMPTY_STRING: u64 = 1;

/// The most bytes that a fast path copies from one string. Such a copy calls nothing.
pub(crate) const SHORT_COPY: u32 = 32;

/// A part of up to this many bytes is paid for by whatever found it.
const FREE_PART: usize = 128;

/// The fuel for copying bytes into a string, besides the unit that covers two short copies.
#[inline(always)]
fn copy_fuel(bytes: u32) -> u32 {
    bytes.saturating_sub(2 * SHORT_COPY) / 8
}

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
pub(super) fn immediate(text: &[u8]) -> Option<u64> {
    let length = text.len();
    let bytes = match (text.first_chunk(), text.last_chunk()) {
        _ if length > INLINE_STRING_MAX => return None,
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4))
        }
        _ if length == 0 => 0,
        _ => [0, length / 2, length - 1].iter().fold(0, |bytes, &at| bytes | u64::from(text[at]) << (8 * at)),
    };
    Some(bytes << 8 | (length as u64) << 1 | 1)
}

impl Memory<'_> {
    /// The length of any string.
    #[inline(always)]
    pub(crate) fn text_length(self, string: u64) -> u32 {
        if is_immediate(string) { inline_length(string) } else { self.length(string) }
    }

    /// As [`Context::copy_part`], if a block is at hand. The part is short.
    #[inline(always)]
    pub(crate) fn try_copy_part(self, text: TextRef, part: Range<usize>) -> Option<u64> {
        if part.end - part.start <= INLINE_STRING_MAX {
            return Some(text.short_part(part));
        }
        let bytes = text.as_bytes().get(part)?;
        self.pop_list(Storage::Byte, bytes.len() as u64).inspect(|&string| self.append_short(string, bytes))
    }

    /// The bytes of a cell that has at most [`SHORT_COPY`] of them.
    #[inline(always)]
    fn short_text<'slot>(self, string: &'slot u64) -> Option<&'slot [u8]>
    where
        Self: 'slot,
    {
        (8..=SHORT_COPY).contains(&self.flat_length(*string)).then(|| self.text(string))
    }

    /// As [`Context::append_to_string`], if little is copied and any block that it needs is at hand.
    #[inline(always)]
    pub(crate) fn try_append(self, left: u64, right: u64, more: u32) -> Option<u64> {
        let added = if is_immediate(right) { inline_length(right) } else { self.short_text(&right)?.len() as u32 };
        // `last` is the word that ends where `left` does.
        let (string, length, last);
        if is_immediate(left) {
            length = inline_length(left);
            if length + added <= INLINE_STRING_MAX as u32 {
                return Some(left + (u64::from(added) << 1) + ((right & !0xff) << (8 * length)));
            } else if length + more == 0 {
                return Some(self.dup(right));
            }
            string = self.pop_list(Storage::Byte, (length + added + more).into())?;
            self.store(self.item_offset(string, Storage::Byte, 0), left >> 8);
            last = (left >> 8).unbounded_shl(64 - 8 * length);
        } else if self.has_room(left, added) {
            (string, length) = (left, self.flat_length(left));
            last = self.load(self.item_offset(left, Storage::Byte, length) - 8);
        } else {
            let start = self.short_text(&left).filter(|_| !self.is_unique(left))?;
            length = start.len() as u32;
            string = self.pop_list(Storage::Byte, (length + added + more).into())?;
            self.write(self.item_offset(string, Storage::Byte, 0), start);
            last = self.load(self.item_offset(left, Storage::Byte, length) - 8);
            self.drop_if_shared(left);
        }
        let end = self.item_offset(string, Storage::Byte, length);
        if is_immediate(right) {
            // There may be no room for a word after the end, so this writes the one that the new bytes end.
            self.store(end + added - 8, last >> (8 * added) | (right >> 8).unbounded_shl(64 - 8 * added));
        } else {
            self.write(end, self.short_text(&right).unwrap_or_default());
        }
        self.set_length(string, length + added);
        Some(string)
    }

    /// Appends a short string, which it only reads, to a cell with one owner and room. An immediate is stored as a whole
    /// word where there is room for that.
    #[inline(always)]
    fn append_string(self, cell: u64, string: u64) {
        let length = self.flat_length(cell);
        if is_immediate(string) && length + 8 <= self.capacity(cell) {
            self.store(self.item_offset(cell, Storage::Byte, length), string >> 8);
            self.set_length(cell, length + inline_length(string));
        } else {
            self.append_short(cell, self.text(&string));
        }
    }

    #[inline(always)]
    fn append_short(self, cell: u64, bytes: &[u8]) {
        let length = self.flat_length(cell);
        self.write(self.item_offset(cell, Storage::Byte, length), bytes);
        self.set_length(cell, length + bytes.len() as u32);
    }
}

impl Context<'_> {
    /// A string with this text.
    #[inline]
    pub fn new_string(&mut self, text: &str) -> Fallible<u64> {
        immediate(text.as_bytes()).map_or_else(|| self.new_long_string(text.as_bytes()), Ok)
    }

    /// A string with a copy of a part of some text, which must start and end between characters.
    #[inline(always)]
    pub(crate) fn copy_part(&mut self, text: TextRef, part: Range<usize>) -> Fallible<u64> {
        debug_assert!(text.get(part.clone()).is_some(), "a string is cut inside a character");
        if part.end - part.start <= FREE_PART
            && let Some(string) = self.memory().try_copy_part(text, part.clone())
        {
            return Ok(string);
        }
        self.copy_long_part(&text.as_bytes()[part])
    }

    #[cold]
    #[inline(never)]
    fn copy_long_part(&mut self, text: &[u8]) -> Fallible<u64> {
        if text.len() > FREE_PART {
            return self.new_long_string(text);
        }
        self.new_list(Storage::Byte, text.len() as u64).inspect(|&string| self.memory().append_short(string, text))
    }

    #[inline(never)]
    fn new_long_string(&mut self, text: &[u8]) -> Fallible<u64> {
        let string = self.new_list(Storage::Byte, text.len() as u64)?;
        self.append_bytes(string, text)?;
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
        if bytes.len() > SHORT_TEXT as usize {
            return self.append_long(string, bytes);
        }
        self.memory().append_short(string, bytes);
        self.charge(2 + bytes.len() as u32 / 8)
    }

    #[cold]
    #[inline(never)]
    fn append_long(&mut self, string: u64, bytes: &[u8]) -> Fallible<()> {
        bytes.chunks(CHUNK as usize).try_for_each(|chunk| {
            self.memory().append_short(string, chunk);
            self.charge(2 + chunk.len() as u32 / 8)
        })
    }

    /// Takes `left`, reads `right`, and joins them. They may be the same cell.
    #[inline]
    pub(crate) fn concat_strings(&mut self, left: u64, right: u64) -> Fallible<u64> {
        self.append_to_string(left, right, 0)
    }

    /// As [`concat_strings`](Self::concat_strings), where about `more` bytes will follow. A new cell has room for them.
    #[inline(never)]
    pub(crate) fn append_to_string(&mut self, left: u64, right: u64, more: u32) -> Fallible<u64> {
        let memory = self.memory();
        if let Some(string) = memory.try_append(left, right, more) {
            return Ok(string);
        }
        let (length, added) = (memory.text_length(left), memory.text_length(right));
        let is_own = !is_immediate(left) && memory.is_writable(left);
        if length + more == 0 {
            return Ok(memory.dup(right));
        }
        if is_own && added <= SHORT_TEXT && memory.has_room(left, added) {
            memory.append_string(left, right);
            return self.charge(copy_fuel(added)).map(|()| left);
        }
        if length + added <= SHORT_TEXT {
            // Doubling keeps a loop of appends linear. A shared string shows no sign of being in one.
            let capacity = (length + added + more).max(if is_own { 2 * length } else { 0 });
            let string = self.new_list(Storage::Byte, capacity.into())?;
            memory.append_string(string, left);
            memory.append_string(string, right);
            memory.drop(left);
            return self.charge(copy_fuel(length + added)).map(|()| string);
        }
        if !(is_own && (added <= length || memory.has_room(left, added))) {
            return self.concat_long_strings(left, right);
        }
        let string = self.reserve(left, added)?;
        self.append_bytes(string, memory.text(if left == right { &string } else { &right }))?;
        Ok(string)
    }
}

/// A string that is being written on the heap, where it counts against the limit.
pub(crate) struct TextBuilder(u64);

impl TextBuilder {
    #[inline(always)]
    pub(crate) fn new(cx: &mut Context, capacity: u64) -> Fallible<Self> {
        cx.new_list(Storage::Byte, capacity).map(TextBuilder)
    }

    #[inline]
    pub(crate) fn push(&mut self, cx: &mut Context, text: &str) -> Fallible<()> {
        self.0 = cx.reserve(self.0, text.len() as u32)?;
        cx.append_bytes(self.0, text.as_bytes())
    }

    /// Appends strings that it only reads, and that fit in the capacity. The caller pays for the short ones.
    #[inline(always)]
    pub(crate) fn push_all(&mut self, cx: &mut Context, count: u32, string: impl Fn(u32) -> u64) -> Fallible<()> {
        let memory = cx.memory();
        let (start, capacity) = (memory.item_offset(self.0, Storage::Byte, 0), memory.capacity(self.0));
        let mut length = memory.flat_length(self.0);
        for index in 0..count {
            let string = string(index);
            if is_immediate(string) && length + 8 <= capacity {
                memory.store(start + length, string >> 8);
                length += inline_length(string);
            } else if let text = memory.text(&string)
                && text.len() <= FREE_PART
            {
                memory.write(start + length, text);
                length += text.len() as u32;
            } else {
                memory.set_length(self.0, length);
                cx.append_long(self.0, memory.text(&string))?;
                length = memory.flat_length(self.0);
            }
        }
        memory.set_length(self.0, length);
        Ok(())
    }

    /// Changes the text eight bytes at a time. `change` must keep it UTF-8, and change nothing if it is done again.
    #[inline(always)]
    pub(crate) fn change_words(&mut self, cx: &Context, change: impl Fn(u64) -> u64) {
        let memory = cx.memory();
        let (start, length) = (memory.item_offset(self.0, Storage::Byte, 0), memory.flat_length(self.0));
        debug_assert!(length >= 8, "the text is less than a word");
        for at in (0..length.div_ceil(8)).map(|word| start + (8 * word).min(length - 8)) {
            memory.store(at, change(memory.load(at)));
        }
    }

    /// Repeats the text until it is `length` bytes, a multiple of its length and within its capacity.
    pub(crate) fn repeat_until(&mut self, cx: &mut Context, length: u32) -> Fallible<()> {
        let memory = cx.memory();
        cx.replicate(memory.item_offset(self.0, Storage::Byte, 0), memory.length(self.0), length)?;
        memory.set_length(self.0, length);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn finish(self, cx: &mut Context) -> u64 {
        if cx.memory().flat_length(self.0) as usize > INLINE_STRING_MAX { self.0 } else { self.into_immediate(cx) }
    }

    #[inline(never)]
    fn into_immediate(self, cx: &mut Context) -> u64 {
        let memory = cx.memory();
        immediate(memory.text(&self.0)).inspect(|_| memory.drop(self.0)).unwrap_or(self.0)
    }
}
