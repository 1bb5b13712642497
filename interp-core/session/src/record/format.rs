//! The file format of a recorded run. It holds sources and no bytecode, so later releases can open it.

use alloc::{
    borrow::ToOwned,
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, SeqAccess, Visitor},
};

use crate::{AmbiguousModule, Failure, FailureKind, File, HostFunction, HostType, Limits, Outcome};

const FORMAT: &str = "ephapax-record";
/// In version 1, a `${` in a string was plain text.
const VERSION: u64 = 2;
/// What new records name as their `release`. Usage is compared only where that is equal, so a change to the counting of
/// fuel or memory needs a new version.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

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
    /// The source is an input of a session.
    Input,
    /// The source is a program, whose declarations a session loads.
    Declarations,
}

impl Start {
    pub(super) fn is_input(&self) -> bool {
        matches!(self, Start::Input | Start::Declarations)
    }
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
    /// The run ended or was suspended before the reply came.
    Pending,
}

impl HostReply {
    pub(super) fn text(&self) -> &str {
        if let HostReply::Result(text) | HostReply::Error(text) = self { text } else { "" }
    }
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
    /// Whether it comes from a record of version 1, whose `show` wrote no backslash before `${`.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub plain_dollars: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: FailureKind,
    pub message: String,
}

/// Bytes. They are saved as a string if they are UTF-8, and else as an array of numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(pub Vec<u8>);

/// Why a file is no usable record.
#[derive(Debug)]
pub enum RecordError {
    NotARecord,
    Newer(u64),
    Damaged(String),
}

impl core::error::Error for RecordError {}

impl fmt::Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RecordError::NotARecord => write!(f, "this is not a run record: it lacks `\"format\": \"{FORMAT}\"`"),
            RecordError::Newer(version) => write!(
                f,
                "the record has version {version}, and this release reads up to version {VERSION}: upgrade ephapax to replay it"
            ),
            RecordError::Damaged(why) => write!(f, "the record is damaged: {why}"),
        }
    }
}

#[derive(Serialize)]
struct Envelope<'a> {
    format: &'a str,
    version: u64,
    #[serde(flatten)]
    record: &'a Record,
}

// A file is read once for each of its three parts. Reading through `flatten` would put a second copy of every
// deserialiser into the guest, and its errors name no line.

#[derive(Deserialize)]
pub(super) struct Header {
    pub format: Option<String>,
    pub version: Option<u64>,
}

#[derive(Deserialize)]
struct BesideScript {
    release: String,
    outcome: Ending,
}

impl Record {
    /// A record made by this release.
    pub fn new(script: Script, outcome: Ending) -> Record {
        Record { release: RELEASE.to_owned(), script, outcome }
    }

    pub fn is_from_this_release(&self) -> bool {
        self.release == RELEASE
    }

    pub fn to_json(&self) -> String {
        let envelope = Envelope { format: FORMAT, version: VERSION, record: self };
        serde_json::to_string_pretty(&envelope).expect("every key of a record is a string") + "\n"
    }

    pub fn from_json(json: &[u8]) -> Result<Record, RecordError> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let damaged = |error: serde_json::Error| RecordError::Damaged(error.to_string());
        // The version is read first, since a newer file may differ in any other way.
        let Header { format, version } = serde_json::from_slice(json).map_err(damaged)?;
        match (format.as_deref(), version) {
            (Some(FORMAT), Some(1..=VERSION)) => {}
            (Some(FORMAT), Some(newer)) if newer > VERSION => return Err(RecordError::Newer(newer)),
            (Some(FORMAT), _) => return Err(RecordError::Damaged("it has no valid `version`".to_owned())),
            _ => return Err(RecordError::NotARecord),
        }
        let script: Script = serde_json::from_slice(json).map_err(damaged)?;
        let BesideScript { release, outcome } = serde_json::from_slice(json).map_err(damaged)?;
        if script.limits.memory > Limits::MAX_MEMORY {
            return Err(RecordError::Damaged(format!("its memory limit is above {} bytes", Limits::MAX_MEMORY)));
        }
        let mut record = Record { release, script, outcome };
        if version == Some(1) {
            record.upgrade_from_version_1();
        }
        Ok(record)
    }
}

impl Ending {
    pub fn new(outcome: &Outcome, stdout: &[u8], stderr: &[u8]) -> Ending {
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
            plain_dollars: false,
        }
    }

    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.error.as_ref().map(|error| error.kind)
    }

    /// Whether the clock or another thread ended the run, at a step that no replay can find again.
    pub fn was_interrupted(&self) -> bool {
        matches!(self.failure_kind(), Some(FailureKind::Time | FailureKind::Cancelled))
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

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(&self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.collect_seq(&self.0),
        }
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Text, D::Error> {
        deserializer.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or an array of bytes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        Ok(Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<Text, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes)).map(Text)
    }
}
