//! The usual cases of the built-ins that programs call most.
//!
//! In wasm, a function that may call out saves its values on the stack, and gets a result that can be a trap back through
//! memory. That takes three times as long as looking up a number or joining two short strings. So these built-ins first
//! try a *fast path*, which calls nothing and cannot trap. If it gives `None` it has had no effect, and the line in
//! `table.rs` does all the work.
//!
//! A fast path may decline because no block is free, so it must then cost the same fuel as the line in the table.

use super::{Run, digits, text};
use crate::{
    bytecode::{
        Builtin, Shape, ShapeId,
        value::{Storage, is_immediate},
    },
    execution::{Context, SHORT_COPY, TextRef},
    values::{
        ShortText,
        map::{Lookup, Map},
    },
};

/// A line gives a built-in, its arguments and its fast path, which has `cx` and `shape`, and may add to `fuel`.
macro_rules! fast_paths {
    ($cx:ident, $shape:ident, $fuel:ident; $($builtin:ident($($arg:ident),*) => $body:expr;)*) => {
        pub(super) const fn exists(builtin: Builtin) -> bool {
            matches!(builtin, $(Builtin::$builtin)|*)
        }

        #[inline(always)]
        fn attempt(builtin: Builtin, $cx: &mut Context, $shape: ShapeId, slots: (u64, u64, u64), $fuel: &mut u32) -> Option<u64> {
            match builtin {
                $(Builtin::$builtin => {
                    let ($($arg,)* ..) = slots;
                    $body
                })*
                _ => None,
            }
        }
    };
}

/// Runs a built-in's fast path, or else `general`. The work is little, so it is paid for afterwards.
#[inline(always)]
pub(super) fn run(builtin: Builtin, cx: &mut Context, (a, b, c): (u64, u64, u64), shape: u64, general: Run) -> u64 {
    let mut fuel = 1;
    let Some(result) = attempt(builtin, cx, ShapeId(shape as u32), (a, b, c), &mut fuel) else {
        return general(cx, a, b, c, shape);
    };
    cx.meter.budget -= i64::from(fuel);
    if cx.meter.budget < 0 { renew_budget(cx, result) } else { result }
}

#[cold]
#[inline(never)]
fn renew_budget(cx: &mut Context, result: u64) -> u64 {
    cx.charge(0).map_or_else(|trap| cx.meter.stop(trap.into()), |()| result)
}

fast_paths! {
    cx, shape, fuel;

    EqualText(a, b) => match is_immediate(a | b) {
        true => Some((a == b).into()),
        false => Some(ShortText::of(cx.memory(), a)?.is(cx.memory(), b).into()),
    };
    IntToString(n) => digits::immediate(n);
    PrintText(s) => cx.try_print(s, false, fuel);
    PrintlnText(s) => cx.try_print(s, true, fuel);
    PrintInteger(n) => cx.try_print(digits::immediate(n)?, false, fuel);
    PrintlnInteger(n) => cx.try_print(digits::immediate(n)?, true, fuel);

    StringConcat(left, right) => cx.memory().try_append(left, right, 0);
    StringAppend(left, right, more) => cx.memory().try_append(left, right, more as u32);
    StringAppendInteger(left, n, more) => cx.memory().try_append(left, digits::immediate(n)?, more as u32);
    StringSlice(s, from, to) => slice(cx, s, from as u32 as usize, to as u32 as usize);
    StringPosition(s, part, from) => text::find_byte(cx, s, part, from, fuel);
    StringReplace(s, old) => text::replace_nothing(cx, s, old, fuel);
    StringStartsWith(s, prefix) => text::has_short_affix(cx, s, prefix, false).map(u64::from);
    StringEndsWith(s, suffix) => text::has_short_affix(cx, s, suffix, true).map(u64::from);
    StringCharCount(s) => text::count_in_immediate(s).map(u64::from);
    StringParseI32(s) => digits::parse_immediate(s).map(digits::some_i32);
    StringParseI64(s) => digits::some_i64(cx, digits::parse_immediate(s)?);
    StringCharacter(code) => (code < 0x80).then_some(code << 8 | 3);
    StringTrim(s) => text::trim_nothing(cx, s);
    StringRepeat(s, count) => text::repeat_in_immediate(s, count as i32);
    StringToUpper(s) => text::change_immediate(s, text::LOWER_CASE);
    StringToLower(s) => text::change_immediate(s, text::UPPER_CASE);

    ListWithCapacity(count) => cx.memory().pop_list(list_storage(cx.shape(shape))?, count);

    MapFindText(m, key) => Map::at(cx.memory(), m).try_find(&Shape::String, key, fuel).map(Lookup::entry_or_minus_one);
    MapFindPlain(m, key) => Map::at(cx.memory(), m).try_find_plain(key, fuel).map(Lookup::entry_or_minus_one);
    MapInsert(m, key, value) => {
        let map = Map::at(cx.memory(), m);
        match map.try_find(cx.shape(shape), key, fuel)?.parts() {
            (_, Some(entry)) => map.try_set_value(entry, value),
            (hash, None) => map.try_append(hash, key, value, fuel),
        }
    };
    MapAppend(m, key, value) => {
        let map = Map::at(cx.memory(), m);
        map.try_append(map.try_hash(cx.shape(shape), key)?.0, key, value, fuel)
    };
    MapSetAt(m, entry, value) => Map::at(cx.memory(), m).try_set_value(entry as u32, value);
}

#[inline(always)]
fn list_storage(shape: &Shape) -> Option<Storage> {
    if let Shape::List { storage, .. } = *shape { Some(storage) } else { None }
}

/// A negative bound is a very large one.
#[inline(always)]
fn slice(cx: &Context, string: u64, from: usize, to: usize) -> Option<u64> {
    let text = TextRef::of(cx.memory(), &string);
    let length = text.get(from..to)?.len();
    if length <= SHORT_COPY as usize && length < text.len() { cx.memory().try_copy_part(text, from..to) } else { None }
}
