//! `ephapax run`.

use std::{
    fs,
    io::{self, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result};
use ephapax::{Delivery, Instance, Limits, Problem, Report, Sandbox, Source, Task};

use crate::{
    backstop::Backstop,
    each::{self, Each},
    options::Options,
    record::RecordFile,
    replay, streams,
    terminal::{Status, conclude, warn},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub options: Options,
    /// Run this function in place of `main`; each ARG is JSON
    #[arg(long, value_name = "NAME")]
    call: Option<String>,
    /// With --call: make one call for each JSON line of FILE (`-` is stdin), and print one report a line. Each ARG is a
    /// further argument, which all lines share; @PATH reads one from a file
    #[arg(long, value_name = "FILE", requires = "call")]
    each: Option<PathBuf>,
    /// How many calls of --each run at a time [default: all cores]
    #[arg(long, value_name = "N", requires = "each")]
    jobs: Option<NonZeroUsize>,
    /// With --each: print only each result, as a line of JSON; failures go to stderr with their line numbers
    #[arg(long, requires = "each", conflicts_with = "json")]
    results: bool,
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
    /// The program, and then its arguments. Options go before it; after `--`, an argument may read as a limit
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
    let Args { options, call, each, jobs, results, json, record, replay, mut argv } = args;
    if let Some(path) = replay {
        return replay::replay(&path, &options, json);
    }
    let source = Source::read(argv.first().context("name the program to run: ephapax run [OPTIONS] FILE [ARG]...")?)?;
    let function = call.clone().unwrap_or_else(|| "main".into());
    if let Some(lines) = each {
        let data = argv[1..].iter().map(|arg| json_argument(arg)).collect::<Result<_>>()?;
        return each::run(&options, source, Each { function: &function, lines: &lines, data, jobs, results });
    }
    let task = call.map_or(Task::Main, |name| Task::Call { name, args: argv.split_off(1) });
    SingleRun { options, json, record, task, argv }.perform(|sandbox| sandbox.prepare(source, &function))
}

/// An argument as it was typed, or the text of the file that `@PATH` names.
fn json_argument(argument: &str) -> Result<String> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.into()) };
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// One run of a program or of an expression.
pub struct SingleRun {
    pub options: Options,
    pub json: bool,
    pub record: Option<PathBuf>,
    pub task: Task,
    pub argv: Vec<String>,
}

impl SingleRun {
    /// Compiles the program with `prepare`, runs it, saves its record, and prints how it ended.
    pub fn perform(self, prepare: impl FnOnce(&Sandbox) -> ephapax::Result<Instance>) -> Result<Status> {
        let json = self.json;
        let record = self.record.as_deref().map(RecordFile::create).transpose()?;
        let ended = self.compile_and_run(prepare, record.as_ref());
        // Printing may block or fail, so the record comes first.
        let saved = record.map_or(Ok(()), |record| record.save());
        let status = ended.and_then(|(report, warnings)| {
            let status = conclude(&report, json)?;
            warn(&warnings);
            Ok(status)
        });
        saved.and(status)
    }

    /// Both share one time limit. Gives the warnings that have not been shown yet.
    fn compile_and_run(
        self,
        prepare: impl FnOnce(&Sandbox) -> ephapax::Result<Instance>,
        record: Option<&Arc<RecordFile>>,
    ) -> Result<(Report, Vec<Problem>)> {
        let SingleRun { options, json, task, argv, .. } = self;
        let sandbox = record.iter().fold(options.sandbox(json), |sandbox, record| sandbox.recorder(&record.recorder));
        // Our own start-up is no part of the time limit.
        sandbox.warm_up()?;
        let started = Instant::now();
        let limits = options.limits.get(json);
        let backstop = limits.time.map(|limit| Backstop::arm(limit, json, record.cloned()));
        let instance = match prepare(&sandbox) {
            Ok(instance) => instance,
            Err(error) => return Ok((error.into_failure()?.into(), Vec::new())),
        };
        let time = limits.time.map(|limit| limit.saturating_sub(started.elapsed()));
        let mut instance = instance.limits(Limits { time, ..limits }).argv(argv).stdin(streams::stdin());
        if let Some(record) = record {
            record.start_run(instance.canceller())?;
        }
        let mut warnings = instance.warnings().to_vec();
        if !json {
            // A script that reads standard error expects a runtime error to come first.
            if io::stderr().is_terminal() {
                warn(&std::mem::take(&mut warnings));
            }
            instance = instance.stdout(streams::stdout()).stderr(streams::stderr());
        }
        let report = instance.execute(task, if json { Delivery::Report } else { Delivery::Print });
        drop(backstop);
        // The process is about to end, which frees a large program sooner than dropping each part of it would.
        std::mem::forget(instance);
        Ok((report?, warnings))
    }
}
