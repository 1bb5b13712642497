//! The reference evaluator is itself held against every case that it can run.

use std::{collections::BTreeSet, path::Path};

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

/// The cases that the reference may leave undecided, since they need more than [`STEPS`] or ask what it does not know.
/// It must follow every other case to its end. A line that is no longer needed fails the test too.
const UNDECIDED: &str = include_str!("undecided.txt");

/// Whether the reference followed the case to its end.
fn compare(case: &Case) -> bool {
    let (path, input) = (Path::new(case.source.name()), case.lines("stdin"));
    let argv = [vec![case.source.name().to_owned()], case.words("args")].concat();
    let job = Job { path, source: &std::fs::read(path).unwrap(), argv: &argv, input: &input, steps: STEPS };
    let prepared = Sandbox::new().backend(Backend::Native).limits(LIMITS).prepare(&case.source, "main");
    let instance = prepared.unwrap_or_else(|error| panic!("{} does not compile:\n{error}", case.name));
    let reference = reference::run(&job).unwrap_or_else(|| panic!("the reference refuses {}", case.name));
    let machine = instance.argv(argv).stdin(std::io::Cursor::new(input)).run().unwrap();
    assert_eq!(contradiction(&reference, &machine), None, "in {}", case.name);
    is_decided(&reference)
}

#[test]
fn the_reference_and_the_machine_agree_on_the_cases() {
    let mut cases = Vec::from_iter(["tests/cases", "examples"].into_iter().flat_map(|it| Case::in_folder(it).unwrap()));
    cases.retain(|case| case.call.is_none() && case.stated("refused").next().is_none());
    let undecided: BTreeSet<&str> =
        on_reference_stack(|| cases.iter().filter(|case| !compare(case)).map(|case| case.name.as_str()).collect());
    let pinned: BTreeSet<&str> = UNDECIDED.lines().collect();
    let (new, stale) = (&undecided - &pinned, &pinned - &undecided);
    assert!(
        new.is_empty() && stale.is_empty(),
        "undecided, but not in tests/tests/undecided.txt: {new:#?}\nlisted there, but decided or gone: {stale:#?}"
    );
}
