//! Names: binding them, using them, and what they still owe when their scope ends.

use alloc::{format, vec::Vec};

use ephapax_runtime::{collections::sort_by_key, source::Span};

use super::{
    borrows::Loans,
    breach::Breach,
    holdings::{Holdings, Kinds},
    walk::Walk,
};
use crate::{
    diagnostic::{Code, Diagnostic},
    typed::{Binder, ExprId, ExprKind, GlobalId, Local, PatternId, PatternKind, Type},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// Its scope has not begun, or has ended.
    Absent,
    Available,
    Consumed(Span),
}

pub struct Binding<'a> {
    pub name: &'a str,
    pub span: Span,
    pub holds: Holdings,
    /// Whether `let!` bound it.
    pub exactly_once: bool,
    /// `LINEAR` if it must be consumed, and the type parameters that must be unrestricted unless it is.
    pub duty: Kinds,
    pub state: State,
    /// Where a path that then left consumed it. A session outlives that exit, and must not use the binding again.
    pub consumed_on_exit: Option<Span>,
    /// The number of closures, and of guards, around the place where it was bound.
    pub frame: u16,
    pub guards: u16,
    pub in_region: bool,
    /// Whether an error names it. One is enough.
    pub reported: bool,
    /// How many parameters the function that it names has, or 0 if that is not known.
    pub arity: usize,
    /// Of a borrow: whom it borrows from.
    pub loans: Loans,
}

impl<'a> Binding<'a> {
    fn new(name: &'a str, span: Span, holds: Holdings, binder: Binder) -> Self {
        let must_consume = match binder {
            Binder::ExactlyOnce => true,
            Binder::Let => holds.owned.meets(Kinds::HANDLE),
            Binder::Parameter | Binder::Arm => holds.owned.meets(Kinds::LINEAR),
        };
        Self {
            name,
            span,
            holds,
            exactly_once: binder == Binder::ExactlyOnce,
            duty: if must_consume { Kinds::LINEAR } else { holds.owned & Kinds::PARAMS },
            state: State::Absent,
            consumed_on_exit: None,
            frame: 0,
            guards: 0,
            in_region: false,
            reported: false,
            arity: 0,
            loans: Loans::default(),
        }
    }

    pub fn of_local(local: &'a Local, holds: Holdings) -> Self {
        Self::new(&local.name, local.span, holds, local.binder)
    }

    /// Whether a use consumes it, whatever the type arguments are.
    pub fn is_restricted(&self) -> bool {
        self.exactly_once || self.holds.owned.meets(Kinds::RESTRICTED)
    }

    /// Why it is used exactly once, or at most once.
    pub fn rule(&self) -> &'static str {
        match self.holds.owned {
            _ if self.exactly_once => "bound to be used exactly once",
            kinds if kinds.meets(Kinds::HANDLE) => "it holds an extern linear value",
            kinds if kinds.meets(Kinds::LINEAR) => "its type is linear",
            _ => "its type is affine",
        }
    }
}

