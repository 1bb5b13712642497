//! What only the compiled back end can get wrong. The cases and the generated programs run on it too.

mod auto;
mod loops;
mod standalone;
mod wasi;

use std::io::Read;

use ephapax::{Backend, Host, Limits, Report, Sandbox};

/// Gives a few bytes at a time, so that a run pauses for input again and again.
struct Trickle(std::io::Cursor<String>);

impl Read for Trickle {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        self.0.by_ref().take(3).read(into)
    }
}

/// The report of a run, which must be the evaluator's.
fn agreed(source: &str, input: &str, limits: Limits) -> Report {
    let [evaluated, compiled] = [Backend::Native, Backend::Compiled].map(|backend| {
        let sandbox =
            Sandbox::new().backend(backend).limits(limits).host(Host::new().function("twice", |n: i32| 2 * n));
        sandbox.prepare(source, "main").unwrap().stdin(Trickle(std::io::Cursor::new(input.into()))).run().unwrap()
    });
    assert_eq!(compiled, evaluated);
    compiled
}

fn value(source: &str, input: &str) -> String {
    let report = agreed(source, input, Limits::generous());
    report.outcome.value.unwrap_or_else(|| panic!("{:?}", report.outcome.error))
}

const TWICE: &str = "extern \"host\" { fn twice(n: I32): I32 }\n";

const PAUSES_IN_LOOPS: &str = "
fn row(i: I32, scale: F64): F64 =
  List.fold(List.range(0, 4), 0.5, fn(sum, j) => if j % 2 == 0 then sum + scale * (twice(i + j) as F64) else sum + 1.0)
fn main(): F64 = List.fold(List.range(0, 3), 0.25, fn(sum, i) => sum + row(i, sum) + (twice(i) as F64))";

#[test]
fn registers_survive_a_pause_inside_nested_loops() {
    assert_eq!(value(&format!("{TWICE}{PAUSES_IN_LOOPS}"), ""), "503.75");
}

#[test]
fn input_may_run_out_at_any_byte() {
    let source = "
fn total(sum: I32, names: [String]): (I32, [String]) = match IO.next_line() of
  | None => (sum, names)
  | Some(line) => total(sum + String.len(line), List.push(names, line))
  end
fn main(): (I32, [String]) = total(0, [])";
    assert_eq!(value(source, "one\na longer line\n\nlast"), r#"(20, ["one", "a longer line", "", "last"])"#);
}

#[test]
fn calls_pause_on_both_sides_of_the_stack_budget() {
    let source = "
fn down(n: I32): I32 = if n == 0 then twice(1) else { let below = down(n - 1); below + (if n % 1000 == 0 then twice(n) else 0) }
fn main(): I32 = down(20000) + down(10)";
    assert_eq!(value(&format!("{TWICE}{source}"), ""), "420004");
}

#[test]
fn functions_that_are_too_wide_go_to_the_evaluator() {
    let list = |item: &dyn Fn(usize) -> String, between| (0..200).map(item).collect::<Vec<_>>().join(between);
    let (params, names) = (list(&|i| format!("a{i}: I32"), ", "), list(&|i| format!("a{i}"), " + "));
    let (turned, numbers) = (list(&|i| format!("a{}", (i + 1) % 200), ", "), list(&|i| i.to_string(), ", "));
    let source = format!(
        "{TWICE}fn wide(n: I32, {params}): I32 = if n == 0 then twice({names}) else 1 + wide(n - 1, {turned})
fn start(n: I32): I32 = if n == 0 then wide(3, {numbers}) else 1 + start(n - 1)
fn outer(n: I32): I32 = if n == 0 then start(2) else 1 + outer(n - 1)
fn main(): I32 = outer(4)"
    );
    assert_eq!(value(&source, ""), "39809");
}

#[test]
fn every_limit_ends_a_run_at_the_evaluators_step() {
    let source = "
data Tree = Leaf | Node(Tree, String, Tree)
fn grow(n: I32): Tree = if n == 0 then Leaf else Node(grow(n - 1), String.repeat(\"ab\", n * 3), grow(n - 1))
fn main(): () = List.each(List.range(0, 7), fn(n) => println(grow(n)))";
    let (free, usage) = (Limits::generous(), agreed(source, "", Limits::generous()).outcome.usage);
    for eighths in 0..8 {
        let limited = [
            Limits { fuel: Some(usage.fuel * eighths / 8), ..free },
            Limits { depth: usage.peak_depth * eighths as u32 / 8, ..free },
            Limits { memory: usage.peak_memory * eighths / 16, ..free },
        ];
        for limits in limited {
            assert_eq!(agreed(source, "", limits).outcome.status(), "trap", "{limits:?}");
        }
    }
}

#[test]
fn inlined_calls_stop_at_every_step_with_the_evaluators_trace() {
    let source = "
fn last(n: I32, x: F64): F64 = if n > 5 then last(n - 1, x) + 1.0 else x + (60 / (n + 2)) as F64
fn walk(n: I32, x: F64): F64 = if n < 1 then last(n, x) else walk(n - 1, x * 0.5) + walk(n - 2, x + 1.0)
fn main(): F64 = walk(5, 0.25) + walk(4, 1.0) + walk(-2, 0.0)";
    let free = Limits::generous();
    let outcome = agreed(source, "", free).outcome;
    assert_eq!(outcome.error.unwrap().message, "Division by zero");
    for fuel in 0..outcome.usage.fuel {
        assert_eq!(agreed(source, "", Limits { fuel: Some(fuel), ..free }).outcome.status(), "trap");
    }
}

#[test]
fn an_instance_may_change_its_memory_limit() {
    let source =
        "fn main(): I32 = List.fold(List.map(List.range(0, 100), fn(n) => [n]), 0, fn(sum, it) => sum + it[0])";
    let mut instance = Sandbox::new().backend(Backend::Compiled).compile(source).unwrap().instance();
    for memory in [1 << 14, 1 << 26, 1 << 15] {
        instance = instance.limits(Limits { memory, ..Limits::generous() });
        assert_eq!(instance.call::<i32>("main", ()).unwrap(), 4950);
    }
}
