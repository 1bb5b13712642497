//! The text of a value, as `show` and `print` give it.
//!
//! A cursor writes the punctuation of one list, map or constructor and yields its parts in turn. While a part with parts
//! of its own is written, the cursor waits on a stack. One that has only a `)` left to write is just counted, so in the
//! middle of `Cons(1, Cons(2, Cons(3, Nil)))` the stack has a single frame, which says how many are owed.

use alloc::string::String;

use super::{
    map::Map,
    parts::{field_of, set_map, variant_of},
    scalar,
    stack::{WorkStack, join, split},
    text_writer::{Destination, TextWriter},
};
use crate::{
    bytecode::{Shape, ShapeId, Style},
    execution::{Context, Fallible, Stream},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// As `show` does.
    Source,
    /// As `print` does: a number that stands alone has no suffix. The caller deals with a string that stands alone.
    Plain,
}

/// The text that `show` gives. It must fit within the memory limit.
pub fn show(cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<String> {
    write(cx, Destination::Heap(None), shape, value, Notation::Source)?.into_host_string(cx)
}

/// As [`show`], but text of more than `length` bytes is cut there and ends in `…`. The rest costs nothing.
pub fn show_shortened(cx: &mut Context, shape: ShapeId, value: u64, length: usize) -> Fallible<String> {
    let mut text = write(cx, Destination::Excerpt(length), shape, value, Notation::Source)?.text;
    if text.len() > length {
        text.truncate(text.floor_char_boundary(length));
        text.push('…');
    }
    Ok(text)
}

pub(crate) fn print(cx: &mut Context, stream: Stream, shape: ShapeId, value: u64, notation: Notation) -> Fallible<()> {
    write(cx, Destination::Output(stream), shape, value, notation)?.flush(cx)
}

pub(crate) fn to_string(cx: &mut Context, shape: ShapeId, value: u64, notation: Notation) -> Fallible<u64> {
    write(cx, Destination::Heap(None), shape, value, notation)?.into_string(cx)
}

/// Stands for the shape in a frame that only counts the `)` to come, so that a long chain needs no deep stack.
const CLOSING: u32 = u32::MAX;

fn write(cx: &mut Context, to: Destination, shape: ShapeId, value: u64, notation: Notation) -> Fallible<TextWriter> {
    let (memory, mut stack, mut out) = (cx.memory(), WorkStack::new(), TextWriter::new(to));
    let mut current = ShowCursor { shape, value, next: 0 };
    cx.charge(4)?;
    if write_leaf(cx, &mut out, shape, value, notation)? {
        return Ok(out);
    }
    while out.wants_more(cx)? {
        cx.charge(12)?;
        let closing = current.shape.0 == CLOSING;
        if closing && current.value > 0 {
            out.push(")");
            current.value -= 1;
            continue;
        }
        let Some((shape, value, last)) = (if closing { None } else { current.advance(cx, &mut out)? }) else {
            let Some([value, position]) = stack.pop(memory) else { break };
            let (shape, next) = split(position);
            current = ShowCursor { shape: ShapeId(shape), value, next };
            continue;
        };
        if write_leaf(cx, &mut out, shape, value, Notation::Source)? {
            continue;
        }
        let frame = if last {
            let top = stack.depth(memory).checked_sub(1).map(|top| stack.get(memory, top));
            let closing = top.filter(|&[_, position]| split(position).0 == CLOSING).and_then(|_| stack.pop(memory));
            [closing.map_or(1, |[count, _]| count + 1), join(CLOSING, 0)]
        } else {
            [current.value, join(current.shape.0, current.next)]
        };
        stack.push(cx, frame)?;
        current = ShowCursor { shape, value, next: 0 };
    }
    stack.release(memory);
    Ok(out)
}

/// Writes a value if it has no parts, and says whether it did.
fn write_leaf(
    cx: &mut Context,
    out: &mut TextWriter,
    shape: ShapeId,
    value: u64,
    notation: Notation,
) -> Fallible<bool> {
    let (shape, float) = (cx.shape(shape), f64::from_bits(value));
    match shape {
        Shape::Unit => out.push("()"),
        Shape::Bool => out.push(if value == 0 { "false" } else { "true" }),
        Shape::I32 | Shape::I64 => out.push_integer(value),
        Shape::F32 => out.push_float(cx, float, format_args!("{}", float as f32))?,
        Shape::F64 => out.push_float(cx, float, format_args!("{float}"))?,
        Shape::Decimal | Shape::Date | Shape::Time => scalar::write(cx, shape, value, &mut out.text)?,
        Shape::String => out.push_literal(cx, cx.memory().str(&value))?,
        Shape::Function => out.push("<fn>"),
        Shape::Handle { name, .. } => {
            cx.charge(name.len() as u32 / 8)?;
            ["<", name, ">"].iter().for_each(|text| out.push(text));
        }
        Shape::List { .. } | Shape::Map { .. } | Shape::Data { .. } => return Ok(false),
    }
    match (notation, shape) {
        (Notation::Source, Shape::I64) => out.push("i64"),
        (Notation::Source, Shape::F32) => out.push("f32"),
        _ => {}
    }
    Ok(true)
}

/// A value whose parts before `next` are written. A map's parts are its keys and values in turn.
struct ShowCursor {
    shape: ShapeId,
    value: u64,
    next: u32,
}

impl ShowCursor {
    /// Writes up to the next part and gives it, with whether just a `)` follows it; or writes to the end.
    fn advance(&mut self, cx: &mut Context, out: &mut TextWriter) -> Fallible<Option<(ShapeId, u64, bool)>> {
        let (memory, value, index) = (cx.memory(), self.value, self.next);
        self.next += 1;
        let (open, close, part) = match *cx.shape(self.shape) {
            Shape::List { item, storage } => {
                ("[", "]", (index < memory.length(value)).then(|| (item, memory.item(value, storage, index), false)))
            }
            Shape::Map { value: part, .. } if index % 2 == 1 => {
                out.push(": ");
                return Ok(Some((part, Map::at(memory, value).value(index / 2), false)));
            }
            Shape::Map { key, .. } => {
                let map = Map::at(memory, value);
                let entry = map.next_entry(cx, index / 2)?.inspect(|entry| self.next = 2 * entry + 1);
                ("{", "}", entry.map(|entry| (key, map.key(entry), false)))
            }
            ref set if let Some(&Shape::Map { key, .. }) = set_map(set).map(|map| cx.shape(map)) => {
                let map = Map::at(memory, value);
                let entry = map.next_entry(cx, index)?.inspect(|entry| self.next = entry + 1);
                ("{", "}", entry.map(|entry| (key, map.key(entry), false)))
            }
            Shape::Data { style, ref variants, .. } => {
                let variant = variant_of(variants, value);
                let (count, field) = (variant.fields.len(), variant.fields.get(index as usize));
                if index == 0 && !matches!(style, Style::Tuple | Style::Record) {
                    out.push(&variant.name);
                    out.push(if variant.has_named_fields() { " " } else { "" });
                    cx.charge(variant.name.len() as u32 / 8)?;
                }
                if style == Style::Record || variant.has_named_fields() {
                    let Some(field) = field else {
                        out.push(if count == 0 { "{}" } else { " }" });
                        return Ok(None);
                    };
                    [if index == 0 { "{ " } else { ", " }, &field.name, " = "].iter().for_each(|text| out.push(text));
                    cx.charge(field.name.len() as u32 / 8)?;
                    return Ok(Some((field.shape, field_of(memory, variant, field, value), false)));
                }
                if count == 0 {
                    return Ok(None);
                }
                let last = self.next as usize == count;
                ("(", ")", field.map(|field| (field.shape, field_of(memory, variant, field, value), last)))
            }
            _ => return Ok(None),
        };
        out.push(if index == 0 { open } else { "" });
        out.push(match part {
            None => close,
            Some(_) if index == 0 => "",
            Some(_) => ", ",
        });
        Ok(part)
    }
}
