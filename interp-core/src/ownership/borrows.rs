//! Borrows, and reading the parts of a value.
//!
//! A borrow carries the loans that it stands on. Each use of it checks that their owners are still there, and that no
//! `&mut` has come between.

use alloc::format;

use super::{bindings::State, breach::Breach, holdings::Kinds, walk::Walk};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::Span,
    typed::{ExprId, ExprKind, Type},
};

/// How many owners one borrow may stem from, through the branches that chose it.
const MAX_OWNERS: usize = 64;

#[derive(Clone, Copy)]
pub struct Loan {
    owner: usize,
    mutable: bool,
    time: u32,
}

/// A range of [`Walk::loans`].
#[derive(Clone, Copy, Default)]
pub struct Loans {
    start: u32,
    count: u16,
}

impl Loans {
    pub fn is_empty(self) -> bool {
        self.count == 0
    }

    fn range(self) -> core::ops::Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.count)
    }
}

/// When and where an owner was last lent, in any way and by `&mut`.
#[derive(Clone, Copy, Default)]
pub struct Lending {
    any: (u32, Span),
    mutable: (u32, Span),
    /// When a call last took a `&mut` of it.
    passed: u32,
}

impl Walk<'_, '_> {
    fn loans_since(&self, start: usize) -> Loans {
        Loans { start: start as u32, count: (self.loans.len() - start) as u16 }
    }

    fn lend(&mut self, owner: usize, mutable: bool, span: Span) -> Loans {
        self.clock += 1;
        let lending = &mut self.bindings[owner].lending;
        lending.any = (self.clock, span);
        if mutable {
            lending.mutable = lending.any;
        }
        self.loans.push(Loan { owner, mutable, time: self.clock });
        self.loans_since(self.loans.len() - 1)
    }

    /// A parameter that is a borrow stands for its unknown owner.
    pub fn borrowed_parameter(&mut self, index: usize) -> Loans {
        let local = &self.body.locals[index];
        self.lend(index, matches!(self.program.types[local.ty], Type::Borrow { mutable: true, .. }), local.span)
    }

    pub fn shared(&mut self, loans: Loans) -> Loans {
        let start = self.loans.len();
        self.loans.extend_from_within(loans.range());
        self.loans[start..].iter_mut().for_each(|loan| loan.mutable = false);
        self.loans_since(start)
    }

    /// The loans of a borrow that one of two branches gives.
    pub fn either(&mut self, one: Loans, other: Loans, span: Span) -> Loans {
        if one.is_empty() || other.is_empty() {
            return if one.is_empty() { other } else { one };
        }
        let start = self.loans.len();
        self.loans.extend_from_within(other.range());
        for position in one.range() {
            let loan = self.loans[position];
            if self.loans[start..].iter().all(|known| known.owner != loan.owner) {
                self.loans.push(loan);
            }
        }
        if self.loans.len() - start > MAX_OWNERS {
            let title = format!("this borrow may stem from more than {MAX_OWNERS} owners");
            self.diagnostics
                .push(Diagnostic::new(Code::TooComplex, span, title).hint("use each borrow in its own branch"));
            self.loans.truncate(start);
        }
        self.loans_since(start)
    }

    /// Checks that a borrow is still good at `span`.
    pub fn check_loans(&mut self, loans: Loans, span: Span) {
        for position in loans.range() {
            let Loan { owner, mutable, time } = self.loans[position];
            let binding = &self.bindings[owner];
            let rival = if mutable { binding.lending.any } else { binding.lending.mutable };
            match binding.state {
                State::Available if rival.0 <= time => {}
                State::Available => self.misused(owner, span, "overlaps a `&mut` of it", rival.1, "also borrowed here"),
                State::Consumed(place) => {
                    self.misused(owner, span, "is in use after it was consumed", place, "consumed here")
                }
                State::Absent => self.misused(owner, span, "outlives it", binding.span, "its scope has ended"),
            }
        }
    }

