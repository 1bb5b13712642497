//! Strings. Positions count bytes.

use alloc::string::String;

use super::{list::for_each_index, search::Needle};
use crate::{
    bytecode::{
        ShapeId,
        value::{INLINE_STRING_MAX, Storage, is_immediate},
    },
    execution::{CHUNK, Context, EMPTY_STRING, Fallible, TextBuilder, Trap, pieces},
    values::{compare_bytes, compare_strings, cost::cache_misses, parts::new_option},
};

pub(super) fn excerpt(cx: &Context, string: u64) -> String {
    crate::source::runtime_message(cx.memory().str(&string))
}

#[inline(always)]
pub(super) fn equal(cx: &mut Context, a: u64, b: u64) -> Fallible<bool> {
    if is_immediate(a | b) {
        return Ok(a == b);
    }
    Ok(cx.memory().length(a) == cx.memory().length(b) && compare_strings(cx, a, b)?.is_eq())
}

pub(super) fn slice(cx: &mut Context, string: u64, from: i32, to: i32) -> Fallible<u64> {
    let text = cx.memory().str(&string);
    let to = (to.max(0) as usize).min(text.len());
    let from = (from.max(0) as usize).min(to);
    let Some(part) = text.get(from..to) else {
        let index = if text.is_char_boundary(from) { to } else { from };
        return Err(Trap::InsideCharacter { index: index as u32 }.boxed());
    };
    cx.substring(string, part)
}

pub(super) fn find(cx: &mut Context, string: u64, part: u64, from: i32) -> Fallible<Option<u32>> {
    let memory = cx.memory();
    let (text, part, from) = (memory.str(&string), memory.text(&part), from.max(0) as usize);
    if from + part.len() > text.len() {
        return Ok(None);
    }
    let from = text.ceil_char_boundary(from);
    Ok(Needle::new(part).find(cx, &text.as_bytes()[from..])?.map(|at| (from + at) as u32))
}

pub(super) fn has_affix(cx: &mut Context, string: u64, affix: u64, at_end: bool) -> Fallible<bool> {
    let memory = cx.memory();
    let (text, affix) = (memory.text(&string), memory.text(&affix));
    let Some(spare) = text.len().checked_sub(affix.len()) else { return Ok(false) };
    Ok(compare_bytes(cx, if at_end { &text[spare..] } else { &text[..affix.len()] }, affix)?.is_eq())
}

#[inline(always)]
fn push_string(cx: &mut Context, list: u64, text: &str) -> Fallible<u64> {
    cx.charge(6)?;
    let string = cx.new_string(text)?;
    cx.push(list, Storage::Counted, string)
}

pub(super) fn char_count(cx: &mut Context, string: u64) -> Fallible<u32> {
    pieces(cx.memory().str(&string)).try_fold(0, |count, piece| {
        cx.charge(2 + piece.len() as u32 / 8)?;
        Ok(count + piece.chars().count() as u32)
    })
}

