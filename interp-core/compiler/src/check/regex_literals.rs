//! Checks the pattern of each `Regex.of("…")`, and points at the part of the literal that is wrong.

use alloc::{format, vec::Vec};

use ephapax_runtime::{
    PatternError, check_pattern,
    execution::Trap,
    source::{SourceMap, Span},
};

use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    interrupt::InterruptPoller,
    syntax::offsets_in_string,
    typed::{Definition, FunctionId, Program},
};

/// The fuel for all the patterns of a unit, beside what each adds. One that is near its own limit takes half of it.
const BASE_FUEL: u64 = 100_000_000;
const FUEL_PER_PATTERN: u64 = 500_000;
/// The fuel that is about a step of the poller.
const FUEL_PER_STEP: usize = 16;

pub fn check(
    program: &Program,
    sources: &SourceMap,
    functions: &[FunctionId],
    diagnostics: &mut Diagnostics,
    poller: &mut InterruptPoller,
) {
    let mut fuel = BASE_FUEL;
    for &function in functions {
        let Definition::Body(body) = &program.functions[function].definition else { continue };
        for (_, pattern, span) in body.exprs.iter().filter_map(|expr| program.regex_literal(body, expr)) {
            fuel += FUEL_PER_PATTERN;
            let checked = check_pattern(pattern, &mut |spent| {
                fuel = fuel.checked_sub(spent.into()).ok_or_else(|| Trap::FuelExhausted.boxed())?;
                poller.step(1 + spent as usize / FUEL_PER_STEP).then_some(()).ok_or_else(|| Trap::TimeLimit.boxed())
            });
            let written = sources.text(span);
            let report = match checked {
                Ok(()) => escaped_anchor(pattern, written, span),
                Err(PatternError::Invalid(invalid)) => {
                    let offsets = offsets_in_string(written);
                    let [start, end] = [invalid.place.start, invalid.place.end].map(|at| offsets.get(at));
                    let place =
                        start.zip(end).map_or(span, |(start, end)| Span::new(span.start + start, span.start + end));
                    let title = format!("this regular expression is invalid: {}", invalid.problem);
                    Some(Diagnostic {
                        hint: invalid.hint.map(Into::into),
                        ..Diagnostic::new(Code::BadRegex, place, title)
                    })
                }
                Err(PatternError::Stopped(_)) => {
                    let title = "the regular expressions of this program are too complex";
                    return diagnostics.push(Diagnostic::new(Code::TooComplex, span, title));
                }
            };
            report.into_iter().for_each(|report| diagnostics.push(report));
        }
    }
}

/// `"\$"` is a `$` before the pattern sees it, so it would be the end of the text where a dollar sign was meant.
fn escaped_anchor(pattern: &str, written: &str, span: Span) -> Option<Diagnostic> {
    let offsets: Vec<u32> = if written.contains("\\$") { offsets_in_string(written) } else { return None };
    let mut is_escaped = false;
    for (byte, &offset) in pattern.bytes().zip(&offsets) {
        if byte == b'$' && !is_escaped && written[offset as usize..].starts_with("\\$") {
            let place = Span::new(span.start + offset, span.start + offset + 2);
            let report =
                Diagnostic::new(Code::BadRegex, place, "the string takes this backslash, and the pattern gets `$`");
            return Some(report.hint("write `\\\\$` for a dollar sign, or `$` for the end of the text"));
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}
