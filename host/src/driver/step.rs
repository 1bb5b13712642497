//! A run, one pause at a time. Every other way to run is a loop around this.
//!
//! The replies to host calls may come in any order and at any time. They are kept here until the program waits for them.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use ephapax_session::{Interrupt, Outcome, Pause, Reply, Request, Response, Run, record::Handling};

use super::Driver;
use crate::{Answer, Error, Result, Untyped, backend::unexpected, externs::CallResult};

const MAX_OPEN_CALLS: usize = 10_000;

/// Why a run has paused.
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and a box would cost each call")]
pub enum Event {
    /// The program has called the host's function of this index.
    Call {
        number: u64,
        function: u32,
        args: String,
    },
    /// It cannot go on without the reply to this call.
    Waiting(u64),
    Input,
    Slice,
    Done(Outcome),
}

/// The state of the run that is under way.
#[derive(Default)]
pub struct RunState {
    next: Next,
    pub(super) calls_made: u64,
    /// The calls whose replies the program has yet to get, by their numbers.
    pub(super) calls: BTreeMap<u64, OpenCall>,
    /// Since when the run has been waiting for its host.
    waiting_since: Option<Instant>,
    wait_left: Option<Duration>,
}

#[derive(Default)]
enum Next {
    #[default]
    Nothing,
    Start(Run),
    Send(Request),
    ReplyTo(u64),
    Input,
}

pub(super) struct OpenCall {
    pub function: u32,
    pub result: Option<CallResult>,
}

impl Driver {
    /// Opens a run, which starts at the first [`step`](Self::step).
    pub fn begin(&mut self, run: Run) {
        self.io.journal.iter_mut().for_each(|journal| journal.begin(&run));
        self.run = RunState { next: Next::Start(run), ..RunState::default() };
    }

