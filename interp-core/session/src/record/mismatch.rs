//! How two runs of one script differ.

use alloc::{string::String, vec::Vec};
use core::fmt;

use serde::{Serialize, Serializer, ser::Error};
use serde_json::value::RawValue;

use super::Ending;

/// How many characters of each side a mismatch displays, and how many of them come before the first that differs.
const EXCERPT: usize = 160;
const LEAD: usize = 60;

/// One respect in which two runs differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    /// Such as `stdout` or `peak memory`.
    pub aspect: &'static str,
    /// Each side as JSON text.
    #[serde(serialize_with = "as_json")]
    pub sides: [String; 2],
}

fn as_json<S: Serializer>([first, second]: &[String; 2], serializer: S) -> Result<S::Ok, S::Error> {
    let raw = |side| serde_json::from_str::<&RawValue>(side).map_err(S::Error::custom);
    [raw(first)?, raw(second)?].serialize(serializer)
}

/// Collects the aspects in which two runs differ, in the order in which they are compared.
#[derive(Default)]
pub struct Mismatches(pub Vec<Mismatch>);

impl Mismatches {
    pub fn compare<T: PartialEq + Serialize>(&mut self, aspect: &'static str, sides: [T; 2]) {
        if sides[0] != sides[1] {
            self.0.push(Mismatch { aspect, sides: sides.map(|side| serde_json::to_string(&side).unwrap_or_default()) });
        }
    }

    /// `figures` adds fuel, memory and depth, which only runs of one release share.
    pub fn compare_endings(&mut self, endings: [&Ending; 2], figures: bool) {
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

impl Mismatch {
    /// The aspect, and under it each side by its name, from a little before they part.
    pub fn display<'a>(&'a self, names: [&'a str; 2]) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let sides = &self.sides;
            let same = sides[0].chars().zip(sides[1].chars()).take_while(|(a, b)| a == b).count();
            let (skipped, width) = (same.saturating_sub(LEAD), names[0].len().max(names[1].len()));
            writeln!(f, "  {}:", self.aspect)?;
            for (name, side) in names.iter().zip(sides) {
                let mut rest = side.chars().skip(skipped);
                let excerpt: String = rest.by_ref().take(EXCERPT).collect();
                let [before, after] = [skipped > 0, rest.next().is_some()].map(|cut| if cut { "…" } else { "" });
                writeln!(f, "    {name:width$}  {before}{excerpt}{after}")?;
            }
            Ok(())
        })
    }
}
