//! Types as the machine needs them, to show, compare, hash and convert values.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::value::{CellLayout, Storage};
use crate::collections::index_type;

index_type!(ShapeId => Shape);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
// A plain tag is quicker to match than one that hides in a field.
#[repr(u8)]
pub enum Shape {
    Unit,
    Bool,
    I32,
    I64,
    F32,
    F64,
    String,
    Function,
    Handle {
        name: String,
        linearity: Linearity,
    },
    List {
        item: ShapeId,
        storage: Storage,
    },
    Map {
        key: ShapeId,
        key_storage: Storage,
        value: ShapeId,
        value_storage: Storage,
    },
    /// Tuples, records and sums. A tuple has one variant and an empty name.
    Data {
        name: String,
        style: Style,
        variants: Vec<VariantShape>,
    },
    Decimal,
    Date,
    Time,
}

impl Shape {
    /// Whether a value of this shape may be a cell.
    pub fn is_counted(&self) -> bool {
        use Shape::*;
        matches!(self, String | Decimal | Time | Function | List { .. } | Map { .. } | Data { .. }) && !self.is_pair()
    }

    /// Whether it is data without a tag: see [`Repr::Pair`].
    #[inline]
    pub fn is_pair(&self) -> bool {
        matches!(self, Shape::Data { variants, .. } if matches!(variants[..], [VariantShape { repr: Repr::Pair, .. }]))
    }
}

/// How often a value of a declared type may be used: freely, at most once, or exactly once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Linearity {
    Unrestricted,
    Affine,
    Linear,
}

/// What decides how data is shown and converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Tuple,
    Record,
    Sum,
    Option,
    Result,
    Json,
    /// Its one field is a map whose values are `()`. The set and the map have the same slot.
    Set,
    /// Its one field is the pattern. The automaton beside that follows from it, so no walk needs to see it.
    Regex,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariantShape {
    pub name: String,
    pub repr: Repr,
    /// In declared order.
    pub fields: Vec<FieldShape>,
    /// Its name in JSON and CSV, if that is another.
    pub renamed: Option<String>,
    /// The key under which an object names it, if its type has one.
    pub json_tag: Option<String>,
}

impl VariantShape {
    #[inline(always)]
    pub fn json_name(&self) -> &str {
        self.renamed.as_ref().unwrap_or(&self.name)
    }

    /// Whether a constructor's own fields are the members of an object. With a tag, one may also hold a record.
    #[inline(always)]
    pub fn is_json_object(&self) -> bool {
        self.has_named_fields() || self.json_tag.is_some() && self.fields.is_empty()
    }

    pub fn has_named_fields(&self) -> bool {
        self.fields.first().is_some_and(|field| !field.name.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldShape {
    /// Empty unless it belongs to a record, or to a constructor with named fields.
    pub name: String,
    pub shape: ShapeId,
    /// Where a [`Repr::Cell`] keeps it.
    pub slot: u16,
    /// Its name in JSON and CSV, if that is another.
    pub renamed: Option<String>,
}

impl FieldShape {
    #[inline(always)]
    pub fn json_name(&self) -> &str {
        self.renamed.as_ref().unwrap_or(&self.name)
    }
}

/// Where a variant keeps its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Repr {
    /// It has none: an immediate with a zero payload.
    Bare,
    /// Its one field is a `()`, `Bool` or `I32`, and is the payload of an immediate.
    Packed,
    /// It is the only variant, and its two fields are each a `()`, `Bool` or `I32`. They fill the low and the high
    /// half of the slot, which therefore has no tag.
    Pair,
    /// Its one field is always a cell with tag zero, such as a list. The variant is that cell under its own tag.
    Retagged,
    Cell(CellLayout),
}

impl Repr {
    pub const fn is_cell(self) -> bool {
        matches!(self, Repr::Retagged | Repr::Cell(_))
    }

    /// The tag of the `index`-th variant of a type.
    pub const fn tag(self, index: u32) -> u32 {
        match self {
            Repr::Bare | Repr::Packed | Repr::Pair => super::value::immediate_tag(index),
            Repr::Retagged | Repr::Cell(_) => super::value::cell_tag(index),
        }
    }
}
