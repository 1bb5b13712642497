//! Finds the step at which two backends part, by stopping both with less and less fuel.

use std::time::Duration;

use ephapax_session::TraceLine;

use super::Parting;
use crate::{
    Backend, FailureKind,
    record::{Recording, RunScript, Script},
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
        let [first, second] = [0, 1].map(|side| State::at(fuel, &runs[side].script, backends[side], time));
        let (first, second) = (first?, second?);
        if first.is_like(&second) {
            (least, parting.after) = (fuel + 1, innermost(&first.run));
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
        (&self.run.outcome, &self.run.stdout, &self.run.stderr)
            == (&other.run.outcome, &other.run.stdout, &other.run.stderr)
            && self.digest.zip(other.digest).is_none_or(|(a, b)| a == b)
    }
}

fn innermost(run: &Recording) -> Option<TraceLine> {
    run.outcome.error.as_ref()?.trace.first().cloned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        parity::Difference,
        record::{Host, HostCall, HostReply, Source, Text},
    };

    const PROGRAM: &str = r#"extern "host" { fn ask(): I32 }
fn before(n: I32): I32 = if n == 0 then 0 else 1 + before(n - 1)
fn between(n: I32, sum: I32): I32 = if n == 0 then sum else between(n - 1, sum + n)
fn after(n: I32): I32 = if n == 0 then 0 else 1 + after(n - 1)
fn main(): I32 = before(50) + between(50, ask()) + after(50)"#;

    /// Different answers of the host stand in for a backend that is wrong.
    fn run(answer: &str) -> Recording {
        let ask =
            ephapax_session::HostFunction { name: "ask".into(), signature: "fn() -> I32".into(), doc: String::new() };
        let call = HostCall { function: "ask".into(), args: "[]".into(), reply: HostReply::Result(answer.into()) };
        let script = Script {
            source: Source { name: "main.eph".into(), text: Text(PROGRAM.into()) },
            host: Host { functions: vec![ask], types: Vec::new(), calls: vec![call] },
            ..Script::default()
        };
        script.replay(Backend::Native, None).unwrap()
    }

    #[test]
    fn it_finds_a_wrong_register_long_before_that_shows() {
        let (runs, backends) = ([run("1"), run("2")], [Backend::Native; 2]);
        let parting = find_parting(&runs, backends, None);
        assert!(parting.as_ref().is_some_and(|parting| parting.fuel * 2 < runs[0].outcome.usage.fuel), "{parting:?}");
        let text = Difference { mismatches: runs[0].mismatches(&runs[1]), backends, runs, parting }.to_string();
        assert!(text.contains("  value:\n    native  \"1376\"\n    native  \"1377\"\n"), "{text}");
        assert!(text.contains("last alike at main.eph:2:") && !text.contains("main.eph:4:"), "{text}");
    }
}
