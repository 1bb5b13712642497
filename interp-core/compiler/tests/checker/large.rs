//! Length costs linear time and no native stack, and what would blow up is refused.

use std::thread;

use ephapax_compiler::{
    check::{Checker, Failure, UnitKind},
    diagnostic::Code,
};

use super::modules::with_files;

const LONG: usize = 20_000;

/// `template` so many times, with `#` for its number and `$` for the next.
fn lines(template: &str, count: usize) -> String {
    (0..count).map(|index| template.replace('#', &index.to_string()).replace('$', &(index + 1).to_string())).collect()
}

fn errors(program: String) -> Vec<Code> {
    thread::Builder::new().stack_size(2 << 20).spawn(move || super::errors(&program)).unwrap().join().unwrap()
}

#[test]
fn declarations_chain_at_any_length() {
    let chain = |template, last: &str| errors(lines(template, LONG) + &last.replace('#', &LONG.to_string()));
    assert_eq!(chain("let C# = C$ + 1\n", "let C# = 0"), []);
    assert_eq!(chain("let C# = C$ + 1\n", "let C# = C0"), [Code::SelfDependent]);
    assert_eq!(chain("let C# = unknown + C$\n", "let C# = 0")[0], Code::UnknownName);
    assert_eq!(chain("type T# = T$\n", "type T# = I32\nfn f(x: T0): I32 = x"), []);
    assert_eq!(
        chain("data D#(a) = D#(D$(a))\n", "data D#(a) = End(a)\nfn f(d: D0(() -> ())): Bool = d == d"),
        [Code::NotComparable]
    );
    assert_eq!(chain("data D# = D#(D$)\n", "data D# = End(D0, String@r)"), []);
    assert_eq!(
        chain("fn f#<T>(x: T): Bool = f$(x)\n", "fn f#<T>(x: T): Bool = x < x\nlet B = f0(f0)"),
        [Code::NotComparable]
    );
    assert_eq!(chain("fn f#<T>(x: T): Bool = f$(x)\n", "fn f#<T>(x: T): Bool = f0([x])"), [Code::Unsupported]);
    assert_eq!(errors(format!("let ALL = [{}0]\n{}", lines("C#, ", LONG), lines("let C# = #\n", LONG))), []);
}

#[test]
fn modules_chain_at_any_length() {
    let find = |path: &str| {
        let number: usize = path[1..].parse().unwrap();
        let text = if number < 5000 {
            format!("import m{}\nfn f(): I32 = m{0}.f()", number + 1)
        } else {
            "fn f(): I32 = 0".into()
        };
        Some((path.to_string(), text))
    };
    assert_eq!(with_files(&mut Checker::default(), "import m0", UnitKind::Program, &find).0, []);
}

#[test]
fn unknowns_chain_at_any_length() {
    let body = |text: String| errors(format!("fn id<T>(x: T): T = x\nfn main() {{\n{text}\n}}"));
    assert_eq!(body(format!("let v0 = []\n{}", lines("let v$ = id(List.push(v#, #))\n", LONG))), []);
    // Each lambda learns its parameter's type only from the one after it.
    let lambdas = lines("let f$ = fn(p) => f#((p.0, 1))\n", LONG);
    assert_eq!(body(format!("let f0 = fn(p) => p.0\n{lambdas}let n: I64 = f{LONG}((1, 2))")), []);
    assert_eq!(body(format!("let t = ({}0)\n{}", lines("#, ", LONG), lines("let v# = id(t).#\n", LONG))), []);
}

#[test]
fn every_form_nests_512_deep() {
    let forms = [
        ("[", "]"),
        ("(1, ", ")"),
        ("Some(", ")"),
        ("fn(x) => ", ""),
        ("if true { ", " } else { panic(\"\") }"),
        ("match 1 { _ => ", " }"),
        ("region r { ", " }"),
        ("{ let x = ", "; x }"),
        ("{ value = ", " }"),
        ("1 + 2 * (", ")"),
    ];
    for (open, close) in forms {
        let nested = format!("{}0{}", open.repeat(512), close.repeat(512));
        assert_eq!(errors(format!("type Box<T> = {{ value: T }}\nlet X = {nested}")), [], "{open}");
    }
}

#[test]
fn types_that_blow_up_are_refused() {
    let body = |text: String| errors(format!("fn pair<T>(x: T): (T, T) = (x, x)\nfn main() {{\n{text}\n}}"));
    for (first, step, count) in
        [("1", "(x, x)", 60), ("true", "pair(x)", 60), ("[]", "[x]", LONG), ("true", "fn() => x", LONG)]
    {
        assert_eq!(
            body(format!("let x = {first}\n{}", format!("let x = {step}\n").repeat(count))),
            [Code::TooComplex],
            "{step}"
        );
    }
    assert_eq!(errors(lines("type T#<A> = T$<T$<A>>\n", 40) + "type T40<A> = (A, A)"), [Code::TooComplex]);
    assert_eq!(errors(lines("type T# = [T$]\n", LONG) + &format!("type T{LONG} = I32")), [Code::TooComplex]);
    let wide = lines("type T#<A> = (T$<A>, T$<A>)\n", 15) + "type T15<A> = A\nfn f<A>(x: T0<A>) {}\n";
    assert_eq!(errors(wide + &lines("let C# = f\n", 2000)), [Code::TooComplex]);
}

/// Checks `text`, and interrupts that at the poll with this number. Returns the result and the number of polls.
fn check_until_poll(text: &str, last: usize) -> (Result<(), Failure>, usize) {
    let (mut checker, mut polls) = (Checker::default(), 0);
    let mut interrupted = || {
        polls += 1;
        polls == last
    };
    let unit = checker.begin("test.eph", text.as_bytes(), UnitKind::Program, &mut interrupted);
    (checker.finish(unit, &mut interrupted).map(|_| ()), polls)
}

#[test]
fn every_stage_stops_at_the_poll_that_interrupts_it() {
    let text = format!("fn f() {{\n{}}}", lines("let! x# = #; drop(x#)\n", 6000));
    let (result, polls) = check_until_poll(&text, usize::MAX);
    assert!(result.is_ok() && polls > 4);
    for last in 1..=polls {
        assert!(matches!(check_until_poll(&text, last), (Err(Failure::Interrupted), seen) if seen == last));
    }
}

#[test]
fn parsing_can_be_interrupted() {
    let mut checker = Checker::default();
    let text = format!("import lib\n{}", lines("fn f#(): I32 = #\n", LONG));
    let unit = checker.begin("test.eph", text.as_bytes(), UnitKind::Program, &mut || true);
    assert!(unit.wanted().is_empty());
    assert!(matches!(checker.finish(unit, &mut || false), Err(Failure::Interrupted)));
}

#[test]
fn a_long_check_can_be_interrupted() {
    let mut checker = Checker::default();
    let unit =
        checker.begin("test.eph", lines("fn f#(): I32 = #\n", LONG).as_bytes(), UnitKind::Program, &mut || false);
    assert!(matches!(checker.finish(unit, &mut || true), Err(Failure::Interrupted)));
}
