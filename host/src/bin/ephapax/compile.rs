//! `ephapax compile`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use ephapax::{Sandbox, Source};

use crate::{
    options::LimitOptions,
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
    ensure!(
        fs::canonicalize(&out).ok() != Some(fs::canonicalize(&file).unwrap_or(file)),
        "that would overwrite the program"
    );
    let module = Sandbox::new().limits(limits.get(false)).colour(wants_colour()).standalone(source)?;
    warn(&module.warnings);
    if out.as_os_str() == "-" {
        print(&module.wasm)?;
    } else {
        fs::write(&out, module.wasm).with_context(|| format!("cannot write {}", out.display()))?;
    }
    Ok(Status::Success)
}
