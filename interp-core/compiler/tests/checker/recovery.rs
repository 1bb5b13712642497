//! An error in one declaration neither hides the errors of another nor causes any.

use ephapax_compiler::diagnostic::Code::{self, *};

use super::errors;

const COIN: &str = "linear type Coin = Coin(I32)\nfn spend(c: Coin): I32 = let Coin(n) = c in n\n";

fn assert_errors(program: &str, expected: &[Code]) {
    assert_eq!(errors(&format!("{COIN}{program}")), expected, "{program}");
}

#[test]
fn each_kind_of_error_shows_beside_each_other_kind() {
    let faults = [
        ("fn a(): I32 = \"ten\"", Mismatch),
        ("fn b(p: Pont) {}", UnknownName),
        ("fn c(): Bool = [abs(1)] == [1] && c == c", NotComparable),
        ("fn same<T>(x: T): Bool = x == x\nfn d(): Bool = same(d)", NotComparable),
        ("let E: I32 = E", SelfDependent),
        ("@tail_recursive fn f(): I32 = 1 + f()", NotTailRecursive),
        ("fn g(n: I32): I32 = match n { 0 => 0 }", MissingCase),
        ("fn h(c: Coin): I32 = spend(c) + spend(c)", UsedAfterConsumed),
        ("fn i() { let c = Coin(1) }", NotConsumed),
        ("fn twice<T>(x: T): (T, T) = (x, x)\nfn j() = drop(twice(Coin(1)))", Ownership),
        ("let K = Coin(1)", Ownership),
        ("type L = L(&Coin)", Ownership),
        ("fn m(): I32 = let s = region r { String.new@r(\"\") } in 0", EscapesRegion),
    ];
    for (one, first) in faults {
        for (other, second) in faults.into_iter().filter(|&(other, _)| other != one) {
            assert_errors(&format!("{one}\n{other}"), &[first, second]);
        }
    }
}

#[test]
fn the_users_of_a_broken_declaration_are_still_checked() {
    assert_errors(
        "fn rate(): Itn = 1\nfn f(c: Coin): I32 = spend(c) + rate() + spend(c)",
        &[UnknownName, UsedAfterConsumed],
    );
    assert_errors("let RATE = nothing\nfn f(): I32 = let c = Coin(RATE) in 0", &[UnknownName, NotConsumed]);
    assert_errors("fn rate(): Itn = 1\nfn f(b: Bool): I32 = match b { true => rate() }", &[UnknownName, MissingCase]);
}

#[test]
fn a_broken_declaration_causes_no_error_in_its_users() {
    for (program, code) in [
        ("fn pass<T>(x: T): T = true\nfn f(): I32 = spend(pass(Coin(1)))", Mismatch),
        ("fn pass<T>(x: T): T = true\nfn on<T>(x: T): T = pass(x)\nfn f(): I32 = spend(on(Coin(1)))", Mismatch),
        ("fn take(c: Cion) {}\nfn f(c: Coin) = take(c)", UnknownName),
        ("fn peek(c: &Cion): I32 = 1\nfn f(c: Coin): I32 = peek(&c) + spend(c)", UnknownName),
        ("fn make(): Cion = Coin(1)\nfn f(): I32 = let c = make() in match c { Coin(n) => n }", UnknownName),
        ("fn make(): Opton = None\nfn f(): I32 = match make() { Some(c) => spend(c), None => 0 }", UnknownName),
        ("fn put(p: Prse) {}\nfn f(c: Coin) = put({ coin = c })", UnknownName),
        ("type P = { c: Coin, n: Itn }\nfn f(p: P): I32 = let { c, n } = p in spend(c) + n.x", UnknownName),
        ("type T = A | A | B\nfn f(t: T): I32 = match t { A => 0, B => 1 }", Duplicate),
        ("fn g(c: Coin) = drop(c)\nfn g(c: Coin) = drop(c)\nfn f(c: Coin) = g(c)", Duplicate),
        ("fn twice<T>(x: T): (T, T) = (x, x)\nfn f(c: Coin) { let pair = twice(&c); drop(c) }", Ownership),
    ] {
        assert_errors(program, &[code]);
    }
}
