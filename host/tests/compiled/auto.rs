//! The switch to compiled code: that it happens wherever it should, and that no report shows it.

use std::{
    thread,
    time::{Duration, Instant},
};

use ephapax::{Backend, Host, Instance, Limits, Report, Sandbox, backend::Schedule};

use super::{PAUSES_IN_LOOPS, TWICE};

fn sandbox(backend: Backend) -> Sandbox {
    Sandbox::new().backend(backend).limits(Limits::generous()).host(Host::new().function("twice", |n: i32| 2 * n))
}

fn prepare(backend: Backend, source: &str) -> Instance {
    sandbox(backend).prepare(format!("{TWICE}{source}").as_str(), "main").unwrap()
}

fn percent_compiled(instance: &mut Instance, report: &Report) -> u64 {
    100 * instance.compiled_fuel().unwrap() / report.outcome.usage.fuel
}

#[track_caller]
fn assert_above(share: u64, least: u64) {
    assert!(share > least, "only {share}% of the fuel was used in compiled code");
}

/// Checks a run against the evaluator's.
fn forced(source: &str, schedule: Schedule) -> (Instance, Report) {
    let mut instance = prepare(Backend::Forced(schedule), source);
    let report = instance.run().unwrap();
    assert_eq!(report, prepare(Backend::Native, source).run().unwrap(), "{schedule:?}");
    (instance, report)
}

/// The share of such a run's fuel that compiled code used.
fn switched(source: &str, schedule: Schedule) -> u64 {
    let (mut instance, report) = forced(source, schedule);
    percent_compiled(&mut instance, &report)
}

/// The compiler works on another thread, in its own time.
#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "nothing was compiled");
    }
}

const HOT: Schedule = Schedule::HotAt(2000);

const LOOPS: &str = "
fn cell(i: I32, j: I32, k: I32, sum: F64): F64 = if k == 0 then sum else cell(i, j, k - 1, sum * 0.5 + (i * j + k) as F64)
fn grid(n: I32): F64 =
  List.fold(List.range(0, n), 0.25, fn(sum, i) => List.fold(List.range(0, 3), sum + 1.0, fn(sum, j) => cell(i, j, n, sum)))
";

const FIB: &str = "fn fib(n: I32): I32 = if n < 2 then n else fib(n - 1) + fib(n - 2)\n";

#[test]
fn the_switch_may_fall_at_any_step() {
    let nested = format!("{LOOPS}{FIB}fn main(): (F64, I32, I32) = (grid(3), fib(5), 1 / (fib(1) - 1))");
    for source in [&nested, PAUSES_IN_LOOPS] {
        let fuel = prepare(Backend::Native, source).run().unwrap().outcome.usage.fuel;
        let compiled_from = |step| forced(source, Schedule::WholeAt(step)).0.compiled_fuel().unwrap();
        let compiled: Vec<u64> = (0..fuel).step_by(3).map(compiled_from).collect();
        assert!(compiled[0] > compiled[compiled.len() - 1], "{compiled:?}");
    }
}

#[test]
fn each_phase_of_a_run_is_compiled_as_it_gets_hot() {
    let source = format!("{LOOPS}{FIB}fn main(): () = {{ println(grid(150)); println(fib(22)); println(grid(100)) }}");
    assert_above(switched(&source, HOT), 60);
}

#[test]
fn closures_that_were_made_long_before_are_compiled() {
    let source = "
fn chain(n: I32): I32 -> I32 =
  if n == 0 then fn(x) => x + 1 else { let rest = chain(n - 1); if n % 2 == 0 then fn(x) => rest(x) % 1000 else fn(x) => rest(x + n) }
fn main(): I32 = { let f = chain(9); List.fold(List.range(0, 5000), 0, fn(x, _) => f(x)) }";
    assert_above(switched(source, HOT), 60);
}

#[test]
fn a_function_that_is_too_wide_calls_compiled_code() {
    let list = |item: &dyn Fn(usize) -> String, between| (0..200).map(item).collect::<Vec<_>>().join(between);
    let (params, numbers) = (list(&|i| format!("a{i}: I32"), ", "), list(&|i| i.to_string(), ", "));
    let turned = list(&|i| format!("a{}", (i + 1) % 200), ", ");
    let source = format!(
        "{FIB}fn wide(n: I32, {params}): I32 = if n == 0 then a0 else fib(15) + wide(n - 1, {turned})
fn main(): I32 = wide(20, {numbers})"
    );
    for schedule in [HOT, Schedule::WholeAt(0)] {
        assert_above(switched(&source, schedule), 80);
    }
}

