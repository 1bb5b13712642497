//! Blocks, branches, regions and early exits.

use alloc::{format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason, ReturnTarget, deferred::Deferred};
use crate::{
    check::{
        solver::{Class, Ty},
        suggest,
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast::{self, ExprKind as Written},
    typed::{Arm, Binder, ExprId, ExprKind, Head, RegionId, Statement},
};

impl Inference<'_, '_> {
    #[inline(never)]
    pub(super) fn block(
        &mut self,
        mut written: &[ast::Statement],
        mut result: Option<ast::ExprId>,
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        // `{ return 1; }` never reaches its end, so it may have any type.
        if let (None, [before @ .., ast::Statement::Expr { expr, .. }]) = (result, written)
            && self.never_ends(*expr)
        {
            (written, result) = (before, Some(*expr));
        }
        let scope = self.body.bound.len();
        let mut statements = Vec::with_capacity(written.len());
        for statement in written {
            statements.push(self.statement(statement));
        }
        let result = result.map(|result| self.expr(result, expected));
        self.end_scope(scope);
        let ty = result.map_or(Ty::UNIT, |result| expected.map_or(self.ty(result), |expected| expected.ty));
        self.add(ExprKind::Block { statements, result }, ty, span)
    }

    /// Whether every path through an expression ends in `return` or `panic`.
    fn never_ends(&self, id: ast::ExprId) -> bool {
        match &self.tree.exprs[id].kind {
            Written::Return(_) => true,
            Written::Call(callee, _) | Written::Pipe(callee, _) => matches!(self.tree.exprs[*callee].kind,
                Written::Name(name) if &self.pass.names[name] == "panic" && !self.is_declared(name)),
            Written::Block { result: Some(last), .. } | Written::Region(_, last) => self.never_ends(*last),
            Written::Block { statements, .. } => {
                matches!(statements.last(), Some(ast::Statement::Expr { expr, .. }) if self.never_ends(*expr))
            }
            Written::If { arms, otherwise: Some(last) } => {
                self.never_ends(*last) && arms.iter().all(|arm| self.never_ends(arm.1))
            }
            Written::Match { arms, .. } => arms.iter().all(|arm| self.never_ends(arm.body)),
            _ => false,
        }
    }

    pub(super) fn statement(&mut self, statement: &ast::Statement) -> Statement {
        let earlier_divisions = self.body.divisions.len();
        let checked = match *statement {
            ast::Statement::Let { exactly_once, pattern, ty, value } => {
                let expected = ty.map(|ty| self.annotation(ty));
                let closures = self.body.closures.len();
                if let (&ast::PatternKind::Name(name), Written::Lambda { .. }) =
                    (&self.tree.patterns[pattern].kind, &self.tree.exprs[value].kind)
                {
                    self.body.closures.push(name);
                }
                let value = self.expr(value, expected);
                self.body.closures.truncate(closures);
                let ty = expected.map_or(self.ty(value), |expected| expected.ty);
                let binder = if exactly_once { Binder::ExactlyOnce } else { Binder::Let };
                Statement::Let(self.bind(pattern, ty, binder), value)
            }
            ast::Statement::Expr { expr, semicolon } => {
                let expr = self.expr(expr, None);
                if self.ty(expr) != Ty::UNIT {
                    self.body.statements.push((expr, semicolon));
                }
                Statement::Expr(expr)
            }
        };
        self.note_whole_divisions(earlier_divisions);
        checked
    }

    /// One of several branches. If nothing is expected of them, the first decides for the rest.
    fn branch(&mut self, id: ast::ExprId, expected: &mut Option<Expected>) -> ExprId {
        let expr = self.expr(id, *expected);
        if expected.is_none() {
            *expected = Reason::FirstBranch(self.value_span(expr)).of(self.ty(expr));
        }
        expr
    }

    /// Where the value of an expression is written: for a block, its end.
    pub(super) fn value_span(&self, mut expr: ExprId) -> Span {
        while let ExprKind::Block { result: Some(inner), .. } | ExprKind::Region(_, inner) = self.body.exprs[expr].kind
        {
            expr = inner;
        }
        self.span(expr)
    }

    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        written: &[(ast::ExprId, ast::ExprId)],
        otherwise: Option<ast::ExprId>,
        mut expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        if otherwise.is_none() {
            match expected {
                Some(expected) if !self.fits(Ty::UNIT, expected.ty, span) => self.missing_else(expected, span),
                _ => expected = Reason::NoElse.of(Ty::UNIT),
            }
        }
        let mut arms = Vec::with_capacity(written.len());
        for &(condition, branch) in written {
            let condition = self.expr(condition, Reason::Condition.of(Ty::BOOL));
            arms.push((condition, self.branch(branch, &mut expected)));
        }
        let otherwise = otherwise.map(|branch| self.branch(branch, &mut expected));
        self.add(ExprKind::If { arms, otherwise }, expected.map_or(Ty::UNIT, |expected| expected.ty), span)
    }

    #[inline(never)]
    pub(super) fn matching(
        &mut self,
        subject: ast::ExprId,
        written: &[ast::Arm],
        mut expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        let subject = self.expr(subject, None);
        let scope = self.body.bound.len();
        let mut arms = Vec::with_capacity(written.len());
        for arm in written {
            let pattern = self.bind(arm.pattern, self.ty(subject), Binder::Arm);
            let guard = arm.guard.map(|guard| self.expr(guard, Reason::Condition.of(Ty::BOOL)));
            arms.push(Arm { pattern, guard, body: self.branch(arm.body, &mut expected) });
            self.end_scope(scope);
        }
        let ty = expected.map_or_else(|| self.owned(), |expected| expected.ty);
        self.add(ExprKind::Match { subject, arms }, ty, span)
    }

    /// The body sees no expected type, or a `String@r` would pass for a `String` and seem not to escape.
    #[inline(never)]
    pub(super) fn region(&mut self, name: ast::Name, body: ast::ExprId, span: Span) -> ExprId {
        let region = self.pass.env.open_region(name.symbol);
        self.body.regions.push((name.symbol, region));
        let body = self.expr(body, None);
        self.body.regions.pop();
        let escapes = self.escapes(self.ty(body), region, self.value_span(body), "the value of the block");
        self.add(ExprKind::Region(region, body), if escapes { Ty::ERROR } else { self.ty(body) }, span)
    }

    /// Reports it if `ty` is known to mention one of the regions from `first` on. That would otherwise show as a
    /// mismatch. What is inferred only later, ownership finds.
    #[inline(never)]
    pub(super) fn escapes(&mut self, ty: Ty, first: RegionId, span: Span, what: &str) -> bool {
        let Some(region) = self.pass.solver.region_from(ty, first) else { return false };
        let name = self.pass.word(self.pass.env.region_name(region));
        let report = Diagnostic::new(Code::EscapesRegion, span, format!("a value escapes the region `{name}`"))
            .label(format!("{what} has type `{}`", self.show(ty)))
            .hint("consume it inside the region, or give out a plain copy such as `to_string(&s)`");
        self.report(report);
        true
    }

    #[inline(never)]
    pub(super) fn in_region(&mut self, name: ast::Name, text: ast::ExprId, span: Span) -> ExprId {
        let text = self.expr(text, Reason::Unstated.of(Ty::STRING));
        let Some(&(_, region)) = self.body.regions.iter().rfind(|open| open.0 == name.symbol) else {
            self.unknown_region(name);
            return self.broken(span);
        };
        let region_type = self.pass.region_type(Some(region));
        let ty = self.pass.solver.make(Head::RegionString, &[region_type]);
        self.add(ExprKind::InRegion(region, text), ty, span)
    }

    #[cold]
    fn unknown_region(&mut self, name: ast::Name) {
        let word = self.pass.word(name.symbol);
        let hint = suggest::did_you_mean(word, &mut self.body.regions.iter().map(|open| &self.pass.names[open.0]));
        let hint = hint.unwrap_or_else(|| format!("put this inside `region {word} {{ … }}`"));
        self.report(
            Diagnostic::new(Code::UnknownName, name.span, format!("no region `{word}` is open here")).hint(hint),
        );
    }

    /// `return value`.
    #[inline(never)]
    pub(super) fn early_return(&mut self, value: ast::ExprId, span: Span) -> ExprId {
        let exit = self.exit_for("return", span);
        let in_region = self.body.regions.last().is_some_and(|open| open.1 >= exit.first_region);
        let value = self.expr(value, Some(exit.result).filter(|_| !in_region));
        if in_region && !self.escapes(self.ty(value), exit.first_region, self.span(value), "what is returned") {
            self.expect(value, exit.result);
        }
        if !exit.in_lambda {
            self.body.returned.push(value);
        }
        let ty = self.pass.solver.fresh(Class::ANY);
        self.add(ExprKind::Return(value), ty, span)
    }

    /// `operand?`.
    #[inline(never)]
    pub(super) fn try_operator(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let (operand, ty) = self.stored(operand, None);
        let (exit, value) = (self.exit_for("?", span), self.owned());
        self.solve_or_defer(Deferred::Try { operand: ty, value, exit, span });
        self.add(ExprKind::Try(operand), value, span)
    }

    #[inline(never)]
    fn exit_for(&mut self, form: &str, span: Span) -> ReturnTarget {
        self.exit.unwrap_or_else(|| {
            let report = Diagnostic::new(Code::MisplacedExit, span, format!("`{form}` has no function to leave"));
            self.report(
                report.hint("a constant or a session's `let` must get its value: use `match`, or write a function"),
            );
            self.exit_to(Expected { ty: Ty::ERROR, reason: Reason::Unstated }, true)
        })
    }
}
