//! How two runs of one script differ.

use std::fmt;

use serde::Serialize;

use super::{Ending, Record, Recording, Text};

/// How many characters of each side a mismatch displays, and how many of them come before the first that differs.
const EXCERPT: usize = 160;
const LEAD: usize = 60;

/// One respect in which two runs differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    /// Such as `stdout` or `peak memory`.
    pub aspect: &'static str,
    /// Each side as JSON.
    pub sides: [serde_json::Value; 2],
}

#[derive(Default)]
struct Mismatches(Vec<Mismatch>);

impl Mismatches {
    fn compare<T: PartialEq + Serialize>(&mut self, aspect: &'static str, sides: [T; 2]) {
        if sides[0] != sides[1] {
            self.0.push(Mismatch { aspect, sides: sides.map(|side| serde_json::to_value(side).unwrap_or_default()) });
        }
    }

    fn compare_endings(&mut self, endings: [&Ending; 2], figures: bool) {
        self.compare("value", endings.map(|ending| &ending.value));
        self.compare("result", endings.map(|ending| &ending.result));
        self.compare("stdout", endings.map(|ending| &ending.stdout));
        self.compare("stderr", endings.map(|ending| &ending.stderr));
        self.compare("error", endings.map(|ending| &ending.error));
        if figures {
            self.compare("fuel", endings.map(|ending| ending.fuel));
            self.compare("peak memory", endings.map(|ending| ending.peak_memory));
            self.compare("peak depth", endings.map(|ending| ending.peak_depth));
        }
    }
}

impl Recording {
    /// Compares all that can be observed of two runs.
    pub(crate) fn mismatches(&self, other: &Recording) -> Vec<Mismatch> {
        let (runs, mut found) = ([self, other], Mismatches::default());
        let failures = runs.map(|run| run.outcome.error.as_ref());
        found.compare_endings([&self.ending(), &other.ending()], true);
        found.compare("host calls", runs.map(|run| &run.script.host.calls));
        found.compare("warnings", runs.map(|run| &run.warnings));
        found.compare("diagnostics", failures.map(|failure| failure.map_or(&[][..], |failure| &failure.diagnostics)));
        found.compare("trace", failures.map(|failure| failure.map_or(&[][..], |failure| &failure.trace)));
        if found.0.is_empty() {
            found.compare("error text", failures.map(|failure| failure.map(|failure| &failure.text)));
        }
        found.0
    }
}

impl Record {
    /// Compares the recorded outcome with that of a replay. Figures of fuel, memory and depth count only if this
    /// release made the record. Of a run that was interrupted, only the output that both runs reached counts.
    pub fn mismatches(&self, replay: &Recording) -> Vec<Mismatch> {
        let (endings, mut found) = ([&self.outcome, &replay.ending()], Mismatches::default());
        if endings.iter().any(|ending| ending.was_interrupted()) {
            found.compare("stdout", common_length(endings.map(|ending| &ending.stdout)));
            found.compare("stderr", common_length(endings.map(|ending| &ending.stderr)));
        } else {
            found.compare_endings(endings, self.is_from_this_release());
            found.compare("host calls", [&self.script.host.calls, &replay.script.host.calls]);
        }
        found.0
    }
}

fn common_length(texts: [&Text; 2]) -> [Text; 2] {
    let length = texts[0].0.len().min(texts[1].0.len());
    texts.map(|text| Text(text.0[..length].to_vec()))
}

impl Mismatch {
    /// The aspect, and under it each side by its name, from a little before they part.
    pub fn display<'a>(&'a self, names: [&'a str; 2]) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let sides = self.sides.each_ref().map(|side| side.to_string());
            let same = sides[0].chars().zip(sides[1].chars()).take_while(|(a, b)| a == b).count();
            let (skipped, width) = (same.saturating_sub(LEAD), names[0].len().max(names[1].len()));
            writeln!(f, "  {}:", self.aspect)?;
            for (name, side) in names.iter().zip(&sides) {
                let mut rest = side.chars().skip(skipped);
                let excerpt: String = rest.by_ref().take(EXCERPT).collect();
                let [before, after] = [skipped > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
                writeln!(f, "    {name:width$}  {before}{excerpt}{after}")?;
            }
            Ok(())
        })
    }
}
