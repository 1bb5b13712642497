//! Counted loops, whose rounds run without their checks or in vectors, and loops that leave rare cases to the evaluator.

use ephapax::{Backend, Instance, Limits, Sandbox};
use serde_json::{Value, json};

const COUNTED: &str = "
fn kept(xs: [F64], n: I32): [F64] = if n == 0 then xs else kept(xs, n - 1)
fn wide(xs: [I32]): [F64] = kept(List.map(xs, fn(x) => x as F64 / 8.0), 1)
fn scale(xs: [I32], k: I32): [I32] = List.map(xs, fn(x) => x * k + 1)
fn triple(xs: [I32], k: I32): [I32] = List.map(xs, fn(x) => x * 3 - k)
fn add(xs: [I32], k: I32): [I32] = List.map(List.zip(xs, List.repeat(k, 30)), fn((a, b)) => a + b)
@wrapping fn mix(xs: [I32], k: I32): [I32] = List.map(List.enumerate(xs), fn((i, x)) => I32.xor(x * 65599, k - i))
fn steps(xs: [I32], k: I32): [I32] = List.init(List.len(xs), fn(i) => i * 60000000 + xs[i])
fn roots(xs: [I32], k: I32): [F64] = { let y = k as F64; List.map(wide(xs), fn(x) => -F64.sqrt(x * x + 1.0) / y - x) }
fn sum(xs: [I32], k: I32): I32 = List.sum(xs)
fn dot(xs: [I32], k: I32): F64 = List.fold(List.zip(wide(xs), wide(List.drop(xs, 1))), 0.1, fn(t, (a, b)) => t + a * b)
fn past(xs: [I32], k: I32): I32 = List.fold(List.range(0, 36), 0, fn(t, i) => I32.xor(t, xs[i]) + xs[i + 1] % 2)
fn from(xs: [I32], i: I32): I32 = count(xs, i, 0)
fn count(xs: [I32], i: I32, t: I32): I32 = if i < List.len(xs) then count(xs, i + 1, I32.xor(t, xs[i])) else t
";
const FUNCTIONS: [&str; 10] = ["scale", "triple", "add", "mix", "steps", "roots", "sum", "dot", "past", "from"];

fn instances(source: &str) -> Vec<Instance> {
    [Backend::Native, Backend::Compiled].map(|it| Sandbox::new().backend(it).compile(source).unwrap().instance()).into()
}

/// Gives whether the call ended well, and its fuel. All of its report must be the evaluator's.
#[track_caller]
fn agreed(instances: &mut Vec<Instance>, function: &str, arguments: &[Value], fuel: Option<u64>) -> (bool, u64) {
    *instances = instances.drain(..).map(|instance| instance.limits(Limits { fuel, ..Limits::generous() })).collect();
    let [evaluated, compiled] =
        [0, 1].map(|at| instances[at].call_json(function, arguments.iter().map(Value::to_string).collect()).unwrap());
    assert_eq!(compiled, evaluated, "{function} of {arguments:?} with {fuel:?}");
    (compiled.outcome.error.is_none(), compiled.outcome.usage.fuel)
}

#[test]
fn a_counted_loop_fails_in_the_same_round() {
    let mut instances = instances(COUNTED);
    for function in FUNCTIONS {
        let mut endings = Vec::new();
        for (length, place) in (0..40).flat_map(|length| [(length, 99), (40, length)]) {
            for (odd, k) in [(i32::MAX, 2), (i32::MIN, -1), (46341, 46341), (i32::MIN, 1)] {
                let xs: Vec<i32> = (0..length).map(|at| if at == place { odd } else { at * 5 - 7 }).collect();
                endings.push(agreed(&mut instances, function, &[json!(xs), json!(k)], None).0);
            }
        }
        assert!(endings.contains(&true) && (endings.contains(&false) || ["mix", "roots", "dot"].contains(&function)));
    }
}

#[test]
fn a_counted_loop_runs_out_of_fuel_in_the_same_round() {
    let (mut instances, arguments) = (instances(COUNTED), [json!(Vec::from_iter(0..35)), json!(3)]);
    for function in FUNCTIONS {
        let needed = agreed(&mut instances, function, &arguments, None).1;
        assert!(needed > 30);
        (0..=needed).for_each(|fuel| _ = agreed(&mut instances, function, &arguments, Some(fuel)));
    }
}

#[test]
fn loops_read_and_update_lists_that_are_shared_or_not_flat() {
    let source = "
fn versions(n: I32, old: [I32], new: [I32]): ([I32], [I32]) =
  if n == 0 then (old, new) else versions(n - 1, new, List.set(new, n * 7, List.len(old)))
fn clear(xs: [I32], i: I32): [I32] = if i < 50 then clear(List.set(xs, i, 0), i + 1) else xs
fn run(): (I32, I32, I32, I32) =
  let (old, new) = versions(100, [], List.range(0, 3000))
  (List.sum(clear(old, 0)), List.sum(old), List.sum(List.map(new, fn(x) => x + 1)), List.sum(new))";
    assert!(agreed(&mut instances(source), "run", &[], None).0);
}
