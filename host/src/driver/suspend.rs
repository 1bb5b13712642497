//! Turns what a driver holds into a suspended run, and back. The core's journal does the recording and the replay.

use std::mem;

use ephapax_session::{
    Request, Run, Stream,
    record::{self, HostState, Journal, StoredProgram, Text},
};

use super::{
    Driver,
    step::{Event, OpenCall},
};
use crate::{Answer, Error, Result};

impl Driver {
    /// From now on, keeps what is needed to suspend.
    pub fn open_journal(&mut self) {
        let functions = self.sandbox.host.environment(false).functions;
        self.io.journal = Some(Box::new(Journal::new(functions, self.sandbox.limits.memory)));
    }

    /// Ends the session. After an error, the resources that it held have been dropped.
    pub fn suspend(&mut self, program: Option<StoredProgram>) -> Result<record::Suspended> {
        let suspended = self.try_suspend(program);
        self.disconnect();
        suspended.map_err(|error| Error::Suspend(format!("{error:#}")))
    }

    fn try_suspend(&mut self, program: Option<StoredProgram>) -> anyhow::Result<record::Suspended> {
        let Some(journal) = self.io.journal.take() else {
            anyhow::bail!("the session is not from `Sandbox::resumable_session`");
        };
        anyhow::ensure!(self.is_connected(), "the session was lost");
        anyhow::ensure!(!self.is_running() || self.awaited().is_some(), "it is not waiting for a reply");
        journal.obstacle().map_or(Ok(()), |why| Err(anyhow::Error::msg(why)))?;

        let (mut state, mut replies) = (HostState::default(), Vec::new());
        for (number, OpenCall { function, result }) in mem::take(&mut self.run.calls) {
            match result {
                None => {}
                Some(Ok(Answer::Later(ticket))) => _ = state.tickets.insert(number, ticket),
                Some(Ok(Answer::Now(result))) => replies.push((number, self.reply_with(function, Ok(result)))),
                Some(Err(error)) => replies.push((number, self.reply_with(function, Err(error)))),
            }
        }
        self.io.flush();
        self.io.write_error.take().map_or(Ok(()), |error| Err(Error::Write(error)))?;
        state.captured = [Stream::Stdout, Stream::Stderr].map(|stream| Text(self.io.take(stream).into()));
        self.handles.save(&mut state)?;
        Ok(journal.suspend(program, &replies, state))
    }

    /// Replays what was suspended in a session that has run nothing, each run as `base` but for its task. After an
    /// error, nothing has reached the host.
    pub fn resume(&mut self, suspended: &record::Suspended, base: &Run) -> Result<()> {
        self.try_resume(suspended, base).inspect_err(|_| self.disconnect())
    }

    fn try_resume(&mut self, suspended: &record::Suspended, base: &Run) -> Result<()> {
        self.open_journal();
        self.io.journal.iter_mut().for_each(|journal| journal.load(suspended.runs.clone()));
        // All the runs share one time limit, since the bytes may hold any number.
        self.restart_clocks();
        while let Some(run) = self.io.journal.as_mut().and_then(|journal| journal.next_replay(base)) {
            // The journal answers every pause, so this gives the run's end or the place where it had got to.
            let Some(Event::Done(_) | Event::Waiting(_)) = self.advance(Request::Run(run))? else {
                return Err(Error::Backend("a replay asked for its host".into()));
            };
        }
        for call in suspended.pending() {
            let function = self.sandbox.host.function_index(&call.function).unwrap_or_default();
            self.run.calls.insert(call.number, OpenCall { function, result: Some(Ok(Answer::Later(call.ticket))) });
        }
        self.run.calls_made = suspended.waiting().map_or(0, |run| run.script.host.calls.len() as u64);
        self.handles.restore(&suspended.host).map_err(|error| Error::Resume(format!("{error:#}")))?;
        self.io.restore_captured(&suspended.host.captured);
        self.restart_clocks();
        Ok(())
    }
}
