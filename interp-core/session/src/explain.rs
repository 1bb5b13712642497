//! Turns diagnostics into the failures that a host sees.

use alloc::{string::ToString, vec::Vec};

use ephapax_compiler::diagnostic::{self, Diagnostic, Diagnostics, Severity, Style};
pub(crate) use ephapax_runtime::outcome::explain::{add_trace, place, trap};
use ephapax_runtime::source::SourceMap;

use super::{Failure, FailureKind, Label, Problem};

pub(super) fn problems(diagnostics: &Diagnostics, sources: &SourceMap, style: Style) -> Vec<Problem> {
    let label =
        |label: &diagnostic::Label| Some(Label { message: label.text.clone(), place: place(label.span, sources)? });
    let problem = |diagnostic: &Diagnostic| Problem {
        code: diagnostic.code.to_string(),
        warning: diagnostic.severity() == Severity::Warning,
        message: diagnostic.title.clone(),
        labels: diagnostic.labels.iter().filter_map(label).collect(),
        hint: diagnostic.hint.clone(),
        text: diagnostic::render(diagnostic, sources, style),
    };
    diagnostics.sorted().into_iter().map(problem).collect()
}

pub(super) fn refusal(diagnostics: &Diagnostics, sources: &SourceMap, style: Style) -> Failure {
    let problems = problems(diagnostics, sources, style);
    Failure {
        kind: FailureKind::Refused,
        message: problems.first().map(|first| first.message.clone()).unwrap_or_default(),
        text: diagnostic::render_all(diagnostics, sources, style),
        diagnostics: problems,
        trace: Vec::new(),
    }
}
