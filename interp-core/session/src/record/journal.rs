//! Keeps what is needed to suspend a run or a session, and brings a suspended one back by running it again.
//!
//! A host shows the journal each run, pause, reply and piece of output. To resume, it sends the runs that
//! [`Journal::next_replay`] gives. The journal then answers every pause and mutes the output, until the run needs a reply
//! that it does not have:
//!
//! ```text
//! HostCall(search)   → Answer(the stored reply)
//! HostCall(approve)  → Arrived(1), if all calls and all output were as stored; else Departed(why)
//! HostCall(pay)      → Ask
//! ```
//!
//! So the host sees nothing of a replay until it is known to be right.

use alloc::{collections::VecDeque, format, string::String, vec::Vec};

use super::{
    Build, Fingerprint, HostState, JournalEntry, Playback, RELEASE, RunState, Script, Source, Start, Suspended,
    Transcript,
};
use crate::{Delivery, HostFunction, Interrupt, Outcome, Pause, Reply, Run, Stream, Task};

/// What a host call adds to a journal, besides its texts.
const CALL_SIZE: usize = 100;

/// The entry file, its modules, and how they were compiled.
pub type StoredProgram = (Source, Vec<(String, Source)>, Build);

pub struct Journal {
    functions: Vec<HostFunction>,
    /// The runs that have ended, and that matter to later ones.
    ended: Vec<JournalEntry>,
    current: Option<JournalEntry>,
    transcript: Transcript,
    /// The runs that have yet to be replayed after the current one.
    queue: VecDeque<JournalEntry>,
    replay: Option<Replay>,
    /// The bytes that it may still take, or `None` if it has outgrown its limit and keeps nothing.
    room: Option<u64>,
}

#[derive(Default)]
struct Replay {
    playback: Playback,
    printed: [Fingerprint; 2],
}

/// What a host does about a pause.
#[derive(Debug, PartialEq)]
pub enum Handling {
    /// It answers as it always does, and shows the journal its reply.
    Ask,
    /// It sends this.
    Answer(Reply),
    /// The replay is complete, and waits for the reply to the call of this number.
    Arrived(u64),
    /// It gives up the session, for this reason.
    Departed(String),
}

impl Journal {
    /// For a host with these functions. Once it has been shown over `limit` bytes, it can no longer be suspended.
    pub fn new(functions: Vec<HostFunction>, limit: u64) -> Self {
        let (ended, current, transcript, queue, replay) = Default::default();
        Journal { functions, ended, current, transcript, queue, replay, room: Some(limit) }
    }

    /// Has [`next_replay`](Self::next_replay) give these runs.
    pub fn load(&mut self, runs: Vec<JournalEntry>) {
        let size: usize = runs.iter().map(|run| size_of_script(&run.script)).sum();
        self.room = self.room.map(|room| room.saturating_sub(size as u64));
        self.queue = runs.into();
    }

    /// The next run to send, which is `base` with what was stored.
    pub fn next_replay(&mut self, base: &Run) -> Option<Run> {
        let entry = self.current.insert(self.queue.pop_front()?);
        entry.script.host.functions.clone_from(&self.functions);
        self.replay = Some(Replay::default());
        let delivery = if entry.typed { Delivery::Omit } else { base.delivery };
        Some(Run { task: entry.script.task(), argv: entry.script.argv.clone(), delivery, ..base.clone() })
    }

    /// Call it before a new run is sent.
    pub fn begin(&mut self, run: &Run) {
        let (start, source) = match run.task.clone() {
            Task::Main => (Start::Main, Source::default()),
            Task::Call { name, args } => (Start::Call { name, args }, Source::default()),
            Task::Input(file) => (Start::Input, file.into()),
            Task::Declarations(file) => (Start::Declarations, file.into()),
            Task::TypeOf(_) | Task::Constants | Task::Bind { .. } => return,
        };
        let mut script = Script { source, start, limits: run.limits, argv: run.argv.clone(), ..Script::default() };
        script.host.functions.clone_from(&self.functions);
        let size = size_of_script(&script);
        self.current = Some(JournalEntry { script, typed: run.delivery == Delivery::Omit, ..JournalEntry::default() });
        self.spend(size);
    }

