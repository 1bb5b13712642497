//! Many quick calls in one message, since a message costs about as much as a small call.

use alloc::vec::Vec;

use ephapax_runtime::{
    execution::{Io, Stream},
    machine::{Conditions, Status},
    transfer::RunKind,
};

use super::{Batch, Outcome, Response, Served, Session, SessionIo};

/// Notes that a call has printed, and lets nothing out.
struct Muted<'a> {
    io: &'a mut dyn Io,
    has_printed: bool,
}

impl Io for Muted<'_> {
    fn write(&mut self, _: Stream, _: &[u8]) {
        self.has_printed = true;
    }

    fn interrupted(&mut self) -> bool {
        self.io.interrupted()
    }
}

impl Session {
    pub(super) fn run_batch(&mut self, batch: Batch, io: &mut SessionIo) -> Served {
        let Batch { name, lines, limits, delivery } = batch;
        self.reserve(limits.memory)?;
        let (machine, io) = (&mut self.machine, &mut Muted { io, has_printed: false });
        let entry = machine.program().find_entry(&name);
        let call = |line: &str| {
            machine.forget();
            machine.start(entry?, &[line], Conditions { limits, argv: Vec::new(), delivery, slice: None }, io).ok()?;
            (machine.run(io) == Status::Done).then_some(())?;
            let outcome = machine.deliver(RunKind::Call, delivery, io).ok()?;
            machine.flush(io);
            (!io.has_printed).then(|| Outcome { usage: machine.usage(), ..outcome })
        };
        let outcomes = lines.lines().map_while(call).collect();
        self.machine.forget();
        Ok(Response::Outcomes(outcomes))
    }
}
