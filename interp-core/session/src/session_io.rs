//! The host's [`Io`] as the machine sees it.

use ephapax_runtime::execution;

use super::{Failure, FailureKind, Interrupt, Io, Stream};

/// The stages know only that they were interrupted. This remembers why.
pub struct SessionIo<'a> {
    io: &'a mut dyn Io,
    pub reason: Interrupt,
}

impl<'a> SessionIo<'a> {
    pub fn new(io: &'a mut dyn Io) -> Self {
        SessionIo { io, reason: Interrupt::TimeLimit }
    }

    pub fn should_stop(&mut self) -> bool {
        self.io.interrupted().map(|reason| self.reason = reason).is_some()
    }

    pub fn interruption(&self) -> Failure {
        Failure::limit(FailureKind::from(self.reason))
    }
}

impl execution::Io for SessionIo<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.io.write(stream, bytes);
    }

    fn interrupted(&mut self) -> bool {
        self.should_stop()
    }
}
