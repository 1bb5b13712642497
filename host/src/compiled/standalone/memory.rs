//! The memory of a standalone module: the runtime's pages, the program's data, the region, and spare pages.
//!
//! All are declared at the start, because Node 20 may crash in the WASI call that follows a large memory's growth.

use std::ops::Range;

use ephapax_runtime::heap::Heap;
use wasm_encoder::{BlockType, Function, ValType};

use super::parse::Parsed;

const PAGE: u64 = 1 << 16;
/// What the runtime's allocator gets for buffers and traces, and for decoding each byte of the data.
const SPARE: u64 = 4 << 20;
const SPARE_PER_BYTE: u64 = 8;

pub struct Layout {
    pub data: u64,
    pub region: u64,
    pub region_size: u32,
    /// In pages. They end the initial memory.
    pub spare: Range<u64>,
}

impl Layout {
    pub fn new(runtime: &Parsed, data_size: u64, memory_limit: u64) -> Self {
        let (data, region_size) = (runtime.pages * PAGE, Heap::size_for(memory_limit));
        let region = data + data_size.next_multiple_of(PAGE);
        let first = (region + u64::from(region_size)).div_ceil(PAGE);
        let spare = first..first + (SPARE + SPARE_PER_BYTE * data_size).div_ceil(PAGE);
        Layout { data, region, region_size, spare }
    }

    /// Stands in for `memory.grow`, and hands out spare pages while they last. The global `next` holds the first.
    pub fn grow(&self, next: u32) -> Function {
        let (wanted, end) = (0, 1);
        let mut grow = Function::new([(1, ValType::I32)]);
        let code = &mut grow.instructions();
        code.global_get(next).local_get(wanted).i32_add().local_tee(end).i32_const(self.spare.end as i32).i32_le_u();
        code.if_(BlockType::Result(ValType::I32)).global_get(next).local_get(end).global_set(next);
        code.else_().local_get(wanted).memory_grow(0).end().end();
        grow
    }
}
