//! Looking at text eight bytes at a time.
//!
//! Keys, numbers and most strings are short. A loop over their bytes costs a branch for each,
//! and a call of `memcmp` or `memchr` costs more than it saves. So the bytes are loaded as one word, the
//! first byte lowest, and arithmetic sets the high bit of each byte that is of interest:
//!
//! ```text
//! bytes    s  k  u  "  :     1  2
//! marks   00 00 00 80 00 00 00 00     the lowest mark says that 3 bytes come before the quote
//! ```
//!
//! A borrow or a carry may mark later bytes wrongly, so only the lowest mark counts.

use crate::execution::splat;

#[inline(always)]
fn bytes_before_mark(marks: u64) -> usize {
    (marks & splat(0x80)).trailing_zeros() as usize / 8
}

/// The eight bytes from `at` on. Those beyond the end are zero, which ends any run of text or digits.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], at: usize) -> u64 {
    match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&word) => u64::from_le_bytes(word),
        None => last_word(bytes, at),
    }
}

#[inline(never)]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    bytes.iter().skip(at).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How many bytes of a word come before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn unescaped_in(word: u64) -> usize {
    let below = |word: u64, bound| word.wrapping_sub(splat(bound));
    bytes_before_mark((below(word, b' ') | below(word ^ splat(b'"'), 1) | below(word ^ splat(b'\\'), 1)) & !word)
}

/// As [`unescaped_in`], for text of any length.
#[inline]
pub(super) fn unescaped_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        let more = unescaped_in(word_at(text, length));
        length += more;
        if more < 8 {
            return length;
        }
    }
}

/// How many decimal digits a word starts with, and the number that they spell.
#[inline(always)]
pub(crate) fn leading_digits(word: u64) -> (usize, u64) {
    let values = word ^ splat(b'0');
    let count = bytes_before_mark(values.wrapping_add(splat(0x80 - 10)) | values);
    // The shift makes it eight digits with leading zeros. Neighbours then join into pairs, fours and the whole.
    let digits = values.unbounded_shl(64 - 8 * count as u32);
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (count, fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// As `a == b`. Up to 16 bytes are compared as their first few and their last few, which may overlap.
#[inline(always)]
pub(super) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            17.. => a == b,
            8.. => same_ends::<8>(a, b),
            4.. => same_ends::<4>(a, b),
            2.. => same_ends::<2>(a, b),
            _ => a.first() == b.first(),
        }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::execution::fixture::seeded;

    #[test]
    fn words_agree_with_loops_over_bytes() {
        let mut random = seeded(1);
        for _ in 0..50_000 {
            let mut byte = |_| if random(6) == 0 { random(256) as u8 } else { b'0' + random(10) as u8 };
            let mut text: Vec<u8> = (0..20).map(&mut byte).collect();
            text.truncate(random(21) as usize);

            let unescaped = text.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\');
            assert_eq!(unescaped_length(&text), unescaped.count(), "{text:?}");

            let digits = text.iter().take(8).take_while(|byte| byte.is_ascii_digit());
            let number = digits.fold((0, 0), |(count, sum), digit| (count + 1, 10 * sum + u64::from(digit - b'0')));
            assert_eq!(leading_digits(word_at(&text, 0)), number, "{text:?}");

            let mut other = text.clone();
            other.get_mut(random(24) as usize).into_iter().for_each(|byte| *byte ^= 1);
            other.truncate(random(80) as usize);
            assert_eq!(same_bytes(&text, &other), text == other, "{text:?} {other:?}");
        }
    }
}
