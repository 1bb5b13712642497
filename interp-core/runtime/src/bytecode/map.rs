//! What lowering and compiled code know of a map. `values/map` explains the rest.

use super::value::CellLayout;

pub const LAYOUT: CellLayout = CellLayout { slots: 5, counted: 4 };
/// The slot that holds the number of entries, and above it the number of holes before the first.
pub const LENGTH: u32 = 0;

/// The slots that hold lists.
#[derive(Clone, Copy)]
pub enum Column {
    Keys = 1,
    Values = 2,
    Hashes = 3,
    Table = 4,
}

/// The steps that mix a key's bits: each folds in their upper part, from this bit on, and multiplies by this factor.
pub const MIXING: [(u32, u64); 2] = [(32, 0x9e37_79b9_7f4a_7c15), (29, 0xd6e8_feb8_6659_fd93)];

/// With fewer entries than this, a lookup pays nothing for missing the processor's caches.
pub const CACHED_ENTRIES: u32 = 1 << 15;
