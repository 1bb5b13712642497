//! Copying values out of a heap, so that other heaps can hold them read-only.
//!
//! This is Cheney's copying collection, into a vector. The roots' cells are copied first. A cursor then walks the
//! copies, and for each slot that points to a cell it appends that cell, unless it is there already, and points the
//! slot at it. With `pair = (xs, xs)` as the root, the copy is `pair` and then one `xs`, with no garbage between them.
//!
//! Each copy has the count [`FROZEN`], and the offset that it will have at the start of another region.

use alloc::vec::Vec;

use super::{Heap, layout::*};
use crate::{
    bytecode::value::{is_immediate, payload, tag, tagged},
    collections::HashMap,
};

/// Cells that refer only to each other.
#[derive(Default)]
pub(crate) struct Frozen {
    pub cells: Vec<u8>,
    /// For each copy, in order: the offsets of the original and of the copy.
    copies: Vec<(u32, u32)>,
    /// How many of the copies already point at copies.
    scanned: usize,
    /// The copy of each cell that may be met again.
    shared: HashMap<u32, u32>,
}

impl Frozen {
    /// Copies all that a value reaches, and gives the value that stands for it. The heap is only read.
    pub fn add(&mut self, heap: &Heap, value: u64) -> u64 {
        let (root, memory) = (self.forward(heap, value), heap.memory());
        while let Some(&(cell, copy)) = self.copies.get(self.scanned) {
            self.scanned += 1;
            for slot in memory.counted_slots(cell) {
                let part = self.forward(heap, memory.load(slot));
                self.cells[(slot - cell + copy - FIRST_CELL) as usize..][..8].copy_from_slice(&part.to_le_bytes());
            }
        }
        root
    }

    fn forward(&mut self, heap: &Heap, value: u64) -> u64 {
        if is_immediate(value) {
            return value;
        }
        let (cell, memory) = (payload(value), heap.memory());
        let copy = FIRST_CELL + self.cells.len() as u32;
        if !memory.is_unique(value) {
            let known = *self.shared.entry(cell).or_insert(copy);
            if known != copy {
                return tagged(tag(value), known);
            }
        }
        self.cells.extend(FROZEN.to_le_bytes());
        self.cells.extend_from_slice(heap.region.bytes(cell + DESCRIPTION..cell + memory.written_size(cell)));
        // A list's spare room holds what was there before, which must not leave with the copy.
        self.cells.resize((copy - FIRST_CELL + block_size(memory.description(cell))) as usize, 0);
        self.copies.push((cell, copy));
        tagged(tag(value), copy)
    }
}
