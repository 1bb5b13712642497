//! Generated programs run every instruction and every built-in. With `--nocapture`, it prints how often.
//!
//! Only the checked build counts.

#![cfg(debug_assertions)]

use ephapax::Task;
use ephapax_runtime::{
    bytecode::{Builtin, Op},
    machine::Counts,
};
use ephapax_session::Goal;
use ephapax_tests::{direct::Direct, sample};

/// No run can reach `Unreachable`. `Halt` ends every run that succeeds, and stands outside the functions, where
/// nothing is counted.
const UNCOUNTED: [Op; 2] = [Op::Unreachable, Op::Halt];

/// Prints the counts, rarest first, and gives the names that have none.
fn report(title: &str, counts: impl Iterator<Item = (Option<u64>, &'static str)>) -> Vec<&'static str> {
    let mut counts: Vec<_> = counts.map(|(count, name)| (count.unwrap_or(0), name)).collect();
    counts.sort_unstable();
    let missed: Vec<_> = counts.iter().filter(|(count, _)| *count == 0).map(|(_, name)| *name).collect();
    let listed: Vec<_> = counts.iter().map(|(count, name)| format!("{name} {count}")).collect();
    println!("{title}: {} of {} ran\n  {}", counts.len() - missed.len(), counts.len(), listed.join(", "));
    missed
}

#[test]
fn every_instruction_and_builtin_runs() {
    let mut counts = Counts::default();
    for (index, (name, program)) in sample::programs(2500).enumerate() {
        // Only code for stepping has `Mark`.
        let goal = if index == 0 { Goal::Stepping } else { Goal::Function("main".into()) };
        let mut direct = Direct::open(&program.source(), goal).expect(&name);
        direct.run(Task::Main, program.limits(None).into(), None).expect(&name);
        direct.session.machine().add_counts(&mut counts);
    }
    let ops = Op::ALL.iter().filter(|op| !UNCOUNTED.contains(op));
    let ops = report("instructions", ops.map(|op| (counts.instructions.get(op).copied(), op.name())));
    let runs = Builtin::ALL.iter().map(|builtin| (counts.builtins.get(builtin).copied(), builtin.signature().name));
    let names = report("built-ins", runs);
    assert!(ops.is_empty() && names.is_empty(), "these never ran: {ops:?} {names:?}");
}
