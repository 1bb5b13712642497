//! Keeps `--timeout` where a run cannot stop itself, as when nobody reads its output.

use std::{
    process,
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

use ephapax::{Failure, FailureKind, Report};

use crate::terminal::{Status, conclude};

/// How long after the time limit the run may still end by itself, with a trace.
const GRACE: Duration = Duration::from_millis(30);
/// How long the error may take to print. Its stream may be blocked too.
const LAST_WORDS: Duration = Duration::from_millis(15);

/// Ends the process with `time limit exceeded`, unless it is dropped in time.
pub struct Backstop {
    _disarm: Sender<()>,
}

impl Backstop {
    pub fn arm(limit: Duration, json: bool) -> Self {
        let (_disarm, disarmed) = mpsc::channel();
        thread::spawn(move || {
            if disarmed.recv_timeout(limit.saturating_add(GRACE)) == Err(RecvTimeoutError::Timeout) {
                let (printing, printed) = mpsc::channel();
                let report = Report::from(Failure::limit(FailureKind::Time));
                thread::spawn(move || printing.send(conclude(&report, json).is_ok()));
                let _ = printed.recv_timeout(LAST_WORDS);
                process::exit(Status::ProgramFault as i32);
            }
        });
        Backstop { _disarm }
    }
}
