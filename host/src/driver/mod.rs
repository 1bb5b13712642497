//! Sends a request to a session, and answers its pauses until it is done.
//!
//! For example, `Run` is answered by `Paused(Input)`, to which the driver replies with a chunk of standard input; then
//! by `Paused(HostCall)`, to which it replies with the function's result; and at last by `Done`.

mod drive;
mod input;
mod step;
mod suspend;
mod wait;

use std::sync::Arc;

pub use drive::OnLater;
pub use ephapax_session::record::StoredProgram;
use ephapax_session::{
    Batch, Compile, Compiled, Delivery, Exported, Goal, Outcome, Pause, Reply, Report, Request, Response, Run, Stream,
    Task,
};
use futures_lite::future::block_on;
pub use input::Input;
pub use step::Event;
use step::RunState;

use crate::{
    Error, Result, Sandbox, Source,
    backend::{Connection, HostIo, Pool, on_large_stack, unexpected},
    externs::Handles,
    source::Modules,
};

pub struct Driver {
    pub sandbox: Sandbox,
    /// None until a session is needed, and after one was lost.
    connection: Option<Box<dyn Connection>>,
    pub io: HostIo,
    pub input: Input,
    pub handles: Handles,
    pub modules: Modules,
    run: RunState,
}

impl Driver {
    pub fn new(sandbox: Sandbox) -> Self {
        Driver {
            handles: Handles::new(Arc::clone(&sandbox.host)),
            sandbox,
            connection: None,
            io: HostIo::default(),
            input: Input::default(),
            modules: Modules::default(),
            run: RunState::default(),
        }
    }

    pub fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    pub fn compiled_fuel(&mut self) -> Result<u64> {
        self.connection.as_mut().map_or(Ok(0), |connection| connection.compiled_fuel())
    }

    /// Forgets the session, and drops the resources of all its handles.
    pub fn disconnect(&mut self) {
        self.connection = None;
        self.abandon_run();
        self.handles.drop_where(|_| true);
    }

    /// Opens an empty session. The time limit starts after that, since the backend's start-up is not the program's.
    fn connect(&mut self) -> Result<()> {
        self.connection = Some(self.sandbox.connect()?);
        self.io.deadline = self.sandbox.limits.deadline();
        Ok(())
    }

    /// Opens a session, and compiles a program in it.
    pub fn compile(&mut self, source: &Source, goal: Goal) -> Result<Compiled> {
        let compiled = self.analyse(source, goal).and_then(|response| match response {
            Response::Compiled(compiled) => Ok(compiled),
            other => Err(unexpected(other)),
        });
        compiled.inspect_err(|_| self.disconnect())
    }

    /// As [`compile`](Self::compile), for a goal with any response.
    pub fn analyse(&mut self, source: &Source, goal: Goal) -> Result<Response> {
        self.connect()?;
        self.io.compiler_memory = self.sandbox.limits.memory;
        self.modules = source.modules();
        let environment = self.sandbox.host.environment(self.sandbox.colour);
        let request = Request::Compile(Compile { file: source.file().clone(), goal, environment });
        match self.exchange_with_modules(request)? {
            Response::Done(Outcome { error: Some(failure), .. }) => Err(failure.into()),
            response => Ok(response),
        }
    }

    pub fn export(&mut self) -> Result<Exported> {
        self.io.deadline = self.sandbox.limits.deadline();
        match self.exchange(Request::Export)? {
            Response::Exported(exported) => Ok(exported),
            other => Err(unexpected(other)),
        }
    }

    /// The calls share one time limit.
    pub fn run_batch(&mut self, batch: Batch) -> Result<Vec<Outcome>> {
        self.io.deadline = self.sandbox.limits.deadline();
        match self.exchange(Request::Batch(batch))? {
            Response::Outcomes(outcomes) => Ok(outcomes),
            other => Err(unexpected(other)),
        }
    }

