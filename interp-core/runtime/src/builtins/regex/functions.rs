//! The built-ins of `std/Regex.eph`. `automaton` is the list of bytes that [`compile`] gave.

use alloc::format;
use core::ops::Range;

use super::{
    budget::{Budget, PatternError},
    search::Search,
    template::Template,
};
use crate::{
    builtins::bytes,
    bytecode::{ShapeId, value::Storage},
    execution::{Context, EMPTY_STRING, Fallible, TextBuilder},
    values::parts::new_result,
};

pub fn compile(cx: &mut Context, result: ShapeId, pattern: u64) -> Fallible<u64> {
    let memory = cx.memory();
    let pattern = memory.str(&pattern);
    // The compiler's vectors lie outside the heap, so an untouched list of their size stands for them within it.
    let (mut stand_in, mut counted) = (EMPTY_STRING, 0);
    let mut pay = |fuel, bytes: u64| {
        if bytes > counted {
            memory.drop(stand_in);
            counted = bytes + bytes / 4;
            stand_in = cx.new_list(Storage::Byte, counted)?;
        }
        cx.charge(fuel)
    };
    let compiled = match super::compile(pattern, &mut Budget::new(pattern, &mut pay)) {
        Err(PatternError::Stopped(trap)) => return Err(trap),
        Err(PatternError::Invalid(invalid)) => Err(invalid),
        Ok(bytes) => Ok(bytes),
    };
    memory.drop(stand_in);
    let value = match compiled {
        Ok(bytes) => {
            Ok(cx.new_list(Storage::Byte, bytes.len() as u64).and_then(|list| bytes::append(cx, list, &bytes))?)
        }
        Err(invalid) => {
            let place = pattern[..invalid.place.start].chars().count() + 1;
            Err(cx.new_string(&format!("invalid pattern at character {place}: {}", invalid.problem))?)
        }
    };
    new_result(cx, result, value)
}

pub fn is_match(cx: &mut Context, automaton: u64, text: u64) -> Fallible<bool> {
    cx.charge(8)?;
    let mut search = Search::new(cx.memory(), &automaton, &text, false)?;
    search.is_match(cx).inspect(|_| search.work.release())
}

/// Calls `found` for each match, up to `most` of them.
#[inline(always)]
fn each_match(
    cx: &mut Context,
    search: &mut Search,
    most: u32,
    mut found: impl FnMut(&mut Context, &Search, Range<usize>) -> Fallible<()>,
) -> Fallible<()> {
    cx.charge(8)?;
    for _ in 0..most {
        let Some(place) = search.next(cx)? else { break };
        found(cx, search, place)?;
    }
    search.work.release();
    Ok(())
}

#[inline(never)]
fn push_part(cx: &mut Context, list: &mut u64, string: u64, part: Range<usize>) -> Fallible<()> {
    cx.charge(6)?;
    let part = cx.slice_string(string, part)?;
    cx.push(*list, Storage::Counted, part).map(|longer| *list = longer)
}

pub fn count(cx: &mut Context, automaton: u64, text: u64) -> Fallible<u32> {
    let (mut search, mut count) = (Search::new(cx.memory(), &automaton, &text, false)?, 0);
    each_match(cx, &mut search, u32::MAX, |_, _, _| {
        count += 1;
        Ok(())
    })?;
    Ok(count)
}

pub fn matches(cx: &mut Context, automaton: u64, text: u64, most: u32) -> Fallible<u64> {
    let mut search = Search::new(cx.memory(), &automaton, &text, false)?;
    let mut list = cx.new_list(Storage::Counted, 1)?;
    each_match(cx, &mut search, most, |cx, _, place| push_part(cx, &mut list, text, place))?;
    Ok(list)
}

pub fn groups(cx: &mut Context, automaton: u64, text: u64, most: u32) -> Fallible<u64> {
    let mut search = Search::new(cx.memory(), &automaton, &text, true)?;
    let mut list = cx.new_list(Storage::Counted, 1)?;
    each_match(cx, &mut search, most, |cx, search, _| {
        let mut groups = cx.new_list(Storage::Counted, search.automaton.groups.into())?;
        for group in 0..search.automaton.groups {
            push_part(cx, &mut groups, text, search.group(group).unwrap_or_default())?;
        }
        cx.push(list, Storage::Counted, groups).map(|longer| list = longer)
    })?;
    Ok(list)
}

/// The slots of the first match from a position, or else of all matches, in one list.
pub fn slots(cx: &mut Context, automaton: u64, text: u64, from: Option<i32>) -> Fallible<u64> {
    let mut search = Search::new(cx.memory(), &automaton, &text, true)?;
    search.start_at(from.unwrap_or(0).max(0) as usize);
    let mut list = cx.new_list(Storage::Half, search.slots.into())?;
    each_match(cx, &mut search, from.map_or(u32::MAX, |_| 1), |cx, search, _| {
        cx.charge(search.slots)?;
        (0..search.slots)
            .try_for_each(|slot| cx.push(list, Storage::Half, search.work.get(slot).into()).map(|longer| list = longer))
    })?;
    Ok(list)
}

/// The names of the groups, with commas between them.
pub fn names(cx: &mut Context, automaton: u64) -> Fallible<u64> {
    let search = Search::new(cx.memory(), &automaton, &EMPTY_STRING, false)?;
    cx.charge(8 + search.automaton.names.len() as u32 / 2)?;
    cx.new_string(str::from_utf8(search.automaton.names).unwrap_or_default())
}

pub fn split(cx: &mut Context, automaton: u64, text: u64) -> Fallible<u64> {
    let mut search = Search::new(cx.memory(), &automaton, &text, false)?;
    let (mut list, mut done) = (cx.new_list(Storage::Counted, 4)?, 0);
    each_match(cx, &mut search, u32::MAX, |cx, _, place| {
        push_part(cx, &mut list, text, core::mem::replace(&mut done, place.end)..place.start)
    })?;
    push_part(cx, &mut list, text, done..search.text.len())?;
    Ok(list)
}

pub fn replace(cx: &mut Context, automaton: u64, text: u64, replacement: u64, most: u32) -> Fallible<u64> {
    let memory = cx.memory();
    let mut search = Search::new(memory, &automaton, &text, true)?;
    let template = Template::parse(cx, &search, memory.str(&replacement))?;
    if !template.has_groups {
        search.slots = 2;
    }
    let (mut out, mut done) = (None, 0);
    each_match(cx, &mut search, most, |cx, search, place| {
        let out = match &mut out {
            Some(out) => out,
            empty => empty.insert(TextBuilder::new(cx, search.text.len() as u64)?),
        };
        out.push(cx, &search.text[core::mem::replace(&mut done, place.end)..place.start])?;
        template.expand(cx, search, out)
    })?;
    template.release();
    let Some(mut out) = out else { return Ok(memory.dup(text)) };
    out.push(cx, &search.text[done..])?;
    Ok(out.finish(cx))
}
