//! Reading JSON as a value of a given shape.
//!
//! The reader follows the shape and the text together, and builds no tree on the way. `begin` reads the start of a
//! value, and `advance` goes on to the next part that has parts of its own, or to the end. The values around that part
//! wait on a stack. With `Order = { id: I64, items: [Item] }`, in the middle of
//!
//! ```text
//! {"id": 7, "items": [{"cents": 250}, {"cents": tr
//! ```
//!
//! it holds the `Order` at its field `items`, the list at index 1, and the `Item` at `cents`. That is also the path
//! that an error names: `.items[1].cents`.

use alloc::{format, string::String};
use core::fmt::Display;

use super::{
    Boundary, NON_FINITE,
    dynamic::read_any,
    exact::{holds_integer, to_f32},
    lexer::{Lexer, ReadError, ReadResult, Token},
    partial::{FieldSet, PartialValue},
    path::{JsonPath, excerpt},
    skip::skip_value,
};
use crate::{
    bytecode::{FieldShape, Shape, ShapeId, Style, VariantShape},
    execution::{Context, Fallible},
    values::{
        cost::{float_digits, parse_float},
        map::Map,
        parts::{new_option, wrap},
        scalar,
        scan::same_bytes,
        stack::WorkStack,
    },
};

/// The value that JSON text describes. If the text does not fit the shape, the
/// [`Conversion`](crate::execution::Trap::Conversion) names the path from `root`, such as `argument 1`.
pub fn from_json(
    cx: &mut Context,
    shape: ShapeId,
    text: &str,
    boundary: Boundary,
    root: &dyn Display,
) -> Fallible<u64> {
    let mut reader = TypedReader { lexer: Lexer::new(text), boundary, stack: WorkStack::new() };
    let memory = cx.memory();
    let problem = match reader.read(cx, shape) {
        Ok(value) => {
            reader.stack.release(memory);
            return Ok(value);
        }
        Err(ReadError::Trap(trap)) => return Err(trap),
        Err(ReadError::Syntax(problem)) => format!("invalid JSON: {}", reader.lexer.locate(cx, problem)?),
        Err(ReadError::Mismatch(problem)) => problem,
    };
    let segment = |path: &mut JsonPath, level| {
        let open = PartialValue::unpack(reader.stack.get(memory, level));
        match cx.shape(open.shape) {
            Shape::Data { style, variants, .. } => {
                path.field(*style, &variants[open.variant as usize], open.part as u32)
            }
            Shape::Map { key, .. } if *cx.shape(*key) == Shape::String => path.name(memory.str(&open.part)),
            _ => path.index(open.part as i64),
        }
    };
    Err(JsonPath::error(root, reader.stack.depth(memory), segment, &problem))
}

/// The room that a list starts with, unless it is empty.
const FIRST_CAPACITY: u64 = 4;

enum Progress {
    Done(u64),
    Open(PartialValue),
}

struct TypedReader<'text> {
    lexer: Lexer<'text>,
    boundary: Boundary,
    stack: WorkStack<5>,
}

fn mismatch<T>(problem: String) -> ReadResult<T> {
    Err(ReadError::Mismatch(problem))
}

fn unexpected<T>(cx: &Context, expected: &str, found: Token) -> ReadResult<T> {
    let found = match found {
        Token::Null => "null".into(),
        Token::Bool(truth) => format!("{truth}"),
        Token::Number(text, _) => excerpt(text),
        Token::Text(string) => format!("the string \"{}\"", excerpt(cx.memory().str(&string))),
        Token::Array => "an array".into(),
        Token::Object => "an object".into(),
    };
    mismatch(format!("expected {expected}, found {found}"))
}

fn integer(shape: &Shape, text: &str) -> Option<u64> {
    let number: i64 = text.parse().ok()?;
    let fits = match shape {
        Shape::I32 => i32::try_from(number).is_ok(),
        Shape::Handle { .. } => u32::try_from(number).is_ok(),
        _ => true,
    };
    fits.then_some(number as u64)
}

fn nearest_float(cx: &mut Context, shape: &Shape, text: &str) -> Fallible<Option<f64>> {
    if *shape == Shape::F32 { Ok(parse_float::<f32>(cx, text)?.map(f64::from)) } else { parse_float(cx, text) }
}

fn exact_float(cx: &mut Context, shape: &Shape, text: &str, whole: bool) -> Fallible<Option<f64>> {
    match parse_float(cx, text)?.filter(|&wide| !whole || holds_integer(wide, text)) {
        Some(wide) if *shape == Shape::F32 => cx.charge(float_digits(wide)).map(|()| to_f32(wide).map(f64::from)),
        wide => Ok(wide),
    }
}

