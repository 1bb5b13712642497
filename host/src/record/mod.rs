//! Runs that are saved, and run again with no host functions and no source files.
//!
//! ```
//! use ephapax::{Backend, Host, Sandbox, record::{Record, Recorder}};
//!
//! let recorder = Recorder::default();
//! let sandbox = Sandbox::new().host(Host::new().function("roll", || 4)).recorder(&recorder);
//! sandbox.prepare(r#"extern "host" { fn roll(): I32 } fn main(): I32 = roll() + 1"#, "main")?.run()?;
//! let json = recorder.finish().expect("there was a run").record().to_json();
//!
//! let record = Record::from_json(json.as_bytes())?;
//! let again = record.replay(Backend::Native, None)?;
//! assert_eq!(again.outcome.value.as_deref(), Some("5"));
//! assert!(record.mismatches(&again).is_empty());
//! # Ok::<(), anyhow::Error>(())
//! ```

mod format;
mod mismatch;
mod recorder;
mod replay;

pub use format::*;
pub use mismatch::Mismatch;
pub use recorder::{Recorder, Recording};
