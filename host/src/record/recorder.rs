//! Listens to the messages between a host and a session, and writes down what a replay needs.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use ephapax_session::{
    Compile, Delivery, FailureKind, Goal, Limits, Outcome, Pause, Problem, Reply, Request, Response, Run, Task,
};

use super::{Ending, HostCall, HostReply, Record, Script, Start};
use crate::{
    Result,
    backend::{Connection, Surroundings},
};

/// Records one run. Give it to [`Sandbox::recorder`](crate::Sandbox::recorder), make an instance with `prepare`, and
/// run that with `run` or `call_json`.
#[derive(Clone, Default)]
pub struct Recorder(Arc<Mutex<Notes>>);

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
struct Notes {
    recording: Recording,
    stage: Stage,
    /// The pause that the next reply answers.
    pause: Option<Pause>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Waiting,
    Listening,
    Finished,
    /// The run is of a kind that a script cannot describe.
    Spoiled,
}

impl Recorder {
    /// The first run, or the refusal of the program. There is none if it has not ended, or was started in another
    /// way than those above.
    pub fn finish(&self) -> Option<Recording> {
        let notes = mem::take(&mut *self.notes());
        (notes.stage == Stage::Finished).then_some(notes.recording)
    }

    pub(crate) fn listen_to(&self, connection: Box<dyn Connection>) -> Box<dyn Connection> {
        Box::new(Tap { connection, recorder: self.clone() })
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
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

struct Tap {
    connection: Box<dyn Connection>,
    recorder: Recorder,
}

impl Connection for Tap {
    fn exchange(&mut self, request: Request, surroundings: &mut Surroundings) -> Result<Response> {
        self.recorder.notes().request(&request, surroundings.compiler_memory);
        surroundings.copy = Some(Default::default());
        let response = self.connection.exchange(request, surroundings);
        let [stdout, stderr] = surroundings.copy.take().unwrap_or_default();
        let mut notes = self.recorder.notes();
        if notes.stage == Stage::Listening {
            notes.recording.stdout.extend(stdout);
            notes.recording.stderr.extend(stderr);
            match &response {
                Ok(response) => notes.response(response),
                Err(error) => notes.stopped(error),
            }
        }
        response
    }
}

impl Notes {
    fn request(&mut self, request: &Request, compiler_memory: u64) {
        match (self.stage, request) {
            (Stage::Waiting, Request::Compile(compile)) => self.compile(compile, compiler_memory),
            (Stage::Listening, Request::Run(run)) => self.run(run),
            (Stage::Listening, Request::Reply(reply)) => self.reply(reply),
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
            _ => (Start::Main, Stage::Spoiled),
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
            self.stage = Stage::Spoiled;
        }
    }

    fn reply(&mut self, reply: &Reply) {
        let script = &mut self.recording.script;
        let mut answered = |function: u32, args, reply| {
            let function = script.host.functions.get(function as usize).map(|known| known.name.clone());
            script.host.calls.push(HostCall { function: function.unwrap_or_default(), args, reply });
        };
        match (self.pause.take(), reply.clone()) {
            (Some(Pause::HostCall { function, args }), Reply::Return(json)) => {
                answered(function, args, HostReply::Result(json));
            }
            (Some(Pause::HostCall { function, args }), Reply::Fail(why)) => {
                answered(function, args, HostReply::Error(why));
            }
            (Some(Pause::Modules(names)), Reply::Modules(files)) => {
                script
                    .modules
                    .extend(names.into_iter().zip(files).filter_map(|(name, file)| Some((name, file?.into()))));
            }
            (Some(Pause::Modules(_)), Reply::Ambiguous(found)) => script.ambiguous = Some(found),
            (Some(Pause::Input), Reply::Input(bytes)) => script.input.0.extend(bytes),
            (Some(Pause::Input), Reply::Fail(why)) => script.input_error = Some(why),
            _ => {}
        }
    }

    fn response(&mut self, response: &Response) {
        match response {
            Response::Compiled(compiled) => self.recording.warnings = compiled.warnings.clone(),
            Response::Paused(pause) => self.pause = Some(pause.clone()),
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
