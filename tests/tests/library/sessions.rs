//! Interactive sessions, and what a failed input leaves behind: nothing.

use std::sync::Arc;

use ephapax::{Borrowed, Host, Limits, Linearity, Owned, Resource, Session};
use ephapax_tests::case::is_full_run;

use crate::{
    ledger::{EXTERNS, Ledger},
    roomy, sandboxes,
};

/// `value : Type`, the code of a refusal, or the message of a runtime error.
fn answer(session: &mut Session, input: &str) -> String {
    let outcome = session.eval(input).unwrap().outcome;
    match (outcome.error, outcome.value) {
        (Some(failure), _) => failure.diagnostics.first().map_or(failure.message.clone(), |it| it.code.clone()),
        (None, Some(value)) => format!("{value} : {}", outcome.interactive.unwrap().ty.unwrap()),
        (None, None) => String::new(),
    }
}

fn converse(session: &mut Session, script: &[(&str, &str)]) {
    for (input, expected) in script {
        assert_eq!(answer(session, input), *expected, "for {input}");
    }
}

fn is_refused(session: &mut Session, input: &str) -> bool {
    session.eval(input).unwrap().outcome.status() == "refused"
}

#[test]
fn definitions_accumulate_and_closures_keep_their_meaning() {
    for sandbox in sandboxes() {
        let mut session = sandbox.session().unwrap();
        converse(
            &mut session,
            &[
                ("fn step(n: I32): I32 = n + 1", ""),
                ("let base = 10", ""),
                ("let old = fn(n: I32) => step(n) + base", ""),
                ("fn step(n: I32): I32 = n * 100", ""),
                ("let base = \"text\"", ""),
                ("(old(1), step(1), base)", "(12, 100, \"text\") : (I32, I32, String)"),
            ],
        );
        assert_eq!(session.type_of("println(1 / 0); old").unwrap(), "I32 -> I32");
        assert_eq!(session.completions("ste").unwrap(), ["step"]);
        session.reset().unwrap();
        assert!(is_refused(&mut session, "base"));
    }
}

#[test]
fn a_failed_input_is_undone() {
    for sandbox in sandboxes() {
        let mut session = sandbox.session().unwrap();
        session.load("let TABLE: [I32] = { print(\"made\"); List.range(0, 3) }").unwrap();
        converse(
            &mut session,
            &[
                ("let xs = [1, 2]", ""),
                ("fn new(): I32 = 1\nlet xs = List.push(xs, 3)\nTABLE[5]", "Index 5 out of bounds (length 3)"),
                ("region r { let! s = String.new@r(\"a\"); let n = 1 / 0; drop(s); n }", "Division by zero"),
                ("xs", "[1, 2] : [I32]"),
            ],
        );
        assert!(is_refused(&mut session, "new()") && is_refused(&mut session, "String.new@r(\"a\")"));
        assert_eq!(session.eval("TABLE").unwrap().stdout, "made");
        assert_eq!(session.eval("TABLE").unwrap().stdout, "");
    }
}

#[test]
fn only_a_handle_that_the_host_got_stays_consumed() {
    for sandbox in sandboxes() {
        let ledger = Ledger::default();
        let mut session = sandbox.host(ledger.host()).session().unwrap();
        let setup = "let a = open(\"a\")\nlet pair = (open(\"b\"), open(\"c\"))\nlet kept = open(\"kept\")";
        converse(&mut session, &[(EXTERNS, ""), (setup, ""), ("let n = 1 / 0; close(a)", "Division by zero")]);
        assert!(ledger.take().is_empty());
        converse(
            &mut session,
            &[("size(&a)", "1i64 : I64"), ("close(a); let d = open(\"d\"); 1 / 0", "Division by zero")],
        );
        assert_eq!(ledger.take(), ["closed a", "dropped d"]);
        converse(&mut session, &[("let (b, c) = pair; close(b); 1 / 0", "Division by zero")]);
        assert_eq!(ledger.take(), ["closed b", "dropped c"]);
        converse(&mut session, &[("close(a)", "E002"), ("let p = pair", "E002"), ("size(&kept)", "4i64 : I64")]);
        drop(session);
        assert_eq!(ledger.take(), ["dropped kept"]);
    }
}

#[test]
fn a_handle_in_a_closure_lives_as_long_as_the_session() {
    struct Pool(Arc<i32>);
    impl Resource for Pool {
        const NAME: &str = "Pool";
        const LINEARITY: Linearity = Linearity::Unrestricted;
    }
    for sandbox in sandboxes() {
        let width = Arc::new(5);
        let weak = Arc::downgrade(&width);
        let host = Host::new()
            .function("pool", move || Owned(Pool(weak.upgrade().unwrap())))
            .function("width", |pool: Borrowed<Pool>| *pool.0);
        let open_pools = || Arc::strong_count(&width) - 1;
        let mut session = sandbox.host(host).session().unwrap();
        converse(
            &mut session,
            &[
                ("extern \"host\" {\n  type Pool\n  fn pool(): Pool\n  fn width(pool: Pool): I32\n}", ""),
                ("fn measurer(p: Pool): I32 -> I32 = fn(n) => n * width(p)", ""),
                ("let kept = measurer(pool())", ""),
                ("let lost = measurer(pool())\nlost(1) / 0", "Division by zero"),
                ("kept(2)", "10 : I32"),
            ],
        );
        assert_eq!(open_pools(), 1);
        session.reset().unwrap();
        assert_eq!(open_pools(), 0);
    }
}

#[test]
fn failing_inputs_leave_the_memory_in_use_unchanged() {
    let failing = [
        ("let ys = List.map(xs, fn(x) => show(x) ++ \" is a long text\"); ys[1000]", "trap"),
        ("fn deep(n: I32): I32 = 1 + deep(n)\ndeep(0)", "trap"),
        ("fn spin(ys: [I32]): I32 = spin(List.reverse(ys))\nspin(xs)", "trap"),
        ("let xs = List.range(0, 100000000)", "trap"),
        ("BROKEN", "trap"),
        ("data D = D(I32)\nlet d: D = xs", "refused"),
        ("let ) =", "refused"),
    ];
    let count = if is_full_run() { 10_000 } else { 350 };
    for sandbox in sandboxes() {
        let limits = Limits { depth: 500, fuel: Some(50_000), memory: 1 << 20, ..roomy() };
        let mut session = sandbox.limits(limits).session().unwrap();
        session.load("let BROKEN: I32 = List.range(0, 9)[9]").unwrap();
        let in_use = session.eval("let xs = List.range(0, 100)").unwrap().outcome.interactive.unwrap().memory_in_use;
        assert!(in_use >= 400);
        for (input, status) in failing.iter().cycle().take(count) {
            let outcome = session.eval(input).unwrap().outcome;
            assert_eq!(outcome.status(), *status, "{input}: {:?}", outcome.error);
            assert_eq!(outcome.interactive.unwrap().memory_in_use, in_use, "{input}");
        }
        converse(&mut session, &[("List.fold(xs, 0, fn(a, b) => a + b)", "4950 : I32")]);
    }
}
