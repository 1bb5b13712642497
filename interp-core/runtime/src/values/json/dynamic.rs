//! Reading any JSON as the standard `Json` type.
//!
//! Finished values wait on one stack until their bracket closes, so each list or map is made once, at its final size.
//! In the middle of `[1, {"a": 2, "b": 3` the stack is
//!
//! ```text
//! mark, Int(1), mark, "a", Int(2), "b", Int(3)
//! ```
//!
//! and the `}` replaces the second mark and all that follows it by an `Object`. A mark remembers the bracket around it.

use alloc::format;

use super::{
    exact::holds_integer,
    lexer::{Lexer, ReadError, ReadResult, Token, finite_float},
    path::excerpt,
};
use crate::{
    bytecode::{
        ShapeId, VariantShape,
        value::{Storage, immediate_tag, payload, tag, tagged},
    },
    execution::{Context, Fallible, VACANT},
    values::{
        compare_strings,
        hash::hash_string,
        map::Map,
        parts::{new_result, variants, wrap},
    },
};

/// The constructors of `Json`, in declared order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonVariant {
    Null,
    Bool,
    Int,
    Float,
    Text,
    Array,
    Object,
}

/// `Json.parse`. `result` is the shape of `Result<Json, String>`.
pub(crate) fn parse(cx: &mut Context, result: ShapeId, text: u64) -> Fallible<u64> {
    let json = variants(cx.shape(variants(cx.shape(result))[0].fields[0].shape));
    let memory = cx.memory();
    let mut lexer = Lexer::new(memory.str(&text));
    let read = read_any(cx, &mut lexer, json, false).and_then(|value| {
        lexer.finish(cx).inspect_err(|fault| drop_unless_trap(cx, fault, value))?;
        Ok(value)
    });
    let outcome = match read {
        Ok(value) => Ok(value),
        Err(ReadError::Trap(trap)) => return Err(trap),
        Err(ReadError::Syntax(problem)) => {
            Err(lexer.locate(cx, problem).and_then(|message| cx.new_string(&message))?)
        }
        Err(ReadError::Mismatch(message)) => Err(cx.new_string(&message)?),
    };
    new_result(cx, result, outcome)
}

fn drop_unless_trap(cx: &Context, fault: &ReadError, value: u64) {
    if fault.is_recoverable() {
        cx.memory().drop(value);
    }
}

/// Reads one value. `json` is the variants of `Json`. If `exact`, an
/// integer that fits neither an `I64` nor an `F64` is refused.
pub(super) fn read_any(cx: &mut Context, lexer: &mut Lexer, json: &[VariantShape], exact: bool) -> ReadResult<u64> {
    let mut reader =
        DynamicReader { json, exact, pending: cx.new_list(Storage::Counted, 30)?, templates: [VACANT; TEMPLATES] };
    let value = reader.read(cx, lexer);
    for scratch in reader.templates.into_iter().chain([reader.pending]) {
        match &value {
            Ok(_) => cx.memory().drop(scratch),
            Err(fault) => drop_unless_trap(cx, fault, scratch),
        }
    }
    value
}

const TEMPLATES: usize = 16;

struct DynamicReader<'a> {
    json: &'a [VariantShape],
    exact: bool,
    /// The members of the open arrays and objects. Before those of each is an immediate that holds, for the one
    /// around it, where its members start and whether it is an object.
    pending: u64,
    /// Recent objects. One with the same keys shares them, and so needs no hashing and half the memory.
    templates: [u64; TEMPLATES],
}

