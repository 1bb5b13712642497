//! What common code lowers to, and that updates happen in place in the ways people write them.

use ephapax::Sandbox;
use ephapax_runtime::bytecode::disassemble;
use ephapax_session::{Goal, Limits, Task};
use ephapax_tests::{case::backends, direct::Direct};

/// The instructions of one function of a program.
fn code(source: &str, function: &str) -> Vec<String> {
    let listing = disassemble(&Direct::compile(source).unwrap().session.machine().program().image);
    let lines =
        listing.lines().skip_while(|line| !(line.starts_with("fn#") && line.ends_with(&format!(" {function}"))));
    let code: Vec<String> = lines.skip(1).map_while(|line| line.strip_prefix("  ")).map(String::from).collect();
    assert!(!code.is_empty(), "no {function} in\n{listing}");
    code
}

#[track_caller]
fn assert_lacks(code: &[String], instructions: &[&str]) {
    let found = code.iter().find(|line| instructions.iter().any(|name| line.starts_with(name)));
    assert_eq!(found, None, "in\n{}", code.join("\n"));
}

#[test]
fn arguments_are_computed_in_place() {
    let source = "fn sum(n: I32): I32 = if n == 0 then n else n + sum(n - 1)\nfn main(): I32 = sum(9)";
    let expected = [
        "IfNeK r0, 0, @2",
        "Return r0",
        "CheckedAdd32K r2, r0, -1",
        "Call fn#1, r1, r1",
        "CheckedAdd32 r0, r0, r1",
        "Return r0",
    ];
    assert_eq!(code(source, "sum"), expected);
}

#[test]
fn a_self_tail_call_is_one_branch() {
    let source = "fn total(n: I32, acc: I32): I32 = if n == 0 then acc else total(n - 1, acc + n)
fn main(): I32 = total(9, 0)";
    let expected =
        ["IfEqK r0, 0, @4", "CheckedAdd32 r1, r1, r0", "CheckedAdd32K r0, r0, -1", "IfNeK r0, 0, @1", "Return r1"];
    assert_eq!(code(source, "total"), expected);
}

#[test]
fn reading_a_tree_counts_no_references() {
    let source = "data T = Leaf | Node(T, T)
fn size(t: T): I32 = match t of | Leaf => 0 | Node(l, r) => 1 + size(l) + size(r) end
fn main() { println(size(Node(Leaf, Leaf))) }";
    assert_lacks(&code(source, "size"), &["Dup", "Drop", "Release"]);
}

#[test]
fn a_library_loop_takes_in_its_lambda_and_unboxes_its_accumulator() {
    let source = "fn main(): I32 = List.fold(List.range(0, 9), (0, 1), fn(s, x) => (s.0 + x, s.1 + s.0)).1";
    assert_lacks(&code(source, "main"), &["Call", "TailCall", "Closure", "New"]);
}

#[test]
fn an_option_that_is_taken_apart_at_once_is_never_made() {
    let source = "fn total(xs: [I64], i: I32, sum: I64): I64 =
  match List.get(xs, i) of | Some(x) => total(xs, i + 1, sum + x) | None => sum end
fn main() { println(total([1, 2], 0, 0)) }";
    assert_lacks(&code(source, "total"), &["Call", "New", "IfTag", "UnlessTag"]);
}

#[test]
fn a_recursive_function_is_specialised_on_its_lambda() {
    let source = "data L = Nil | Cons(I32, L)
fn map(xs: L, f: I32 -> I32): L = match xs of | Nil => Nil | Cons(x, rest) => Cons(f(x), map(rest, f)) end
fn main() { let k = String.len(show(1)); println(map(Cons(1, Nil), fn(x) => x + k)) }";
    assert_lacks(&code(source, "map"), &["CallClosure", "Closure"]);
}

#[test]
fn dense_cases_use_a_table() {
    let source = "fn run(op: I32): I32 = match op { 0 => 5, 1 | 2 => run(0), 4 => run(2) + 1, _ => 9 }
fn main(): [I32] = List.map(List.range(-1, 6), run)";
    assert!(code(source, "run").iter().any(|line| line.starts_with("Cases")));
}

/// How many overflow checks a function `f` keeps.
fn checks(function: &str) -> usize {
    let direct = Direct::open(function, Goal::Function("f".into())).unwrap();
    disassemble(&direct.session.machine().program().image).matches("Checked").count()
}