    pub fn pause(&mut self, pause: &Pause) -> Handling {
        if self.replay.is_some() {
            return self.replay_pause(pause).unwrap_or_else(|why| Handling::Departed(self.departure(&why)));
        }
        if let Pause::HostCall { args, .. } | Pause::StartCall { args, .. } = pause {
            self.spend(CALL_SIZE + args.len());
        }
        let Some(JournalEntry { script, .. }) = &mut self.current else { return Handling::Ask };
        // A reply may have come before a suspension.
        if let Some(reply) = if let Pause::AwaitCall(number) = pause { script.host.reply_to(*number) } else { None } {
            return Handling::Answer(reply);
        }
        if self.room.is_some() {
            self.transcript.pause(script, pause);
        }
        Handling::Ask
    }

    pub fn reply(&mut self, reply: &Reply) {
        self.spend(match reply {
            Reply::Return(text) | Reply::Fail(text) => text.len(),
            Reply::Input(bytes) => bytes.len(),
            Reply::Modules(files) => files.iter().flatten().map(|file| file.bytes.len()).sum(),
            _ => 0,
        });
        if let Some(entry) = self.current.as_mut().filter(|_| self.room.is_some()) {
            entry.input_ended |= matches!(reply, Reply::Input(bytes) if bytes.is_empty());
            self.transcript.reply(&mut entry.script, reply);
        }
    }

    /// Says whether the output is new, and so should be passed on.
    pub fn output(&mut self, stream: Stream, bytes: &[u8]) -> bool {
        let replayed = self.replay.as_mut().map(|replay| &mut replay.printed);
        if let Some(printed) = replayed.or(self.current.as_mut().map(|entry| &mut entry.printed)) {
            printed[usize::from(stream == Stream::Stderr)].add(bytes);
        }
        self.replay.is_none()
    }

    /// Call it when a run has ended. The error says how a replay departed from what was stored.
    pub fn end(&mut self, outcome: &Outcome) -> Result<(), String> {
        let state = if outcome.error.is_some() { RunState::Failed } else { RunState::Succeeded };
        if self.replay.is_some() {
            self.check_ending(state, outcome).map_err(|why| self.departure(&why))?;
        }
        self.replay = None;
        // A failed input leaves its session as it was, but for the handles that it gave to the host.
        let matters = |entry: &JournalEntry| state == RunState::Succeeded || !entry.script.host.calls.is_empty();
        match self.current.take() {
            Some(mut entry) if matters(&entry) && self.room.is_some() => {
                entry.script.host.functions.clear();
                self.ended.push(JournalEntry { state, ..entry });
            }
            entry => {
                let size = entry.map_or(0, |entry| size_of_script(&entry.script));
                self.room = self.room.map(|room| room.saturating_add(size as u64));
            }
        }
        Ok(())
    }

