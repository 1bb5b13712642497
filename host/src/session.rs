//! Interactive sessions.

use std::{io::Write, path::PathBuf};

use ephapax_runtime::bytecode::Linearity;
use ephapax_session::{Delivery, File, Goal, Report, Run, Task};
use futures_lite::future::block_on;

use crate::{Canceller, Result, Sandbox, Source, driver::Driver};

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
}

impl Session {
    pub(crate) fn open(sandbox: &Sandbox) -> Result<Self> {
        let (driver, imports) = (Driver::new(sandbox.clone()), Source::from(""));
        let mut session = Session { driver, imports, delivery: Delivery::Report };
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

    pub fn canceller(&mut self) -> Canceller {
        self.driver.io.canceller.get_or_insert_default().clone()
    }

    /// Adds an input's declarations and bindings, and evaluates its last expression. The program's faults are part
    /// of the report.
    pub fn eval(&mut self, input: &str) -> Result<Report> {
        self.driver.modules = self.imports.modules();
        self.perform(Task::Input(input_file(input)))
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
        self.driver.compile(&self.imports, Goal::Interactive).map(drop)
    }

    fn perform(&mut self, task: Task) -> Result<Report> {
        let limits = self.driver.sandbox.limits.into();
        let newest_before = self.driver.resources.last();
        let report = block_on(self.driver.run(Run {
            task,
            limits,
            argv: Vec::new(),
            delivery: self.delivery,
            slice: None,
            fresh: false,
        }))?;
        let kept = report.outcome.interactive.as_ref().map_or(&[][..], |input| &input.handles);
        self.driver.resources.drop_where(|handle| match handle.linearity {
            // Closures and constants can hold these, so they live as long as the session.
            Linearity::Unrestricted => handle.number > newest_before && report.outcome.error.is_some(),
            Linearity::Affine | Linearity::Linear => !kept.contains(&handle.number),
        });
        Ok(report)
    }
}

fn input_file(text: &str) -> File {
    File { name: "<input>".into(), bytes: text.into() }
}
