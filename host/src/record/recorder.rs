//! Listens to the messages between a host and a session, and writes down what a replay needs.
//! It wraps the connection, so it sees each pause and its reply.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use ephapax_session::{
    Compile, Delivery, Exported, Failure, FailureKind, Goal, Limits, Outcome, Problem, Reply, Request, Response, Run,
    Stream, Task, record::Transcript,
};

use super::{Ending, Record, Script, Start};
use crate::{
    Result,
    backend::{Connection, HostIo},
};

/// Records one run. Give it to [`Sandbox::recorder`](crate::Sandbox::recorder), make an instance with `prepare`, and
/// run that with `run` or `call_json`.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<RecorderState>>);

/// A run in full: more than a [`Record`] keeps of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    pub script: Script,
    pub warnings: Vec<Problem>,
    pub outcome: Outcome,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Default)]
struct RecorderState {
    recording: Recording,
    stage: Stage,
    transcript: Transcript,
    source_names: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Waiting,
    Listening,
    Finished,
    /// The run is of a kind that a script cannot describe.
    Unrecordable,
}

impl Recorder {
    /// The first run, or the refusal of the program. There is none if it has not ended, or was started in another
    /// way than those above.
    pub fn finish(&self) -> Option<Recording> {
        let state = mem::take(&mut *self.state());
        (state.stage == Stage::Finished).then_some(state.recording)
    }

    /// Ends the recording where the run is now, as if the clock or a canceller had stopped it there. Call it before
    /// `finish` from another thread, when the run cannot stop itself. The run's usage is then unknown, and given as 0.
    pub fn interrupt(&self, reason: FailureKind) {
        let mut state = self.state();
        if state.stage == Stage::Listening {
            state.response(&Response::Done(Failure::limit(reason).into()));
        }
    }

    /// The names of the entry file and of the modules that it has imported so far.
    pub fn source_names(&self) -> Vec<String> {
        self.state().source_names.clone()
    }

    pub(crate) fn output(&self, stream: Stream, bytes: &[u8]) {
        if let RecorderState { stage: Stage::Listening, recording, .. } = &mut *self.state() {
            let copy = if stream == Stream::Stdout { &mut recording.stdout } else { &mut recording.stderr };
            copy.extend_from_slice(bytes);
        }
    }

    pub(crate) fn listen_to(&self, connection: Box<dyn Connection>) -> Box<dyn Connection> {
        Box::new(RecordedConnection { connection, recorder: self.clone() })
    }

    fn state(&self) -> MutexGuard<'_, RecorderState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Recording {
    pub fn record(&self) -> Record {
        Record::new(self.script.clone(), self.ending())
    }

    pub(crate) fn ending(&self) -> Ending {
        Ending::new(&self.outcome, &self.stdout, &self.stderr)
    }

    pub fn failure_kind(&self) -> Option<FailureKind> {
        self.outcome.error.as_ref().map(|failure| failure.kind)
    }

    /// See [`Ending::was_interrupted`].
    pub fn was_interrupted(&self) -> bool {
        Ending::new(&self.outcome, &[], &[]).was_interrupted()
    }
}

struct RecordedConnection {
    connection: Box<dyn Connection>,
    recorder: Recorder,
}

impl Connection for RecordedConnection {
    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()> {
        self.connection.load(program, memory)
    }

    /// It must not go on listening for the next instance.
    fn reset(&mut self) -> bool {
        false
    }

    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        self.recorder.state().request(&request, io.compiler_memory);
        io.recorder = Some(self.recorder.clone());
        let response = self.connection.exchange(request, io);
        let mut state = self.recorder.state();
        if state.stage == Stage::Listening {
            match &response {
                Ok(response) => state.response(response),
                Err(error) => state.stopped(error),
            }
        }
        response
    }
}

impl RecorderState {
    fn request(&mut self, request: &Request, compiler_memory: u64) {
        match request {
            Request::Compile(compile) => self.source_names.push(compile.file.name.clone()),
            Request::Reply(Reply::Modules(files)) => {
                self.source_names.extend(files.iter().flatten().map(|file| file.name.clone()));
            }
            _ => {}
        }
        match (self.stage, request) {
            (Stage::Waiting, Request::Compile(compile)) => self.compile(compile, compiler_memory),
            (Stage::Listening, Request::Run(run)) => self.run(run),
            (Stage::Listening, Request::Reply(reply)) => self.transcript.reply(&mut self.recording.script, reply),
            _ => {}
        }
    }

    fn compile(&mut self, Compile { file, goal, environment }: &Compile, memory: u64) {
        let script = &mut self.recording.script;
        // This limit bounds compiling too, so it counts even if no run follows.
        script.limits.memory = memory.min(Limits::MAX_MEMORY);
        script.source = file.clone().into();
        script.host.functions = environment.functions.clone();
        script.host.types = environment.types.clone();
        (script.start, self.stage) = match goal {
            Goal::Expression => (Start::Expression, Stage::Listening),
            Goal::Function(name) if name == "main" => (Start::Main, Stage::Listening),
            Goal::Function(name) => (Start::Call { name: name.clone(), args: Vec::new() }, Stage::Listening),
            _ => (Start::Main, Stage::Unrecordable),
        };
    }

    fn run(&mut self, run: &Run) {
        let script = &mut self.recording.script;
        script.limits = run.limits;
        script.argv = run.argv.clone();
        script.prints_value = run.delivery == Delivery::Print;
        if let Task::Call { name, args } = &run.task {
            script.start = Start::Call { name: name.clone(), args: args.clone() };
        }
        if !matches!(run.delivery, Delivery::Print | Delivery::Report) {
            self.stage = Stage::Unrecordable;
        }
    }

    fn response(&mut self, response: &Response) {
        match response {
            Response::Compiled(compiled) => self.recording.warnings = compiled.warnings.clone(),
            Response::Paused(pause) => self.transcript.pause(&mut self.recording.script, pause),
            Response::Done(outcome) => (self.recording.outcome, self.stage) = (outcome.clone(), Stage::Finished),
            _ => {}
        }
    }

    /// A backend's second wall ends a run with an error in place of a response.
    fn stopped(&mut self, error: &crate::Error) {
        if let Some(failure) = error.failure() {
            self.response(&Response::Done(failure.clone().into()));
        }
    }
}
