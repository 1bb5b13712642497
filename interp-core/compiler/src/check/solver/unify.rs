//! Making two types equal.
//!
//! `T` and `&T` unify, and leave a [`BorrowCoercion`] that is judged once `T` is known. There is no occurs check: nodes are
//! merged before their parts, so a cycle ends the walk, and [`Solver::resolve`] reports it.

use super::{Class, Solver, Ty, TypeHead, TypeNode};
use crate::typed::Head;

/// A borrow and its target stood for each other. That is right only if the target is unrestricted.
#[derive(Clone, Copy, Debug)]
pub struct BorrowCoercion {
    pub target: Ty,
    pub mismatch: BorrowMismatch,
}

/// What a [`BorrowCoercion`] amounts to if its target is not unrestricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BorrowMismatch {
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
        let borrow_coercions = self.borrow_coercions.len();
        self.trail.clear();
        self.pairs.clear();
        self.pairs.push((found, expected));
        while let Some((found, expected)) = self.pairs.pop() {
            let (found, expected) = (self.find(found), self.find(expected));
            if found != expected && self.spend(1) && !self.unify_layer(found, expected) {
                self.borrow_coercions.truncate(borrow_coercions);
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
            (TypeHead::Open(one), TypeHead::Open(other)) => {
                let Some(both) = one.meet(other) else { return false };
                self.set(found, TypeNode::Same(expected));
                self.set(expected, TypeNode::Open(both));
            }
            (TypeHead::Open(class), TypeHead::Known(head)) if class.meet(Class::of(head)).is_some() => {
                self.set(found, TypeNode::Same(expected));
            }
            (TypeHead::Known(head), TypeHead::Open(class)) if class.meet(Class::of(head)).is_some() => {
                self.set(expected, TypeNode::Same(found));
            }
            (TypeHead::Known(Head::Error), _) | (_, TypeHead::Known(Head::Error)) => {}
            (TypeHead::Known(Head::Borrow { mutable: one }), TypeHead::Known(Head::Borrow { mutable: other })) => {
                let mismatch = (one != other).then_some(BorrowMismatch::SharedForMutable);
                self.unify_targets(self.part(found, 0), self.part(expected, 0), mismatch);
            }
            (TypeHead::Known(Head::Borrow { .. }), other) => {
                let mismatch = if let TypeHead::Open(_) = other {
                    BorrowMismatch::StoredBorrow
                } else {
                    BorrowMismatch::BorrowForValue
                };
                self.unify_targets(self.part(found, 0), expected, Some(mismatch));
            }
            (_, TypeHead::Known(Head::Borrow { .. })) => {
                self.unify_targets(found, self.part(expected, 0), Some(BorrowMismatch::ValueForBorrow));
            }
            (TypeHead::Known(one), TypeHead::Known(other)) if one == other => {
                let count = self.part_count(found);
                if count != self.part_count(expected) {
                    return false;
                }
                self.spend(count / 4);
                for index in (0..count).rev() {
                    self.pairs.push((self.part(found, index), self.part(expected, index)));
                }
                let (node, other) = if found.node().is_some() { (found, expected) } else { (expected, found) };
                self.set(node, TypeNode::Same(other));
            }
            _ => return false,
        }
        true
    }

    fn unify_targets(&mut self, found: Ty, expected: Ty, mismatch: Option<BorrowMismatch>) {
        self.borrow_coercions.extend(mismatch.map(|mismatch| BorrowCoercion { target: found, mismatch }));
        self.pairs.push((found, expected));
    }
}
