//! Writing a value as JSON.

use alloc::string::String;
use core::fmt::Write;

use super::{Boundary, SOME_NULL, path::Path};
use crate::{
    bytecode::{Shape, ShapeId, Style},
    execution::{Context, Fallible},
    values::{
        map::Map,
        parts::{field_of, variant_of},
        pen::{Destination, Pen},
        stack::{Stack, join, split},
    },
};

/// The JSON for a value. If it has none, the [`Conversion`](crate::execution::Trap::Conversion) names the path from
/// `root`, such as `result`.
pub fn to_json(cx: &mut Context, shape: ShapeId, value: u64, boundary: Boundary, root: &str) -> Fallible<String> {
    Writer::new(Some(boundary), false, root).write(cx, shape, value)?.into_host_string(cx)
}

/// `Json.to_string` and `Json.pretty`.
pub(crate) fn stringify(cx: &mut Context, shape: ShapeId, value: u64, pretty: bool) -> Fallible<u64> {
    Writer::new(None, pretty, "").write(cx, shape, value)?.into_string(cx)
}

struct Writer<'a> {
    /// In the library there is none, and a float that is not finite is null.
    boundary: Option<Boundary>,
    /// Only for `Json`, in which each frame is one level of indentation.
    pretty: bool,
    root: &'a str,
    pen: Pen,
    /// The open arrays and objects: each value, with its shape and the index after that of the part being written.
    stack: Stack<2>,
}

impl<'a> Writer<'a> {
    fn new(boundary: Option<Boundary>, pretty: bool, root: &'a str) -> Self {
        Writer { boundary, pretty, root, pen: Pen::new(Destination::Heap(None)), stack: Stack::new() }
    }

