//! The forms that the typed tree spells with others: `|>` and `${…}`.

use alloc::{vec, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason};
use crate::{
    check::{
        environment::{Namespace, Resolution},
        solver::Ty,
    },
    syntax::{Symbol, ast},
    typed::{Binder, ChainStep, ExprId, ExprKind, Literal, Operator, PatternKind, Statement},
};

impl Inference<'_, '_> {
    /// `x |> f(a)` is `f(x, a)`, except that `x` is evaluated before `f` is, and gives a closure `f` its parameter's type.
    #[inline(never)]
    pub(super) fn pipe(
        &mut self,
        callee: ast::ExprId,
        arguments: &[ast::ExprId],
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        if let (ast::ExprKind::Lambda { params, result, body }, &[value]) = (&self.tree.exprs[callee].kind, arguments)
            && params.first().is_some_and(|param| param.ty.is_none())
        {
            let value = self.expr(value, None);
            let gives = expected.map_or_else(|| self.owned(), |expected| expected.ty);
            let wanted = self.pass.solver.function(&[self.ty(value)], gives);
            let reason = expected.map_or(Reason::Unstated, |expected| expected.reason);
            let lambda = self.lambda(params, *result, *body, reason.of(wanted), self.tree.exprs[callee].span);
            let [param, ty] = [0, 1].map(|index| self.pass.solver.part(self.ty(lambda), index));
            self.expect(value, Expected { ty: param, reason: Reason::Unstated });
            return self.add(ExprKind::Call(lambda, vec![value]), ty, span);
        }
        let call = self.call(callee, arguments, expected, span);
        self.first_argument_first(call, arguments.len())
    }

    /// Turns `f(x, …)` into `let t = x in f(t, …)`, if evaluating `f` could have an effect.
    #[inline(never)]
    fn first_argument_first(&mut self, call: ExprId, count: usize) -> ExprId {
        use ExprKind::{Call, Constructor, Function, Lambda, Local};
        let Call(callee, arguments) = &self.body.exprs[call].kind else { return call };
        let is_inert =
            matches!(self.body.exprs[*callee].kind, Function(..) | Constructor(..) | Local(_) | Lambda { .. });
        // With fewer arguments, the first has gone into the callee, as in `fst(x)(a)`.
        if is_inert || arguments.len() != count {
            return call;
        }
        let value = arguments[0];
        let (ty, span) = (self.ty(value), self.span(value));
        let local = self.add_local(ast::Name { symbol: Symbol::TEMPORARY, span }, ty, Binder::Let);
        let statements = vec![Statement::Let(self.add_pattern(PatternKind::Bind(local), ty, span), value)];
        let name = self.add(Local(local), ty, span);
        if let Call(_, arguments) = &mut self.body.exprs[call].kind {
            arguments[0] = name;
        }
        self.add(ExprKind::Block { statements, result: Some(call) }, self.ty(call), self.span(call))
    }

    /// `"a${x}"` is `"a" ++ to_string(x)`, with the library's `to_string` whatever that name means here.
    #[inline(never)]
    pub(super) fn interpolation(&mut self, parts: &[ast::ExprId], span: Span) -> ExprId {
        let mut links = Vec::with_capacity(parts.len());
        for &part in parts {
            let value = self.expr(part, None);
            let operand = self.text_of(value, span);
            links.push(ChainStep { operator: Operator::Concat, span, operand });
        }
        let first = links.remove(0).operand;
        self.add(ExprKind::Chain { first, links }, Ty::STRING, span)
    }

    /// `string` is the span of the whole string, which stands for the mention of `to_string`.
    #[inline(never)]
    fn text_of(&mut self, value: ExprId, string: Span) -> ExprId {
        if let ExprKind::Literal(Literal::String(_)) = self.body.exprs[value].kind {
            return value;
        }
        let (prelude, name) = (self.pass.prelude(), self.pass.names.find("to_string"));
        let function = name.and_then(|name| self.pass.member(self.module, prelude, Namespace::Value, name));
        let callee = self.mention(function.unwrap_or(Resolution::Broken), string);
        let shown = self.pass.solver.peel(self.ty(value)).1;
        let ty = self.pass.solver.function(&[shown], Ty::STRING);
        self.expect(callee, Expected { ty, reason: Reason::Unstated });
        self.add(ExprKind::Call(callee, vec![value]), Ty::STRING, self.span(value))
    }
}
