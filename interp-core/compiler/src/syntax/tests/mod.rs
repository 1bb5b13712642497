mod layout;
mod print;

extern crate std;

use alloc::{format, string::String, vec::Vec};

use super::*;
use crate::diagnostic::Code;

fn parsed(text: &str) -> (ast::File, SourceMap, Vec<Code>) {
    let (mut sources, mut names, mut diagnostics) = <(SourceMap, Names, Diagnostics)>::default();
    let id = sources.add("test.eph", text.as_bytes());
    let file = parse_input(&sources[id], super::MAX_NESTING, &mut names, &mut diagnostics, &mut || false);
    (file, sources, diagnostics.sorted().iter().map(|diagnostic| diagnostic.code).collect())
}

#[track_caller]
fn reads(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let (file, sources, codes) = parsed(text);
        let warnings: String = codes.iter().map(|code| format!(" {code}")).collect();
        assert_eq!(print::Printer { file: &file, sources: &sources }.all() + &warnings, *expected, "{text}");
    }
}

#[test]
fn operators_group_by_precedence_and_to_the_left() {
    reads(&[
        ("a + b * c - d", "(a + (b * c) - d)"),
        ("a * b + c < d && e || f", "(a * b + c < d && e || f)"),
        ("a || b && c == d + e * f < g", "(a || (b && (c == (d + (e * f) < g))))"),
        ("-a as I64 * !b?", "((cast (-a)) * (!b?))"),
        ("a as I32 < b", "((cast a) < b)"),
        ("-2147483648 - -1", "(-2147483648 - -1)"),
        ("f(a)(b, c)().x[0].1.2", "f(a, b, c, ).x[0]#1#2"),
        ("event.type", "event.type"),
        ("1 + let x = 2 in x * 3", "(1 + {let x = 2; (x * 3)})"),
    ]);
}

#[test]
fn a_stage_takes_the_value_as_its_first_argument() {
    reads(&[
        ("a || b + c |> f(d) |> g", "g(f((a || (b + c)), d))"),
        ("a |> f() |> m.g(b)(c)", "m.g(f(a), b, c)"),
        ("a |> f(b)?? |> g?", "g(f(a, b)??)?"),
        ("a |> (f(b)) |> (g?)", "g?(f(b)(a))"),
        ("a |> fs[0]", "fs[0](a)"),
        ("{ a\n|> fn(x) => x\n|> g }", "g((fn x)(a))"),
        (
            "fn f() =\n  if a then b else\n    if c then d else e\n    |> g",
            "(if a then b else g((if c then d else e)))",
        ),
    ]);
}

#[test]
fn a_long_pipeline_or_string_is_not_nesting() {
    for text in [format!("x{}", " |> f?".repeat(5000)), format!("\"{}\"", "a${x}".repeat(5000))] {
        assert_eq!(parsed(&text).2, []);
    }
    assert_eq!(parsed(&format!("{}x{}", "\"${".repeat(1200), "}\"".repeat(1200))).2, [Code::PastLimit]);
}

#[test]
fn a_prompt_waits_for_the_end_of_a_stage_or_an_interpolation() {
    for text in ["x |>", "\"a${", "\"a${f(\"b\",", "\"a${x} b"] {
        assert!(super::is_incomplete(text), "{text}");
    }
    assert!(!super::is_incomplete("\"a${\"}\"}\" |> f"));
}

#[test]
fn line_breaks_end_statements_unless_something_continues() {
    reads(&[
        ("{ a\n- b\n-c\n(d)\n[e]\n&f\n.g\n&& h }", "{(a - b), (-c), d, [e], ((&f.g) && h)}"),
        ("{ a +\nb }", "(a + b)"),
        ("(a\n- b)", "(a - b)"),
        ("{ x = a\n- b }", "<|(a - b)>"),
        ("f(fn(x) =>\n  g\n  (x), 1)", "f((fn {g, x}), 1)"),
        ("f({ g\n(x) })", "f({g, x})"),
        ("{ return\nx }", "{(return ()), x}"),
        ("if a\nthen b\nelse c", "(if a then b else c)"),
        ("{ if a { b }\nelse { c } }", "(if a then b else c)"),
    ]);
}

