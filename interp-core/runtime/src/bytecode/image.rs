//! A lowered program. Every table only grows, so a session extends it and undoes an input by truncating it.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Callee, Shape, ShapeId};
use crate::{collections::index_type, source::Span};

index_type!(SiteId => Site);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Image {
    /// The functions, back to back: each a [`FunctionHeader`] and then its instructions.
    pub code: Vec<u32>,
    pub shapes: Vec<Shape>,
    /// String literals that are too long to be immediate.
    pub strings: Vec<String>,
    /// For each global, whether its value may be a cell. Globals hold constants, bindings and long literals.
    pub globals: Vec<bool>,
    pub externs: Vec<Extern>,
    pub debug: DebugInfo,
}

/// The words that open a function, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionHeader {
    /// Bytes of registers below the frame pointer, with those in which it builds arguments.
    pub frame_size: u32,
    /// The fuel that entering it costs.
    pub cost: u32,
    /// Its arguments arrive in its first registers.
    pub arity: u32,
    /// Its place among the image's functions.
    pub index: u32,
    /// The number of words of its instructions.
    pub length: u32,
}

impl FunctionHeader {
    pub const WORDS: usize = 5;

    pub fn to_words(self) -> [u32; Self::WORDS] {
        [self.frame_size, self.cost, self.arity, self.index, self.length]
    }

    #[inline(always)]
    pub fn from_words([frame_size, cost, arity, index, length]: [u32; Self::WORDS]) -> Self {
        Self { frame_size, cost, arity, index, length }
    }
}

/// A function that the host can start. It owns its arguments, and the host owns its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub callee: Callee,
    /// One for each register that the callee expects. `fn f()` has none.
    pub params: Vec<ShapeId>,
    /// The globals that hold its last arguments, if the host has given those once for all calls.
    pub bound: Vec<u32>,
    pub result: ShapeId,
    /// The indices of the externs that it can reach.
    pub externs: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extern {
    pub namespace: String,
    pub name: String,
    pub declared_by: Declarer,
    pub span: Span,
    /// `fn f()` has none.
    pub params: Vec<ExternParam>,
    pub result: ShapeId,
    /// Whether its host spells NaN and the infinities as bare words in JSON. Linking sets it.
    pub bare_floats: bool,
}

/// Whose source an `extern` block stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declarer {
    Program,
    Host,
    Library,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternParam {
    pub shape: ShapeId,
    /// Declared `&T`: the program keeps the handles in it.
    pub borrowed: bool,
}

/// What only traces and stepping need.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DebugInfo {
    pub names: Vec<String>,
    pub sites: Vec<Site>,
    /// Ascending code offsets, each with the site of the instructions from there to the next offset.
    pub locations: Vec<(u32, SiteId)>,
    /// For each `Mark`, the locals that its registers hold.
    pub marks: Vec<Vec<(String, ShapeId)>>,
}

impl DebugInfo {
    /// The site of the instruction at `offset`, and then of each call that it was inlined at.
    pub fn sites_at(&self, offset: u32) -> impl Iterator<Item = (SiteId, &Site)> {
        let before = &self.locations[..self.locations.partition_point(|&(start, _)| start <= offset)];
        let lookup = |id: SiteId| Some((id, self.sites.get(id.index())?));
        let innermost = before.last().and_then(|&(_, id)| lookup(id));
        core::iter::successors(innermost, move |(_, site)| lookup(site.inlined_at?)).take(self.sites.len())
    }

    /// The name of the function that the instruction at `offset` is part of.
    pub fn function_name(&self, offset: u32) -> Option<&str> {
        let (_, outermost) = self.sites_at(offset).last()?;
        self.names.get(outermost.function as usize).map(String::as_str)
    }
}

/// A place in the source, as one line of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub span: Span,
    /// The enclosing function, as an index into [`DebugInfo::names`].
    pub function: u32,
    /// Whether that function belongs to the standard library.
    pub standard: bool,
    /// The call that was replaced by this code.
    pub inlined_at: Option<SiteId>,
}
