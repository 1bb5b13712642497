//! Tables of bytes, which pass over text faster than the DFA does.
//!
//! The *filter* knows which characters can stand at each of the first few places of a match, and finds where all of
//! them do by the shift-or method. For `cat|dog` the places are `[cd]`, `[ao]` and `[tg]`. A byte's entry has a bit for
//! each place that it cannot fill. At each byte the state is shifted and the entry added, so its bit 2 is clear just
//! after three bytes that fit. Only ASCII has one byte for each place, so any other character that fits a place makes
//! its surroundings a candidate.

use core::ops::Range;

use super::alphabet::Alphabet;
use crate::execution::{CHUNK, Context, Fallible};

pub(super) type ByteTable = [u8; 256];

pub(super) const MOST_PLACES: usize = 7;
/// In an entry: the byte starts a character, beyond ASCII, that fits some place.
const WIDE: u8 = 1 << MOST_PLACES;
const BLOCK: usize = 8;

/// `places` has, for each class, a bit for each of `count` places that it can fill.
pub(super) fn table(alphabet: &Alphabet, places: &[u8], count: usize) -> ByteTable {
    let lead = |code: u32| match code {
        ..0x800 => 0xc0 | code.max(0x80) >> 6,
        0x800..0x1_0000 => 0xe0 | code >> 12,
        _ => 0xf0 | code >> 18,
    };
    let none = (1 << count) - 1;
    let mut table = [none; 256];
    for (interval, (&first, &class)) in alphabet.starts.iter().zip(&alphabet.classes).enumerate() {
        let last = alphabet.starts.get(interval + 1).map_or(char::MAX.into(), |next| next - 1);
        let fits = places[class as usize];
        (first..=last.min(0x7f)).for_each(|byte| table[byte as usize] = none & !fits);
        if last > 0x7f && fits != 0 {
            table[lead(first) as usize..=lead(last) as usize].fill(WIDE);
        }
    }
    table
}

/// From `from` on, no match starts before the range, and the filter has nothing more to say until its end.
pub(super) fn find(
    cx: &mut Context,
    text: &[u8],
    from: usize,
    table: &ByteTable,
    count: usize,
) -> Fallible<Range<usize>> {
    let (mut state, mut at) = (u32::MAX, from);
    // The start of a candidate whose last place is here.
    let start = |last: usize| from.max((last + 1).saturating_sub(count));
    for chunk in text[from..].chunks(CHUNK as usize) {
        let paid = at;
        let found = chunk.as_chunks::<BLOCK>().0.iter().find_map(|block| {
            let is_ascii = u64::from_le_bytes(*block) & 0x8080_8080_8080_8080 == 0;
            state = block.iter().fold(state, |state, &byte| state << 1 | u32::from(table[usize::from(byte)]));
            let (first, ends) = (at, (!state >> (count - 1)) as u8);
            at += BLOCK;
            if !is_ascii && block.iter().any(|&byte| table[usize::from(byte)] == WIDE) {
                return Some(start(first)..at);
            }
            (ends != 0).then(|| start(first + ends.leading_zeros() as usize)).map(|start| start..start)
        });
        cx.charge(6 + (at - paid) as u32 / 2)?;
        if let Some(found) = found {
            return Ok(found);
        }
    }
    Ok(start(at)..text.len() + 1)
}

/// How many of the first bytes have 0 in a table whose other entries are 1. A short run takes no branch that depends
/// on its length.
#[inline(always)]
pub(super) fn run_length(text: &[u8], stops: &ByteTable) -> usize {
    let (blocks, rest) = text.as_chunks::<BLOCK>();
    for (index, block) in blocks.iter().enumerate() {
        let marks = block.iter().rfold(0, |marks, &byte| marks << 1 | u32::from(stops[usize::from(byte)]));
        if marks != 0 {
            return index * BLOCK + marks.trailing_zeros() as usize;
        }
    }
    blocks.len() * BLOCK + rest.iter().take_while(|&&byte| stops[usize::from(byte)] == 0).count()
}
