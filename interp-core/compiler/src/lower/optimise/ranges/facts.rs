//! What the branches on the way to a point have shown about variables.
//!
//! The facts of a function form a tree, and a [`FactPath`] is one node with its ancestors. In
//! `if i < 10 then (if i > 0 then A else B) else C`, the path at `A` is `i in [1, 9]` and then `i in [MIN, 9]`. Where
//! `A` and `B` meet, only their common ancestor is left.

use alloc::vec::Vec;

use super::interval::Interval;
use crate::lower::ir::Var;

/// How many facts a search looks at. Forgetting older ones is safe, and keeps the analysis linear.
const REACH: usize = 48;

/// The index of its newest fact, if it has any. A fact comes after its ancestors.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FactPath(Option<usize>);

struct Fact {
    var: Var,
    interval: Interval,
    parent: FactPath,
}

#[derive(Default)]
pub struct Facts(Vec<Fact>);

impl Facts {
    pub fn extend(&mut self, parent: FactPath, var: Var, interval: Interval) -> FactPath {
        self.0.push(Fact { var, interval, parent });
        FactPath(Some(self.0.len() - 1))
    }

    fn newest(&self, path: FactPath) -> Option<&Fact> {
        path.0.map(|index| &self.0[index])
    }

    /// The newest fact about a variable.
    pub fn find(&self, path: FactPath, var: Var) -> Option<Interval> {
        let mut facts = core::iter::successors(self.newest(path), |fact| self.newest(fact.parent)).take(REACH);
        facts.find(|fact| fact.var == var).map(|fact| fact.interval)
    }

    /// The facts that hold on both paths.
    pub fn common(&self, mut a: FactPath, mut b: FactPath) -> FactPath {
        for _ in 0..2 * REACH {
            match self.newest(a.max(b)) {
                Some(newer) if a != b => (a, b) = (a.min(b), newer.parent),
                _ => return a,
            }
        }
        FactPath::default()
    }
}
