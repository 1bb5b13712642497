//! Generated programs, held against the reference evaluator and run on every backend.

use ephapax::{
    Sandbox, Task,
    generate::Generated,
    parity::{Parity, Verdict},
};
use ephapax_session::{Goal, Limits};
use ephapax_tests::{
    direct::{Direct, Fault, file},
    oracle::{contradiction, hit_a_limit, is_decided},
    reference::{Run, Stop},
    sample::{self, Complaint, reference_run},
};

const FAILURES: &str = env!("CARGO_TARGET_TMPDIR");

/// Far more than any program needs that the reference follows to its end.
const AMPLE: Limits = Limits { depth: 100_000, memory: 64 << 20, fuel: Some(50_000_000), output: None };

fn overflows(reference: &Run) -> bool {
    matches!(&reference.ending, Err(Stop::Trap(message)) if message == "Integer overflow")
}

#[test]
fn the_machine_agrees_with_the_reference() {
    let (mut programs, mut decided, mut ended_well, mut overflowed, mut wrapped) = (0, 0, 0, 0, 0);
    sample::check_each(2000, FAILURES, |program, source| {
        let mut machine = Direct::compile(source)?;
        let reference = reference_run(source).expect("the checker has accepted it");
        let mut report = machine.run(Task::Main, program.limits(None).into(), None)?;
        if hit_a_limit(&report) && is_decided(&reference) && contradiction(&reference, &report).is_none() {
            report = Direct::compile(source)?.run(Task::Main, AMPLE, None)?;
            if hit_a_limit(&report) {
                return Err(Complaint::new("does not end", format!("{:?}", report.outcome.error)));
            }
        }
        (programs, decided) = (programs + 1, decided + u64::from(is_decided(&reference)));
        ended_well += u64::from(reference.ending.is_ok());
        overflowed += u64::from(overflows(&reference));
        let unmarked = source.contains("@wrapping").then(|| reference_run(&source.replace("@wrapping", ""))).flatten();
        wrapped += u64::from(!overflows(&reference) && unmarked.as_ref().is_some_and(overflows));
        contradiction(&reference, &report).map_or(Ok(()), |how| Err(Complaint::new("contradicts the reference", how)))
    });
    println!("the reference followed {decided} of {programs} programs to their end");
    println!("{ended_well} ended well, {overflowed} in an overflow, and {wrapped} needed their `@wrapping`");
    assert!(decided * 10 > programs * 9 && ended_well * 4 > programs * 3);
    assert!(overflowed * 100 > programs && wrapped * 100 > programs);
}

/// A program is lowered differently for stepping, for a library, and piece by piece for a session.
#[test]
fn every_way_of_compiling_agrees_with_the_reference() {
    sample::check_each(300, FAILURES, |_, source| {
        let mut session = Direct::open("", Goal::Interactive)?;
        session.run(Task::Declarations(file(source)), AMPLE, None)?;
        // What a failed input lowered is forgotten, and lowered again.
        session.run(Task::Input(file("main()")), Limits { fuel: Some(20), ..AMPLE }, None)?;
        let ways = [
            ("stepping", Direct::open(source, Goal::Stepping)?, Task::Main),
            ("an exported library", Direct::open(source, Goal::Library)?.reloaded()?, Task::Main),
            ("a session", session, Task::Input(file("main()"))),
        ];
        let mut reference = reference_run(source).expect("the checker has accepted it");
        // An input is a call too.
        reference.peak_depth += 1;
        for (way, mut machine, task) in ways {
            let report = machine.run(task, Limits { fuel: Some(50_000), ..AMPLE }, None)?;
            if let Some(how) = contradiction(&reference, &report) {
                return Err(Complaint::new(&format!("contradicts the reference in {way}"), how));
            }
        }
        Ok(())
    });
}

#[test]
fn the_backends_agree() {
    let parity = Parity::new(Sandbox::new()).bisects(false);
    sample::check_each(150, FAILURES, |program, source| {
        match parity.clone().limits(program.limits(None)).check(Generated::trial(source)) {
            Ok(Verdict::Agree(_)) => Ok(()),
            Ok(verdict) => Err(Complaint::new("the backends differ", verdict.to_string())),
            Err(error) => Err(Complaint::new("a backend failed", error.to_string())),
        }
    });
}

#[test]
fn each_breach_of_ownership_is_refused() {
    let mut breaches = 0;
    for (name, program) in sample::programs(500) {
        // Ownership is not checked in code that a `panic` makes unreachable.
        for source in program.breaches().filter(|source| !source.contains("panic")) {
            let fault = Direct::compile(&source).err();
            let refused = matches!(&fault, Some(Fault::Refused { text, .. }) if text.contains("error[E00"));
            assert!(refused, "a change to {name} gave {fault:?}:\n{source}");
            breaches += 1;
        }
    }
    assert!(breaches > 100, "only {breaches} breaches were tried");
}

#[test]
fn a_seed_and_an_index_decide_the_program() {
    let source = |seed, index| Generated::new(seed, index).source();
    assert_eq!(source(3, 4), source(3, 4));
    assert_ne!(source(3, 4), source(4, 3));
    assert_ne!(source(3, 4), source(3, 5));
}

#[test]
fn shrinking_keeps_the_failure_and_little_else() {
    let fails = |source: &str| source.contains("List.push") && Direct::compile(source).is_ok();
    let mut programs = (0..).map(|index| Generated::new(1, index));
    let large = programs.find(|program| program.source().len() > 4000 && fails(&program.source())).expect("one does");
    let small = large.shrink(fails).source();
    assert!(fails(&small) && small.len() < 1000, "{small}");
}
