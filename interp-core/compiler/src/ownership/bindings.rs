//! Names: binding them, using them, and the obligations that are left when their scope ends.
//!
//! A name is available from its pattern until a use consumes it. In `{ let a = Coin; let b = a; 1 }`, `a` is consumed
//! by the second `let`, and `b` is still available at the brace, so its obligation to be consumed is an error there.

use alloc::{format, string::String};

use ephapax_runtime::source::Span;

use super::{borrows::Loans, walk::Walk};
use crate::{
    diagnostic::{Code, Diagnostic},
    requirements::Violation,
    typed::{Binder, Contents, ContentsTable, ExprId, ExprKind, Held, Local, LocalId, PatternId, PatternKind, Type},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingState {
    /// Its scope has not begun, or has ended.
    Absent,
    Available,
    Consumed(Span),
}

/// A local, or a binding of the session, as it is on the path that is being walked.
pub struct Binding<'a> {
    pub name: &'a str,
    pub span: Span,
    pub holds: Held<Contents>,
    /// Whether `let!` bound it.
    pub exactly_once: bool,
    /// `LINEAR` if it must be consumed, and the type parameters that must be unrestricted unless it is.
    pub obligation: Contents,
    pub state: BindingState,
    /// The number of closures, and of guards, around the place where it was bound.
    pub closure_depth: u16,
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
    pub fn new(name: &'a str, span: Span, holds: Held<Contents>, binder: Binder) -> Self {
        let must_consume = match binder {
            Binder::ExactlyOnce => true,
            // A `String@r` may be left to its region.
            Binder::Let => holds.owned.intersects(Contents::DECLARED_LINEAR),
            Binder::Parameter | Binder::Arm => holds.owned.intersects(Contents::LINEAR),
        };
        Self {
            name,
            span,
            holds,
            exactly_once: binder == Binder::ExactlyOnce,
            obligation: if must_consume { Contents::LINEAR } else { holds.owned & Contents::PARAMS },
            state: BindingState::Absent,
            closure_depth: 0,
            guards: 0,
            in_region: false,
            reported: false,
            arity: 0,
            loans: Loans::default(),
        }
    }

    pub fn of_local(local: &'a Local, table: &ContentsTable) -> Self {
        Self::new(&local.name, local.span, table.ownership(local.ty), local.binder)
    }

    /// Whether a use consumes it, whatever the type arguments are.
    pub fn is_restricted(&self) -> bool {
        self.exactly_once || self.holds.owned.intersects(Contents::RESTRICTED)
    }

    /// Why it is used exactly once, or at most once.
    pub fn rule(&self) -> &'static str {
        match self.holds.owned {
            _ if self.exactly_once => "bound to be used exactly once",
            contents if contents.intersects(Contents::LINEAR_HANDLE) => "it holds a task or an extern linear value",
            contents if contents.intersects(Contents::LINEAR) => "its type is linear",
            _ => "its type is affine",
        }
    }

    /// The hint of an error that says that it is not consumed.
    pub fn how_to_consume(&self) -> String {
        match self.holds.owned.intersects(Contents::LINEAR_HANDLE) {
            true => "pass it on, or to what ends it: `Task.wait`, or an extern function".into(),
            false => format!("pass it on, or write `drop({0})`; `&{0}` is not a use", self.name),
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

    /// Binds the names of a pattern, and checks that it loses no linear part.
    pub fn bind_parts(&mut self, id: PatternId, is_borrowed: bool, loans: Loans) {
        let pattern = &self.body.patterns[id];
        let is_borrowed = is_borrowed || matches!(self.program.types[pattern.ty], Type::Borrow { .. });
        let owned = self.table.ownership(pattern.ty).owned;
        let lost = if is_borrowed { Contents::empty() } else { owned };
        match &pattern.kind {
            PatternKind::Literal(_) => {}
            PatternKind::Wildcard => _ = self.check_allowed(lost, Violation::Ignored, pattern.span),
            PatternKind::Bind(local) => self.bind_name(*local, is_borrowed, loans, pattern.span),
            PatternKind::Tuple(parts)
            | PatternKind::Variant(_, _, parts)
            | PatternKind::List { items: parts, .. }
            | PatternKind::Alternatives(parts) => {
                match pattern.kind {
                    PatternKind::List { rest: Some(rest), .. } => {
                        self.bind_name(rest, is_borrowed, loans, pattern.span)
                    }
                    PatternKind::List { open: true, .. } => {
                        self.check_allowed(lost, Violation::LeftOutOfList, pattern.span);
                    }
                    _ => {}
                }
                for &part in parts {
                    self.bind_parts(part, is_borrowed, loans);
                }
            }
        }
    }

    fn bind_name(&mut self, local: LocalId, is_borrowed: bool, loans: Loans, span: Span) {
        if is_borrowed {
            self.check_allowed(self.bindings[local.index()].holds.owned, Violation::MovedOutOfBorrow, span);
        }
        self.enter_scope(local.index(), loans);
    }

    #[inline(never)]
    fn enter_scope(&mut self, index: usize, loans: Loans) {
        // The alternatives of a pattern share their names.
        if self.bindings[index].state != BindingState::Absent {
            return;
        }
        let borrows_from_caller = loans.is_empty() && !self.bindings[index].holds.lent.is_empty();
        let loans = if borrows_from_caller { self.borrowed_parameter(index) } else { loans };
        let binding = &mut self.bindings[index];
        binding.state = BindingState::Available;
        binding.closure_depth = self.enclosing.len() as u16;
        binding.guards = self.guards;
        binding.in_region = !self.regions.is_empty();
        if !binding.holds.lent.is_empty() {
            binding.loans = loans;
        }
        self.function.obligations.add(binding.obligation);
        self.scope.push(index);
    }

    /// Ends the bindings after the first `scope`. `result` is what leaves their scope.
    #[inline(never)]
    pub fn close_scope(&mut self, scope: usize, result: Option<(ExprId, Loans)>) {
        for position in scope..self.scope.len() {
            let index = self.scope[position];
            let Binding { state, obligation, span, .. } = self.bindings[index];
            if state == BindingState::Available {
                self.function.obligations.remove(obligation);
                if !self.function.diverged {
                    self.require_unrestricted(obligation, Violation::Unused, span);
                    self.not_consumed(index, None);
                }
            }
            self.bindings[index].state = BindingState::Absent;
        }
        self.scope.truncate(scope);
        if let Some((expr, loans)) = result.filter(|(_, loans)| !loans.is_empty()) {
            self.check_loans(loans, self.span(self.last_of(expr)));
        }
    }

    /// Reports a binding if it must be consumed. `exit` is the place that leaves early.
    pub fn not_consumed(&mut self, index: usize, exit: Option<Span>) {
        let binding = &self.bindings[index];
        if binding.obligation != Contents::LINEAR {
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
        self.report(index, error.hint(binding.how_to_consume()));
    }

    /// Reports an error about a binding, unless there is one already.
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

    fn is_local(&self, index: usize) -> bool {
        index < self.body.locals.len()
    }

    /// Checks that a binding can be reached from `span`, to be used or lent, and tells whether it can.
    pub fn check_access(&mut self, index: usize, span: Span) -> bool {
        let binding = &self.bindings[index];
        let (name, contents) = (binding.name, binding.holds.all());
        if usize::from(binding.closure_depth) != self.enclosing.len() {
            self.require_unrestricted(contents, Violation::Captured, span);
            let binding = &self.bindings[index];
            if binding.is_restricted() || contents.intersects(Contents::RESTRICTED) {
                let rule = if binding.is_restricted() { binding.rule() } else { "it is a borrow" };
                let error = Violation::Captured.error(span, &format!("`{name}`")).also(binding.span, rule);
                self.report(index, error);
            }
            return false;
        }
        let BindingState::Consumed(earlier) = binding.state else { return true };
        self.require_unrestricted(contents, Violation::Copied, span);
        let binding = &self.bindings[index];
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
        let Some(index) = self.binding_of(expr).filter(|&index| self.check_access(index, span)) else {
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
            self.report(index, Violation::ConsumedByGuard.error(span, &format!("`{name}`")));
        } else {
            self.require_unrestricted(holds.owned, Violation::ConsumedByGuard, span);
        }
        loans
    }

    /// Marks a binding as consumed on the current path, in a way that [`rewind`](Self::rewind) can undo.
    pub fn consume(&mut self, index: usize, span: Span) {
        self.bindings[index].state = BindingState::Consumed(span);
        self.trail.push(index);
        if self.is_local(index) {
            self.function.obligations.remove(self.bindings[index].obligation);
        }
    }

    /// Undoes what the current path has consumed since the trail had this length, and passes each to `undone`.
    pub fn rewind(&mut self, trail: usize, undone: &mut dyn FnMut(usize, Span)) {
        for index in self.trail.split_off(trail) {
            let BindingState::Consumed(span) = self.bindings[index].state else { continue };
            self.bindings[index].state = BindingState::Available;
            if self.is_local(index) {
                self.function.obligations.add(self.bindings[index].obligation);
            }
            undone(index, span);
        }
    }
}
