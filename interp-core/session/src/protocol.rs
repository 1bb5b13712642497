//! The messages between a host and a session.
//!
//! Across the wasm boundary they are postcard: an enum is its variant's index and then its fields, so new variants
//! go last. A host sends a request, and answers each [`Pause`] with a [`Reply`] until it gets another response.
//!
//! `tests/typescript.rs` generates the JavaScript package's copy of these types, so renew that after a change.

use alloc::{string::String, vec::Vec};

use ephapax_runtime::{bytecode::Linearity, bytes};
pub use ephapax_runtime::{
    execution::Stream,
    outcome::Interrupt,
    program::{Exported, Limits},
    transfer::Delivery,
};
use serde::{Deserialize, Serialize};

use super::{Frame, Inspection, Outcome, Position, Sample};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Replaces whatever the session held by this program. Gives [`Response::Compiled`], or `Done` if it is refused.
    Compile(Compile),
    /// Gives the program and its constants as [`Response::Exported`], for [`Session::load`](super::Session::load).
    Export,
    /// Starts a run, which ends in [`Response::Done`].
    Run(Run),
    /// Answers the last [`Pause`].
    Reply(Reply),
    /// Gives the names in an interactive session that start with this text, as [`Response::Completions`].
    Complete(String),
    /// During a pause, gives a hash of the machine's frames and cells as [`Response::Digest`].
    Digest,
    /// Makes many quick calls in one message. Gives [`Response::Outcomes`].
    Batch(Batch),
    /// Gives [`Environment::declarations`] as [`Response::Described`].
    Declare(Environment),
}

