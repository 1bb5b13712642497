//! Turns traps into the failures that a host sees.

use alloc::string::ToString;
use core::fmt::Write;

use super::{Failure, FailureKind, Interrupt, Place, TraceLine};
use crate::{
    execution::Trap,
    machine::Trace,
    source::{
        SourceMap, Span, runtime_message,
        snippet::{Style, render_place},
    },
};

const OVERFLOW_HINT: &str = "  hint: `I64` holds larger numbers than `I32`; where `+`, `-` and `*` are meant to wrap, \
                             as in a hash, mark the function `@wrapping`\n";

/// The lines and columns of a span, unless it is nowhere.
pub fn place(span: Span, sources: &SourceMap) -> Option<Place> {
    let start = sources.location(span)?;
    let end = sources.location(Span::new(span.end, span.end)).filter(|end| end.file == start.file);
    let (end_line, end_column) = end.map_or((start.line, start.column), |end| (end.line, end.column));
    Some(Place { file: start.file, line: start.line, column: start.column, end_line, end_column })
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
    let mut failure = Failure::new(kind, runtime_message(&trap.to_string()));
    if matches!(trap, Trap::IntegerOverflow) {
        failure.text += OVERFLOW_HINT;
    }
    failure
}

/// Adds the place of a runtime error, and the calls that led there.
pub fn add_trace(failure: &mut Failure, trace: Trace, sources: &SourceMap, style: Style) {
    if let Some(span) = trace.place {
        failure.text += &render_place(span, sources, style);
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
