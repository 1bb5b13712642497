//! The reference evaluator is itself held against every case that it can run.

use std::path::Path;

use ephapax::{Backend, Limits, Sandbox};
use ephapax_tests::{
    case::Case,
    oracle::{contradiction, is_decided},
    reference::{self, Job},
    sample::on_reference_stack,
};

/// A case that needs more is compared as far as the reference gets.
const STEPS: usize = 300_000;
const LIMITS: Limits =
    Limits { depth: 1_000_000, memory: 64 << 20, fuel: Some(5_000_000), output: Some(1 << 20), time: None };

/// Whether the reference followed the case to its end.
fn compare(case: &Case) -> bool {
    let (path, input) = (Path::new(case.source.name()), case.lines("stdin"));
    let argv = [vec![case.source.name().to_owned()], case.words("args")].concat();
    let job = Job { path, source: &std::fs::read(path).unwrap(), argv: &argv, input: &input, steps: STEPS };
    let Some(reference) = reference::run(&job) else { return false };
    let Ok(instance) = Sandbox::new().backend(Backend::Native).limits(LIMITS).prepare(&case.source, "main") else {
        return false;
    };
    let machine = instance.argv(argv).stdin(std::io::Cursor::new(input)).run().unwrap();
    assert_eq!(contradiction(&reference, &machine), None, "in {}", case.name);
    is_decided(&reference)
}

#[test]
fn the_reference_and_the_machine_agree_on_the_cases() {
    let mut cases = Vec::from_iter(["tests/cases", "examples"].into_iter().flat_map(|it| Case::in_folder(it).unwrap()));
    cases.retain(|case| case.call.is_none() && case.stated("refused").next().is_none());
    let decided = on_reference_stack(|| cases.iter().filter(|case| compare(case)).count());
    println!("the reference followed {decided} of {} cases to their end", cases.len());
    assert!(decided * 2 > cases.len());
}
