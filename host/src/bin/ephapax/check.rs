//! `ephapax check`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ephapax::{Report, Sandbox, Source};

use crate::{
    options::Options,
    terminal::{Status, conclude, explain, warn},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Print one JSON report for each file; warnings still go to stderr
    #[arg(long)]
    json: bool,
    /// The programs to check
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let sandbox = args.options.sandbox(args.json);
    let statuses =
        args.files.iter().map(|file| check(&sandbox, file, args.json).unwrap_or_else(|error| explain(&error)));
    Ok(statuses.fold(Status::Success, Status::max))
}

fn check(sandbox: &Sandbox, file: &Path, json: bool) -> Result<Status> {
    let report = match sandbox.check(Source::read(file)?) {
        Ok(warnings) => {
            warn(&warnings);
            Report::default()
        }
        Err(error) => error.into_failure()?.into(),
    };
    Ok(conclude(&report, json)?)
}
