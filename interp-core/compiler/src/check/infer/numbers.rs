//! Number literals, whose type their context decides.
//!
//! `2` may be any number, or a type parameter that then must be one. `2.5` may be a float or a `Decimal`. Each is read
//! from its digits once its type is final, so a `Decimal` never passes through a float.

use alloc::{boxed::Box, format};

use ephapax_runtime::{decimal::Decimal, source::Span};

use super::{Inference, TypedNode};
use crate::{
    check::{
        solver::{Class, Ty, TypeHead},
        whole::Demand,
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast::Width,
    typed::{ExprKind, Head, Literal, PatternKind},
};

/// A literal that is completed at the end of its body.
pub(super) struct PendingNumber {
    node: TypedNode,
    ty: Ty,
    span: Span,
    written: WrittenNumber,
}

pub(super) enum WrittenNumber {
    Integer(i64),
    /// An integer that does not fit an `I64`.
    Long(Box<str>),
    Fraction(Box<str>),
}

impl Inference<'_, '_> {
    pub(super) fn number(
        &mut self,
        written: WrittenNumber,
        suffix: Option<Width>,
        context: Option<Ty>,
        node: TypedNode,
        span: Span,
    ) -> (Literal, Ty) {
        let (class, widths) = match written {
            WrittenNumber::Fraction(_) => (Class::FRACTION_LITERAL, [Ty::F32, Ty::F64]),
            _ => (Class::INTEGER_LITERAL, [Ty::I32, Ty::I64]),
        };
        let solver = &mut self.pass.solver;
        let ty = match (suffix, context.map(|ty| solver.find(ty))) {
            (Some(width), _) => widths[usize::from(width == Width::Bits64)],
            (None, Some(ty)) if solver.restrict(ty, class) => ty,
            _ => solver.fresh(class),
        };
        let value = if let WrittenNumber::Integer(value) = written { Some(value) } else { None };
        if ty != Ty::I32 || value.is_none_or(|value| i32::try_from(value).is_err()) {
            self.body.numbers.push(PendingNumber { node, ty, span, written });
        }
        (Literal::Int(value.unwrap_or_default()), ty)
    }

    /// Call it at the end of a statement, with the number of divisions that came before it.
    pub(super) fn note_whole_divisions(&mut self, earlier: usize) {
        let solver = &mut self.pass.solver;
        let is_whole = |(ty, _): &(Ty, Span)| solver.shape(*ty) == TypeHead::Open(Class::INTEGER_LITERAL);
        self.body.whole_divisions.extend(self.body.divisions.drain(earlier..).filter(is_whole));
    }

    /// `let boxes = 20 / 6` reads as 3, so a later `price * boxes` must not turn it into 3.33.
    pub(super) fn check_whole_divisions(&mut self) {
        for (ty, span) in core::mem::take(&mut self.body.whole_divisions) {
            if let TypeHead::Known(Head::F32 | Head::F64 | Head::Decimal) = self.pass.solver.shape(ty) {
                let ty = self.show(ty);
                let title = format!("this divides whole numbers, but a later line uses them as `{ty}`");
                let hint = format!(
                    "to drop the remainder, write `as {ty}` at that use; to keep it, write a literal as in `2.0`"
                );
                self.report(Diagnostic::new(Code::Mismatch, span, title).hint(hint));
            }
        }
    }

    /// An integer that nothing decides is an `I64` if it does not fit an `I32`. Call it before types get their defaults.
    pub(super) fn widen_integers(&mut self) {
        for number in &self.body.numbers {
            if matches!(number.written, WrittenNumber::Integer(value) if i32::try_from(value).is_err())
                && self.pass.solver.shape(number.ty) == TypeHead::Open(Class::INTEGER_LITERAL)
            {
                self.pass.solver.unify(number.ty, Ty::I64);
            }
        }
    }

    /// Gives each literal its value. Call it once types are final.
    pub(super) fn read_numbers(&mut self) {
        let mut numbers = core::mem::take(&mut self.body.numbers);
        for PendingNumber { node, ty, span, written } in numbers.drain(..) {
            let TypeHead::Known(head) = self.pass.solver.shape(ty) else { continue };
            if let Head::Param(_) = head {
                self.body.demands.push((ty, Demand::Number, span));
            }
            match (written.read(head), node) {
                (Ok(value), TypedNode::Expr(id)) => self.body.exprs[id].kind = ExprKind::Literal(value),
                (Ok(value), TypedNode::Pattern(id)) => self.body.patterns[id].kind = PatternKind::Literal(value),
                (Err((what, hint)), _) => {
                    let title = format!("this number does not fit {what}");
                    self.report(Diagnostic::new(Code::BadLiteral, span, title).hint(hint));
                }
            }
        }
        self.body.numbers = numbers;
    }
}

impl WrittenNumber {
    /// Its value at a type, or what it does not fit and a hint.
    fn read(&self, head: Head) -> Result<Literal, (&'static str, &'static str)> {
        let float = |value: Option<f64>, name| {
            value.filter(|value| value.is_finite()).map(Literal::Float).ok_or((name, "for infinity, write `1.0 / 0.0`"))
        };
        match (self, head) {
            (_, Head::Error) => Ok(Literal::Int(0)),
            (&Self::Integer(value), Head::I32) if i32::try_from(value).is_err() => {
                Err(("an `I32`", "an `I32` is from -2147483648 to 2147483647; this would fit an `I64`"))
            }
            (&Self::Integer(value), Head::Param(_)) if i32::try_from(value).is_err() => {
                Err(("every number type", "the caller may choose `I32`, which is from -2147483648 to 2147483647"))
            }
            (&Self::Integer(value), Head::F32) => Ok(Literal::Float((value as f32).into())),
            (&Self::Integer(value), Head::F64) => Ok(Literal::Float(value as f64)),
            (&Self::Integer(value), Head::Decimal) => Ok(Literal::Decimal(Box::new(value.into()))),
            (&Self::Integer(value), _) => Ok(Literal::Int(value)),
            (Self::Long(digits) | Self::Fraction(digits), _) => match head {
                Head::F32 => float(digits.parse::<f32>().ok().map(f64::from), "an `F32`"),
                Head::F64 => float(digits.parse().ok(), "an `F64`"),
                Head::Decimal => Decimal::parse(digits)
                    .map(|value| Literal::Decimal(Box::new(value)))
                    .ok_or(("a `Decimal`", "a `Decimal` has 28 digits, before and after its point together")),
                _ => Err(("any integer type", "an I64 is from -9223372036854775808 to 9223372036854775807")),
            },
        }
    }
}
