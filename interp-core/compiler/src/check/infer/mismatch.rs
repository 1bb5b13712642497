//! The wording of type mismatches.

use alloc::{format, string::String};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Why};
use crate::{
    check::{
        solver::{Class, Shape, Ty},
        suggest::counted,
    },
    diagnostic::{Code, Diagnostic},
    typed::{DataKind, ExprId, ExprKind, Head, Literal, Statement},
};

impl Why {
    fn explain(self, report: Diagnostic) -> Diagnostic {
        match self {
            Self::Annotation(span) => report.also(span, "expected because of this"),
            Self::Parameter(span) => report.also(span, "the parameter is declared here"),
            Self::NoResult(span) => report.also(span, "this states no result type, so it gives `()`"),
            Self::FirstBranch(span) => report.also(span, "expected because of this branch"),
            Self::FirstItem(span) => report.also(span, "expected because of this item"),
            Self::LeftOperand(span) => report.also(span, "expected because of this operand"),
            Self::Unstated | Self::Condition | Self::Index | Self::NoElse => report,
        }
    }
}

impl Inference<'_, '_> {
    #[cold]
    pub(super) fn mismatch(&mut self, expr: ExprId, found: Ty, expected: Expected) {
        let (wanted, got) = (self.show(expected.ty), self.show(found));
        let (found, ty) = (self.pass.solver.peel(found).1, self.pass.solver.peel(expected.ty).1);
        let mut report =
            Diagnostic::new(Code::Mismatch, self.value_span(expr), format!("expected `{wanted}`, found `{got}`"))
                .label(format!("this is `{got}`"));
        if let ExprKind::Block { statements, result: None } = &self.body.exprs[expr].kind
            && let Some(&last) = statements.last()
        {
            let (value, label, hint) = match last {
                Statement::Let(_, value) => {
                    (value, "the block ends with this `let`", "write the block's value after it")
                }
                Statement::Expr(value) => {
                    (value, "a `;` follows this", "remove the `;`, and this is the block's value")
                }
            };
            report.labels[0].span = self.span(value);
            report = report.label(format!("{label}, so it gives `()`")).hint(hint);
        } else if wanted == got {
            report = report.hint("these look alike but differ: one is from another module, region or definition");
        } else {
            report.hint = self.mismatch_hint(expr, found, Expected { ty, ..expected });
        }
        self.report(expected.why.explain(report));
    }

    fn mismatch_hint(&mut self, expr: ExprId, found: Ty, Expected { ty, why }: Expected) -> Option<String> {
        let (got, wanted) = (self.pass.solver.shape(found), self.pass.solver.shape(ty));
        let is_integer = |shape| matches!(shape, Shape::Known(Head::I32 | Head::I64) | Shape::Open(Class::INTEGER));
        let is_float = |shape| matches!(shape, Shape::Known(Head::F32 | Head::F64) | Shape::Open(Class::FLOAT));
        let is_number = |shape| is_integer(shape) || is_float(shape);
        if let Some(hint) = self.arguments_hint(expr).filter(|_| got != wanted) {
            return Some(hint);
        }
        Some(match (why, &self.body.exprs[expr].kind) {
            (Why::NoResult(_), _) => format!("state the result after the parameters: `-> {}`", self.show(found)),
            (Why::NoElse, _) => "without `else`, an `if` gives `()`: add an `else` branch, or `return` this".into(),
            (_, ExprKind::Literal(Literal::Int(value))) if is_float(wanted) => format!("write `{value}.0`"),
            (Why::Unstated, ExprKind::Lambda { .. }) if wanted == Shape::Known(Head::List) => {
                "the list comes first and the function last, as in `List.map(xs, f)` and `List.fold(xs, start, f)`"
                    .into()
            }
            _ if is_number(got) && is_number(wanted) => {
                format!("no conversion is implicit: write `… as {}`", self.show(ty))
            }
            (Why::Parameter(_), ExprKind::Literal(Literal::Unit)) => "this function needs an argument".into(),
            _ if got == wanted => return None,
            _ if self.is_fallible(found) && !self.is_fallible(ty) => self.unwrapping_hint(found)?.into(),
            (Why::Condition, _) => "a condition is a `Bool`: compare the value with something, as in `n != 0`".into(),
            (Why::Index, _) => "an index is an `I32`".into(),
            _ => match (self.kind_of(found), self.kind_of(ty), got, wanted) {
                (Some(DataKind::Option), Some(DataKind::Result), ..) => {
                    "`Option.ok_or(x, error)` gives a `Result`".into()
                }
                (_, Some(DataKind::Option), ..) => "wrap it: `Some(…)`".into(),
                (_, Some(DataKind::Result), ..) => "wrap it: `Ok(…)` or `Err(…)`".into(),
                (.., Shape::Known(Head::String), Shape::Known(Head::RegionString)) => {
                    "`String.new@r(text)` makes a string in the region `r`".into()
                }
                (.., Shape::Known(Head::Function | Head::Unit), _) => return None,
                (.., Shape::Known(Head::String)) => "`to_string(x)` gives any value as text".into(),
                (.., Shape::Known(Head::String), _) if is_number(wanted) => {
                    "`String.parse_i32(s)` and its siblings read a number from text".into()
                }
                (.., Shape::Known(Head::Param(_))) => {
                    "the caller chooses a type parameter, so it may be any type".into()
                }
                _ => return None,
            },
        })
    }