impl Walk<'_, '_, '_> {
    /// Binds the names of a pattern to the parts of the value that `source` gave.
    #[inline(never)]
    pub fn bind(&mut self, pattern: PatternId, source: ExprId, mut loans: Loans) {
        let is_borrowed = matches!(self.ty(source), Type::Borrow { .. });
        match self.body.patterns[pattern].kind {
            PatternKind::Bind(local) => self.bindings[local.index()].arity = self.arity(source),
            // The parts are apart, so borrows of them do not exclude each other.
            _ => loans = self.shared(loans),
        }
        self.bind_parts(pattern, is_borrowed, loans);
    }

    pub fn bind_parts(&mut self, id: PatternId, is_borrowed: bool, loans: Loans) {
        let pattern = &self.body.patterns[id];
        let is_borrowed = is_borrowed || matches!(self.program.types[pattern.ty], Type::Borrow { .. });
        let owned = self.table[pattern.ty].owned;
        let lost = if is_borrowed { Kinds::NONE } else { owned };
        match &pattern.kind {
            PatternKind::Literal(_) => {}
            PatternKind::Wildcard => _ = self.allow(lost, Breach::Ignored, pattern.span),
            PatternKind::Bind(local) => {
                if is_borrowed {
                    self.allow(self.bindings[local.index()].holds.owned, Breach::MovedOutOfBorrow, pattern.span);
                }
                self.begin(local.index(), loans);
            }
            PatternKind::Tuple(parts)
            | PatternKind::Variant(_, _, parts)
            | PatternKind::List { items: parts, .. }
            | PatternKind::Alternatives(parts) => {
                if matches!(pattern.kind, PatternKind::List { open: true, .. }) {
                    self.allow(lost, Breach::LeftOutOfList, pattern.span);
                }
                for &part in parts {
                    self.bind_parts(part, is_borrowed, loans);
                }
            }
        }
    }

    #[inline(never)]
    fn begin(&mut self, index: usize, loans: Loans) {
        // The alternatives of a pattern share their names.
        if self.bindings[index].state != State::Absent {
            return;
        }
        let borrows_from_caller = loans.is_empty() && !self.bindings[index].holds.lent.is_empty();
        let loans = if borrows_from_caller { self.borrowed_parameter(index) } else { loans };
        let binding = &mut self.bindings[index];
        binding.state = State::Available;
        binding.frame = self.outer_frames.len() as u16;
        binding.guards = self.guards;
        binding.in_region = !self.regions.is_empty();
        if !binding.holds.lent.is_empty() {
            binding.loans = loans;
        }
        self.frame.owed.add(binding.duty);
        self.scope.push(index);
    }

    /// Ends the bindings after the first `scope`. `result` is what leaves their scope.
    #[inline(never)]
    pub fn close_scope(&mut self, scope: usize, result: Option<(ExprId, Loans)>) {
        for position in scope..self.scope.len() {
            let index = self.scope[position];
            let Binding { state, duty, span, .. } = self.bindings[index];
            if state == State::Available {
                self.frame.owed.remove(duty);
                if !self.frame.diverged {
                    self.needs.require(duty, Breach::Unused, span);
                    self.not_consumed(index, None);
                }
            }
            self.bindings[index].state = State::Absent;
        }
        self.scope.truncate(scope);
        if let Some((expr, loans)) = result.filter(|(_, loans)| !loans.is_empty()) {
            self.check_loans(loans, self.span(self.last_of(expr)));
        }
    }

    /// Reports a binding if it must be consumed. `exit` is the place that leaves early.
    pub fn not_consumed(&mut self, index: usize, exit: Option<Span>) {
        let binding = &self.bindings[index];
        if binding.duty != Kinds::LINEAR {
            return;
        }
        let name = binding.name;
        let code = if binding.in_region { Code::NotConsumedInRegion } else { Code::NotConsumed };
        let error = match exit {
            Some(exit) => Diagnostic::new(code, exit, format!("this leaves without consuming `{name}`"))
                .also(binding.span, binding.rule()),
            None if binding.in_region => {
                Diagnostic::new(code, binding.span, format!("`{name}` is not consumed inside its region"))
                    .label(binding.rule())
            }
            None => Diagnostic::new(code, binding.span, format!("`{name}` is never consumed")).label(binding.rule()),
        };
        let hint = match binding.holds.owned.meets(Kinds::HANDLE) {
            true => "pass it on, or to the extern function that ends it".into(),
            false => format!("pass it on, or write `drop({name})`; `&{name}` is not a use"),
        };
        self.report(index, error.hint(hint));
    }

    pub fn report(&mut self, index: usize, error: Diagnostic) {
        if !core::mem::replace(&mut self.bindings[index].reported, true) {
            self.diagnostics.push(error);
        }
    }

    /// The binding that an expression names, if ownership cares about it.
    pub fn binding_of(&mut self, expr: ExprId) -> Option<usize> {
        let index = match self.body.exprs[expr].kind {
            ExprKind::Local(local) => local.index(),
            ExprKind::Global(global) => self.session_binding(global)?,
            _ => return None,
        };
        let binding = &self.bindings[index];
        (binding.exactly_once || !binding.holds.all().is_empty()).then_some(index)
    }

    fn session_binding(&mut self, id: GlobalId) -> Option<usize> {
        let global = &self.program.globals[id];
        if global.initializer.is_some() {
            return None;
        }
        Some(*self.globals.entry(id).or_insert_with(|| {
            let binder = if global.exactly_once { Binder::ExactlyOnce } else { Binder::Let };
            let mut binding = Binding::new(&global.name, global.span, self.table[global.ty], binder);
            binding.state = global.consumed.map_or(State::Available, State::Consumed);
            // To a declared function it is as an outer name is to a closure.
            binding.frame = if self.is_input { 0 } else { u16::MAX };
            self.bindings.push(binding);
            self.bindings.len() - 1
        }))
    }

    fn is_local(&self, index: usize) -> bool {
        index < self.body.locals.len()
    }

    pub fn consumed_globals(&self) -> Vec<(GlobalId, Span)> {
        let mut consumed = Vec::new();
        for (&id, &index) in &self.globals {
            let place = match self.bindings[index].state {
                State::Consumed(place) => Some(place),
                _ => self.bindings[index].consumed_on_exit,
            };
            if let (Some(place), None) = (place, self.program.globals[id].consumed) {
                consumed.push((id, place));
            }
        }
        sort_by_key(&mut consumed, |&(id, _)| id);
        consumed
    }

    /// Checks that a binding can be reached from `span`, to be used or lent, and tells whether it can.
    pub fn reach(&mut self, index: usize, span: Span) -> bool {
        let binding = &self.bindings[index];
        let (name, kinds) = (binding.name, binding.holds.all());
        if usize::from(binding.frame) != self.outer_frames.len() {
            self.needs.require(kinds, Breach::Captured, span);
            if binding.is_restricted() || kinds.meets(Kinds::RESTRICTED) {
                let rule = if binding.is_restricted() { binding.rule() } else { "it is a borrow" };
                let error = Breach::Captured.error(span, &format!("`{name}`")).also(binding.span, rule);
                self.report(index, error);
            }
            return false;
        }
        let State::Consumed(earlier) = binding.state else { return true };
        self.needs.require(kinds, Breach::Copied, span);
        if binding.is_restricted() {
            let error =
                Diagnostic::new(Code::UsedAfterConsumed, span, format!("`{name}` is used after it was consumed"))
                    .label("used again here")
                    .also(earlier, "consumed here")
                    .also(binding.span, binding.rule())
                    .hint(format!("if the first use only reads it, lend it there with `&{name}` or `&{name}.field`"));
            self.report(index, error);
        }
        false
    }

    /// A name in a place that takes its value.
    #[inline(never)]
    pub fn use_name(&mut self, expr: ExprId) -> Loans {
        let span = self.span(expr);
        let Some(index) = self.binding_of(expr).filter(|&index| self.reach(index, span)) else {
            return Loans::default();
        };
        let Binding { loans, holds, exactly_once, guards, name, .. } = self.bindings[index];
        self.check_loans(loans, span);
        if !exactly_once && holds.owned.is_empty() {
            return loans;
        }
        if guards == self.guards {
            self.consume(index, span);
        } else if self.bindings[index].is_restricted() {
            self.report(index, Breach::ConsumedByGuard.error(span, &format!("`{name}`")));
        } else {
            self.needs.require(holds.owned, Breach::ConsumedByGuard, span);
        }
        loans
    }

    pub fn consume(&mut self, index: usize, span: Span) {
        self.bindings[index].state = State::Consumed(span);
        self.trail.push(index);
        if self.is_local(index) {
            self.frame.owed.remove(self.bindings[index].duty);
        }
    }

    /// Undoes what the current path has consumed since the trail had this length, and passes each to `undone`.
    pub fn rewind(&mut self, trail: usize, undone: &mut dyn FnMut(usize, Span)) {
        for index in self.trail.split_off(trail) {
            let State::Consumed(span) = self.bindings[index].state else { continue };
            self.bindings[index].state = State::Available;
            if self.is_local(index) {
                self.frame.owed.add(self.bindings[index].duty);
            }
            undone(index, span);
        }
    }
}