    /// Why [`suspend`](Self::suspend) would lose something, if it would.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.room.is_none().then_some("its inputs, host calls and replies take more than its memory limit")
    }

    /// Call it between runs, or while one waits for a reply. `replies` have come for calls that it has yet to wait for.
    /// A session has no `program`.
    pub fn suspend(mut self, program: Option<StoredProgram>, replies: &[(u64, Reply)], host: HostState) -> Suspended {
        let mut build = None;
        if let Some(JournalEntry { script, .. }) = &mut self.current {
            replies.iter().for_each(|(number, reply)| script.host.note_reply(*number, reply));
            if let Some((source, modules, built)) = program {
                (script.source, script.modules, build) = (source, modules.into_iter().collect(), Some(built));
            }
        }
        self.ended.extend(self.current);
        Suspended { release: RELEASE.into(), build, runs: self.ended, host }
    }

    fn spend(&mut self, bytes: usize) {
        self.room = self.room.and_then(|room| room.checked_sub(bytes as u64));
        if self.room.is_none() {
            self.ended = Vec::new();
        }
    }

    fn replay_pause(&mut self, pause: &Pause) -> Result<Handling, String> {
        let (Some(Replay { playback, .. }), Some(entry)) = (&mut self.replay, &self.current) else {
            return Ok(Handling::Ask);
        };
        let script = &entry.script;
        let awaited = match pause {
            Pause::HostCall { function, args } | Pause::StartCall { function, args } => {
                let number = playback.start_call(script, *function, args)?;
                // It may have failed by the clock, at a step that no replay can find again.
                if entry.state == RunState::Failed && playback.calls.len() == script.host.calls.len() {
                    return Ok(Handling::Answer(Reply::Interrupt(Interrupt::Cancelled)));
                }
                Some(number).filter(|_| matches!(pause, Pause::HostCall { .. }))
            }
            Pause::AwaitCall(number) => Some(*number),
            Pause::Input if playback.has_read_all(script) && !entry.input_ended => {
                return Err("it reads more input".into());
            }
            Pause::Input => return Ok(Handling::Answer(playback.read_all(script))),
            Pause::Modules(_) => {
                return Ok(Handling::Answer(playback.answer(script, pause).unwrap_or(Reply::Continue)));
            }
            Pause::Slice(_) | Pause::Step(..) => None,
        };
        let Some(number) = awaited else { return Ok(Handling::Answer(Reply::Continue)) };
        if let Some(reply) = playback.await_call(script, number) {
            return Ok(Handling::Answer(reply));
        }
        if entry.state != RunState::Waiting {
            return Err(format!("it waits for call {number}, which had no reply"));
        }
        self.check_effects()?;
        self.replay = None;
        self.transcript.await_call(number);
        Ok(Handling::Arrived(number))
    }

    fn check_ending(&self, state: RunState, outcome: &Outcome) -> Result<(), String> {
        let (Some(replay), Some(entry)) = (&self.replay, &self.current) else { return Ok(()) };
        let made_all_calls = replay.playback.calls.len() == entry.script.host.calls.len();
        match (entry.state, state, &outcome.error) {
            (RunState::Failed, RunState::Failed, _) if made_all_calls => Ok(()),
            (_, _, Some(failure)) => Err(format!("it fails before the place where it had got to\n{}", failure.text)),
            (RunState::Succeeded, ..) => self.check_effects(),
            _ => Err("it ends before the place where it had got to".into()),
        }
    }

    /// Whether the replay has done all that the stored run had, and no more.
    fn check_effects(&self) -> Result<(), String> {
        let (Some(replay), Some(entry)) = (&self.replay, &self.current) else { return Ok(()) };
        if let Some(call) = entry.script.host.calls.get(replay.playback.calls.len()) {
            Err(format!("it does not call `{}` with {}", call.function, super::playback::shortened(&call.args)))
        } else if !replay.playback.has_read_all(&entry.script) {
            Err("it reads less input".into())
        } else if replay.printed != entry.printed {
            Err("it prints something else".into())
        } else {
            Ok(())
        }
    }

    fn departure(&mut self, why: &str) -> String {
        let is_input = self.current.take().is_some_and(|entry| entry.script.start.is_input());
        let what = if is_input { format!("input {}", self.ended.len() + 1) } else { "the run".into() };
        format!("{what} departs from its record: {}", why.trim_end())
    }
}

fn size_of_script(Script { source, modules, start, input, host, .. }: &Script) -> usize {
    let args = if let Start::Call { args, .. } = start { &args[..] } else { &[] };
    let sources = modules.values().chain([source]).map(|source| source.text.0.len());
    let calls = host.calls.iter().map(|call| CALL_SIZE + call.args.len() + call.reply.text().len());
    sources.chain(calls).chain(args.iter().map(String::len)).sum::<usize>() + input.0.len()
}