#[test]
fn ranges_remove_needless_overflow_checks() {
    for function in [
        "fn f(i: I32, n: I32): I32 = if i < n then f(i + 1, n) else i",
        "fn f(n: I64): I64 = if n <= 0 then n else f(n - 1)",
        "fn f(xs: [I32], s: String): I32 = String.len(s) + 1 - List.len(xs)",
        "fn f(xs: [I32], i: I32): I32 = if xs[i] == 0 then i - 1 else i + 1",
        "fn f(a: I32, b: I32): I32 = a % 1000 * (b % 1000) + a / 2",
        "fn f(a: I32): I32 = I32.and(a, 255) * 65536 + I32.ushr(a, 16) - I32.shr(a, 8)",
        "fn f(a: I32, b: I32): I64 = a as I64 * b as I64 - 1",
        "fn f(a: I32, b: I32): I32 = if b >= 0 && a >= b then a - b else 0",
        "fn f(a: I32): I32 = (if a < 0 then 0 else if a > 100 then 100 else a) * 1000",
        "fn f(s: String): I32 = List.fold(String.bytes(s), 7, fn(h, byte) => (h * 31 + byte % 256) % 1000003)",
        "@wrapping fn f(a: I32, b: I32): I32 = -a * b + 1",
    ] {
        assert_eq!(checks(function), 0, "in {function}");
    }
}

#[test]
fn a_check_that_can_fail_stays() {
    for function in [
        "fn f(i: I32, n: I32): I32 = if i <= n then f(i + 1, n) else i",
        "fn f(i: I32, n: I32): I32 = if i < n then f(i + 2, n) else i",
        "fn f(i: I32, n: I64): I32 = if (i as I64) < n then f(i + 1, n) else i",
        "fn f(a: I32, n: I32): I32 = if a < n || n == 0 then a + 1 else 0",
        "fn f(xs: [Bool]): I32 = List.len(xs) * 2",
        "fn f(a: I32, b: I32): I32 = a % 46342 * (b % 46342)",
        "fn f(a: I32, count: I32): I32 = I32.ushr(a, I32.and(count, 31)) + 1",
        "fn f(a: I32): I32 = if a <= 0 then -a else a",
    ] {
        assert_eq!(checks(function), 1, "in {function}");
    }
}

