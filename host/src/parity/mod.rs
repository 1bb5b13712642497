//! Runs a program on every backend, and compares all that can be observed.
//!
//! ```
//! use ephapax::{Sandbox, parity::{Parity, Trial}};
//!
//! let trial = Trial::new("fn double(n: I32): I32 = n * 2").call("double", ["21"]);
//! let verdict = Parity::new(Sandbox::new()).check(trial)?;
//! assert!(verdict.agrees(), "{verdict}");
//! # Ok::<(), ephapax::Error>(())
//! ```

mod bisect;
mod verdict;

use std::io::{self, Read};

pub use verdict::{Difference, Parting, Verdict};

use crate::{
    Backend, Delivery, Error, Result, Sandbox, Source, Task,
    backend::Schedule,
    record::{Recorder, Recording, RunScript},
};

/// Compares backends under the limits and with the host functions of a sandbox.
#[derive(Clone)]
pub struct Parity {
    sandbox: Sandbox,
    first: Backend,
    others: Vec<Backend>,
    bisects: bool,
}

/// A program, and what it is given.
pub struct Trial {
    source: Source,
    task: Task,
    argv: Vec<String>,
    stdin: Box<dyn Read + Send>,
}

impl Trial {
    /// A run of `main`, with no arguments and no input.
    pub fn new(source: impl Into<Source>) -> Self {
        Trial { source: source.into(), task: Task::Main, argv: Vec::new(), stdin: Box::new(io::empty()) }
    }

    /// Calls this function in place of `main`. Each argument is JSON.
    #[must_use]
    pub fn call(self, name: &str, args: impl IntoIterator<Item: Into<String>>) -> Self {
        Trial { task: Task::Call { name: name.into(), args: args.into_iter().map(Into::into).collect() }, ..self }
    }

    /// Grants what `Argv` sees: the program's path, and then its arguments.
    #[must_use]
    pub fn argv(self, argv: impl IntoIterator<Item: Into<String>>) -> Self {
        Trial { argv: argv.into_iter().map(Into::into).collect(), ..self }
    }

    #[must_use]
    pub fn stdin(self, reader: impl Read + Send + 'static) -> Self {
        Trial { stdin: Box::new(reader), ..self }
    }
}

impl Parity {
    /// For all backends.
    pub fn new(sandbox: Sandbox) -> Self {
        Parity {
            sandbox: sandbox.colour(false),
            first: Backend::ALL[0],
            others: Backend::ALL[1..].into(),
            bisects: true,
        }
    }

    /// Compares each of `others` with `first`.
    #[must_use]
    pub fn backends(self, first: Backend, others: &[Backend]) -> Self {
        Parity { first, others: others.into(), ..self }
    }

    #[must_use]
    pub fn limits(self, limits: crate::Limits) -> Self {
        Parity { sandbox: self.sandbox.limits(limits), ..self }
    }

    /// Whether a difference is traced to its first step, which takes some dozens of further runs. By default it is.
    #[must_use]
    pub fn bisects(self, bisects: bool) -> Self {
        Parity { bisects, ..self }
    }

    /// Runs the trial on the first backend, and replays that run on the others. So input is read once, and each host
    /// function has its effects once. An error means that a file could not be read, or that a backend failed.
    pub fn check(&self, trial: Trial) -> Result<Verdict> {
        let first = self.record(trial).map_err(|error| blame(self.first, error))?;
        if first.was_interrupted() {
            return Ok(Verdict::Undecided(self.first));
        }
        let (time, mut undecided) = (self.sandbox.limits.time, None);
        for &backend in &self.others {
            let backend = if backend == Backend::Auto { forced_switch(first.outcome.usage.fuel) } else { backend };
            let other = first.script.replay(backend, time).map_err(|error| blame(backend, error))?;
            let mismatches = first.mismatches(&other);
            if other.was_interrupted() {
                undecided = Some(Verdict::Undecided(backend));
            } else if !mismatches.is_empty() {
                let (backends, runs) = ([self.first, backend], [first, other]);
                let parting = if self.bisects { bisect::find_parting(&runs, backends, time) } else { None };
                return Ok(Verdict::Differ(Box::new(Difference { backends, runs, mismatches, parting })));
            }
        }
        Ok(undecided.unwrap_or_else(|| Verdict::Agree(Box::new(first))))
    }

    fn record(&self, Trial { source, task, argv, stdin }: Trial) -> Result<Recording> {
        let recorder = Recorder::default();
        let sandbox = self.sandbox.clone().backend(self.first).recorder(&recorder);
        let function = if let Task::Call { name, .. } = &task { name } else { "main" };
        let ended = sandbox
            .prepare(source, function)
            .and_then(|instance| instance.argv(argv).stdin(stdin).execute(task, Delivery::Report));
        recorder
            .finish()
            .ok_or_else(|| ended.err().unwrap_or_else(|| Error::Backend("the run was not recorded".into())))
    }
}

/// `Auto`, made to switch at some step of a run that uses this much fuel. The same run gets the same step.
///
/// Mostly it switches to the whole program's code, which `Compiled` has just had compiled. One run in eight gets
/// modules of its hot parts alone, as a real one does, which costs more.
#[doc(hidden)]
pub fn forced_switch(fuel: u64) -> Backend {
    let random = u64::from(crc32fast::hash(&fuel.to_le_bytes()));
    let step = (random / 8) % fuel.max(1);
    Backend::Forced(if random % 8 == 0 { Schedule::HotAt(step / 4) } else { Schedule::WholeAt(step) })
}

fn blame(backend: Backend, error: Error) -> Error {
    match error {
        Error::Backend(why) => Error::Backend(format!("the {backend} backend failed: {why}")),
        other => other,
    }
}