impl TypedReader<'_> {
    fn read(&mut self, cx: &mut Context, shape: ShapeId) -> ReadResult<u64> {
        let mut expected = shape;
        loop {
            let mut progress = self.begin(cx, expected)?;
            expected = loop {
                let mut open = match progress {
                    Progress::Open(open) => open,
                    Progress::Done(value) => {
                        let Some(mut open) = self.stack.pop(cx.memory()).map(PartialValue::unpack) else {
                            return self.lexer.finish(cx).map(|()| value);
                        };
                        open.accept(cx, value)?;
                        open
                    }
                };
                if let Some(part) = self.advance(cx, &mut open)? {
                    self.stack.push(cx, open.pack())?;
                    break part;
                }
                progress = Progress::Done(open.value);
            };
        }
    }

    /// Reads a value that has no parts, or the start of one that has. Records and lists are common enough to be inlined.
    #[inline(always)]
    fn begin(&mut self, cx: &mut Context, id: ShapeId) -> ReadResult<Progress> {
        Ok(Progress::Open(match *cx.shape(id) {
            Shape::Data { style: Style::Record, ref variants, .. } if self.lexer.opens(cx, b'{')? => {
                let given = FieldSet::new(cx, variants[0].fields.len())?;
                PartialValue { given, ..PartialValue::data(cx, id, variants, 0)? }
            }
            Shape::List { storage, .. } if self.lexer.opens(cx, b'[')? => {
                let capacity = if self.lexer.peek(cx)? == Some(b']') { 0 } else { FIRST_CAPACITY };
                PartialValue::new(id, cx.new_list(storage, capacity)?)
            }
            _ => return self.begin_other(cx, id),
        }))
    }

    #[inline(never)]
    fn begin_other(&mut self, cx: &mut Context, id: ShapeId) -> ReadResult<Progress> {
        if let Some(value) = self.scalar(cx, id)? {
            return Ok(Progress::Done(value));
        }
        let (memory, shape, exact) = (cx.memory(), cx.shape(id), self.boundary.is_exact());
        let open_data =
            |cx: &mut Context, variants, index| Ok(Progress::Open(PartialValue::data(cx, id, variants, index)?));
        match shape {
            Shape::Data { style: Style::Json, variants, .. } => {
                return read_any(cx, &mut self.lexer, variants, exact).map(Progress::Done);
            }
            Shape::Data { style: Style::Option, variants, .. } if self.lexer.peek(cx)? != Some(b'n') => {
                return open_data(cx, variants, 1);
            }
            _ => {}
        }
        let bare = if self.boundary == Boundary::BareExtern { self.lexer.bare_float(cx)? } else { None };
        let token = bare.map_or_else(|| self.lexer.token(cx), Ok)?;
        let is_extern = self.boundary.is_extern();
        let value = match (shape, token) {
            (Shape::Unit, Token::Null) => Some(0),
            (Shape::Bool, Token::Bool(truth)) => Some(truth.into()),
            (Shape::I32 | Shape::I64, Token::Number(text, true)) => integer(shape, text),
            (Shape::Handle { .. }, Token::Number(text, true)) if is_extern => integer(shape, text),
            (Shape::F32 | Shape::F64, Token::Number(text, whole)) => {
                let float = if exact { exact_float(cx, shape, text, whole) } else { nearest_float(cx, shape, text) }?;
                float.filter(|float| float.is_finite() || bare.is_some()).map(f64::to_bits)
            }
            (Shape::F32 | Shape::F64, Token::Text(name))
                if self.boundary == Boundary::Extern && NON_FINITE.contains(&memory.str(&name)) =>
            {
                nearest_float(cx, shape, memory.str(&name))?.map(f64::to_bits)
            }
            (Shape::Decimal, Token::Number(text, _)) => scalar::read(cx, shape, text)?,
            (Shape::Decimal | Shape::Date | Shape::Time, Token::Text(string)) => {
                scalar::read(cx, shape, memory.str(&string))?.inspect(|_| memory.drop(string))
            }
            (Shape::String, Token::Text(string)) => Some(string),
            (&Shape::Map { key_storage, value_storage, .. }, Token::Object) => {
                return Ok(Progress::Open(PartialValue::new(id, Map::new(cx, key_storage, value_storage, 0)?.slot)));
            }
            (Shape::Data { style: Style::Option, .. }, Token::Null) => Some(new_option(cx, id, None)?),
            (Shape::Data { style: Style::Tuple, variants, .. }, Token::Array) => return open_data(cx, variants, 0),
            (Shape::Data { style: Style::Sum | Style::Result, variants, name }, Token::Text(constructor)) => {
                let index = find_variant(cx, name, variants, constructor)?;
                if !variants[index].fields.is_empty() {
                    return unexpected(cx, &format!("{{\"{}\": …}}", variants[index].name), token);
                }
                memory.drop(constructor);
                Some(wrap(cx, variants[index].repr, index as u32, 0)?)
            }
            (Shape::Data { style: Style::Sum | Style::Result, variants, name }, Token::Object) => {
                if !self.lexer.has_member(cx, b'}', true)? {
                    return mismatch(format!("expected a constructor of {name}, found an empty object"));
                }
                let constructor = self.lexer.key(cx)?;
                let index = find_variant(cx, name, variants, constructor)?;
                memory.drop(constructor);
                match variants[index].fields.len() {
                    1 => {}
                    count => match (count, self.lexer.token(cx)?) {
                        (0, Token::Null) | (2.., Token::Array) => {}
                        (0, found) => return unexpected(cx, "null", found),
                        (_, found) => return unexpected(cx, &format!("an array of {count} fields"), found),
                    },
                }
                return open_data(cx, variants, index);
            }
            _ => None,
        };
        let expected = match shape {
            _ if let Some(value) = value => return Ok(Progress::Done(value)),
            Shape::Function => return mismatch("a function cannot pass as JSON".into()),
            Shape::Handle { .. } if !is_extern => return mismatch("a handle cannot pass as JSON".into()),
            Shape::Handle { .. } => "a handle",
            Shape::Unit => "null",
            Shape::Bool => "true or false",
            Shape::I32 => "an I32",
            Shape::I64 => "an I64",
            Shape::F32 | Shape::F64 if exact && matches!(token, Token::Number(..)) => {
                if *shape == Shape::F32 {
                    "a number that an F32 holds"
                } else {
                    "a number that an F64 holds"
                }
            }
            Shape::F32 => "an F32",
            Shape::F64 => "an F64",
            Shape::String => "a string",
            Shape::Decimal | Shape::Date | Shape::Time => scalar::expected(shape),
            Shape::List { .. } | Shape::Data { style: Style::Tuple, .. } => "an array",
            Shape::Map { .. } | Shape::Data { style: Style::Record, .. } => "an object",
            Shape::Data { name, .. } => &format!("a constructor of {name}"),
        };
        unexpected(cx, expected, token)
    }

    /// Reads up to the next part that needs `begin`, and gives its shape; or reads to the end.
    #[inline(always)]
    fn advance(&mut self, cx: &mut Context, open: &mut PartialValue) -> ReadResult<Option<ShapeId>> {
        match *cx.shape(open.shape) {
            Shape::Data { style: Style::Record, ref variants, .. } => self.advance_in_record(cx, open, &variants[0]),
            Shape::List { item, storage } => {
                while self.lexer.has_member(cx, b']', open.members == 0)? {
                    let Some(value) = self.scalar(cx, item)? else {
                        open.part = open.members.into();
                        return Ok(Some(item));
                    };
                    (open.value, open.members) = (cx.push(open.value, storage, value)?, open.members + 1);
                }
                Ok(None)
            }
            _ => Ok(self.advance_in_other(cx, *open)?.map(|(shape, part)| {
                open.part = part;
                shape
            })),
        }
    }

    /// As `advance`, in a map, a tuple or a constructor. It gives the part's key or index too.
    #[inline(never)]
    fn advance_in_other(&mut self, cx: &mut Context, open: PartialValue) -> ReadResult<Option<(ShapeId, u64)>> {
        let (memory, first) = (cx.memory(), open.members == 0);
        cx.charge(4)?;
        match *cx.shape(open.shape) {
            Shape::Map { key: key_shape, value, .. } => {
                if !self.lexer.has_member(cx, b'}', first)? {
                    return Ok(None);
                }
                let key = self.lexer.key(cx)?;
                let key = match cx.shape(key_shape) {
                    Shape::String => key,
                    shape @ (Shape::I32 | Shape::I64) => match integer(shape, memory.str(&key)) {
                        // Or else "1" and "01" would be one key.
                        Some(number)
                            if !self.boundary.is_exact()
                                || itoa::Buffer::new().format(number as i64) == memory.str(&key) =>
                        {
                            memory.drop(key);
                            number
                        }
                        _ => return unexpected(cx, "an integer as a key", Token::Text(key)),
                    },
                    _ => return mismatch("only a map whose keys are strings or integers can pass as JSON".into()),
                };
                Ok(Some((value, key)))
            }
            Shape::Data { style, ref variants, .. } => {
                let fields = &variants[open.variant as usize].fields;
                let (count, field) = (fields.len(), fields.get(open.members as usize));
                let is_array = style == Style::Tuple || count > 1;
                if is_array && self.lexer.has_member(cx, b']', first)? != field.is_some() {
                    let found = if field.is_some() { format!("{}", open.members) } else { "more".into() };
                    return mismatch(format!("expected {count} items, found {found}"));
                }
                let is_object = matches!(style, Style::Sum | Style::Result);
                if field.is_none() && is_object && self.lexer.has_member(cx, b'}', false)? {
                    return mismatch("expected one constructor, found more".into());
                }
                Ok(field.map(|field| (field.shape, open.members.into())))
            }
            _ => Ok(None),
        }
    }

    #[inline(always)]
    fn advance_in_record(
        &mut self,
        cx: &mut Context,
        open: &mut PartialValue,
        record: &VariantShape,
    ) -> ReadResult<Option<ShapeId>> {
        let (memory, fields) = (cx.memory(), &record.fields[..]);
        let mut first = open.members == 0;
        let mut expected = if first { 0 } else { open.part as usize + 1 };
        while self.lexer.has_member(cx, b'}', core::mem::take(&mut first))? {
            // Fields mostly come in declared order.
            let found = match fields.get(expected) {
                Some(field) if self.lexer.known_key(cx, &field.name)? => Some(expected),
                _ => match self.lexer.plain_key(cx)? {
                    Some(key) => find_field(cx, fields, expected, key.as_bytes())?,
                    None => self.escaped_field(cx, fields, expected)?,
                },
            };
            let Some(index) = found else {
                skip_value(cx, &mut self.lexer)?;
                continue;
            };
            if open.given.contains(memory, fields.len(), index) {
                return mismatch(format!("the field `{}` is given twice", fields[index].name));
            }
            open.given.insert(memory, fields.len(), index);
            let Some(value) = self.scalar(cx, fields[index].shape)? else {
                open.part = index as u64;
                return Ok(Some(fields[index].shape));
            };
            open.set_field(cx, record, index, value)?;
            (open.members, expected) = (open.members + 1, index + 1);
        }
        if open.members as usize != fields.len() {
            open.value = fill_missing(cx, *open, record)?;
        }
        open.given.release(memory, fields.len());
        Ok(None)
    }

    /// Reads a key that is no [`plain_key`](Lexer::plain_key), and finds its field.
    #[inline(never)]
    fn escaped_field(&mut self, cx: &mut Context, fields: &[FieldShape], expected: usize) -> ReadResult<Option<usize>> {
        let (memory, key) = (cx.memory(), self.lexer.key(cx)?);
        cx.charge(4)?;
        let found = find_field(cx, fields, expected, memory.text(&key))?;
        memory.drop(key);
        Ok(found)
    }

    /// Reads an integer or a string by one of the lexer's shortcuts. It finds no errors: those are left to `begin`.
    #[inline(always)]
    fn scalar(&mut self, cx: &mut Context, shape: ShapeId) -> Fallible<Option<u64>> {
        let bound = match cx.shape(shape) {
            Shape::String => return self.lexer.plain_string(cx)?.map(|text| cx.new_string(text)).transpose(),
            Shape::I32 => i32::MAX.into(),
            Shape::I64 => i64::MAX,
            _ => return Ok(None),
        };
        self.lexer.short_integer(cx, bound)
    }
}