#[test]
fn bodies_without_braces_follow_their_column() {
    reads(&[
        ("fn f() =\n  a\n  b\nfn g() = c", "{a, b} ## c"),
        ("fn f() =\n  if a then b else\n    c\n    d\n  e", "{(if a then b else {c, d}), e}"),
        ("fn f() =\n  if a then b else c\n  e", "{(if a then b else c), e}"),
        ("fn f() = let x = 1\n  let y = 2\n  x\ny", "{let x = 1; let y = 2; x} ## y"),
        ("fn f() =\n  let x = 1 in a\n  b", "{{let x = 1; a}, b}"),
        ("fn f() =\n  let x = 1 in\n  let y = 2 in\n  a\n  b", "{let x = 1; let y = 2; a, b}"),
        ("fn f() =\n    a\n  + b", "(a + b)"),
        ("fn f() =\n  if a then b else\n    c\n  + d", "((if a then b else c) + d)"),
        ("fn f() =\n  if a then\n    if b { c }\n  else d", "(if a then (if b then c else ) else d)"),
        ("if a then b else\nif c then d else\ne", "(if a then b elif c then d else e)"),
        ("fn f() =\n  if a then b else\n    if c { d }\n    e", "(if a then b else {(if c then d else ), e})"),
        ("fn f() =\n\ta\n    b", "{a, b}"),
        ("fn f() =\n  let x = 1\nfn g() = 2", "{let x = 1; } ## 2"),
    ]);
}

#[test]
fn semicolons_belong_to_the_innermost_body_except_in_braces_and_lets() {
    reads(&[
        ("fn f() = a; b", "{a; b}"),
        ("fn f() = a;\n  b", "{a; b}"),
        ("fn f() = a;\nfn g() = b", "{a; } ## b"),
        ("fn f() = if a then b; c else d; e", "(if a then {b; c} else {d; e}) E106"),
        ("fn f() = if a { b } else { c }; d", "{(if a then b else c); d}"),
        ("fn f() =\n  if a then b else\n    c;\n  d", "{(if a then b else {c; }); d}"),
        ("{ if a then b else c; d }", "{(if a then b else c); d}"),
        ("fn f() = let g = fn(x) => x; g(1)", "{let g = (fn x); g(1)}"),
        ("{ let x =\n    1;\n  x }", "{let x = 1; x}"),
        ("{\n  region r:\n    a;\n    b;\n  c\n}", "{(region {a; b}); c}"),
        ("{ f(fn(x) => a; b) }", "f((fn {a; b}))"),
        ("{ a; }", "{a; }"),
    ]);
}

#[test]
fn special_words_are_names_elsewhere() {
    reads(&[
        ("match a of | x =>\n  b\n  end(c)\nend", "(match a | {b, end(c)})"),
        ("match a of\n| end =>\n  b\n  end\nend", "(match a | {b, end})"),
        ("match of of | with => with end", "(match of | with)"),
        ("case a of inl(x) -> b inr(y) -> inl(c) end", "(match a | b | inl(c))"),
        ("case a of\ninl(x) ->\ninr(b)\ninr(y) ->\nc\nend", "(match a | inr(b) | c)"),
        ("{ let handle = for(while)\n handle }", "{let handle = for(while); handle}"),
    ]);
}

