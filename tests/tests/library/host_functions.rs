//! Linking, host calls and handles.

use std::collections::BTreeMap;

use ephapax::{Borrowed, Context, Data, FailureKind, Host, Limits, Linearity, Owned, Resource};
use serde::{Deserialize, Serialize};

use crate::{
    ledger::{EXTERNS, Ledger},
    sandboxes,
};

#[derive(Serialize, Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

impl Data for Point {
    const TYPE: &str = "{ x: F64, y: F64 }";
}

#[derive(Serialize, Deserialize)]
enum Shape {
    Empty,
    Dot(Point),
}

impl Data for Shape {
    const TYPE: &str = "<Empty | Dot({ x: F64, y: F64 })>";
}

#[test]
fn values_of_every_kind_cross() {
    type Nested = (Vec<Option<i64>>, Result<bool, String>, BTreeMap<String, f32>);
    let host = Host::new()
        .function("flip", |p: Point| Shape::Dot(Point { x: p.y, y: p.x }))
        .function("echo", |all: Nested| all)
        .function("negate", |x: f64| -x)
        .function("tenant", |tenant: Context<&str>, suffix: String| format!("{}{suffix}", *tenant));
    let source = r#"type Point = { y: F64, x: F64 }
data Shape = Dot(Point) | Empty
type All = ([Option<I64>], Result<Bool, String>, Map<String, F32>)
extern "host" {
  fn flip(p: Point): Shape
  fn echo(all: All): All
  fn negate(x: F64): F64
  fn tenant(suffix: &String): String
}
fn main(): () =
  println(flip({ x = 1.0, y = 2.0 }))
  println(echo(([Some(1), None], Err("é"), Map.insert(Map.new(), "k", 0.1))))
  println((negate(1.0 / 0.0), negate(0.0), tenant("!")))"#;
    for sandbox in sandboxes() {
        let report = sandbox.host(host.clone()).compile(source).unwrap().instance().context("acme").run().unwrap();
        let expected =
            "Dot({ y = 1, x = 2 })\n([Some(1i64), None], Err(\"é\"), {\"k\": 0.1f32})\n(-inf, -0, \"acme!\")\n";
        assert_eq!((report.outcome.error, report.stdout.as_str()), (None, expected));
    }
}

#[test]
fn a_program_that_declares_something_else_is_refused() {
    let used = "fn main(): () = let f = open(\"a\") in close(f)";
    for sandbox in sandboxes() {
        let sandbox = sandbox.host(Ledger::default().host());
        for (declared, code, hint) in [
            (EXTERNS.replace("linear type", "type"), "E502", "linear type File"),
            (EXTERNS.replace("linear type", "affine type"), "E502", "linear type File"),
            (EXTERNS.replace("File", "Socket"), "E502", "fn(String) -> File"),
            (EXTERNS.to_owned() + "extern \"host\" { fn fly(): () }\nfn go(): () = fly()\n", "E501", "registers"),
            (EXTERNS.replace("I64", "I32") + "fn n(f: &File): I32 = size(f)\n", "E502", "fn(&File) -> I64"),
            (EXTERNS.replace("&File", "File") + "fn n(): I64 = size(open(\"a\"))\n", "E502", "fn(&File) -> I64"),
        ] {
            let error = sandbox.compile(declared + used).unwrap_err();
            let problem = &error.failure().unwrap().diagnostics[0];
            assert!(problem.code == code && problem.hint.as_ref().unwrap().contains(hint), "{error}");
        }
        sandbox.compile(format!("{EXTERNS}extern \"host\" {{ fn never_reached(): () }}\n{used}")).unwrap();
    }
}

#[test]
fn each_handle_comes_back_exactly_once_however_the_run_ends() {
    let source = r#"extern "host" {
  fn fail(): I32
  fn crash(): I32
}
fn spin(): I32 = spin()
fn deep(): I32 = 1 + deep()
fn misbehave(how: I32): I32 =
  match how { 0 => 0, 1 => 1 / (how - 1), 2 => spin(), 3 => deep(), 4 => fail(), 5 => crash(), _ => List.len(List.range(0, 1000000000)) }
fn work(how: I32): I64 =
  let a = open("a")
  let bc = (open("bb"), open("c"))
  close(a)
  let (b, c) = bc
  let n = size(&b) + misbehave(how) as I64
  close(b)
  close(c)
  n"#;
    for sandbox in sandboxes() {
        let ledger = Ledger::default();
        let host = ledger.host().function("fail", || -> anyhow::Result<i32> { anyhow::bail!("the disk is full") });
        let host = host.function("crash", || -> i32 { panic!("a bug") });
        let limits = Limits { fuel: Some(100_000), depth: 100, ..Limits::default() };
        let mut instance = sandbox.host(host).limits(limits).compile(EXTERNS.to_owned() + source).unwrap().instance();
        for (how, message) in (1..).zip([
            "Division by zero",
            "fuel exhausted",
            "call stack exhausted",
            "host function `fail` failed: the disk is full",
            "host function `crash` failed: it panicked: a bug",
            "memory limit exceeded",
        ]) {
            assert_eq!(instance.call::<i64>("work", (how,)).unwrap_err().failure().unwrap().message, message);
            assert_eq!(ledger.take(), ["closed a", "dropped c", "dropped bb"]);
        }
        assert_eq!(instance.call::<i64>("work", (0,)).unwrap(), 2);
        drop(instance);
        assert_eq!(ledger.take(), ["closed a", "closed bb", "closed c"]);
    }
}

#[test]
fn a_caller_cannot_forge_or_keep_a_handle() {
    let source = EXTERNS.to_owned() + "fn shut(f: File): () = close(f)\nfn leak(): File = open(\"a\")";
    for sandbox in sandboxes() {
        let ledger = Ledger::default();
        let program = sandbox.host(ledger.host()).compile(&source).unwrap();
        assert_eq!(program.call::<()>("shut", (1,)).unwrap_err().kind(), Some(FailureKind::Arguments));
        assert_eq!(program.call::<i32>("leak", ()).unwrap_err().kind(), Some(FailureKind::Runtime));
        assert_eq!(ledger.take(), ["dropped a"]);
    }
}

#[test]
fn handles_are_bounded_and_do_not_pile_up_over_calls() {
    struct Pool(i32);
    impl Resource for Pool {
        const NAME: &str = "Pool";
        const LINEARITY: Linearity = Linearity::Unrestricted;
    }
    let host = Host::new().function("pool", || Owned(Pool(5))).function("width", |pool: Borrowed<Pool>| pool.0);
    let source = r#"extern "host" {
  type Pool
  fn pool(): Pool
  fn width(pool: Pool): I32
}
let POOL: Pool = pool()
fn twice(): I32 = width(POOL) + width(POOL)
fn flood(): () = ignore(pool()); flood()"#;
    for sandbox in sandboxes() {
        let mut instance = sandbox.host(host.clone().max_handles(3)).compile(source).unwrap().instance();
        assert!(instance.call::<()>("flood", ()).unwrap_err().to_string().contains("holds 3 handles"));
        (0..10).for_each(|_| assert_eq!(instance.call::<i32>("twice", ()).unwrap(), 10));
    }
}
