//! Writing a value as JSON.
//!
//! `begin` writes a value that has no parts, and `advance` the punctuation and the key before each part of one that
//! has. For `{ xs = [1, 2] }`, the calls write `{"xs":`, `[`, `1`, `,`, `2`, `]` and `}`. Only while the list is open is
//! the record on the stack, so a flat value needs no stack at all.

use alloc::string::String;
use core::fmt::Write;

use super::{
    BARE_FLOATS, Boundary, NO_REGEX, SOME_NULL,
    exact::{MILLION, millionths, survives_float},
    key::{BAD_KEY, is_key, with_key_text},
    path::JsonPath,
};
use crate::{
    bytecode::{Shape, ShapeId, Style, VariantShape},
    execution::{Context, Fallible, Trap},
    values::{
        map::Map,
        parts::{field_of, set_map, variant_of, variants},
        scalar,
        scan::unescaped_length,
        stack::{WorkStack, join, split},
        text_writer::{Destination, TextWriter},
    },
};

/// The JSON for a value. If it has none, the [`Conversion`](crate::execution::Trap::Conversion) names the path from
/// `root`, such as `result`.
pub fn to_json(cx: &mut Context, shape: ShapeId, value: u64, boundary: Boundary, root: &str) -> Fallible<String> {
    JsonWriter::new(Some(boundary), false, root).write(cx, shape, value)?.into_host_string(cx)
}