#[test]
fn braces_are_records_blocks_or_bodies() {
    reads(&[
        ("{ x = 1, type: 2 }", "<|1, 2>"),
        ("{ f(p) with x = 1 }", "<f(p)|1>"),
        ("{ x }", "x"),
        ("P { x: 1 }", "<|1>"),
        ("match N { x => 1\n -1 => 2, _ => { 3 } }", "(match N | 1 | 2 | 3)"),
        ("fn(x) -> Option<I32> { x }", "(typed fn x)"),
        ("fn(x) -> fn(y) { x }", "(fn (fn x))"),
        ("fn(x) -> fn(I32) -> I32 { x }", "(typed fn x)"),
        ("fn(x) -> { x = 1 }", "(fn <|1>)"),
        ("{ let x: List<I32>= a; x }", "{let x = a; x}"),
    ]);
}

#[test]
fn independent_errors_are_all_reported() {
    let text = "fn f() {\n  let a = )\n  for x in xs {\n    g(x)\n  }\n  a = 2\n}\nfn g(: I32) = 1\n@pure fn h() = 0x";
    let expected =
        [Code::Syntax, Code::Imperative, Code::Imperative, Code::Syntax, Code::Unsupported, Code::BadLiteral];
    assert_eq!(parsed(text).2, expected);
}

#[test]
fn a_prompt_reads_on_only_while_the_input_may_go_on() {
    for text in ["1 +\n", "f(1,\n", "\"a\n", "/* a\n", "match x of\n| A => 1\n", "fn f() =\n", "if a then b\n"] {
        assert!(is_incomplete(text), "{text}");
    }
    for text in ["", "1 + 2\n", "let x = 1\n", "1 + )\n", "fn f() =\n  a\n\n", "fn f() {\n  a\n}\n", "type T = A | B\n"]
    {
        assert!(!is_incomplete(text), "{text}");
    }
}

#[test]
fn the_module_line_is_found_after_comments() {
    assert_eq!(declared_module(b"\xef\xbb\xbf// a\r\nmodule a.data/c\r\nfn").as_deref(), Some("a/data/c"));
    assert_eq!(declared_module(b"fn main() = 1"), None);
}

#[test]
fn nesting_is_limited_and_length_is_not() {
    let check = || {
        let nests = [
            ("1 + (", ")"),
            ("f(fn(x) => ", ")"),
            ("if a { let x = 1; ", " }"),
            ("match a of | _ => ", " end"),
            ("let x = ", " in x"),
            ("{ a; b + P { x: ", " } }"),
            ("-", ""),
        ];
        for (open, close) in nests {
            let nested = |depth| format!("{}x{}", format!("{open} ").repeat(depth), close.repeat(depth));
            assert_eq!(parsed(&nested(if open.contains('P') { 350 } else { 512 })).2, [], "{open}");
            assert_eq!(parsed(&nested(5000)).2, [Code::PastLimit], "{open}");
        }
        for link in ["1 + ", "let x = 1 in ", "let x = 1 in\n", "if a then b else ", "if a then b else\n"] {
            assert_eq!(parsed(&(link.repeat(5000) + "x")).2, [], "{link}");
        }
        for suffix in [".a[0]", " as I32", "(1)"] {
            assert_eq!(parsed(&format!("x{}", suffix.repeat(5000))).2, [], "{suffix}");
        }
        assert_eq!(parsed(&format!("let x: {}A = 1", "A + ".repeat(5000))).2, [Code::PastLimit]);
    };
    // Half of the smallest stack that the library promises to work on.
    std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn every_kind_of_line_end_reads_alike() {
    let read = |text: &str| {
        let (file, _, codes) = parsed(text);
        assert_eq!(codes, [], "{text:?}");
        file.exprs.iter().map(|expr| format!("{:?}", expr.kind)).collect::<Vec<_>>()
    };
    let clean = "#!/bin/ephapax\n// a\nfn f() =\n  a -- b\n  -c /*\n*/ (d)\n  \"e\nf\\r\"\nfn g() = 1\n";
    for other in [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), clean.replacen('\n', "\r", 3)] {
        assert_eq!(read(&other), read(clean), "{other:?}");
    }
    assert_eq!(read("\"a\rb\"\n"), read("\"a\\rb\"\n"), "a CR stays in a string if no line ends with one");
}
