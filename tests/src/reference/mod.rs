//! The reference evaluator: a plain walk over the typed tree, to hold the machine against.
//!
//! It shares the parser and the checker with the product, and nothing after them. It has its own values and its own
//! version of every `@builtin`. It counts no fuel and no memory, copies where the machine updates in place, and gives
//! up on a program that needs much work.

mod builtins;
mod calendar;
mod csv;
mod decimal;
mod encodings;
mod json;
mod later_errors;
mod mapping;
mod operators;
mod regex;
mod strings;
mod types;
mod value;
mod walk;

use std::{fs, path::Path};

use ephapax_compiler::{
    check::{Checker, UnitKind},
    typed::{DataKind, Program},
};
use value::{Code, Value};

/// The walk recurses, and needs a thread with this much stack.
pub const STACK: usize = 512 << 20;

const MAX_DEPTH: u32 = 20_000;

/// A program and what it is given.
pub struct Job<'a> {
    /// Its imports are read from the folder of this path.
    pub path: &'a Path,
    pub source: &'a [u8],
    /// With the program's path.
    pub argv: &'a [String],
    pub input: &'a str,
    /// How many expressions it may evaluate, and items it may copy.
    pub steps: usize,
}

#[derive(Debug)]
pub struct Run {
    /// The value of `main` as `show` gives it.
    pub ending: Result<String, Stop>,
    /// The runtime errors that fused loops may meet before the one that is the ending.
    pub later_errors: Vec<String>,
    pub stdout: String,
    pub stderr: String,
    /// No call is inlined, so the machine needs no more.
    pub peak_depth: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// A runtime error with this message.
    Trap(String),
    TooMuchWork,
    /// The reference does not know what comes next, such as the wording of `Json.parse`'s errors.
    Unknown,
}

type Step<T> = Result<T, Stop>;

/// A runtime error's message is cut after 4,000 bytes.
fn trap(message: &str) -> Stop {
    let shown = &message[..message.floor_char_boundary(4000)];
    Stop::Trap(format!("{shown}{}", if shown.len() < message.len() { "…" } else { "" }))
}

/// `None` if the program is refused.
pub fn run(job: &Job) -> Option<Run> {
    let checker = check(job)?;
    let (program, main) = (&checker.program, checker.main().ok()?);
    let start = |errors| Evaluator {
        program,
        globals: vec![None; program.globals.len()],
        argv: job.argv,
        input: job.input.strip_prefix('\u{feff}').unwrap_or(job.input),
        input_ended: false,
        stdout: String::new(),
        stderr: String::new(),
        steps: job.steps,
        depth: 0,
        peak_depth: 0,
        errors,
    };
    let main = Value::function(Code::Named(main, Default::default()));
    let (mut evaluator, mut second) = (start(None), start(Some(Vec::new())));
    let value = evaluator.call(main.clone(), vec![Value::Unit]);
    if matches!(value, Err(Stop::Trap(_)))
        && let Err(stop) = second.call(main, vec![Value::Unit])
    {
        second.note_error(&stop);
    }
    let ending = value.and_then(|value| evaluator.spend_on(std::slice::from_ref(&value)).map(|()| value.show()));
    let later_errors = second.later_errors();
    Some(Run {
        ending,
        later_errors,
        stdout: evaluator.stdout,
        stderr: evaluator.stderr,
        peak_depth: evaluator.peak_depth,
    })
}

fn check(job: &Job) -> Option<Checker> {
    let mut checker = Checker::default();
    let mut unit = checker.begin(&job.path.display().to_string(), job.source, UnitKind::Program, &mut || false);
    while !unit.wanted().is_empty() {
        let read = |module: &String| {
            let path = job.path.with_file_name(format!("{module}.eph"));
            Some((path.display().to_string(), fs::read(path).ok()?))
        };
        let files: Vec<_> = unit.wanted().iter().map(read).collect();
        let files: Vec<_> = files.iter().map(|file| file.as_ref().map(|(name, bytes)| (&**name, &**bytes))).collect();
        checker.supply(&mut unit, &files, &mut || false);
    }
    checker.finish(unit, &mut || false).ok().map(|_| checker)
}

struct Evaluator<'p> {
    program: &'p Program,
    globals: Vec<Option<Value<'p>>>,
    argv: &'p [String],
    /// What has not been read.
    input: &'p str,
    input_ended: bool,
    stdout: String,
    stderr: String,
    /// What is left of [`Job::steps`].
    steps: usize,
    depth: u32,
    peak_depth: u32,
    /// Only in the run that looks for [`Run::later_errors`].
    errors: Option<later_errors::Errors>,
}

impl<'p> Evaluator<'p> {
    fn spend(&mut self, steps: usize) -> Step<()> {
        self.steps = self.steps.checked_sub(steps).ok_or(Stop::TooMuchWork)?;
        Ok(())
    }

    /// Pays for walking all of these values.
    fn spend_on(&mut self, values: &[Value]) -> Step<()> {
        values.iter().all(|value| value.fits(&mut self.steps)).then_some(()).ok_or(Stop::TooMuchWork)
    }

    /// A value of one of the library's data types.
    fn construct(&self, kind: DataKind, name: &str, fields: impl IntoIterator<Item = Value<'p>>) -> Value<'p> {
        let data = self.program.data.iter().find(|data| data.kind == kind).expect("a signature names the type");
        let index = data.variants.iter().position(|variant| variant.name == name).expect("the library declares it");
        Value::Variant(data, index as u32, fields.into_iter().collect())
    }

    fn option(&self, value: Option<Value<'p>>) -> Value<'p> {
        self.construct(DataKind::Option, if value.is_some() { "Some" } else { "None" }, value)
    }
}
