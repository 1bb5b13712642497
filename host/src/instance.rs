//! One isolated instance of a program.

use std::{
    fmt,
    io::{Read, Write},
    mem,
    sync::Arc,
};

use ephapax_runtime::bytecode::Linearity;
use ephapax_session::{Batch, Compiled, Delivery, Goal, Outcome, Problem, Report, Task, record::Build};
use futures_lite::future::block_on;
use serde::de::DeserializeOwned;

use crate::{
    Arguments, Canceller, Error, Limits, Result, Run, Sandbox, Source, Suspended,
    backend::Pool,
    driver::{Driver, Input, StoredProgram},
    exact::{Boundary, from_json},
    program::Recipe,
    run::Owns,
};

/// The fuel that an asynchronous run uses before it lets other tasks run: about a millisecond's worth.
pub(crate) const SLICE: u64 = 500_000;

/// A program with a memory of its own. It has no input and no arguments until they are granted, and its output is
/// captured unless it is streamed.
///
/// It can run many times, and keeps only its constants from one run to the next. The limits apply to each run.
pub struct Instance {
    driver: Driver,
    program: ProgramForm,
    compiled: Arc<Compiled>,
    argv: Vec<String>,
    last: Report,
    /// Whether the next run forgets the earlier ones.
    fresh: bool,
}

/// How an instance gets its session, at first and after it lost one.
enum ProgramForm {
    Pooled(Arc<Pool>, Arc<Recipe>),
    Source(Source, Goal),
}

impl Instance {
    pub(crate) fn of_program(sandbox: &Sandbox, pool: Arc<Pool>, compiled: Arc<Compiled>, recipe: Arc<Recipe>) -> Self {
        Self::new(Driver::new(sandbox.clone()), ProgramForm::Pooled(pool, recipe), compiled)
    }

    pub(crate) fn compile(sandbox: &Sandbox, source: Source, goal: Goal) -> Result<Self> {
        let mut driver = Driver::new(sandbox.clone());
        let compiled = driver.compile(&source, goal.clone())?.into();
        Ok(Self::new(driver, ProgramForm::Source(source, goal), compiled))
    }

    fn new(driver: Driver, program: ProgramForm, compiled: Arc<Compiled>) -> Self {
        Instance { driver, program, compiled, argv: Vec::new(), last: Report::default(), fresh: false }
    }

