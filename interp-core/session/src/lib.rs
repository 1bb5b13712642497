//! The one interface of every backend: a session takes a [`Request`] and gives a [`Response`].
//!
//! All policy lives here (what a value prints, the text of errors, the report), so a backend only carries messages.

#![no_std]

extern crate alloc;

mod compile;
mod editor;
mod explain;
mod interactive;
mod link;
mod protocol;
mod report;
mod run;
mod watch;

use alloc::{boxed::Box, string::String};
use core::mem;

use ephapax_runtime::{
    machine::{Enter, Machine},
    source::SourceMap,
};

use compile::{Compiler, Importing};
pub use editor::{Frame, Hover, Inspection, Owner, OwnershipMark, Position, Role, Sample, ShownLocal};
pub use ephapax_runtime::{
    outcome::{Failure, FailureKind, Interactive, Label, Outcome, Place, Problem, TraceLine, Usage},
    program::{Linked, Passing, Program, Standalone, StandardExtern},
};
pub use protocol::*;
pub use report::*;
use run::Active;
use watch::Watch;

/// A program or an interactive session, and the machine that runs it.
#[derive(Default)]
pub struct Session {
    /// The compiled form of the program, if the host has attached one.
    pub compiled: Option<Enter>,
    program: Program,
    origin: Origin,
    /// Made at the first run, since that names the memory limit.
    machine: Option<Engine>,
    state: State,
}

/// Where the program came from, which decides where its sources are.
#[derive(Default)]
enum Origin {
    Compiled(Box<Compiler>),
    /// It was loaded, and a trace has since needed its sources.
    LoadedWithSources(SourceMap),
    #[default]
    Loaded,
}

struct Engine {
    machine: Machine,
    memory: u64,
    /// The last run failed. Recovering walks the heap, so it waits until there is another run.
    needs_recovery: bool,
}

/// What the session waits for.
#[derive(Default)]
enum State {
    #[default]
    Idle,
    Importing(Box<Importing>),
    Running(Box<Active>, run::Awaited),
}

/// A request that cannot be served becomes [`Response::Invalid`].
type Served<T = Response> = Result<T, String>;

impl Session {
    pub fn handle(&mut self, request: Request, io: &mut dyn Io) -> Response {
        self.serve(request, &mut Watch::new(io)).unwrap_or_else(Response::Invalid)
    }

    fn serve(&mut self, request: Request, io: &mut Watch) -> Served {
        match request {
            Request::Compile(request) => self.compile(request, io),
            Request::Load(code) => {
                *self = Session { program: Program::import(&code)?, ..Session::default() };
                Ok(Response::Ready)
            }
            Request::Reply(reply) => match mem::take(&mut self.state) {
                State::Idle => Err("the session waits for no reply".into()),
                State::Importing(importing) => self.supply(*importing, reply, io),
                State::Running(active, awaited) => self.resume(active, awaited, reply, io),
            },
            Request::Digest => self.machine().map(Machine::digest).map(Response::Digest).ok_or(run::NO_MACHINE.into()),
            _ if !matches!(self.state, State::Idle) => Err("the session waits for a reply".into()),
            Request::Export => {
                let Origin::Compiled(compiler) = &self.origin else { return Err(NOT_COMPILED.into()) };
                self.program.export(&compiler.checker.sources).map(Response::Exported)
            }
            Request::Complete(prefix) => {
                Ok(Response::Completions(self.origin.compiler()?.checker.completions(&prefix)))
            }
            Request::Run(run) if matches!(run.task, Task::Main | Task::Call { .. }) => self.call(run, io),
            Request::Run(run) => self.begin_input(run, io),
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The machine, once something has run.
    pub fn machine(&self) -> Option<&Machine> {
        self.machine.as_ref().map(|engine| &engine.machine)
    }
}

const NOT_COMPILED: &str = "the session has compiled no program";

impl Origin {
    fn compiler(&mut self) -> Served<&mut Compiler> {
        match self {
            Origin::Compiled(compiler) => Ok(compiler),
            _ => Err(NOT_COMPILED.into()),
        }
    }

    fn sources(&self) -> Option<&SourceMap> {
        match self {
            Origin::Compiled(compiler) => Some(&compiler.checker.sources),
            Origin::LoadedWithSources(sources) => Some(sources),
            Origin::Loaded => None,
        }
    }
}
