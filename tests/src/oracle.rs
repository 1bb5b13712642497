//! Holds a run of the machine against the reference evaluator's.

use ephapax_session::{FailureKind, Report};

use crate::reference::{Run, Stop};

/// Calls that the machine may make and the reference does not: one that passes on the arguments of a curried call.
const EXTRA_DEPTH: u32 = 1;

pub fn hit_a_limit(report: &Report) -> bool {
    use FailureKind::{Depth, Fuel, Memory, Output, Time};
    report.outcome.error.as_ref().is_some_and(|failure| matches!(failure.kind, Depth | Fuel | Memory | Output | Time))
}

/// Whether the reference followed the program to its end.
pub fn is_decided(reference: &Run) -> bool {
    matches!(reference.ending, Ok(_) | Err(Stop::Trap(_)))
}

/// How the machine's run contradicts the reference. If either stopped early, what it printed until then counts.
pub fn contradiction(reference: &Run, machine: &Report) -> Option<String> {
    let (decided, limited) = (is_decided(reference), hit_a_limit(machine));
    let streams = [("stdout", &reference.stdout, &machine.stdout), ("stderr", &reference.stderr, &machine.stderr)];
    for (name, expected, found) in streams {
        // The output limit may cut a character in two.
        let whole = found.trim_end_matches(char::REPLACEMENT_CHARACTER);
        if !(found == expected || limited && expected.starts_with(whole) || !decided && found.starts_with(expected)) {
            return Some(format!("{name} is {found:?}, but the reference prints {expected:?}"));
        }
    }
    let depth = machine.outcome.usage.peak_depth;
    if decided && depth > reference.peak_depth + EXTRA_DEPTH {
        return Some(format!("the depth is {depth}, but the reference needs {} live calls", reference.peak_depth));
    }
    let found = match &machine.outcome.error {
        Some(failure) => match failure.message.strip_prefix("main gave ") {
            Some(value) => Ok(value.to_owned()),
            None => Err(Stop::Trap(failure.message.clone())),
        },
        None => Ok(machine.outcome.value.clone().unwrap_or_default()),
    };
    let is_reordered = matches!(&found, Err(Stop::Trap(message)) if reference.later_errors.contains(message));
    (decided && !limited && found != reference.ending && !is_reordered)
        .then(|| format!("the ending is {found:?}, but that of the reference is {:?}", reference.ending))
}
