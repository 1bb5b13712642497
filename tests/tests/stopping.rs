//! Stops programs at every fuel value and at many memory limits. The checked build audits the heap after each run.

use ephapax::{FailureKind, Report, Task};
use ephapax_session::{Goal, Limits};
use ephapax_tests::{
    direct::{Direct, file},
    sample::{self, Complaint},
};

const FAILURES: &str = env!("CARGO_TARGET_TMPDIR");

/// A program that needs more fuel is stopped at each value up to this.
const MOST_FUEL: u64 = 1500;
/// Each stop of a session compiles its input again, so there are fewer.
const SESSION_FUEL: u64 = 400;
const ROOMY: Limits = Limits { depth: 1000, memory: 1 << 16, fuel: Some(MOST_FUEL), output: None };

fn require(holds: bool, kind: &str, details: impl FnOnce() -> String) -> Result<(), Complaint> {
    if holds { Ok(()) } else { Err(Complaint::new(kind, details())) }
}

fn kind(report: &Report) -> Option<FailureKind> {
    report.outcome.error.as_ref().map(|failure| failure.kind)
}

/// All that a program can tell of its own run.
fn observed(report: &Report) -> impl PartialEq + std::fmt::Debug {
    (&report.outcome.value, report.outcome.error.as_ref().map(|failure| &failure.message), &report.stdout)
}

#[test]
fn a_run_stops_cleanly_at_every_fuel_value() {
    sample::check_each(60, FAILURES, |_, source| {
        let whole = Direct::compile(source)?.run(Task::Main, ROOMY, None)?;
        let (needed, mut machine) = (whole.outcome.usage.fuel.min(MOST_FUEL), Direct::compile(source)?);
        for fuel in 0..needed {
            let stopped = machine.run(Task::Main, Limits { fuel: Some(fuel), ..ROOMY }, None)?;
            let details = || format!("with {fuel} of {needed} fuel: {stopped:?}");
            require(kind(&stopped) == Some(FailureKind::Fuel), "goes on without fuel", details)?;
            require(whole.stdout.starts_with(&stopped.stdout), "prints something else", details)?;
        }
        let last = machine.run(Task::Main, Limits { fuel: Some(needed), ..ROOMY }, None)?;
        require(last == whole, "failed runs leave a trace", || format!("{last:?}\n{whole:?}"))
    });
}

#[test]
fn a_run_stops_cleanly_at_every_memory_limit() {
    sample::check_each(60, FAILURES, |_, source| {
        let whole = Direct::compile(source)?.run(Task::Main, ROOMY, None)?;
        let mut machine = Direct::compile(source)?;
        for memory in (0..whole.outcome.usage.peak_memory.min(4096) + 16).step_by(8) {
            let limited = machine.run(Task::Main, Limits { memory, ..ROOMY }, None)?;
            let details = || format!("with {memory} bytes: {limited:?}\n{whole:?}");
            // The heap's own tables are counted even if they alone pass the limit, and then nothing runs.
            let usage = limited.outcome.usage;
            require(usage.peak_memory <= memory || usage.fuel == 0, "passes its limit", details)?;
            if matches!(kind(&limited), Some(FailureKind::Memory | FailureKind::Fuel)) {
                let (a, b) = (&whole.stdout, &limited.stdout);
                require(a.starts_with(b) || b.starts_with(a), "prints something else", details)?;
            } else if kind(&whole) != Some(FailureKind::Fuel) {
                require(observed(&limited) == observed(&whole), "depends on its limit", details)?;
            }
        }
        Ok(())
    });
}

#[test]
fn pausing_changes_nothing() {
    sample::check_each(300, FAILURES, |program, source| {
        let run = |slice| Direct::compile(source)?.run(Task::Main, program.limits(None).into(), slice);
        let (whole, sliced) = (run(None)?, run(Some(1))?);
        require(whole == sliced, "depends on its slices", || format!("{whole:?}\n{sliced:?}"))
    });
}

/// The session holds shared values, which each stopped input has begun to update.
#[test]
fn a_session_is_as_it_was_after_each_stop() {
    const KEPT: &str =
        r#"let kept = (List.repeat("in a cell " ++ show(1), 3), Map.insert(Map.new(), "a long key", [1]))"#;
    const INPUT: &str = r#"let changed = (List.push(kept.0, kept.0[0] ++ "!"), Map.update(kept.1, "a long key", [], fn(xs) => xs ++ xs))
let result = main()
(changed, result)"#;
    sample::check_each(4, FAILURES, |_, source| {
        // A session's memory limit is that of its first run.
        for (memory, fuels) in
            [(ROOMY.memory, 0..SESSION_FUEL)].into_iter().chain((8..24).map(|n| (n * 96, MOST_FUEL..MOST_FUEL + 1)))
        {
            let mut session = Direct::open("", Goal::Interactive)?;
            let mut run = |task, fuel| session.run(task, Limits { memory, fuel: Some(fuel), ..ROOMY }, None);
            let input = |text| Task::Input(file(text));
            require(kind(&run(Task::Declarations(file(source)), 0)?).is_none(), "is refused", String::new)?;
            run(input(KEPT), MOST_FUEL)?;
            let state = |report: Report| (report.outcome.value, report.outcome.interactive);
            let before = state(run(input("kept"), MOST_FUEL)?);
            for fuel in fuels {
                if kind(&run(input(INPUT), fuel)?).is_none() {
                    break;
                }
                let after = state(run(input("kept"), MOST_FUEL)?);
                let details = || format!("with {fuel} fuel and {memory} bytes: {before:?}\n{after:?}");
                require(before == after, "changes the session", details)?;
                require(kind(&run(input("changed"), 0)?) == Some(FailureKind::Refused), "leaves a name", details)?;
            }
        }
        Ok(())
    });
}