    fn kind_of(&self, ty: Ty) -> Option<DataKind> {
        let Shape::Known(Head::Named(data)) = self.pass.solver.view(ty) else { return None };
        Some(self.pass.data[data].kind)
    }

    pub(super) fn unwrapping_hint(&self, ty: Ty) -> Option<&'static str> {
        match self.kind_of(ty)? {
            DataKind::Option => Some("take the value out first, with `match`, `?` or `Option.unwrap_or`"),
            DataKind::Result => Some("take the value out first, with `match`, `?` or `Result.unwrap_or`"),
            _ => None,
        }
    }

    fn arguments_hint(&self, expr: ExprId) -> Option<String> {
        let (callee, given, takes) = self.missing_arguments(expr)?;
        let name = self.describe_callee(callee);
        Some(match given {
            0 => format!("{name} is a function: call it, with its arguments in `( )`"),
            _ => format!("{name} takes {}, and is given only {given}", counted(takes, "argument")),
        })
    }

    #[cold]
    pub(super) fn pattern_mismatch(&mut self, pattern: Ty, subject: Ty, span: Span) {
        let title = format!("this pattern matches `{}`, but the value is `{}`", self.show(pattern), self.show(subject));
        self.report(Diagnostic::new(Code::Mismatch, span, title));
    }

    #[cold]
    pub(super) fn missing_else(&mut self, expected: Expected, span: Span) {
        let title = format!("expected `{}`, but this `if` has no `else`", self.show(expected.ty));
        let report = Diagnostic::new(Code::Mismatch, span, title).hint("add an `else` branch with a value");
        self.report(expected.why.explain(report));
    }

    #[cold]
    pub(super) fn try_mismatch(&mut self, failure: Ty, result: Expected, span: Span) {
        let title = format!("`?` returns `{}`, but the function gives `{}`", self.show(failure), self.show(result.ty));
        let hint = match (self.kind_of(failure), self.kind_of(result.ty)) {
            (Some(DataKind::Option), Some(DataKind::Result)) => "say what the error is: `Option.ok_or(x, error)?`",
            (Some(DataKind::Result), Some(DataKind::Result)) => "convert the error: `Result.map_err(x, f)?`",
            _ => "change the function's result type, or handle the failure here with `match`",
        };
        self.report(result.why.explain(Diagnostic::new(Code::Mismatch, span, title).hint(hint)));
    }

    /// A statement whose type is not `()`.
    #[cold]
    pub(super) fn unused_value(&mut self, expr: ExprId, semicolon: bool) {
        let code = if semicolon { Code::DiscardedValue } else { Code::UnusedValue };
        let title = format!("this `{}` is thrown away", self.show(self.ty(expr)));
        let hint = self.arguments_hint(expr).unwrap_or_else(|| match self.kind_of(self.ty(expr)) {
            Some(DataKind::Option | DataKind::Result) => "pass a failure on with `?`, or write `let _ = …`".into(),
            _ => "values never change in place: bind the new one with `let`, or write `let _ = …`".into(),
        });
        self.report(Diagnostic::new(code, self.span(expr), title).hint(hint));
    }
}
