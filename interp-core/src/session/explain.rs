//! Turns diagnostics and traps into the failures that a host sees.

use alloc::{string::ToString, vec::Vec};
use core::fmt::Write;

use super::{Failure, FailureKind, Interrupt, Label, Place, Problem, TraceLine};
use crate::{
    diagnostic::{self, Diagnostic, Diagnostics, Severity, Style},
    machine::Trace,
    runtime::Trap,
    source::{SourceMap, Span},
};

pub(super) fn place(span: Span, sources: &SourceMap) -> Option<Place> {
    let start = sources.location(span)?;
    let end = sources.location(Span::new(span.end, span.end)).filter(|end| end.file == start.file);
    let (end_line, end_column) = end.map_or((start.line, start.column), |end| (end.line, end.column));
    Some(Place { file: start.file, line: start.line, column: start.column, end_line, end_column })
}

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

pub fn trap(trap: &Trap, interrupt: Interrupt) -> Failure {
    let kind = match trap {
        Trap::TimeLimit => return Failure::limit(interrupt.into()),
        Trap::StackExhausted => FailureKind::Depth,
        Trap::MemoryLimit => FailureKind::Memory,
        Trap::FuelExhausted => FailureKind::Fuel,
        Trap::OutputLimit => FailureKind::Output,
        Trap::Host(_) | Trap::InvalidInput { .. } => FailureKind::Host,
        _ => FailureKind::Runtime,
    };
    Failure::new(kind, diagnostic::runtime_message(&trap.to_string()))
}

/// Adds the place of a runtime error, and the calls that led there.
pub fn add_trace(failure: &mut Failure, trace: Trace, sources: &SourceMap, style: Style) {
    if let Some(span) = trace.place {
        failure.text += &diagnostic::render_place(span, sources, style);
    }
    for line in trace.lines {
        // A standalone module leaves out the standard library's text.
        let place = place(line.span, sources);
        let text = &mut failure.text;
        let _ = write!(text, "  in {}", line.function);
        if let Some(place) = place.as_ref().filter(|_| !line.standard) {
            let _ = write!(text, " at {}:{}:{}", place.file, place.line, place.column);
        }
        if line.count > 1 {
            let _ = write!(text, " ({} times)", line.count);
        }
        text.push('\n');
        if line.omitted > 0 {
            let _ = writeln!(text, "  … {} more", line.omitted);
        }
        failure.trace.extend(place.map(|place| TraceLine { function: line.function, place, count: line.count }));
    }
}
