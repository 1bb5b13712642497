//! Runs a script on a backend.

use std::time::{Duration, Instant};

use ephapax_session::{Interrupt, Pause, Reply, Request, Response, Run, record::Playback};

use super::{Recorder, Recording, Script};
use crate::{
    Backend, Result,
    backend::{Connection, HostIo, on_large_stack, unexpected},
};

/// What a [`Script`] can do once there are backends.
pub(crate) trait RunScript {
    /// Runs it to its end. A host call other than the one that the script has next is a runtime error.
    fn replay(&self, backend: Backend, time: Option<Duration>) -> Result<Recording>;

    /// A hash of the machine's frames and cells once the run has used `fuel`, if it gets that far and the backend
    /// can tell.
    fn digest_at(&self, fuel: u64, backend: Backend, time: Option<Duration>) -> Result<Option<u64>>;
}

impl RunScript for Script {
    fn replay(&self, backend: Backend, time: Option<Duration>) -> Result<Recording> {
        let recorder = Recorder::default();
        let ended = Player::new(self, recorder.listen_to(backend.connect()?), time).play(None);
        recorder.finish().ok_or_else(|| ended.map_or_else(|error| error, unexpected))
    }

    fn digest_at(&self, fuel: u64, backend: Backend, time: Option<Duration>) -> Result<Option<u64>> {
        // Compiled code leaves dead registers unwritten, so its frames differ from the evaluator's.
        if backend.schedule().is_some() {
            return Ok(None);
        }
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
    playback: Playback,
}

impl<'script> Player<'script> {
    fn new(script: &'script Script, connection: Box<dyn Connection>, time: Option<Duration>) -> Self {
        let deadline = time.and_then(|time| Instant::now().checked_add(time));
        let io = HostIo { deadline, compiler_memory: script.limits.memory, ..HostIo::default() };
        Player { script, connection, io, playback: Playback::default() }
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
                Response::Paused(Pause::Input | Pause::HostCall { .. } | Pause::StartCall { .. }) if self.is_late() => {
                    Reply::Interrupt(Interrupt::TimeLimit)
                }
                Response::Paused(pause) if let Some(reply) = self.playback.answer(self.script, &pause) => reply,
                response => return Ok(response),
            });
        }
    }

    fn is_late(&self) -> bool {
        self.io.reason_to_stop().is_some()
    }
}
