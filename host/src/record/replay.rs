//! Plays the host's part of a run from a script.

use std::{
    slice::{Chunks, Iter},
    time::{Duration, Instant},
};

use ephapax_session::{Interrupt, Pause, Reply, Request, Response, Run};

use super::{Ending, HostCall, HostReply, Record, Recorder, Recording, Script};
use crate::{
    Backend, Result,
    backend::{Connection, HostIo, on_large_stack, unexpected},
};

const INPUT_CHUNK: usize = 1 << 16;
/// A replay's output is held in memory, so it may be only this much longer than the record's.
const EXTRA_OUTPUT: u64 = 8 << 20;

impl Record {
    /// Runs it again. One that was interrupted is stopped when it has used the fuel that it had used then.
    pub fn replay(&self, backend: Backend, time: Option<Duration>) -> Result<Recording> {
        let mut script = self.script.clone();
        if self.outcome.was_interrupted() {
            script.limits.fuel = Some(self.outcome.fuel);
        }
        let Ending { value, result, stdout, stderr, .. } = &self.outcome;
        let shown: usize = value.iter().chain(result).map(String::len).sum();
        let most = (shown + stdout.0.len() + stderr.0.len()) as u64 + EXTRA_OUTPUT;
        script.limits.output = Some(script.limits.output.unwrap_or(most).min(most));
        script.replay(backend, time)
    }
}

impl Script {
    /// Runs it on a backend. A host call other than the one that the script has next is a runtime error.
    pub(crate) fn replay(&self, backend: Backend, time: Option<Duration>) -> Result<Recording> {
        let recorder = Recorder::default();
        let ended = Player::new(self, recorder.listen_to(backend.connect()?), time).play(None);
        recorder.finish().ok_or_else(|| ended.map_or_else(|error| error, unexpected))
    }

    /// A hash of the machine's frames and cells once the run has used `fuel`, if it gets that far and the backend
    /// can tell.
    pub(crate) fn digest_at(&self, fuel: u64, backend: Backend, time: Option<Duration>) -> Result<Option<u64>> {
        let mut player = Player::new(self, backend.connect()?, time);
        let Response::Paused(_) = player.play(Some(fuel))? else { return Ok(None) };
        Ok(match player.converse(Request::Digest)? {
            Response::Digest(digest) => Some(digest),
            _ => None,
        })
    }
}

struct Player<'script> {
    script: &'script Script,
    connection: Box<dyn Connection>,
    io: HostIo,
    input: Chunks<'script, u8>,
    calls: Iter<'script, HostCall>,
}

impl<'script> Player<'script> {
    fn new(script: &'script Script, connection: Box<dyn Connection>, time: Option<Duration>) -> Self {
        let deadline = time.and_then(|time| Instant::now().checked_add(time));
        let io = HostIo { deadline, compiler_memory: script.limits.memory, ..HostIo::default() };
        let (input, calls) = (script.input.0.chunks(INPUT_CHUNK), script.host.calls.iter());
        Player { script, connection, io, input, calls }
    }

    /// Compiles the program, and runs it to its end or to that of its first slice.
    fn play(&mut self, slice: Option<u64>) -> Result<Response> {
        let (compile, run) = self.script.requests();
        match on_large_stack(|| self.converse(Request::Compile(compile)))? {
            Response::Compiled(_) => self.converse(Request::Run(Run { slice, ..run })),
            refusal => Ok(refusal),
        }
    }

    fn converse(&mut self, mut request: Request) -> Result<Response> {
        loop {
            request = Request::Reply(match self.connection.exchange(request, &mut self.io)? {
                Response::Paused(Pause::Modules(names)) => self.script.reply_to_imports(&names),
                Response::Paused(Pause::Input | Pause::HostCall { .. }) if self.is_late() => {
                    Reply::Interrupt(Interrupt::TimeLimit)
                }
                Response::Paused(Pause::Input) => match (self.input.next(), &self.script.input_error) {
                    (None, Some(error)) => Reply::Fail(error.clone()),
                    (chunk, _) => Reply::Input(chunk.unwrap_or_default().to_vec()),
                },
                Response::Paused(Pause::HostCall { function, args }) => self.answer(function, &args),
                response => return Ok(response),
            });
        }
    }

    fn is_late(&self) -> bool {
        self.io.reason_to_stop().is_some()
    }

    fn answer(&mut self, function: u32, args: &str) -> Reply {
        let name = self.script.host.functions.get(function as usize).map_or("", |function| &function.name);
        match self.calls.next().filter(|call| call.function == name && call.args == args).map(|call| &call.reply) {
            Some(HostReply::Result(json)) => Reply::Return(json.clone()),
            Some(HostReply::Error(why)) => Reply::Fail(why.clone()),
            None => Reply::Fail(format!("the recorded run made no such call here: `{name}` with {args}")),
        }
    }
}
