//! Strings. Positions count bytes.

use alloc::{boxed::Box, string::String};

use super::{
    list::{STRIDE, for_each_index},
    search::Needle,
};
use crate::{
    bytecode::{
        ShapeId,
        value::{INLINE_STRING_MAX, Storage, inline_length, is_immediate},
    },
    execution::{
        CHUNK, Context, EMPTY_STRING, Fallible, MARKED, TextBuilder, TextRef, Trap, mark_within, pieces, splat,
    },
    values::{cost::cache_misses, equal_bytes, parts::new_option},
};

/// The first and the last of some ASCII letters.
pub(super) const LOWER_CASE: [u8; 2] = *b"az";
pub(super) const UPPER_CASE: [u8; 2] = *b"AZ";
const NOT_FOUND: u64 = -1i64 as u64;

pub(super) fn excerpt(cx: &Context, string: u64) -> String {
    crate::source::runtime_message(cx.memory().str(&string))
}

#[inline(always)]
pub(super) fn slice(cx: &mut Context, string: u64, from: i32, to: i32) -> Fallible<u64> {
    let text = cx.memory().str(&string);
    let to = (to.max(0) as usize).min(text.len());
    let from = (from.max(0) as usize).min(to);
    if text.get(from..to).is_none() {
        return Err(inside_character(if text.is_char_boundary(from) { to } else { from }));
    }
    cx.slice_string(string, from..to)
}

#[cold]
#[inline(never)]
fn inside_character(index: usize) -> Box<Trap> {
    Trap::InsideCharacter { index: index as u32 }.boxed()
}

#[inline(always)]
pub(super) fn find(cx: &mut Context, string: u64, part: u64, from: i32) -> Fallible<Option<u32>> {
    let (text, part, from) = (TextRef::of(cx.memory(), &string), cx.memory().text(&part), from.max(0) as usize);
    if from + part.len() > text.len() {
        return Ok(None);
    }
    // Any other part starts a character itself.
    let from = if part.is_empty() { text.ceil_char_boundary(from) } else { from };
    Ok(Needle::new(part).find(cx, text, from)?.map(|at| at as u32))
}

/// As [`find`], for one byte in a short text. It adds its price to `fuel`.
#[inline(always)]
pub(super) fn find_byte(cx: &Context, string: u64, part: u64, from: u64, fuel: &mut u32) -> Option<u64> {
    let text = TextRef::of(cx.memory(), &string);
    let rest = (text.len() as u64).checked_sub(from).filter(|&rest| rest <= MARKED as u64 && part as u8 == 3)?;
    let [marks] = text.marks(from as usize..text.len(), |lanes| [lanes.equal((part >> 8) as u8)]);
    *fuel += rest as u32 / 16;
    Some(if marks == 0 { NOT_FOUND } else { from + u64::from(marks.trailing_zeros()) })
}

/// As [`replace`], if `old` is one byte that a short text lacks.
#[inline(always)]
pub(super) fn replace_nothing(cx: &Context, string: u64, old: u64, fuel: &mut u32) -> Option<u64> {
    (find_byte(cx, string, old, 0, fuel)? == NOT_FOUND).then(|| cx.memory().dup(string))
}

/// As [`has_affix`], if the affix is immediate.
#[inline(always)]
pub(super) fn has_short_affix(cx: &Context, string: u64, affix: u64, at_end: bool) -> Option<bool> {
    let (text, length) = (TextRef::of(cx.memory(), &string), is_immediate(affix).then(|| inline_length(affix))?);
    let start = text.len().checked_sub(length as usize).map(|spare| if at_end { spare } else { 0 });
    Some(start.is_some_and(|start| text.word(start) & !(u64::MAX << (8 * length)) == affix >> 8))
}

pub(super) fn has_affix(cx: &mut Context, string: u64, affix: u64, at_end: bool) -> Fallible<bool> {
    let memory = cx.memory();
    let (text, affix) = (memory.text(&string), memory.text(&affix));
    let Some(spare) = text.len().checked_sub(affix.len()) else { return Ok(false) };
    equal_bytes(cx, if at_end { &text[spare..] } else { &text[..affix.len()] }, affix)
}

/// Each character has just one byte that does not start with the bits 10. This counts the others.
#[inline(always)]
fn continuing_bytes(word: u64) -> u32 {
    (word & !(word << 1) & splat(0x80)).count_ones()
}

#[inline(always)]
pub(super) fn count_in_immediate(string: u64) -> Option<u32> {
    is_immediate(string).then(|| inline_length(string) - continuing_bytes(string >> 8))
}

