//! Making two types equal.
//!
//! `T` and `&T` unify, and leave a [`StandIn`] that is judged once `T` is known. There is no occurs check: nodes are
//! merged before their parts, so a cycle ends the walk, and [`Solver::resolve`] reports it.

use super::{Class, Node, Shape, Solver, Ty};
use crate::typed::Head;

/// A borrow and its target stood for each other. That is right only if the target is unrestricted.
#[derive(Clone, Copy, Debug)]
pub struct StandIn {
    pub target: Ty,
    pub mistake: Mistake,
}

/// What a [`StandIn`] amounts to if its target is not unrestricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    BorrowForValue,
    ValueForBorrow,
    SharedForMutable,
    StoredBorrow,
}

impl Solver<'_> {
    /// Like [`Solver::unify`], but `String@r` passes for `String` and `&mut T` for `&T`, also as the parameters of a
    /// function that is passed.
    pub fn coerce(&mut self, mut found: Ty, mut expected: Ty) -> bool {
        if self.coerce_value(found, expected) {
            return true;
        }
        while self.is(found, Head::Function) && self.is(expected, Head::Function) && self.spend(1) {
            if !self.coerce_value(self.part(expected, 0), self.part(found, 0)) {
                return false;
            }
            (found, expected) = (self.part(found, 1), self.part(expected, 1));
            if self.unify(found, expected) {
                return true;
            }
        }
        false
    }

    fn coerce_value(&mut self, found: Ty, expected: Ty) -> bool {
        let ((found_borrow, found_target), (expected_borrow, expected_target)) =
            (self.peel(found), self.peel(expected));
        if expected_target == Ty::STRING && self.is(found_target, Head::RegionString) {
            return true;
        }
        if (found_borrow, expected_borrow) == (Some(true), Some(false)) {
            return self.unify(found_target, expected_target);
        }
        self.unify(found, expected)
    }

    /// Changes nothing if it fails.
    pub fn unify(&mut self, found: Ty, expected: Ty) -> bool {
        let stand_ins = self.stand_ins.len();
        self.trail.clear();
        self.pairs.clear();
        self.pairs.push((found, expected));
        while let Some((found, expected)) = self.pairs.pop() {
            let (found, expected) = (self.find(found), self.find(expected));
            if found != expected && self.spend(1) && !self.unify_layer(found, expected) {
                self.stand_ins.truncate(stand_ins);
                while let Some((ty, node)) = self.trail.pop() {
                    self.nodes[ty.node().unwrap_or_default()] = node;
                }
                return false;
            }
        }
        if let Some(changed) = &mut self.changed {
            changed.extend(self.trail.iter().map(|&(ty, _)| ty));
        }
        true
    }

    fn unify_layer(&mut self, found: Ty, expected: Ty) -> bool {
        match (self.view(found), self.view(expected)) {
            (Shape::Open(one), Shape::Open(other)) => {
                let Some(both) = one.meet(other) else { return false };
                self.set(found, Node::Same(expected));
                self.set(expected, Node::Open(both));
            }
            (Shape::Open(class), Shape::Known(head)) if class.meet(Class::of(head)).is_some() => {
                self.set(found, Node::Same(expected));
            }
            (Shape::Known(head), Shape::Open(class)) if class.meet(Class::of(head)).is_some() => {
                self.set(expected, Node::Same(found));
            }
            (Shape::Known(Head::Error), _) | (_, Shape::Known(Head::Error)) => {}
            (Shape::Known(Head::Borrow { mutable: one }), Shape::Known(Head::Borrow { mutable: other })) => {
                let mistake = (one != other).then_some(Mistake::SharedForMutable);
                self.unify_targets(self.part(found, 0), self.part(expected, 0), mistake);
            }
            (Shape::Known(Head::Borrow { .. }), other) => {
                let mistake = if let Shape::Open(_) = other { Mistake::StoredBorrow } else { Mistake::BorrowForValue };
                self.unify_targets(self.part(found, 0), expected, Some(mistake));
            }
            (_, Shape::Known(Head::Borrow { .. })) => {
                self.unify_targets(found, self.part(expected, 0), Some(Mistake::ValueForBorrow));
            }
            (Shape::Known(one), Shape::Known(other)) if one == other => {
                let count = self.part_count(found);
                if count != self.part_count(expected) {
                    return false;
                }
                self.spend(count / 4);
                for index in (0..count).rev() {
                    self.pairs.push((self.part(found, index), self.part(expected, index)));
                }
                let (node, other) = if found.node().is_some() { (found, expected) } else { (expected, found) };
                self.set(node, Node::Same(other));
            }
            _ => return false,
        }
        true
    }

    fn unify_targets(&mut self, found: Ty, expected: Ty, mistake: Option<Mistake>) {
        self.stand_ins.extend(mistake.map(|mistake| StandIn { target: found, mistake }));
        self.pairs.push((found, expected));
    }
}
