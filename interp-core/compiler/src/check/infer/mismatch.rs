//! The wording of type mismatches.
//!
//! A message has the two types, a label on the source of the expectation, which is its [`Reason`], and at most one hint.
//! Hints are tried from the most specific to the least: `F64.sqrt(2f32)` is told of `F32.sqrt`, and not of `as`.

use alloc::{format, string::String};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason};
use crate::{
    check::{
        environment::{Namespace, Resolution},
        show::{Contrast, EARLIER, shown_head},
        solver::{Class, Ty, TypeHead},
        suggest::{JSON_NULL, counted, shorten},
    },
    diagnostic::{Code, Diagnostic},
    typed::{DataId, DataKind, ExprId, ExprKind, Head, Literal, Statement},
};

impl Reason {
    fn explain(self, report: Diagnostic) -> Diagnostic {
        match self {
            Self::Annotation(span) => report.also(span, "expected because of this"),
            Self::Parameter(span) => report.also(span, "the parameter is declared here"),
            Self::NoResult(span) => report.also(span, "this states no result type, so it gives `()`"),
            Self::FirstBranch(span) => report.also(span, "expected because of this branch"),
            Self::FirstItem(span) => report.also(span, "expected because of this item"),
            Self::LeftOperand(span) => report.also(span, "expected because of this operand"),
            Self::Unstated | Self::LibraryParameter(..) | Self::Condition | Self::Index | Self::NoElse => report,
        }
    }
}

pub(super) const EMPTY_MAP: &str = "an empty map is `Map.new()`; `{}` is an empty block, which gives `()`";

impl Inference<'_, '_> {
    pub(super) fn contrast(&self, types: [Ty; 2]) -> Contrast {
        self.pass.contrast(types, &self.pass.functions[self.function].type_params)
    }

    fn point_at_namesakes(&self, mut report: Diagnostic, namesakes: &[DataId]) -> Diagnostic {
        for data in namesakes.iter().take(2).map(|&id| &self.pass.data[id]) {
            if self.pass.sources.file_of(data.span).is_some_and(|file| !file.name.starts_with("std/")) {
                report = report.also(data.span, format!("one `{}` is declared here", shorten(&data.name)));
            }
        }
        let is_redefined = report.title.contains(EARLIER);
        report.hint(match is_redefined {
            true => {
                "a new definition is a new type: values and functions from before it keep the earlier one, so define \
                 them again"
            }
            false => "types with the same name are still different types; convert one to the other, or use only one",
        })
    }

