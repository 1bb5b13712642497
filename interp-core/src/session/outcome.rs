//! How a run ended.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

/// The end of a run, or of a refused compilation. It is the same on every backend, unless the run was interrupted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The value as `show` gives it, if the run's [`super::Delivery`] asks for it.
    pub value: Option<String>,
    /// The value as JSON, after a [`super::Task::Call`].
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
    /// The names that the input added.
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
            Some(FailureKind::Refused | FailureKind::Arguments) => "refused",
            Some(_) => "trap",
        }
    }

    pub fn exit_status(&self) -> u8 {
        self.error.is_some().into()
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Outcome { error: Some(failure), ..Outcome::default() }
    }
}
