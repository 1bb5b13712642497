//! `--replay`.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use ephapax::{Report, record::Record};

use crate::{
    options::Options,
    terminal::{self, Status, conclude, eprint},
};

/// Prints what the run prints, and then whether it ended as recorded.
pub fn replay(path: &Path, options: &Options, json: bool) -> Result<Status> {
    let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let record = Record::from_json(&file).with_context(|| format!("cannot replay {}", path.display()))?;
    let run = record.replay(options.backend(), options.limits.get(json).time)?;
    let comparison = record.compare(&run);

    let [stdout, stderr] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if !json {
        terminal::print(&run.stdout)?;
        eprint(&stderr);
        if let Some(value) = run.outcome.value.as_deref().filter(|value| !matches!(*value, "()" | "Ok(())")) {
            terminal::print(format!("{value}\n").as_bytes())?;
        }
    }
    let status = conclude(&Report { outcome: run.outcome, stdout, stderr }, json)?;
    terminal::warn(&run.warnings);

    eprint(&format!("replay: {}\n", comparison.message));
    comparison.mismatches.iter().for_each(|mismatch| eprint(&mismatch.display(["recorded", "replayed"]).to_string()));
    Ok(if comparison.mismatches.is_empty() { status } else { Status::Internal })
}
