//! How a run ended.

pub mod explain;

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde::{Deserialize, Serialize};

use crate::execution::Trap;

/// The end of a run, or of a refused compilation. It is the same on every backend, unless the run was interrupted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The value as `show` gives it, if the run's [`Delivery`](crate::transfer::Delivery) asks for it.
    pub value: Option<String>,
    /// The value as JSON, after a call.
    pub result: Option<String>,
    pub error: Option<Failure>,
    pub usage: Usage,
    /// What only the inputs of an interactive session have.
    pub interactive: Option<Interactive>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub fuel: u64,
    /// Bytes of heap and frames.
    pub peak_memory: u64,
    pub peak_depth: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interactive {
    /// The type of the value.
    pub ty: Option<String>,
    /// The bindings that the input added, each as `name : Type`.
    pub defined: Vec<String>,
    pub warnings: Vec<Problem>,
    /// Bytes that the session's bindings and constants now hold.
    pub memory_in_use: u64,
    /// The handles that its bindings may still hold. The host takes back all others.
    pub handles: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// One line, such as `call stack exhausted`.
    pub message: String,
    /// All that the command writes on standard error.
    pub text: String,
    /// Why the program was refused.
    pub diagnostics: Vec<Problem>,
    /// The live calls at a runtime error, innermost first, with repeats folded.
    pub trace: Vec<TraceLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The program did not pass the checks, and nothing ran.
    Refused,
    /// There is no such function, or the arguments do not fit it. Nothing ran.
    Arguments,
    /// An error of the program's own, such as a division by zero or a `panic`.
    Runtime,
    /// A host function failed, or the input could not be read.
    Host,
    Depth,
    Memory,
    Fuel,
    Output,
    Time,
    Cancelled,
}

/// Why the host stops a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interrupt {
    TimeLimit = 1,
    Cancelled = 2,
    /// It only answers a pause.
    WaitLimit = 3,
}

/// A diagnostic, with its places resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// Such as `E002`.
    pub code: String,
    pub warning: bool,
    pub message: String,
    /// The primary one comes first.
    pub labels: Vec<Label>,
    pub hint: Option<String>,
    /// All of the above with its source lines, for a terminal.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub message: String,
    pub place: Place,
}

/// A range of a file. Lines and columns start at 1, and a column counts characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceLine {
    pub function: String,
    pub place: Place,
    /// How many live calls this line stands for.
    pub count: u32,
}

impl Outcome {
    /// `ok`, `refused` or `trap`.
    pub fn status(&self) -> &'static str {
        match self.error.as_ref().map(|error| error.kind) {
            None => "ok",
            Some(kind) if kind.is_refusal() => "refused",
            Some(_) => "trap",
        }
    }

    /// 0 for success, 1 if the program is at fault, and 2 if its caller is.
    pub fn exit_status(&self) -> u8 {
        self.error.as_ref().map_or(0, |error| if error.kind == FailureKind::Arguments { 2 } else { 1 })
    }
}

impl Failure {
    /// A failure that has no place in the source.
    pub fn new(kind: FailureKind, message: String) -> Self {
        let text = format!("{}: {message}\n", if kind.is_refusal() { "error" } else { "Runtime error" });
        Failure { kind, message, text, diagnostics: Vec::new(), trace: Vec::new() }
    }

    pub fn interrupted(reason: Interrupt) -> Self {
        match reason {
            Interrupt::WaitLimit => Failure::new(reason.into(), "wait limit exceeded".into()),
            _ => Failure::limit(reason.into()),
        }
    }

    /// The failure of hitting a limit, or of being cancelled.
    pub fn limit(kind: FailureKind) -> Self {
        let message = match kind {
            FailureKind::Depth => Trap::StackExhausted.to_string(),
            FailureKind::Memory => Trap::MemoryLimit.to_string(),
            FailureKind::Fuel => Trap::FuelExhausted.to_string(),
            FailureKind::Output => Trap::OutputLimit.to_string(),
            FailureKind::Time => Trap::TimeLimit.to_string(),
            _ => "interrupted".into(),
        };
        Failure::new(kind, message)
    }
}

impl FailureKind {
    /// Whether nothing ran.
    pub fn is_refusal(self) -> bool {
        matches!(self, FailureKind::Refused | FailureKind::Arguments)
    }
}

impl From<Interrupt> for FailureKind {
    fn from(reason: Interrupt) -> Self {
        match reason {
            Interrupt::TimeLimit | Interrupt::WaitLimit => FailureKind::Time,
            Interrupt::Cancelled => FailureKind::Cancelled,
        }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Outcome { error: Some(failure), ..Outcome::default() }
    }
}
