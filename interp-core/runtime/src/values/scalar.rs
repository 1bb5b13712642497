//! `Decimal`, `Date` and `Time` in slots, and their text by shape, for all that shows, reads or writes values.
//!
//! A decimal or a time that does not fit in its slot is a cell of two slots. One that fits is never a cell.

use alloc::string::String;
use core::cmp::Ordering;

use super::{LONGEST_NUMBER, parts::new_option};
use crate::{
    bytecode::{
        Shape, ShapeId,
        value::{CellLayout, is_immediate, tagged},
    },
    calendar::{Date, Time},
    decimal::{Decimal, Short},
    execution::{Context, Fallible},
    heap::Memory,
};

#[inline(always)]
pub(crate) fn decimal(memory: Memory, value: u64) -> Decimal {
    if is_immediate(value) { Decimal::from_immediate(value) } else { Decimal::from_slots(slots(memory, value)) }
}

#[inline(always)]
pub(crate) fn new_decimal(cx: &mut Context, number: Decimal) -> Fallible<u64> {
    number.immediate().map_or_else(|| new_cell(cx, number.to_slots()), Ok)
}

#[inline(always)]
pub(crate) fn time(memory: Memory, value: u64) -> Time {
    if is_immediate(value) {
        return Time::from_immediate(value);
    }
    let [seconds, nanosecond] = slots(memory, value);
    Time { seconds: seconds as i64, nanosecond: nanosecond as u32 }
}

#[inline(always)]
pub(crate) fn new_time(cx: &mut Context, time: Time) -> Fallible<u64> {
    time.immediate().map_or_else(|| new_cell(cx, [time.seconds as u64, time.nanosecond.into()]), Ok)
}

#[inline(always)]
fn slots(memory: Memory, value: u64) -> [u64; 2] {
    [memory.field(value, 0), memory.field(value, 1)]
}

#[inline(never)]
fn new_cell(cx: &mut Context, [first, second]: [u64; 2]) -> Fallible<u64> {
    let cell = cx.new_record(CellLayout { slots: 2, counted: 0 })?;
    cx.memory().set_field(cell, 0, first);
    cx.memory().set_field(cell, 1, second);
    Ok(tagged(0, cell))
}

#[inline(always)]
pub(crate) fn compare_decimals(cx: &mut Context, a: u64, b: u64) -> Fallible<Ordering> {
    match is_immediate(a & b).then(|| Short::of(a).compare(Short::of(b))) {
        Some(Some(order)) => Ok(order),
        _ => compare_long(cx, &Shape::Decimal, a, b),
    }
}

#[inline(always)]
pub(crate) fn compare_times(cx: &mut Context, a: u64, b: u64) -> Fallible<Ordering> {
    if is_immediate(a & b) { Ok((a as i64).cmp(&(b as i64))) } else { compare_long(cx, &Shape::Time, a, b) }
}

/// Compares two decimals or two times, in little code.
#[inline(never)]
pub(super) fn compare(cx: &mut Context, shape: &Shape, a: u64, b: u64) -> Fallible<Ordering> {
    if matches!(shape, Shape::Decimal) { compare_decimals(cx, a, b) } else { compare_times(cx, a, b) }
}

#[inline(never)]
fn compare_long(cx: &mut Context, shape: &Shape, a: u64, b: u64) -> Fallible<Ordering> {
    cx.charge(4)?;
    let memory = cx.memory();
    Ok(match shape {
        Shape::Decimal => decimal(memory, a).cmp(&decimal(memory, b)),
        _ => time(memory, a).cmp(&time(memory, b)),
    })
}

/// 64 bits that equal decimals, or equal times that are cells, have in common.
#[inline(never)]
pub(super) fn digest(cx: &mut Context, shape: &Shape, value: u64) -> Fallible<u64> {
    cx.charge(if is_immediate(value) { 2 } else { 8 })?;
    let [low, high] = match shape {
        Shape::Decimal => decimal(cx.memory(), value).normalized().to_slots(),
        _ => slots(cx.memory(), value),
    };
    Ok(low ^ high.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The `Decimal`, `Date` or `Time` that the text spells exactly, if there is one.
#[inline(always)]
pub(crate) fn read(cx: &mut Context, shape: &Shape, text: &str) -> Fallible<Option<u64>> {
    if text.len() > LONGEST_NUMBER {
        return Ok(None);
    }
    cx.charge(2 + text.len() as u32 / 4)?;
    match shape {
        Shape::Date => Ok(Date::parse(text.as_bytes()).map(|date| date.0.into())),
        Shape::Time => Time::parse(text.as_bytes()).map(|time| new_time(cx, time)).transpose(),
        _ => Short::parse(text).map_or_else(|| read_long_decimal(cx, text), |slot| Ok(Some(slot))),
    }
}

/// As [`read`], from a string to an `Option`.
#[inline(always)]
pub(crate) fn parse(cx: &mut Context, option: ShapeId, shape: &Shape, string: u64) -> Fallible<u64> {
    let value = read(cx, shape, cx.memory().str(&string))?;
    new_option(cx, option, value)
}

#[inline(never)]
fn read_long_decimal(cx: &mut Context, text: &str) -> Fallible<Option<u64>> {
    cx.charge(16 + text.len() as u32)?;
    Decimal::parse(text).map(|number| new_decimal(cx, number)).transpose()
}

/// Appends the text of a `Decimal`, `Date` or `Time`, none of which needs an escape anywhere.
#[inline(never)]
pub(crate) fn write(cx: &mut Context, shape: &Shape, value: u64, out: &mut String) -> Fallible<()> {
    match shape {
        Shape::Date => Date(value as u32).write(out),
        Shape::Time => time(cx.memory(), value).write(out),
        _ => decimal(cx.memory(), value).write(out),
    }
    cx.charge(12)
}

/// What [`read`] takes, for a message.
pub(crate) fn expected(shape: &Shape) -> &'static str {
    match shape {
        Shape::Date => "a Date such as 2028-03-01",
        Shape::Time => "a Time with its offset, such as 2028-03-01T09:30:00Z",
        _ => "a Decimal of up to 28 digits",
    }
}
