//! The end of a body: deferred work, defaults, the checks that need final types, and the typed tree.

use alloc::{boxed::Box, format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Inference, Scratch, TypedNode};
use crate::{
    check::{
        environment::Change,
        solver::{Class, Ty, TypeHead},
        whole,
    },
    diagnostic::{Code, Diagnostic},
    requirements::Instantiation,
    typed::{Body, Definition, ExprId, ExprKind, FunctionId, Literal, PatternId, PatternKind, TypeId},
};

impl Inference<'_, '_> {
    /// Stores the body, or returns the constants that must be inferred before it is checked again.
    pub(super) fn finish(mut self, params: Vec<PatternId>, root: ExprId) -> Vec<FunctionId> {
        if self.must_wait() {
            self.pass.notes.waiting.insert(self.function);
            let needed = core::mem::take(&mut self.needed);
            self.release();
            return needed;
        }
        self.resolve_types();
        self.store(params, root);
        self.release();
        Vec::new()
    }

    pub(super) fn release(mut self) {
        self.end_scope(0);
        self.body.clear();
        self.pass.scratch = self.body;
    }

    /// Gives every node its final type.
    pub(super) fn resolve_types(&mut self) {
        if !self.body.deferred.is_empty() {
            self.solve_deferred();
        }
        self.default_integers();
        // Names go first: a type that contains itself is best reported at one.
        for index in 0..self.body.locals.len() {
            self.body.locals[index].ty = self.resolve(self.body.local_types[index], self.body.locals[index].span);
        }
        for index in 0..self.body.exprs.len() {
            self.body.exprs[index].ty = self.resolve(self.body.expr_types[index], self.body.exprs[index].span);
        }
        for index in 0..self.body.patterns.len() {
            self.body.patterns[index].ty = self.resolve(self.body.pattern_types[index], self.body.patterns[index].span);
        }
        self.round_floats();
        for index in 0..self.body.statements.len() {
            let (expr, semicolon) = self.body.statements[index];
            let ty = self.body.exprs[expr].ty;
            if ty != TypeId::UNIT && !self.pass.solver.types.facts(ty).has_error && self.pass.step(self.span(expr)) {
                self.unused_value(expr, semicolon);
            }
        }
    }

    #[inline]
    fn resolve(&mut self, ty: Ty, span: Span) -> TypeId {
        ty.interned().unwrap_or_else(|| self.resolve_node(ty, span))
    }

    fn resolve_node(&mut self, ty: Ty, span: Span) -> TypeId {
        let resolved = self.pass.solver.resolve(ty).unwrap_or_else(|| {
            let report = Diagnostic::new(Code::Mismatch, span, "the type of this would have to contain itself");
            self.report(report.hint("only a declared type can be recursive"));
            TypeId::ERROR
        });
        self.pass.step(span);
        resolved
    }

    fn default_integers(&mut self) {
        for index in 0..self.body.wide_integers.len() {
            let (ty, span) = self.body.wide_integers[index];
            if self.pass.solver.shape(ty) == TypeHead::Open(Class::INTEGER) {
                self.pass.solver.unify(ty, Ty::I64);
            } else if self.pass.solver.find(ty) == Ty::I32 {
                let report = Diagnostic::new(Code::BadLiteral, span, "this number does not fit an `I32`");
                self.report(report.hint("an `I32` is from -2147483648 to 2147483647; this would fit an `I64`"));
            }
        }
    }

