//! Reading JSON as a value of a given shape.

use alloc::{format, string::String};

use super::{
    Boundary, NON_FINITE,
    dynamic::read_any,
    exact::{holds_integer, to_f32},
    lexer::{Fault, Lexer, Reading, Token},
    path::{Path, excerpt},
};
use crate::{
    bytecode::{
        Repr, Shape, ShapeId, Style, VariantShape,
        value::{Storage, tagged},
    },
    execution::{Context, Fallible},
    values::{
        map::Map,
        parts::{new_option, wrap},
        stack::{Stack, join, split},
    },
};

/// The value that JSON text describes. If the text does not fit the shape, the
/// [`Conversion`](crate::execution::Trap::Conversion) names the path from `root`, such as `argument 1`.
pub fn from_json(cx: &mut Context, shape: ShapeId, text: &str, boundary: Boundary, root: &str) -> Fallible<u64> {
    let mut reader = Reader { lexer: Lexer::new(text), boundary, stack: Stack::new() };
    let memory = cx.memory();
    let problem = match reader.read(cx, shape) {
        Ok(value) => {
            reader.stack.release(memory);
            return Ok(value);
        }
        Err(Fault::Trap(trap)) => return Err(trap),
        Err(Fault::Syntax(problem)) => format!("invalid JSON: {}", reader.lexer.locate(cx, problem)?),
        Err(Fault::Mismatch(problem)) => problem,
    };
    let segment = |path: &mut Path, level| {
        let open = Open::unpack(reader.stack.get(memory, level));
        match cx.shape(open.shape) {
            Shape::Data { style, variants, .. } => {
                path.field(*style, &variants[open.variant as usize], open.part as u32)
            }
            Shape::Map { key, .. } if *cx.shape(*key) == Shape::String => path.name(memory.str(&open.part)),
            _ => path.index(open.part as i64),
        }
    };
    Err(Path::error(root, reader.stack.depth(memory), segment, &problem))
}

/// A value that waits for its parts.
#[derive(Clone, Copy)]
struct Open {
    shape: ShapeId,
    variant: u32,
    /// The list or the map so far. For data, a list with two slots a field: whether it was read, and its value.
    parts: u64,
    /// The index or the key of the part that is being read.
    part: u64,
    /// The number of members that have been read.
    members: u32,
}

impl Open {
    fn pack(self) -> [u64; 4] {
        [join(self.shape.0, self.variant), self.parts, self.part, self.members.into()]
    }

    fn unpack([kind, parts, part, members]: [u64; 4]) -> Self {
        let (shape, variant) = split(kind);
        Open { shape: ShapeId(shape), variant, parts, part, members: members as u32 }
    }

    fn field(self, cx: &Context, index: usize) -> Option<u64> {
        let slot = |index: usize| cx.memory().item(self.parts, Storage::Whole, index as u32);
        (slot(2 * index) != 0).then(|| slot(2 * index + 1))
    }

    /// Takes the part that was being read.
    fn accept(&mut self, cx: &mut Context, part: u64) -> Fallible<()> {
        let memory = cx.memory();
        self.members += 1;
        match *cx.shape(self.shape) {
            Shape::List { storage, .. } => self.parts = cx.push(self.parts, storage, part)?,
            Shape::Map { key, key_storage, .. } => {
                self.parts = Map::at(memory, self.parts).insert(cx, key, self.part, part)?.slot;
                if key_storage == Storage::Counted {
                    memory.drop(self.part);
                }
            }
            _ => {
                memory.set_item(self.parts, Storage::Whole, 2 * self.part as u32, 1);
                memory.set_item(self.parts, Storage::Whole, 2 * self.part as u32 + 1, part);
            }
        }
        Ok(())
    }
}

enum Progress {
    Done(u64),
    Open(Open),
}

struct Reader<'text> {
    lexer: Lexer<'text>,
    boundary: Boundary,
    stack: Stack<4>,
}

fn mismatch<T>(problem: String) -> Reading<T> {
    Err(Fault::Mismatch(problem))
}

