//! Reading text a word or sixteen bytes at a time, without a loop for what is left over.
//!
//! Most strings are short and of unforeseeable length, so a loop over their bytes ends in a mispredicted branch, and in
//! wasm `memcmp` is such a loop. A read that would pass the end is moved back so that it just fits, and then shifted:
//!
//! ```text
//! text           G E T   / h o m e       9 bytes
//! word(4) loads    E T   / h o m e       and shifts out three, which leaves "/home" and zeros
//! ```
//!
//! Text of less than a word is an immediate string, whose slot is that word.

use core::ops::{Deref, Range};

use super::{Lanes, text::immediate};
use crate::heap::Memory;

/// The bytes that one word of [marks](TextRef::marks) covers.
pub(crate) const MARKED: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct TextRef<'a> {
    text: &'a str,
    /// The text as an immediate string, if it is short enough.
    slot: u64,
}

impl Deref for TextRef<'_> {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        self.text
    }
}

impl<'a> TextRef<'a> {
    #[inline(always)]
    pub(crate) fn of(memory: Memory<'a>, string: &'a u64) -> Self {
        TextRef { text: memory.str(string), slot: *string }
    }

    #[inline(always)]
    pub(crate) fn new(text: &'a str) -> Self {
        TextRef { text, slot: immediate(text.as_bytes()).unwrap_or(0) }
    }

    /// The eight bytes from `at` on, the first lowest. Those beyond the end are zero.
    #[inline(always)]
    pub(crate) fn word(self, at: usize) -> u64 {
        let (word, from) = match self.len().checked_sub(8) {
            Some(last) => (load(self.as_bytes(), at.min(last)), at.min(last)),
            None => (self.slot >> 8, 0),
        };
        word.unbounded_shr(8 * (at - from) as u32)
    }

    /// The immediate string for a part that is short enough.
    #[inline(always)]
    pub(super) fn short_part(self, part: Range<usize>) -> u64 {
        let length = part.end - part.start;
        (self.word(part.start) & !(u64::MAX << (8 * length))) << 8 | (length as u64) << 1 | 1
    }

    /// As [`word`](Self::word), for sixteen bytes.
    #[inline(always)]
    pub(crate) fn lanes(self, at: usize) -> Lanes {
        match self.as_bytes().get(at..).and_then(<[u8]>::first_chunk::<16>) {
            Some(bytes) => Lanes([load(bytes, 0), load(bytes, 8)]),
            None => Lanes([self.word(at), self.word(at + 8)]),
        }
    }

    /// For each test, a bit for each of up to [`MARKED`] bytes that passes it.
    #[inline(always)]
    pub(crate) fn marks<const N: usize>(self, part: Range<usize>, tests: impl Fn(Lanes) -> [u32; N]) -> [u64; N] {
        let (mut marks, mut done, length) = ([0; N], 0, part.end - part.start);
        while done < length {
            let found = tests(self.lanes(part.start + done));
            marks = core::array::from_fn(|test| marks[test] | u64::from(found[test]) << done);
            done += 16;
        }
        marks.map(|marks| marks & low_bits(length))
    }

    /// The first of some `places` that has a bit in `candidates` of the sixteen from it, and then passes `confirm`.
    #[inline(always)]
    pub(crate) fn position(
        places: Range<usize>,
        candidates: impl Fn(usize) -> u32,
        confirm: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let mut start = places.start;
        while start < places.end {
            for at in set_bits(candidates(start).into()).map(|bit| start + bit) {
                if at >= places.end {
                    return None;
                } else if confirm(at) {
                    return Some(at);
                }
            }
            start += 16;
        }
        None
    }
}

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u64::from_le_bytes(word))
}

/// A word whose lowest `count` bits are set.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// How many bytes two texts have in common at their start.
#[inline(always)]
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let length = a.len().min(b.len());
    let (a, b) = (&a[..length], &b[..length]);
    let Some(last) = length.checked_sub(8) else { return a.iter().zip(b).take_while(|(a, b)| a == b).count() };
    let mut at = 0;
    loop {
        let difference = load(a, at) ^ load(b, at);
        if difference != 0 || at == last {
            return at + difference.trailing_zeros() as usize / 8;
        }
        at = last.min(at + 8);
    }
}

#[cfg(test)]
mod tests {
    use alloc::{string::String, vec::Vec};

    use super::*;
    use crate::execution::fixture::seeded;

    #[test]
    fn words_and_marks_agree_with_loops_over_bytes() {
        let mut random = seeded(3);
        for _ in 0..20_000 {
            let letters = ['\0', '\u{8}', '\t', '\r', '\u{e}', ' ', 'a', '\u{7f}', '\u{89}', 'é', '€'];
            let text: String = (0..random(50)).map(|_| letters[random(11) as usize]).collect();
            let (bytes, at) = (text.as_bytes(), random(text.len() as u32 + 1) as usize);
            let padded: Vec<u8> = bytes[at..].iter().copied().chain([0; 8]).collect();
            assert_eq!(TextRef::new(&text).word(at).to_le_bytes(), padded[..8], "{text:?} {at}");

            let part = at..text.len().min(at + random(65) as usize);
            let tests: [fn(u8) -> bool; 4] =
                [|it| it == 0, |it| it == 0xc3, |it| (9..=13).contains(&it), |it| it > 127];
            let expected = tests.map(|test| bytes[part.clone()].iter().rfold(0, |all, &it| all << 1 | test(it) as u64));
            let marks =
                TextRef::new(&text).marks(part, |it| [it.equal(0), it.equal(0xc3), it.within(9, 13), it.wide()]);
            assert_eq!(marks, expected, "{text:?} {at}");

            let other: Vec<u8> = bytes[..at].iter().copied().chain([0xff; 9]).take(random(90) as usize).collect();
            assert_eq!(common_prefix(bytes, &other), at.min(other.len()), "{text:?} {at}");
        }
    }
}
