//! `ephapax run`.

use std::{
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use ephapax::{Delivery, Instance, Limits, Report, Source, Task};

use crate::{
    backstop::Backstop,
    each,
    options::Options,
    replay,
    terminal::{Status, conclude, warn},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub options: Options,
    /// Run this function in place of `main`; each ARG is JSON
    #[arg(long, value_name = "NAME")]
    call: Option<String>,
    /// With --call: make one isolated call for each JSON line of FILE (`-` is stdin), and print one report a line
    #[arg(long, value_name = "FILE", requires = "call")]
    each: Option<PathBuf>,
    /// How many calls of --each run at a time [default: all cores]
    #[arg(long, value_name = "N", requires = "each")]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON report in place of the usual output
    #[arg(long)]
    json: bool,
    /// Save the run's sources, limits, input and outcome in FILE
    #[arg(long, value_name = "FILE", conflicts_with = "each")]
    record: Option<PathBuf>,
    /// Run a saved run again, under its own limits, and say whether it ends the same way
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["argv", "call", "record", "depth", "memory", "fuel", "output"])]
    replay: Option<PathBuf>,
    /// The program, and then its arguments. Options go before it
    #[arg(value_names = ["FILE", "ARG"], trailing_var_arg = true, num_args = 1.., value_hint = clap::ValueHint::FilePath)]
    pub argv: Vec<String>,
}

impl Args {
    /// Whether there is nothing to run.
    pub fn is_empty(&self) -> bool {
        self.argv.is_empty() && self.call.is_none() && !self.json && self.record.is_none() && self.replay.is_none()
    }
}

pub fn run(args: Args) -> Result<Status> {
    let Args { options, call, each, jobs, json, record, replay, mut argv } = args;
    if let Some(path) = replay {
        return replay::replay(&path, &options, json);
    }
    let source = Source::read(argv.first().context("name the program to run: ephapax run [OPTIONS] FILE [ARG]...")?)?;
    let function = call.clone().unwrap_or_else(|| "main".into());
    if let Some(lines) = each {
        ensure!(argv.len() == 1, "with --each the argument comes from each line, so nothing may follow the program");
        return each::run(&options, source, &function, &lines, jobs);
    }
    let task = call.map_or(Task::Main, |name| Task::Call { name, args: argv.split_off(1) });
    replay::recording(record.as_deref(), options.sandbox(json), |sandbox| {
        run_once(&options, json, task, argv, || sandbox.prepare(source, &function))
    })
}

/// Compiles a program and runs it, under one time limit.
pub fn run_once(
    options: &Options,
    json: bool,
    task: Task,
    argv: Vec<String>,
    prepare: impl FnOnce() -> ephapax::Result<Instance>,
) -> Result<Status> {
    let started = Instant::now();
    let limits = options.limits.get(json);
    let backstop = limits.time.map(|limit| Backstop::arm(limit, json));
    let instance = match prepare() {
        Ok(instance) => instance,
        Err(error) => {
            drop(backstop);
            return Ok(conclude(&Report::from(error.into_failure()?), json)?);
        }
    };
    let time = limits.time.map(|limit| limit.saturating_sub(started.elapsed()));
    let mut instance = instance.limits(Limits { time, ..limits }).argv(argv).stdin(io::stdin());
    if json {
        let report = instance.execute(task, Delivery::Report)?;
        drop(backstop);
        warn(instance.warnings());
        return Ok(conclude(&report, json)?);
    }
    // A script that reads standard error expects a runtime error to come first.
    let mut warnings = instance.warnings().to_vec();
    if io::stderr().is_terminal() {
        warn(&std::mem::take(&mut warnings));
    }
    let mut instance = instance.stdout(io::stdout()).stderr(io::stderr());
    let report = instance.execute(task, Delivery::Print)?;
    drop(backstop);
    let status = conclude(&report, json)?;
    warn(&warnings);
    Ok(status)
}