pub(super) fn chars(cx: &mut Context, string: u64) -> Fallible<u64> {
    let (count, text) = (char_count(cx, string)?, cx.memory().str(&string));
    let list = cx.new_list(Storage::Counted, count.into())?;
    text.chars().try_fold(list, |list, character| push_string(cx, list, character.encode_utf8(&mut [0; 4])))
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

pub(super) fn split(cx: &mut Context, string: u64, separator: u64) -> Fallible<u64> {
    if separator == EMPTY_STRING {
        return chars(cx, string);
    }
    let memory = cx.memory();
    let (mut rest, separator) = (memory.str(&string), memory.text(&separator));
    let mut list = cx.new_list(Storage::Counted, 4)?;
    let mut needle = Needle::new(separator);
    while let Some(at) = needle.find(cx, rest.as_bytes())? {
        list = push_string(cx, list, &rest[..at])?;
        rest = &rest[at + separator.len()..];
    }
    push_string(cx, list, rest)
}

pub(super) fn lines(cx: &mut Context, string: u64) -> Fallible<u64> {
    let (mut rest, mut list) = (cx.memory().str(&string), cx.new_list(Storage::Counted, 4)?);
    let mut line_break = Needle::new(b"\n");
    while let Some(at) = line_break.find(cx, rest.as_bytes())? {
        list = push_string(cx, list, rest[..at].strip_suffix('\r').unwrap_or(&rest[..at]))?;
        rest = &rest[at + 1..];
    }
    if rest.is_empty() { Ok(list) } else { push_string(cx, list, rest) }
}

pub(super) fn words(cx: &mut Context, string: u64) -> Fallible<u64> {
    let (text, mut list) = (cx.memory().str(&string), cx.new_list(Storage::Counted, 4)?);
    let (mut start, mut at) = (0, 0);
    while at < text.len() {
        let stop = text.len().min(at + CHUNK as usize);
        cx.charge((stop - at) as u32)?;
        while at < stop {
            let byte = text.as_bytes()[at];
            if (b'!'..0x80).contains(&byte) {
                at += 1;
                continue;
            }
            let character = if byte < 0x80 { byte.into() } else { text[at..].chars().next().unwrap_or(' ') };
            if character.is_whitespace() {
                if start < at {
                    list = push_string(cx, list, &text[start..at])?;
                }
                start = at + character.len_utf8();
            }
            at += character.len_utf8();
        }
    }
    if start < at { push_string(cx, list, &text[start..]) } else { Ok(list) }
}

pub(super) fn join(cx: &mut Context, parts: u64, separator: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let (count, separator) = (memory.length(parts), memory.str(&separator));
    let part = |index| memory.item(parts, Storage::Counted, index);
    cx.charge(1)?;
    let mut length = separator.len() as u64 * u64::from(count.saturating_sub(1));
    for_each_index(cx, count, |index| length += memory.text(&part(index)).len() as u64)?;
    let mut builder = TextBuilder::new(cx, length)?;
    for index in 0..count {
        cx.charge(2 + cache_misses(count) / 6)?;
        if index > 0 {
            builder.push(cx, separator)?;
        }
        builder.push(cx, memory.str(&part(index)))?;
    }
    Ok(builder.finish(cx))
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

pub(super) fn replace(cx: &mut Context, string: u64, old: u64, new: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let (mut rest, old, new) = (memory.str(&string), memory.text(&old), memory.str(&new));
    let mut needle = Needle::new(old);
    cx.charge(2)?;
    let mut found = needle.find(cx, rest.as_bytes())?;
    if found.is_none() {
        return Ok(memory.dup(string));
    }
    let mut builder = TextBuilder::new(cx, (rest.len() - old.len()) as u64 + new.len() as u64)?;
    while let Some(at) = found {
        cx.charge(1)?;
        builder.push(cx, &rest[..at])?;
        builder.push(cx, new)?;
        rest = &rest[at + old.len()..];
        // The empty string is found before each character, and at the end.
        if old.is_empty() {
            let Some(character) = rest.chars().next() else { break };
            builder.push(cx, &rest[..character.len_utf8()])?;
            rest = &rest[character.len_utf8()..];
        }
        found = needle.find(cx, rest.as_bytes())?;
    }
    builder.push(cx, rest)?;
    Ok(builder.finish(cx))
}

pub(super) fn repeat(cx: &mut Context, string: u64, count: i32) -> Fallible<u64> {
    let memory = cx.memory();
    let length = memory.text(&string).len() as u64 * count.max(0) as u64;
    if length <= INLINE_STRING_MAX as u64 {
        cx.charge(length as u32 / 2)?;
        return (0..count.min(length as i32)).try_fold(EMPTY_STRING, |start, _| cx.concat_strings(start, string));
    }
    let mut builder = TextBuilder::new(cx, length)?;
    builder.push(cx, memory.str(&string))?;
    builder.repeat_until(cx, length as u32)?;
    Ok(builder.finish(cx))
}

pub(super) fn change_case(
    cx: &mut Context,
    string: u64,
    ascii: fn(&mut [u8]),
    change: fn(&str) -> String,
) -> Fallible<u64> {
    const CONTEXT: usize = 128;
    let text = cx.memory().str(&string);
    if is_immediate(string) && text.is_ascii() {
        let mut slot = string.to_le_bytes();
        ascii(&mut slot[1..]);
        return Ok(u64::from_le_bytes(slot));
    }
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
