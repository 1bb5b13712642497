//! Lists that share their items with other versions, for when a copy would cost too much (see `allowance.rs`).
//!
//! A *rope* is a binary tree whose leaves are flat lists and views (see `heap/node.rs`). It is balanced as an AVL tree
//! is: the heights of a branch's two sides differ by at most one. A flat list is a rope already, so nothing is ever
//! converted, and the old version, which may be frozen, is only read. Setting item 500 of a shared `xs` gives:
//!
//! ```text
//!                 branch
//!          branch        view of xs[512..1000]
//! view of xs[0..480]   a copy of xs[480..512], with the new item
//! ```
//!
//! Each change takes the tree apart along the path to one leaf, replaces that leaf, and joins the parts again. Branches
//! on the path that have one owner are freed and at once reused; all that is off the path is shared.
//!
//! The root alone may be lopsided, with a *tail* as its right side: a flat list that takes the pushed items, and joins the
//! tree when it is full. So most pushes copy one branch and a few items, however high the rope is.

use core::ops::Range;

use super::{Context, Fallible};
use crate::{
    bytecode::value::{CellLayout, is_immediate, payload, tag, tagged},
    heap::{Memory, layout::*, node::*},
};

/// The most items that a change copies.
const LEAF_ITEMS: u32 = 32;
/// The fuel for the part of a change that does not depend on the height: the slow path, and remaking a leaf.
const CHANGE_FUEL: u32 = 24;
/// Stands for a rope without items, since no node is empty. It also ends a [`Siblings`], and marks a view.
pub(super) const NOTHING: u64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}

impl Side {
    /// Turns `(left, right)` into `(the one on this side, the other)`, and back.
    fn first(self, (a, b): (u64, u64)) -> (u64, u64) {
        if self == Side::Left { (a, b) } else { (b, a) }
    }
}

/// What hung beside the path down a rope, lowest first: a linked list of records, each tagged with the side that the
/// path took.
struct Siblings(u64);

impl Siblings {
    const LINK: CellLayout = CellLayout { slots: 2, counted: 2 };

    /// Takes a branch, keeps one of its sides, and gives the other.
    #[inline(never)]
    fn descend(&mut self, cx: &mut Context, branch: u64, side: Side) -> Fallible<u64> {
        let (child, sibling) = side.first(cx.open(branch));
        cx.charge(1)?;
        let link = cx.new_record(Self::LINK)?;
        cx.memory().set_field(link, 0, sibling);
        cx.memory().set_field(link, 1, self.0);
        self.0 = tagged(2 * side as u32, link);
        Ok(child)
    }

    /// Takes a rope apart down to the leaf that holds an item. Gives that leaf too, and the item's index in it.
    #[inline(never)]
    fn of_item(cx: &mut Context, mut rope: u64, mut index: u32) -> Fallible<(Self, u64, u32)> {
        cx.charge(CHANGE_FUEL)?;
        let mut siblings = Siblings(NOTHING);
        while cx.memory().height(rope) > 0 {
            let (.., middle) = cx.memory().node_parts(rope);
            let side = if index < middle { Side::Left } else { Side::Right };
            index -= if index < middle { 0 } else { middle };
            rope = siblings.descend(cx, rope, side)?;
        }
        Ok((siblings, rope, index))
    }

    #[inline(never)]
    fn pop(&mut self, cx: &Context) -> Option<(Side, u64)> {
        let (memory, link) = (cx.memory(), self.0);
        if is_immediate(link) {
            return None;
        }
        let sibling = memory.field(link, 0);
        self.0 = memory.field(link, 1);
        memory.free_sized(payload(link), record_size(Self::LINK));
        Some((if tag(link) == 0 { Side::Left } else { Side::Right }, sibling))
    }

    /// Puts `rope` where the leaf was. With `cut`, it leaves out all that is on that side of it.
    #[inline(never)]
    fn rejoin(mut self, cx: &mut Context, mut rope: u64, cut: Option<Side>) -> Fallible<u64> {
        while let Some((side, sibling)) = self.pop(cx) {
            if cut.is_some_and(|cut| cut != side) {
                cx.memory().destroy_if_last(sibling);
            } else {
                let (left, right) = side.first((rope, sibling));
                rope = cx.join_ropes(left, right)?;
            }
        }
        Ok(rope)
    }
}

