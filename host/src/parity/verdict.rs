//! What a comparison found.

use std::fmt;

use ephapax_session::TraceLine;
use serde::Serialize;

use crate::{
    Backend,
    record::{Mismatch, Recording},
};

#[derive(Clone, Debug)]
pub enum Verdict {
    /// Every backend gave this run. It may be a refusal, or end in a runtime error.
    Agree(Box<Recording>),
    /// This backend ran out of time, which happens at no fixed step.
    Undecided(Backend),
    Differ(Box<Difference>),
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub backends: [Backend; 2],
    pub runs: [Recording; 2],
    pub mismatches: Vec<Mismatch>,
    /// Missing if a side never ran, or if the search was not made or ran out of time.
    pub parting: Option<Parting>,
}

/// The first step at which two machines differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Parting {
    /// The least fuel after which they do.
    pub fuel: u64,
    /// Where both stood with less, unless they had not begun or were showing their value.
    pub after: Option<TraceLine>,
    /// Where each stands then, unless it has ended.
    pub at: [Option<TraceLine>; 2],
}

impl Verdict {
    pub fn agrees(&self) -> bool {
        matches!(self, Verdict::Agree(_))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Agree(_) => writeln!(f, "the backends agree"),
            Verdict::Undecided(backend) => writeln!(f, "undecided: {backend} ran out of time"),
            Verdict::Differ(difference) => difference.fmt(f),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.backends.map(Backend::name);
        writeln!(f, "{} and {} differ", names[0], names[1])?;
        self.mismatches.iter().try_for_each(|mismatch| mismatch.display(names).fmt(f))?;
        let Some(Parting { fuel, after, at }) = &self.parting else { return Ok(()) };
        let place = |line: &Option<TraceLine>, otherwise: &str| {
            line.as_ref().map_or(otherwise.to_owned(), |TraceLine { function, place, .. }| {
                format!("{}:{}:{} in {function}", place.file, place.line, place.column)
            })
        };
        writeln!(f, "  the machines first differ at fuel {fuel}:")?;
        writeln!(f, "    last alike at {}", place(after, if *fuel == 0 { "the start" } else { "the end of the run" }))?;
        names
            .iter()
            .zip(at)
            .try_for_each(|(name, line)| writeln!(f, "    {name} is then at {}", place(line, "its end")))
    }
}
