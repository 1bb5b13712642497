//! `ephapax describe`.

use std::path::PathBuf;

use anyhow::Result;
use ephapax::Source;

use crate::{
    options::Options,
    terminal::{self, Status, conclude},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// The program to describe
    file: PathBuf,
}

pub fn run(args: Args) -> Result<Status> {
    match args.options.sandbox(false).describe(Source::read(&args.file)?) {
        Ok(description) => terminal::print((serde_json::to_string_pretty(&description)? + "\n").as_bytes())?,
        Err(error) => return Ok(conclude(&error.into_failure()?.into(), false)?),
    }
    Ok(Status::Success)
}
