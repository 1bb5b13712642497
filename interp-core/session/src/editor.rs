//! What a session tells an editor or a debugger: types and ownership, and the frames of a paused run.

use alloc::{string::String, vec::Vec};

use ephapax_compiler::{check::Checker, inspect};
use ephapax_runtime::{
    machine::{LiveCall, Machine},
    source::SourceMap,
};
use serde::{Deserialize, Serialize};

use super::{Place, Problem, SessionIo, explain::place};
pub use ephapax_compiler::inspect::Role;

/// A step lists this many frames, this many locals of each, and this many bytes of each value.
const MOST_FRAMES: usize = 40;
const MOST_LOCALS: usize = 40;
const LONGEST_VALUE: usize = 80;

/// A character of the inspected file, counted as in a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub diagnostics: Vec<Problem>,
    pub owners: Vec<Owner>,
    /// The type at the position that was asked about.
    pub hover: Option<Hover>,
}

/// An expression or a pattern, and its type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hover {
    pub place: Place,
    pub text: String,
}

/// A name that may be used at most once, and what happens to it, in source order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub name: String,
    pub marks: Vec<OwnershipMark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnershipMark {
    pub role: Role,
    pub place: Place,
}

/// The machine at one moment of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub fuel: u64,
    /// The bytes that the heap and the live frames span.
    pub memory: u64,
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    /// The expression that comes next, or the call that it waits for.
    pub place: Option<Place>,
    pub locals: Vec<ShownLocal>,
}

/// A local of a paused frame, and its value as it shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownLocal {
    pub name: String,
    pub value: String,
}

pub(super) fn inspection(checker: &Checker, name: &str, at: Option<Position>, diagnostics: Vec<Problem>) -> Inspection {
    let sources = &checker.sources;
    let mut inspection = Inspection { diagnostics, owners: Vec::new(), hover: None };
    let Some(file) = sources.named(name) else { return inspection };
    for (local, marks) in inspect::owners(&checker.program, file) {
        let mark = |(role, span)| Some(OwnershipMark { role, place: place(span, sources)? });
        let marks = marks.into_iter().filter_map(mark).collect();
        inspection.owners.push(Owner { name: local.name.clone(), marks });
    }
    inspection.hover = at.and_then(|Position { line, column }| {
        let (span, text) = inspect::type_at(checker, file, file.offset_of(line, column)?)?;
        Some(Hover { place: place(span, sources)?, text })
    });
    inspection
}

pub(super) fn sample(machine: &Machine) -> Sample {
    Sample { fuel: machine.usage().fuel, memory: machine.extent(), depth: machine.depth() }
}

/// The newest frames, innermost first.
pub(super) fn frames(machine: &mut Machine, sources: &SourceMap, io: &mut SessionIo) -> Vec<Frame> {
    let frame = |call: LiveCall| Frame {
        function: call.function,
        place: place(call.span, sources),
        locals: call.locals.into_iter().map(|(name, value)| ShownLocal { name, value }).collect(),
    };
    machine.live_calls(MOST_FRAMES, MOST_LOCALS, LONGEST_VALUE, io).into_iter().map(frame).collect()
}