fn unexpected<T>(cx: &Context, expected: &str, found: Token) -> Reading<T> {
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

fn nearest_float(shape: &Shape, text: &str) -> Option<f64> {
    if *shape == Shape::F32 { text.parse::<f32>().ok().map(f64::from) } else { text.parse().ok() }
}

fn exact_float(shape: &Shape, text: &str, whole: bool) -> Option<f64> {
    let wide = text.parse().ok().filter(|&wide| !whole || holds_integer(wide, text))?;
    if *shape == Shape::F32 { to_f32(wide).map(f64::from) } else { Some(wide) }
}

impl Reader<'_> {
    fn read(&mut self, cx: &mut Context, shape: ShapeId) -> Reading<u64> {
        let mut progress = self.begin(cx, shape)?;
        loop {
            let mut open = match progress {
                Progress::Open(open) => open,
                Progress::Done(value) => {
                    let Some(mut open) = self.stack.pop(cx.memory()).map(Open::unpack) else {
                        return self.lexer.finish(cx).map(|()| value);
                    };
                    open.accept(cx, value)?;
                    open
                }
            };
            progress = match self.advance(cx, &mut open)? {
                Some(shape) => {
                    self.stack.push(cx, open.pack())?;
                    self.begin(cx, shape)?
                }
                None => Progress::Done(close(cx, open)?),
            };
        }
    }

    fn begin(&mut self, cx: &mut Context, id: ShapeId) -> Reading<Progress> {
        let (memory, shape, exact) = (cx.memory(), cx.shape(id), self.boundary.is_exact());
        let open = |variant, parts| Ok(Progress::Open(Open { shape: id, variant, parts, part: 0, members: 0 }));
        let open_data = |cx: &mut Context, variants: &[VariantShape], index: usize| {
            open(index as u32, cx.repeat_item(Storage::Whole, 0, 2 * variants[index].fields.len() as u32)?)
        };
        match shape {
            Shape::Data { style: Style::Json, variants, .. } => {
                return read_any(cx, &mut self.lexer, variants, exact).map(Progress::Done);
            }
            Shape::Data { style: Style::Option, variants, .. } if self.lexer.peek(cx)? != Some(b'n') => {
                return open_data(cx, variants, 1);
            }
            _ => {}
        }
        let token = self.lexer.token(cx)?;
        let is_extern = self.boundary == Boundary::Extern;
        let value = match (shape, token) {
            (Shape::Unit, Token::Null) => Some(0),
            (Shape::Bool, Token::Bool(truth)) => Some(truth.into()),
            (Shape::I32 | Shape::I64, Token::Number(text, true)) => integer(shape, text),
            (Shape::Handle { .. }, Token::Number(text, true)) if is_extern => integer(shape, text),
            (Shape::F32 | Shape::F64, Token::Number(text, whole)) => {
                let float = if exact { exact_float(shape, text, whole) } else { nearest_float(shape, text) };
                float.filter(|float| float.is_finite()).map(f64::to_bits)
            }
            (Shape::F32 | Shape::F64, Token::Text(name)) if is_extern => Some(memory.str(&name))
                .filter(|name| NON_FINITE.contains(name))
                .and_then(|name| nearest_float(shape, name))
                .map(f64::to_bits),
            (Shape::String, Token::Text(string)) => Some(string),
            (&Shape::List { storage, .. }, Token::Array) => return open(0, cx.new_list(storage, 0)?),
            (&Shape::Map { key_storage, value_storage, .. }, Token::Object) => {
                return open(0, Map::new(cx, key_storage, value_storage, 0)?.slot);
            }
            (Shape::Data { style: Style::Option, .. }, Token::Null) => Some(new_option(cx, id, None)?),
            (Shape::Data { style: Style::Record, variants, .. }, Token::Object)
            | (Shape::Data { style: Style::Tuple, variants, .. }, Token::Array) => return open_data(cx, variants, 0),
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
            Shape::List { .. } | Shape::Data { style: Style::Tuple, .. } => "an array",
            Shape::Map { .. } | Shape::Data { style: Style::Record, .. } => "an object",
            Shape::Data { name, .. } => &format!("a constructor of {name}"),
        };
        unexpected(cx, expected, token)
    }

    /// Reads up to the next part and gives its shape, or reads to the end.
    fn advance(&mut self, cx: &mut Context, open: &mut Open) -> Reading<Option<ShapeId>> {
        let (memory, first) = (cx.memory(), open.members == 0);
        open.part = open.members.into();
        match *cx.shape(open.shape) {
            Shape::List { item, .. } => Ok(self.lexer.has_member(cx, b']', first)?.then_some(item)),
            Shape::Map { key: key_shape, value, .. } => {
                if !self.lexer.has_member(cx, b'}', first)? {
                    return Ok(None);
                }
                let key = self.lexer.key(cx)?;
                open.part = match cx.shape(key_shape) {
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
                Ok(Some(value))
            }
            Shape::Data { style: Style::Record, ref variants, .. } => self.advance_in_record(cx, open, &variants[0]),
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
                Ok(field.map(|field| field.shape))
            }
            _ => Ok(None),
        }
    }

    fn advance_in_record(
        &mut self,
        cx: &mut Context,
        open: &mut Open,
        record: &VariantShape,
    ) -> Reading<Option<ShapeId>> {
        let (memory, fields) = (cx.memory(), &record.fields);
        let mut first = open.members == 0;
        while self.lexer.has_member(cx, b'}', core::mem::take(&mut first))? {
            let key = self.lexer.key(cx)?;
            // Fields mostly come in declared order.
            let mut indices = (open.members as usize..fields.len()).chain(0..open.members as usize);
            let found = indices.find(|&index| fields[index].name == memory.str(&key));
            cx.charge((fields.len() - indices.count()) as u32)?;
            memory.drop(key);
            match found {
                None => memory.drop(read_any(cx, &mut self.lexer, &[], false)?),
                Some(index) if open.field(cx, index).is_some() => {
                    return mismatch(format!("the field `{}` is given twice", fields[index].name));
                }
                Some(index) => {
                    open.part = index as u64;
                    return Ok(Some(fields[index].shape));
                }
            }
        }
        Ok(None)
    }
}

