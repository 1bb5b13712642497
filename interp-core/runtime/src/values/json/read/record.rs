//! Reading the members of an object into the named fields of a record or a constructor.

use alloc::format;

use super::{TypedReader, mismatch};
use crate::{
    bytecode::{FieldShape, Shape, ShapeId, Style, VariantShape},
    execution::{Context, Fallible},
    values::{
        json::{lexer::ReadResult, partial::PartialValue, path::excerpt, skip::skip_value},
        parts::{new_option, variants},
        scan::{same_bytes, unescaped_length},
    },
};

/// What a key of a record's or a constructor's object stands for.
enum Member {
    Field(usize),
    Tag,
    Unknown,
}

impl TypedReader<'_> {
    #[inline(always)]
    pub(super) fn advance_in_record(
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
}

/// Whether the name of a field needs no escapes in JSON, as an identifier does not.
#[inline(always)]
fn is_verbatim(field: &FieldShape) -> bool {
    field.renamed.as_ref().is_none_or(|name| unescaped_length(name.as_bytes()) == name.len())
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
