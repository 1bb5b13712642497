//! A compiled and linked program, and the form in which it moves between sessions.

use alloc::{string::String, vec::Vec};
use core::mem;

use serde::{Deserialize, Serialize};

use super::{Exported, Linked, Served};
use crate::{
    bytecode::{DebugInfo, Entry, Image},
    diagnostic::Style,
    source::SourceMap,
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

const DAMAGED: &str = "the exported program is damaged";

impl Program {
    pub(super) fn export(&mut self, sources: &SourceMap) -> Served<Exported> {
        let info = mem::take(&mut self.image.debug);
        let (code, debug) = (postcard::to_allocvec(self), postcard::to_allocvec(&(&info, sources)));
        self.image.debug = info;
        code.and_then(|code| Ok(Exported { code, debug: debug? })).map_err(|_| String::from(DAMAGED))
    }

    /// Reads the `code` of an exported program.
    pub fn import(code: &[u8]) -> Served<Self> {
        postcard::from_bytes(code).map_err(|_| DAMAGED.into())
    }

    pub(super) fn import_debug(&mut self, debug: &[u8]) -> Served<SourceMap> {
        let (info, sources): (DebugInfo, SourceMap) = postcard::from_bytes(debug).map_err(|_| DAMAGED)?;
        self.image.debug = info;
        Ok(sources)
    }
}
