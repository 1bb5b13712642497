//! No ordinary loop is quadratic: ten times the size takes at most fifteen times the fuel.
//!
//! Each function `idiom_*` in `cases/growth` takes a size, and is one natural way to write a loop over a list, a map or a
//! string. As cases, those files check the results.

use ephapax::Task;
use ephapax_session::Limits;
use ephapax_tests::{case::is_full_run, direct::Direct};

const AMPLE: Limits = Limits { depth: 10_000_000, memory: 512 << 20, fuel: None, output: None };

fn check(source: &str, usual_size: u32) {
    let (source, _) = source.split_once("fn main").unwrap();
    let size = if is_full_run() { 20_000 } else { usual_size };
    let names = source.lines().filter_map(|line| line.strip_prefix("fn idiom_")?.split_once('(')).map(|it| it.0);
    let mut faults = Vec::new();
    for name in names {
        let run = |size, fuel| {
            let mut machine = Direct::compile(&format!("{source}fn main(): I32 = idiom_{name}({size})")).expect(name);
            machine.run(Task::Main, Limits { fuel, ..AMPLE }, None).expect(name)
        };
        let small = run(size, None).outcome;
        assert_eq!(small.error, None, "{name}");
        let large = run(10 * size, Some(15 * small.usage.fuel)).outcome;
        println!("{name}: {} and {} fuel", small.usage.fuel, large.usage.fuel);
        faults.extend(large.error.map(|failure| format!("{name}: {}", failure.message)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn loops_over_lists_grow_gently() {
    // Old versions must fill enough of the heap for sweeps to start at both sizes.
    check(include_str!("../cases/growth/lists.eph"), 6_000);
}

#[test]
fn loops_over_maps_grow_gently() {
    check(include_str!("../cases/growth/maps.eph"), 3_000);
}

#[test]
fn loops_over_strings_grow_gently() {
    check(include_str!("../cases/growth/strings.eph"), 3_000);
}

#[test]
fn loops_over_sets_grow_gently() {
    check(include_str!("../cases/growth/sets.eph"), 3_000);
}

/// At this rate, 200,000 versions fit in the default memory limit.
#[test]
fn a_version_of_a_map_takes_little_memory() {
    let (source, _) = include_str!("../cases/growth/maps.eph").split_once("fn main").unwrap();
    for name in ["history", "nested_scopes"] {
        let mut machine = Direct::compile(&format!("{source}fn main(): I32 = idiom_{name}(20000)")).expect(name);
        let outcome = machine.run(Task::Main, Limits { memory: 20_000 * 2_000, ..AMPLE }, None).expect(name).outcome;
        assert_eq!(outcome.error, None, "{name}");
    }
}
