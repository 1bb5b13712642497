//! Slow inputs pay for their time, and ordinary ones stay cheap. `host/benches/fuel` has the times themselves.

use std::time::Duration;

use ephapax::{FailureKind, Limits};

use crate::{roomy, sandboxes};

const PROGRAM: &str = r#"
fn parse(text: String): Bool = Option.is_some(String.parse_f64(text))
fn parse_json(text: String): Bool = Result.is_ok(Json.parse(text))
fn take_float(x: F64): Bool = true
type Small = { n: I32 }
fn take_record(r: Small): Bool = true
fn show_float(x: F64): I32 = String.len(show(x))
fn give_float(x: F64): F64 = x
fn split(length: I32): I32 = List.len(String.split(String.repeat("a", 100 * length), String.repeat("a", length)))
fn write(in_turn: Bool): () = print("a"); (if in_turn then IO.eprint("b") else print("b")); print("c")
fn floors(x: F64): F64 = F64.floor(F64.ceil(F64.floor(F64.ceil(F64.floor(F64.ceil(F64.floor(F64.ceil(x))))))))
fn look_up(size: I32, lookups: I32): I32 =
  let map = List.fold(List.range(0, size), Map.new(), fn(m, i) => Map.insert(m, i, i))
  List.count(List.range(0, lookups), fn(i) => Map.contains(map, i))
fn parse_for_ever(text: String): Bool = parse(text) && parse_for_ever(text)
"#;

/// Reading it takes about 30 µs in the sandbox, which is 750 units at 40 ns.
const NEAR_A_MIDPOINT: &str = "1.797693134862315807937289e308";

#[test]
fn slow_inputs_cost_more_and_the_same_on_every_backend() {
    let quoted = format!("\"{NEAR_A_MIDPOINT}\"");
    let in_unknown_field = format!(r#"{{"n": 1, "other": [{NEAR_A_MIDPOINT}]}}"#);
    let expectations = [
        ("parse", &*quoted, 1500..5000),
        ("parse", "\"0.30000000000000004\"", 1..100),
        ("parse", "\"0.00000000000000000000000000001\"", 1..120),
        ("parse", "\"3.14159265358979323846\"", 1..200),
        ("parse_json", &quoted, 1500..5000),
        ("parse_json", "\"1.5\"", 1..100),
        ("take_float", NEAR_A_MIDPOINT, 1500..5000),
        ("take_float", "1.5", 1..100),
        ("take_record", &in_unknown_field, 1500..5000),
        ("show_float", "2.5522785714355166e-308", 350..600),
        ("show_float", "0", 100..200),
        ("give_float", "2.5522785714355166e-308", 700..1000),
        ("give_float", "19.99", 100..200),
        ("split", "1000", 60_000..100_000),
        ("write", "true", 400..500),
        ("write", "false", 1..100),
    ];
    let mut figures = sandboxes().map(|sandbox| {
        let program = sandbox.compile(PROGRAM).unwrap();
        let fuel = |name: &str, args: &[&str]| {
            let args = args.iter().map(|&arg| arg.into()).collect();
            let outcome = program.instance().call_json(name, args).unwrap().outcome;
            assert_eq!(outcome.error, None, "{name}");
            outcome.usage.fuel
        };
        assert!(fuel("floors", &["1.5"]) >= fuel("give_float", &["1.5"]) + 8);
        let for_each_lookup = |size| (fuel("look_up", &[size, "1000"]) - fuel("look_up", &[size, "0"])) / 1000;
        assert!(for_each_lookup("100000") >= for_each_lookup("1000") + 2);
        expectations.clone().map(|(name, argument, expected)| {
            let used = fuel(name, &[argument]);
            assert!(expected.contains(&used), "{name}({argument}) used {used}");
            used
        })
    });
    let first = figures.next().unwrap();
    figures.for_each(|other| assert_eq!(other, first));
}

#[test]
fn a_loop_of_slow_calls_is_ended_by_the_evaluator_with_usage_and_a_trace() {
    for sandbox in sandboxes() {
        let mut instance = sandbox.limits(roomy()).compile(PROGRAM).unwrap().instance();
        assert!(instance.call::<bool>("parse", ("1",)).unwrap());
        let mut instance = instance.limits(Limits { time: Some(Duration::from_millis(200)), ..roomy() });
        let outcome = instance.call_json("parse_for_ever", vec![format!("\"{NEAR_A_MIDPOINT}\"")]).unwrap().outcome;
        let failure = outcome.error.unwrap();
        assert_eq!(failure.kind, FailureKind::Time);
        assert!(outcome.usage.fuel > 0 && failure.text.contains("parse_for_ever"), "{}", failure.text);
    }
}
