//! The choice between the forms of expression, and the simple ones.

use alloc::{format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    Expected, Inference, Reason, TypedNode,
    deferred::Selector,
    mismatch::EMPTY_MAP,
    numbers::WrittenNumber::{Fraction, Integer, Long},
};
use crate::{
    check::{
        environment::SUM,
        solver::{Class, Ty, TypeHead, Tys},
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast::{self, ExprKind as Written},
    typed::{ExprId, ExprKind, Head, Literal},
};

impl Inference<'_, '_> {
    /// Checks an expression against `expected`, or infers its type if nothing is.
    pub(super) fn expr(&mut self, id: ast::ExprId, expected: Option<Expected>) -> ExprId {
        let ast::Expr { kind, span } = &self.tree.exprs[id];
        let span = *span;
        // Each form has a function of its own that is never inlined, which keeps the frames of deep nesting small.
        let expr = match kind {
            _ if !self.pass.step(span) => self.broken(span),
            Written::Literal(literal) => self.literal_expr(literal, expected, span),
            Written::Interpolation(parts) => self.interpolation(parts, span),
            Written::NoArgument => self.literal_expr(&ast::Literal::Unit, expected, span),
            Written::Name(symbol) => self.name(ast::Name { symbol: *symbol, span }, expected),
            Written::Inject { right, other, value } => self.inject(*right, *other, *value, expected, span),
            Written::Call(callee, arguments) => self.call(*callee, arguments, expected, span),
            Written::Pipe(callee, arguments) => self.pipe(*callee, arguments, expected, span),
            Written::Lambda { params, result, body } => self.lambda(params, *result, *body, expected, span),
            Written::Tuple(items) => self.tuple(items, expected, span),
            Written::List(items) => self.list(items, expected, span),
            Written::Record { name, base, fields } => self.record(name.as_deref(), *base, fields, expected, span),
            Written::Field(base, name) => self.dotted(*base, *name, span),
            Written::Projection(base, index) => {
                let base = self.expr(*base, None);
                self.member(base, Selector::Position(*index), span)
            }
            Written::Index { list, index } => self.index(*list, *index, span),
            Written::Negate(operand) => self.negate(*operand, span),
            Written::Not(operand) => self.not(*operand, span),
            Written::Chain { first, links } => self.chain(*first, links, span),
            Written::Cast(operand, ty) => self.cast(*operand, *ty, span),
            Written::Borrow { mutable, place } => self.borrow(*mutable, *place, span),
            Written::InRegion(region, text) => self.in_region(*region, *text, span),
            Written::Region(name, body) => self.region(*name, *body, span),
            Written::Block { statements, result } => self.block(statements, *result, expected, span),
            Written::If { arms, otherwise } => self.conditional(arms, *otherwise, expected, span),
            Written::Match { subject, arms } => self.matching(*subject, arms, expected, span),
            Written::Try(operand) => self.try_operator(*operand, span),
            Written::Return(value) => self.early_return(*value, span),
        };
        if let Some(expected) = expected
            && expected.ty != self.ty(expr)
        {
            self.expect(expr, expected);
        }
        expr
    }

    /// What is expected, under any borrow, if it has this head.
    pub(super) fn expecting(&mut self, expected: Option<Expected>, head: Head) -> Option<Expected> {
        let Expected { ty, reason } = expected?;
        let ty = self.pass.solver.peel(ty).1;
        self.pass.solver.is(ty, head).then_some(Expected { ty, reason })
    }

    #[inline(never)]
    fn literal_expr(&mut self, literal: &ast::Literal, expected: Option<Expected>, span: Span) -> ExprId {
        let node = TypedNode::Expr(ExprId::new(self.body.exprs.len()));
        let (literal, ty) = self.literal(literal, expected.map(|expected| expected.ty), node, span);
        self.add(ExprKind::Literal(literal), ty, span)
    }

    pub(super) fn literal(
        &mut self,
        literal: &ast::Literal,
        context: Option<Ty>,
        node: TypedNode,
        span: Span,
    ) -> (Literal, Ty) {
        match *literal {
            ast::Literal::Unit => (Literal::Unit, Ty::UNIT),
            ast::Literal::Bool(value) => (Literal::Bool(value), Ty::BOOL),
            ast::Literal::String(ref text) => (Literal::String(text.clone()), Ty::STRING),
            ast::Literal::Int(value, suffix) => self.number(Integer(value), suffix, context, node, span),
            ast::Literal::LongInt(ref digits) => self.number(Long(digits.clone()), None, context, node, span),
            ast::Literal::Float(ref digits, suffix) => {
                self.number(Fraction(digits.clone()), suffix, context, node, span)
            }
        }
    }

    #[inline(never)]
    fn tuple(&mut self, items: &[ast::ExprId], expected: Option<Expected>, span: Span) -> ExprId {
        let expected = self.expecting(expected, Head::Tuple);
        let expected = expected.filter(|expected| self.pass.solver.part_count(expected.ty) == items.len());
        let (mut exprs, mut types) = (Vec::with_capacity(items.len()), Tys::new());
        for (index, &item) in items.iter().enumerate() {
            let expected = expected.and_then(|tuple| tuple.reason.of(self.pass.solver.part(tuple.ty, index)));
            let (expr, ty) = self.stored(item, expected);
            exprs.push(expr);
            types.push(ty);
        }
        let ty = self.pass.solver.make(Head::Tuple, &types);
        self.add(ExprKind::Tuple(exprs), ty, span)
    }

    /// An expression whose value is kept, and so is no borrow, with the type that it is kept at.
    pub(super) fn stored(&mut self, id: ast::ExprId, expected: Option<Expected>) -> (ExprId, Ty) {
        let expr = self.expr(id, expected);
        let ty = match expected {
            Some(expected) => expected.ty,
            None if self.pass.solver.restrict(self.ty(expr), Class::OWNED) => self.ty(expr),
            None => {
                let ty = self.owned();
                self.expect(expr, Expected { ty, reason: Reason::Unstated });
                ty
            }
        };
        (expr, ty)
    }

    #[inline(never)]
    fn list(&mut self, items: &[ast::ExprId], expected: Option<Expected>, span: Span) -> ExprId {
        let list = self.expecting(expected, Head::List);
        let mut expected = list.and_then(|list| list.reason.of(self.pass.solver.part(list.ty, 0)));
        let mut exprs = Vec::with_capacity(items.len());
        for &item in items {
            let (expr, ty) = self.stored(item, expected);
            expected = expected.or(Reason::FirstItem(self.span(expr)).of(ty));
            exprs.push(expr);
        }
        let item = expected.map_or_else(|| self.owned(), |expected| expected.ty);
        let ty = self.pass.solver.make(Head::List, &[item]);
        self.add(ExprKind::List(exprs), ty, span)
    }

    #[inline(never)]
    fn inject(
        &mut self,
        right: bool,
        other: ast::TypeId,
        value: ast::ExprId,
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        let (own, other) = (self.owned(), self.annotation(other).ty);
        let sum = self.pass.solver.make(Head::Named(SUM), &if right { [other, own] } else { [own, other] });
        let ty = self.pass.solver.function(&[own], sum);
        let callee = self.add(ExprKind::Constructor(SUM, right.into()), ty, span);
        self.apply(callee, &[value], expected, span)
    }

    #[inline(never)]
    fn index(&mut self, list: ast::ExprId, index: ast::ExprId, span: Span) -> ExprId {
        let list = self.expr(list, None);
        let index = self.expr(index, Reason::Index.of(Ty::I32));
        let (borrow, target) = self.pass.solver.peel(self.ty(list));
        let ty = match self.destructure(target, Head::List, 1) {
            Some(parts) => self.part_of_borrow(borrow, parts[0]),
            None => self.not_a_list(list, target),
        };
        self.add(ExprKind::Index { list, index }, ty, span)
    }

    #[cold]
    fn not_a_list(&mut self, list: ExprId, ty: Ty) -> Ty {
        let title = format!("`{}` cannot be indexed: it is not a list", self.show(ty));
        let mut report = Diagnostic::new(Code::BadOperand, self.span(list), title);
        report.hint = match self.pass.solver.shape(ty) {
            TypeHead::Known(Head::String | Head::RegionString) => {
                Some("use `String.byte_at(s, i)`, `String.slice(s, from, to)` or `String.chars(s)`".into())
            }
            TypeHead::Known(Head::Map) => Some("`Map.get(m, key)` gives an `Option`".into()),
            TypeHead::Known(Head::Unit) if self.is_empty_braces(list) => Some(EMPTY_MAP.into()),
            TypeHead::Known(Head::Tuple) => Some("the items of a tuple are `t.0`, `t.1` and so on".into()),
            _ => None,
        };
        self.report(report);
        Ty::ERROR
    }

    /// The parts of `ty`, if it has this head and so many parts, or can be given them.
    pub(super) fn destructure(&mut self, ty: Ty, head: Head, count: usize) -> Option<Tys> {
        let solver = &mut self.pass.solver;
        match solver.shape(ty) {
            TypeHead::Known(Head::Error) => Some(Tys::from_elem(Ty::ERROR, count)),
            TypeHead::Known(known) => (known == head && solver.part_count(ty) == count).then(|| solver.parts(ty)),
            TypeHead::Open(_) => {
                let parts = solver.fresh_parts(count);
                let made = solver.make(head, &parts);
                solver.unify(ty, made).then_some(parts)
            }
        }
    }

    /// A part of a borrowed value is borrowed too. For a base type that makes no difference.
    pub(super) fn part_of_borrow(&mut self, borrow: Option<bool>, part: Ty) -> Ty {
        let part = self.pass.solver.find(part);
        match borrow {
            Some(mutable) if !part.is_base() => self.pass.solver.borrow(mutable, part),
            _ => part,
        }
    }

    #[inline(never)]
    fn borrow(&mut self, mutable: bool, place: ast::ExprId, span: Span) -> ExprId {
        let place = self.expr(place, None);
        let ty = self.pass.solver.borrow(mutable, self.ty(place));
        if self.pass.solver.peel(self.ty(place)).0 == Some(false) {
            // A shared borrow does not become a mutable one.
            self.fits(self.ty(place), ty, span);
        }
        self.add(ExprKind::Borrow { mutable, place }, ty, span)
    }
}
