//! `--record`. The run's own thread usually saves the record; if that is stuck, the backstop or a signal's thread does.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use anyhow::Result;
use ephapax::{Canceller, FailureKind, record::Recorder};

use crate::{
    output_file::{Access, OutputFile},
    signals, terminal,
};

/// How long after a signal the run may still end by itself, which tells how far it got.
const GRACE: Duration = Duration::from_millis(500);

pub struct RecordFile {
    pub recorder: Recorder,
    /// None once the record has been saved, or refused.
    file: Mutex<Option<OutputFile>>,
    canceller: Mutex<Option<Canceller>>,
}

impl RecordFile {
    /// From now on, a signal to terminate saves the run so far. Call it before any thread starts.
    pub fn create(path: &Path) -> Result<Arc<Self>> {
        // It holds the program's input, so only its owner may read it.
        let file = Mutex::new(Some(OutputFile::new("the record", path, Access::Owner)?));
        let record = Arc::new(RecordFile { recorder: Recorder::default(), file, canceller: Mutex::default() });
        let interrupted = Arc::clone(&record);
        signals::defer_termination(move || {
            lock(&interrupted.canceller).iter().for_each(Canceller::cancel);
            thread::sleep(GRACE);
            interrupted.save_unfinished(FailureKind::Cancelled);
        })?;
        Ok(record)
    }

    /// Call it between compiling and running, so that a bad path is refused before the run has had its effects.
    pub fn start_run(&self, canceller: Canceller) -> Result<()> {
        *lock(&self.canceller) = Some(canceller.clone());
        if signals::termination_is_deferred() {
            canceller.cancel();
        }
        lock(&self.file).iter().try_for_each(|file| file.ensure_apart_from(&self.recorder.source_names()))
    }

    /// Saves the run, if it has ended. A second caller waits until the file is whole, so either may end the process.
    pub fn save(&self) -> Result<()> {
        let (mut file, sources) = (lock(&self.file), self.recorder.source_names());
        let (Some(output), Some(recording)) = (file.take(), self.recorder.finish()) else { return Ok(()) };
        output.ensure_apart_from(&sources)?;
        output.write(recording.record().to_json().as_bytes())
    }

    /// Saves the run so far, for a thread that is about to end the process.
    pub fn save_unfinished(&self, reason: FailureKind) {
        self.recorder.interrupt(reason);
        if let Err(error) = self.save() {
            terminal::explain(&error);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
