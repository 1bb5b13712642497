//! The names and fields that have been lent. Two paths overlap if one is the other, or a part of it.
//!
//! They form a tree for each name: `p` has the children `p.a` and `p.b`, which overlap `p` but not each other. Each node
//! remembers the latest loan of itself and the latest at or below it, so a conflict is found on the way to the root.

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashMap, source::Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoanPathId(usize);

/// What happens to a place.
#[derive(Clone, Copy)]
pub enum LoanEvent {
    Lent,
    /// A call takes a borrow of it.
    Passed,
}

/// When and where something happened.
#[derive(Clone, Copy, Default)]
pub struct Timestamp {
    pub time: u32,
    pub span: Span,
}

/// The latest event of one kind, by any borrow and by a `&mut`.
#[derive(Clone, Copy, Default)]
struct Latest {
    any: Timestamp,
    mutable: Timestamp,
}

impl Latest {
    fn note(&mut self, mutable: bool, stamp: Timestamp) {
        self.any = stamp;
        if mutable {
            self.mutable = stamp;
        }
    }

    fn latest_conflict(&self, mutable: bool) -> Timestamp {
        if mutable { self.any } else { self.mutable }
    }
}

/// A name, or a field of a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    Binding(usize),
    Field(LoanPathId, u32),
}

struct PathNode {
    path: Path,
    /// By [`LoanEvent`]: what happened to the place as a whole, and to it or any part of it.
    itself: [Latest; 2],
    within: [Latest; 2],
}

#[derive(Default)]
pub struct LoanPaths {
    nodes: Vec<PathNode>,
    by_path: HashMap<Path, LoanPathId>,
}

impl LoanPaths {
    pub fn binding(&mut self, index: usize) -> LoanPathId {
        self.find(Path::Binding(index))
    }

    pub fn field(&mut self, whole: LoanPathId, position: u32) -> LoanPathId {
        self.find(Path::Field(whole, position))
    }

    fn find(&mut self, path: Path) -> LoanPathId {
        *self.by_path.entry(path).or_insert_with(|| {
            self.nodes.push(PathNode { path, itself: Default::default(), within: Default::default() });
            LoanPathId(self.nodes.len() - 1)
        })
    }

    /// Records an event at `place`, by a `&mut` if `mutable`.
    pub fn note(&mut self, mut place: LoanPathId, event: LoanEvent, mutable: bool, stamp: Timestamp) {
        self.nodes[place.0].itself[event as usize].note(mutable, stamp);
        loop {
            self.nodes[place.0].within[event as usize].note(mutable, stamp);
            let Path::Field(whole, _) = self.nodes[place.0].path else { return };
            place = whole;
        }
    }

    /// The latest event at an overlapping place that a borrow of `place` cannot live with.
    pub fn latest_conflict(&self, mut place: LoanPathId, event: LoanEvent, mutable: bool) -> Timestamp {
        let mut latest = self.nodes[place.0].within[event as usize].latest_conflict(mutable);
        while let Path::Field(whole, _) = self.nodes[place.0].path {
            let stamp = self.nodes[whole.0].itself[event as usize].latest_conflict(mutable);
            latest = core::cmp::max_by_key(latest, stamp, |stamp| stamp.time);
            place = whole;
        }
        latest
    }
}
