//! What a session can reach while it handles a request: two output streams, and the reasons to stop.
//!
//! For example, `println(1)` calls `write`, which buffers the line. About a millisecond later the evaluator polls
//! `interrupted`, which passes the buffer to the embedder's writer, and looks at the canceller and the deadline.

use std::{
    io::{self, Write},
    mem,
    time::Instant,
};

use ephapax_session::{
    Interrupt, Io, Stream,
    record::{Journal, Text},
};

use crate::{Canceller, record::Recorder};

/// Streamed output is passed on when this much waits, and else after about a millisecond.
const BUFFER: usize = 1 << 16;

/// The host's side of a session's [`Io`]. By default it captures the output and never interrupts.
#[derive(Default)]
pub struct HostIo {
    pub(crate) stdout: Sink,
    pub(crate) stderr: Sink,
    /// When the time limit is hit.
    pub deadline: Option<Instant>,
    /// What a sandbox lets the front end take, beyond a fixed allowance.
    pub(crate) compiler_memory: u64,
    pub(crate) canceller: Option<Canceller>,
    /// Why a writer failed. That cancels the run.
    pub(crate) write_error: Option<io::Error>,
    /// It gets a copy of the output before a writer does, which may block.
    pub(crate) recorder: Option<Recorder>,
    /// Of a run or a session that can be suspended.
    pub(crate) journal: Option<Box<Journal>>,
}

#[derive(Default)]
pub(crate) struct Sink {
    /// Without one, the output is captured.
    pub writer: Option<Box<dyn Write + Send>>,
    bytes: Vec<u8>,
}

impl Sink {
    fn flush(&mut self, error: &mut Option<io::Error>) {
        if let Some(writer) = self.writer.as_mut().filter(|_| !self.bytes.is_empty()) {
            if error.is_none() {
                *error = writer.write_all(&self.bytes).and_then(|()| writer.flush()).err();
            }
            self.bytes.clear();
        }
    }
}

impl HostIo {
    /// Takes what was captured of a stream.
    pub fn take(&mut self, stream: Stream) -> String {
        let sink = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        // The output limit may cut a character in two.
        String::from_utf8(mem::take(&mut sink.bytes))
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// Passes on what is buffered. Call it before anything that may take long, so that the output does not wait too.
    pub(crate) fn flush(&mut self) {
        self.stdout.flush(&mut self.write_error);
        self.stderr.flush(&mut self.write_error);
    }

    /// If not, a run needs no clock, and may block on its input.
    pub(crate) fn can_interrupt(&self) -> bool {
        self.deadline.is_some() || self.canceller.is_some()
    }

    /// Puts back what a suspended run had captured of the two streams.
    pub(crate) fn restore_captured(&mut self, [stdout, stderr]: &[Text; 2]) {
        self.stdout.bytes.extend(&stdout.0);
        self.stderr.bytes.extend(&stderr.0);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.write_error.is_some() || self.canceller.as_ref().is_some_and(Canceller::is_cancelled)
    }

    pub(crate) fn reason_to_stop(&self) -> Option<Interrupt> {
        if self.write_error.is_some() {
            return Some(Interrupt::Cancelled);
        }
        reason_to_stop(self.canceller.as_ref(), self.deadline)
    }
}

pub(super) fn reason_to_stop(canceller: Option<&Canceller>, deadline: Option<Instant>) -> Option<Interrupt> {
    if canceller.is_some_and(Canceller::is_cancelled) {
        return Some(Interrupt::Cancelled);
    }
    deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Interrupt::TimeLimit)
}

impl Io for HostIo {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if self.journal.as_mut().is_some_and(|journal| !journal.output(stream, bytes)) {
            return;
        }
        self.recorder.iter().for_each(|recorder| recorder.output(stream, bytes));
        let (sink, other) = match stream {
            Stream::Stdout => (&mut self.stdout, &mut self.stderr),
            Stream::Stderr => (&mut self.stderr, &mut self.stdout),
        };
        // Both may go to one terminal, where their order shows.
        other.flush(&mut self.write_error);
        for piece in bytes.chunks(BUFFER) {
            sink.bytes.extend_from_slice(piece);
            if sink.bytes.len() >= BUFFER {
                sink.flush(&mut self.write_error);
            }
        }
    }

    fn interrupted(&mut self) -> Option<Interrupt> {
        self.flush();
        self.reason_to_stop()
    }
}
