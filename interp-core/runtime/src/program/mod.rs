//! A compiled and linked program, and the form in which it moves between sessions.

mod limits;
mod standalone;

use alloc::{borrow::Cow, string::String, vec::Vec};

pub use limits::Limits;
use serde::{Deserialize, Serialize};
pub use standalone::{Passing, Standalone};

use crate::{
    bytecode::{Entry, Image},
    source::{SourceMap, snippet::Style},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    pub image: Image,
    /// The functions that a host can start, in the order of their names.
    pub entries: Vec<Entry>,
    /// What serves each of the image's externs. One that nothing reaches may have no link.
    pub links: Vec<Option<ExternLink>>,
    /// How its errors are rendered.
    pub style: Style,
}

/// What serves an extern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExternLink {
    /// The host's function of this index.
    Host(u32),
    Standard(StandardExtern),
}

/// The externs that every program may declare, unless its host has its own. They do only what the library can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StandardExtern {
    PrintLine,
    ArgvCount,
    ArgvLength,
    /// Only the library can declare these. A session serves them, and elsewhere they do nothing.
    Task(TaskExtern),
}

/// The externs of `std/Task.eph`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskExtern {
    Enter,
    Leave,
    Ticket,
    Switch,
    Pass,
}

/// A program with its sources and constants, as bytes that only the same build of the evaluator can read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exported(#[serde(with = "crate::bytes")] pub Vec<u8>);

/// What an [`Exported`] holds. Reading it checks only the encoding.
#[derive(Serialize, Deserialize)]
pub struct Portable<'a> {
    pub program: Cow<'a, Program>,
    pub sources: Cow<'a, SourceMap>,
    /// The globals that are filled, and their values.
    pub(crate) constants: Vec<(u32, u64)>,
    /// The frozen cells of those values.
    #[serde(serialize_with = "crate::bytes::serialize")]
    pub(crate) cells: &'a [u8],
}

const DAMAGED: &str = "the exported program is damaged";

impl<'a> Portable<'a> {
    pub fn read(exported: &'a [u8]) -> Result<Self, String> {
        postcard::from_bytes(exported).map_err(|_| DAMAGED.into())
    }

    pub(crate) fn write(&self) -> Result<Exported, String> {
        postcard::to_allocvec(self).map(Exported).map_err(|_| DAMAGED.into())
    }
}

impl Program {
    /// The index of the entry of this name.
    pub fn find_entry(&self, name: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()
    }
}
