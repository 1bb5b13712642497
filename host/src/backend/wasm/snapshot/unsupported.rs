//! Memory images need Linux. Elsewhere there is none, and each instance loads its program.

use std::{io, ops::Range, sync::Arc};

use wasmtime::{Memory, Store};

pub enum MemoryImage {}

impl MemoryImage {
    pub fn new(_: &[u8], _: Range<usize>, _: &[Range<usize>]) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn frozen(&self) -> Range<usize> {
        match *self {}
    }
}

pub enum Mapping {}

impl Mapping {
    pub fn new<T>(image: &Arc<MemoryImage>, _: &mut Store<T>, _: Memory) -> io::Result<Self> {
        match **image {}
    }

    pub fn restore(&self, _: &mut [u8]) -> io::Result<()> {
        match *self {}
    }
}
