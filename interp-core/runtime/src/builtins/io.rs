//! Printing, reading and arguments.

use super::digits;
use crate::{
    bytecode::{
        Shape, ShapeId,
        value::{Storage, is_immediate},
    },
    execution::{CHUNK, Context, Fallible, Stream},
    values::{self, Notation},
};

/// An immediate string.
const LINE_BREAK: u64 = (b'\n' as u64) << 8 | 3;

pub(super) fn print(cx: &mut Context, stream: Stream, shape: ShapeId, value: u64, end_line: bool) -> Fallible<()> {
    if *cx.shape(shape) == Shape::String {
        return print_text(cx, stream, value, end_line);
    }
    values::print(cx, stream, shape, value, Notation::Plain)?;
    finish(cx, stream, end_line)
}

#[inline(always)]
pub(super) fn print_text(cx: &mut Context, stream: Stream, string: u64, end_line: bool) -> Fallible<()> {
    if is_immediate(string) {
        cx.write_immediate(stream, string)?;
    } else {
        let text = cx.memory().str(&string);
        if text.len() <= CHUNK as usize { cx.write_piece(stream, text) } else { cx.write(stream, text) }?;
    }
    finish(cx, stream, end_line)
}

#[inline(always)]
pub(super) fn print_integer(cx: &mut Context, number: u64, end_line: bool) -> Fallible<()> {
    match digits::immediate(number) {
        Some(string) => cx.write_immediate(Stream::Stdout, string)?,
        None => cx.write(Stream::Stdout, itoa::Buffer::new().format(number as i64))?,
    }
    finish(cx, Stream::Stdout, end_line)
}

#[inline(always)]
fn finish(cx: &mut Context, stream: Stream, end_line: bool) -> Fallible<()> {
    if end_line { cx.write_immediate(stream, LINE_BREAK) } else { Ok(()) }
}

/// The arguments after the program's path.
pub(super) fn arguments(cx: &mut Context) -> Fallible<u64> {
    let mut list = cx.new_list(Storage::Counted, 0)?;
    for index in 1..cx.input.args()?.len() {
        cx.charge(8)?;
        let argument = cx.new_string(&cx.input.args()?[index].clone())?;
        list = cx.push(list, Storage::Counted, argument)?;
    }
    Ok(list)
}
