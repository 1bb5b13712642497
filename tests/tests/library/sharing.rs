//! What the calls of a program share, and that none can tell which came before it.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering::Relaxed},
    },
};

use ephapax::{FailureKind, Host, Instance, Limits, Report};

use crate::sandboxes;

const TABLES: &str = r#"
let NAMES: [String] = List.init(20000, fn(i) => "customer number " ++ to_string(i))
let INDEX: Map<String, I32> = Map.from_entries(List.init(20000, fn(i) => (NAMES[i], i)))
let PAIR: ([String], [String]) = (NAMES, NAMES)
let SHOUT: String -> String = { let end = NAMES[7]; fn(text) => text ++ end }
let GREETING: String = { print("computed"); NAMES[1] ++ "!" }
let BROKEN: I32 = 1 / (List.len(NAMES) - 20000)
let ARGUMENTS: I32 = List.len(Argv.args())
fn name(i: I32): String = PAIR.1[i]
fn index(i: I32): I32 = Map.get_or(INDEX, NAMES[i], -1)
fn edit(i: I32): String = List.set(NAMES, i, "changed")[i] ++ SHOUT("") ++ to_string(Map.len(Map.remove(INDEX, NAMES[i])))
fn greet(i: I32): String = GREETING
fn broken(i: I32): I32 = BROKEN
fn arguments(i: I32): I32 = ARGUMENTS
fn hoard(i: I32): I32 = List.len(List.init(i * 1000, fn(n) => NAMES[n % 100] ++ "?"))
fn trap(i: I32): I32 = List.len(List.map(NAMES, fn(name) => if name == NAMES[i] then panic(name) else name))
"#;

fn report(instance: &mut Instance, name: &str, argument: i32) -> Report {
    instance.call_json(name, vec![argument.to_string()]).unwrap()
}

#[test]
fn a_call_pays_nothing_for_the_constants_that_it_reads() {
    for sandbox in sandboxes() {
        let program = sandbox.compile(TABLES).unwrap();
        let tight = Limits { memory: 4096, fuel: Some(200), time: crate::PATIENCE, ..Limits::default() };
        assert_eq!(program.instance().limits(tight).call::<i32>("index", (19_999,)).unwrap(), 19_999);
        assert_eq!(program.call::<String>("edit", (5,)).unwrap(), "changedcustomer number 719999");
        assert_eq!(program.call::<String>("name", (5,)).unwrap(), "customer number 5");
        let larger = Limits { memory: 100 << 20, ..tight };
        let mut instance = program.instance();
        assert_eq!(instance.call::<i32>("index", (3,)).unwrap(), 3);
        assert_eq!(instance.limits(larger).call::<i32>("index", (4,)).unwrap(), 4);
    }
}

#[test]
fn a_constant_with_an_effect_or_an_error_is_left_to_each_call() {
    for sandbox in sandboxes() {
        let program = sandbox.compile(TABLES).unwrap();
        let mut instance = program.instance();
        assert_eq!(report(&mut instance, "greet", 0).stdout, "computed");
        assert_eq!(report(&mut instance, "greet", 0).stdout, "");
        instance.forget();
        assert_eq!(report(&mut instance, "greet", 0).stdout, "computed");
        assert_eq!(program.instance().argv(["rules", "a", "b"]).call::<i32>("arguments", (0,)).unwrap(), 2);
        let failure = report(&mut instance, "broken", 0).outcome.error.unwrap();
        assert_eq!((failure.message.as_str(), failure.trace[0].place.line), ("Division by zero", 7));

        let counter = Arc::new(AtomicI32::new(0));
        let host = Host::new().function("next", move || counter.fetch_add(1, Relaxed));
        let source = r#"extern "host" { fn next(): I32 }  let ID: I32 = next()
                        let LINE: String = IO.read_all()
                        fn id(): String = to_string(ID) ++ LINE"#;
        let program = sandbox.host(host).compile(source).unwrap();
        for (expected, input) in [("0a", "a"), ("1b", "b")] {
            assert_eq!(program.instance().stdin(input.as_bytes()).call::<String>("id", ()).unwrap(), expected);
        }
    }
}

