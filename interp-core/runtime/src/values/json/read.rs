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
    Boundary, NO_REGEX, NON_FINITE,
    dynamic::read_any,
    exact::{holds_integer, to_f32, whole_number},
    key::{BAD_KEY, is_key},
    lexer::{Lexer, ReadError, ReadResult, Token},
    partial::PartialValue,
    path::{JsonPath, excerpt, one_of},
    skip::skip_value,
    tag::Brackets,
};
use crate::{
    bytecode::{FieldShape, Shape, ShapeId, Style, VariantShape},
    execution::{Context, Fallible, Trap},
    values::{
        build::discard,
        cost::{float_digits, parse_float},
        map::Map,
        parts::{new_option, new_result, set_map, variants, wrap},
        scalar,
        scan::{same_bytes, unescaped_length},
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

/// What a key of a record's or a constructor's object stands for.
enum Member {
    Field(usize),
    Tag,
    Unknown,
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

    /// Reads a constructor, or up to its fields. `token` is its start.
    fn begin_constructor(
        &mut self,
        cx: &mut Context,
        id: ShapeId,
        name: &str,
        variants: &[VariantShape],
        token: Token,
    ) -> ReadResult<Progress> {
        let index = match (token, &variants[0].json_tag) {
            (Token::Object, Some(tag)) => self.read_tag(cx, tag, name, variants)?,
            (_, Some(tag)) => return unexpected(cx, &format!("an object with the tag `{}`", excerpt(tag)), token),
            (Token::Text(constructor), None) => {
                let index = find_variant(cx, name, variants, constructor)?;
                if !variants[index].fields.is_empty() {
                    return unexpected(cx, &format!("{{\"{}\": …}}", excerpt(variants[index].json_name())), token);
                }
                cx.memory().drop(constructor);
                return Ok(Progress::Done(wrap(cx, variants[index].repr, index as u32, 0)?));
            }
            (Token::Object, None) => {
                if !self.lexer.has_member(cx, b'}', true)? {
                    return mismatch(format!("expected a constructor of {name}, found an empty object"));
                }
                let constructor = self.lexer.key(cx)?;
                let index = find_variant(cx, name, variants, constructor)?;
                cx.memory().drop(constructor);
                self.open_fields(cx, &variants[index])?;
                index
            }
            (_, None) => return unexpected(cx, &format!("a constructor of {name}"), token),
        };
        Ok(Progress::Open(PartialValue::data(cx, id, variants, index)?))
    }

    /// Reads what comes between the name of a constructor without a tag and its first field.
    fn open_fields(&mut self, cx: &mut Context, variant: &VariantShape) -> ReadResult<()> {
        let (count, named) = (variant.fields.len(), variant.has_named_fields());
        if count == 1 && !named {
            return Ok(());
        }
        match (count, named, self.lexer.token(cx)?) {
            (0, _, Token::Null) | (_, true, Token::Object) | (2.., false, Token::Array) => Ok(()),
            (0, _, found) => unexpected(cx, "null", found),
            (_, true, found) => unexpected(cx, "an object", found),
            (_, false, found) => unexpected(cx, &format!("an array of {count} fields"), found),
        }
    }

    fn end_constructor(&mut self, cx: &mut Context) -> ReadResult<()> {
        if self.lexer.has_member(cx, b'}', false)? {
            mismatch("expected one constructor, found more".into())
        } else {
            Ok(())
        }
    }

    /// Just after a `{`, finds the variant that the object's tag names, and goes back to where its fields start.
    fn read_tag(&mut self, cx: &mut Context, tag: &str, name: &str, variants: &[VariantShape]) -> ReadResult<usize> {
        let start = self.lexer.position();
        if !self.brackets.seek(cx, &mut self.lexer, tag)? {
            return mismatch(format!("the tag `{}` is missing", excerpt(tag)));
        }
        let constructor = match self.lexer.token(cx)? {
            Token::Text(constructor) => constructor,
            found => return unexpected(cx, &format!("a string as the tag `{}`", excerpt(tag)), found),
        };
        let index = find_variant(cx, name, variants, constructor)?;
        cx.memory().drop(constructor);
        // A record that is the constructor's one field reads the `{` itself.
        self.lexer.jump(if variants[index].is_json_object() { start } else { start - 1 });
        Ok(index)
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

    #[inline(always)]
    fn advance_in_record(
        &mut self,
        cx: &mut Context,
        open: &mut PartialValue,
        style: Style,
        record: &VariantShape,
    ) -> ReadResult<Option<ShapeId>> {
        let (memory, fields) = (cx.memory(), &record.fields[..]);
        let mut first = open.members == 0;
        let mut expected = if first { 0 } else { open.part as usize + 1 };
        while self.lexer.has_member(cx, b'}', core::mem::take(&mut first))? {
            // Fields mostly come in declared order.
            let index = match fields.get(expected) {
                Some(field) if is_verbatim(field) && self.lexer.known_key(cx, field.json_name())? => expected,
                _ => match self.any_key(cx, record, expected)? {
                    Member::Field(index) => index,
                    Member::Tag if core::mem::replace(&mut open.has_tag, true) => {
                        return mismatch("the tag is given twice".into());
                    }
                    Member::Tag | Member::Unknown => {
                        skip_value(cx, &mut self.lexer)?;
                        continue;
                    }
                },
            };
            if open.given.contains(memory, fields.len(), index) {
                return mismatch(format!("the field `{}` is given twice", excerpt(fields[index].json_name())));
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
        if style != Style::Record && record.json_tag.is_none() {
            self.end_constructor(cx)?;
        }
        open.given.release(memory, fields.len());
        Ok(None)
    }

    /// Reads a key of the object for `record`, and finds what it stands for.
    #[inline(never)]
    fn any_key(&mut self, cx: &mut Context, record: &VariantShape, expected: usize) -> ReadResult<Member> {
        let memory = cx.memory();
        let mut tag = record.json_tag.as_deref();
        // A record that is the one field of a tagged constructor shares its object.
        if tag.is_none()
            && self.brackets.is_used()
            && let Some(top) = self.stack.depth(memory).checked_sub(1)
        {
            let outer = PartialValue::unpack(self.stack.get(memory, top));
            let constructor = variants(cx.shape(outer.shape)).get(outer.variant as usize);
            tag = constructor.filter(|it| !it.is_json_object()).and_then(|it| it.json_tag.as_deref());
        }
        self.lexer.with_key(cx, |cx, key| {
            Ok(match find_field(cx, &record.fields, expected, key.as_bytes())? {
                Some(index) => Member::Field(index),
                None if tag == Some(key) => Member::Tag,
                None => Member::Unknown,
            })
        })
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

/// Whether the name of a field needs no escapes in JSON, as an identifier does not.
#[inline(always)]
fn is_verbatim(field: &FieldShape) -> bool {
    field.renamed.as_ref().is_none_or(|name| unescaped_length(name.as_bytes()) == name.len())
}

/// Reads the string that names a constructor. If there is none of that name, it takes the string.
fn find_variant(cx: &mut Context, name: &str, variants: &[VariantShape], constructor: u64) -> ReadResult<usize> {
    let given = cx.memory().text(&constructor);
    for (index, variant) in variants.iter().enumerate() {
        cx.charge(1 + given.len() as u32 / 16)?;
        if same_bytes(variant.json_name().as_bytes(), given) {
            return Ok(index);
        }
    }
    // The names that the program declares would be no help.
    let is_renamed = variants.iter().any(|variant| variant.renamed.is_some());
    let expected = if is_renamed { one_of(variants) } else { format!("a constructor of {name}") };
    unexpected(cx, &expected, Token::Text(constructor))
}

/// The index of the field with this name. The search starts at `expected`, and wraps around.
#[inline(always)]
fn find_field(cx: &mut Context, fields: &[FieldShape], expected: usize, name: &[u8]) -> Fallible<Option<usize>> {
    for position in expected..expected + fields.len() {
        let index = position.checked_sub(fields.len()).unwrap_or(position);
        cx.charge(1 + name.len() as u32 / 16)?;
        if same_bytes(fields[index].json_name().as_bytes(), name) {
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
                return mismatch(format!("the field `{}` is missing", excerpt(field.json_name())));
            };
            let none = new_option(cx, field.shape, None)?;
            open.set_field(cx, record, index, none)?;
        }
    }
    Ok(open.value)
}
