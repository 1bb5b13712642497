//! What the host and the run-time library of a standalone module agree on.

use alloc::string::String;

use serde::{Deserialize, Serialize};

use super::{Exported, Limits, Portable, Program};
use crate::{
    bytecode::Shape,
    source::{SourceMap, snippet::Style},
};

/// The data of a standalone module. It is embedded as postcard.
#[derive(Serialize, Deserialize)]
pub struct Standalone {
    /// Its one entry is `main`. Its externs that have no link are the module's imports.
    pub program: Program,
    /// The files that a trace may quote.
    pub sources: SourceMap,
    pub limits: Limits,
    /// The time limit, in nanoseconds.
    pub time: Option<u64>,
}

impl Standalone {
    pub fn new(exported: &Exported, limits: Limits, time: Option<u64>) -> Result<Self, String> {
        let Portable { program, sources, .. } = Portable::read(&exported.0)?;
        let (mut program, mut sources) = (program.into_owned(), sources.into_owned());
        program.style = Style::Plain;
        sources.keep_files_of(program.image.debug.sites.iter().filter(|site| !site.standard).map(|site| site.span));
        Ok(Standalone { program, sources, limits, time })
    }
}

/// How a value passes to or from an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Nothing,
    Bool,
    I32,
    I64,
    F32,
    F64,
    /// As UTF-8 in memory.
    Text,
    /// As JSON text in memory.
    Json,
}

impl Passing {
    pub fn of(shape: &Shape) -> Self {
        match shape {
            Shape::Unit => Passing::Nothing,
            Shape::Bool => Passing::Bool,
            Shape::I32 | Shape::Handle { .. } => Passing::I32,
            Shape::I64 => Passing::I64,
            Shape::F32 => Passing::F32,
            Shape::F64 => Passing::F64,
            Shape::String => Passing::Text,
            Shape::Decimal | Shape::Date | Shape::Time => Passing::Json,
            Shape::Function | Shape::List { .. } | Shape::Map { .. } | Shape::Data { .. } => Passing::Json,
        }
    }
}
