//! A run that its host takes step by step, or that may be suspended.

use ephapax_session::{Reply, Report};
use futures_lite::future::block_on;
use serde::de::DeserializeOwned;

use crate::{
    Answer, Error, Handles, Instance, Result, Suspended, Untyped,
    driver::{Driver, Event, OnLater, StoredProgram},
    instance::decode_result,
};

/// A run that has started, in the [`Instance`] or [`Session`](crate::Session) that it owns. Dropping it ends it.
///
/// [`Run::finish`] takes it to its end with the sandbox's host functions, as a call does, or until one of them answers
/// [`Answer::Later`]. With [`Run::step`] you answer the calls yourself, in any order:
///
/// ```
/// use ephapax::{Host, Sandbox, Step, Untyped};
///
/// let sandbox = Sandbox::new().host(Host::new().function("square", |n: i32| n * n));
/// let program = sandbox.compile("fn squares(n: I32): [I32] = Task.map(List.range(0, n), square)")?;
/// let (mut run, mut calls) = (program.instance().start("squares", (3,))?, Vec::new());
/// loop {
///     match run.step()? {
///         Step::Call(call) => calls.push(call),
///         Step::Waiting(_) => {
///             let newest = calls.pop().unwrap();
///             let [n]: [i32; 1] = serde_json::from_str(&newest.args)?;
///             run.reply(newest.number, Untyped::of(&(n * n)))?;
///         }
///         Step::Done(_) => break,
///         _ => {}
///     }
/// }
/// assert_eq!(run.result::<Vec<i32>>()?, [0, 1, 4]);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub struct Run<Owner: RunOwner = Instance> {
    owner: Owner,
    ending: Option<ephapax_session::Outcome>,
}

/// Why [`Run::step`] returned.
#[derive(Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "it is matched at once")]
pub enum Step {
    /// The program has called a host function. [`Run::reply`] answers it, now or after further steps.
    Call(StartedCall),
    /// The run cannot go on until the call of this number has its reply. It can be [suspended](Run::suspend) now.
    Waiting(u64),
    /// The run needs [`Run::supply_input`].
    Input,
    /// The run has worked for about a millisecond, and goes on at the next step.
    Slice,
    Done(Report),
}

/// A call of a host function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StartedCall {
    /// Counted from 0, in the order in which the run makes its calls.
    pub number: u64,
    pub function: String,
    /// A JSON array, in which a handle is its number.
    pub args: String,
}

/// How far [`Run::finish`] got.
#[derive(Debug)]
pub enum Progress {
    Done(Report),
    Suspended(Suspended),
}

/// An [`Instance`] or a [`Session`](crate::Session).
#[expect(private_bounds, reason = "only this crate implements it")]
pub trait RunOwner: Owns {}

impl<T: Owns> RunOwner for T {}

pub(crate) trait Owns: Send {
    fn driver(&mut self) -> &mut Driver;
    /// Drops the resources that the run has left.
    fn after_run(&mut self, report: Option<&Report>);
    fn stored_program(&mut self) -> Option<StoredProgram>;
}

impl<Owner: RunOwner> Run<Owner> {
    pub(crate) fn new(owner: Owner) -> Self {
        Run { owner, ending: None }
    }

    /// Runs until the host is needed. The time from a call to the next step counts as waiting for the host.
    pub fn step(&mut self) -> Result<Step> {
        let driver = self.running()?;
        Ok(match driver.step() {
            Ok(Event::Call { number, function, args }) => {
                let function = driver.sandbox.host.function_name(function).unwrap_or_default().into();
                Step::Call(StartedCall { number, function, args })
            }
            Ok(Event::Waiting(number)) => Step::Waiting(number),
            Ok(Event::Input) => Step::Input,
            Ok(Event::Slice) => Step::Slice,
            Ok(Event::Done(outcome)) => {
                let report = driver.report(Ok(outcome));
                Step::Done(self.end(report)?)
            }
            Err(error) => {
                driver.disconnect();
                let report = driver.report(Err(error));
                Step::Done(self.end(report)?)
            }
        })
    }

    /// Gives a call its result. An error ends the run when the program waits for that result.
    pub fn reply(&mut self, call: u64, result: anyhow::Result<Untyped>) -> Result<()> {
        let was_open = self.running()?.reply(call, result.map(Answer::Now));
        was_open.then_some(()).ok_or(Error::Misuse("no call of this number waits for a reply"))
    }

    /// Answers [`Step::Input`] with any bytes. An empty chunk ends the input.
    pub fn supply_input(&mut self, chunk: Vec<u8>) -> Result<()> {
        let was_asked = self.running()?.answer(Reply::Input(chunk));
        was_asked.then_some(()).ok_or(Error::Misuse("the run does not wait for input"))
    }

    /// The resources behind the handles in a call's arguments.
    pub fn handles(&mut self) -> &mut Handles {
        &mut self.owner.driver().handles
    }

    /// Runs on with the sandbox's host functions and the instance's input. If the run needs the result of a call that
    /// was answered with [`Answer::Later`], it lets the calls that are out finish, and is suspended.
    pub fn finish(&mut self) -> Result<Progress> {
        block_on(self.drive(true))
    }

    /// As [`Run::finish`], on any executor. Dropping the future ends the run.
    pub fn finish_async(&mut self) -> impl Future<Output = Result<Progress>> + Send {
        self.drive(false)
    }

    async fn drive(&mut self, may_block: bool) -> Result<Progress> {
        match self.running()?.finish(may_block, OnLater::Return).await.transpose() {
            Some(report) => self.end(report).map(Progress::Done),
            None => self.suspend().map(Progress::Suspended),
        }
    }

    /// After [`Step::Waiting`], ends the run here, so that it can go on elsewhere. The calls that have no reply stay
    /// pending. If it cannot be saved, it has ended, and its resources have been dropped.
    pub fn suspend(&mut self) -> Result<Suspended> {
        self.running()?.awaited().ok_or(Error::Misuse("the run does not wait for a reply"))?;
        let program = self.owner.stored_program();
        self.owner.driver().suspend(program).map(Suspended)
    }

    /// Once a call has ended, its result as a Rust value, or its runtime error.
    pub fn result<R: DeserializeOwned>(&self) -> Result<R> {
        decode_result(self.ending.as_ref().ok_or(Error::Misuse("the run has not ended"))?)
    }

    /// Gives the instance or the session back. If the run has not ended, this ends it, and a session with it.
    pub fn into_inner(mut self) -> Owner {
        if self.owner.driver().is_running() {
            let driver = self.owner.driver();
            driver.disconnect();
            // What it printed must not show in the next report.
            let _ = driver.report(Ok(Default::default()));
            self.owner.after_run(None);
        }
        self.owner
    }

    fn running(&mut self) -> Result<&mut Driver> {
        Some(self.owner.driver()).filter(|driver| driver.is_running()).ok_or(Error::Misuse("the run has ended"))
    }

    fn end(&mut self, report: Result<Report>) -> Result<Report> {
        self.owner.after_run(report.as_ref().ok());
        report.inspect(|report| self.ending = Some(report.outcome.clone()))
    }
}