impl DynamicReader<'_> {
    fn read(&mut self, cx: &mut Context, lexer: &mut Lexer) -> ReadResult<u64> {
        let memory = cx.memory();
        let (mut start, mut in_object) = (0, false);
        loop {
            let mut value = if let Some(text) = lexer.plain_string(cx)? {
                let string = cx.new_string(text)?;
                self.wrap(cx, JsonVariant::Text, string)?
            } else if let Some(integer) = lexer.short_integer(cx, i64::MAX)? {
                self.wrap(cx, JsonVariant::Int, integer)?
            } else {
                match lexer.token(cx)? {
                    Token::Null => self.wrap(cx, JsonVariant::Null, 0)?,
                    Token::Bool(truth) => self.wrap(cx, JsonVariant::Bool, truth.into())?,
                    Token::Number(text, whole) => self.number(cx, text, whole)?,
                    Token::Text(string) => self.wrap(cx, JsonVariant::Text, string)?,
                    opening => {
                        let outer = tagged(immediate_tag(in_object.into()), start);
                        (start, in_object) = (memory.length(self.pending) + 1, matches!(opening, Token::Object));
                        outer
                    }
                }
            };
            loop {
                if start == 0 {
                    return Ok(value);
                }
                self.push(cx, value)?;
                let first = memory.length(self.pending) == start;
                if lexer.has_member(cx, if in_object { b'}' } else { b']' }, first)? {
                    break;
                }
                value = if in_object { self.close_object(cx, start)? } else { self.close_array(cx, start)? };
                let outer = self.member(cx, start - 1);
                memory.set_length(self.pending, start - 1);
                (start, in_object) = (payload(outer), tag(outer) == immediate_tag(1));
            }
            if in_object {
                let key = match lexer.plain_key(cx)? {
                    Some(key) => cx.new_string(key)?,
                    None => lexer.key(cx)?,
                };
                self.push(cx, key)?;
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, cx: &mut Context, value: u64) -> Fallible<()> {
        self.pending = cx.push(self.pending, Storage::Counted, value)?;
        Ok(())
    }

    #[inline(always)]
    fn member(&self, cx: &Context, index: u32) -> u64 {
        cx.memory().item(self.pending, Storage::Counted, index)
    }

    #[inline(always)]
    fn wrap(&self, cx: &mut Context, variant: JsonVariant, field: u64) -> Fallible<u64> {
        wrap(cx, self.json[variant as usize].repr, variant as u32, field)
    }

    fn number(&self, cx: &mut Context, text: &str, whole: bool) -> ReadResult<u64> {
        // Only a float can keep the sign of zero.
        if whole
            && !(self.exact && text == "-0")
            && let Ok(integer) = text.parse::<i64>()
        {
            return Ok(self.wrap(cx, JsonVariant::Int, integer as u64)?);
        }
        let float = finite_float(cx, text)?;
        if self.exact && whole && !holds_integer(float, text) {
            return Err(ReadError::Mismatch(format!("neither an I64 nor an F64 holds {}", excerpt(text))));
        }
        Ok(self.wrap(cx, JsonVariant::Float, float.to_bits())?)
    }

    /// Moves every `stride`-th pending member from `start` on into a list.
    fn gather(&self, cx: &mut Context, start: u32, stride: u32) -> Fallible<u64> {
        let memory = cx.memory();
        let count = (memory.length(self.pending) - start).div_ceil(stride);
        let list = cx.new_list(Storage::Counted, count.into())?;
        for index in 0..count {
            cx.charge(2)?;
            memory.set_item(list, Storage::Counted, index, self.member(cx, start + index * stride));
        }
        memory.set_length(list, count);
        Ok(list)
    }

    fn close_array(&self, cx: &mut Context, start: u32) -> Fallible<u64> {
        let list = self.gather(cx, start, 1)?;
        self.wrap(cx, JsonVariant::Array, list)
    }

    fn close_object(&mut self, cx: &mut Context, start: u32) -> Fallible<u64> {
        let memory = cx.memory();
        let count = (memory.length(self.pending) - start) / 2;
        let first_key = if count == 0 { 0 } else { hash_string(cx, self.member(cx, start))? };
        let bucket = first_key.wrapping_add(count) as usize % TEMPLATES;
        let template = self.templates[bucket];
        let map = if template != VACANT && self.has_keys_of(cx, Map::at(memory, template), start, count)? {
            let values = self.gather(cx, start + count.min(1), 2)?;
            Map::at(memory, template).with_values(cx, values)?
        } else {
            let mut map = Map::new(cx, Storage::Counted, Storage::Counted, count)?;
            for at in (0..count).map(|entry| start + 2 * entry) {
                map = map.insert_by_string(cx, self.member(cx, at), self.member(cx, at + 1))?;
            }
            memory.drop(core::mem::replace(&mut self.templates[bucket], memory.dup(map.slot)));
            map
        };
        (0..count).for_each(|entry| memory.drop(self.member(cx, start + 2 * entry)));
        self.wrap(cx, JsonVariant::Object, map.slot)
    }

    fn has_keys_of(&self, cx: &mut Context, template: Map, start: u32, count: u32) -> Fallible<bool> {
        if template.len() != count {
            return Ok(false);
        }
        for entry in 0..count {
            cx.charge(2)?;
            if compare_strings(cx, template.key(entry), self.member(cx, start + 2 * entry))?.is_ne() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
