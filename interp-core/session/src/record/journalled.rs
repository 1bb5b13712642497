//! A [`Journal`] around a session, behind one function from a request to a response, for a host that is not written in Rust.
//!
//! ```text
//! Open → Send(Run) → Send(Reply) … → Check → Suspend(what the host holds)     gives the bytes
//! Open → Load(bytes) → Replay → Send(Reply) …                                 goes on from them
//! ```

use alloc::{string::String, vec::Vec};

use ephapax_runtime::bytes;
use serde::{Deserialize, Serialize};

use super::{Build, Handling, HostState, Journal, PendingCall, SavedHandle, Suspended, Text};
use crate::{File, HostFunction, Interrupt, Io, Pause, Reply, Request, Response, Run, Served, Session, Stream};

/// A request that cannot be served gives [`Response::Invalid`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JournalRequest {
    /// Starts a new journal, as [`Journal::new`] does.
    Open { functions: Vec<HostFunction>, limit: u64 },
    /// Passes a request to the session. The journal answers the pauses that it has replies for.
    Send(Request),
    /// Says whether `Suspend` would work, so that the host can ask before it saves its handles.
    Check,
    /// As [`Journal::suspend`]. It closes the journal.
    Suspend { program: Option<ProgramFiles>, replies: Vec<(u64, Reply)>, held: Held },
    /// Gives the contents of suspended bytes. It needs no journal.
    Read(#[serde(with = "bytes")] Vec<u8>),
    /// As `Read`, and the journal takes their runs.
    Load(#[serde(with = "bytes")] Vec<u8>),
    /// Sends the next stored run, which is this one but for its task. Between its slices it gives only `Done`, or
    /// `AwaitCall` where it had got to. If none is left, it gives `Ready`.
    Replay(Run),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JournalResponse {
    Session(Response),
    Suspended {
        #[serde(with = "bytes")]
        bytes: Vec<u8>,
        pending: Vec<PendingCall>,
    },
    Contents(Contents),
}

/// What a host needs to know of suspended bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    /// A session has none.
    pub program: Option<ProgramFiles>,
    /// How many host calls the waiting run has made, if one waits.
    pub calls_made: Option<u64>,
    pub pending: Vec<PendingCall>,
    pub held: Held,
}

/// A [`StoredProgram`](super::StoredProgram) in the types that messages have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramFiles {
    pub file: File,
    /// By names such as `a/b`.
    pub modules: Vec<(String, File)>,
    pub build: Build,
}

/// A [`HostState`] in the types that messages have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub handles: Vec<(u32, SavedHandle)>,
    pub last_handle: u32,
    pub tickets: Vec<(u64, String)>,
    pub stdout: String,
    pub stderr: String,
}

/// Holds the journal that is open, if there is one.
#[derive(Default)]
pub struct Journalled(Option<Journal>);

const NOT_OPEN: &str = "no journal is open";

impl Journalled {
    pub fn handle(&mut self, session: &mut Session, request: JournalRequest, io: &mut dyn Io) -> JournalResponse {
        self.serve(session, request, io).unwrap_or_else(|why| JournalResponse::Session(Response::Invalid(why)))
    }

    fn serve(&mut self, session: &mut Session, request: JournalRequest, io: &mut dyn Io) -> Served<JournalResponse> {
        Ok(JournalResponse::Session(match request {
            JournalRequest::Open { functions, limit } => {
                self.0 = Some(Journal::new(functions, limit));
                Response::Ready
            }
            JournalRequest::Send(request) => {
                let journal = self.journal()?;
                match &request {
                    Request::Run(run) => journal.begin(run),
                    Request::Reply(reply) => journal.reply(reply),
                    _ => {}
                }
                advance(journal, session, request, io)?
            }
            JournalRequest::Check => self.journal()?.obstacle().map_or(Ok(Response::Ready), Err)?,
            JournalRequest::Suspend { program, replies, held } => {
                let program = program.map(|ProgramFiles { file, modules, build }| {
                    (file.into(), modules.into_iter().map(|(name, file)| (name, file.into())).collect(), build)
                });
                let suspended = self.0.take().ok_or(NOT_OPEN)?.suspend(program, &replies, held.into());
                return Ok(JournalResponse::Suspended { bytes: suspended.to_bytes(), pending: suspended.pending() });
            }
            JournalRequest::Read(ref bytes) | JournalRequest::Load(ref bytes) => {
                let suspended = Suspended::from_bytes(bytes)?;
                let contents = Contents::of(&suspended);
                if matches!(request, JournalRequest::Load(_)) {
                    self.journal()?.load(suspended.runs);
                }
                return Ok(JournalResponse::Contents(contents));
            }
            JournalRequest::Replay(base) => {
                let journal = self.journal()?;
                match journal.next_replay(&base) {
                    Some(run) => advance(journal, session, Request::Run(run), io)?,
                    None => Response::Ready,
                }
            }
        }))
    }

    fn journal(&mut self) -> Result<&mut Journal, &'static str> {
        self.0.as_mut().ok_or(NOT_OPEN)
    }
}

/// Goes on until the host is needed. It gets every slice, so that a replay shares its thread as any run does.
fn advance(journal: &mut Journal, session: &mut Session, mut request: Request, io: &mut dyn Io) -> Served {
    loop {
        request = match session.handle(request, &mut Noted { journal, io }) {
            Response::Done(outcome) => return journal.end(&outcome).map(|()| Response::Done(outcome)),
            Response::Paused(pause) if !matches!(pause, Pause::Slice(_)) => match journal.pause(&pause) {
                Handling::Ask => return Ok(Response::Paused(pause)),
                Handling::Answer(reply) => Request::Reply(io.interrupted().map_or(reply, Reply::Interrupt)),
                Handling::Arrived(number) => return Ok(Response::Paused(Pause::AwaitCall(number))),
                Handling::Departed(why) => return Err(why),
            },
            response => return Ok(response),
        }
    }
}

/// Shows output to the journal, and passes on what is new.
struct Noted<'a> {
    journal: &'a mut Journal,
    io: &'a mut dyn Io,
}

impl Io for Noted<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if self.journal.output(stream, bytes) {
            self.io.write(stream, bytes);
        }
    }

    fn interrupted(&mut self) -> Option<Interrupt> {
        self.io.interrupted()
    }
}

impl Contents {
    fn of(suspended: &Suspended) -> Self {
        let script = suspended.waiting().map(|run| &run.script);
        let program = script.zip(suspended.build.clone()).map(|(script, build)| {
            let modules = script.modules.iter().map(|(name, source)| (name.clone(), source.into())).collect();
            ProgramFiles { file: (&script.source).into(), modules, build }
        });
        let HostState { handles, last_handle, tickets, captured } = suspended.host.clone();
        let [stdout, stderr] = captured.map(|text| String::from_utf8_lossy(&text.0).into_owned());
        let (handles, tickets) = (handles.into_iter().collect(), tickets.into_iter().collect());
        let held = Held { handles, last_handle, tickets, stdout, stderr };
        let calls_made = script.map(|script| script.host.calls.len() as u64);
        Contents { program, calls_made, pending: suspended.pending(), held }
    }
}

impl From<Held> for HostState {
    fn from(Held { handles, last_handle, tickets, stdout, stderr }: Held) -> Self {
        let captured = [stdout, stderr].map(|text| Text(text.into()));
        let mut state = HostState { last_handle, captured, ..HostState::default() };
        // `collect` would put a sort for each map into the guest.
        state.handles.extend(handles);
        state.tickets.extend(tickets);
        state
    }
}
