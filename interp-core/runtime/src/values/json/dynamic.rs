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
//!
//! Most objects have the keys of one that came shortly before, and then share its list of keys and its hashes. So a key
//! that would need a cell waits as its place in the text, and becomes a string only if no such object is found.

use alloc::format;

use super::{
    exact::holds_integer,
    lexer::{Lexer, ReadError, ReadResult, Token, finite_float},
    path::excerpt,
};
use crate::{
    bytecode::{
        ShapeId, VariantShape,
        value::{INLINE_STRING_MAX, Storage, immediate_tag, is_immediate, payload, tag, tagged},
    },
    execution::{Context, Fallible, set_bits},
    values::{
        equal_strings,
        hash::hash_string,
        map::Map,
        parts::{new_result, variants, wrap},
        scan::same_bytes,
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
    let pending = cx.new_list(Storage::Counted, 30)?;
    let mut reader = DynamicReader { json, exact, text: lexer.text(), pending, templates: [0; TEMPLATES], filled: 0 };
    let value = reader.read(cx, lexer);
    if value.as_ref().err().is_none_or(ReadError::is_recoverable) {
        set_bits(reader.filled.into()).for_each(|bucket| cx.memory().drop(reader.templates[bucket]));
        cx.memory().drop(reader.pending);
    }
    value
}

const TEMPLATES: usize = 16;
/// An object of up to this many members is checked for a repeated key by comparing hashes with each other.
const FEW_MEMBERS: u32 = 64;

/// The low byte of a pending key that is a place in the text. It is that of no string. Its length follows, and its start
/// is the payload.
const IN_TEXT: u8 = 0xff;
const LONGEST_IN_TEXT: usize = 255;

struct DynamicReader<'a> {
    json: &'a [VariantShape],
    exact: bool,
    text: &'a str,
    /// The members of the open arrays and objects. Before those of each is an immediate that holds, for the one
    /// around it, where its members start and whether it is an object.
    pending: u64,
    /// Recent objects, by the size and the ends of their lists of keys.
    templates: [u64; TEMPLATES],
    /// A bit for each of the templates that there is.
    filled: u32,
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
                        (start, in_object) = (memory.flat_length(self.pending) + 1, matches!(opening, Token::Object));
                        outer
                    }
                }
            };
            loop {
                if start == 0 {
                    return Ok(value);
                }
                self.push(cx, value)?;
                let first = memory.flat_length(self.pending) == start;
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
                    Some(key) if (INLINE_STRING_MAX + 1..=LONGEST_IN_TEXT).contains(&key.len()) => {
                        let start = key.as_ptr().addr() - self.text.as_ptr().addr();
                        tagged((key.len() as u32) << 8 | u32::from(IN_TEXT), start as u32)
                    }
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
        cx.memory().flat_item(self.pending, Storage::Counted, index)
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

    /// Moves `count` pending members into a list: that at `start`, and every `stride`-th after it.
    #[inline(always)]
    fn gather(&self, cx: &mut Context, start: u32, stride: u32, count: u32) -> Fallible<u64> {
        let (memory, list) = (cx.memory(), cx.new_list(Storage::Counted, count.into())?);
        for index in 0..count {
            cx.charge(2)?;
            memory.set_item(list, Storage::Counted, index, self.member(cx, start + index * stride));
        }
        memory.set_length(list, count);
        Ok(list)
    }

    fn close_array(&self, cx: &mut Context, start: u32) -> Fallible<u64> {
        let list = self.gather(cx, start, 1, cx.memory().flat_length(self.pending) - start)?;
        self.wrap(cx, JsonVariant::Array, list)
    }

    /// The text of a pending key, if it is a place in the text.
    #[inline(always)]
    fn in_text(&self, key: u64) -> Option<&str> {
        let (start, length) = (payload(key) as usize, tag(key) as usize >> 8);
        (key as u8 == IN_TEXT).then(|| self.text.get(start..start + length)).flatten()
    }

    fn close_object(&mut self, cx: &mut Context, start: u32) -> Fallible<u64> {
        let memory = cx.memory();
        let count = (memory.flat_length(self.pending) - start) / 2;
        // The low half of an immediate has the length of a key, and for a short one its first letters.
        let trait_of = |at| Some(self.member(cx, at)).filter(|&key| is_immediate(key)).map_or(0, tag);
        let traits = if count == 0 { 0 } else { trait_of(start) ^ trait_of(start + 2 * count - 2).rotate_left(13) };
        let bucket = (traits.wrapping_add(count).wrapping_mul(0x9e37_79b9) >> (32 - TEMPLATES.ilog2())) as usize;
        let (template, is_filled) = (Map::at(memory, self.templates[bucket]), self.filled >> bucket & 1 != 0);
        let map = if is_filled && self.has_keys_of(cx, template, start, count)? {
            (0..count).for_each(|entry| memory.drop(self.member(cx, start + 2 * entry)));
            let values = self.gather(cx, start + 1, 2, count)?;
            template.with_values(cx, values)?.slot
        } else {
            let map = self.new_map(cx, start, count)?;
            if is_filled {
                memory.drop(template.slot);
            }
            (self.templates[bucket], self.filled) = (memory.dup(map), self.filled | 1 << bucket);
            map
        };
        self.wrap(cx, JsonVariant::Object, map)
    }

    #[inline(always)]
    fn has_keys_of(&self, cx: &mut Context, template: Map, start: u32, count: u32) -> Fallible<bool> {
        if template.len() != count {
            return Ok(false);
        }
        for entry in 0..count {
            cx.charge(2)?;
            let (known, key) = (template.key(entry), self.member(cx, start + 2 * entry));
            let is_same = match self.in_text(key) {
                Some(text) => same_bytes(cx.memory().text(&known), text.as_bytes()),
                None => equal_strings(cx, known, key)?,
            };
            if !is_same {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Moves pending keys and values into a map that has keys of its own.
    #[inline(never)]
    fn new_map(&self, cx: &mut Context, start: u32, count: u32) -> Fallible<u64> {
        let memory = cx.memory();
        let (keys, values) = (self.gather(cx, start, 2, count)?, self.gather(cx, start + 1, 2, count)?);
        let hashes = cx.new_list(Storage::Half, count.into())?;
        // One bit for each hash so far spares most of the comparisons.
        let (mut seen, mut are_distinct) = (0u64, count <= FEW_MEMBERS);
        for entry in 0..count {
            cx.charge(4)?;
            let mut key = memory.flat_item(keys, Storage::Counted, entry);
            if let Some(text) = self.in_text(key) {
                key = cx.new_string(text)?;
                memory.set_item(keys, Storage::Counted, entry, key);
            }
            if are_distinct {
                let hash = hash_string(cx, key)?;
                let is_other = |earlier| memory.flat_item(hashes, Storage::Half, earlier) as u32 != hash;
                are_distinct = seen >> (hash % 64) & 1 == 0 || (0..entry).all(is_other);
                seen |= 1 << (hash % 64);
                memory.set_item(hashes, Storage::Half, entry, hash.into());
            }
        }
        if are_distinct {
            memory.set_length(hashes, count);
            return Ok(Map::of_distinct(cx, keys, values, hashes)?.slot);
        }
        let mut map = Map::new(cx, Storage::Counted, Storage::Counted, count)?;
        for entry in 0..count {
            let [key, value] = [keys, values].map(|list| memory.flat_item(list, Storage::Counted, entry));
            map = map.insert_by_string(cx, key, value)?;
        }
        memory.set_length(values, 0);
        [keys, values, hashes].into_iter().for_each(|list| memory.destroy_if_last(list));
        Ok(map.slot)
    }
}