    /// Checks a borrow that was passed to the call at `time`, once all the arguments are there.
    pub fn check_passed(&mut self, loans: Loans, time: u32, span: Span) {
        self.check_loans(loans, span);
        for position in loans.range() {
            let Loan { owner, mutable, .. } = self.loans[position];
            let lending = &mut self.bindings[owner].lending;
            if mutable && core::mem::replace(&mut lending.passed, time) == time {
                let place = lending.mutable.1;
                self.misused(owner, span, "is a `&mut` that is passed twice", place, "borrowed here");
            }
        }
    }

    #[cold]
    fn misused(&mut self, owner: usize, span: Span, fault: &str, other: Span, label: &str) {
        let binding = &self.bindings[owner];
        self.needs.require(binding.holds.all(), Breach::BorrowMisused, span);
        if binding.holds.all().meets(Kinds::RESTRICTED) {
            let hint = match binding.state {
                State::Available => "a `&mut` must be the only borrow of its owner",
                _ => "a borrow lasts only as long as its owner, and an argument stays borrowed until the call returns",
            };
            let error = Diagnostic::new(Code::Ownership, span, format!("this borrow of `{}` {fault}", binding.name));
            self.report(owner, error.also(other, label).hint(hint));
        }
    }

    /// The expression that a run of fields and indices starts from, and whether a borrow is on the way.
    fn root_of(&self, mut part: ExprId) -> (ExprId, bool) {
        let mut is_borrowed = false;
        while let ExprKind::Field(whole, _) | ExprKind::Index { list: whole, .. } = self.body.exprs[part].kind {
            is_borrowed |= matches!(self.ty(whole), Type::Borrow { .. });
            part = whole;
        }
        (part, is_borrowed)
    }

    /// Evaluates the indices on the way to a part of a borrowed value.
    fn indices(&mut self, part: ExprId) {
        match self.body.exprs[part].kind {
            ExprKind::Field(whole, _) => self.indices(whole),
            ExprKind::Index { list, index } => {
                self.indices(list);
                self.value(index);
            }
            _ => {}
        }
    }

    /// `&place` or `&mut place`.
    #[inline(never)]
    pub fn borrow(&mut self, place: ExprId, mutable: bool, span: Span) -> Loans {
        let (root, _) = self.root_of(place);
        let loans = match self.binding_of(root) {
            Some(index) if !self.reach(index, self.span(root)) => Loans::default(),
            Some(index) if self.bindings[index].holds.owned.is_empty() => self.bindings[index].loans,
            Some(index) => self.lend(index, mutable, span),
            None => {
                let loans = self.value(root);
                self.allow(self.owned(root), Breach::LentWithoutName, span);
                loans
            }
        };
        self.read(place, loans)
    }

    /// Follows `part` through a value that these loans lend. An unrestricted part is a copy, and needs no loan.
    fn read(&mut self, part: ExprId, loans: Loans) -> Loans {
        self.indices(part);
        self.check_loans(loans, self.span(part));
        if (self.owned(part) | self.lent(part)).is_empty() { Loans::default() } else { loans }
    }

    /// A field or an item, in a place that takes its value.
    #[inline(never)]
    pub fn part(&mut self, part: ExprId) -> Loans {
        let (root, is_borrowed) = self.root_of(part);
        if !is_borrowed {
            self.take_part(part);
            return Loans::default();
        }
        let loans = self.value(root);
        self.allow(self.owned(part), Breach::MovedOutOfBorrow, self.span(part));
        self.read(part, loans)
    }

    /// Consumes a whole for the sake of one part.
    fn take_part(&mut self, part: ExprId) {
        let span = self.span(part);
        match self.body.exprs[part].kind {
            ExprKind::Field(whole, position) => {
                self.take_part(whole);
                let position = position as usize;
                let others =
                    self.owned_by_fields(whole, 0..position) | self.owned_by_fields(whole, position + 1..usize::MAX);
                self.allow(others, Breach::Projected, span);
            }
            ExprKind::Index { list, index } => {
                self.take_part(list);
                self.allow(self.owned(list), Breach::Indexed, span);
                self.value(index);
            }
            _ => _ = self.value(part),
        }
    }
}
