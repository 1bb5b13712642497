//! A compiled program.

mod saved;

use std::{borrow::Cow, fmt, sync::Arc};

use ephapax_session::record::{self, Build, SharedData};
use ephapax_session::{Compiled, Delivery, Exported, File, Goal, Problem, Report, Task};
pub(crate) use saved::Recipe;
use saved::{Artifact, SavedFile};
use serde::de::DeserializeOwned;

use crate::{
    Arguments, Backend, Description, Error, Instance, Result, Sandbox, Source,
    backend::Pool,
    driver::{Driver, StoredProgram},
};

/// A program that was checked, linked and compiled once, with its constants and the data that it was given. It never
/// changes, and is cheap to clone and to share.
#[derive(Clone)]
pub struct Program {
    sandbox: Sandbox,
    recipe: Arc<Recipe>,
    compiled: Arc<Compiled>,
    pool: Arc<Pool>,
}

impl Program {
    /// Compiles one function, or all of the entry file's.
    pub(crate) fn compile(sandbox: &Sandbox, source: &Source, function: Option<String>) -> Result<Self> {
        let mut driver = Driver::new(sandbox.clone());
        let compiled = driver.compile(source, function.clone().map_or(Goal::Library, Goal::Function))?;
        // A replay computes its constants as it goes, so a recorded run must too.
        if !sandbox.is_recorded() {
            driver.prepare(Task::Constants, Delivery::Omit)?;
        }
        let saved = |File { name, bytes }| SavedFile { name, bytes };
        let modules = driver.modules.supplied().into_iter().map(|(name, file)| (name, saved(file))).collect();
        let recipe = Recipe { entry: saved(source.file().clone()), modules, function, data: Vec::new() };
        Ok(Self::new(sandbox, recipe, compiled.into(), driver.export()?))
    }

    fn new(sandbox: &Sandbox, recipe: Recipe, compiled: Arc<Compiled>, exported: Exported) -> Self {
        let pool = Pool::new(sandbox.backend, exported, sandbox.limits.memory);
        Program { sandbox: sandbox.clone(), recipe: recipe.into(), compiled, pool }
    }

    /// Gives a function its last arguments once, such as a price list. Calls of the new program pass only the others,
    /// and share these at no cost in their size. They replace any data that the function had.
    ///
    /// ```
    /// let source = "fn cost(sku: String, prices: Map<String, I64>): I64 = Map.get_or(prices, sku, 0)";
    /// let prices = std::collections::BTreeMap::from([("tea", 250)]);
    /// let program = ephapax::Sandbox::new().compile(source)?.with_data("cost", (prices,))?;
    /// assert_eq!(program.call::<i64>("cost", ("tea",))?, 250);
    /// # Ok::<(), ephapax::Error>(())
    /// ```
    pub fn with_data(&self, name: &str, data: impl Arguments) -> Result<Program> {
        self.bind(SharedData { function: name.into(), args: data.to_json().map_err(Error::Conversion)?, typed: true })
    }

    /// As [`Program::with_data`], for arguments that are JSON text.
    pub fn with_json_data(&self, name: &str, data: Vec<String>) -> Result<Program> {
        self.bind(SharedData { function: name.into(), args: data, typed: false })
    }

    fn bind(&self, data: SharedData) -> Result<Program> {
        let mut driver = Driver::new(self.sandbox.clone());
        driver.load(&self.pool.exported)?;
        let task = Task::Bind { name: data.function.clone(), args: data.args.clone() };
        driver.prepare(task, if data.typed { Delivery::Omit } else { Delivery::Json })?;
        let mut recipe = Recipe::clone(&self.recipe);
        recipe.data.retain(|earlier| earlier.function != data.function);
        recipe.data.push(data);
        Ok(Self::new(&self.sandbox, recipe, Arc::clone(&self.compiled), driver.export()?))
    }

    /// The program as bytes for [`Sandbox::load`]. They hold its source and its data as well as its code.
    pub fn save(&self) -> Vec<u8> {
        let environment = self.sandbox.host.environment(self.sandbox.colour);
        let (compiled, exported) = (Cow::Borrowed(&*self.compiled), Cow::Borrowed(&*self.pool.exported));
        saved::write(&self.recipe, &Artifact { environment, compiled, exported })
    }

    pub(crate) fn load(sandbox: &Sandbox, bytes: &[u8]) -> Result<Self> {
        let (recipe, artifact) = saved::read(bytes)?;
        // Nothing proves that the code is well typed, so only a sandbox may run it.
        let is_usable = |artifact: &Artifact| {
            sandbox.backend != Backend::Native && artifact.environment == sandbox.host.environment(sandbox.colour)
        };
        let Some(Artifact { compiled, exported, .. }) = artifact.filter(is_usable) else {
            return Self::compile_with_data(sandbox, &recipe.source(), recipe.function, recipe.data);
        };
        let program = Self::new(sandbox, recipe, compiled.into_owned().into(), exported.into_owned());
        // The guest verifies what it loads, and an error is of more use here than at the first call.
        program.instance().connect().map_err(|error| Error::Saved(error.to_string()))?;
        Ok(program)
    }

    pub(crate) fn compile_with_data(
        sandbox: &Sandbox,
        source: &Source,
        function: Option<String>,
        data: Vec<SharedData>,
    ) -> Result<Self> {
        data.into_iter().try_fold(Self::compile(sandbox, source, function)?, |program, data| program.bind(data))
    }

    /// Makes an instance that shares nothing writable with any other. It takes no memory until its first run.
    pub fn instance(&self) -> Instance {
        Instance::of_program(
            &self.sandbox,
            Arc::clone(&self.pool),
            Arc::clone(&self.compiled),
            Arc::clone(&self.recipe),
        )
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

    /// Describes the functions that can be called, without the parameters that were given as data. It compiles the source
    /// again, so keep the result.
    pub fn describe(&self) -> Result<Description> {
        let Recipe { function: only, data, .. } = &*self.recipe;
        let mut description = self.sandbox.describe(self.recipe.source())?;
        description.functions.retain(|function| only.as_ref().is_none_or(|only| *only == function.name));
        for function in &mut description.functions {
            let given = data.iter().find(|data| data.function == function.name).map_or(0, |data| data.args.len());
            function.parameters.truncate(function.parameters.len().saturating_sub(given));
        }
        Ok(description)
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.compiled.warnings
    }
}

impl Recipe {
    fn source(&self) -> Source {
        let modules =
            self.modules.iter().cloned().map(|(module, SavedFile { name, bytes })| (module, File { name, bytes }));
        Source::new(&self.entry.name, self.entry.bytes.clone()).module_files(modules)
    }

    /// As a suspended run holds it.
    pub(crate) fn stored(&self, shares_constants: bool) -> StoredProgram {
        let Recipe { entry, modules, function, data } = self.clone();
        let source = |SavedFile { name, bytes }| record::Source::from(File { name, bytes });
        let modules = modules.into_iter().map(|(name, file)| (name, source(file))).collect();
        (source(entry), modules, Build { function, expression: false, shares_constants, data })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("functions", &self.functions()).finish_non_exhaustive()
    }
}
