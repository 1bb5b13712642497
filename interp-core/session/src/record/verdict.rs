//! Whether a replay agrees with its record.
//!
//! Two runs that both ended must be alike in all respects. But the clock or a user stops a run at a step that no
//! replay can find again, so such a run is only the start of one. It contradicts the other run if
//!
//! - what it printed, or the host calls that it made, are not the start of the other's; or
//! - the other ended on less fuel than this one had used without ending.
//!
//! Say a run timed out at fuel 900, having printed `ab`. A replay that prints `abc` and is still going at fuel 900 is
//! undecided. One that prints only `a` by then differs, and so does one that is refused, or finishes at fuel 20.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Ending, HostCall, Mismatch, Mismatches, Record, Text};
use crate::FailureKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ReplayVerdict {
    Same,
    /// One of the runs was interrupted, and nothing that they did until then differs.
    Undecided,
    Differs,
}

/// What [`Record::compare`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub verdict: ReplayVerdict,
    /// The verdict in words, with its caveats. Every host shows this same line.
    pub message: String,
    pub mismatches: Vec<Mismatch>,
}

impl Record {
    /// Compares the record with how a run of its [`replay_script`](Record::replay_script) ended, and with the host
    /// calls that this made.
    pub fn compare(&self, replay: &Ending, calls: &[HostCall]) -> Comparison {
        let plain = self.outcome.plain_dollars.then(|| [&self.outcome, replay].map(Ending::without_dollar_escapes));
        let (endings, calls) = (
            plain.as_ref().map_or([&self.outcome, replay], <[Ending; 2]>::each_ref),
            [&self.script.host.calls[..], calls],
        );
        let interrupted = endings.iter().any(|ending| ending.was_interrupted());
        let mut found = Mismatches::default();
        if interrupted {
            self.compare_starts(endings, calls, &mut found);
        } else {
            found.compare_endings(endings, self.is_from_this_release());
            found.compare("host calls", calls);
        }
        let (verdict, words) = match (found.0.is_empty(), interrupted) {
            (false, _) => (ReplayVerdict::Differs, "the outcome differs from the record"),
            (true, false) => (ReplayVerdict::Same, "the outcome is the same as recorded"),
            (true, true) => {
                (ReplayVerdict::Undecided, "undecided, since a run was interrupted; they agree as far as both went")
            }
        };
        let message = match self.is_from_this_release() {
            true => words.into(),
            false => format!("{words} (by release {}, so usage is not compared)", self.release.escape_debug()),
        };
        Comparison { verdict, message, mismatches: found.0 }
    }

    fn compare_starts(&self, endings: [&Ending; 2], calls: [&[HostCall]; 2], found: &mut Mismatches) {
        let ([recorded, replay], exact) = (endings, self.is_from_this_release());
        let reached_interruption = recorded.was_interrupted() && replay.failure_kind() == Some(FailureKind::Fuel);
        // A fuel of 0 is also what a run reports that was stopped from outside the evaluator, however far it had got.
        let covers_record = exact && recorded.fuel > 0;
        let may_lag = [recorded.was_interrupted(), replay.was_interrupted() || reached_interruption && !covers_record];

        let streams = [("stdout", endings.map(|it| &it.stdout.0[..])), ("stderr", endings.map(|it| &it.stderr.0[..]))];
        for (aspect, texts) in streams {
            found.compare(aspect, comparable(texts, may_lag).map(|text| Text(text.to_vec())));
        }
        // A run that lags may not have waited for a reply yet.
        let asked =
            |calls: &[HostCall]| calls.iter().map(|it| (it.function.clone(), it.args.clone())).collect::<Vec<_>>();
        found.compare("host calls", comparable(calls, may_lag).map(asked));

        // Another release counts fuel in its own way, so there only a wide gap is evidence.
        let ended_before = |ended: &Ending, going: &Ending| {
            !ended.was_interrupted() && ended.fuel.saturating_mul(if exact { 1 } else { 2 }) < going.fuel
        };
        let newly_refused = self.reached_run() && replay.failure_kind() == Some(FailureKind::Refused);
        if newly_refused || ended_before(recorded, replay) || !reached_interruption && ended_before(replay, recorded) {
            found.compare("error", endings.map(|ending| &ending.error));
        }
    }
}

/// Leaves out what one side has beyond the end of a side that may lag behind.
fn comparable<T>([a, b]: [&[T]; 2], may_lag: [bool; 2]) -> [&[T]; 2] {
    let length = |side: &[T], other: &[T], lags: bool| if lags { side.len().min(other.len()) } else { side.len() };
    [&a[..length(a, b, may_lag[1])], &b[..length(b, a, may_lag[0])]]
}