fn find_variant(cx: &mut Context, name: &str, variants: &[VariantShape], constructor: u64) -> ReadResult<usize> {
    let given = cx.memory().text(&constructor);
    for (index, variant) in variants.iter().enumerate() {
        cx.charge(1 + given.len() as u32 / 16)?;
        if same_bytes(variant.name.as_bytes(), given) {
            return Ok(index);
        }
    }
    unexpected(cx, &format!("a constructor of {name}"), Token::Text(constructor))
}

/// The index of the field with this name. The search starts at `expected`, and wraps around.
#[inline(always)]
fn find_field(cx: &mut Context, fields: &[FieldShape], expected: usize, name: &[u8]) -> Fallible<Option<usize>> {
    for position in expected..expected + fields.len() {
        let index = position.checked_sub(fields.len()).unwrap_or(position);
        cx.charge(1 + name.len() as u32 / 16)?;
        if same_bytes(fields[index].name.as_bytes(), name) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// Gives `None` to the optional fields that the text left out. Any other field that it left out is an error.
#[inline(never)]
fn fill_missing(cx: &mut Context, mut open: PartialValue, record: &VariantShape) -> ReadResult<u64> {
    let count = record.fields.len();
    cx.charge(count as u32)?;
    for (index, field) in record.fields.iter().enumerate() {
        if !open.given.contains(cx.memory(), count, index) {
            let Shape::Data { style: Style::Option, .. } = cx.shape(field.shape) else {
                return mismatch(format!("the field `{}` is missing", field.name));
            };
            let none = new_option(cx, field.shape, None)?;
            open.set_field(cx, record, index, none)?;
        }
    }
    Ok(open.value)
}
