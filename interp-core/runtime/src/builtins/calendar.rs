//! The functions of `Date` and `Time` that are not written in Ephapax.

use alloc::{boxed::Box, string::String};

use crate::{
    bytecode::ShapeId,
    calendar::{Date, Time, format::Format},
    execution::{Context, Fallible, Trap},
    values::{
        LONGEST_NUMBER,
        parts::new_option,
        scalar::{self, new_time},
    },
};

pub(super) fn date_in_range(date: Option<Date>) -> Fallible<u32> {
    date.map(|date| date.0).ok_or_else(|| out_of_range("Date"))
}

pub(super) fn time_in_range(cx: &mut Context, time: Option<Time>) -> Fallible<u64> {
    new_time(cx, time.ok_or_else(|| out_of_range("Time"))?)
}

pub(super) fn optional_date(cx: &mut Context, option: ShapeId, date: Option<Date>) -> Fallible<u64> {
    new_option(cx, option, date.map(|date| date.0.into()))
}

pub(super) fn format_date(cx: &mut Context, date: u32, format: u64) -> Fallible<u64> {
    let text = checked(cx, &format, Format::of_date)?.write_date(Date(date));
    cx.new_string(&text.ok_or_else(|| out_of_range("Date"))?)
}

pub(super) fn format_time(cx: &mut Context, time: u64, offset: i32, format: u64) -> Fallible<u64> {
    let text = checked(cx, &format, Format::of_time)?.write_time(scalar::time(cx.memory(), time), offset);
    cx.new_string(&text.ok_or_else(|| out_of_range("Date"))?)
}

pub(super) fn parse_date(cx: &mut Context, option: ShapeId, text: u64, format: u64) -> Fallible<u64> {
    let format = checked(cx, &format, |text| Format::of_date(text)?.complete())?;
    let date = readable(cx, &text)?.and_then(|text| format.read_date(text));
    optional_date(cx, option, date)
}

pub(super) fn parse_time(cx: &mut Context, option: ShapeId, text: u64, format: u64) -> Fallible<u64> {
    let format = checked(cx, &format, |text| Format::of_time(text)?.complete())?;
    let time = readable(cx, &text)?.and_then(|text| format.read_time(text));
    let time = time.map(|time| new_time(cx, time)).transpose()?;
    new_option(cx, option, time)
}

/// `i32::MIN` if there is no such zone.
pub(super) fn find_offset(cx: &mut Context, data: u64, zone: u64, seconds: i64) -> Fallible<i32> {
    cx.charge(40)?;
    Ok(ephapax_zones::offset(cx.memory().text(&data), cx.memory().str(&zone), seconds).unwrap_or(i32::MIN))
}

/// Checks a format, and pays for using it.
fn checked<'a, 'heap: 'a>(
    cx: &mut Context<'heap>,
    format: &'a u64,
    check: fn(&'a str) -> Result<Format<'a>, String>,
) -> Fallible<Format<'a>> {
    let text = cx.memory().str(format);
    let format = check(text).map_err(|problem| Trap::Library(problem).boxed())?;
    cx.charge(24 + 3 * text.len() as u32)?;
    Ok(format)
}

fn readable<'a, 'heap: 'a>(cx: &mut Context<'heap>, text: &'a u64) -> Fallible<Option<&'a str>> {
    let text = Some(cx.memory().str(text)).filter(|text| text.len() <= LONGEST_NUMBER);
    cx.charge(text.map_or(0, str::len) as u32)?;
    Ok(text)
}

fn out_of_range(name: &str) -> Box<Trap> {
    Trap::Library([name, " out of range: years are from 1 to 9999"].concat()).boxed()
}
