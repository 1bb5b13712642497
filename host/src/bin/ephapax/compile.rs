//! `ephapax compile`.

use std::path::PathBuf;

use anyhow::Result;
use ephapax::{Sandbox, Source, record::Recorder};

use crate::{
    options::LimitOptions,
    output_file::{Access, OutputFile},
    terminal::{Status, print, wants_colour, warn},
};

#[derive(clap::Args)]
pub struct Args {
    /// The program
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Where to write the module (`-` is stdout) [default: the program's name with `.wasm`]
    #[arg(short, long = "out", value_name = "OUT.wasm")]
    out: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(Args { file, out, limits }: Args) -> Result<Status> {
    let out = out.unwrap_or_else(|| file.with_extension("wasm"));
    let source = Source::read(&file)?;
    let output = (out.as_os_str() != "-").then(|| OutputFile::new("the module", &out, Access::Umask)).transpose()?;
    // It learns which files the program imports.
    let recorder = Recorder::default();
    let sandbox = Sandbox::new().limits(limits.get(false)).colour(wants_colour()).recorder(&recorder);
    let module = sandbox.standalone(source)?;
    warn(&module.warnings);
    match output {
        Some(output) => {
            output.ensure_apart_from(&recorder.source_names())?;
            output.write(&module.wasm)?;
        }
        None => print(&module.wasm)?,
    }
    Ok(Status::Success)
}
