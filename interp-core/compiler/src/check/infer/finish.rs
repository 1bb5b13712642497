//! The end of a body: deferred work, defaults, the checks that need final types, and the typed tree.

use alloc::{boxed::Box, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Inference, Scratch};
use crate::{
    check::{environment::Change, solver::Ty, whole},
    diagnostic::{Code, Diagnostic},
    requirements::Instantiation,
    typed::{Body, Definition, ExprId, ExprKind, FunctionId, PatternId, TypeId},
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
        self.check_whole_divisions();
        self.widen_integers();
        self.check_decoded_types();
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
        self.read_numbers();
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
                // Only being a number can be asked of a base type in vain, and the library asks that by `@numeric`.
                let (types, standard) = (&self.pass.solver.types, self.pass.functions[*callee].standard);
                let is_safe = |ty: TypeId| Ty::from(ty).is_base() && (standard || types.facts(ty).head.is_number());
                if !resolved.iter().copied().all(is_safe) {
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
        self.numbers.clear();
        self.statements.clear();
        self.divisions.clear();
        self.whole_divisions.clear();
        self.returned.clear();
    }
}