    /// Replaces the sandbox's limits for this instance.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.driver.sandbox.limits = limits;
        self
    }

    /// Grants what `Argv` sees: the program's path, and then its arguments.
    #[must_use]
    pub fn argv(mut self, argv: impl IntoIterator<Item: Into<String>>) -> Self {
        self.argv = argv.into_iter().map(Into::into).collect();
        self
    }

    /// Grants standard input. A reader that blocks does not defeat the time limit.
    #[must_use]
    pub fn stdin(mut self, reader: impl Read + Send + 'static) -> Self {
        self.driver.input = Input(Some(Box::new(reader)));
        self
    }

    /// Streams standard output. The writer is called on the run's thread, and no limit can stop it while it blocks.
    #[must_use]
    pub fn stdout(mut self, writer: impl Write + Send + 'static) -> Self {
        self.driver.io.stdout.writer = Some(Box::new(writer));
        self
    }

    /// Streams standard error, as [`Instance::stdout`] does.
    #[must_use]
    pub fn stderr(mut self, writer: impl Write + Send + 'static) -> Self {
        self.driver.io.stderr.writer = Some(Box::new(writer));
        self
    }

    /// Gives host functions a value, which they take as a [`Context`](crate::Context) parameter.
    #[must_use]
    pub fn context(mut self, context: impl Send + Sync + 'static) -> Self {
        self.driver.handles.context = Some(Arc::new(context));
        self
    }

    pub fn canceller(&mut self) -> Canceller {
        self.driver.io.canceller.get_or_insert_default().clone()
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.compiled.warnings
    }

    /// Calls a function. Arguments and result follow its types as serde's JSON does, and a value that would not
    /// arrive exactly, such as NaN or `Some(None)`, is an error.
    pub fn call<R: DeserializeOwned>(&mut self, name: &str, args: impl Arguments) -> Result<R> {
        block_on(self.call_in_slices(name, args.to_json(), None))
    }

    /// Like [`Instance::call`], on any executor. It yields at asynchronous host functions, and after each
    /// millisecond or so of work. Dropping the future ends the run, and drops the resources that it held.
    pub fn call_async<R: DeserializeOwned>(
        &mut self,
        name: &str,
        args: impl Arguments,
    ) -> impl Future<Output = Result<R>> + Send {
        self.call_in_slices(name, args.to_json(), Some(SLICE))
    }

    /// Makes the next run the same as the first of a new instance: it computes again the constants that print, read or
    /// call the host. That is quicker than a new instance, but relies on the evaluator, so use it for one tenant's calls.
    pub fn forget(&mut self) {
        self.fresh = true;
    }

    /// The captured output and the usage of the last `call` or `call_async`, whether or not it failed.
    pub fn last_call(&self) -> &Report {
        &self.last
    }

    /// Runs `main`. A runtime error is part of the report.
    pub fn run(&mut self) -> Result<Report> {
        self.execute(Task::Main, Delivery::Report)
    }

    /// Calls a function on arguments that are JSON text. A runtime error or a bad argument is part of the report.
    pub fn call_json(&mut self, name: &str, args: Vec<String>) -> Result<Report> {
        self.execute(Task::Call { name: name.into(), args }, Delivery::Report)
    }

    /// Starts a call, to take it step by step or so that it may be suspended. [`Run::result`] gives its result.
    pub fn start(self, name: &str, args: impl Arguments) -> Result<Run> {
        self.begin(Task::Call { name: name.into(), args: args.to_json().map_err(Error::Conversion)? }, Delivery::Omit)
    }

    /// As [`Instance::start`], for arguments that are JSON text.
    pub fn start_json(self, name: &str, args: Vec<String>) -> Result<Run> {
        self.begin(Task::Call { name: name.into(), args }, Delivery::Report)
    }

    /// As [`Instance::start`], for `main`.
    pub fn start_main(self) -> Result<Run> {
        self.begin(Task::Main, Delivery::Report)
    }

    /// As [`Sandbox::resume`], with this instance's program and grants. The program may differ from the one that was
    /// suspended, as long as it does all the same up to that place.
    pub fn resume(mut self, suspended: &Suspended) -> Result<Run> {
        if suspended.is_session() {
            return Err(Error::Resume("it is a session, and not a run of a program".into()));
        }
        self.connect()?;
        self.forget();
        let base = self.request(Task::Main, Delivery::Report, Some(SLICE));
        self.driver.resume(&suspended.0, &base)?;
        Ok(Run::new(self))
    }

    fn begin(mut self, task: Task, delivery: Delivery) -> Result<Run> {
        self.connect()?;
        // A replay knows nothing of earlier runs.
        self.forget();
        self.driver.open_journal();
        let run = self.request(task, delivery, Some(SLICE));
        self.driver.begin(run);
        Ok(Run::new(self))
    }

    /// The general form of [`Instance::run`] and [`Instance::call_json`].
    #[doc(hidden)]
    pub fn execute(&mut self, task: Task, delivery: Delivery) -> Result<Report> {
        block_on(self.execute_in_slices(task, delivery, None))
    }

    /// Calls a function on each line of JSON, forgetting each call before the next, for as long as the calls succeed
    /// within `fuel` and neither print nor pause. Their outcomes are those that [`Instance::execute`] would give.
    #[doc(hidden)]
    pub fn execute_batch(&mut self, name: &str, lines: String, fuel: u64, delivery: Delivery) -> Result<Vec<Outcome>> {
        self.connect()?;
        let limits = self.driver.sandbox.limits;
        let limits = Limits { fuel: Some(limits.fuel.map_or(fuel, |limit| limit.min(fuel))), ..limits }.into();
        self.driver.run_batch(Batch { name: name.into(), lines, limits, delivery })
    }

    async fn call_in_slices<R: DeserializeOwned>(
        &mut self,
        name: &str,
        args: serde_json::Result<Vec<String>>,
        slice: Option<u64>,
    ) -> Result<R> {
        self.last = Report::default();
        let task = Task::Call { name: name.into(), args: args.map_err(Error::Conversion)? };
        self.last = self.execute_in_slices(task, Delivery::Omit, slice).await?;
        let result = decode_result(&self.last.outcome);
        self.last.outcome.result = None;
        result
    }

    async fn execute_in_slices(&mut self, task: Task, delivery: Delivery, slice: Option<u64>) -> Result<Report> {
        if let Err(error) = self.connect() {
            return self.driver.report(Err(error));
        }
        let run = self.request(task, delivery, slice);
        let report = self.driver.run(run).await;
        self.after_run(None);
        report
    }

    fn request(&mut self, task: Task, delivery: Delivery, slice: Option<u64>) -> ephapax_session::Run {
        let (limits, fresh) = (self.driver.sandbox.limits.into(), mem::take(&mut self.fresh));
        ephapax_session::Run { task, limits, argv: self.argv.clone(), delivery, slice, fresh }
    }

    fn release(&mut self) {
        match &self.program {
            ProgramForm::Pooled(pool, _) if !self.driver.is_running() => self.driver.give_back_to(pool),
            _ => self.driver.disconnect(),
        }
    }

    /// The fuel that its runs have used in compiled code. No report shows that, so tests ask here.
    #[doc(hidden)]
    pub fn compiled_fuel(&mut self) -> Result<u64> {
        self.driver.compiled_fuel()
    }

    /// Takes the instance's memory now, and not at its first run.
    #[doc(hidden)]
    pub fn connect(&mut self) -> Result<()> {
        match &self.program {
            _ if self.driver.is_connected() => Ok(()),
            ProgramForm::Pooled(pool, _) => self.driver.borrow_from(pool),
            ProgramForm::Source(source, goal) => self.driver.compile(source, goal.clone()).map(drop),
        }
    }
}

