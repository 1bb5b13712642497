//! What common code lowers to, and that updates happen in place in the ways people write them.

use ephapax_runtime::bytecode::disassemble;
use ephapax_session::{Limits, Task};
use ephapax_tests::direct::Direct;

/// The instructions of one function of a program.
fn code(source: &str, function: &str) -> Vec<String> {
    let listing = disassemble(&Direct::compile(source).unwrap().session.program().image);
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
    let expected =
        ["IfNeK r0, 0, @2", "Return r0", "Add32K r2, r0, -1", "Call fn#1, r1, r1", "Add32 r0, r0, r1", "Return r0"];
    assert_eq!(code(source, "sum"), expected);
}

#[test]
fn a_self_tail_call_is_one_branch() {
    let source = "fn total(n: I32, acc: I32): I32 = if n == 0 then acc else total(n - 1, acc + n)
fn main(): I32 = total(9, 0)";
    let expected = ["IfEqK r0, 0, @4", "Add32 r1, r1, r0", "Add32K r0, r0, -1", "IfNeK r0, 0, @1", "Return r1"];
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