    pub(super) fn restart_clocks(&mut self) {
        self.io.deadline = self.sandbox.limits.deadline();
        self.run.wait_left = self.sandbox.host.wait_limit(self.sandbox.limits.time);
        self.run.waiting_since = self.is_running().then(Instant::now);
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.run.next, Next::Nothing)
    }

    /// The call that the run cannot go on without.
    pub fn awaited(&self) -> Option<u64> {
        let Next::ReplyTo(number) = self.run.next else { return None };
        let has_reply = matches!(self.run.calls.get(&number)?.result, Some(Ok(Answer::Now(_)) | Err(_)));
        (!has_reply).then_some(number)
    }

    /// Runs to the next pause that needs the host. After an error the session is lost.
    pub fn step(&mut self) -> Result<Event> {
        loop {
            let request = match std::mem::take(&mut self.run.next) {
                Next::Nothing => return Err(Error::Misuse("the run has ended")),
                Next::Start(run) => {
                    self.restart_clocks();
                    Request::Run(run)
                }
                Next::Send(request) => request,
                Next::ReplyTo(number) => match self.take_reply(number) {
                    Some(reply) => Request::Reply(reply),
                    None => return Ok(self.pause_for(Next::ReplyTo(number), Event::Waiting(number))),
                },
                Next::Input => match self.io.reason_to_stop() {
                    Some(reason) => Request::Reply(Reply::Interrupt(reason)),
                    None => return Ok(self.pause_for(Next::Input, Event::Input)),
                },
            };
            // Host calls use little fuel for their time, so the machine's own polls would come late.
            let request = self.end_waiting().map_or(request, |reason| Request::Reply(Reply::Interrupt(reason)));
            if let (Request::Reply(reply), Some(journal)) = (&request, &mut self.io.journal) {
                journal.reply(reply);
            }
            if let Some(event) = self.advance(request)? {
                return Ok(event);
            }
        }
    }

    /// Sends a request, and the replies that the journal has. It gives no event if the next step needs no host.
    pub(super) fn advance(&mut self, mut request: Request) -> Result<Option<Event>> {
        loop {
            let pause = match self.exchange(request)? {
                Response::Paused(pause) => pause,
                Response::Done(outcome) => {
                    self.run = RunState::default();
                    self.io.journal.iter_mut().try_for_each(|journal| journal.end(&outcome)).map_err(Error::Resume)?;
                    return Ok(Some(Event::Done(outcome)));
                }
                other => return Err(unexpected(other)),
            };
            request = Request::Reply(match self.io.journal.as_mut().map_or(Handling::Ask, |it| it.pause(&pause)) {
                Handling::Ask => return self.on_pause(pause),
                Handling::Answer(reply) => self.io.reason_to_stop().map_or(reply, Reply::Interrupt),
                Handling::Arrived(number) => {
                    return Ok(Some(self.pause_for(Next::ReplyTo(number), Event::Waiting(number))));
                }
                Handling::Departed(why) => return Err(Error::Resume(why)),
            });
        }
    }

    fn on_pause(&mut self, pause: Pause) -> Result<Option<Event>> {
        let proceed = || Next::Send(Request::Reply(Reply::Continue));
        let (next, event) = match pause {
            Pause::HostCall { function, .. } | Pause::StartCall { function, .. }
                if let Some(why) = self.reason_to_refuse(function) =>
            {
                (Next::Send(Request::Reply(Reply::Fail(why))), None)
            }
            // A host function gets the handles that the program gave up for it, even if the run is about to stop.
            Pause::HostCall { function, args } => (Next::ReplyTo(self.run.calls_made), self.open_call(function, args)?),
            Pause::StartCall { function, args } => (proceed(), self.open_call(function, args)?),
            Pause::AwaitCall(number) if !self.run.calls.contains_key(&number) => {
                return Err(Error::Backend("the guest waits for a call that it did not make".into()));
            }
            Pause::AwaitCall(number) => {
                self.run.waiting_since = Some(Instant::now());
                (Next::ReplyTo(number), None)
            }
            _ if let Some(reason) = self.io.reason_to_stop() => {
                (Next::Send(Request::Reply(Reply::Interrupt(reason))), None)
            }
            Pause::Modules(names) => (Next::Send(Request::Reply(self.modules.reply_to(&names)?)), None),
            Pause::Input => (Next::Input, None),
            Pause::Slice(_) | Pause::Step(..) => (proceed(), Some(Event::Slice)),
        };
        self.run.next = next;
        // The host may print too, or take long.
        self.io.flush();
        Ok(event)
    }

    /// The results that a run has yet to take lie in the host, outside its memory limit, so their number is bounded.
    fn reason_to_refuse(&self, function: u32) -> Option<String> {
        let (open, host) = (&self.run.calls, &self.sandbox.host);
        let is_full = || {
            let promised = open.values().filter(|call| host.gives_handles(call.function)).count();
            promised > 0 && promised + self.handles.len() >= host.max_handles
        };
        if open.len() >= MAX_OPEN_CALLS {
            Some(format!(
                "the program has started {MAX_OPEN_CALLS} host calls without waiting for them, which is the limit"
            ))
        } else if !open.is_empty() && host.gives_handles(function) && is_full() {
            Some(format!("the program holds or waits for {} handles, which is the limit", host.max_handles))
        } else {
            None
        }
    }

    fn pause_for(&mut self, next: Next, event: Event) -> Event {
        self.run.next = next;
        event
    }

    fn open_call(&mut self, function: u32, args: String) -> Result<Option<Event>> {
        if self.sandbox.host.function_name(function).is_none() {
            return Err(Error::Backend("the guest made a host call that is damaged".into()));
        }
        let number = self.run.calls_made;
        self.run.calls_made += 1;
        self.run.calls.insert(number, OpenCall { function, result: None });
        self.run.waiting_since = Some(Instant::now());
        Ok(Some(Event::Call { number, function, args }))
    }

    /// Gives a call its result, and says whether it was waiting for one.
    pub fn reply(&mut self, number: u64, result: CallResult) -> bool {
        let open =
            self.run.calls.get_mut(&number).filter(|call| matches!(call.result, None | Some(Ok(Answer::Later(_)))));
        open.map(|call| call.result = Some(result)).is_some()
    }

    /// Answers [`Event::Input`], or ends the run in any pause.
    pub fn answer(&mut self, reply: Reply) -> bool {
        let fits = match self.run.next {
            Next::Nothing | Next::Start(_) => false,
            Next::Input => true,
            Next::Send(_) | Next::ReplyTo(_) => matches!(reply, Reply::Interrupt(_) | Reply::Fail(_)),
        };
        if fits {
            self.run.next = Next::Send(Request::Reply(reply));
        }
        fits
    }

    fn take_reply(&mut self, number: u64) -> Option<Reply> {
        let OpenCall { function, result } = self.run.calls.remove(&number)?;
        let result = match result {
            Some(Ok(Answer::Now(result))) => Ok(result),
            Some(Err(error)) => Err(error),
            result => {
                self.run.calls.insert(number, OpenCall { function, result });
                return self.reason_to_stop_waiting(Instant::now()).map(Reply::Interrupt);
            }
        };
        Some(self.reply_with(function, result))
    }

    pub(super) fn reply_with(&mut self, function: u32, result: anyhow::Result<Untyped>) -> Reply {
        match result.and_then(|result| result.into_json(&mut self.handles)) {
            Ok(json) => Reply::Return(json),
            Err(error) => {
                let name = self.sandbox.host.function_name(function).unwrap_or_default();
                Reply::Fail(format!("host function `{name}` failed: {error:#}"))
            }
        }
    }

    /// When the run has waited for its host as long as it may.
    pub(super) fn wait_deadline(&self) -> Option<Instant> {
        self.run.waiting_since?.checked_add(self.run.wait_left?)
    }

    pub(super) fn reason_to_stop_waiting(&self, now: Instant) -> Option<Interrupt> {
        let is_late = self.wait_deadline().is_some_and(|deadline| now >= deadline);
        self.io.is_cancelled().then_some(Interrupt::Cancelled).or(is_late.then_some(Interrupt::WaitLimit))
    }

    /// Moves the time since the pause from the time limit to the wait limit, and says whether the run must stop.
    fn end_waiting(&mut self) -> Option<Interrupt> {
        let (since, now) = (self.run.waiting_since?, Instant::now());
        let was_late = self.io.deadline.is_some_and(|deadline| since >= deadline);
        let reason = self.reason_to_stop_waiting(now).or(was_late.then_some(Interrupt::TimeLimit));
        self.io.deadline = self.io.deadline.and_then(|deadline| deadline.checked_add(now - since));
        self.run.wait_left = self.run.wait_left.map(|left| left.saturating_sub(now - since));
        self.run.waiting_since = None;
        reason
    }

    /// Forgets the run, and drops the results that it has not taken.
    pub(super) fn abandon_run(&mut self) {
        self.run = RunState::default();
    }
}
