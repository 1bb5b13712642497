//! Reading the lists and strings that are not flat. `execution/rope.rs` makes them, and says why.
//!
//! A *node* is a list's cell that holds no items itself. A *view* stands for a run of the items of a flat list, its
//! *base*. A *branch* stands for two lists, one after the other. A string is flat or a view, so its bytes are contiguous.
//!
//! A node's [`LENGTH`] is zero, and its [`CAPACITY`] is its true length, negated. So every index is out of bounds and no
//! item has room: the checks that flat lists need anyway send a node to the slow path.

use super::{Memory, layout::*};
use crate::bytecode::value::{Storage, is_immediate};

/// A branch's first list, or a view's base.
pub(crate) const LEFT: u32 = ITEMS;
/// A branch's second list. In a view, an immediate.
pub(crate) const RIGHT: u32 = LEFT + 8;
/// The length of a branch's first list, or where a view starts in its base.
pub(crate) const POSITION: u32 = RIGHT + 8;
/// The most branches on a path from this node down.
pub(crate) const HEIGHT: u32 = POSITION + 4;
pub(crate) const NODE_SIZE: u32 = HEIGHT + 4;

impl Memory<'_> {
    #[inline(always)]
    pub(crate) fn is_flat(self, list: u64) -> bool {
        self.capacity(list) as i32 >= 0
    }

    /// Whether a list may be written in place: it is flat, and has one owner.
    #[inline(always)]
    pub(crate) fn is_writable(self, list: u64) -> bool {
        self.is_unique(list) && self.is_flat(list)
    }

    /// Zero for a *leaf*, which is a flat list or a view.
    #[inline(always)]
    pub(crate) fn height(self, list: u64) -> u32 {
        if self.is_flat(list) { 0 } else { self.load(self.cell(list) + HEIGHT) }
    }

    /// Lends a node's [`LEFT`] and [`RIGHT`], and gives its [`POSITION`].
    #[inline(always)]
    pub(crate) fn node_parts(self, node: u64) -> (u64, u64, u32) {
        debug_assert!(!self.is_flat(node), "a flat list is used as a node");
        let cell = self.cell(node);
        (self.load(cell + LEFT), self.load(cell + RIGHT), self.load(cell + POSITION))
    }

    /// The flat list that holds a leaf's items, and the index there of the first.
    #[inline(always)]
    pub(crate) fn base_of(self, leaf: u64) -> (u64, u32) {
        if self.is_flat(leaf) {
            return (leaf, 0);
        }
        let (base, mark, start) = self.node_parts(leaf);
        debug_assert!(is_immediate(mark), "a branch is used as a leaf");
        (base, start)
    }

    /// The leaf that holds an item, and the item's index in it.
    #[inline(always)]
    pub(crate) fn leaf_at(self, mut list: u64, mut index: u32) -> (u64, u32) {
        debug_assert!(index < self.length(list), "an item outside its list");
        while self.height(list) > 0 {
            let (left, right, middle) = self.node_parts(list);
            (list, index) = if index < middle { (left, index) } else { (right, index - middle) };
        }
        (list, index)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn node_item(self, node: u64, storage: Storage, index: u32) -> u64 {
        let (leaf, index) = self.leaf_at(node, index);
        let (base, start) = self.base_of(leaf);
        self.flat_item(base, storage, start + index)
    }
}
