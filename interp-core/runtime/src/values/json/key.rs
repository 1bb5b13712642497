//! The keys of maps. JSON's keys are strings, so a map passes only if its keys each have one text.

use alloc::string::String;

use crate::{
    bytecode::{Shape, Style},
    execution::{Context, Fallible},
    values::{parts::variant_of, scalar},
};

pub(super) const BAD_KEY: &str =
    "only a map whose keys are strings, integers, dates, times or constructors without fields can pass as JSON";

pub(super) fn is_key(cx: &mut Context, shape: &Shape) -> Fallible<bool> {
    Ok(match shape {
        Shape::String | Shape::I32 | Shape::I64 | Shape::Date | Shape::Time => true,
        Shape::Data { style: Style::Sum, variants, .. } => {
            cx.charge(variants.len() as u32 / 4)?;
            variants.iter().all(|variant| variant.fields.is_empty())
        }
        _ => false,
    })
}

/// Lends the text of a key to `take`.
#[inline(always)]
pub(super) fn with_key_text<T>(
    cx: &mut Context,
    shape: &Shape,
    key: u64,
    take: impl FnOnce(&mut Context, &str) -> Fallible<T>,
) -> Fallible<T> {
    let (mut digits, mut written) = (itoa::Buffer::new(), String::new());
    let text = match shape {
        Shape::String => cx.memory().str(&key),
        Shape::I32 | Shape::I64 => digits.format(key as i64),
        Shape::Data { variants, .. } => variant_of(variants, key).json_name(),
        _ => {
            scalar::write(cx, shape, key, &mut written)?;
            &written
        }
    };
    take(cx, text)
}
