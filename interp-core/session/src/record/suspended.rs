//! The format of a suspended run or session: the scripts of its runs so far, and what its host held.
//!
//! Like a record, it is JSON with sources and no bytecode or heap, so any backend and any later release can go on from
//! it, and reading one from a stranger is no worse than compiling a stranger's program.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde::{Deserialize, Serialize};

use super::{HostReply, Script, Text, format::Header};

const FORMAT: &str = "ephapax-suspended";
const VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Suspended {
    /// The release that made it.
    pub release: String,
    /// How the script of the only run was compiled. A session has none, and a run for each input.
    pub build: Option<Build>,
    pub runs: Vec<JournalEntry>,
    pub host: HostState,
}

/// All that decides a run's fuel and memory, besides its script.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// The one function that was compiled, if not all were.
    pub function: Option<String>,
    /// Whether the source is one expression.
    pub expression: bool,
    /// Whether the constants were computed ahead of the run.
    pub shares_constants: bool,
    pub data: Vec<SharedData>,
}

/// The last arguments of a function, as JSON. Saved programs hold this too, in postcard, so its fields must not change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedData {
    pub function: String,
    pub args: Vec<String>,
    /// Whether they were written from typed values, and not given as text.
    pub typed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JournalEntry {
    /// Its limits and its host's signatures are only for people to read: whoever resumes it chooses those.
    pub script: Script,
    /// As in [`SharedData`], for its arguments.
    pub typed: bool,
    /// Whether it saw the end of its input.
    pub input_ended: bool,
    /// Of standard output and standard error.
    pub printed: [Fingerprint; 2],
    pub state: RunState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    #[default]
    Waiting,
    Succeeded,
    Failed,
}

/// Enough of a text to tell whether a replay prints the same: its length, and its 32-bit FNV-1a hash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    length: u64,
    hash: u32,
}

impl Default for Fingerprint {
    fn default() -> Self {
        Fingerprint { length: 0, hash: 0x811c_9dc5 }
    }
}

impl Fingerprint {
    pub(super) fn add(&mut self, bytes: &[u8]) {
        self.length = self.length.wrapping_add(bytes.len() as u64);
        self.hash = bytes.iter().fold(self.hash, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    }
}

/// What the host held for the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostState {
    /// By their numbers.
    pub handles: BTreeMap<u32, SavedHandle>,
    /// The number of the newest handle that was made.
    pub last_handle: u32,
    /// What host functions gave when they answered "later", by the numbers of the calls.
    pub tickets: BTreeMap<u64, String>,
    /// Standard output and standard error that were captured, and so belong in the final report.
    pub captured: [Text; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedHandle {
    #[serde(rename = "type")]
    pub ty: String,
    /// What the host made of the resource.
    pub saved: String,
}

/// A host call that has no reply yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingCall {
    /// Counted from 0, in the order in which the run made its calls.
    pub number: u64,
    pub function: String,
    /// A JSON array, as text.
    pub args: String,
    /// What the function gave when it answered "later".
    pub ticket: String,
}

#[derive(Serialize)]
struct Envelope<'a> {
    format: &'a str,
    version: u64,
    #[serde(flatten)]
    suspended: &'a Suspended,
}

impl Suspended {
    pub fn to_bytes(&self) -> Vec<u8> {
        let envelope = Envelope { format: FORMAT, version: VERSION, suspended: self };
        serde_json::to_vec(&envelope).expect("every key is a string or a number")
    }

    /// The error says why the bytes are of no use.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let damaged = |error: serde_json::Error| format!("it is damaged: {error}");
        match serde_json::from_slice(bytes).map_err(damaged)? {
            Header { format: Some(format), version: Some(VERSION) } if format == FORMAT => {}
            Header { format: Some(format), version: Some(other) } if format == FORMAT => {
                return Err(format!("it has version {other}, and this release reads version {VERSION}"));
            }
            _ => return Err("these bytes are not a suspended run".to_string()),
        }
        let suspended: Suspended = serde_json::from_slice(bytes).map_err(damaged)?;
        if suspended.is_consistent() { Ok(suspended) } else { Err("it is damaged: its parts do not agree".into()) }
    }

    fn is_consistent(&self) -> bool {
        let is_session = self.build.is_none();
        let earlier_runs_ended = self.runs.iter().rev().skip(1).all(|run| run.state != RunState::Waiting);
        let last_handle = self.host.last_handle;
        earlier_runs_ended
            && self.runs.iter().all(|run| run.script.start.is_input() == is_session)
            && (is_session || self.runs.len() == 1 && self.waiting().is_some())
            && last_handle <= i32::MAX as u32
            && self.host.handles.keys().all(|number| (1..=last_handle).contains(number))
    }

    /// The run that waits for a reply. A session that was suspended between two inputs has none.
    pub fn waiting(&self) -> Option<&JournalEntry> {
        self.runs.last().filter(|run| run.state == RunState::Waiting)
    }

    /// The calls that wait for their replies, oldest first.
    pub fn pending(&self) -> Vec<PendingCall> {
        let calls = (0..).zip(self.waiting().into_iter().flat_map(|run| &run.script.host.calls));
        let pending = calls.filter(|(_, call)| call.reply == HostReply::Pending).map(|(number, call)| PendingCall {
            number,
            function: call.function.clone(),
            args: call.args.clone(),
            ticket: self.host.tickets.get(&number).cloned().unwrap_or_default(),
        });
        pending.collect()
    }
}
