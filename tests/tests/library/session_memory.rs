//! A session frees a value once nothing can read it, and not before.

use std::{collections::BTreeSet, sync::Arc};

use ephapax::{Host, Limits, Linearity, Owned, Resource, Session};

use crate::{roomy, sandboxes};

/// The size of a `big()`.
const BIG: u64 = 400_000;

/// Runs inputs in turn. Each is given with its value, and the number of `big()`s in memory after it.
fn assert_holds(script: &[(&str, &str, u64)]) {
    for sandbox in sandboxes() {
        let mut session = sandbox.session().unwrap();
        eval(&mut session, "fn big(): [I32] = List.range(7, 100007)");
        for &(input, value, count) in script {
            let (found, in_use) = eval(&mut session, input);
            assert_eq!((&*found, in_use / BIG), (value, count), "after {input}");
        }
    }
}

/// The value or the status of a failure, and the memory in use.
fn eval(session: &mut Session, input: &str) -> (String, u64) {
    let outcome = session.eval(input).unwrap().outcome;
    let text = if outcome.error.is_some() { outcome.status().into() } else { outcome.value.unwrap_or_default() };
    (text, outcome.interactive.unwrap().memory_in_use)
}

#[test]
fn rebinding_does_not_use_up_the_memory() {
    for sandbox in sandboxes() {
        let mut session = sandbox.limits(Limits { memory: 3 * BIG, ..roomy() }).session().unwrap();
        for round in 0..20 {
            let input = format!("let xs = List.range({round}, {round} + 100000)\nlet first = fn() => xs[0]\nfirst()");
            assert_eq!(eval(&mut session, &input).0, round.to_string());
        }
    }
}

#[test]
fn a_hidden_binding_is_freed() {
    assert_holds(&[
        ("let xs = big()", "", 1),
        ("let xs = big(); let xs = big()", "", 1),
        ("let alias = xs; let xs = 1", "", 1),
        ("fn alias() {}", "", 0),
        ("List.len(big())", "100000", 0),
        ("let! once = big()", "", 1),
        ("List.len(once)", "100000", 0),
    ]);
}

#[test]
fn a_failed_input_hides_nothing() {
    assert_holds(&[
        ("let xs = big()", "", 1),
        ("let xs = big(); 1 / 0", "trap", 1),
        ("let xs = 1 + true", "refused", 1),
        ("let f = fn() => xs[1]; let xs = 0; f() / xs", "trap", 1),
        ("xs[0]", "7", 1),
        ("let xs = 0", "", 0),
    ]);
}

#[test]
fn a_function_keeps_what_it_reads_while_it_can_be_called() {
    assert_holds(&[
        ("let xs = big()", "", 1),
        ("fn at<T>(_: T, i: I32): I32 = if i > 3 then at(0, i - 1) else xs[i]", "", 1),
        ("fn first(): I32 = at(true, 0)", "", 1),
        ("let xs = 0; let at = 0", "", 1),
        ("first()", "7", 1),
        ("let value = first", "", 1),
        ("let first = 0", "", 1),
        ("value()", "7", 1),
        ("let value = 0", "", 0),
    ]);
}

#[test]
fn a_closure_keeps_what_it_reads_wherever_it_is_stored() {
    assert_holds(&[
        ("let (xs, ys) = (big(), big())", "", 2),
        ("fn after(f: I32 -> I32): I32 -> I32 = fn(n) => f(n + 1)", "", 2),
        ("let get = fn(a: I32, b: I32) => xs[a + b]", "", 2),
        ("let indirect = fn(n: I32) => get(n, 0)", "", 2),
        ("let stored = Map.insert(Map.new(), 1, Some([after(indirect), get(1)]))", "", 2),
        ("let other = fn(n: I32) => fn(m: I32) => ys[n + m]", "", 2),
        ("let (xs, ys, get, indirect) = (0, 0, 0, 0)", "", 2),
        ("other(1)(1)", "9", 2),
        ("let other = 0", "", 1),
        ("List.map(Option.unwrap(Option.unwrap(Map.get(stored, 1))), fn(f) => f(1))", "[9, 9]", 1),
        ("let stored = 0", "", 0),
    ]);
}

