//! Visiting the cells that values lead to, without knowing their types.

use alloc::vec;

use super::{Heap, layout::*};
use crate::{
    bytecode::value::{CellLayout, is_immediate, payload},
    collections::HashSet,
};

impl Heap {
    /// Calls `visit` with the layout and the first slot of each record that `root` leads to. `seen` keeps the shared
    /// cells that were met, so that calls with the same set visit no cell twice.
    pub(crate) fn visit_records(&self, root: u64, seen: &mut HashSet<u32>, visit: &mut dyn FnMut(CellLayout, u64)) {
        let memory = self.memory();
        let mut unvisited = vec![];
        let mut reach = |value: u64| {
            let is_new = !is_immediate(value) && (memory.is_unique(value) || seen.insert(payload(value)));
            is_new.then(|| payload(value))
        };
        unvisited.extend(reach(root));
        while let Some(cell) = unvisited.pop() {
            let description = memory.description(cell);
            if description < FREE {
                visit(CellLayout::from_word(description), memory.load(cell + SLOTS));
            }
            unvisited.extend(memory.counted_slots(cell).filter_map(|slot| reach(memory.load(slot))));
        }
    }
}