    pub fn completions(&mut self, prefix: &str) -> Result<Vec<String>> {
        self.io.deadline = self.sandbox.limits.deadline();
        match self.exchange(Request::Complete(prefix.into()))? {
            Response::Completions(names) => Ok(names),
            other => Err(unexpected(other)),
        }
    }

    /// Opens a session, and loads an exported program into it.
    pub fn load(&mut self, program: &Arc<Exported>) -> Result<()> {
        let mut connection = self.sandbox.backend.connect()?;
        connection.load(program, self.sandbox.limits.memory)?;
        self.connection = Some(connection);
        Ok(())
    }

    /// Takes one of a program's sessions.
    pub fn borrow_from(&mut self, pool: &Arc<Pool>) -> Result<()> {
        self.connection = Some(self.sandbox.listen_to(pool.take(self.sandbox.limits.memory)?));
        Ok(())
    }

    /// As [`disconnect`](Self::disconnect), but the session may serve the program's next instance.
    pub fn give_back_to(&mut self, pool: &Pool) {
        self.connection.take().into_iter().for_each(|connection| pool.give_back(connection));
        self.disconnect();
    }

    /// Runs a task that makes what all calls of a program share.
    pub fn prepare(&mut self, task: Task, delivery: Delivery) -> Result<()> {
        let run =
            Run { task, limits: self.sandbox.limits.into(), argv: Vec::new(), delivery, slice: None, fresh: false };
        block_on(self.run(run))?.outcome.error.map_or(Ok(()), |failure| Err(failure.into()))
    }

    /// Runs a task to its end. A run with slices of fuel is asynchronous, and never blocks on its input.
    pub async fn run(&mut self, run: Run) -> Result<Report> {
        let may_block = run.slice.is_none();
        self.begin(run);
        self.finish(may_block, OnLater::Fail).await?.ok_or(Error::Misuse("the run waits for its host"))
    }

    /// Takes the run that has begun to its end, or with [`OnLater::Return`] perhaps to a call that has no reply yet.
    pub async fn finish(&mut self, may_block: bool, on_later: OnLater) -> Result<Option<Report>> {
        let mut guard = DisconnectOnDrop(Some(self));
        let outcome = guard.0.as_mut().expect("it was just set").drive(may_block, on_later).await;
        guard.0.take_if(|_| outcome.is_ok());
        drop(guard);
        outcome.transpose().map(|outcome| self.report(outcome)).transpose()
    }

    /// Joins how a run ended with what it printed.
    pub fn report(&mut self, outcome: Result<Outcome>) -> Result<Report> {
        let io = &mut self.io;
        io.flush();
        io.canceller.iter().for_each(|canceller| canceller.reset());
        let (stdout, stderr) = (io.take(Stream::Stdout), io.take(Stream::Stderr));
        if let Some(error) = io.write_error.take() {
            return Err(Error::Write(error));
        }
        let outcome = outcome.or_else(|error| error.into_failure().map(Outcome::from))?;
        Ok(Report { outcome, stdout, stderr })
    }

    fn exchange_with_modules(&mut self, mut request: Request) -> Result<Response> {
        loop {
            request = Request::Reply(match self.exchange(request)? {
                Response::Paused(_) if let Some(reason) = self.io.reason_to_stop() => Reply::Interrupt(reason),
                Response::Paused(Pause::Modules(names)) => self.modules.reply_to(&names)?,
                response => return Ok(response),
            });
        }
    }

    fn exchange(&mut self, request: Request) -> Result<Response> {
        let mut connection = self.connection.take().ok_or_else(|| Error::Backend("the session was lost".into()))?;
        let compiles = request.compiles();
        let exchange = || connection.exchange(request, &mut self.io);
        let response = if compiles { on_large_stack(exchange) } else { exchange() }?;
        self.connection = Some(connection);
        Ok(response)
    }
}

/// Ends the session of a run that failed or whose future was dropped, so that its handles come back at once.
struct DisconnectOnDrop<'a>(Option<&'a mut Driver>);

impl Drop for DisconnectOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(driver) = &mut self.0 {
            driver.disconnect();
        }
    }
}