pub(super) fn char_count(cx: &mut Context, string: u64) -> Fallible<u32> {
    let text = TextRef::of(cx.memory(), &string);
    (0..text.len()).step_by(8).try_fold(text.len() as u32, |count, at| {
        cx.charge(1)?;
        Ok(count - continuing_bytes(text.word(at)))
    })
}

pub(super) fn codes(cx: &mut Context, string: u64) -> Fallible<u64> {
    let (count, memory) = (char_count(cx, string)?, cx.memory());
    let (list, mut characters) = (cx.new_list(Storage::Half, count.into())?, memory.str(&string).chars());
    for_each_index(cx, count, |index| {
        memory.set_item(list, Storage::Half, index, characters.next().map_or(0, u64::from))
    })?;
    memory.set_length(list, count);
    Ok(list)
}

/// The character with this code, or the empty string.
pub(super) fn character(cx: &mut Context, code: u32) -> Fallible<u64> {
    char::from_u32(code).map_or(Ok(EMPTY_STRING), |character| cx.new_string(character.encode_utf8(&mut [0; 4])))
}

pub(super) fn from_bytes(cx: &mut Context, option: ShapeId, bytes: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let (count, mut done) = (memory.length(bytes), 0);
    cx.charge(2)?;
    let mut builder = TextBuilder::new(cx, count.into())?;
    while done < count {
        // A number that is no byte becomes one that is never in UTF-8.
        let mut buffer = [0; 256];
        let chunk = &mut buffer[..256.min(count - done) as usize];
        for (byte, index) in chunk.iter_mut().zip(done..) {
            *byte = memory.item(bytes, Storage::Half, index).min(0xff) as u8;
        }
        cx.charge(2 * chunk.len() as u32)?;
        let valid = chunk.utf8_chunks().next().map_or("", |start| start.valid());
        if valid.is_empty() {
            memory.drop(builder.finish(cx));
            return new_option(cx, option, None);
        }
        builder.push(cx, valid)?;
        done += valid.len() as u32;
    }
    let string = builder.finish(cx);
    new_option(cx, option, Some(string))
}

#[inline(always)]
pub(super) fn join(cx: &mut Context, parts: u64, separator: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let (count, part) = (memory.length(parts), |index| memory.item(parts, Storage::Counted, index));
    let mut length = u64::from(memory.text_length(separator)) * u64::from(count.saturating_sub(1));
    for_each_index(cx, count, |index| length += u64::from(memory.text_length(part(index))))?;
    let (mut builder, mut start) = (TextBuilder::new(cx, length)?, 0);
    while start < count {
        let step = STRIDE.min(count - start);
        cx.charge(step * (1 + cache_misses(count) / 6))?;
        if separator == EMPTY_STRING {
            builder.push_all(cx, step, |index| part(start + index))?;
        } else {
            // Each part is followed by a separator, but for the last of all.
            let strings = 2 * step - u32::from(start + step == count);
            builder.push_all(cx, strings, |index| if index % 2 == 0 { part(start + index / 2) } else { separator })?;
        }
        start += step;
    }
    Ok(builder.finish(cx))
}

/// As [`trim`], if the string starts and ends with visible ASCII.
#[inline(always)]
pub(super) fn trim_nothing(cx: &Context, string: u64) -> Option<u64> {
    let (text, is_visible) = (cx.memory().text(&string), |byte| (b'!'..0x80).contains(byte));
    (is_visible(text.first()?) && is_visible(text.last()?)).then(|| cx.memory().dup(string))
}

pub(super) fn trim(cx: &mut Context, string: u64, start: bool, end: bool) -> Fallible<u64> {
    let mut text = cx.memory().str(&string);
    while start && let Some(rest) = text.strip_prefix(char::is_whitespace) {
        cx.charge(2)?;
        text = rest;
    }
    while end && let Some(rest) = text.strip_suffix(char::is_whitespace) {
        cx.charge(2)?;
        text = rest;
    }
    cx.substring(string, text)
}

#[inline(always)]
pub(super) fn replace(cx: &mut Context, string: u64, old: u64, new: u64) -> Fallible<u64> {
    let memory = cx.memory();
    match Needle::new(memory.text(&old)).find(cx, TextRef::of(memory, &string), 0)? {
        Some(first) => replace_from(cx, [string, old, new], first),
        None => Ok(memory.dup(string)),
    }
}

