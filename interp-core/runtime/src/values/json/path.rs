//! Naming the place in a value where a conversion failed.
//!
//! No path is kept while all goes well. The frames on the reader's or the writer's stack already say which part of each
//! value it is in, and each becomes a segment, such as `.items` or `[2]`.

use alloc::{
    format,
    string::{String, ToString},
};
use core::fmt::{Display, Write};

use super::key::with_key_text;
use crate::{
    bytecode::{Shape, Style, VariantShape},
    execution::{Context, Fallible},
};

/// A longer path loses its middle.
const SEGMENTS: u32 = 16;
const NAME_LENGTH: usize = 40;
const LISTED_NAMES: usize = 8;

/// Such as `argument 1.items[2].price`, or without a root, `items[2].price`.
pub(super) struct JsonPath(String);

impl JsonPath {
    /// The message for `problem`. `segment` is asked to add each of the `depth` steps from `root`.
    pub(super) fn message(
        root: &dyn Display,
        depth: u32,
        segment: &mut dyn FnMut(&mut JsonPath, u32) -> Fallible<()>,
        problem: &str,
    ) -> Fallible<String> {
        let mut path = JsonPath(root.to_string());
        let head = depth.min(SEGMENTS / 2);
        let tail = depth.saturating_sub(SEGMENTS / 2).max(head);
        (0..head).try_for_each(|level| segment(&mut path, level))?;
        if head < tail {
            path.0.push('…');
        }
        (tail..depth).try_for_each(|level| segment(&mut path, level))?;
        Ok(if path.0.is_empty() { problem.into() } else { format!("{}: {problem}", path.0) })
    }

    pub(super) fn index(&mut self, index: i64) {
        let _ = write!(self.0, "[{index}]");
    }

    fn name(&mut self, name: &str) {
        let _ = write!(self.0, "{}{}", if self.0.is_empty() { "" } else { "." }, excerpt(name));
    }

    pub(super) fn key(&mut self, cx: &mut Context, shape: &Shape, key: u64) -> Fallible<()> {
        with_key_text(cx, shape, key, |_, text| {
            if matches!(shape, Shape::I32 | Shape::I64) {
                self.index(key as i64)
            } else {
                self.name(text)
            };
            Ok(())
        })
    }

    pub(super) fn field(&mut self, style: Style, variant: &VariantShape, field: u32) {
        if matches!(style, Style::Sum | Style::Result) && variant.json_tag.is_none() {
            self.name(variant.json_name());
        }
        if variant.has_named_fields() {
            self.name(variant.fields[field as usize].json_name());
        } else if variant.fields.len() > 1 {
            self.index(field.into());
        }
    }
}

/// The user's text, made fit for a line of a message.
pub(in crate::values) fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(NAME_LENGTH)];
    let printable = start.chars().map(|character| if character.is_control() { '\u{fffd}' } else { character });
    printable.chain((start.len() < text.len()).then_some('…')).collect()
}

/// Some of the user's names, in quotes, for a message.
pub(in crate::values) fn listing(mut names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for name in names.by_ref().take(LISTED_NAMES) {
        let _ = write!(text, "{}\"{}\"", if text.is_empty() { "" } else { ", " }, excerpt(name.as_ref()));
    }
    text + if names.next().is_some() { ", …" } else { "" }
}

pub(in crate::values) fn one_of(variants: &[VariantShape]) -> String {
    format!("one of {}", listing(variants.iter().map(VariantShape::json_name)))
}
