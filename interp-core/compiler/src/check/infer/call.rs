//! Calls and lambdas.

use alloc::{format, string::String, vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason, deferred::Selector};
use crate::{
    check::{
        environment::SpecialTyping,
        solver::{Class, Ty, TypeHead, Tys},
        suggest::{counted, for_extra_arguments, shorten},
    },
    diagnostic::{Code, Diagnostic},
    syntax::{Symbol, ast},
    typed::{Binder, ExprId, ExprKind, FunctionId, Head, PatternKind},
};

impl Inference<'_, '_> {
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        arguments: &[ast::ExprId],
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        if let ast::ExprKind::Name(name) = self.tree.exprs[callee].kind
            && let Some((&operand, rest)) = arguments.split_first()
            && self.is_primitive(name)
        {
            let operand = self.expr(operand, None);
            let value = self.primitive(name, operand, span);
            return self.apply(value, rest, expected, span);
        }
        let callee = self.expr(callee, None);
        let special = self.named_function(callee).and_then(|id| self.pass.env.signatures[id.index()].special);
        match (&self.body.exprs[callee].kind, arguments) {
            (&ExprKind::Constructor(data, variant), &[only])
                if matches!(self.tree.exprs[only].kind, ast::ExprKind::NoArgument)
                    && self.pass.data[data].variants[variant as usize].fields.is_empty() =>
            {
                callee
            }
            (_, &[left, right]) if special == Some(SpecialTyping::Concat) => {
                self.concat_call(callee, left, right, span)
            }
            _ => self.apply(callee, arguments, expected, span),
        }
    }

    fn named_function(&self, callee: ExprId) -> Option<FunctionId> {
        if let ExprKind::Function(function, _) = self.body.exprs[callee].kind { Some(function) } else { None }
    }

    #[inline(never)]
    pub(super) fn apply(
        &mut self,
        callee: ExprId,
        arguments: &[ast::ExprId],
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        if arguments.is_empty() {
            return callee;
        }
        let mut checked = vec![callee; arguments.len()];
        let (mut ty, mut done, errors) = (self.ty(callee), 0, self.pass.diagnostics.error_count());
        // A generic result may turn out to be a function only once the arguments before it are known.
        while done < arguments.len() {
            let params;
            (params, ty) = self.take_parameters(callee, ty, &arguments[done..], done);
            if done + params.len() == arguments.len() {
                self.unify_result_early(ty, expected);
            }
            // Lambdas go last, so that the other arguments tell the types of their parameters.
            for lambdas in [false, true] {
                for (index, &param) in (done..).zip(&params) {
                    if matches!(self.tree.exprs[arguments[index]].kind, ast::ExprKind::Lambda { .. }) == lambdas {
                        checked[index] = self.argument(callee, index, arguments[index], param);
                    }
                }
            }
            done += params.len();
        }
        // What was inferred from a refused argument would only lead to more errors.
        let ty = if self.pass.diagnostics.error_count() > errors && ty.interned().is_none() { Ty::ERROR } else { ty };
        self.add(ExprKind::Call(callee, checked), ty, span)
    }

    /// The types of one or more of the next `arguments` of a function of type `ty`, and what is left of `ty`.
    #[inline(never)]
    fn take_parameters(&mut self, callee: ExprId, mut ty: Ty, arguments: &[ast::ExprId], done: usize) -> (Tys, Ty) {
        let (solver, mut params) = (&mut self.pass.solver, Tys::new());
        while params.len() < arguments.len() {
            let function = solver.peel(ty).1;
            match solver.view(function) {
                TypeHead::Known(Head::Function) => {
                    params.push(solver.part(function, 0));
                    ty = solver.part(function, 1);
                }
                _ if !params.is_empty() => break,
                TypeHead::Open(class) if class.is_free() => {
                    params = arguments.iter().map(|_| solver.fresh(Class::ANY)).collect();
                    ty = solver.fresh(Class::OWNED);
                    let made = solver.function(&params, ty);
                    solver.unify(function, made);
                }
                shape => {
                    if shape != TypeHead::Known(Head::Error) {
                        self.not_a_function(callee, function, arguments, done);
                    }
                    return (Tys::from_elem(Ty::ERROR, arguments.len()), Ty::ERROR);
                }
            }
        }
        (params, ty)
    }

    #[cold]
    fn not_a_function(&mut self, callee: ExprId, ty: Ty, extra: &[ast::ExprId], takes: usize) {
        let what = self.describe_callee(callee);
        let mut report = if takes == 0 {
            let title = format!("{what} is not a function: it has type `{}`", self.show(ty));
            Diagnostic::new(Code::Mismatch, self.span(callee), title).label("this is called")
        } else {
            let title = format!("{what} takes {}, but is given {}", counted(takes, "argument"), takes + extra.len());
            Diagnostic::new(Code::ArgumentCount, self.tree.exprs[extra[0]].span, title).label("one too many")
        };
        if let Some(function) = self.named_function(callee).map(|id| &self.pass.functions[id]) {
            report = report.also(function.span, "declared here");
            report.hint = for_extra_arguments(&function.name).filter(|_| function.standard).map(Into::into);
        }
        self.report(report);
    }

    pub(super) fn describe_callee(&self, callee: ExprId) -> String {
        let name = match self.body.exprs[callee].kind {
            ExprKind::Function(function, _) => &self.pass.functions[function].name,
            ExprKind::Constructor(data, variant) => &self.pass.data[data].variants[variant as usize].name,
            ExprKind::Global(global) => &self.pass.globals[global].name,
            ExprKind::Local(local) => &self.body.locals[local].name,
            _ => return "this".into(),
        };
        format!("`{}`", shorten(name))
    }

    /// Lets the arguments of a generic function see what is expected of its result. An expected `String` tells
    /// nothing, since a `String@r` would do.
    fn unify_result_early(&mut self, result: Ty, expected: Option<Expected>) {
        let Some(expected) = expected.filter(|_| result.interned().is_none()) else { return };
        let target = self.pass.solver.peel(expected.ty).1;
        if !matches!(self.pass.solver.view(target), TypeHead::Open(_) | TypeHead::Known(Head::String)) {
            self.unify_early(result, target);
        }
    }

    fn argument(&mut self, callee: ExprId, index: usize, argument: ast::ExprId, param: Ty) -> ExprId {
        let Some(id) = self.named_function(callee) else { return self.expr(argument, Reason::Unstated.of(param)) };
        let function = &self.pass.functions[id];
        let reason = match self.pass.env.signatures[id.index()].param_spans.get(index) {
            Some(_) if function.standard => Reason::LibraryParameter(id, index as u8),
            Some(&span) => Reason::Parameter(span),
            None => Reason::Unstated,
        };
        if !function.contract.borrows {
            return self.expr(argument, reason.of(param));
        }
        let expr = self.expr(argument, None);
        let target = self.pass.solver.peel(self.ty(expr)).1;
        if !self.fits(target, param, self.span(expr)) {
            self.mismatch(expr, target, Expected { ty: param, reason });
        }
        expr
    }

    #[inline(never)]
    fn concat_call(&mut self, callee: ExprId, left: ast::ExprId, right: ast::ExprId, span: Span) -> ExprId {
        let (left, right) = (self.expr(left, None), self.expr(right, None));
        let ty = self.joined_string(self.ty(left), self.ty(right));
        if ty == Ty::STRING {
            for operand in [left, right] {
                self.expect(operand, Expected { ty, reason: Reason::Unstated });
            }
        }
        self.add(ExprKind::Call(callee, vec![left, right]), ty, span)
    }

    /// Whether `name` is `drop`, `copy`, `fst` or `snd`, and the program has not taken it for itself.
    pub(super) fn is_primitive(&self, name: Symbol) -> bool {
        matches!(name, Symbol::DROP | Symbol::COPY | Symbol::FST | Symbol::SND) && !self.is_declared(name)
    }

    #[inline(never)]
    fn primitive(&mut self, name: Symbol, operand: ExprId, span: Span) -> ExprId {
        match name {
            Symbol::DROP => self.add(ExprKind::Drop(operand), Ty::UNIT, span),
            Symbol::COPY => {
                let item = self.owned();
                self.expect(operand, Expected { ty: item, reason: Reason::Unstated });
                let ty = self.pass.solver.make(Head::Tuple, &[item, item]);
                self.add(ExprKind::Copy(operand), ty, span)
            }
            _ => self.member(operand, Selector::OfPair(u32::from(name == Symbol::SND)), span),
        }
    }

    /// `fst` alone is `fn(x) => fst(x)`.
    pub(super) fn primitive_as_function(&mut self, name: ast::Name) -> ExprId {
        let (param, span) = (self.owned(), name.span);
        let local = self.add_local(ast::Name { symbol: Symbol::TEMPORARY, span }, param, Binder::Parameter);
        let params = vec![self.add_pattern(PatternKind::Bind(local), param, span)];
        let operand = self.add(ExprKind::Local(local), param, span);
        let body = self.primitive(name.symbol, operand, span);
        let ty = self.pass.solver.function(&[param], self.ty(body));
        self.add(ExprKind::Lambda { params, body }, ty, span)
    }

    #[inline(never)]
    pub(super) fn lambda(
        &mut self,
        written: &[ast::Parameter],
        result: Option<ast::TypeId>,
        body: ast::ExprId,
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        let (types, result) = self.lambda_signature(written, result, expected);
        let scope = self.body.bound.len();
        let params = self.parameters(written, &types, span);
        let outer = self.exit.replace(self.exit_to(result, true));
        let body = self.expr(body, Some(result));
        self.exit = outer;
        self.end_scope(scope);
        let ty = self.pass.solver.function(&types, result.ty);
        self.add(ExprKind::Lambda { params, body }, ty, span)
    }

    #[inline(never)]
    fn lambda_signature(
        &mut self,
        written: &[ast::Parameter],
        result: Option<ast::TypeId>,
        mut expected: Option<Expected>,
    ) -> (Tys, Expected) {
        let broken = self.expecting(expected, Head::Error).is_some();
        let mut types = Tys::new();
        for index in 0..written.len().max(1) {
            let function = self.expecting(expected, Head::Function);
            let given = function.map(|function| self.pass.solver.part(function.ty, 0));
            expected = function.and_then(|function| function.reason.of(self.pass.solver.part(function.ty, 1)));
            let stated = written.get(index).map_or(Some(Ty::UNIT), |param| param.ty.map(|ty| self.annotation(ty).ty));
            if let (Some(stated), Some(given)) = (stated, given) {
                self.unify_early(given, stated);
            }
            let ty = stated.or(given).or(broken.then_some(Ty::ERROR));
            types.push(ty.unwrap_or_else(|| self.pass.solver.fresh(Class::ANY)));
        }
        let result = result.map(|ty| self.annotation(ty)).or(expected);
        (
            types,
            result.unwrap_or_else(|| Expected {
                ty: if broken { Ty::ERROR } else { self.owned() },
                reason: Reason::Unstated,
            }),
        )
    }

    /// If `expr` lacks arguments: its callee, how many it is given, and how many it takes.
    pub(super) fn missing_arguments(&self, expr: ExprId) -> Option<(ExprId, usize, usize)> {
        let (callee, given) = match &self.body.exprs[expr].kind {
            ExprKind::Call(callee, arguments) => (*callee, arguments.len()),
            _ => (expr, 0),
        };
        let takes = match self.body.exprs[callee].kind {
            ExprKind::Function(function, _) => self.pass.functions[function].params.len(),
            ExprKind::Constructor(data, variant) => self.pass.data[data].variants[variant as usize].fields.len(),
            _ => return None,
        };
        (given < takes).then_some((callee, given, takes))
    }
}
