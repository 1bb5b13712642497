//! Long strings that share their bytes, for when a copy would cost too much (see `allowance.rs`).
//!
//! A slice is a view of the text that it was cut from. A join is a view of a *buffer*: a list of bytes with room at both
//! ends, which only views refer to. Bytes that a view can see never change. But the next join may claim the room just
//! beside them, even while older strings live on:
//!
//! ```text
//! buffer   . . . . c a b d . . . .
//! s                  a b
//! "c" ++ s         c a b             claims the byte before s
//! s ++ "d"           a b d           claims the byte after s
//! s ++ "e"                           finds that byte claimed, and copies s to a new buffer
//! ```
//!
//! The claimed bytes end at the buffer's length, and start at the index that its first four bytes hold.

use core::ops::Range;

use super::{Context, Fallible, TextRef, allowance::CHEAP_COPY};
use crate::{
    bytecode::value::{Storage, is_immediate, payload},
    heap::layout::{COUNT, FROZEN, ITEMS},
};

/// A string of up to this many bytes is always flat.
pub(super) const SHORT_TEXT: u32 = 8 * CHEAP_COPY;
/// The immediate in a view whose base is a buffer.
const OF_BUFFER: u64 = 3;
/// The bytes of a buffer that say where the claimed ones start.
const BUFFER_HEADER: u32 = 4;
/// A slice is small, and a buffer's room at one end is enough, at this fraction of the whole.
const FRACTION: u32 = 4;

impl Context<'_> {
    /// Reads a string, and gives `part`, which lies within its text.
    #[inline(always)]
    pub(crate) fn substring(&mut self, string: u64, part: &str) -> Fallible<u64> {
        let start = part.as_ptr().addr().wrapping_sub(self.memory().text(&string).as_ptr().addr());
        if is_immediate(string) { self.new_string(part) } else { self.slice_string(string, start..start + part.len()) }
    }

    /// Reads a string, and gives a part that starts and ends between characters.
    #[inline(always)]
    pub(crate) fn slice_string(&mut self, string: u64, part: Range<usize>) -> Fallible<u64> {
        let (memory, length) = (self.memory(), part.end - part.start);
        let text = TextRef::of(memory, &string);
        if length == text.len() {
            Ok(memory.dup(string))
        } else if length <= SHORT_TEXT as usize {
            self.copy_part(text, part)
        } else {
            self.long_substring(string, part.start as u32, length as u32)
        }
    }

    #[inline(never)]
    fn long_substring(&mut self, string: u64, start: u32, length: u32) -> Fallible<u64> {
        let memory = self.memory();
        let whole = memory.length(memory.base_of(string).0);
        if if length <= whole / FRACTION { self.may_detach(length / 8) } else { self.may_copy(length / 8, whole / 8) } {
            return self.copying(|cx| cx.new_string(&memory.str(&string)[start as usize..][..length as usize]));
        }
        self.view(string, start..start + length)
    }

    /// Takes `left`, reads `right`, and joins them. Together they are longer than [`SHORT_TEXT`].
    #[inline(never)]
    pub(super) fn concat_long_strings(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let memory = self.memory();
        let (first, second) = (memory.text(&left), memory.text(&right));
        if first.is_empty() || second.is_empty() {
            return Ok(if first.is_empty() { memory.dup(right) } else { left });
        }
        let (length, at_front) = ((first.len() + second.len()) as u32, first.len() < second.len());
        self.check_length(Storage::Byte, length)?;
        let (long, short) = if at_front { (right, left) } else { (left, right) };
        if let Some(joined) = self.extend_in_buffer(long, short, at_front)? {
            memory.drop(left);
            return Ok(joined);
        }
        let room = if self.may_copy(length / 8, length / 8) { 0 } else { length / FRACTION };
        // A flat string has shown no sign yet of growing at its other end.
        let other_room = if memory.is_flat(long) { 0 } else { room };
        let (before, after) = if at_front { (room, other_room) } else { (other_room, room) };
        let start = if room == 0 { 0 } else { BUFFER_HEADER + before };
        let bytes = self.new_list(Storage::Byte, u64::from(start) + u64::from(length) + u64::from(after))?;
        memory.zero(payload(bytes) + ITEMS, start);
        memory.set_length(bytes, start);
        self.copying(|cx| [first, second].into_iter().try_for_each(|text| cx.append_bytes(bytes, text)))?;
        memory.drop(left);
        if room == 0 {
            return Ok(bytes);
        }
        memory.store(payload(bytes) + ITEMS, start);
        self.new_node(bytes, OF_BUFFER, start, length)
    }

    /// Reads both strings, and joins them if `long` is in a buffer where the room beside it is free.
    fn extend_in_buffer(&mut self, long: u64, short: u64, at_front: bool) -> Fallible<Option<u64>> {
        let memory = self.memory();
        if is_immediate(long) || memory.is_flat(long) {
            return Ok(None);
        }
        let (buffer, mark, start) = memory.node_parts(long);
        if mark != OF_BUFFER || memory.load::<u32>(payload(buffer) + COUNT) == FROZEN {
            return Ok(None);
        }
        let (header, end) = (payload(buffer) + ITEMS, start + memory.length(long));
        // No other string can see the buffer, so all that this one does not cover is free again.
        if memory.is_unique(buffer) {
            memory.store(header, start);
            memory.set_length(buffer, end);
        }
        let text = memory.text(&short);
        let (added, claimed_end) = (text.len() as u32, memory.length(buffer));
        let start = if at_front && memory.load::<u32>(header) == start && added <= start - BUFFER_HEADER {
            memory.store(header, start - added);
            memory.set_length(buffer, start - added);
            let written = self.append_bytes(buffer, text);
            memory.set_length(buffer, claimed_end);
            written.map(|()| start - added)?
        } else if !at_front && claimed_end == end && added <= memory.capacity(buffer) - end {
            self.append_bytes(buffer, text).map(|()| start)?
        } else {
            return Ok(None);
        };
        self.new_node(memory.dup(buffer), OF_BUFFER, start, memory.length(long) + added).map(Some)
    }
}
