//! Cutting a string into a list of parts.
//!
//! Up to 64 bytes are tested at once, which gives a word with a bit for each separator. The parts are then cut from bit
//! to bit, and the number of bits tells how much room the list needs. For words, the bits are those where white space
//! starts or ends:
//!
//! ```text
//! text    G E T     / a
//! blank   0 0 0 1 1 0 0
//! edges   1 0 0 1 0 1 0      blank differs from the bit before, which is 1 at first
//! ```

use core::ops::Range;

use super::{search::Needle, text::char_count};
use crate::{
    bytecode::value::{Storage, is_immediate},
    execution::{Context, EMPTY_STRING, Fallible, MARKED, TextRef, VACANT, low_bits, set_bits},
};

/// A list of parts of a text. It is made when room is first reserved, so a short text needs just one cell.
struct Parts<'a> {
    text: TextRef<'a>,
    list: u64,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn of(text: TextRef<'a>) -> Self {
        Parts { text, list: VACANT }
    }

    /// Makes room for more parts, and pays for them and for looking at [`MARKED`] bytes.
    #[inline(always)]
    fn reserve(&mut self, cx: &mut Context, count: u32) -> Fallible<()> {
        cx.charge(4 + 2 * count)?;
        self.list = match is_immediate(self.list) {
            true => cx.new_list(Storage::Counted, count.into())?,
            false => cx.reserve(self.list, count)?,
        };
        Ok(())
    }

    /// There must be room.
    #[inline(always)]
    fn push(&mut self, cx: &mut Context, part: Range<usize>) -> Fallible<()> {
        let (string, memory) = (cx.copy_part(self.text, part)?, cx.memory());
        let length = memory.flat_length(self.list);
        memory.set_item(self.list, Storage::Counted, length, string);
        memory.set_length(self.list, length + 1);
        Ok(())
    }

    /// Adds the part before each separator, which is ASCII, and gives where the rest starts. There is room for that.
    #[inline(always)]
    fn cut_at(&mut self, cx: &mut Context, separator: u8, trim: impl Fn(Range<usize>) -> usize) -> Fallible<usize> {
        let (text, mut start, mut at) = (self.text, 0, 0);
        loop {
            let stop = text.len().min(at + MARKED);
            let [marks] = text.marks(at..stop, |lanes| [lanes.equal(separator)]);
            self.reserve(cx, marks.count_ones() + 1)?;
            for end in set_bits(marks).map(|bit| at + bit) {
                self.push(cx, start..end - trim(start..end))?;
                start = end + 1;
            }
            if stop == text.len() {
                return Ok(start);
            }
            at = stop;
        }
    }
}

pub(super) fn chars(cx: &mut Context, string: u64) -> Fallible<u64> {
    let (count, memory) = (char_count(cx, string)?, cx.memory());
    let text = TextRef::of(memory, &string);
    let (list, mut start) = (cx.new_list(Storage::Counted, count.into())?, 0);
    for index in 0..count {
        cx.charge(1)?;
        let width = text.as_bytes()[start].leading_ones().clamp(1, 4) as usize;
        memory.set_item(list, Storage::Counted, index, cx.copy_part(text, start..start + width)?);
        start += width;
    }
    memory.set_length(list, count);
    Ok(list)
}

pub(super) fn split(cx: &mut Context, string: u64, separator: u64) -> Fallible<u64> {
    if separator == EMPTY_STRING {
        return chars(cx, string);
    }
    let (text, separator) = (TextRef::of(cx.memory(), &string), cx.memory().text(&separator));
    let (mut parts, mut start) = (Parts::of(text), 0);
    if let &[byte] = separator {
        start = parts.cut_at(cx, byte, |_| 0)?;
    } else {
        let mut needle = Needle::new(separator);
        parts.reserve(cx, 4)?;
        while let Some(end) = needle.find(cx, text, start)? {
            parts.reserve(cx, 2)?;
            parts.push(cx, start..end)?;
            start = end + separator.len();
        }
    }
    parts.push(cx, start..text.len())?;
    Ok(parts.list)
}

pub(super) fn lines(cx: &mut Context, string: u64) -> Fallible<u64> {
    let text = TextRef::of(cx.memory(), &string);
    let mut parts = Parts::of(text);
    let start = parts.cut_at(cx, b'\n', |line| usize::from(text.as_bytes()[line].last() == Some(&b'\r')))?;
    if start < text.len() {
        parts.push(cx, start..text.len())?;
    }
    Ok(parts.list)
}

pub(super) fn words(cx: &mut Context, string: u64) -> Fallible<u64> {
    let text = TextRef::of(cx.memory(), &string);
    // `start` is that of a word whose end has not been seen.
    let (mut parts, mut start, mut at) = (Parts::of(text), None, 0);
    loop {
        let stop = if at + MARKED < text.len() { text.floor_char_boundary(at + MARKED) } else { text.len() };
        let [mut blank, wide] = text.marks(at..stop, |it| [it.equal(b' ') | it.within(b'\t', b'\r'), it.wide()]);
        if wide != 0 {
            cx.charge(wide.count_ones())?;
            blank |= wide_blanks(&text[at..stop]);
        }
        let edges = (blank ^ (blank << 1 | u64::from(start.is_none()))) & low_bits(stop - at);
        parts.reserve(cx, edges.count_ones() / 2 + 1)?;
        for edge in set_bits(edges).map(|bit| at + bit) {
            match start.take() {
                Some(start) => parts.push(cx, start..edge)?,
                None => start = Some(edge),
            }
        }
        if stop == text.len() {
            return start.map_or(Ok(()), |start| parts.push(cx, start..stop)).map(|()| parts.list);
        }
        at = stop;
    }
}

/// A bit for each byte of white space in up to [`MARKED`] bytes of any characters.
#[inline(never)]
fn wide_blanks(text: &str) -> u64 {
    let blanks = text.char_indices().filter(|(_, character)| character.is_whitespace());
    blanks.fold(0, |marks, (at, character)| marks | low_bits(character.len_utf8()) << at)
}
