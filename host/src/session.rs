//! Interactive sessions.

use std::{io::Write, path::PathBuf, sync::Arc};

use ephapax_runtime::bytecode::Linearity;
use ephapax_session::{Delivery, File, Goal, Report, Task};
use futures_lite::future::block_on;

use crate::{
    Canceller, Error, Result, Run, Sandbox, Source, Suspended,
    driver::{Driver, StoredProgram},
    instance::SLICE,
    run::Owns,
};

/// Definitions and bindings that accumulate, as in the REPL.
///
/// An input that fails leaves the session as it was, except that a handle which it gave to the host stays consumed.
///
/// ```
/// let mut session = ephapax::Sandbox::new().session()?;
/// session.eval("let x = 6")?;
/// assert_eq!(session.eval("let x = x / 0")?.outcome.status(), "trap");
/// assert_eq!(session.eval("x * 7")?.outcome.value.as_deref(), Some("42"));
/// # Ok::<(), ephapax::Error>(())
/// ```
pub struct Session {
    driver: Driver,
    /// Where inputs find their imports.
    imports: Source,
    delivery: Delivery,
    is_resumable: bool,
    /// The newest handle from before the input that is running.
    newest_before: u32,
}

impl Session {
    pub(crate) fn open(sandbox: &Sandbox, is_resumable: bool) -> Result<Self> {
        let (driver, imports) = (Driver::new(sandbox.clone()), Source::from(""));
        let mut session = Session { driver, imports, delivery: Delivery::Report, is_resumable, newest_before: 0 };
        session.reset()?;
        Ok(session)
    }

    /// Lets inputs import the files under this folder.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Session { imports: self.imports.folder(folder), ..self }
    }

    /// Cuts the text of each value short after about this many bytes.
    #[must_use]
    pub fn shorten(self, bytes: u32) -> Self {
        Session { delivery: Delivery::Shortened(bytes), ..self }
    }

    /// Streams standard output and standard error, which are otherwise captured.
    #[must_use]
    pub fn stream(mut self, stdout: impl Write + Send + 'static, stderr: impl Write + Send + 'static) -> Self {
        self.driver.io.stdout.writer = Some(Box::new(stdout));
        self.driver.io.stderr.writer = Some(Box::new(stderr));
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

    /// Adds an input's declarations and bindings, and evaluates its last expression. The program's faults are part
    /// of the report.
    pub fn eval(&mut self, input: &str) -> Result<Report> {
        self.driver.modules = self.imports.modules();
        self.perform(Task::Input(input_file(input)))
    }

    /// Starts an input, to take it step by step, under async, or so that it may be suspended with its session.
    pub fn start(mut self, input: &str) -> Run<Session> {
        self.driver.modules = self.imports.modules();
        let run = self.request(Task::Input(input_file(input)), Some(SLICE));
        self.driver.begin(run);
        Run::new(self)
    }

    /// Ends a session from [`Sandbox::resumable_session`], so that it can go on elsewhere.
    pub fn suspend(mut self) -> Result<Suspended> {
        self.driver.suspend(None).map(Suspended)
    }

    /// Replaces all that this session holds by a session that was suspended between two inputs. Its inputs run again,
    /// with no host call and no output, under one time limit for all.
    pub fn restore(self, suspended: &Suspended) -> Result<Session> {
        if suspended.0.waiting().is_some() {
            return Err(Error::Resume("an input waits for a reply, so it needs `Session::resume`".into()));
        }
        self.replay(suspended)
    }

    /// As [`Session::restore`], for one that was suspended while an input waited for a reply.
    pub fn resume(self, suspended: &Suspended) -> Result<Run<Session>> {
        if suspended.0.waiting().is_none() {
            return Err(Error::Resume("no input waits for a reply, so it needs `Session::restore`".into()));
        }
        self.replay(suspended).map(Run::new)
    }

    fn replay(mut self, suspended: &Suspended) -> Result<Session> {
        if !suspended.is_session() {
            return Err(Error::Resume("it is a run of a program, and not a session".into()));
        }
        self.is_resumable = true;
        self.reset()?;
        let base = self.request(Task::Main, Some(SLICE));
        self.driver.resume(&suspended.0, &base)?;
        self.driver.modules = self.imports.modules();
        self.newest_before = self.driver.handles.last();
        Ok(self)
    }

    /// Adds the declarations of a program, without running its `main`.
    pub fn load(&mut self, source: impl Into<Source>) -> Result<Report> {
        let source = source.into();
        self.driver.modules = source.modules();
        self.perform(Task::Declarations(source.file().clone()))
    }

    /// The type of an expression, which is not evaluated.
    pub fn type_of(&mut self, expression: &str) -> Result<String> {
        self.driver.modules = self.imports.modules();
        let outcome = self.perform(Task::TypeOf(input_file(expression)))?.outcome;
        match outcome.error {
            Some(failure) => Err(failure.into()),
            None => Ok(outcome.interactive.and_then(|input| input.ty).unwrap_or_default()),
        }
    }

    /// The names in scope that start with `prefix`, which may be qualified, as `List.fo` is.
    pub fn completions(&mut self, prefix: &str) -> Result<Vec<String>> {
        self.driver.completions(prefix)
    }

    /// Whether the session can take input. Only a fault of the implementation, or the sandbox's second wall, ends it.
    pub fn is_open(&self) -> bool {
        self.driver.is_connected()
    }

    /// The fuel that its runs have used in compiled code. No report shows that, so tests ask here.
    #[doc(hidden)]
    pub fn compiled_fuel(&mut self) -> Result<u64> {
        self.driver.compiled_fuel()
    }

    /// Forgets everything, and drops the resources that the bindings held.
    pub fn reset(&mut self) -> Result<()> {
        self.driver.disconnect();
        self.driver.compile(&self.imports, Goal::Interactive)?;
        if self.is_resumable {
            self.driver.open_journal();
        }
        Ok(())
    }

    fn request(&mut self, task: Task, slice: Option<u64>) -> ephapax_session::Run {
        self.newest_before = self.driver.handles.last();
        let (limits, delivery) = (self.driver.sandbox.limits.into(), self.delivery);
        ephapax_session::Run { task, limits, argv: Vec::new(), delivery, slice, fresh: false }
    }

    fn perform(&mut self, task: Task) -> Result<Report> {
        let run = self.request(task, None);
        block_on(self.driver.run(run)).inspect(|report| self.after_run(Some(report)))
    }
}

impl Owns for Session {
    fn driver(&mut self) -> &mut Driver {
        &mut self.driver
    }

    fn after_run(&mut self, report: Option<&Report>) {
        let Some(Report { outcome, .. }) = report else { return };
        let kept = outcome.interactive.as_ref().map_or(&[][..], |input| &input.handles);
        self.driver.handles.drop_where(|handle| match handle.linearity {
            // Closures and constants can hold these, so they live as long as the session.
            Linearity::Unrestricted => handle.number > self.newest_before && outcome.error.is_some(),
            Linearity::Affine | Linearity::Linear => !kept.contains(&handle.number),
        });
    }

    fn stored_program(&mut self) -> Option<StoredProgram> {
        None
    }
}

fn input_file(text: &str) -> File {
    File { name: "<input>".into(), bytes: text.into() }
}
