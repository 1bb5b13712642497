//! Searching text in linear time, and a chunk at a time, so that it can be interrupted.
//!
//! Most texts are short and most matches near, so the first few hundred places are tried here, sixteen at a time: only
//! where both the first and the last byte of the needle match is the rest compared.
//!
//! `memchr` searches further, but cannot pay on the way. So it is given 64 KiB at a time, with as much more as the
//! needle is long: looking for `"needle"`, the chunks are bytes 0 to 65,542, then 65,536 to 131,078, and a match
//! across a border lies whole in the first of the two. A needle longer than a chunk is found by Rabin-Karp.

use alloc::boxed::Box;

use memchr::memmem::Finder;

use crate::{
    execution::{CHUNK, Context, Fallible, TextRef, common_prefix},
    values::compare_bytes,
};

/// Trying this many places is quicker than preparing a needle, unless it is longer than [`SHORT_NEEDLE`].
const NEAR: usize = 256;
const SHORT_NEEDLE: usize = 64;

pub(super) struct Needle<'a> {
    bytes: &'a [u8],
    /// Made when long text is first searched.
    finder: Option<Box<Finder<'a>>>,
}

impl<'a> Needle<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Needle { bytes, finder: None }
    }

    /// Where it first is in `text`, at or after `from`, which is at most the text's length.
    #[inline(always)]
    pub(super) fn find(&mut self, cx: &mut Context, text: TextRef, mut from: usize) -> Fallible<Option<usize>> {
        let bytes = self.bytes;
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return Ok(Some(from)) };
        let end = (text.len() + 1).saturating_sub(bytes.len()).max(from);
        if bytes.len() <= SHORT_NEEDLE {
            let stop = end.min(from + NEAR);
            let found = TextRef::position(
                from..stop,
                #[inline(always)]
                |at| match bytes.len() {
                    1 => text.lanes(at).equal(first),
                    length => text.lanes(at).equal(first) & text.lanes(at + length - 1).equal(last),
                },
                #[inline(always)]
                |at| bytes.len() <= 2 || common_prefix(&text.as_bytes()[at..], bytes) == bytes.len(),
            );
            cx.charge(1 + (found.unwrap_or(stop) - from + bytes.len()) as u32 / 2)?;
            if found.is_some() {
                return Ok(found);
            }
            from = stop;
        }
        if from == end {
            return Ok(None);
        }
        Ok(self.find_far(cx, &text.as_bytes()[from..])?.map(|at| from + at))
    }

    #[inline(never)]
    fn find_far(&mut self, cx: &mut Context, text: &[u8]) -> Fallible<Option<usize>> {
        match *self.bytes {
            [byte] => find_in_chunks(cx, text, 0, |chunk| memchr::memchr(byte, chunk)),
            // This one is too long to prepare, or to try at one place, without a payment on the way.
            _ if self.bytes.len() > CHUNK as usize => find_by_rolling_hash(cx, text, self.bytes),
            _ => {
                cx.charge(if self.finder.is_none() { 32 + 4 * self.bytes.len() as u32 } else { 0 })?;
                let finder = self.finder.get_or_insert_with(|| Box::new(Finder::new(self.bytes)));
                find_in_chunks(cx, text, self.bytes.len(), |chunk| finder.find(chunk))
            }
        }
    }
}

/// `overlap` is the needle's length. A single byte needs none.
#[inline(always)]
fn find_in_chunks(
    cx: &mut Context,
    text: &[u8],
    overlap: usize,
    find: impl Fn(&[u8]) -> Option<usize>,
) -> Fallible<Option<usize>> {
    let mut start = 0;
    loop {
        let chunk = &text[start..text.len().min(start + CHUNK as usize + overlap)];
        let found = find(chunk);
        // A match was compared to its end.
        cx.charge(8 + found.map_or(chunk.len(), |at| at + overlap) as u32 / 2)?;
        if found.is_some() || start + chunk.len() == text.len() {
            return Ok(found.map(|at| start + at));
        }
        start += CHUNK as usize;
    }
}

/// Rabin-Karp: the hash of the last `needle.len()` bytes follows from the one before in constant time, and bytes are
/// compared only where it is the needle's.
fn find_by_rolling_hash(cx: &mut Context, text: &[u8], needle: &[u8]) -> Fallible<Option<usize>> {
    const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
    let roll = |hash: u64, byte: u8| hash.wrapping_mul(BASE).wrapping_add(byte.into());
    let (mut wanted, mut window, mut weight) = (0, 0, 1);
    for (end, &byte) in text.iter().enumerate() {
        cx.charge(2)?;
        window = roll(window, byte);
        match end.checked_sub(needle.len()) {
            None => (wanted, weight) = (roll(wanted, needle[end]), roll(weight, 0)),
            Some(leaving) => window = window.wrapping_sub(weight.wrapping_mul(text[leaving].into())),
        }
        if window == wanted
            && let Some(start) = (end + 1).checked_sub(needle.len())
            && compare_bytes(cx, &text[start..=end], needle)?.is_eq()
        {
            return Ok(Some(start));
        }
    }
    Ok(None)
}