    fn write(mut self, cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<Pen> {
        let memory = cx.memory();
        self.begin(cx, shape, value)?;
        while let Some([value, place]) = self.stack.pop(memory) {
            let (shape, next) = split(place);
            self.pen.wants_more(cx)?;
            if let Some((index, part_shape, part)) = self.advance(cx, ShapeId(shape), value, next)? {
                self.stack.push(cx, [value, join(shape, index + 1)])?;
                self.begin(cx, part_shape, part)?;
            }
        }
        self.stack.release(memory);
        Ok(self.pen)
    }

    /// Writes a value that has no parts, or pushes one that has.
    fn begin(&mut self, cx: &mut Context, mut shape: ShapeId, mut value: u64) -> Fallible<()> {
        let memory = cx.memory();
        cx.charge(16)?;
        let (mut in_some, mut in_json) = (false, false);
        while let Shape::Data { style: style @ (Style::Option | Style::Json), variants, .. } = cx.shape(shape) {
            let variant = variant_of(variants, value);
            let Some(field) = variant.fields.first() else { return self.null(cx, in_some) };
            in_json = *style == Style::Json;
            in_some |= !in_json;
            (shape, value) = (field.shape, field_of(memory, variant, field, value));
        }
        let float = f64::from_bits(value);
        match cx.shape(shape) {
            Shape::Unit => self.null(cx, in_some)?,
            Shape::Bool => self.pen.put(if value == 0 { "false" } else { "true" }),
            Shape::I32 | Shape::I64 => self.pen.put_integer(value),
            Shape::F32 | Shape::F64 if !float.is_finite() => match self.boundary {
                None => self.pen.put("null"),
                // Within a `Json`, the name could not be told from a string.
                Some(Boundary::Extern) if !in_json => self.pen.put_formatted(cx, format_args!("\"{float}\""))?,
                Some(_) if float.is_nan() => return self.refuse(cx, "NaN cannot pass as JSON"),
                Some(_) => return self.refuse(cx, "an infinity cannot pass as JSON"),
            },
            // This notation keeps a point or an exponent, so the number reads back as a float.
            Shape::F32 => self.pen.put_formatted(cx, format_args!("{:?}", float as f32))?,
            Shape::F64 => self.pen.put_formatted(cx, format_args!("{float:?}"))?,
            Shape::String => self.quote(cx, memory.str(&value))?,
            Shape::Handle { .. } if self.boundary == Some(Boundary::Extern) => self.pen.put_integer(value),
            Shape::Handle { .. } => return self.refuse(cx, "a handle cannot pass as JSON"),
            Shape::Function => return self.refuse(cx, "a function cannot pass as JSON"),
            Shape::Map { key, .. } if !matches!(cx.shape(*key), Shape::String | Shape::I32 | Shape::I64) => {
                return self.refuse(cx, "only a map whose keys are strings or integers can pass as JSON");
            }
            Shape::List { .. } | Shape::Map { .. } | Shape::Data { .. } => {
                self.stack.push(cx, [value, join(shape.0, 0)])?;
            }
        }
        Ok(())
    }

    fn null(&mut self, cx: &Context, in_some: bool) -> Fallible<()> {
        if in_some && self.boundary.is_some_and(Boundary::is_exact) {
            return self.refuse(cx, SOME_NULL);
        }
        self.pen.put("null");
        Ok(())
    }

    fn quote(&mut self, cx: &mut Context, text: &str) -> Fallible<()> {
        self.pen.put_quoted(cx, text, |text, control| {
            let _ = match control {
                0x08 => text.write_str("\\b"),
                0x0c => text.write_str("\\f"),
                _ => write!(text, "\\u{control:04x}"),
            };
        })
    }

    fn key(&mut self, cx: &mut Context, key: &str) -> Fallible<()> {
        self.quote(cx, key)?;
        self.pen.put(if self.pretty { ": " } else { ":" });
        Ok(())
    }

    /// Writes what comes before a member, or after the last.
    fn punctuate(&mut self, cx: &mut Context, [open, close]: [char; 2], first: bool, more: bool) -> Fallible<()> {
        if first || more {
            self.pen.text.push(if first { open } else { ',' });
        }
        if self.pretty && (more || !first) {
            let depth = self.stack.depth(cx.memory()) + u32::from(more);
            cx.charge(depth)?;
            self.pen.put("\n");
            (0..depth).for_each(|_| self.pen.put("  "));
        }
        if !more {
            self.pen.text.push(close);
        }
        Ok(())
    }

    /// Writes up to the first part from `next` on, and gives it with its index; or writes to the end.
    fn advance(&mut self, cx: &mut Context, shape: ShapeId, value: u64, next: u32) -> Fallible<Option<Part>> {
        let (memory, first) = (cx.memory(), next == 0);
        match *cx.shape(shape) {
            Shape::List { item, storage } => {
                let more = next < memory.length(value);
                self.punctuate(cx, ['[', ']'], first, more)?;
                Ok(more.then(|| (next, item, memory.item(value, storage, next))))
            }
            Shape::Map { key: key_shape, value: part, .. } => {
                let map = Map::at(memory, value);
                let entry = map.next_entry(cx, next)?;
                self.punctuate(cx, ['{', '}'], first, entry.is_some())?;
                let Some(entry) = entry else { return Ok(None) };
                match (cx.shape(key_shape), map.key(entry)) {
                    (Shape::String, key) => self.key(cx, memory.str(&key))?,
                    (_, key) => self.key(cx, itoa::Buffer::new().format(key as i64))?,
                }
                Ok(Some((entry, part, map.value(entry))))
            }
            Shape::Data { style, ref variants, .. } => {
                let variant = variant_of(variants, value);
                let (count, field) = (variant.fields.len(), variant.fields.get(next as usize));
                match style {
                    Style::Record => {
                        self.punctuate(cx, ['{', '}'], first, field.is_some())?;
                        field.map_or(Ok(()), |field| self.key(cx, &field.name))?;
                    }
                    Style::Tuple => self.punctuate(cx, ['[', ']'], first, field.is_some())?,
                    _ if count == 0 => self.quote(cx, &variant.name)?,
                    _ => {
                        if first {
                            self.pen.put("{");
                            self.key(cx, &variant.name)?;
                        }
                        if count > 1 {
                            self.punctuate(cx, ['[', ']'], first, field.is_some())?;
                        }
                        self.pen.put(if field.is_none() { "}" } else { "" });
                    }
                }
                Ok(field.map(|field| (next, field.shape, field_of(memory, variant, field, value))))
            }
            _ => Ok(None),
        }
    }

    #[cold]
    fn refuse(&self, cx: &Context, problem: &str) -> Fallible<()> {
        let memory = cx.memory();
        let segment = |path: &mut Path, level| {
            let [value, place] = self.stack.get(memory, level);
            let (shape, next) = split(place);
            match cx.shape(ShapeId(shape)) {
                Shape::Data { style, variants, .. } => path.field(*style, variant_of(variants, value), next - 1),
                Shape::Map { key: shape, .. } => match (cx.shape(*shape), Map::at(memory, value).key(next - 1)) {
                    (Shape::String, key) => path.name(memory.str(&key)),
                    (_, key) => path.index(key as i64),
                },
                _ => path.index((next - 1).into()),
            }
        };
        Err(Path::error(self.root, self.stack.depth(memory), segment, problem))
    }
}

/// A part's index, shape and value.
type Part = (u32, ShapeId, u64);
