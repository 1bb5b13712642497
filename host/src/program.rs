//! A compiled program.

use std::{fmt, sync::Arc};

use ephapax_session::{Compiled, Exported, Goal, Problem, Report};
use serde::de::DeserializeOwned;

use crate::{Arguments, Instance, Result, Sandbox, Source, driver::Driver};

/// A program that was checked, linked and compiled once. It never changes, and is cheap to clone and to share.
#[derive(Clone)]
pub struct Program {
    sandbox: Sandbox,
    compiled: Arc<Compiled>,
    exported: Arc<Exported>,
}

impl Program {
    pub(crate) fn compile(sandbox: &Sandbox, source: &Source, goal: Goal) -> Result<Self> {
        let mut driver = Driver::new(sandbox.clone());
        let compiled = driver.compile(source, goal)?.into();
        Ok(Program { sandbox: sandbox.clone(), compiled, exported: driver.export()?.into() })
    }

    /// Makes an instance that shares nothing with any other. It takes no memory until its first run.
    pub fn instance(&self) -> Instance {
        Instance::load(&self.sandbox, Arc::clone(&self.exported), Arc::clone(&self.compiled))
    }

    /// Calls a function in a fresh instance. See [`Instance::call`].
    pub fn call<R: DeserializeOwned>(&self, name: &str, args: impl Arguments) -> Result<R> {
        self.instance().call(name, args)
    }

    /// Runs `main` in a fresh instance. See [`Instance::run`].
    pub fn run(&self) -> Result<Report> {
        self.instance().run()
    }

    /// The names of the functions that can be called.
    pub fn functions(&self) -> &[String] {
        &self.compiled.functions
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.compiled.warnings
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("functions", &self.functions()).finish_non_exhaustive()
    }
}