#[test]
fn a_hidden_constant_is_freed() {
    for sandbox in sandboxes() {
        let mut session = sandbox.session().unwrap();
        let program = "let TABLE = List.range(0, 100000)\nfn last(): I32 = TABLE[99999]";
        for _ in 0..3 {
            session.load(program).unwrap();
            let (value, in_use) = eval(&mut session, "last()");
            assert_eq!((&*value, in_use / BIG), ("99999", 1));
        }
        // A constant needs what it is computed from only until its first use.
        session.load("let LAST = last()").unwrap();
        assert_eq!(eval(&mut session, "let (TABLE, last) = (0, 0)").1 / BIG, 1);
        assert_eq!(eval(&mut session, "LAST"), ("99999".into(), 0));
    }
}

#[test]
fn a_long_literal_is_freed_with_its_last_holder() {
    let text = "x".repeat(BIG as usize);
    assert_holds(&[
        (&format!("fn text(): String = \"{text}\"\nlet a = text()"), "", 1),
        ("let b = text()", "", 1),
        ("let (a, b) = (0, 0)", "", 0),
        ("String.byte_at(text(), 399999)", "120", 0),
    ]);
}

#[test]
fn a_hidden_affine_handle_goes_back_to_the_host() {
    struct Lease(#[expect(dead_code, reason = "it is only counted")] Arc<()>);
    impl Resource for Lease {
        const NAME: &str = "Lease";
        const LINEARITY: Linearity = Linearity::Affine;
    }
    for sandbox in sandboxes() {
        let leases = Arc::new(());
        let weak = Arc::downgrade(&leases);
        let host = Host::new().function("lease", move || Owned(Lease(weak.upgrade().unwrap())));
        let mut session = sandbox.host(host).session().unwrap();
        eval(&mut session, "extern \"host\" {\n  affine type Lease\n  fn lease(): Lease\n}");
        for (input, open) in [("let a = lease()", 1), ("let a = [lease(), lease()]", 2), ("let a = 0", 0)] {
            assert_eq!((&*eval(&mut session, input).0, Arc::strong_count(&leases) - 1), ("", open), "{input}");
        }
    }
}

/// What a name means in [`random_definitions_keep_exactly_what_they_can_reach`].
#[derive(Clone)]
struct Definition {
    is_list: bool,
    /// Its first item, or its result at 0.
    value: i32,
    /// The lists that it can reach, each by the step that made it.
    lists: BTreeSet<i32>,
}

#[test]
fn random_definitions_keep_exactly_what_they_can_reach() {
    const NAMES: usize = 5;
    for sandbox in sandboxes() {
        let (mut session, mut random) = (sandbox.session().unwrap(), fastrand::Rng::with_seed(1));
        eval(&mut session, "fn wrap(fs: [I32 -> I32]): I32 -> I32 = fn(i) => fs[0](i)");
        let mut names = vec![Definition { is_list: true, value: 0, lists: BTreeSet::new() }; NAMES];
        (0..NAMES).for_each(|name| _ = eval(&mut session, &format!("let n{name} = [0]")));
        let read =
            |names: &[Definition], n: usize| if names[n].is_list { format!("n{n}[i]") } else { format!("n{n}(i)") };
        for step in 0..200 {
            let name = random.usize(..NAMES);
            let [a, b] = [(); 2].map(|()| (name + random.usize(1..NAMES)) % NAMES);
            let sum = format!("({} + {}) % 1000", read(&names, a), read(&names, b));
            let value = (names[a].value + names[b].value) % 1000;
            let function = Definition { is_list: false, value, lists: &names[a].lists | &names[b].lists };
            let (input, definition) = match random.u8(..8) {
                0 => (format!("let n{name} = fn(i: I32) => {sum}"), function),
                1 => (format!("fn n{name}(i: I32): I32 = {sum}"), function),
                2 => (format!("let n{name} = wrap([fn(i) => {sum}])"), function),
                3 => (format!("let n{name} = (fn(_: I32, i: I32) => {sum})({step})"), function),
                4 => (format!("let n{name} = n{a}"), names[a].clone()),
                5 => (format!("let n{name} = fn(i: I32) => {sum}; 1 / 0"), names[name].clone()),
                _ => {
                    let list = Definition { is_list: true, value: step, lists: [step].into() };
                    (format!("let n{name} = List.range({step}, {step} + 100000)"), list)
                }
            };
            names[name] = definition;
            let reachable: BTreeSet<_> = names.iter().flat_map(|name| &name.lists).collect();
            assert_eq!(eval(&mut session, &input).1 / BIG, reachable.len() as u64, "step {step}: {input}");
            let check = format!("(fn(i: I32) => {})(0)", read(&names, a));
            assert_eq!(eval(&mut session, &check).0, names[a].value.to_string(), "step {step}: {check}");
        }
    }
}