impl Request {
    /// Whether it runs the front end, which recurses as deep as the source nests.
    pub fn compiles(&self) -> bool {
        match self {
            Request::Run(run) => run.task.compiles(),
            request => {
                matches!(request, Request::Compile(_) | Request::Reply(Reply::Modules(_)) | Request::Complete(_))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Ready,
    Compiled(Compiled),
    Exported(Exported),
    Paused(Pause),
    Done(Outcome),
    /// The request was damaged or makes no sense now, or the system has no memory for it. No program is at fault.
    Invalid(String),
    Completions(Vec<String>),
    Inspected(Inspection),
    Digest(u64),
    Outcomes(Vec<Outcome>),
    /// The functions that a host can call, as the JSON of `ephapax describe`; or a host's declarations.
    Described(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compile {
    pub file: File,
    pub goal: Goal,
    pub environment: Environment,
}

/// A source file. The session checks that it is UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// What diagnostics and traces call it.
    pub name: String,
    #[serde(with = "bytes")]
    pub bytes: Vec<u8>,
}

/// What is to be made of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    /// Diagnostics only.
    Check,
    /// This function, such as `main`, and what it reaches.
    Function(String),
    /// Every function of the file that a host can call.
    Library,
    /// The file is one expression, and becomes `main`.
    Expression,
    /// An empty session for [`Task::Input`]. The file is not read.
    Interactive,
    /// `main`, not optimised. Its runs give a [`Pause::Step`] before each expression.
    Stepping,
    /// What an editor shows, with the type at this position. Gives [`Response::Inspected`], even if it is refused.
    Inspect(Option<Position>),
    /// `main`, for a standalone module. An extern that the environment lacks is left without a link.
    Standalone,
    /// Gives [`Response::Described`]. An extern needs no link.
    Describe,
}

/// What the host offers to a program that is being compiled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub functions: Vec<HostFunction>,
    pub types: Vec<HostType>,
    /// Whether diagnostics are rendered with terminal colours.
    pub colour: bool,
    /// Lowers the limit on nesting, for a host whose stack is too small for the language's own.
    pub max_nesting: Option<u16>,
    /// Whether host calls spell the floats that JSON lacks as the bare words `NaN`, `Infinity` and `-Infinity`. A host
    /// that does not know its functions' types could not tell the usual strings, such as `"inf"`, from real ones.
    pub bare_floats: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostFunction {
    pub name: String,
    /// Such as `fn(&File, from: [I32]) -> Result<{ size: I64 }, String>`. A record is written by its fields, a sum as
    /// `<Empty | Circle(F64)>`, and a [`HostType`] by its name.
    pub signature: String,
    #[serde(default)]
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostType {
    pub name: String,
    /// It matters only for a handle.
    pub linearity: Linearity,
    /// What the name stands for, written as in a signature. A handle has none.
    #[serde(default)]
    pub definition: Option<String>,
    #[serde(default)]
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    /// The names that [`Task::Call`] takes.
    pub functions: Vec<String>,
    pub warnings: Vec<super::Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub task: Task,
    pub limits: Limits,
    /// What `Argv` sees: the program's path and then its arguments, or nothing.
    pub argv: Vec<String>,
    pub delivery: Delivery,
    /// The run pauses each time that it has used about this much fuel. That changes nothing that it can observe.
    pub slice: Option<u64>,
    /// Whether to forget the constants that earlier runs computed, so that the run cannot tell that there were any.
    pub fresh: bool,
}

/// Calls of a function on one argument each, all of them fresh. They go on until one fails, prints or pauses. That one
/// has no outcome and no effect, so the host can make it again as a [`Run`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub name: String,
    /// One argument on each line, as JSON.
    pub lines: String,
    /// For each call.
    pub limits: Limits,
    pub delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Runs `main`. It fails if it gives an `Err`.
    Main,
    /// Runs a function on JSON arguments. The outcome has the `result` as JSON.
    Call { name: String, args: Vec<String> },
    /// Adds declarations and bindings to an interactive session, and evaluates the expression after them, if any.
    Input(File),
    /// Gives the type of an expression in an interactive session, and runs nothing.
    TypeOf(File),
    /// Adds the declarations of a program to an interactive session.
    Declarations(File),
    /// Computes the constants that neither print, read nor call the host, to be exported. It never fails: a constant
    /// that it does not finish is left to the runs that use it.
    Constants,
    /// Reads JSON arguments as the last ones of a function, to be exported. Its calls then give only the others.
    Bind { name: String, args: Vec<String> },
}

impl Task {
    /// Whether it is an input of an interactive session.
    pub fn compiles(&self) -> bool {
        matches!(self, Task::Input(_) | Task::TypeOf(_) | Task::Declarations(_))
    }
}

/// What a session needs before it can go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pause {
    /// The files of these modules, named as in `a/b`, or the data of time zones. Answered by [`Reply::Modules`].
    Modules(Vec<String>),
    /// More of standard input. Answered by [`Reply::Input`].
    Input,
    /// A call of the [`Environment`]'s function of this index. `args` is a JSON array, in which a handle is its
    /// number. Answered by [`Reply::Return`].
    HostCall { function: u32, args: String },
    /// A slice of fuel is used up. Answered by [`Reply::Continue`] or [`Reply::ContinueFor`].
    Slice(Sample),
    /// A stepped run is before an expression, with these newest frames. Answered as a slice is, or by [`Reply::Finish`].
    Step(Sample, Vec<Frame>),
    /// As `HostCall`, from a task, which waits for the result later. Answered by [`Reply::Continue`].
    StartCall { function: u32, args: String },
    /// The result of a call that was started. A run's calls of both kinds are numbered from 0. Answered as `HostCall` is.
    AwaitCall(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    /// For each module asked for, its file if it has one.
    Modules(Vec<Option<File>>),
    /// Bytes, split anywhere. None mean the end.
    Input(#[serde(with = "bytes")] Vec<u8>),
    /// The host function's result, as JSON.
    Return(String),
    Continue,
    /// Answers a pause of a run with a runtime error that has this message.
    Fail(String),
    /// Answers any pause by giving up.
    Interrupt(Interrupt),
    /// Goes on, with slices of this much fuel from now.
    ContinueFor(u64),
    /// Goes on, with no more pauses for steps.
    Finish,
    /// Answers [`Pause::Modules`] when one of them has several files. The program is refused.
    Ambiguous(AmbiguousModule),
}

/// A module that several files declare.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AmbiguousModule {
    pub module: String,
    /// What diagnostics call them.
    pub files: Vec<String>,
}

/// All that a session can do to its surroundings while it handles a request. These are the guest's two imports.
pub trait Io {
    /// Takes printed text, which is UTF-8 and ends between characters.
    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// Asked after about each millisecond of work.
    fn interrupted(&mut self) -> Option<Interrupt>;
}
