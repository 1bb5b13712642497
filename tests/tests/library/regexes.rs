//! A `Regex` as a constant of a program, and under its limits.

use std::time::Duration;

use ephapax::{FailureKind, Limits, Program};

use crate::{roomy, sandboxes};

const RULES: &str = r#"
let CODE: Regex = Regex.of("\\b([A-Z]\\w+)-(\\d+)")
fn codes(text: String): [[String]] = Regex.captures_all(CODE, text)
fn has_word(text: String): Bool = Regex.is_match(Regex.of("\\w"), text)
fn count(pattern: String, part: String, times: I32): I32 = Regex.count(Regex.of(pattern), String.repeat(part, times))"#;

fn count(program: &Program, pattern: &str, part: &str, times: u32) -> ephapax::Report {
    let arguments = [serde_json::json!(pattern), part.into(), times.into()];
    program.instance().call_json("count", arguments.map(|it| it.to_string()).into()).unwrap()
}

#[test]
fn a_pattern_is_compiled_with_the_program_and_saved_with_it() {
    for sandbox in sandboxes() {
        let compiled = sandbox.compile(RULES).unwrap();
        for program in [sandbox.load(&compiled.save()).unwrap(), compiled] {
            // Enough calls for a snapshot to be taken.
            for _ in 0..15 {
                let found: Vec<Vec<String>> = program.call("codes", ("see Añ-12",)).unwrap();
                assert_eq!(found, [["Añ-12", "Añ", "12"]]);
            }
            let report = program.instance().call_json("has_word", vec!["\"é\"".into()]).unwrap();
            assert!(report.outcome.error.is_none() && report.outcome.usage.fuel < 200, "{report:?}");
        }
    }
}

#[test]
fn compiling_and_searching_cost_the_same_on_every_backend() {
    let programs: Vec<_> = sandboxes().map(|sandbox| sandbox.limits(roomy()).compile(RULES).unwrap()).collect();
    for pattern in [r"(?i)[\w&&\p{Latin}]+\b", "a[abé]{30}c", "(a|a)*c|b", "bé", "(a{1000}){1000}", "("] {
        let reports: Vec<_> = programs.iter().map(|program| count(program, pattern, "aaaaaaaaaaaabé", 100)).collect();
        assert!(reports.iter().all(|report| *report == reports[0]), "{pattern}: {reports:#?}");
    }
}

#[test]
fn a_search_that_would_take_hours_ends_at_the_time_limit() {
    for sandbox in sandboxes() {
        let limits = Limits { time: Some(Duration::from_millis(500)), ..Limits::generous() };
        let program = sandbox.limits(roomy()).compile(RULES).unwrap();
        for pattern in [".*[^A-Z]|[A-Z]", "(?:A?){5000}A{5000}B"] {
            let arguments = vec![format!("{pattern:?}"), "\"A\"".into(), "10000000".into()];
            let report = program.instance().limits(limits).call_json("count", arguments).unwrap();
            assert_eq!(report.outcome.error.map(|failure| failure.kind), Some(FailureKind::Time), "{pattern}");
        }
    }
}
