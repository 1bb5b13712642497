//! The one interface of every backend: a session takes a [`Request`] and gives a [`Response`].
//!
//! All policy lives here (what a value prints, the text of errors, the report), so a backend only carries messages.

#![no_std]

extern crate alloc;

mod batch;
mod compile;
mod describe;
mod editor;
mod explain;
mod interactive;
mod link;
mod protocol;
pub mod record;
mod report;
mod run;
mod session_io;
mod shared;
mod trusted;

use alloc::{boxed::Box, string::String};
use core::mem;

use ephapax_runtime::{machine::Machine, source::SourceMap};

use compile::{AwaitingZones, Compiler, Importing};
pub use editor::{Frame, Hover, Inspection, Owner, OwnershipMark, Position, Role, Sample, ShownLocal};
pub use ephapax_runtime::{
    outcome::{Failure, FailureKind, Interactive, Label, Outcome, Place, Problem, TraceLine, Usage},
    program::{ExternLink, Passing, Portable, Program, Standalone, StandardExtern},
};
pub use protocol::*;
pub use report::*;
use run::Active;
use session_io::SessionIo;

/// A program or an interactive session, and the machine that runs it.
#[derive(Default)]
pub struct Session {
    machine: Machine,
    origin: ProgramOrigin,
    state: State,
}

/// Where the machine's program came from, which decides where its sources are.
enum ProgramOrigin {
    Compiled(Box<Compiler>),
    Loaded(SourceMap),
}

impl Default for ProgramOrigin {
    fn default() -> Self {
        ProgramOrigin::Loaded(SourceMap::default())
    }
}

/// What the session waits for.
#[derive(Default)]
enum State {
    #[default]
    Idle,
    Importing(Box<Importing>),
    AwaitingZones(Box<AwaitingZones>),
    Running(Box<Active>, run::Awaited),
    /// Between two slices, of this much fuel, of [`Task::Constants`].
    Precomputing(Option<u64>),
}

/// A request that cannot be served becomes [`Response::Invalid`].
type Served<T = Response> = Result<T, String>;

impl Session {
    pub fn handle(&mut self, request: Request, io: &mut dyn Io) -> Response {
        self.serve(request, &mut SessionIo::new(io)).unwrap_or_else(Response::Invalid)
    }

    fn serve(&mut self, request: Request, io: &mut SessionIo) -> Served {
        match request {
            Request::Compile(request) => self.compile(request, io),
            Request::Reply(reply) => match mem::take(&mut self.state) {
                State::Idle => Err("the session waits for no reply".into()),
                State::AwaitingZones(waiting) => self.supply_zones(*waiting, reply, io),
                State::Importing(importing) => self.supply(*importing, reply, io),
                State::Running(active, awaited) => self.resume(active, awaited, reply, io),
                State::Precomputing(slice) => Ok(self.resume_constants(slice, reply, io)),
            },
            Request::Declare(environment) => Ok(Response::Described(environment.declarations())),
            Request::Digest => Ok(Response::Digest(self.machine.digest())),
            _ if !matches!(self.state, State::Idle) => Err("the session waits for a reply".into()),
            Request::Export => self.machine.export(self.origin.sources()).map(Response::Exported),
            Request::Complete(prefix) => {
                Ok(Response::Completions(self.origin.compiler()?.checker.completions(&prefix)))
            }
            Request::Batch(batch) => self.run_batch(batch, io),
            Request::Run(run) if run.task.compiles() => self.begin_input(run, io),
            Request::Run(run) => self.begin_call(run, io),
        }
    }

    fn start_over(&mut self, mut machine: Machine, origin: ProgramOrigin) {
        machine.succeed(&mut self.machine);
        *self = Session { machine, origin, state: State::Idle };
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Forgets all that runs have computed, and says whether the session is then as it was when it got its program.
    pub fn forget(&mut self) -> bool {
        self.machine.forget();
        matches!(mem::take(&mut self.state), State::Idle)
    }

    /// The files of the program.
    pub fn sources(&self) -> &SourceMap {
        self.origin.sources()
    }

    /// Makes room for runs with this memory limit. A run does so itself.
    pub fn reserve(&mut self, memory: u64) -> Result<(), String> {
        self.machine.reserve(memory).ok_or_else(|| Limits::no_room(memory))
    }
}

const NOT_COMPILED: &str = "the session has compiled no program";

impl ProgramOrigin {
    fn compiler(&mut self) -> Served<&mut Compiler> {
        match self {
            ProgramOrigin::Compiled(compiler) => Ok(compiler),
            ProgramOrigin::Loaded(_) => Err(NOT_COMPILED.into()),
        }
    }

    fn sources(&self) -> &SourceMap {
        match self {
            ProgramOrigin::Compiled(compiler) => &compiler.checker.sources,
            ProgramOrigin::Loaded(sources) => sources,
        }
    }
}