fn find_variant(cx: &mut Context, name: &str, variants: &[VariantShape], constructor: u64) -> Reading<usize> {
    match variants.iter().position(|variant| variant.name == cx.memory().str(&constructor)) {
        Some(index) => Ok(cx.charge(index as u32).map(|()| index)?),
        None => unexpected(cx, &format!("a constructor of {name}"), Token::Text(constructor)),
    }
}

/// Makes the value, once all of its parts are read.
fn close(cx: &mut Context, open: Open) -> Reading<u64> {
    let Shape::Data { variants, .. } = cx.shape(open.shape) else { return Ok(open.parts) };
    let (memory, variant) = (cx.memory(), &variants[open.variant as usize]);
    cx.charge(4 * variant.fields.len() as u32)?;
    let field = |cx: &mut Context, index: usize| {
        let field = &variant.fields[index];
        match (open.field(cx, index), cx.shape(field.shape)) {
            (Some(value), _) => Ok(value),
            (None, Shape::Data { style: Style::Option, .. }) => Ok(new_option(cx, field.shape, None)?),
            (None, _) => mismatch(format!("the field `{}` is missing", field.name)),
        }
    };
    let value = if let Repr::Cell(layout) = variant.repr {
        let cell = cx.new_record(layout)?;
        for (index, shape) in variant.fields.iter().enumerate() {
            memory.set_field(cell, shape.slot.into(), field(cx, index)?);
        }
        tagged(variant.repr.tag(open.variant), cell)
    } else {
        let only = match variant.repr {
            Repr::Bare => 0,
            Repr::Pair => tagged(field(cx, 0)? as u32, field(cx, 1)? as u32),
            _ => field(cx, 0)?,
        };
        wrap(cx, variant.repr, open.variant, only)?
    };
    memory.drop(open.parts);
    Ok(value)
}