/// `Json.encode`.
pub(crate) fn encode(cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<u64> {
    JsonWriter::new(Some(Boundary::Call), false, "Json.encode: value").write(cx, shape, value)?.into_string(cx)
}

/// `Json.to_string` and `Json.pretty`.
pub(crate) fn stringify(cx: &mut Context, shape: ShapeId, value: u64, pretty: bool) -> Fallible<u64> {
    JsonWriter::new(None, pretty, "").write(cx, shape, value)?.into_string(cx)
}

/// A string of up to this many bytes is covered by the fuel that each value pays.
const SHORT: usize = 32;

/// An array or an object whose parts before `next` have been begun.
#[derive(Clone, Copy)]
struct WriteCursor {
    shape: ShapeId,
    value: u64,
    next: u32,
}

impl WriteCursor {
    fn unpack([value, position]: [u64; 2]) -> Self {
        let (shape, next) = split(position);
        WriteCursor { shape: ShapeId(shape), value, next }
    }
}

/// What came of beginning a value.
enum Start {
    Written,
    /// Nothing is written yet. This is the value without any `Some` or `Json` constructor around it.
    HasParts(ShapeId, u64),
    Refused(&'static str),
}

struct JsonWriter<'a> {
    /// For `Json.to_string` and `Json.pretty` there is none, and a float that is not finite is null.
    boundary: Option<Boundary>,
    /// Only for `Json`, in which each frame is one level of indentation.
    pretty: bool,
    root: &'a str,
    out: TextWriter,
    /// The arrays and objects around the one that is being written.
    stack: WorkStack<2>,
}

impl<'a> JsonWriter<'a> {
    fn new(boundary: Option<Boundary>, pretty: bool, root: &'a str) -> Self {
        JsonWriter { boundary, pretty, root, out: TextWriter::new(Destination::Heap(None)), stack: WorkStack::new() }
    }

    fn write(mut self, cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<TextWriter> {
        let memory = cx.memory();
        let (mut part, mut open) = ((shape, value), None);
        'parts: loop {
            match self.begin(cx, part.0, part.1)? {
                Start::Written => {}
                Start::HasParts(shape, value) => {
                    self.suspend(cx, open.replace(WriteCursor { shape, value, next: 0 }))?
                }
                Start::Refused(problem) => {
                    self.suspend(cx, open)?;
                    return Err(Trap::Conversion(self.refusal(cx, problem)?).boxed());
                }
            }
            while let Some(cursor) = &mut open {
                self.out.wants_more(cx)?;
                if let Some((index, shape, value)) = self.advance(cx, cursor.shape, cursor.value, cursor.next)? {
                    (cursor.next, part) = (index + 1, (shape, value));
                    continue 'parts;
                }
                open = self.stack.pop(memory).map(WriteCursor::unpack);
            }
            self.stack.release(memory);
            return Ok(self.out);
        }
    }

    fn suspend(&mut self, cx: &mut Context, open: Option<WriteCursor>) -> Fallible<()> {
        open.map_or(Ok(()), |open| self.stack.push(cx, [open.value, join(open.shape.0, open.next)]))
    }

    /// Writes a value, unless it has parts or no JSON.
    #[inline(always)]
    fn begin(&mut self, cx: &mut Context, mut shape: ShapeId, mut value: u64) -> Fallible<Start> {
        let memory = cx.memory();
        cx.charge(16)?;
        let (mut in_some, mut in_json) = (false, false);
        while let Shape::Data { style: style @ (Style::Option | Style::Json), variants, .. } = cx.shape(shape) {
            let variant = variant_of(variants, value);
            let Some(field) = variant.fields.first() else { return Ok(self.null(in_some)) };
            in_json = *style == Style::Json;
            in_some |= !in_json;
            (shape, value) = (field.shape, field_of(memory, variant, field, value));
        }
        let float = f64::from_bits(value);
        match cx.shape(shape) {
            Shape::Unit => return Ok(self.null(in_some)),
            Shape::Bool => self.out.push(if value == 0 { "false" } else { "true" }),
            Shape::I32 | Shape::I64 => self.out.push_integer(value),
            Shape::F32 | Shape::F64 if !float.is_finite() => match self.boundary {
                None => self.out.push("null"),
                // Within a `Json`, the name could not be told from a string.
                Some(Boundary::Extern) if !in_json => self.out.push_float(cx, float, format_args!("\"{float}\""))?,
                Some(Boundary::BareExtern) if !in_json => {
                    self.out.push(BARE_FLOATS[if float.is_nan() { 0 } else { 1 + usize::from(float < 0.0) }]);
                }
                Some(_) if float.is_nan() => return Ok(Start::Refused("NaN cannot pass as JSON")),
                Some(_) => return Ok(Start::Refused("an infinity cannot pass as JSON")),
            },
            // This notation keeps a point or an exponent, so the number reads back as a float.
            Shape::F32 => self.out.push_float(cx, float, format_args!("{:?}", float as f32))?,
            Shape::F64 if let Some(millionths) = millionths(float) => {
                cx.charge(8)?;
                self.short_float(float < 0.0, millionths);
            }
            Shape::F64 => self.out.push_float(cx, float, format_args!("{float:?}"))?,
            Shape::String => self.quote(cx, memory.str(&value))?,
            Shape::Handle { .. } if self.boundary.is_some_and(Boundary::is_extern) => self.out.push_integer(value),
            Shape::Handle { .. } => return Ok(Start::Refused("a handle cannot pass as JSON")),
            Shape::Function => return Ok(Start::Refused("a function cannot pass as JSON")),
            Shape::Data { style: Style::Regex, .. } => return Ok(Start::Refused(NO_REGEX)),
            shape @ (Shape::Decimal | Shape::Date | Shape::Time) => self.scalar(cx, shape, value)?,
            Shape::Map { key, .. } if !is_key(cx, cx.shape(*key))? => return Ok(Start::Refused(BAD_KEY)),
            Shape::List { .. } | Shape::Map { .. } | Shape::Data { .. } => return Ok(Start::HasParts(shape, value)),
        }
        Ok(Start::Written)
    }

    fn short_float(&mut self, is_negative: bool, millionths: u64) {
        self.out.push(if is_negative { "-" } else { "" });
        self.out.push_integer(millionths / MILLION);
        self.out.text.push('.');
        // The leading 1 keeps the zeros after the point.
        let mut buffer = itoa::Buffer::new();
        let fraction = buffer.format((MILLION + millionths % MILLION) as u32)[1..].trim_end_matches('0');
        self.out.push(if fraction.is_empty() { "0" } else { fraction });
    }

    fn scalar(&mut self, cx: &mut Context, shape: &Shape, value: u64) -> Fallible<()> {
        let (start, text) = (self.out.text.len(), &mut self.out.text);
        scalar::write(cx, shape, value, text)?;
        // A host's parser would make a float of a number, and round it.
        let is_exact = self.boundary.is_some_and(Boundary::is_exact);
        if *shape != Shape::Decimal || is_exact && !survives_float(&text[start..]) {
            text.insert(start, '"');
            text.push('"');
        }
        Ok(())
    }

    fn null(&mut self, in_some: bool) -> Start {
        if in_some && self.boundary.is_some_and(Boundary::is_exact) {
            return Start::Refused(SOME_NULL);
        }
        self.out.push("null");
        Start::Written
    }

    fn quote(&mut self, cx: &mut Context, text: &str) -> Fallible<()> {
        if text.len() <= SHORT && unescaped_length(text.as_bytes()) == text.len() {
            self.out.text.push('"');
            self.out.push(text);
            self.out.text.push('"');
            return Ok(());
        }
        self.out.push_quoted(cx, text, |text, control| {
            let _ = match control {
                0x08 => text.write_str("\\b"),
                0x0c => text.write_str("\\f"),
                _ => write!(text, "\\u{control:04x}"),
            };
        })
    }

    fn key(&mut self, cx: &mut Context, key: &str) -> Fallible<()> {
        self.quote(cx, key)?;
        self.out.text.push(':');
        if self.pretty {
            self.out.text.push(' ');
        }
        Ok(())
    }

    /// Writes what comes before a member, or after the last.
    #[inline(always)]
    fn punctuate(&mut self, cx: &mut Context, [open, close]: [u8; 2], first: bool, more: bool) -> Fallible<()> {
        if first || more {
            self.out.text.push(char::from(if first { open } else { b',' }));
        }
        if self.pretty && (more || !first) {
            let depth = self.stack.depth(cx.memory()) + u32::from(more);
            cx.charge(depth)?;
            self.out.push("\n");
            (0..depth).for_each(|_| self.out.push("  "));
        }
        if !more {
            self.out.text.push(close.into());
        }
        Ok(())
    }

    /// Writes up to the first part from `next` on, and gives it with its index; or writes to the end.
    #[inline(always)]
    fn advance(&mut self, cx: &mut Context, shape: ShapeId, value: u64, next: u32) -> Fallible<Option<Part>> {
        let (memory, first) = (cx.memory(), next == 0);
        match *cx.shape(shape) {
            Shape::List { item, storage } => {
                let more = next < memory.length(value);
                self.punctuate(cx, *b"[]", first, more)?;
                Ok(more.then(|| (next, item, memory.item(value, storage, next))))
            }
            Shape::Map { key: key_shape, value: part, .. } => {
                let map = Map::at(memory, value);
                let entry = map.next_entry(cx, next)?;
                self.punctuate(cx, *b"{}", first, entry.is_some())?;
                let Some(entry) = entry else { return Ok(None) };
                with_key_text(cx, cx.shape(key_shape), map.key(entry), |cx, key| self.key(cx, key))?;
                Ok(Some((entry, part, map.value(entry))))
            }
            ref set if let Some(&Shape::Map { key, .. }) = set_map(set).map(|map| cx.shape(map)) => {
                let map = Map::at(memory, value);
                let entry = map.next_entry(cx, next)?;
                self.punctuate(cx, *b"[]", first, entry.is_some())?;
                Ok(entry.map(|entry| (entry, key, map.key(entry))))
            }
            Shape::Data { style, ref variants, .. } => {
                let constructor = variant_of(variants, value);
                let (variant, value) = members_of(cx, constructor, value);
                let (count, field) = (variant.fields.len(), variant.fields.get(next as usize));
                let is_wrapped = matches!(style, Style::Sum | Style::Result) && constructor.json_tag.is_none();
                if is_wrapped && count == 0 {
                    return self.quote(cx, variant.json_name()).map(|()| None);
                }
                if first && is_wrapped {
                    self.out.push("{");
                    self.key(cx, variant.json_name())?;
                } else if let Some(tag) = constructor.json_tag.as_ref().filter(|_| first) {
                    self.out.push("{");
                    self.key(cx, tag)?;
                    self.quote(cx, constructor.json_name())?;
                }
                if style == Style::Record || constructor.json_tag.is_some() || variant.has_named_fields() {
                    self.punctuate(cx, *b"{}", first && constructor.json_tag.is_none(), field.is_some())?;
                    field.map_or(Ok(()), |field| self.key(cx, field.json_name()))?;
                } else if count > 1 {
                    self.punctuate(cx, *b"[]", first, field.is_some())?;
                }
                if is_wrapped && field.is_none() {
                    self.out.push("}");
                }
                Ok(field.map(|field| (next, field.shape, field_of(memory, variant, field, value))))
            }
            _ => Ok(None),
        }
    }

    #[cold]
    fn refusal(&self, cx: &mut Context, problem: &str) -> Fallible<String> {
        let memory = cx.memory();
        let mut segment = |path: &mut JsonPath, level| {
            let WriteCursor { shape, value, next } = WriteCursor::unpack(self.stack.get(memory, level));
            match cx.shape(shape) {
                Shape::Data { style: Style::Set, .. } => {
                    path.index(Map::at(memory, value).entries().take_while(|&entry| entry < next - 1).count() as i64);
                }
                Shape::Data { style, variants, .. } => {
                    let constructor = variant_of(variants, value);
                    let style = if constructor.json_tag.is_some() { Style::Record } else { *style };
                    path.field(style, members_of(cx, constructor, value).0, next - 1);
                }
                Shape::Map { key, .. } => path.key(cx, cx.shape(*key), Map::at(memory, value).key(next - 1))?,
                _ => path.index((next - 1).into()),
            }
            Ok(())
        };
        JsonPath::message(&self.root, self.stack.depth(memory), &mut segment, problem)
    }
}

/// The data whose fields are written for a value of this variant: the record in a tagged constructor, or else itself.
#[inline(always)]
fn members_of<'a>(cx: &Context<'a>, variant: &'a VariantShape, value: u64) -> (&'a VariantShape, u64) {
    match &variant.fields[..] {
        [record] if variant.json_tag.is_some() && !variant.has_named_fields() => {
            (&variants(cx.shape(record.shape))[0], field_of(cx.memory(), variant, record, value))
        }
        _ => (variant, value),
    }
}

/// A part's index, shape and value.
type Part = (u32, ShapeId, u64);
