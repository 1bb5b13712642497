//! The file format of a recorded run. It holds sources and no bytecode, so later releases can open it.

use std::collections::BTreeMap;

use ephapax_session::{
    AmbiguousModule, Compile, Delivery, Environment, Failure, FailureKind, File, Goal, HostFunction, HostType, Limits,
    Outcome, Reply, Run, Task,
};
use serde::{Deserialize, Serialize};

const FORMAT: &str = "ephapax-record";
const VERSION: u64 = 1;

/// All that a run depended on, and how it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The release that made it. Figures of fuel, memory and depth hold only for that release.
    pub release: String,
    #[serde(flatten)]
    pub script: Script,
    pub outcome: Ending,
}

/// All that decides how a run goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub source: Source,
    /// The files of the modules that it imports, by names such as `a/b`.
    pub modules: BTreeMap<String, Source>,
    /// The imported module that had several files, if that is why the program was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ambiguous: Option<AmbiguousModule>,
    pub start: Start,
    /// Whether the value is printed as the last line of standard output, or reported.
    pub prints_value: bool,
    pub limits: Limits,
    /// The program's path, and then its arguments.
    pub argv: Vec<String>,
    /// As much of standard input as was read.
    pub input: Text,
    /// Why no more could be read, if that was not its end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_error: Option<String>,
    pub host: Host,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub text: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    #[default]
    Main,
    /// The source is one expression.
    Expression,
    /// Each argument is JSON text.
    Call { name: String, args: Vec<String> },
}

/// What the host offered, and what it was asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Host {
    pub functions: Vec<HostFunction>,
    pub types: Vec<HostType>,
    pub calls: Vec<HostCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostCall {
    pub function: String,
    /// A JSON array, as text.
    pub args: String,
    pub reply: HostReply,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostReply {
    /// JSON text.
    Result(String),
    Error(String),
}

/// How a run ended, and what it printed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// The value as `show` gives it, unless it was printed.
    pub value: Option<String>,
    /// The value of a call, as JSON text.
    pub result: Option<String>,
    pub stdout: Text,
    pub stderr: Text,
    pub error: Option<Error>,
    pub fuel: u64,
    pub peak_memory: u64,
    pub peak_depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: FailureKind,
    pub message: String,
}

/// Bytes. They are saved as a string if they are UTF-8, and else as an array of numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedText", into = "SavedText")]
pub struct Text(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or an array of bytes")]
enum SavedText {
    Utf8(String),
    Bytes(Vec<u8>),
}

/// Why a file is no usable record.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("this is not a run record: it lacks `\"format\": \"{FORMAT}\"`")]
    NotARecord,
    #[error("the record has version {0}, and this release reads version {VERSION}: upgrade ephapax to replay it")]
    Newer(u64),
    #[error("the record is damaged: {0}")]
    Damaged(String),
}

#[derive(Serialize, Deserialize)]
struct Envelope<Contents> {
    format: Option<String>,
    version: Option<u64>,
    #[serde(flatten)]
    contents: Contents,
}

impl Record {
    /// A record made by this release.
    pub(crate) fn new(script: Script, outcome: Ending) -> Record {
        Record { release: env!("CARGO_PKG_VERSION").to_owned(), script, outcome }
    }

    pub fn is_from_this_release(&self) -> bool {
        self.release == env!("CARGO_PKG_VERSION")
    }

    pub fn to_json(&self) -> String {
        let envelope = Envelope { format: Some(FORMAT.to_owned()), version: Some(VERSION), contents: self };
        serde_json::to_string_pretty(&envelope).expect("every key of a record is a string") + "\n"
    }

    pub fn from_json(json: &[u8]) -> Result<Record, RecordError> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let damaged = |error: serde_json::Error| RecordError::Damaged(error.to_string());
        // The version is read first, since a newer file may differ in any other way.
        let Envelope { format, version, contents: () } = serde_json::from_slice(json).map_err(damaged)?;
        match (format.as_deref(), version) {
            (Some(FORMAT), Some(VERSION)) => {}
            (Some(FORMAT), Some(newer @ VERSION..)) => return Err(RecordError::Newer(newer)),
            (Some(FORMAT), _) => return Err(RecordError::Damaged("it has no valid `version`".to_owned())),
            _ => return Err(RecordError::NotARecord),
        }
        let record: Record = serde_json::from_slice(json).map_err(damaged)?;
        if record.script.limits.memory > Limits::MAX_MEMORY {
            return Err(RecordError::Damaged(format!("its memory limit is above {} bytes", Limits::MAX_MEMORY)));
        }
        Ok(record)
    }
}

impl Script {
    /// What the host answered when it was asked for these modules.
    pub fn reply_to_imports(&self, names: &[String]) -> Reply {
        match &self.ambiguous {
            Some(ambiguous) if names.contains(&ambiguous.module) => Reply::Ambiguous(ambiguous.clone()),
            _ => Reply::Modules(names.iter().map(|name| self.modules.get(name).map(File::from)).collect()),
        }
    }

    /// What a session is asked first, and then if it accepts the program.
    pub(crate) fn requests(&self) -> (Compile, Run) {
        let Script { source, start, prints_value, limits, argv, host, .. } = self;
        let (goal, task) = match start.clone() {
            Start::Main => (Goal::Function("main".into()), Task::Main),
            Start::Expression => (Goal::Expression, Task::Main),
            Start::Call { name, args } => (Goal::Function(name.clone()), Task::Call { name, args }),
        };
        let environment = Environment { functions: host.functions.clone(), types: host.types.clone(), colour: false };
        let delivery = if *prints_value { Delivery::Print } else { Delivery::Report };
        let run = Run { task, limits: *limits, argv: argv.clone(), delivery, slice: None, fresh: false };
        (Compile { file: source.into(), goal, environment }, run)
    }
}

impl Ending {
    pub(crate) fn new(outcome: &Outcome, stdout: &[u8], stderr: &[u8]) -> Ending {
        let error = |Failure { kind, message, .. }: &Failure| Error { kind: *kind, message: message.clone() };
        Ending {
            value: outcome.value.clone(),
            result: outcome.result.clone(),
            stdout: Text(stdout.to_vec()),
            stderr: Text(stderr.to_vec()),
            error: outcome.error.as_ref().map(error),
            fuel: outcome.usage.fuel,
            peak_memory: outcome.usage.peak_memory,
            peak_depth: outcome.usage.peak_depth,
        }
    }

    /// Whether the clock or another thread ended the run, at a step that no replay can find again.
    pub fn was_interrupted(&self) -> bool {
        self.error.as_ref().is_some_and(|error| matches!(error.kind, FailureKind::Time | FailureKind::Cancelled))
    }
}

impl From<File> for Source {
    fn from(File { name, bytes }: File) -> Source {
        Source { name, text: Text(bytes) }
    }
}

impl From<&Source> for File {
    fn from(source: &Source) -> File {
        File { name: source.name.clone(), bytes: source.text.0.clone() }
    }
}

impl From<SavedText> for Text {
    fn from(saved: SavedText) -> Text {
        match saved {
            SavedText::Utf8(text) => Text(text.into_bytes()),
            SavedText::Bytes(bytes) => Text(bytes),
        }
    }
}

impl From<Text> for SavedText {
    fn from(text: Text) -> SavedText {
        String::from_utf8(text.0).map_or_else(|error| SavedText::Bytes(error.into_bytes()), SavedText::Utf8)
    }
}
