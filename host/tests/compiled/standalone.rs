//! Standalone modules.

use std::time::Duration;

use ephapax::{Backend, Delivery, Limits, Sandbox, Task};
use wasmtime::Caller;

use crate::wasi::{self, Ending, World};

fn module(source: &str, limits: Limits) -> Vec<u8> {
    Sandbox::new().backend(Backend::Native).limits(limits).standalone(source).unwrap().wasm
}

/// How a module ends, which must be how the evaluator's run does.
fn as_under_run(source: &str, argv: &[&str], input: &'static str) -> Ending {
    let sandbox = Sandbox::new().backend(Backend::Native).limits(Limits::generous());
    let mut instance = sandbox.prepare(source, "main").unwrap().argv(argv.iter().copied()).stdin(input.as_bytes());
    let report = instance.execute(Task::Main, Delivery::Print).unwrap();
    let status = report.outcome.exit_status().into();
    let stderr = report.stderr + &report.outcome.error.map(|failure| failure.text).unwrap_or_default();
    let ending = wasi::run(&module(source, Limits::generous()), argv, input, |_| {});
    assert_eq!(ending, Ending { stdout: report.stdout, stderr, status });
    ending
}

#[test]
fn arguments_input_and_the_value_of_main() {
    let source =
        "fn main(): ([String], [String], F64) = { IO.eprintln(1); (Argv.args(), String.words(IO.read_all()), 0.1) }";
    let ending = as_under_run(source, &["p", "é", ""], "some words\nto read");
    assert_eq!(ending.stdout, "([\"é\", \"\"], [\"some\", \"words\", \"to\", \"read\"], 0.1)\n");
}

#[test]
fn depth_reaches_the_limit_and_the_trace_is_the_same() {
    let source = "
fn sum(n: I32): I64 = if n == 0 then 0 else (n as I64) + sum(n - 1)
fn main(): () = List.each([300000, 2000000], fn(n) => println(sum(n)))";
    let ending = as_under_run(source, &["p"], "");
    assert_eq!((&*ending.stdout, ending.status), ("45000150000\n", 1));
    assert!(ending.stderr.starts_with("Runtime error: call stack exhausted\n"));
}

#[test]
fn overflow_is_an_error_unless_the_function_wraps() {
    let source = "
@wrapping fn wrapped(n: I64): I64 = n * n
fn square(n: I64): I64 = n * n
fn main(): () = List.each([3037000499, 3037000500], fn(n) => { println(wrapped(n)); println(square(n)) })";
    let ending = as_under_run(source, &["p"], "");
    assert_eq!(ending.stdout, "9223372030926249001\n9223372030926249001\n-9223372036709301616\n");
    assert!(ending.stderr.starts_with("Runtime error: Integer overflow\n") && ending.stderr.contains("`@wrapping`"));
}

#[test]
fn the_time_limit_is_built_in() {
    let limits = Limits { time: Some(Duration::from_millis(1)), ..Limits::generous() };
    let wasm = module("fn spin(n: I32): I32 = spin(n + 1)\nfn main(): I32 = spin(0)", limits);
    assert!(wasi::run(&wasm, &[], "", |_| {}).stderr.starts_with("Runtime error: time limit exceeded\n"));
}

#[test]
fn externs_are_imports() {
    let source = r#"
extern "shop" {
  fn scale(x: F32, by: I64, negate: Bool): F64
  fn echo(text: String): String
  fn same(items: [Option<I32>]): [Option<I32>]
}
fn main(): () = println((scale(1.5, 3, true), echo("a long enough text"), same([Some(1), None])))"#;
    let echo = |mut caller: Caller<World>, address: u32, length: u32| {
        let reply = caller.get_export("reply").unwrap().into_func().unwrap().typed::<u32, u32>(&caller).unwrap();
        let to = reply.call(&mut caller, length).unwrap() as usize;
        wasi::memory(&mut caller).0.copy_within(address as usize..(address + length) as usize, to);
    };
    let scale = |x: f32, by: i64, negate: i32| f64::from(x) * by as f64 * f64::from(1 - 2 * negate);
    let ending = wasi::run(&module(source, Limits::generous()), &[], "", |linker| {
        linker.func_wrap("shop", "scale", scale).unwrap();
        linker.func_wrap("shop", "echo", echo).unwrap().func_wrap("shop", "same", echo).unwrap();
    });
    assert_eq!(ending.stdout, "(-4.5, \"a long enough text\", [Some(1), None])\n");
}

#[test]
fn the_memory_grows_once_the_spare_pages_are_used() {
    let source = "fn main(): I32 = String.len(Argv.args()[0])";
    assert_eq!(as_under_run(source, &["p", &"x".repeat(6_000_000)], "").stdout, "6000000\n");
}

#[test]
fn only_a_program_that_uses_a_table_of_unicode_holds_it() {
    let source = r#"
fn main() {
    println(Regex.replace(Regex.of("\\p{Greek}+"), IO.read_all(), "<$0>"))
    println((String.width("\u{65e5}"), Base64.encode("a"), Sha256.hex(""), Random.bits(Random.new(0)).1))
    println(dbg(Set.from_list([2, 1, 2])))
}"#;
    assert!(as_under_run(source, &["p"], "aβγ").stdout.starts_with("a<βγ>\n(2, \"YQ==\", \"e3b0c442"));
    let holds_scripts = |source| module(source, Limits::generous()).windows(8).any(|bytes| bytes == b"Cyrillic");
    assert!(holds_scripts(source) && !holds_scripts("fn main(): () = println(Set.from_list([1.5]))"));
}