    fn round_floats(&mut self) {
        for index in 0..self.body.floats.len() {
            let (node, single) = self.body.floats[index];
            let (literal, ty, span) = match node {
                TypedNode::Expr(id) => {
                    let expr = &mut self.body.exprs[id];
                    let ExprKind::Literal(literal) = &mut expr.kind else { continue };
                    (literal, expr.ty, expr.span)
                }
                TypedNode::Pattern(id) => {
                    let pattern = &mut self.body.patterns[id];
                    let PatternKind::Literal(literal) = &mut pattern.kind else { continue };
                    (literal, pattern.ty, pattern.span)
                }
            };
            let ty = self.pass.solver.peel(ty.into()).1;
            if ty == Ty::F32 {
                *literal = Literal::Float(single.into());
            }
            if matches!(literal, Literal::Float(value) if value.is_infinite()) {
                let title = format!("this number does not fit an `{}`", self.show(ty));
                self.report(Diagnostic::new(Code::BadLiteral, span, title).hint("for infinity, write `1.0 / 0.0`"));
            }
        }
    }

    pub(super) fn store(&mut self, params: Vec<PatternId>, root: ExprId) {
        let id = self.function;
        if id.index() < self.pass.first_function {
            let before = self.pass.env.signatures[id.index()].clone();
            self.pass.env.journal.push(Change::Checked(id, Box::new(before)));
        }
        self.store_requirements();
        let signature = &mut self.pass.env.signatures[id.index()];
        if core::mem::take(&mut signature.untyped) {
            let ty = self.pass.solver.peel(self.body.exprs[root].ty.into()).1.interned().unwrap_or(TypeId::ERROR);
            self.pass.functions[id].result = ty;
            signature.constant.into_iter().for_each(|constant| self.pass.globals[constant].ty = ty);
        }
        let tail_recursive = signature.tail_recursive;
        let (exprs, patterns, locals) =
            (take_all(&mut self.body.exprs), take_all(&mut self.body.patterns), take_all(&mut self.body.locals));
        let body = Body { params, root, exprs, patterns, locals };
        if tail_recursive {
            whole::note_other_calls(self.pass, id, &body, &self.body.returned);
        }
        self.pass.note_mentions(id, &body);
        if !self.has_errors() {
            self.pass.well_typed.push(id);
        }
        self.pass.functions[id].definition = Definition::Body(Box::new(body));
    }

    fn store_requirements(&mut self) {
        let first = self.pass.notes.instantiations.len();
        for index in 0..self.body.instances.len() {
            let (expr, arguments) = core::mem::take(&mut self.body.instances[index]);
            let span = self.span(expr);
            let resolved: Box<[TypeId]> = arguments.iter().map(|&argument| self.resolve(argument, span)).collect();
            if let ExprKind::Function(callee, arguments) = &mut self.body.exprs[expr].kind {
                if resolved.iter().any(|&argument| !Ty::from(argument).is_base()) {
                    let arguments = resolved.iter().copied().collect();
                    self.pass.notes.instantiations.push(Instantiation {
                        expr,
                        well_typed: true,
                        may_apply_partially: false,
                        caller: self.function,
                        callee: *callee,
                        arguments,
                        span,
                    });
                }
                *arguments = resolved;
            }
        }
        for index in 0..self.body.demands.len() {
            let (ty, demand, span) = self.body.demands[index];
            let ty = self.resolve(ty, span);
            self.pass.demand(self.function, ty, demand, span);
        }
        if self.has_errors() {
            self.pass.notes.instantiations[first..].iter_mut().for_each(|it| it.well_typed = false);
        }
    }
}

/// Moves a table out at its exact size. A small one leaves its memory for the next body.
fn take_all<T>(table: &mut Vec<T>) -> Vec<T> {
    if table.len() > 4096 {
        return core::mem::take(table);
    }
    let mut exact = Vec::with_capacity(table.len());
    exact.append(table);
    exact
}

impl Scratch {
    fn clear(&mut self) {
        self.exprs.clear();
        self.expr_types.clear();
        self.patterns.clear();
        self.pattern_types.clear();
        self.locals.clear();
        self.local_types.clear();
        self.regions.clear();
        self.deferred.clear();
        self.instances.clear();
        self.demands.clear();
        self.wide_integers.clear();
        self.floats.clear();
        self.statements.clear();
        self.returned.clear();
    }
}
