use ephapax_compiler::{
    check::{Checker, Failure, UnitKind},
    diagnostic::Code,
};

use super::codes;

/// The type of an input's value, or the first error, as a session would have them.
fn enter(checker: &mut Checker, text: &str) -> Result<String, Code> {
    let before = checker.checkpoint();
    match checker.check("input", text, UnitKind::Input) {
        Ok(checked) => {
            checked.consumed.iter().for_each(|&(binding, place)| checker.consume(binding, place));
            let run = checked.run.filter(|_| checked.has_value);
            Ok(run.map(|run| checker.show_type(checker.program.functions[run].result)).unwrap_or_default())
        }
        refused => {
            checker.rollback(before);
            Err(codes(refused)[0])
        }
    }
}

fn session(steps: &[(&str, Result<&str, Code>)]) {
    let mut checker = Checker::default();
    for &(text, expected) in steps {
        assert_eq!(enter(&mut checker, text), expected.map(String::from), "{text}");
    }
}

#[test]
fn bindings_and_declarations_accumulate_and_hide_each_other() {
    session(&[
        ("let (n, names) = (1, [\"a\"])", Ok("")),
        ("fn next(): I32 = n + 1", Ok("")),
        ("let n = [n]; (n, next(), names)", Ok("([I32], I32, [String])")),
        ("data T = A\nlet old = A", Ok("")),
        ("data T = A | B\nold == A", Err(Code::Mismatch)),
        ("B", Err(Code::UnknownName)),
        ("fn n(): Bool = true\nn()", Ok("Bool")),
        ("let wide = 1; let sum = wide + 2i64; wide", Ok("I64")),
        ("let k = 2\nfn scaled(x: I32): I32 = x * k\nscaled(4)", Ok("I32")),
        ("let early = late()\nlet m = 1\nfn late(): I32 = m", Err(Code::SelfDependent)),
        ("let x = String.parse_i32(\"1\")?", Err(Code::MisplacedExit)),
    ]);
}

#[test]
fn a_linear_binding_is_consumed_once() {
    session(&[
        ("linear type Coin = Coin\nfn peek(c: &Coin): I32 = 1\nlet! coin = Coin", Ok("")),
        ("peek(&coin)", Ok("I32")),
        ("fn steal() = drop(coin)", Err(Code::Ownership)),
        ("drop(coin); 1 + true", Err(Code::Mismatch)),
        ("drop(coin)", Ok("()")),
        ("drop(coin)", Err(Code::UsedAfterConsumed)),
        ("let! n = 1; n + n", Err(Code::UsedAfterConsumed)),
    ]);
    assert_eq!(codes(Checker::default().check("eval", "let! n = 1; 2", UnitKind::Expression)), [Code::NotConsumed]);
}

#[test]
fn a_binding_of_a_declared_linear_type_is_never_lost() {
    session(&[
        ("linear type Coin = Coin\naffine type Hint = Hint\nlet (coin, hint) = (Coin, Hint)", Ok("")),
        ("let coin = Coin", Err(Code::NotConsumed)),
        ("fn coin() {}", Err(Code::NotConsumed)),
        ("let coin = 1 + true", Err(Code::Mismatch)),
        ("let purse = [Coin]; let purse = 1", Err(Code::NotConsumed)),
        ("if 1 < 2 { drop(coin) }", Err(Code::BranchesDisagree)),
        ("if 1 < 2 { drop(coin); return }", Err(Code::BranchesDisagree)),
        ("Some(String.parse_i32(\"x\")? + { drop(coin); 1 })", Err(Code::BranchesDisagree)),
        ("if 1 > 2 { drop(coin); panic(\"\") }", Ok("()")),
        ("let coin = Some(coin); let hint = 1", Ok("")),
        ("drop(coin); Some(String.parse_i32(\"x\")?)", Ok("Option<I32>")),
        ("drop(coin)", Err(Code::UsedAfterConsumed)),
        ("let coin = Coin", Ok("")),
    ]);
}

#[test]
fn what_a_generic_function_needs_lasts_as_long_as_it_does() {
    session(&[
        ("linear type Coin = Coin\nfn twice<T>(x: T): (T, T) = (x, x)\nfn same<T>(x: T): T = x", Ok("")),
        ("drop(twice(Coin))", Err(Code::Ownership)),
        ("drop(same(Coin))", Ok("()")),
        ("fn pass<T>(x: T) {}\npass(Coin)", Err(Code::Ownership)),
        ("fn pass<T>(x: T): T = x\ndrop(pass(Coin))", Ok("()")),
    ]);
}

#[test]
fn types_show_as_they_are_written() {
    for ty in [
        "(I32 -> I32) -> [F32] -> ()",
        "Map<String, Option<(I64, Bool)>>",
        "(I32 + Bool) + (() -> F64)",
        "&mut [I32] -> Json",
    ] {
        session(&[(&format!("let value: {ty} = panic(\"\"); value"), Ok(ty))]);
    }
    let mut checker = Checker::default();
    let doubled = enter(&mut checker, &format!("let x = 1\n{}x", "let x = (x, x)\n".repeat(14))).unwrap();
    assert!(doubled.len() < 300 && doubled.contains('…'), "{doubled}");
    assert_eq!(checker.show_generic("List.map").unwrap(), "[T] -> (T -> U) -> [U]");
    assert_eq!(checker.show_generic("Some").unwrap(), "T -> Option<T>");
    assert_eq!(checker.show_generic("x"), None);
}

#[test]
fn rollback_restores_everything() {
    let mut checker = Checker::default();
    enter(&mut checker, "type P = { x: I32 }\nlet kept = List.len([1])").unwrap();
    let state = |checker: &Checker| {
        format!("{:?} {:?}", checker.checkpoint(), (&checker.program.functions, &checker.program.globals))
    };
    let before = state(&checker);
    for round in 0..50 {
        let input = format!(
            "import Json\ntype Q{round} = {{ x: I32 }}\ntype A = [Q{round}]\nfn kept() {{}}\n\
             let n{round} = region r {{ List.sort_by([(1, 2)], fst) }}\nMap.new() + 1"
        );
        assert_eq!(enter(&mut checker, &input), Err(Code::BadOperand));
        assert!(state(&checker) == before);
    }
    assert_eq!(enter(&mut checker, "({ x = kept }, List.sort_by([1.5], abs))").unwrap(), "(P, [F64])");
}

#[test]
fn names_are_completed() {
    let mut checker = Checker::default();
    enter(&mut checker, "let print_me = 1").unwrap();
    assert_eq!(checker.completions("print_i"), ["print_i32", "print_i64"]);
    assert_eq!(checker.completions("print_m"), ["print_me"]);
    assert_eq!(checker.completions("List.fol"), ["List.fold"]);
    assert_eq!(checker.completions("Lis"), ["List"]);
}

#[test]
fn a_type_that_was_defined_again_is_told_from_the_earlier_one() {
    let mut checker = Checker::default();
    for text in ["data T<X> = A(X)\nlet old = A(1)", "data T<X> = A(X)\nfn take(t: T<I32>) {}"] {
        enter(&mut checker, text).unwrap();
    }
    let Err(Failure::Refused(errors)) = checker.check("input", "take(old)", UnitKind::Input) else {
        panic!("accepted")
    };
    let error = errors.sorted()[0];
    assert_eq!(error.title, "expected `T<I32>`, found `T<I32> (earlier definition)`");
    assert!(error.hint.as_ref().unwrap().contains("define them again"));
}
