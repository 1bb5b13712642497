//! Borrows, and reading the parts of a value.
//!
//! A borrow carries the loans that it stands on. Each use of it checks that their owners are still there, and that no
//! `&mut` has come between.
//!
//! After `let r = if c then &a else &b.purse`, `r` carries a loan of `a` and one of `b.purse`. `spend(b); peek(r)` is then
//! an error at `r`. So a loan needs no lifetime: it matters only for as long as a borrow that carries it is used.

use alloc::format;

use ephapax_runtime::source::Span;

use super::{
    bindings::BindingState,
    loan_paths::{LoanEvent, LoanPathId, Timestamp},
    walk::Walk,
};
use crate::{
    diagnostic::{Code, Diagnostic},
    requirements::Violation,
    typed::{Contents, ExprId, ExprKind, Type},
};

/// How many owners one borrow may stem from, through the branches that chose it.
const MAX_OWNERS: usize = 64;

const OVERLAPS: &str = "overlaps a `&mut` of it";
const ONLY_BORROW: &str = "a `&mut` must be the only borrow of what it lends";

/// That the binding `owner`, or a part of it, was lent at a `time` of [`Walk::clock`].
#[derive(Clone, Copy)]
pub struct Loan {
    owner: usize,
    place: LoanPathId,
    /// Whether the borrow is of `place` itself, rather than of something inside it.
    is_exact: bool,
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

impl Walk<'_, '_, '_> {
    fn loans_since(&self, start: usize) -> Loans {
        Loans { start: start as u32, count: (self.loans.len() - start) as u16 }
    }

    /// A loan, from now on, of all of a binding.
    fn whole(&mut self, owner: usize, mutable: bool) -> Loans {
        self.clock += 1;
        let place = self.paths.binding(owner);
        self.loans.push(Loan { owner, place, is_exact: true, mutable, time: self.clock });
        self.loans_since(self.loans.len() - 1)
    }

    /// A loan of `part`, which starts from the binding `owner`.
    fn lend(&mut self, owner: usize, part: ExprId, mutable: bool, span: Span) -> Loans {
        let whole = self.whole(owner, mutable);
        let loans = self.narrowed(whole, part, mutable);
        let Loan { place, time, .. } = self.loans[loans.range().start];
        self.paths.note(place, LoanEvent::Lent, mutable, Timestamp { time, span });
        loans
    }

    /// A parameter that is a borrow stands for its unknown owner.
    pub fn borrowed_parameter(&mut self, index: usize) -> Loans {
        let ty = &self.program.types[self.body.locals[index].ty];
        self.whole(index, matches!(ty, Type::Borrow { mutable: true, .. }))
    }

    /// The loans of the names in a pattern, each of which is some part of what `loans` lend.
    pub fn shared(&mut self, loans: Loans) -> Loans {
        let start = self.loans.len();
        self.loans.extend_from_within(loans.range());
        self.loans[start..].iter_mut().for_each(|loan| (loan.mutable, loan.is_exact) = (false, false));
        self.loans_since(start)
    }

    /// The loans of `part`, given those of the expression that it starts from. They stay `&mut` only if `mutable`.
    fn narrowed(&mut self, loans: Loans, part: ExprId, mutable: bool) -> Loans {
        let start = self.loans.len();
        for position in loans.range() {
            let loan = self.follow(self.loans[position], part);
            self.loans.push(Loan { mutable: loan.mutable && mutable, ..loan });
        }
        self.loans_since(start)
    }

    fn follow(&mut self, loan: Loan, part: ExprId) -> Loan {
        match self.body.exprs[part].kind {
            ExprKind::Field(whole, position) => match self.follow(loan, whole) {
                loan if loan.is_exact => Loan { place: self.paths.field(loan.place, position), ..loan },
                loan => loan,
            },
            ExprKind::Index { list, .. } => Loan { is_exact: false, ..self.follow(loan, list) },
            _ => loan,
        }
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
            if self.loans[start..].iter().all(|known| (known.place, known.is_exact) != (loan.place, loan.is_exact)) {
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
            let Loan { owner, place, mutable, time, .. } = self.loans[position];
            let binding = &self.bindings[owner];
            let conflict = self.paths.latest_conflict(place, LoanEvent::Lent, mutable);
            match binding.state {
                BindingState::Available if conflict.time <= time => {}
                BindingState::Available => self.misused(owner, span, OVERLAPS, conflict.span, "also borrowed here"),
                BindingState::Consumed(place) => {
                    self.misused(owner, span, "is in use after it was consumed", place, "consumed here")
                }
                BindingState::Absent => self.misused(owner, span, "outlives it", binding.span, "its scope has ended"),
            }
        }
    }

    /// Checks a borrow that is passed to the current call, once all the arguments are there.
    pub fn check_passed(&mut self, loans: Loans, span: Span) {
        self.check_loans(loans, span);
        let stamp = Timestamp { time: self.clock, span };
        for position in loans.range() {
            let Loan { owner, place, mutable, .. } = self.loans[position];
            let conflict = self.paths.latest_conflict(place, LoanEvent::Passed, mutable);
            if conflict.time == stamp.time {
                let title = format!("this borrow of `{}` {OVERLAPS}", self.bindings[owner].name);
                let error = Diagnostic::new(Code::Ownership, span, title).also(conflict.span, "also passed here");
                self.report(owner, error.hint(ONLY_BORROW));
            }
        }
        for &Loan { place, mutable, .. } in &self.loans[loans.range()] {
            self.paths.note(place, LoanEvent::Passed, mutable, stamp);
        }
    }

    /// The loan of an argument that is written as a borrow of an unrestricted name. It is a copy, and lasts for no more
    /// than the call, but within that a `&mut` is still the only borrow.
    pub fn written_loan(&mut self, argument: ExprId) -> Loans {
        let ExprKind::Borrow { mutable, place } = self.body.exprs[argument].kind else { return Loans::default() };
        match self.body.exprs[self.root_of(place).0].kind {
            ExprKind::Local(local) if self.bindings[local.index()].holds.all().is_empty() => {
                let whole = self.whole(local.index(), mutable);
                self.narrowed(whole, place, mutable)
            }
            _ => Loans::default(),
        }
    }

    /// Reports that the borrow at `span` has this `fault`, because of what happened to its owner at `other`.
    #[cold]
    fn misused(&mut self, owner: usize, span: Span, fault: &str, other: Span, label: &str) {
        self.require_unrestricted(self.bindings[owner].holds.all(), Violation::BorrowMisused, span);
        let binding = &self.bindings[owner];
        if binding.holds.all().intersects(Contents::RESTRICTED) {
            let hint = match binding.state {
                BindingState::Available => ONLY_BORROW,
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
            Some(index) if !self.check_access(index, self.span(root)) => Loans::default(),
            Some(index) if self.bindings[index].holds.owned.is_empty() => {
                self.narrowed(self.bindings[index].loans, place, mutable)
            }
            Some(index) => self.lend(index, place, mutable, span),
            None => {
                let loans = self.value(root);
                self.check_allowed(self.owned(root), Violation::LentWithoutName, span);
                self.narrowed(loans, place, mutable)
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
        self.check_allowed(self.owned(part), Violation::MovedOutOfBorrow, self.span(part));
        let loans = self.narrowed(loans, part, true);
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
                self.check_allowed(others, Violation::Projected, span);
            }
            ExprKind::Index { list, index } => {
                self.take_part(list);
                self.check_allowed(self.owned(list), Violation::Indexed, span);
                self.value(index);
            }
            _ => _ = self.value(part),
        }
    }
}
