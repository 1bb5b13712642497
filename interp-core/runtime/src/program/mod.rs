//! A compiled and linked program, and the form in which it moves between sessions.

mod limits;
mod standalone;

use alloc::{string::String, vec::Vec};
use core::mem;

pub use limits::Limits;
use serde::{Deserialize, Serialize};
pub use standalone::{Passing, Standalone};

use crate::{
    bytecode::{DebugInfo, Entry, Image},
    source::{SourceMap, snippet::Style},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Program {
    pub image: Image,
    /// The functions that a host can start.
    pub entries: Vec<Entry>,
    /// What serves each of the image's externs. One that nothing reaches may have no link.
    pub links: Vec<Option<Linked>>,
    /// How its errors are rendered.
    pub style: Style,
}

/// What serves an extern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linked {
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
}

/// A compiled program, in two parts that only the same build of the evaluator can read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exported {
    /// All that a run needs. It is trusted: a native session must load only what a native session exported.
    #[serde(with = "crate::bytes")]
    pub code: Vec<u8>,
    /// Sources and locations, which are asked for only to write a trace.
    #[serde(with = "crate::bytes")]
    pub debug: Vec<u8>,
}

const DAMAGED: &str = "the exported program is damaged";

impl Program {
    pub fn export(&mut self, sources: &SourceMap) -> Result<Exported, String> {
        let info = mem::take(&mut self.image.debug);
        let (code, debug) = (postcard::to_allocvec(self), postcard::to_allocvec(&(&info, sources)));
        self.image.debug = info;
        code.and_then(|code| Ok(Exported { code, debug: debug? })).map_err(|_| String::from(DAMAGED))
    }

    /// Reads the `code` of an exported program.
    pub fn import(code: &[u8]) -> Result<Self, String> {
        postcard::from_bytes(code).map_err(|_| DAMAGED.into())
    }

    pub fn import_debug(&mut self, debug: &[u8]) -> Result<SourceMap, String> {
        let (info, sources): (DebugInfo, SourceMap) = postcard::from_bytes(debug).map_err(|_| DAMAGED)?;
        self.image.debug = info;
        Ok(sources)
    }
}
