//! The settings under which programs are compiled and run.

use std::sync::Arc;

use ephapax_session::{Goal, Problem};

use crate::{
    Backend, Host, Instance, Limits, Program, Result, Session, Source, backend::Connection, driver::Driver,
    record::Recorder,
};

/// A backend, limits and host functions. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Sandbox {
    pub(crate) backend: Backend,
    pub(crate) limits: Limits,
    pub(crate) host: Arc<Host>,
    pub(crate) colour: bool,
    recorder: Option<Recorder>,
}

impl Sandbox {
    /// Wasmtime, the default [`Limits`], and no host functions.
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Sandbox { backend, ..self }
    }

    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Sandbox { limits, ..self }
    }

    #[must_use]
    pub fn host(self, host: Host) -> Self {
        Sandbox { host: host.into(), ..self }
    }

    /// Whether the text of diagnostics has terminal colours.
    #[must_use]
    pub fn colour(self, colour: bool) -> Self {
        Sandbox { colour, ..self }
    }

    /// Has the recorder listen to the next program that is prepared, and to its first run.
    #[must_use]
    pub fn recorder(self, recorder: &Recorder) -> Self {
        Sandbox { recorder: Some(recorder.clone()), ..self }
    }

    pub(crate) fn connect(&self) -> Result<Box<dyn Connection>> {
        self.backend.connect().map(|connection| self.listen_to(connection))
    }

    /// Lets the recorder, if there is one, see the messages of a session.
    pub(crate) fn listen_to(&self, connection: Box<dyn Connection>) -> Box<dyn Connection> {
        self.recorder.iter().fold(connection, |connection, recorder| recorder.listen_to(connection))
    }

    pub(crate) fn is_recorded(&self) -> bool {
        self.recorder.is_some()
    }

    /// Starts the backend now, which the first program of the process would otherwise wait for. No time limit counts
    /// that start-up: call this before you start a timer of your own, or before a server forks its workers.
    pub fn warm_up(&self) -> Result<()> {
        self.backend.connect().map(drop)
    }

    /// Checks a program, and gives its warnings.
    pub fn check(&self, source: impl Into<Source>) -> Result<Vec<Problem>> {
        Ok(Driver::new(self.clone()).compile(&source.into(), Goal::Check)?.warnings)
    }

    /// Compiles every function of the entry file that is not generic, to be called any number of times.
    pub fn compile(&self, source: impl Into<Source>) -> Result<Program> {
        Program::compile(self, &source.into(), None)
    }

    /// Compiles only one function, such as `main`, and what it reaches.
    pub fn compile_function(&self, source: impl Into<Source>, name: &str) -> Result<Program> {
        Program::compile(self, &source.into(), Some(name.into()))
    }

    /// Loads what [`Program::save`] gave. It is compiled again from its source only if another build of this library
    /// saved it, if the host's functions differ, or if the backend is [`Backend::Native`].
    pub fn load(&self, saved: &[u8]) -> Result<Program> {
        Program::load(self, saved)
    }

    /// Compiles one function, such as `main`, in the very instance that will run it: the quickest way to one run.
    pub fn prepare(&self, source: impl Into<Source>, name: &str) -> Result<Instance> {
        Instance::compile(self, source.into(), Goal::Function(name.into()))
    }

    /// Like [`Sandbox::prepare`], for a source that is one expression, which becomes `main`.
    pub fn prepare_expression(&self, source: impl Into<Source>) -> Result<Instance> {
        Instance::compile(self, source.into(), Goal::Expression)
    }

    /// Opens an interactive session.
    pub fn session(&self) -> Result<Session> {
        Session::open(self, false)
    }

    /// Opens a session that can be [suspended](Session::suspend). It keeps its inputs, and its host calls with their
    /// replies, up to its memory limit.
    pub fn resumable_session(&self) -> Result<Session> {
        Session::open(self, true)
    }
}
