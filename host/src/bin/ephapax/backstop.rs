//! Keeps `--timeout` where a run cannot stop itself, as when nobody reads its output, or while it frees a huge value.

use std::{
    process,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use ephapax::{Failure, FailureKind, Report};

use crate::{
    record::RecordFile,
    terminal::{Status, conclude},
};

/// How long after the time limit the run may still end by itself, with a trace.
const GRACE: Duration = Duration::from_millis(20);
/// Longer for a run that ends in a report, since its captured output is lost with the process.
const REPORT_GRACE: Duration = Duration::from_millis(250);
/// For how many naps of a millisecond the error may take to print, since its stream may be blocked too. Naps are
/// counted, not timed, so that on a busy machine the printing thread still gets its turn.
const PRINTING_NAPS: u32 = 15;

/// Saves the record if there is one, and ends the process with `time limit exceeded`, unless it is dropped in time.
pub struct Backstop {
    disarm: Sender<()>,
    watcher: Option<JoinHandle<()>>,
}

impl Backstop {
    pub fn arm(limit: Duration, json: bool, record: Option<Arc<RecordFile>>) -> Self {
        let (disarm, disarmed) = mpsc::channel();
        let grace = if json { REPORT_GRACE } else { GRACE };
        let watcher = thread::spawn(move || {
            if disarmed.recv_timeout(limit.saturating_add(grace)) == Err(RecvTimeoutError::Timeout) {
                record.iter().for_each(|record| record.save_unfinished(FailureKind::Time));
                let report = Report::from(Failure::limit(FailureKind::Time));
                thread::spawn(|| {
                    (0..PRINTING_NAPS).for_each(|_| thread::sleep(Duration::from_millis(1)));
                    process::exit(Status::ProgramFault as i32);
                });
                let _ = conclude(&report, json);
                process::exit(Status::ProgramFault as i32);
            }
        });
        Backstop { disarm, watcher: Some(watcher) }
    }
}

impl Drop for Backstop {
    /// If it is too late, this waits for the process to end, so that only one ending is printed.
    fn drop(&mut self) {
        let _ = self.disarm.send(());
        let _ = self.watcher.take().map(JoinHandle::join);
    }
}
