//! Operators and casts.

use alloc::{format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason};
use crate::{
    check::{
        solver::{Class, Ty, TypeHead},
        whole::Demand,
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast,
    typed::{ChainStep, ExprId, ExprKind, Head, Operator},
};

impl Inference<'_, '_> {
    #[inline(never)]
    pub(super) fn chain(&mut self, first: ast::ExprId, written: &[ast::ChainOperation], span: Span) -> ExprId {
        let first = self.expr(first, None);
        let (mut ty, mut left) = (self.ty(first), self.span(first));
        let mut links = Vec::with_capacity(written.len());
        for link in written {
            let (needs, gives) = self.operator(link, ty, left);
            let operand = self.expr(link.operand, needs);
            ty = gives.unwrap_or_else(|| self.join_to_region_string(ty, operand));
            left = left.to(self.span(operand));
            links.push(ChainStep { operator: link.operator, span: link.span, operand });
        }
        self.add(ExprKind::Chain { first, links }, ty, span)
    }

    /// What an operator needs on its right, given its left operand, and what it gives. Both are missing for `++`
    /// after a `String@r`, where they depend on each other.
    #[inline(never)]
    fn operator(&mut self, link: &ast::ChainOperation, ty: Ty, left: Span) -> (Option<Expected>, Option<Ty>) {
        let ((borrow, target), symbol) = (self.pass.solver.peel(ty), spelling(link.operator));
        let in_region = self.pass.solver.is(target, Head::RegionString);
        let (needs, gives) = match link.operator {
            Operator::And | Operator::Or => {
                if !self.fits(ty, Ty::BOOL, left) {
                    self.bad_operand(symbol, target, left, "`Bool`s");
                }
                return (Reason::Condition.of(Ty::BOOL), Some(Ty::BOOL));
            }
            Operator::Concat if in_region && borrow.is_none() => return (None, None),
            Operator::Concat if in_region => (Ty::STRING, Ty::STRING),
            Operator::Concat => {
                let ty = self.operand(symbol, ty, left, Class::SEQUENCE);
                (ty, ty)
            }
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Remainder => {
                let ty = self.operand(symbol, ty, left, Class::NUMBER);
                if link.operator == Operator::Divide && !ty.is_base() {
                    self.body.divisions.push((ty, link.span));
                }
                (ty, ty)
            }
            comparison => {
                if !target.is_base() {
                    let equality = matches!(comparison, Operator::Equal | Operator::NotEqual);
                    self.body.demands.push((
                        target,
                        if equality { Demand::Equality } else { Demand::Order },
                        link.span,
                    ));
                }
                (if in_region { Ty::STRING } else { ty }, Ty::BOOL)
            }
        };
        (Reason::LeftOperand(left).of(needs), Some(gives))
    }

    /// The type at which an operator works on an operand of type `ty`.
    fn operand(&mut self, symbol: &str, ty: Ty, span: Span, class: Class) -> Ty {
        let target = self.pass.solver.peel(ty).1;
        if self.pass.solver.restrict(target, class) {
            if class == Class::NUMBER {
                self.demand_number(target, span);
            }
            self.fits(ty, target, span);
            return target;
        }
        self.bad_operand(symbol, target, span, if class == Class::NUMBER { "numbers" } else { "strings and lists" });
        Ty::ERROR
    }

    /// If `ty` turns out to be a type parameter, the function's callers must choose a number for it.
    fn demand_number(&mut self, ty: Ty, span: Span) {
        if !self.type_params.is_empty() && !ty.is_base() {
            self.body.demands.push((ty, Demand::Number, span));
        }
    }

    #[cold]
    fn bad_operand(&mut self, symbol: &str, ty: Ty, operand: Span, works_on: &str) {
        let title = format!("`{symbol}` works on {works_on}, not on `{}`", self.show(ty));
        let mut report =
            Diagnostic::new(Code::BadOperand, operand, title).label(format!("this is `{}`", self.show(ty)));
        let hint = match (symbol, self.pass.solver.shape(ty)) {
            ("+", TypeHead::Known(Head::String | Head::RegionString | Head::List)) => {
                "join strings and lists with `++`"
            }
            ("*", TypeHead::Known(Head::String)) => "repeat a string with `String.repeat(s, n)`",
            ("as", TypeHead::Known(Head::String)) => {
                "read a number with `String.parse_i32(s)`, `String.parse_f64(s)` or `Decimal.parse(s)`"
            }
            ("as", TypeHead::Known(Head::Bool)) => "write `if b then 1 else 0`",
            ("&&" | "||", _) => "compare it with something, as in `n != 0`",
            ("++", _) => "`to_string(x)` gives any value as text",
            (_, TypeHead::Known(Head::Date)) => "use `Date.add_days(d, n)` or `Date.days_between(from, to)`",
            (_, TypeHead::Known(Head::Time)) => "use `Time.add(t, seconds)` or `Time.between(from, to)`",
            _ => self.unwrapping_hint(ty).unwrap_or_default(),
        };
        report.hint = (!hint.is_empty()).then(|| hint.into());
        self.report(report);
    }

    #[inline(never)]
    fn join_to_region_string(&mut self, left: Ty, right: ExprId) -> Ty {
        let ty = self.joined_string(left, self.ty(right));
        self.expect(right, Expected { ty, reason: Reason::Unstated });
        ty
    }

    /// Two strings of one region join in that region. Any others give a plain `String`.
    pub(super) fn joined_string(&mut self, left: Ty, right: Ty) -> Ty {
        let solver = &mut self.pass.solver;
        let in_regions = solver.is(left, Head::RegionString) && solver.is(right, Head::RegionString);
        if in_regions && solver.unify(left, right) { left } else { Ty::STRING }
    }

    #[inline(never)]
    pub(super) fn negate(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let operand = self.expr(operand, None);
        let ty = self.operand("-", self.ty(operand), self.span(operand), Class::NUMBER);
        self.add(ExprKind::Negate(operand), ty, span)
    }

    #[inline(never)]
    pub(super) fn not(&mut self, operand: ast::ExprId, span: Span) -> ExprId {
        let operand = self.expr(operand, Reason::Condition.of(Ty::BOOL));
        self.add(ExprKind::Not(operand), Ty::BOOL, span)
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, operand: ast::ExprId, written: ast::TypeId, span: Span) -> ExprId {
        let operand = self.expr(operand, None);
        let ty = self.cast_target(operand, written);
        self.add(ExprKind::Cast(operand), ty, span)
    }

    #[inline(never)]
    fn cast_target(&mut self, operand: ExprId, written: ast::TypeId) -> Ty {
        let (from, to) = (self.pass.solver.peel(self.ty(operand)).1, self.annotation(written).ty);
        if !self.pass.solver.restrict(to, Class::NUMBER) {
            let title = format!("`as` converts between number types, not to `{}`", self.show(to));
            let mut report = Diagnostic::new(Code::BadOperand, self.tree.types[written].span, title);
            report.hint = (to == Ty::STRING).then(|| "`to_string(x)` gives any value as text".into());
            self.report(report);
        } else if !self.pass.solver.restrict(from, Class::NUMBER) {
            self.bad_operand("as", from, self.span(operand), "numbers");
        } else {
            // `0.10 as Decimal` keeps its digits, and `(4.35 * 100) as Decimal` passes through no float.
            let is_fraction = self.pass.solver.shape(from) == TypeHead::Open(Class::FRACTION_LITERAL);
            let is_literal = matches!(self.body.exprs[operand].kind, ExprKind::Literal(_));
            if to == Ty::DECIMAL && (is_literal || is_fraction && self.has_only_literals(operand)) {
                self.pass.solver.unify(from, to);
            }
            [from, to].into_iter().for_each(|ty| self.demand_number(ty, self.span(operand)));
        }
        to
    }

    fn has_only_literals(&self, id: ExprId) -> bool {
        match &self.body.exprs[id].kind {
            ExprKind::Literal(_) => true,
            ExprKind::Negate(operand) => self.has_only_literals(*operand),
            ExprKind::Chain { first, links } => {
                self.has_only_literals(*first) && links.iter().all(|link| self.has_only_literals(link.operand))
            }
            _ => false,
        }
    }
}

fn spelling(operator: Operator) -> &'static str {
    match operator {
        Operator::Or => "||",
        Operator::And => "&&",
        Operator::Equal => "==",
        Operator::NotEqual => "!=",
        Operator::Less => "<",
        Operator::LessOrEqual => "<=",
        Operator::Greater => ">",
        Operator::GreaterOrEqual => ">=",
        Operator::Add => "+",
        Operator::Subtract => "-",
        Operator::Concat => "++",
        Operator::Multiply => "*",
        Operator::Divide => "/",
        Operator::Remainder => "%",
    }
}