impl Owns for Instance {
    fn driver(&mut self) -> &mut Driver {
        &mut self.driver
    }

    fn after_run(&mut self, _: Option<&Report>) {
        self.driver.io.journal = None;
        self.driver.handles.drop_where(|handle| handle.linearity != Linearity::Unrestricted);
        if !self.driver.handles.is_empty() {
            // A constant may hold one of the rest, so the constants go with them.
            self.release();
        }
    }

    fn stored_program(&mut self) -> Option<StoredProgram> {
        Some(match &self.program {
            ProgramForm::Pooled(_, recipe) => recipe.stored(!self.driver.sandbox.is_recorded()),
            ProgramForm::Source(source, goal) => {
                let function = if let Goal::Function(name) = goal { Some(name.clone()) } else { None };
                let modules = self.driver.modules.supplied().into_iter().map(|(name, file)| (name, file.into()));
                let build = Build { function, expression: *goal == Goal::Expression, ..Build::default() };
                (source.file().clone().into(), modules.collect(), build)
            }
        })
    }
}

/// The result of a call as a Rust value, or why there is none.
pub(crate) fn decode_result<R: DeserializeOwned>(outcome: &Outcome) -> Result<R> {
    match &outcome.error {
        Some(failure) => Err(failure.clone().into()),
        None => from_json(outcome.result.as_deref().unwrap_or("null"), Boundary::TypedCall).map_err(Error::Conversion),
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.release();
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").field("functions", &self.compiled.functions).finish_non_exhaustive()
    }
}
