//! The tasks that make what all calls of a program share: its constants, and the data that its host gives once.

use alloc::string::String;

use ephapax_runtime::machine::Conditions;

use super::{
    Limits, Outcome, Pause, Reply, Response, Session, SessionIo, State, editor,
    run::{argument_failure, as_strs},
};

impl Session {
    /// Serves [`Task::Constants`](super::Task::Constants).
    pub(super) fn begin_constants(&mut self, limits: Limits, slice: Option<u64>, io: &mut SessionIo) -> Response {
        self.machine.start_constants(limits, slice);
        self.resume_constants(slice, Reply::Continue, io)
    }

    /// Any reply that does not ask for more ends the task, with the constants that it has so far.
    pub(super) fn resume_constants(&mut self, slice: Option<u64>, reply: Reply, io: &mut SessionIo) -> Response {
        let slice = if let Reply::ContinueFor(fuel) = reply { Some(fuel) } else { slice };
        self.machine.start_slice(slice);
        if matches!(reply, Reply::Continue | Reply::ContinueFor(_)) && !self.machine.compute_constants(io) {
            self.state = State::Precomputing(slice);
            return Response::Paused(Pause::Slice(editor::sample(&self.machine)));
        }
        Response::Done(Outcome { usage: self.machine.usage(), ..Outcome::default() })
    }

    /// Serves [`Task::Bind`](super::Task::Bind).
    pub(super) fn bind(
        &mut self,
        entry: usize,
        args: &[String],
        conditions: Conditions,
        io: &mut SessionIo,
    ) -> Response {
        let error =
            self.machine.bind(entry, &as_strs(args), conditions, io).err().map(|trap| argument_failure(*trap, io));
        Response::Done(Outcome { error, usage: self.machine.usage(), ..Outcome::default() })
    }
}
