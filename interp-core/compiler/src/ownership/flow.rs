//! Branches, closures and early exits. All paths must consume the same exactly-once names.
//!
//! A branch is walked and then rewound, so its cost is that of what it consumes, not of what is in scope.

use alloc::{format, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{bindings::State, borrows::Loans, breach::Breach, holdings::Kinds, walk::Walk};
use crate::{
    diagnostic::{Code, Diagnostic},
    typed::{Arm, DataKind, ExprId, Link, PatternId, Type},
};

/// The state of one function or closure.
#[derive(Default)]
pub struct Frame {
    pub owed: Owed,
    /// What the operands that wait for the current one hold, and the place of the last linear one.
    pub pending: (Kinds, Span),
    /// Whether the current path has left, by `return` or `panic`.
    pub diverged: bool,
    /// How many bindings were in scope, and how many regions open, where it began.
    scope: usize,
    regions: usize,
}

/// For each kind of duty, how many of the bindings in scope still have it.
#[derive(Default)]
pub struct Owed {
    kinds: Kinds,
    counts: Vec<u32>,
}

impl Owed {
    pub fn add(&mut self, duty: Kinds) {
        for (number, member) in duty.members() {
            self.counts.resize(self.counts.len().max(number + 1), 0);
            self.counts[number] += 1;
            self.kinds |= member;
        }
    }

    pub fn remove(&mut self, duty: Kinds) {
        for (number, member) in duty.members() {
            self.counts[number] -= 1;
            if self.counts[number] == 0 {
                self.kinds = self.kinds.without(member);
            }
        }
    }
}

/// A binding that some of the branches of a choice consume.
struct Tally {
    binding: usize,
    span: Span,
    /// How many branches consume it, from the first on without a gap.
    leading: usize,
}

/// The branches of one `if`, `match`, `&&` or `||` so far. Those that leave do not count.
#[derive(Default)]
struct Choice {
    branches: Vec<Span>,
    tallies: Vec<Tally>,
    positions: HashMap<usize, usize>,
    loans: Loans,
}

impl Choice {
    /// Notes that the branches in `range` consume a binding.
    fn count(&mut self, binding: usize, span: Span, range: core::ops::Range<usize>) {
        let position = *self.positions.entry(binding).or_insert_with(|| {
            self.tallies.push(Tally { binding, span, leading: 0 });
            self.tallies.len() - 1
        });
        let tally = &mut self.tallies[position];
        if tally.leading == range.start {
            tally.leading = range.end;
        }
    }
}

impl Walk<'_, '_, '_> {
    /// The parameters and the body of a function or a closure.
    pub fn code(&mut self, params: &[PatternId], body: ExprId) {
        for &param in params {
            self.bind_parts(param, false, Loans::default());
        }
        self.value(body);
        self.allow(self.lent(body), Breach::BorrowReturned, self.span(self.last_of(body)));
        self.close_scope(self.frame.scope, None);
    }

    #[inline(never)]
    pub fn lambda(&mut self, params: &[PatternId], body: ExprId) {
        let inner = Frame { scope: self.scope.len(), regions: self.regions.len(), ..Frame::default() };
        self.outer_frames.push(core::mem::replace(&mut self.frame, inner));
        self.code(params, body);
        self.frame = self.outer_frames.pop().unwrap_or_default();
    }

    #[inline(never)]
    pub fn conditional(&mut self, arms: &[(ExprId, ExprId)], otherwise: Option<ExprId>, span: Span) -> Loans {
        let mut choice = Choice::default();
        // What a later condition consumes, so do all the branches from its own on.
        let mut by_conditions = Vec::new();
        let mut start = None;
        for &(condition, branch) in arms {
            let before = self.trail.len();
            self.value(condition);
            if start.is_some() {
                by_conditions.extend(self.trail[before..].iter().map(|&binding| (binding, choice.branches.len())));
            }
            start.get_or_insert(self.trail.len());
            self.branch(&mut choice, Some(branch), span);
        }
        self.branch(&mut choice, otherwise, Span::new(span.start, span.start + "if".len() as u32));
        for (binding, first) in by_conditions {
            if let (State::Consumed(place), true) = (self.bindings[binding].state, first < choice.branches.len()) {
                choice.count(binding, place, first..choice.branches.len());
            }
        }
        self.rewind(start.unwrap_or(self.trail.len()), &mut |_, _| {});
        self.merge(&choice)
    }

    /// The right side of `&&` or `||`.
    #[inline(never)]
    pub fn perhaps(&mut self, link: &Link) {
        let mut choice = Choice::default();
        self.branch(&mut choice, Some(link.operand), link.span);
        self.branch(&mut choice, None, link.span);
        self.merge(&choice);
    }

    #[inline(never)]
    pub fn matching(&mut self, subject: ExprId, arms: &[Arm]) -> Loans {
        let matched = self.value(subject);
        let mut choice = Choice::default();
        let (scope, trail, diverged) = (self.scope.len(), self.trail.len(), self.frame.diverged);
        for arm in arms {
            self.bind(arm.pattern, subject, matched);
            if let Some(guard) = arm.guard {
                self.guards += 1;
                self.value(guard);
                self.guards -= 1;
            }
            let loans = self.value(arm.body);
            self.close_scope(scope, Some((arm.body, loans)));
            self.end_branch(&mut choice, trail, diverged, loans, self.body.patterns[arm.pattern].span);
        }
        self.merge(&choice)
    }

    /// One branch. Without a body, `span` stands for it.
    fn branch(&mut self, choice: &mut Choice, body: Option<ExprId>, span: Span) {
        let (trail, diverged) = (self.trail.len(), self.frame.diverged);
        let loans = body.map(|body| self.value(body)).unwrap_or_default();
        self.end_branch(choice, trail, diverged, loans, body.map_or(span, |body| self.span(body)));
    }

    /// Adds the current path to `choice`, and returns to the state in which it began.
    #[inline(never)]
    fn end_branch(&mut self, choice: &mut Choice, trail: usize, diverged: bool, loans: Loans, span: Span) {
        if core::mem::replace(&mut self.frame.diverged, diverged) {
            let mut gone = Vec::new();
            self.rewind(trail, &mut |binding, place| gone.push((binding, place)));
            return gone.into_iter().for_each(|(binding, place)| self.bindings[binding].consumed_on_exit = Some(place));
        }
        let number = choice.branches.len();
        choice.branches.push(span);
        self.rewind(trail, &mut |binding, place| choice.count(binding, place, number..number + 1));
        choice.loans = self.either(choice.loans, loans, span);
    }

    /// Goes on after the branches. What any of them consumed is gone.
    #[inline(never)]
    fn merge(&mut self, choice: &Choice) -> Loans {
        self.frame.diverged = choice.branches.is_empty();
        for tally in &choice.tallies {
            self.consume(tally.binding, tally.span);
            let Some(&lacking) = choice.branches.get(tally.leading) else { continue };
            let binding = &self.bindings[tally.binding];
            self.needs.require(binding.duty, Breach::Unused, lacking);
            if binding.duty == Kinds::LINEAR {
                let title = format!("only some branches consume `{}`", binding.name);
                let error = Diagnostic::new(Code::BranchesDisagree, lacking, title)
                    .label("a path through here does not consume it")
                    .also(tally.span, "consumed here")
                    .also(binding.span, binding.rule())
                    .hint("consume it in every branch, or once after them all");
                self.report(tally.binding, error);
            }
        }
        choice.loans
    }

    /// `operand?`.
    #[inline(never)]
    pub fn unwrap(&mut self, operand: ExprId, span: Span) {
        self.value(operand);
        self.allow(self.lent(operand), Breach::MovedOutOfBorrow, span);
        if let Type::Named(data, arguments) = self.ty(operand)
            && self.program.data[*data].kind == DataKind::Result
        {
            self.carry_out(arguments[1], self.frame.regions, span);
        }
        self.exit(span);
    }

    #[inline(never)]
    pub fn early_return(&mut self, operand: ExprId, span: Span) {
        self.value(operand);
        self.carry_out(self.body.exprs[operand].ty, self.frame.regions, span);
        self.allow(self.lent(operand), Breach::BorrowReturned, span);
        self.exit(span);
        self.frame.diverged = true;
    }

    /// A path that leaves the innermost function at `span`.
    #[inline(never)]
    fn exit(&mut self, span: Span) {
        if self.frame.diverged || self.diagnostics.is_full() {
            return;
        }
        let (pending, place) = self.frame.pending;
        self.needs.require(pending, Breach::PendingAtExit, span);
        if pending.meets(Kinds::LINEAR) {
            let error = Breach::PendingAtExit.error(span, "a linear value");
            self.diagnostics.push(error.also(place, "this waits for the operands after it"));
        }
        self.needs.require(self.frame.owed.kinds, Breach::Unused, span);
        if !self.frame.owed.kinds.meets(Kinds::LINEAR) {
            return;
        }
        for position in self.frame.scope..self.scope.len() {
            let index = self.scope[position];
            if self.bindings[index].state == State::Available && self.bindings[index].duty == Kinds::LINEAR {
                self.not_consumed(index, Some(span));
                // It has had its error, so later exits need not look for it.
                self.bindings[index].duty = Kinds::NONE;
                self.frame.owed.remove(Kinds::LINEAR);
            }
        }
    }
}
