//! `ephapax eval`.

use std::path::PathBuf;

use anyhow::Result;
use ephapax::{Source, Task};

use crate::{options::Options, run::SingleRun, terminal::Status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Print one JSON report in place of the usual output
    #[arg(long)]
    json: bool,
    /// Save the run's source, limits, input and outcome in FILE, for --replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The expression. Declarations and `let`s may come before it
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
}

pub fn run(args: Args) -> Result<Status> {
    let source = Source::new("<eval>", args.expression).folder("");
    let argv = vec![source.name().into()];
    let run = SingleRun { options: args.options, json: args.json, record: args.record, task: Task::Main, argv };
    run.perform(|sandbox| sandbox.prepare_expression(source))
}