/// Each form of each checked instruction, on both sides of where it starts to overflow.
#[test]
fn checked_arithmetic_is_exact_on_every_backend() {
    const CONSTANTS: [i128; 7] = [0, 2, -1, -3, 46341, i32::MAX as i128, i32::MIN as i128];
    type Operator = (&'static str, fn(i128, i128) -> i128);
    let operators: [Operator; 3] = [("+", |a, b| a + b), ("-", |a, b| a - b), ("*", |a, b| a * b)];
    for (ty, greatest) in [("I32", i128::from(i32::MAX)), ("I64", i64::MAX.into())] {
        let values = -greatest - 1..=greatest;
        let (mut source, mut calls) = (String::new(), Vec::new());
        for (symbol, exact) in operators {
            for b in CONSTANTS.into_iter().chain([greatest.isqrt(), greatest, -greatest - 1]) {
                let turning_points = [*values.start(), greatest].map(|end| match symbol {
                    "+" => end - b,
                    "-" => end + b,
                    _ => end.checked_div(b).unwrap_or(end),
                });
                let operands = turning_points.into_iter().flat_map(|a| a - 1..=a + 1);
                let operands = operands.chain([*values.start(), 0, greatest]).filter(|a| values.contains(a));
                for right in ["b".into(), format!("({b})")] {
                    let (name, text) = (format!("f{}", calls.len()), format!("a {symbol} {right}"));
                    source += &format!("fn {name}(a: {ty}, b: {ty}): {ty} = {text}\n");
                    calls.extend(operands.clone().map(|a| (name.clone(), text.clone(), a, b, exact(a, b))));
                }
            }
        }
        for &backend in backends() {
            let mut instance = Sandbox::new().backend(backend).compile(source.as_str()).unwrap().instance();
            for (name, text, a, b, exact) in &calls {
                let found = instance.call::<i64>(name, (*a as i64, *b as i64));
                let found = found.map(i128::from).map_err(|error| error.into_failure().unwrap().message);
                let expected = if values.contains(exact) { Ok(*exact) } else { Err("Integer overflow".into()) };
                assert_eq!(found, expected, "{text} with a = {a}, b = {b}, as {ty} on {backend}");
            }
        }
    }
}

/// `step` is applied to `start` for each `i`. Copying instead of updating would make ten times the steps cost a
/// hundred times the fuel.
#[track_caller]
fn assert_in_place(declarations: &str, start: &str, step: &str) {
    let fuel = |steps: u32| {
        let source = format!(
            "{declarations}\nfn main() {{ ignore(show(List.fold(List.range(0, {steps}), {start}, fn(s, i) {{\n{step}\n}}))) }}"
        );
        let outcome = Direct::compile(&source).unwrap().run(Task::Main, Limits::default(), None).unwrap().outcome;
        assert_eq!(outcome.error, None);
        outcome.usage.fuel
    };
    let (few, many) = (fuel(2_000), fuel(20_000));
    assert!(many < 13 * few, "{few} then {many} for {step}");
}

const LOG: &str = "type Log = { items: [I32], count: I32 }";
const EMPTY_LOG: &str = "{ items = [], count = 0 }";

#[test]
fn fields_are_updated_in_place() {
    assert_in_place(LOG, EMPTY_LOG, "{ s with items = List.push(s.items, i) }");
    assert_in_place(LOG, EMPTY_LOG, "{ items = List.push(s.items, i), count = s.count + 1 }");
    assert_in_place(
        LOG,
        EMPTY_LOG,
        "let items = if i % 2 == 0 { List.push(s.items, i) } else { s.items }\n{ items = items, count = s.count }",
    );
    assert_in_place(
        LOG,
        &format!("({EMPTY_LOG}, \"\")"),
        "({ s.0 with items = List.push(s.0.items, i) }, s.1 ++ \"line\")",
    );
    assert_in_place("", "Some([0])", "Option.map(s, fn(xs) => List.push(xs, i))");
    let recursive = "fn add(log: Log, n: I32): Log = if n == 0 then log else
  let inner = add({ log with items = List.push(log.items, n) }, n - 1) in { inner with count = log.count + 1 }";
    assert_in_place(&format!("{LOG}\n{recursive}"), EMPTY_LOG, "add(s, 2)");
}

#[test]
fn items_are_updated_in_place_inside_their_list_or_map() {
    assert_in_place("", "[[0], [0]]", "List.set(s, i % 2, List.push(s[i % 2], i))");
    assert_in_place("", "[[0], [0]]", "let row = List.push(s[i % 2], i)\nList.set(s, i % 2, row)");
    assert_in_place("", "[[0], [0]]", "List.update(s, i % 2, fn(row) => List.push(row, i))");
    assert_in_place("", "Map.new()", "Map.update(s, i % 2, [], fn(xs) => List.push(xs, i))");
    assert_in_place("", "Map.new()", "Map.insert(s, i % 2, List.push(Option.unwrap_or(Map.get(s, i % 2), []), i))");
    assert_in_place(
        "",
        "Map.new()",
        "Map.insert(s, \"k\", Option.unwrap_or(Map.get(s, \"k\"), \"\") ++ \"a long line\")",
    );
    let grouped = "match Map.get(s, i % 2) {
  None => Map.insert(s, i % 2, { items = [i], count = i })
  Some(log) => Map.insert(s, i % 2, { items = List.push(log.items, i), count = max(log.count, i) })
}";
    assert_in_place(LOG, "Map.new()", grouped);
}

#[test]
fn loops_hand_their_callbacks_the_items() {
    let (rows, groups) = ("[[0], [0]]", "Map.from_entries([(0, [0]), (1, [0])])");
    assert_in_place("", rows, "List.map(s, fn(row) => List.push(row, i))");
    assert_in_place("", rows, "List.map(List.enumerate(s), fn((at, row)) => List.push(row, at))");
    assert_in_place("", rows, "List.map(List.zip(s, [1, 2]), fn((row, x)) => List.push(row, x))");
    assert_in_place("", rows, "List.filter_map(s, fn(row) => Some(List.push(row, i)))");
    assert_in_place("", rows, "List.fold(s, [], fn(out, row) => List.push(out, List.push(row, i)))");
    assert_in_place("", "[[[0]], [[0]]]", "List.map(s, fn(rows) => List.map(rows, fn(row) => List.push(row, i)))");
    assert_in_place(
        LOG,
        &format!("[{EMPTY_LOG}]"),
        "List.map(s, fn(log) => { log with items = List.push(log.items, i) })",
    );
    assert_in_place("", groups, "Map.map(s, fn(group) => List.push(group, i))");
    assert_in_place(
        "",
        groups,
        "Map.fold(s, Map.new(), fn(out, key, group) => Map.insert(out, key, List.push(group, i)))",
    );
}

