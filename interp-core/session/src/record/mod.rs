//! Run records: what one holds, how it is played again, and when a replay agrees with it.
//!
//! A [`Record`] is a [`Script`], which is all that a run depended on, and the run's [`Ending`]. To replay it, a host
//!
//! 1. takes [`Record::replay_script`], and sends a session its [`requests`](Script::requests);
//! 2. answers the session's pauses from a [`Playback`];
//! 3. gives the new ending to [`Record::compare`].
//!
//! The Rust host takes these steps itself, since it chooses a backend. JavaScript has a [`Replayer`] take them.
//!
//! A [`Suspended`] run is a script too, which a [`Journal`] writes and plays again. JavaScript uses it through [`Journalled`].

mod format;
mod journal;
mod journalled;
mod mismatch;
mod playback;
mod replayer;
mod suspended;
mod transcript;
mod upgrade;
mod verdict;

pub use format::*;
pub use journal::{Handling, Journal, StoredProgram};
pub use journalled::{Contents, Held, JournalRequest, JournalResponse, Journalled, ProgramFiles};
pub use mismatch::{Mismatch, Mismatches};
pub use playback::Playback;
pub use replayer::{RecordedInputs, ReplayRequest, ReplayResponse, Replayer};
pub use suspended::*;
pub use transcript::Transcript;
pub use upgrade::escape_interpolation;
pub use verdict::{Comparison, ReplayVerdict};