#[inline(never)]
fn replace_from(cx: &mut Context, [string, old, new]: [u64; 3], first: usize) -> Fallible<u64> {
    let memory = cx.memory();
    let (text, old, new) = (TextRef::of(memory, &string), memory.text(&old), memory.str(&new));
    let mut builder = TextBuilder::new(cx, (text.len() - old.len()) as u64 + new.len() as u64)?;
    let (mut needle, mut found, mut copied) = (Needle::new(old), Some(first), 0);
    while let Some(at) = found {
        builder.push(cx, &text[copied..at])?;
        builder.push(cx, new)?;
        copied = at + old.len();
        found = match old {
            // The empty string is found before each character, and at the end.
            [] => text[at..].chars().next().map(|character| at + character.len_utf8()),
            _ => needle.find(cx, text, copied)?,
        };
    }
    builder.push(cx, &text[copied..])?;
    Ok(builder.finish(cx))
}

/// As [`repeat`], if the result is immediate.
#[inline(always)]
pub(super) fn repeat_in_immediate(string: u64, count: i32) -> Option<u64> {
    let step = if is_immediate(string) { inline_length(string) } else { 8 };
    let length = u64::from(step) * count.max(0) as u64;
    (length <= INLINE_STRING_MAX as u64).then(|| {
        let doubled = |word: u64, times: u32| word | word.unbounded_shl(8 * times * step);
        (doubled(doubled(doubled(string >> 8, 1), 2), 4) & !(u64::MAX << (8 * length))) << 8 | length << 1 | 1
    })
}

pub(super) fn repeat(cx: &mut Context, string: u64, count: i32) -> Fallible<u64> {
    if let Some(short) = repeat_in_immediate(string, count) {
        return Ok(short);
    }
    let memory = cx.memory();
    let length = u64::from(memory.text_length(string)) * count as u64;
    let mut builder = TextBuilder::new(cx, length)?;
    if length <= 128 && is_immediate(string) {
        // As many copies as an immediate holds are written at once.
        let (count, each) = (count as u32, INLINE_STRING_MAX as u32 / inline_length(string));
        let copies = |index: u32| repeat_in_immediate(string, each.min(count - index * each) as i32);
        cx.charge(count.div_ceil(each))?;
        builder.push_all(cx, count.div_ceil(each), |index| copies(index).unwrap_or(EMPTY_STRING))?;
    } else {
        builder.push(cx, memory.str(&string))?;
        builder.repeat_until(cx, length as u32)?;
    }
    Ok(builder.finish(cx))
}

/// Changes the case of the `letters` in a word.
#[inline(always)]
fn flip(word: u64, letters: [u8; 2]) -> u64 {
    word ^ mark_within(word, letters[0], letters[1]) >> 2
}

/// As [`change_case`], for an immediate in ASCII.
#[inline(always)]
pub(super) fn change_immediate(string: u64, letters: [u8; 2]) -> Option<u64> {
    (is_immediate(string) && string & splat(0x80) == 0).then(|| flip(string, letters))
}

/// `letters` are those of ASCII that `change` changes.
pub(super) fn change_case(
    cx: &mut Context,
    string: u64,
    letters: [u8; 2],
    change: fn(&str) -> String,
) -> Fallible<u64> {
    let text = cx.memory().str(&string);
    if is_immediate(string) || text.len() > CHUNK as usize || !text.is_ascii() {
        return change_any_case(cx, text, change);
    }
    let mut builder = TextBuilder::new(cx, text.len() as u64)?;
    builder.push(cx, text)?;
    builder.change_words(cx, |word| flip(word, letters));
    Ok(builder.finish(cx))
}

#[inline(never)]
fn change_any_case(cx: &mut Context, text: &str, change: fn(&str) -> String) -> Fallible<u64> {
    const CONTEXT: usize = 128;
    let mut builder = TextBuilder::new(cx, text.len() as u64)?;
    let mut start = 0;
    for piece in pieces(text) {
        cx.charge(16 + if piece.is_ascii() { piece.len() / 4 } else { 8 * piece.len() } as u32)?;
        // Σ becomes ς only at the end of a word, so a piece is changed together with the text around it.
        let end = start + piece.len();
        let (from, to) =
            (text.floor_char_boundary(start.saturating_sub(CONTEXT)), text.ceil_char_boundary(end + CONTEXT));
        let changed = change(&text[from..to]);
        builder.push(cx, &changed[change(&text[from..start]).len()..changed.len() - change(&text[end..to]).len()])?;
        start = end;
    }
    Ok(builder.finish(cx))
}
