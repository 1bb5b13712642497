//! Runs that are saved, and run again with no host functions and no source files.
//!
//! ```
//! use ephapax::{Backend, Host, Sandbox, record::{Record, Recorder, ReplayVerdict}};
//!
//! let recorder = Recorder::default();
//! let sandbox = Sandbox::new().host(Host::new().function("roll", || 4)).recorder(&recorder);
//! sandbox.prepare(r#"extern "host" { fn roll(): I32 } fn main(): I32 = roll() + 1"#, "main")?.run()?;
//! let json = recorder.finish().expect("there was a run").record().to_json();
//!
//! let record = Record::from_json(json.as_bytes())?;
//! let again = record.replay(Backend::Native, None)?;
//! assert_eq!(again.outcome.value.as_deref(), Some("5"));
//! assert_eq!(record.compare(&again).verdict, ReplayVerdict::Same);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod mismatch;
mod recorder;
mod replay;

use std::time::Duration;

use ephapax_session::record as core_record;
pub use ephapax_session::record::{
    Comparison, Ending, Error, Host, HostCall, HostReply, Mismatch, RecordError, ReplayVerdict, Script, Source, Start,
    Text,
};
pub use recorder::{Recorder, Recording};
pub(crate) use replay::RunScript;
use serde::{Deserialize, Serialize};

use crate::{Backend, Result};

/// All that a run depended on, and how it ended. It is the core's record, with a way to run it on a backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "core_record::Record", into = "core_record::Record")]
pub struct Record {
    /// The release that made it. Figures of fuel, memory and depth hold only for that release.
    pub release: String,
    pub script: Script,
    pub outcome: Ending,
}

impl Record {
    /// A record made by this release.
    pub(crate) fn new(script: Script, outcome: Ending) -> Record {
        core_record::Record::new(script, outcome).into()
    }

    pub fn is_from_this_release(&self) -> bool {
        self.release == core_record::RELEASE
    }

    pub fn to_json(&self) -> String {
        self.to_core().to_json()
    }

    pub fn from_json(json: &[u8]) -> std::result::Result<Record, RecordError> {
        core_record::Record::from_json(json).map(Record::from)
    }

    /// Runs it again. One that was interrupted is stopped when it has used the fuel that it had used then.
    pub fn replay(&self, backend: Backend, time: Option<Duration>) -> Result<Recording> {
        self.to_core().replay_script().replay(backend, time)
    }

    /// The verdict on what [`Record::replay`] gave.
    pub fn compare(&self, replay: &Recording) -> Comparison {
        self.to_core().compare(&replay.ending(), &replay.script.host.calls)
    }

    /// How a replay differs. If a run was interrupted there may be no mismatch and yet no match: see [`Record::compare`].
    pub fn mismatches(&self, replay: &Recording) -> Vec<Mismatch> {
        self.compare(replay).mismatches
    }

    fn to_core(&self) -> core_record::Record {
        self.clone().into()
    }
}

impl From<core_record::Record> for Record {
    fn from(core_record::Record { release, script, outcome }: core_record::Record) -> Record {
        Record { release, script, outcome }
    }
}

impl From<Record> for core_record::Record {
    fn from(Record { release, script, outcome }: Record) -> Self {
        core_record::Record { release, script, outcome }
    }
}
