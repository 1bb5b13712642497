//! The memory of a standalone module: the runtime's pages, the program's data, the region, and the allocator's pages.
//!
//! # Node
//!
//! V8 counts a wasm memory as external memory. Once that has risen by 64 MiB since the last full collection, each
//! further rise, however small, advances a collection. Node's `fd_read` and `fd_write` report such a rise for their
//! scratch space, and wasm reaches them by V8's "fast API calls", in which the collector cannot walk the stack. So the
//! collection moves objects under the frames of the JavaScript that started the module, and Node crashes on its return.
//!
//! The cure is to have the collection over before the first such call. V8 collects at once, and at a safe place, if
//! external memory rises by more than half of its heap limit, which is at most 4 GiB by default. So under Node a module
//! whose memory is not small grows it past 2 GiB. That takes address space alone, as the pages stay untouched.

use ephapax_runtime::heap::Heap;
use wasm_encoder::{BlockType, Function, ValType};

use super::parse::ParsedModule;

const PAGE: u64 = 1 << 16;
/// What the runtime's allocator starts with for buffers and traces, and for decoding each byte of the data.
const SPARE: u64 = 4 << 20;
const SPARE_PER_BYTE: u64 = 8;

/// A memory of this many pages leaves half of V8's 64 MiB to the rest of the process.
const NO_COLLECTION: i32 = ((32 << 20) / PAGE) as i32;
const COLLECTION_AT_ONCE: i32 = ((2 << 30) / PAGE) as i32 + 1;

/// Where each part starts, in bytes.
pub struct MemoryMap {
    pub data: u64,
    pub region: u64,
    pub region_size: u32,
    pub first_allocator_page: u64,
    pub initial_pages: u64,
}

impl MemoryMap {
    pub fn new(runtime: &ParsedModule, data_size: u64, memory_limit: u64) -> Self {
        let (data, region_size) = (runtime.pages * PAGE, Heap::size_for(memory_limit));
        let region = data + data_size.next_multiple_of(PAGE);
        let first_allocator_page = (region + u64::from(region_size)).div_ceil(PAGE);
        let initial_pages = first_allocator_page + (SPARE + SPARE_PER_BYTE * data_size).div_ceil(PAGE);
        MemoryMap { data, region, region_size, first_allocator_page, initial_pages }
    }
}

/// Stands in for the allocator's `memory.grow`. It hands out pages in order, from the one in the global `next`, and
/// grows the memory only when they run out. So addresses stay below 2 GiB where they can, which JavaScript needs to see
/// them as positive. `_start` calls it with 0, for Node's sake.
pub fn grow(next: u32, runs_under_node: u32) -> Function {
    let (wanted, end) = (0, 1);
    let mut grow = Function::new([(1, ValType::I32)]);
    let code = &mut grow.instructions();

    code.global_get(next).local_get(wanted).i32_add().local_tee(end).memory_size(0).i32_gt_u().if_(BlockType::Empty);
    code.i32_const(-1).local_get(end).memory_size(0).i32_sub().memory_grow(0).i32_const(-1).i32_eq().br_if(1).drop();
    code.end();

    code.memory_size(0).i32_const(NO_COLLECTION).i32_gt_u().memory_size(0).i32_const(COLLECTION_AT_ONCE).i32_lt_u();
    code.i32_and().call(runs_under_node).i32_and().if_(BlockType::Empty);
    code.i32_const(COLLECTION_AT_ONCE).memory_size(0).i32_sub().memory_grow(0).drop();
    code.end();

    code.global_get(next).local_get(end).global_set(next).end();
    grow
}
