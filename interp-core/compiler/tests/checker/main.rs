//! The checker through its interface: modules, sessions, and programs too large to keep as files.

mod large;
mod modules;
mod recovery;
mod sessions;

use ephapax_compiler::{
    check::{Checked, Checker, Failure, UnitKind},
    diagnostic::Code,
};

/// The codes of the errors, in source order.
fn codes(outcome: Result<Checked, Failure>) -> Vec<Code> {
    match outcome {
        Ok(_) => Vec::new(),
        Err(Failure::Refused(found)) => found.sorted().iter().take(found.error_count()).map(|each| each.code).collect(),
        Err(Failure::Interrupted) => panic!("nothing interrupts"),
    }
}

fn errors(program: &str) -> Vec<Code> {
    codes(Checker::default().check("test.eph", program, UnitKind::Program))
}

#[test]
fn the_whole_library_is_accepted_without_warnings() {
    assert!(Checker::default().check_library().unwrap().warnings.is_empty());
}

#[test]
fn the_library_is_read_only_as_it_is_named() {
    let files_read = |expression| {
        let mut checker = Checker::default();
        checker.check("test", expression, UnitKind::Expression).unwrap();
        checker.sources.count() - 1
    };
    assert_eq!(files_read("let n = 1; n + 1"), 0);
    assert_eq!(files_read("println(1)"), 1);
    assert!(files_read("I32.MAX") <= 2);
}

#[test]
fn independent_errors_are_all_reported_and_cause_no_others() {
    let program = "
        fn a(p: Pont): I32 = p.x + List.len(p.items)
        fn b(): I32 = let xs = missing(fn(t) => t.0) in xs[0].y + a(xs)
        fn c(): Bool = 1 + true == b()
        fn d(n: I32): I32 = match n { Soem(x) => x.0, _ => 0 }
        fn e(n: I32): I32 = match n { 0 => 0 }
    ";
    use Code::{Mismatch, MissingCase, UnknownName};
    assert_eq!(errors(program), [UnknownName, UnknownName, Mismatch, UnknownName, MissingCase]);
}

#[test]
fn a_value_before_a_semicolon_is_only_a_warning() {
    let checked = Checker::default().check("test.eph", "fn f() { List.push([1], 2); }", UnitKind::Program).unwrap();
    assert_eq!(checked.warnings.sorted()[0].code, Code::DiscardedValue);
}

#[test]
fn a_host_can_call_the_plain_functions_of_the_entry_file() {
    let mut checker = Checker::default();
    let program = "import Argv\nextern \"host\" { fn out(): I32 }\nlet N = 1\nfn z() {}\nfn id<T>(x: T): T = x\nfn main(n: I32) {}";
    checker.check("test.eph", program, UnitKind::Program).unwrap();
    let names: Vec<_> = checker.callables().into_iter().map(|id| checker.program.functions[id].name.clone()).collect();
    assert_eq!(names, ["z", "main"]);
    for name in ["id", "out", "N", "args", "absent"] {
        assert_eq!(checker.callable(name).unwrap_err().code, Code::NoEntry, "{name}");
    }
    assert!(checker.main().unwrap_err().title.contains("parameters"));
}