    #[cold]
    pub(super) fn mismatch(&mut self, expr: ExprId, found: Ty, expected: Expected) {
        let Contrast { texts: [wanted, got], namesakes } = self.contrast([expected.ty, found]);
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
        } else if !namesakes.is_empty() {
            report = self.point_at_namesakes(report, &namesakes);
        } else if wanted == got {
            report = report.hint(match wanted.contains('…') {
                true => "they differ in a part that is too long to show",
                false => "each `region` block has a region of its own, even if another has the same name",
            });
        } else {
            report.hint = self.mismatch_hint(expr, found, Expected { ty, ..expected });
        }
        self.report(expected.reason.explain(report));
    }

    fn mismatch_hint(&mut self, expr: ExprId, found: Ty, Expected { ty, reason }: Expected) -> Option<String> {
        let (got, wanted) = (self.pass.solver.shape(found), self.pass.solver.shape(ty));
        let is_integer =
            |shape| matches!(shape, TypeHead::Known(Head::I32 | Head::I64) | TypeHead::Open(Class::INTEGER_LITERAL));
        let is_float = |shape| {
            matches!(
                shape,
                TypeHead::Known(Head::F32 | Head::F64 | Head::Decimal) | TypeHead::Open(Class::FRACTION_LITERAL)
            )
        };
        let is_number = |shape| is_integer(shape) || is_float(shape);
        if let Some(hint) = self.arguments_hint(expr).filter(|_| got != wanted) {
            return Some(hint);
        }
        if let Some(hint) = self.sibling_hint(found, reason).or_else(|| self.hidden_value_hint(expr)) {
            return Some(hint);
        }
        Some(match (reason, &self.body.exprs[expr].kind) {
            (Reason::NoResult(_), _) => format!("state the result after the parameters: `-> {}`", self.show(found)),
            (Reason::NoElse, _) => "without `else`, an `if` gives `()`: add an `else` branch, or `return` this".into(),
            _ if self.is_empty_braces(expr) && self.empty_braces_hint(ty).is_some() => {
                self.empty_braces_hint(ty)?.into()
            }
            (_, ExprKind::Record { .. } | ExprKind::List(_)) if self.braces_hint(ty).is_some() => {
                self.braces_hint(ty)?.into()
            }
            _ if self.is_json(ty) => self.json_hint(expr, found)?.into(),
            (Reason::Unstated | Reason::LibraryParameter(..), ExprKind::Lambda { .. })
                if wanted == TypeHead::Known(Head::List) =>
            {
                "the list comes first and the function last, as in `List.map(xs, f)` and `List.fold(xs, start, f)`"
                    .into()
            }
            _ if is_number(got) && is_number(wanted) => {
                let loss = match (shown_head(got), shown_head(wanted)) {
                    (Some(Head::I64), Some(Head::I32)) => ", which wraps a value that does not fit",
                    _ if is_float(got) && is_integer(wanted) => ", which drops the fraction",
                    _ => "",
                };
                format!("no conversion is implicit: write `… as {}`{loss}", self.show(ty))
            }
            (Reason::Parameter(_), ExprKind::Literal(Literal::Unit)) => "this function needs an argument".into(),
            _ if got == wanted => return None,
            _ if self.is_fallible(found) && !self.is_fallible(ty) => self.unwrapping_hint(found)?.into(),
            (Reason::Condition, _) => {
                "a condition is a `Bool`: compare the value with something, as in `n != 0`".into()
            }
            (Reason::Index, _) => "an index is an `I32`".into(),
            _ => match (self.kind_of(found), self.kind_of(ty), got, wanted) {
                (Some(DataKind::Option), Some(DataKind::Result), ..) => {
                    "`Option.ok_or(x, error)` gives a `Result`".into()
                }
                (_, Some(DataKind::Option), ..) => "wrap it: `Some(…)`".into(),
                (_, Some(DataKind::Result), ..) => "wrap it: `Ok(…)` or `Err(…)`".into(),
                (.., TypeHead::Known(Head::String), TypeHead::Known(Head::RegionString)) => {
                    "`String.new@r(text)` makes a string in the region `r`".into()
                }
                (.., TypeHead::Known(Head::Function | Head::Unit), _) => return None,
                (.., TypeHead::Known(Head::String)) => "`to_string(x)` gives any value as text".into(),
                (.., TypeHead::Known(Head::String), TypeHead::Known(Head::Decimal | Head::Date | Head::Time)) => {
                    format!("`{}.parse(s)` reads one from text, and gives an `Option`", self.show(ty))
                }
                (.., TypeHead::Open(Class::FRACTION_LITERAL), TypeHead::Known(Head::Param(_))) => {
                    "the caller may choose an integer type; to convert all the same, write `as`".into()
                }
                (.., TypeHead::Known(Head::String), _) if is_number(wanted) => {
                    "`String.parse_i32(s)` and its siblings read a number from text".into()
                }
                (.., TypeHead::Known(Head::Param(_))) => {
                    "the caller chooses a type parameter, so it may be any type".into()
                }
                _ => return None,
            },
        })
    }

    /// For `F64.sqrt(2f32)`: the function of the library that does the same for the argument's type of number.
    fn sibling_hint(&mut self, found: Ty, reason: Reason) -> Option<String> {
        let Reason::LibraryParameter(function, index) = reason else { return None };
        let number = self.number_in(found)?;
        let home = self.pass.env.modules[self.pass.env.signatures[function.index()].module].path.clone();
        let name = String::from(self.pass.functions[function].name.rsplit('.').next()?);
        let stem = ["_i32", "_i64", "_f32", "_f64"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
        let suffixed = format!("{stem}_{}", number.to_lowercase());
        [(&*home, &*suffixed), (&*home, stem), (&*number, &*name)].into_iter().find_map(|(path, name)| {
            let module = if path == home { None } else { self.pass.standard_module(path) };
            let module = module.unwrap_or(self.pass.env.signatures[function.index()].module);
            let resolution = self.pass.member(self.module, module, Namespace::Value, self.pass.names.find(name)?)?;
            let Resolution::Function(sibling) = resolution else { return None };
            let param = Ty::from(*self.pass.functions[sibling].params.get(usize::from(index))?);
            let sibling = &self.pass.functions[sibling].name;
            (self.number_in(param)? == number).then(|| format!("for `{}`, use `{sibling}`", self.show(param)))
        })
    }

    /// The name of the type of a number, or of the numbers in a list.
    fn number_in(&self, ty: Ty) -> Option<String> {
        let solver = &self.pass.solver;
        let item = if solver.view(ty) == TypeHead::Known(Head::List) { solver.part(ty, 0) } else { ty };
        shown_head(solver.view(item))?.is_number().then(|| self.show(item))
    }

    /// For a constant or a function that has the name of a constructor, and so cannot be reached.
    fn hidden_value_hint(&self, expr: ExprId) -> Option<String> {
        let ExprKind::Constructor(..) = self.body.exprs[expr].kind else { return None };
        let word = self.pass.sources.text(self.span(expr));
        self.pass.env.entry(self.module, Namespace::Value, self.pass.names.find(word)?)?;
        Some(format!("the constructor `{word}` hides the value of that name; rename one of them"))
    }

    /// Whether a `()` was likely written `{}`: here, or in the `let` of this name.
    pub(super) fn is_empty_braces(&self, expr: ExprId) -> bool {
        match &self.body.exprs[expr].kind {
            ExprKind::Block { statements, result: None } => statements.is_empty(),
            ExprKind::Local(_) | ExprKind::Global(_) => {
                self.pass.solver.view(self.ty(expr)) == TypeHead::Known(Head::Unit)
            }
            _ => false,
        }
    }

    fn empty_braces_hint(&self, wanted: Ty) -> Option<&'static str> {
        match self.pass.solver.view(wanted) {
            TypeHead::Known(Head::Map) => Some(EMPTY_MAP),
            _ if self.is_json(wanted) => Some("`{}` is an empty block; an empty JSON object is `Json.object([])`"),
            _ => self.record_of(wanted).map(|_| "`{}` is an empty block; a record is built with all its fields"),
        }
    }

    /// For a record or a list that is written where a map or a JSON value is wanted.
    pub(super) fn braces_hint(&self, wanted: Ty) -> Option<&'static str> {
        match self.pass.solver.view(wanted) {
            TypeHead::Known(Head::Map) => Some("a map is `Map.new()`, or `Map.from_entries([(\"a\", 1)])`"),
            _ if self.is_json(wanted) => Some("write `Json.object([(\"a\", Json.Int(1))])` or `Json.Array([…])`"),
            _ => None,
        }
    }

    pub(super) fn is_json(&self, ty: Ty) -> bool {
        self.kind_of(ty) == Some(DataKind::Json)
    }

    /// For a plain value where a `Json` is wanted.
    fn json_hint(&self, expr: ExprId, found: Ty) -> Option<&'static str> {
        Some(match shown_head(self.pass.solver.view(found))? {
            Head::Named(_) if self.pass.sources.text(self.span(expr)) == "None" => JSON_NULL,
            Head::Bool => "wrap it: `Json.Bool(…)`",
            Head::I32 | Head::I64 => "wrap it: `Json.Int(…)`, which holds an `I64`",
            Head::F32 | Head::F64 => "wrap it: `Json.Float(…)`, which holds an `F64`",
            Head::String => "wrap it: `Json.Text(…)`; or read JSON text with `Json.parse`",
            Head::List => "wrap it: `Json.Array(…)`",
            Head::Map => "wrap it: `Json.Object(…)`",
            _ => return self.unwrapping_hint(found),
        })
    }

    fn kind_of(&self, ty: Ty) -> Option<DataKind> {
        let TypeHead::Known(Head::Named(data)) = self.pass.solver.view(ty) else { return None };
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
        let Contrast { texts: [matches, value], namesakes } = self.contrast([pattern, subject]);
        let title = format!("this pattern matches `{matches}`, but the value is `{value}`");
        let mut report = Diagnostic::new(Code::Mismatch, span, title);
        if !namesakes.is_empty() {
            report = self.point_at_namesakes(report, &namesakes);
        } else if self.is_json(subject) && self.pass.sources.text(span) == "None" {
            report = report.hint(JSON_NULL);
        }
        self.report(report);
    }

    #[cold]
    pub(super) fn missing_else(&mut self, expected: Expected, span: Span) {
        let title = format!("expected `{}`, but this `if` has no `else`", self.show(expected.ty));
        let report = Diagnostic::new(Code::Mismatch, span, title).hint("add an `else` branch with a value");
        self.report(expected.reason.explain(report));
    }

    #[cold]
    pub(super) fn try_mismatch(&mut self, failure: Ty, result: Expected, span: Span) {
        let [returns, gives] = self.contrast([failure, result.ty]).texts;
        let title = format!("`?` returns `{returns}`, but the function gives `{gives}`");
        let hint = match (self.kind_of(failure), self.kind_of(result.ty)) {
            (Some(DataKind::Option), Some(DataKind::Result)) => "say what the error is: `Option.ok_or(x, error)?`",
            (Some(DataKind::Result), Some(DataKind::Result)) => "convert the error: `Result.map_err(x, f)?`",
            _ => "change the function's result type, or handle the failure here with `match`",
        };
        self.report(result.reason.explain(Diagnostic::new(Code::Mismatch, span, title).hint(hint)));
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