impl Memory<'_> {
    fn is_lopsided(self, rope: u64) -> bool {
        self.height(rope) > 1 && {
            let (left, right, _) = self.node_parts(rope);
            self.height(left).abs_diff(self.height(right)) > 1
        }
    }
}

impl Context<'_> {
    /// Takes `left` and `right` into a node.
    #[inline(never)]
    pub(super) fn new_node(&mut self, left: u64, right: u64, position: u32, length: u32) -> Fallible<u64> {
        self.charge(1)?;
        let (cell, memory) = (self.allocate(NODE_SIZE)?, self.memory());
        let height = if is_immediate(right) { 0 } else { 1 + memory.height(left).max(memory.height(right)) };
        debug_assert!(height == 0 || !memory.is_lopsided(left) && !memory.is_lopsided(right), "a lopsided rope");
        debug_assert!((1..=MAX_REGION).contains(&length), "a node is empty or too long");
        memory.store(cell, list_header(memory.storage(left), NODE_SIZE));
        memory.store(cell + LENGTH, 0u32);
        memory.store(cell + CAPACITY, length.wrapping_neg());
        memory.store(cell + LEFT, left);
        memory.store(cell + RIGHT, right);
        memory.store(cell + POSITION, position);
        memory.store(cell + HEIGHT, height);
        Ok(tagged(0, cell))
    }

    /// Reads a leaf, and gives some of its items without copying them.
    #[inline(never)]
    pub(super) fn view(&mut self, leaf: u64, items: Range<u32>) -> Fallible<u64> {
        let memory = self.memory();
        if items.is_empty() {
            return Ok(NOTHING);
        }
        let (base, start) = memory.base_of(leaf);
        let mark = if base == leaf { NOTHING } else { memory.node_parts(leaf).1 };
        self.new_node(memory.dup(base), mark, start + items.start, items.end - items.start)
    }

    /// Takes two ropes into a branch, which has the first on `side`.
    #[inline(never)]
    fn branch(&mut self, side: Side, first: u64, second: u64) -> Fallible<u64> {
        let (left, right) = side.first((first, second));
        let middle = self.memory().length(left);
        self.new_node(left, right, middle, middle + self.memory().length(right))
    }

    /// Takes a branch, and gives its two sides.
    #[inline(never)]
    fn open(&mut self, branch: u64) -> (u64, u64) {
        let memory = self.memory();
        let (left, right, _) = memory.node_parts(branch);
        if memory.drop_if_shared(branch) {
            return (memory.dup(left), memory.dup(right));
        }
        memory.free_sized(payload(branch), NODE_SIZE);
        (left, right)
    }

    /// Takes two ropes and joins them, in as many steps as their heights differ.
    #[inline(never)]
    fn join_ropes(&mut self, left: u64, right: u64) -> Fallible<u64> {
        if left == NOTHING || right == NOTHING {
            return Ok(if left == NOTHING { right } else { left });
        }
        let memory = self.memory();
        let (outer, inner) = if memory.height(left) < memory.height(right) {
            (Side::Right, Side::Left)
        } else {
            (Side::Left, Side::Right)
        };
        let ((mut tall, short), mut siblings) = (outer.first((left, right)), Siblings(NOTHING));
        while memory.height(tall) > memory.height(short) + 1 {
            tall = siblings.descend(self, tall, inner)?;
        }
        let mut rope = self.branch(outer, tall, short)?;
        while let Some((_, mut sibling)) = siblings.pop(self) {
            // What has grown too high hands its nearer part to the sibling: a single or a double rotation.
            if memory.height(rope) > memory.height(sibling) + 1 {
                let (mut near, mut far) = outer.first(self.open(rope));
                if memory.height(near) > memory.height(far) {
                    let middle;
                    (near, middle) = outer.first(self.open(near));
                    far = self.branch(outer, middle, far)?;
                }
                (sibling, rope) = (self.branch(outer, sibling, near)?, far);
            }
            rope = self.branch(outer, sibling, rope)?;
        }
        Ok(rope)
    }

    /// Takes a rope, and gives one whose root is balanced too.
    fn balance(&mut self, rope: u64) -> Fallible<u64> {
        if !self.memory().is_lopsided(rope) {
            return Ok(rope);
        }
        let (body, tail) = self.open(rope);
        self.join_ropes(body, tail)
    }

    /// Takes a list that is not empty and an item, and appends it to the tail.
    pub(super) fn push_to_rope(&mut self, rope: u64, item: u64) -> Fallible<u64> {
        let memory = self.memory();
        let storage = memory.storage(rope);
        self.check_length(storage, memory.length(rope) + 1)?;
        self.charge(CHANGE_FUEL / 2)?;
        // A tail with one owner grows as any flat list does, so a queue stays one branch high.
        let has_room = |tail| {
            memory.is_flat(tail)
                && (memory.length(tail) < LEAF_ITEMS || memory.is_unique(rope) && memory.is_unique(tail))
        };
        let (body, tail) = if memory.height(rope) > 0 && has_room(memory.node_parts(rope).1) {
            let (body, tail) = self.open(rope);
            (body, self.reserve(tail, 1)?)
        } else {
            (self.balance(rope)?, self.new_list(storage, 1)?)
        };
        memory.try_push(tail, storage, item);
        self.branch(Side::Left, body, tail)
    }

    /// Takes a list and an item for one of its indices.
    pub(super) fn set_in_rope(&mut self, rope: u64, index: u32, item: u64) -> Fallible<u64> {
        let ((siblings, leaf, index), memory) = (Siblings::of_item(self, rope, index)?, self.memory());
        let (length, start) = (memory.length(leaf), index - index % LEAF_ITEMS);
        let end = length.min(start + LEAF_ITEMS);
        let (before, after) = (self.view(leaf, 0..start)?, self.view(leaf, end..length)?);
        let copy = self.copy_items(leaf, start..end, 0)?;
        memory.destroy_if_last(leaf);
        memory.replace_item(copy, index - start, item);
        let front = self.join_ropes(before, copy)?;
        let whole = self.join_ropes(front, after)?;
        siblings.rejoin(self, whole, None)
    }

    /// Takes a list, and gives some of its items, at least one.
    pub(crate) fn slice_rope(&mut self, mut rope: u64, items: Range<u32>) -> Fallible<u64> {
        let memory = self.memory();
        let ends = [(Side::Right, items.end - 1, memory.length(rope) - 1), (Side::Left, items.start, 0)];
        for (cut, outermost, _) in ends.into_iter().filter(|(_, outermost, edge)| outermost != edge) {
            let (siblings, leaf, index) = Siblings::of_item(self, rope, outermost)?;
            let kept = self.view(leaf, if cut == Side::Left { index..memory.length(leaf) } else { 0..index + 1 })?;
            memory.destroy_if_last(leaf);
            rope = siblings.rejoin(self, kept, Some(cut))?;
        }
        Ok(rope)
    }

    /// Takes two lists that are not empty, and joins them. A short one merges with the leaf beside it if that has room.
    #[inline(never)]
    pub(super) fn concat_ropes(&mut self, left: u64, right: u64) -> Fallible<u64> {
        let memory = self.memory();
        let (left_length, right_length) = (memory.length(left), memory.length(right));
        self.check_length(memory.storage(left), left_length + right_length)?;
        let (side, edge) = if left_length < right_length { (Side::Right, 0) } else { (Side::Left, left_length - 1) };
        let (long, short) = side.first((left, right));
        if memory.length(short) > LEAF_ITEMS {
            let (left, right) = (self.balance(left)?, self.balance(right)?);
            return self.join_ropes(left, right);
        }
        let short = self.balance(short)?;
        let (siblings, leaf, _) = Siblings::of_item(self, long, edge)?;
        let (first, second) = side.first((leaf, short));
        // A last leaf with one owner grows as any flat list does, so a queue stays one branch high.
        let grows = side == Side::Left && memory.is_writable(leaf);
        let count = memory.length(second);
        if !grows && memory.length(first) + count > LEAF_ITEMS {
            let both = self.join_ropes(first, second)?;
            return siblings.rejoin(self, both, None);
        }
        let merged = self.reserve(first, count)?;
        self.append_items(merged, second, 0..count)?;
        memory.destroy_if_last(second);
        siblings.rejoin(self, merged, None)
    }
}
