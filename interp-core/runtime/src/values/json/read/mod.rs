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

mod constructor;
mod record;

use alloc::{format, string::String};
use core::fmt::Display;

use constructor::find_variant;

use super::{
    Boundary, NO_REGEX, NON_FINITE,
    dynamic::read_any,
    exact::{holds_integer, to_f32, whole_number},
    key::{BAD_KEY, is_key},
    lexer::{Lexer, ReadError, ReadResult, Token},
    partial::PartialValue,
    path::{JsonPath, excerpt},
    tag::Brackets,
};
use crate::{
    bytecode::{Shape, ShapeId, Style, VariantShape},
    execution::{Context, Fallible, Trap},
    values::{
        build::discard,
        cost::{float_digits, parse_float},
        map::Map,
        parts::{new_option, new_result, set_map, variants, wrap},
        scalar,
        stack::WorkStack,
    },
};

/// The value that JSON text describes. If the text does not fit the shape, the [`Conversion`](Trap::Conversion) names
/// the path from `root`, such as `argument 1`.
pub fn from_json(
    cx: &mut Context,
    shape: ShapeId,
    text: &str,
    boundary: Boundary,
    root: &dyn Display,
) -> Fallible<u64> {
    read_text(cx, shape, text, boundary, root)?.map_err(|message| Trap::Conversion(message).boxed())
}

/// `Json.decode`. `result` is the shape of `Result<T, String>`.
pub(crate) fn decode(cx: &mut Context, result: ShapeId, text: u64) -> Fallible<u64> {
    let shape = variants(cx.shape(result))[0].fields[0].shape;
    let outcome = match read_text(cx, shape, cx.memory().str(&text), Boundary::Call, &"")? {
        Ok(value) => Ok(value),
        Err(message) => Err(cx.new_string(&message)?),
    };
    new_result(cx, result, outcome)
}

/// The fuel for putting an error into words.
const MESSAGE: u32 = 200;

/// The value, or else a message, in which case nothing is left on the heap.
#[inline(never)]
fn read_text(
    cx: &mut Context,
    shape: ShapeId,
    text: &str,
    boundary: Boundary,
    root: &dyn Display,
) -> Fallible<Result<u64, String>> {
    let mut reader =
        TypedReader { lexer: Lexer::new(text), boundary, stack: WorkStack::new(), brackets: Brackets::new() };
    let outcome = match reader.read(cx, shape) {
        Ok(value) => Ok(value),
        Err(fault) => Err(reader.give_up(cx, fault, root)?),
    };
    reader.brackets.release(cx.memory());
    reader.stack.release(cx.memory());
    Ok(outcome)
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
    brackets: Brackets,
}

fn mismatch<T>(problem: String) -> ReadResult<T> {
    Err(ReadError::Mismatch(problem))
}

/// The error for a token, which it takes.
fn unexpected<T>(cx: &Context, expected: &str, found: Token) -> ReadResult<T> {
    let found = match found {
        Token::Null => "null".into(),
        Token::Bool(truth) => format!("{truth}"),
        Token::Number(text, _) => excerpt(text),
        Token::Text(string) => {
            let start = excerpt(cx.memory().str(&string));
            cx.memory().drop(string);
            format!("the string \"{start}\"")
        }
        Token::Array => "an array".into(),
        Token::Object => "an object".into(),
    };
    mismatch(format!("expected {expected}, found {found}"))
}