#[test]
fn a_constant_that_passes_a_limit_fails_only_the_calls_that_use_it() {
    let source = "fn spin(n: I32): I32 = spin(n)
let HUGE: [I32] = List.repeat(1, 100000000)
let SMALL: [I32] = List.range(0, 9000)
let NEVER: I32 = spin(0)
let LAST: [I32] = List.range(0, 9000)
fn pick(n: I32): I32 = if n == 0 then HUGE[0] else if n == 1 then SMALL[8] else if n == 2 then NEVER else LAST[n] + SMALL[n]";
    for sandbox in sandboxes() {
        let limits = Limits { memory: 1 << 20, fuel: Some(1_000_000), ..crate::roomy() };
        let program = sandbox.limits(limits).compile(source).unwrap();
        let pick = |n: i32| program.call::<i32>("pick", (n,)).map_err(|error| error.kind().unwrap());
        assert_eq!([0, 1, 2].map(pick), [Err(FailureKind::Memory), Ok(8), Err(FailureKind::Fuel)]);
        assert!(report(&mut program.instance(), "pick", 3).outcome.usage.fuel < 200);
    }
}

#[test]
fn a_report_is_the_same_whatever_came_before_it_and_on_every_backend() {
    let names = ["name", "index", "edit", "greet", "broken", "hoard", "trap"];
    let mut first = BTreeMap::new();
    for sandbox in sandboxes() {
        let program = sandbox.compile(TABLES).unwrap();
        let (mut random, mut shared) = (fastrand::Rng::with_seed(15), program.instance());
        for _ in 0..80 {
            let (name, argument) = (names[random.usize(..names.len())], [1, 30][random.usize(..2)]);
            shared.forget();
            for report in [report(&mut shared, name, argument), report(&mut program.instance(), name, argument)] {
                assert_eq!(*first.entry((name, argument)).or_insert_with(|| report.clone()), report, "{name}");
            }
        }
    }
}

const PRICES: &str = "
fn cost(sku: String, prices: Map<String, [I64]>, tax: I64): I64 = Map.get_or(prices, sku, [0])[0] + tax
fn spoil(prices: Map<String, [I64]>): I32 = Map.len(Map.insert(prices, \"new\", []))";

#[test]
fn data_is_given_once_and_costs_a_call_nothing() {
    let prices = |count: i64| (0..count).map(|n| (format!("article-{n}"), vec![n])).collect::<BTreeMap<_, _>>();
    for sandbox in sandboxes() {
        let plain = sandbox.compile(PRICES).unwrap();
        let program = plain.with_data("cost", (prices(10_000), 1)).unwrap().with_data("spoil", (prices(2),)).unwrap();
        let mut instance = program.instance();
        assert_eq!(instance.call::<i64>("cost", ("article-9999",)).unwrap(), 10_000);
        let usage = instance.last_call().outcome.usage;
        assert!(usage.fuel < 200 && usage.peak_memory < 4096, "{usage:?}");
        assert_eq!([(); 2].map(|()| instance.call::<i32>("spoil", ()).unwrap()), [3, 3]);

        let replaced = program.with_json_data("cost", vec!["5".into()]).unwrap();
        assert_eq!(replaced.call::<i64>("cost", ("article-1", prices(2))).unwrap(), 6);
        assert_eq!(replaced.call::<i32>("spoil", ()).unwrap(), 3);
        assert_eq!(plain.call::<i64>("cost", ("article-1", prices(2), 0)).unwrap(), 1);
    }
}

#[test]
fn data_that_does_not_fit_is_refused_when_it_is_given() {
    for sandbox in sandboxes() {
        let program = sandbox.limits(Limits { memory: 1 << 16, ..crate::roomy() }).compile(PRICES).unwrap();
        let give = |name: &str, data: &[&str]| {
            let data = data.iter().map(|&json| json.into()).collect();
            program.with_json_data(name, data).unwrap_err().to_string()
        };
        assert!(give("cost", &[r#"{"tea": ["free"]}"#, "1"]).contains("argument 2"));
        assert!(give("spoil", &["{}", "{}"]).contains("`spoil` takes 1 argument, and got 2"));
        assert!(give("missing", &["1"]).contains("no function `missing`"));
        assert!(give("spoil", &[&format!(r#"{{"tea": {:?}}}"#, vec![1; 100_000])]).contains("memory limit exceeded"));
    }
}
