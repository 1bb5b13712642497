//! Branches, closures and early exits. All paths must consume the same exactly-once names.
//!
//! A branch is walked and then rewound, so its cost is that of what it consumes, not of what is in scope. In
//! `if c then spend(a) else { spend(a); spend(b) }`, each branch starts with both names available. After the `if` both
//! are consumed, and `b` is an error, since the first branch lacks it. A branch that leaves the function is checked at
//! its exit instead.

use alloc::{format, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{bindings::BindingState, borrows::Loans, walk::Walk};
use crate::{
    diagnostic::{Code, Diagnostic},
    requirements::Violation,
    typed::{Arm, ChainStep, Contents, DataKind, ExprId, PatternId, Type},
};

/// The state of one function or closure.
#[derive(Default)]
pub struct FunctionState {
    pub obligations: Obligations,
    /// What the operands that wait for the current one hold, and the place of the last linear one.
    pub pending: (Contents, Span),
    /// Whether the current path has left, by `return` or `panic`.
    pub diverged: bool,
    /// How many bindings were in scope, and how many regions open, where it began.
    scope: usize,
    regions: usize,
}

/// For each bit of [`Binding::obligation`](super::bindings::Binding::obligation), how many of the bindings in scope
/// still have it. So an exit need not search the scope unless there is an error.
#[derive(Default)]
pub struct Obligations {
    contents: Contents,
    counts: Vec<u32>,
}

impl Obligations {
    pub fn add(&mut self, obligation: Contents) {
        for (number, member) in obligation.members() {
            self.counts.resize(self.counts.len().max(number + 1), 0);
            self.counts[number] += 1;
            self.contents |= member;
        }
    }

    pub fn remove(&mut self, obligation: Contents) {
        for (number, member) in obligation.members() {
            self.counts[number] -= 1;
            if self.counts[number] == 0 {
                self.contents -= member;
            }
        }
    }
}

/// A binding that some of the branches of a choice consume.
struct BranchUse {
    binding: usize,
    span: Span,
    /// How many branches consume it, from the first on without a gap.
    leading: usize,
}

/// The branches of one `if`, `match`, `&&` or `||` so far. Those that leave do not count.
#[derive(Default)]
struct Branches {
    branches: Vec<Span>,
    uses: Vec<BranchUse>,
    positions: HashMap<usize, usize>,
    loans: Loans,
}

impl Branches {
    /// Notes that the branches in `range` consume a binding.
    fn count(&mut self, binding: usize, span: Span, range: core::ops::Range<usize>) {
        let position = *self.positions.entry(binding).or_insert_with(|| {
            self.uses.push(BranchUse { binding, span, leading: 0 });
            self.uses.len() - 1
        });
        let used = &mut self.uses[position];
        if used.leading == range.start {
            used.leading = range.end;
        }
    }
}

impl Walk<'_, '_, '_> {
    /// The parameters and the body of a function or a closure.
    pub fn function_body(&mut self, params: &[PatternId], body: ExprId) {
        for &param in params {
            self.bind_parts(param, false, Loans::default());
        }
        self.value(body);
        self.check_allowed(self.lent(body), Violation::BorrowReturned, self.span(self.last_of(body)));
        self.close_scope(self.function.scope, None);
    }

    /// A closure has obligations and exits of its own, and may use no restricted name from outside.
    #[inline(never)]
    pub fn lambda(&mut self, params: &[PatternId], body: ExprId) {
        let inner = FunctionState { scope: self.scope.len(), regions: self.regions.len(), ..FunctionState::default() };
        self.enclosing.push(core::mem::replace(&mut self.function, inner));
        self.function_body(params, body);
        self.function = self.enclosing.pop().unwrap_or_default();
    }

    /// An `if`, with its `else if`s.
    #[inline(never)]
    pub fn conditional(&mut self, arms: &[(ExprId, ExprId)], otherwise: Option<ExprId>, span: Span) -> Loans {
        let mut choice = Branches::default();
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
            if let (BindingState::Consumed(place), true) = (self.bindings[binding].state, first < choice.branches.len())
            {
                choice.count(binding, place, first..choice.branches.len());
            }
        }
        self.rewind(start.unwrap_or(self.trail.len()), &mut |_, _| {});
        self.merge(&choice)
    }

    /// The right side of `&&` or `||`.
    #[inline(never)]
    pub fn short_circuit(&mut self, link: &ChainStep) {
        let mut choice = Branches::default();
        self.branch(&mut choice, Some(link.operand), link.span);
        self.branch(&mut choice, None, link.span);
        self.merge(&choice);
    }

    #[inline(never)]
    pub fn matching(&mut self, subject: ExprId, arms: &[Arm]) -> Loans {
        let matched = self.value(subject);
        let mut choice = Branches::default();
        let (scope, trail, diverged) = (self.scope.len(), self.trail.len(), self.function.diverged);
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
    fn branch(&mut self, choice: &mut Branches, body: Option<ExprId>, span: Span) {
        let (trail, diverged) = (self.trail.len(), self.function.diverged);
        let loans = body.map(|body| self.value(body)).unwrap_or_default();
        self.end_branch(choice, trail, diverged, loans, body.map_or(span, |body| self.span(body)));
    }

    /// Adds the current path to `choice`, and returns to the state in which it began.
    #[inline(never)]
    fn end_branch(&mut self, choice: &mut Branches, trail: usize, diverged: bool, loans: Loans, span: Span) {
        if core::mem::replace(&mut self.function.diverged, diverged) {
            return self.rewind(trail, &mut |_, _| {});
        }
        let number = choice.branches.len();
        choice.branches.push(span);
        self.rewind(trail, &mut |binding, place| choice.count(binding, place, number..number + 1));
        choice.loans = self.either(choice.loans, loans, span);
    }

    /// Goes on after the branches. What any of them consumed is gone.
    #[inline(never)]
    fn merge(&mut self, choice: &Branches) -> Loans {
        self.function.diverged = choice.branches.is_empty();
        for used in &choice.uses {
            self.consume(used.binding, used.span);
            if let Some(&lacking) = choice.branches.get(used.leading) {
                self.consumed_on_some_paths(used.binding, used.span, lacking);
            }
        }
        choice.loans
    }

    /// Checks a binding that one path consumes at `consumed`, and the path through `lacking` does not.
    pub fn consumed_on_some_paths(&mut self, index: usize, consumed: Span, lacking: Span) {
        self.require_unrestricted(self.bindings[index].obligation, Violation::Unused, lacking);
        let binding = &self.bindings[index];
        if binding.obligation == Contents::LINEAR {
            let title = format!("only some branches consume `{}`", binding.name);
            let error = Diagnostic::new(Code::BranchesDisagree, lacking, title)
                .label("a path through here does not consume it")
                .also(consumed, "consumed here")
                .also(binding.span, binding.rule())
                .hint("consume it in every branch, or once after them all");
            self.report(index, error);
        }
    }

    /// `operand?`.
    #[inline(never)]
    pub fn unwrap(&mut self, operand: ExprId, span: Span) {
        self.value(operand);
        self.check_allowed(self.lent(operand), Violation::MovedOutOfBorrow, span);
        if let Type::Named(data, arguments) = self.ty(operand)
            && self.program.data[*data].kind == DataKind::Result
        {
            self.check_escape(arguments[1], self.function.regions, span);
        }
        self.exit(span);
    }

    #[inline(never)]
    pub fn early_return(&mut self, operand: ExprId, span: Span) {
        self.value(operand);
        self.check_escape(self.body.exprs[operand].ty, self.function.regions, span);
        self.check_allowed(self.lent(operand), Violation::BorrowReturned, span);
        self.exit(span);
        self.function.diverged = true;
    }

    /// A path that leaves the innermost function at `span`.
    #[inline(never)]
    fn exit(&mut self, span: Span) {
        if self.function.diverged || self.diagnostics.is_full() {
            return;
        }
        if self.is_input && self.enclosing.is_empty() {
            self.leave_input(span);
        }
        let (pending, place) = self.function.pending;
        self.require_unrestricted(pending, Violation::PendingAtExit, span);
        if pending.intersects(Contents::LINEAR) {
            let error = Violation::PendingAtExit.error(span, "a linear value");
            self.diagnostics.push(error.also(place, "this waits for the operands after it"));
        }
        self.require_unrestricted(self.function.obligations.contents, Violation::Unused, span);
        if !self.function.obligations.contents.intersects(Contents::LINEAR) {
            return;
        }
        for position in self.function.scope..self.scope.len() {
            let index = self.scope[position];
            if self.bindings[index].state == BindingState::Available
                && self.bindings[index].obligation == Contents::LINEAR
            {
                self.not_consumed(index, Some(span));
                // It has had its error, so later exits need not look for it.
                self.bindings[index].obligation = Contents::empty();
                self.function.obligations.remove(Contents::LINEAR);
            }
        }
    }
}
