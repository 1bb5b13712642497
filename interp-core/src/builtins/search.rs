//! Searching text in linear time, and a stretch at a time, so that it can be interrupted.

use memchr::memmem::Finder;

use crate::{
    runtime::{CHUNK, Context, Fallible},
    values::compare_bytes,
};

#[expect(clippy::large_enum_variant, reason = "it only ever lives on the stack")]
pub(super) enum Needle<'a> {
    Byte(u8),
    Short(Finder<'a>),
    /// Too long to prepare, or to try at one place, without a payment on the way.
    Long(&'a [u8]),
}

impl<'a> Needle<'a> {
    pub(super) fn new(cx: &mut Context, needle: &'a [u8]) -> Fallible<Self> {
        Ok(match needle {
            [byte] => Needle::Byte(*byte),
            _ if needle.len() > CHUNK as usize => Needle::Long(needle),
            _ => cx.charge(16 + 4 * needle.len() as u32).map(|()| Needle::Short(Finder::new(needle)))?,
        })
    }

    /// Where it first is in `text`.
    pub(super) fn find(&self, cx: &mut Context, text: &[u8]) -> Fallible<Option<usize>> {
        let mut start = 0;
        loop {
            let stretch = |overlap: usize| &text[start..text.len().min(start + CHUNK as usize + overlap)];
            let (found, searched) = match self {
                Needle::Byte(byte) => (memchr::memchr(*byte, stretch(0)), stretch(0).len()),
                Needle::Short(finder) => {
                    let stretch = stretch(finder.needle().len());
                    (finder.find(stretch), stretch.len())
                }
                Needle::Long(needle) => return find_by_rolling_hash(cx, text, needle),
            };
            cx.charge(8 + found.unwrap_or(searched) as u32 / 2)?;
            if found.is_some() || start + searched == text.len() {
                return Ok(found.map(|at| start + at));
            }
            start += CHUNK as usize;
        }
    }
}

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
