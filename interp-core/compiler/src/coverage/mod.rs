//! Checks that patterns cover every value, and warns of arms that no value reaches.
//!
//! For `match x { Some(true) => …, None => … }`, the `search` finds that no arm takes `Some` and then `false`, and
//! `witness` writes that as `Some(false)`.

mod search;
mod witness;

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::source::Span;

use self::search::{MatrixSearch, SearchGoal, SearchResult};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    typed::{Arm, Body, ExprKind, PatternId, PatternKind, Program, Statement},
};

/// Checks every `match`, `let` and parameter of a body that has no type error of its own.
pub fn check(program: &Program, body: &Body, diagnostics: &mut Diagnostics) {
    let mut coverage = Coverage { program, body, diagnostics, search: MatrixSearch::new(program, body) };
    body.params.iter().for_each(|&param| coverage.irrefutable(param, "a parameter"));
    for expr in &body.exprs {
        match &expr.kind {
            ExprKind::Match { subject, arms } => {
                coverage.exhaustive(arms, Span::new(expr.span.start, body.exprs[*subject].span.end));
            }
            ExprKind::Lambda { params, .. } => {
                params.iter().for_each(|&param| coverage.irrefutable(param, "a parameter"));
            }
            ExprKind::Block { statements, .. } => {
                for statement in statements {
                    if let Statement::Let(pattern, _) = *statement {
                        coverage.irrefutable(pattern, "a `let`");
                    }
                }
            }
            _ => {}
        }
    }
}

/// The hint for `let None = …` and its like.
pub fn for_constructor_as_name(word: &str) -> String {
    format!("`{word}` is a constructor, so here it is a pattern and binds nothing; choose another name")
}

struct Coverage<'a> {
    program: &'a Program,
    body: &'a Body,
    diagnostics: &'a mut Diagnostics,
    search: MatrixSearch<'a>,
}

impl Coverage<'_> {
    /// Whether an error elsewhere has left a part of a pattern without a type, so that what it covers is not known.
    fn is_broken(&self, id: PatternId) -> bool {
        let pattern = &self.body.patterns[id];
        let parts = match &pattern.kind {
            // Inference leaves this in the place of a constructor that it has already reported.
            PatternKind::Tuple(parts) if parts.is_empty() => return true,
            PatternKind::Tuple(parts)
            | PatternKind::Variant(_, _, parts)
            | PatternKind::List { items: parts, .. }
            | PatternKind::Alternatives(parts) => &parts[..],
            _ => &[],
        };
        self.program.types.facts(pattern.ty).has_error || parts.iter().any(|&part| self.is_broken(part))
    }

    fn irrefutable(&mut self, pattern: PatternId, owner: &str) {
        let span = self.body.patterns[pattern].span;
        if matches!(self.body.patterns[pattern].kind, PatternKind::Bind(_) | PatternKind::Wildcard)
            || self.is_broken(pattern)
        {
            return;
        }
        match self.search.run(&[pattern], SearchGoal::MissingValue) {
            SearchResult::Covered => {}
            SearchResult::Missing(choices) => {
                let hint = match self.body.patterns[pattern].kind {
                    PatternKind::Variant(data, variant, ref fields) if fields.is_empty() => {
                        for_constructor_as_name(&self.program.data[data].variants[variant as usize].name)
                    }
                    _ => "use `match`, with an arm for the other values".into(),
                };
                let title = format!("the pattern of {owner} must match every value");
                let label = format!("it misses `{}`", witness::show(self.program, &choices));
                self.diagnostics.push(Diagnostic::new(Code::RefutablePattern, span, title).label(label).hint(hint));
            }
            SearchResult::TooComplex => self.too_complex(span),
        }
    }

    fn exhaustive(&mut self, arms: &[Arm], head: Span) {
        if arms.iter().any(|arm| self.is_broken(arm.pattern)) {
            return;
        }
        let patterns: Vec<PatternId> = arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| arm.pattern).collect();
        // Unreachable arms only earn a warning, so they are not looked for where that would take long.
        let outcome = match self.search.run(&patterns, SearchGoal::ReachedRows) {
            SearchResult::Covered => return self.warn_of_unreached(&patterns),
            SearchResult::TooComplex => self.search.run(&patterns, SearchGoal::MissingValue),
            missing => missing,
        };
        match outcome {
            SearchResult::Covered => {}
            SearchResult::Missing(choices) => {
                let value = witness::show(self.program, &choices);
                let guards = if patterns.len() < arms.len() { "; an arm with a guard covers nothing" } else { "" };
                let error = Diagnostic::new(Code::MissingCase, head, format!("this `match` misses `{value}`"));
                self.diagnostics.push(error.hint(format!("add an arm for it, or a last arm `_ => …`{guards}")));
            }
            SearchResult::TooComplex => self.too_complex(head),
        }
    }

    fn warn_of_unreached(&mut self, patterns: &[PatternId]) {
        for (&pattern, _) in patterns.iter().zip(&self.search.reached).filter(|(_, reached)| !**reached) {
            let span = self.body.patterns[pattern].span;
            let warning = Diagnostic::new(Code::UnreachableArm, span, "no value reaches this arm");
            self.diagnostics.push(warning.hint("the arms above take all that it matches"));
        }
    }

    fn too_complex(&mut self, span: Span) {
        let error = Diagnostic::new(Code::TooComplex, span, "these patterns are too complex to check");
        self.diagnostics.push(error.hint("end with an arm `_ => …`, or match one part of the value at a time"));
    }
}
