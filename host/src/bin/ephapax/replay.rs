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
    let mismatches = record.mismatches(&run);
    let undecided = run.was_interrupted() || record.outcome.was_interrupted();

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

    if !mismatches.is_empty() {
        eprint("replay: the outcome differs from the record\n");
        mismatches.iter().for_each(|mismatch| eprint(&mismatch.display(["recorded", "replayed"]).to_string()));
        return Ok(Status::Internal);
    }
    eprint(&if undecided {
        "replay: undecided, since a run was interrupted; their output matches as far as both went\n".to_owned()
    } else if record.is_from_this_release() {
        "replay: the outcome is the same as recorded\n".to_owned()
    } else {
        let release = record.release.escape_debug();
        format!("replay: the outcome is the same as recorded (by release {release}, so usage is not compared)\n")
    });
    Ok(status)
}
