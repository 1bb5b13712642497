//! Finds the step at which two backends part, by stopping both with less and less fuel.

use std::time::Duration;

use interp_core::session::TraceLine;

use super::Parting;
use crate::{
    Backend, FailureKind,
    record::{Recording, Script},
};

/// The runs must differ.
pub fn find_parting(runs: &[Recording; 2], backends: [Backend; 2], time: Option<Duration>) -> Option<Parting> {
    if runs.iter().any(|run| run.outcome.status() == "refused") {
        return None;
    }
    let end = runs[0].outcome.usage.fuel.max(runs[1].outcome.usage.fuel);
    let mut parting = Parting { fuel: end, after: None, at: runs.each_ref().map(innermost) };
    // They are alike with any fuel below this, as far as was tried.
    let mut least = 0;
    while least < parting.fuel {
        let fuel = least + (parting.fuel - least) / 2;
        let [first, second] = backends.map(|backend| State::at(fuel, &runs[0].script, backend, time));
        let (first, second) = (first?, second?);
        if first.is_like(&second) {
            (least, parting.after) = (fuel + 1, innermost(&first.run).or(parting.after));
        } else {
            (parting.fuel, parting.at) = (fuel, [innermost(&first.run), innermost(&second.run)]);
        }
    }
    Some(parting)
}

/// A machine that was stopped.
struct State {
    run: Recording,
    digest: Option<u64>,
}

impl State {
    fn at(fuel: u64, script: &Script, backend: Backend, time: Option<Duration>) -> Option<State> {
        let mut limited = script.clone();
        limited.limits.fuel = Some(fuel);
        let run = limited.replay(backend, time).ok().filter(|run| !run.was_interrupted())?;
        let stopped = run.failure_kind() == Some(FailureKind::Fuel);
        Some(State { digest: if stopped { script.digest_at(fuel, backend, time).ok()? } else { None }, run })
    }

    fn is_like(&self, other: &State) -> bool {
        self.run.mismatches(&other.run).is_empty() && self.digest.zip(other.digest).is_none_or(|(a, b)| a == b)
    }
}

fn innermost(run: &Recording) -> Option<TraceLine> {
    run.outcome.error.as_ref()?.trace.first().cloned()
}