fn integer(shape: &Shape, number: Option<i64>) -> Option<u64> {
    let number = number?;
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
                            let finished = self.lexer.finish(cx);
                            if finished.as_ref().is_err_and(ReadError::is_recoverable) {
                                discard(cx, shape, value);
                            }
                            return finished.map(|()| value);
                        };
                        open.accept(cx, value)?;
                        open
                    }
                };
                let next = self.advance(cx, &mut open);
                if next.as_ref().is_err_and(ReadError::is_recoverable) {
                    open.abandon(cx);
                }
                if let Some(part) = next? {
                    self.stack.push(cx, open.pack())?;
                    break part;
                }
                progress = Progress::Done(open.value);
            };
        }
    }

    /// Words a fault, and drops the values that were begun.
    #[cold]
    fn give_up(&mut self, cx: &mut Context, fault: ReadError, root: &dyn Display) -> Fallible<String> {
        let memory = cx.memory();
        let problem = match fault {
            ReadError::Trap(trap) => return Err(trap),
            ReadError::Syntax(problem) => format!("invalid JSON: {}", self.lexer.locate(cx, problem)?),
            ReadError::Mismatch(problem) => problem,
        };
        cx.charge(MESSAGE)?;
        let mut segment = |path: &mut JsonPath, level| {
            let open = PartialValue::unpack(self.stack.get(memory, level));
            match cx.shape(open.shape) {
                Shape::Data { style: Style::Set, .. } | Shape::List { .. } => path.index(open.part as i64),
                Shape::Data { style, variants, .. } => {
                    path.field(*style, &variants[open.variant as usize], open.part as u32);
                }
                Shape::Map { key, .. } => path.key(cx, cx.shape(*key), open.part)?,
                _ => {}
            }
            Ok(())
        };
        let message = JsonPath::message(root, self.stack.depth(memory), &mut segment, &problem)?;
        while let Some(open) = self.stack.pop(memory).map(PartialValue::unpack) {
            if let Shape::Map { key, .. } = *cx.shape(open.shape) {
                discard(cx, key, open.part);
            }
            open.abandon(cx);
        }
        Ok(message)
    }

    /// Reads a value that has no parts, or the start of one that has. Records and lists are common enough to be inlined.
    #[inline(always)]
    fn begin(&mut self, cx: &mut Context, id: ShapeId) -> ReadResult<Progress> {
        Ok(Progress::Open(match *cx.shape(id) {
            Shape::Data { style: Style::Record, ref variants, .. } if self.lexer.opens(cx, b'{')? => {
                PartialValue::data(cx, id, variants, 0)?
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
            (Shape::I32 | Shape::I64, Token::Number(text, true)) => integer(shape, text.parse().ok()),
            (Shape::I32 | Shape::I64, Token::Number(text, false)) if bare.is_none() => {
                // A host's float is written by its shortest digits, which past 2^53 may spell another integer.
                integer(shape, whole_number(text).filter(|&number| !exact || number as f64 as i128 == number.into()))
            }
            (Shape::Handle { .. }, Token::Number(text, true)) if is_extern => integer(shape, text.parse().ok()),
            (Shape::Decimal, Token::Number(text, _)) => scalar::read(cx, shape, text)?,
            (Shape::Decimal | Shape::Date | Shape::Time, Token::Text(text)) => {
                scalar::read(cx, shape, memory.str(&text))?.inspect(|_| memory.drop(text))
            }
            (Shape::F32 | Shape::F64, Token::Number(text, whole)) => {
                let float = if exact { exact_float(cx, shape, text, whole) } else { nearest_float(cx, shape, text) }?;
                float.filter(|float| float.is_finite() || bare.is_some()).map(f64::to_bits)
            }
            (Shape::F32 | Shape::F64, Token::Text(name))
                if self.boundary == Boundary::Extern && NON_FINITE.contains(&memory.str(&name)) =>
            {
                nearest_float(cx, shape, memory.str(&name))?.map(f64::to_bits)
            }
            (Shape::String, Token::Text(string)) => Some(string),
            (&Shape::Map { key_storage, value_storage, .. }, Token::Object) => {
                return Ok(Progress::Open(PartialValue::new(id, Map::new(cx, key_storage, value_storage, 0)?.slot)));
            }
            (_, Token::Array)
                if let Some(&Shape::Map { key_storage, value_storage, .. }) =
                    set_map(shape).map(|map| cx.shape(map)) =>
            {
                return Ok(Progress::Open(PartialValue::new(id, Map::new(cx, key_storage, value_storage, 0)?.slot)));
            }
            (Shape::Data { style: Style::Option, .. }, Token::Null) => Some(new_option(cx, id, None)?),
            (Shape::Data { style: Style::Tuple, variants, .. }, Token::Array) => return open_data(cx, variants, 0),
            (Shape::Data { style: Style::Sum | Style::Result, variants, name }, _) => {
                return self.begin_constructor(cx, id, name, variants, token);
            }
            _ => None,
        };
        let expected = match shape {
            _ if let Some(value) = value => return Ok(Progress::Done(value)),
            Shape::Function => return mismatch("a function cannot pass as JSON".into()),
            Shape::Handle { .. } if !is_extern => return mismatch("a handle cannot pass as JSON".into()),
            Shape::Data { style: Style::Regex, .. } => return mismatch(NO_REGEX.into()),
            Shape::Handle { .. } => "a handle",
            Shape::Decimal | Shape::Date | Shape::Time => scalar::expected(shape),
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
            Shape::List { .. } | Shape::Data { style: Style::Tuple | Style::Set, .. } => "an array",
            Shape::Map { .. } | Shape::Data { .. } => "an object",
        };
        unexpected(cx, expected, token)
    }

    /// Reads a key of a map, and its colon.
    fn key(&mut self, cx: &mut Context, shape: &Shape) -> ReadResult<u64> {
        let (memory, string) = (cx.memory(), self.lexer.key(cx)?);
        let text = memory.str(&string);
        let (key, expected) = match shape {
            Shape::String => return Ok(string),
            _ if !is_key(cx, shape)? => return mismatch(BAD_KEY.into()),
            Shape::I32 | Shape::I64 => {
                // Or else "1" and "01" would be one key.
                let is_plain = |number: &i64| !self.boundary.is_exact() || itoa::Buffer::new().format(*number) == text;
                (integer(shape, text.parse().ok().filter(is_plain)), "an integer")
            }
            Shape::Data { name, variants, .. } => {
                let index = find_variant(cx, name, variants, string)?;
                (Some(wrap(cx, variants[index].repr, index as u32, 0)?), "")
            }
            _ => (scalar::read(cx, shape, text)?, scalar::expected(shape)),
        };
        let Some(key) = key else { return unexpected(cx, &format!("{expected} as a key"), Token::Text(string)) };
        memory.drop(string);
        Ok(key)
    }

    /// Reads up to the next part that needs `begin`, and gives its shape; or reads to the end.
    #[inline(always)]
    fn advance(&mut self, cx: &mut Context, open: &mut PartialValue) -> ReadResult<Option<ShapeId>> {
        match *cx.shape(open.shape) {
            Shape::Data { style, ref variants, .. }
                if style == Style::Record || variants[open.variant as usize].is_json_object() =>
            {
                self.advance_in_record(cx, open, style, &variants[open.variant as usize])
            }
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

    /// As `advance`, in a map, a set, a tuple or a constructor whose fields have no names. It gives the part's key or index too.
    #[inline(never)]
    fn advance_in_other(&mut self, cx: &mut Context, open: PartialValue) -> ReadResult<Option<(ShapeId, u64)>> {
        let (memory, first) = (cx.memory(), open.members == 0);
        cx.charge(4)?;
        match *cx.shape(open.shape) {
            Shape::Map { key, value, .. } => {
                if !self.lexer.has_member(cx, b'}', first)? {
                    return Ok(None);
                }
                Ok(Some((value, self.key(cx, cx.shape(key))?)))
            }
            ref set if let Some(&Shape::Map { key, .. }) = set_map(set).map(|map| cx.shape(map)) => {
                Ok(self.lexer.has_member(cx, b']', first)?.then_some((key, open.members.into())))
            }
            Shape::Data { style, ref variants, .. } => {
                let VariantShape { fields, json_tag, .. } = &variants[open.variant as usize];
                let (count, field) = (fields.len(), fields.get(open.members as usize));
                let is_array = style == Style::Tuple || count > 1;
                if is_array && self.lexer.has_member(cx, b']', first)? != field.is_some() {
                    let found = if field.is_some() { format!("{}", open.members) } else { "more".into() };
                    return mismatch(format!("expected {count} items, found {found}"));
                }
                if field.is_none() {
                    if matches!(style, Style::Sum | Style::Result) && json_tag.is_none() {
                        self.end_constructor(cx)?;
                    }
                    open.given.release(memory, count);
                }
                Ok(field.map(|field| (field.shape, open.members.into())))
            }
            _ => Ok(None),
        }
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