/// The peak memory of making a list, and then of also mapping it.
fn peaks(list: &str, function: &str) -> [u64; 2] {
    ["xs".into(), format!("List.map(xs, {function})")].map(|result| {
        let source = format!(
            "type Point = {{ x: F64, y: F64 }}
fn hidden<T>(x: T, n: I32): T = if n == 0 then x else hidden(x, n - 1)
fn main() {{ let xs = hidden({list}, 1); ignore(hidden({result}, 1)) }}"
        );
        Direct::compile(&source).unwrap().run(Task::Main, Limits::default(), None).unwrap().outcome.usage.peak_memory
    })
}

#[test]
fn a_list_with_one_owner_is_mapped_in_its_own_cells() {
    for (list, function) in [
        ("List.range(0, 9000)", "fn(n) => n * 2"),
        ("List.init(9000, fn(i) => i as I64)", "fn(n) => n as F64"),
        ("List.init(9000, fn(i) => { x: i as F64, y: 0.0 })", "fn(p) => { p with y = p.x }"),
    ] {
        let [made, mapped] = peaks(list, function);
        assert!(mapped < made + 2000, "{made} then {mapped} for {function}");
    }
}

#[test]
fn a_pipeline_is_one_loop_that_makes_nothing() {
    for body in [
        "List.fold(List.zip(xs, ys), 0.0, fn(sum, (x, y)) => sum + x * y)",
        "List.sum_f64(List.map(List.filter(List.enumerate(xs), fn((i, _)) => i % 2 == 0), fn((_, x)) => x * x))",
        "List.sum_f64(List.map(List.zip(xs, List.drop(xs, 1)), fn((a, b)) => b - a))",
        "List.sum_f64(List.map(List.range(0, List.len(xs)), fn(i) => xs[i] * ys[i]))",
    ] {
        let direct = Direct::open(&format!("fn f(xs: [F64], ys: [F64]): F64 = {body}"), Goal::Function("f".into()));
        let listing = disassemble(&direct.unwrap().session.machine().program().image);
        assert!(!["Builtin", "New", "Push", "Put", "Call"].iter().any(|name| listing.contains(name)), "{listing}");
    }
}

/// Fused, `seen` would be shared at each update, because the filter still reads it.
#[test]
fn fusing_does_not_share_what_the_consumer_updates() {
    let step = "List.fold(List.filter([i, i / 2], fn(at) => !s[at]), s, fn(seen, at) => List.set(seen, at, true))";
    let fuel = |size: u32| {
        let source = format!(
            "fn main() {{ ignore(show(List.len(List.fold(List.range(0, 500), List.repeat(false, {size}), fn(s, i) => {step})))) }}"
        );
        Direct::compile(&source).unwrap().run(Task::Main, Limits::default(), None).unwrap().outcome.usage.fuel
    };
    assert!(fuel(8000) < fuel(500) + 1500, "{} and {}", fuel(500), fuel(8000));
}

#[test]
fn a_list_that_a_loop_maps_again_and_again_is_reused() {
    let start = "List.repeat(0, 100000 + Argv.argv_count())";
    let step = "List.map(s, fn(n) => n % 7 + 1)";
    for source in [
        format!("fn main(): I32 = List.fold(List.range(0, 3), {start}, fn(s, _) => {step})[5]"),
        format!(
            "fn go(k: I32, s: [I32]): [I32] = if k == 0 then s else go(k - 1, {step})\nfn main(): I32 = go(3, {start})[5]"
        ),
    ] {
        let outcome = Direct::compile(&source).unwrap().run(Task::Main, Limits::default(), None).unwrap().outcome;
        assert_eq!(outcome.error, None);
        assert!(outcome.usage.peak_memory < 500_000, "{source}: {:?}", outcome.usage);
    }
}
