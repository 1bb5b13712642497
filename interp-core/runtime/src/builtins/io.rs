//! Printing, reading and arguments.

use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible, Stream},
    values::{self, Notation},
};

pub(super) fn print(cx: &mut Context, stream: Stream, shape: ShapeId, value: u64, end_line: bool) -> Fallible<()> {
    if *cx.shape(shape) == Shape::String {
        return print_text(cx, stream, value, end_line);
    }
    values::print(cx, stream, shape, value, Notation::Plain)?;
    write(cx, stream, "", end_line)
}

pub(super) fn print_text(cx: &mut Context, stream: Stream, text: u64, end_line: bool) -> Fallible<()> {
    write(cx, stream, cx.memory().str(&text), end_line)
}

pub(super) fn print_integer(cx: &mut Context, number: u64, end_line: bool) -> Fallible<()> {
    write(cx, Stream::Stdout, itoa::Buffer::new().format(number as i64), end_line)
}

fn write(cx: &mut Context, stream: Stream, text: &str, end_line: bool) -> Fallible<()> {
    cx.write(stream, text)?;
    if end_line { cx.write(stream, "\n") } else { Ok(()) }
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