const DEEP: &str = "
fn down(n: I32): I32 = if n == 0 then fib(22) else 1 + down(n - 1)
fn main(): I32 = down(30000)";

#[test]
fn deep_recursion_is_compiled_on_any_stack_that_the_evaluator_can_use() {
    let source = format!("{FIB}{DEEP}");
    for (stack, is_compiled) in [(96 << 10, false), (256 << 10, true), (2 << 20, true)] {
        let mut instances = [Backend::Wasm, Backend::Forced(HOT)].map(|backend| prepare(backend, &source));
        let run = || instances.each_mut().map(|instance| instance.run().unwrap());
        let small = thread::Builder::new().stack_size(stack);
        let [expected, report] = thread::scope(|scope| small.spawn_scoped(scope, run).unwrap().join().unwrap());
        assert_eq!(report, expected);
        if is_compiled {
            assert_above(percent_compiled(&mut instances[1], &report), 60);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_asynchronous_call_stays_compiled_across_its_slices() {
    let source = format!("{LOOPS}{FIB}fn main(): (F64, I32) = (grid(600), fib(28))");
    let [(_, expected), (mut instance, report)] = [Backend::Wasm, Backend::Forced(HOT)].map(|backend| {
        let mut instance = prepare(backend, &source);
        let call =
            tokio::spawn(async move { instance.call_async::<(f64, i32)>("main", ()).await.map(|it| (instance, it)) });
        let (instance, value) = futures_lite::future::block_on(call).unwrap().unwrap();
        let report = instance.last_call().clone();
        (instance, (value, report))
    });
    assert_eq!(report, expected);
    assert!(report.1.outcome.usage.fuel > 2_000_000);
    assert_above(percent_compiled(&mut instance, &report.1), 90);
}

#[test]
fn a_session_drops_the_code_of_an_input_that_failed() {
    let count =
        |step: &str| format!("fn count(n: I32, sum: I32): I32 = if n == 0 then sum else count(n - 1, sum {step})\n");
    let inputs = [
        FIB.to_owned(),
        "fib(18)".into(),
        count("+ 2") + "count(50000, 0) / (fib(1) - 1)",
        count("- 3") + "count(50000, 0) / (fib(2) - 0)",
        "count(50000, fib(20))".into(),
    ];
    let [mut evaluated, mut compiled] = [Backend::Wasm, Backend::Forced(HOT)].map(|it| sandbox(it).session().unwrap());
    for input in inputs {
        let (before, report) = (compiled.compiled_fuel().unwrap(), compiled.eval(&input).unwrap());
        assert_eq!(report, evaluated.eval(&input).unwrap());
        assert!(compiled.compiled_fuel().unwrap() - before >= report.outcome.usage.fuel / 2, "{input}");
    }
}

#[test]
fn the_default_compiles_a_long_run_and_not_a_short_one() {
    assert_eq!(Backend::default(), Backend::Auto);
    let run = |n: i32| {
        let mut instance = sandbox(Backend::Auto).prepare(FIB, "fib").unwrap();
        instance.call::<i32>("fib", (n,)).unwrap();
        instance.compiled_fuel().unwrap()
    };
    let mut sizes = 27..;
    eventually(|| run(sizes.next().unwrap()) > 0);
    assert_eq!(run(18), 0);
}

#[test]
fn short_calls_add_up_in_one_instance_and_over_fresh_ones() {
    let program = sandbox(Backend::Auto).compile(format!("{FIB}{LOOPS}").as_str()).unwrap();
    let mut lasting = sandbox(Backend::Auto).prepare(FIB, "fib").unwrap();
    eventually(|| {
        assert_eq!(lasting.call::<i32>("fib", (10,)).unwrap(), 55);
        lasting.compiled_fuel().unwrap() > 0
    });
    for name in ["fib", "grid"] {
        let mut first = None;
        eventually(|| {
            let mut fresh = program.instance();
            let report = fresh.call_json(name, vec!["12".into()]).unwrap();
            assert_eq!(first.get_or_insert_with(|| report.clone()), &report);
            percent_compiled(&mut fresh, &report) > 50
        });
    }
}
