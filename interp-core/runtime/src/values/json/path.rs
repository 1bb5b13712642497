//! Naming the place in a value where a conversion failed.
//!
//! No path is kept while all goes well. The frames on the reader's or the writer's stack already say which part of each
//! value it is in, and each becomes a segment, such as `.items` or `[2]`.

use alloc::{
    boxed::Box,
    format,
    string::{String, ToString},
};
use core::fmt::{Display, Write};

use crate::{
    bytecode::{Style, VariantShape},
    execution::Trap,
};

/// A longer path loses its middle.
const SEGMENTS: u32 = 16;
const NAME_LENGTH: usize = 40;

/// Such as `argument 1.items[2].price`.
pub(super) struct JsonPath(String);

impl JsonPath {
    /// The error for `problem`. `segment` is asked to add each of the `depth` steps from `root`.
    pub(super) fn error(
        root: &dyn Display,
        depth: u32,
        mut segment: impl FnMut(&mut JsonPath, u32),
        problem: &str,
    ) -> Box<Trap> {
        let mut path = JsonPath(root.to_string());
        let head = depth.min(SEGMENTS / 2);
        let tail = depth.saturating_sub(SEGMENTS / 2).max(head);
        (0..head).for_each(|level| segment(&mut path, level));
        if head < tail {
            path.0.push('…');
        }
        (tail..depth).for_each(|level| segment(&mut path, level));
        Trap::Conversion(format!("{}: {problem}", path.0)).boxed()
    }

    pub(super) fn index(&mut self, index: i64) {
        let _ = write!(self.0, "[{index}]");
    }

    pub(super) fn name(&mut self, name: &str) {
        let _ = write!(self.0, ".{}", excerpt(name));
    }

    pub(super) fn field(&mut self, style: Style, variant: &VariantShape, field: u32) {
        match style {
            Style::Record => self.name(&variant.fields[field as usize].name),
            Style::Tuple => self.index(field.into()),
            Style::Option | Style::Json | Style::Set | Style::Regex => {}
            Style::Sum | Style::Result => {
                self.name(&variant.name);
                if variant.fields.len() > 1 {
                    self.index(field.into());
                }
            }
        }
    }
}

/// The user's text, made fit for a line of a message.
pub(super) fn excerpt(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(NAME_LENGTH)];
    let printable = start.chars().map(|character| if character.is_control() { '\u{fffd}' } else { character });
    printable.chain((start.len() < text.len()).then_some('…')).collect()
}
