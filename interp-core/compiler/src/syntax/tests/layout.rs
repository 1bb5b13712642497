//! Layout that could mislead. Each text is tried with every kind of line end, and with tabs for its indentation.

use alloc::{string::String, vec::Vec};

use super::{parsed, reads};
use crate::{diagnostic::Code, syntax::is_incomplete};

fn spellings(text: &str) -> [String; 5] {
    let with_tabs = text.replace("\n        ", "\n\t\t").replace("\n    ", "\n\t");
    let with_blanks = text.replace('\n', " \n\n      // a comment\n");
    [text.into(), text.replace('\n', "\r\n"), text.replace('\n', "\r"), with_tabs, with_blanks]
}

#[track_caller]
fn shown(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        spellings(text).iter().for_each(|text| reads(&[(text, expected)]));
    }
}

#[track_caller]
fn all_give(codes: &[Code], texts: &[&str]) {
    let texts = texts.iter().flat_map(|text| spellings(text));
    let wrong: Vec<_> = texts.map(|text| (parsed(&text).2, text)).filter(|(found, _)| found != codes).collect();
    assert_eq!(wrong, []);
}

#[track_caller]
fn refused(texts: &[&str]) {
    all_give(&[Code::MisleadingLayout], texts);
}

#[test]
fn an_operator_that_leads_a_line_applies_after_an_if_that_is_not_further_left() {
    let sum = "(x + (if a then b else c) + d)";
    shown(&[
        ("x\n    + if a then b else c\n    + d", sum),
        ("x\n    + if a then b else c\n  + d", sum),
        ("(x\n    + if a then b else c\n    + d)", sum),
        ("x\n    + if a then b\n        else c\n    + d", sum),
        ("x\n    + if a { b } else { c }\n    + d", sum),
        ("x\n    + if a then { b } else { c }\n    + d", sum),
        ("x\n    + if a then b else\n        c\n    + d", sum),
        ("if a then b else c\n* d", "((if a then b else c) * d)"),
        ("if a then b else c\n.d", "(if a then b else c).d"),
        ("if a then b else c\nas I64", "(cast (if a then b else c))"),
        ("if a then b\nelse if c then d\nelse e\n+ f", "((if a then b elif c then d else e) + f)"),
        ("if a then b else\n    if c then d else e\n    + f", "(if a then b else ((if c then d else e) + f))"),
        ("if a then b else let y = c in y\n+ d", "((if a then b else {let y = c; y}) + d)"),
        ("f(fn(x) =>\n    if a then b else c\n    + d)", "f((fn ((if a then b else c) + d)))"),
        ("if x\n    && if a then b else c\n    && d { e }", "(if (x && (if a then b else c) && d) then e else )"),
        ("x\n    * let y = a in y\n    + d", "(x * {let y = a; y} + d)"),
        ("x\n    * region r: a\n    + d", "(x * (region a) + d)"),
    ]);
}

#[test]
fn an_operator_in_the_column_of_both_an_if_and_its_else_branch_is_refused() {
    refused(&["if a then b else\nc\n+ d", "if a then b else\nif c then d else e\n+ f"]);
}

#[test]
fn an_operator_that_is_indented_under_a_branch_continues_it() {
    let inside = "(if a then b else (c + d))";
    shown(&[
        ("if a then b else c\n    + d", inside),
        ("if a then b\nelse c\n    + d", inside),
        ("if a then b else\n    c\n    + d", inside),
        ("if a then b else c +\nd", inside),
        ("if a then b else (c\n+ d)", inside),
        ("if a then\n    b\n    + c\nelse d", "(if a then (b + c) else d)"),
    ]);
    refused(&["let x = if a then b\n    else c\n    + d", "let x = if a then b\n        else c\n    .d"]);
}

#[test]
fn a_line_is_not_indented_under_a_statement_that_it_does_not_continue() {
    refused(&[
        "fn f() =\n    let x = a\n        -b",
        "fn f() {\n    let x = a\n        (b)\n}",
        "fn f() {\n    a;\n        b\n        c\n}",
        "fn f() {\n    a; b\n       c\n}",
        "fn f() {\n    if a then b\n    else c\n        d\n}",
        "fn f() {\n    if a { b }\n        c\n}",
        "fn f() {\n    if a then b else\n        c\n      d\n}",
        "fn f() {\n    if a then b else\n        if c { d }\n          e\n}",
        "fn f() {\n    let g = fn(x) => a\n        b\n}",
        "fn f() {\n    let x = 1 in a\n        b\n}",
        "fn f() {\n    return\n        a\n}",
        "fn f() {\n    region r: a\n        b\n}",
        "{ a\n    b }",
        "f(\"é\", { a\n          b })",
        "if a then b\n    c\nelse d",
        "match a {\n    A => b\n        c(d)\n    B => e\n}",
        "match a of\n| A => b\n    let c = d\nend",
        "let x = a\n    -b",
        "fn f() = a\n    b",
    ]);
}

#[test]
fn a_line_inside_brackets_does_not_join_the_one_above_by_accident() {
    refused(&[
        "[\n    1\n    -2\n]",
        "[\n    (1, 2)\n    (3, 4)\n]",
        "[\n    [1]\n    [0]\n]",
        "f(a\n    -b)",
        "f(g(a)\n    (b))",
        "xs[a\n    -1]",
        "{ x = a\n    -b }",
        "f(fn(x) => let y = x\n    -y)",
        "f(match a of\n| A => b\n(c)\nend)",
        "[\n    if a then b else c\n    -d\n]",
    ]);
}

#[test]
fn a_body_takes_no_line_from_outside() {
    refused(&[
        "{\n    if a then b else let y = 2\n    c\n}",
        "{\n    if a then b else let y = 2;\n    let z = 3\n    c\n}",
        "{\n    if a then b else\n        let y = 2\n    c\n}",
        "{\n    if a then b else let x = 1 in let y = 2\n    c\n}",
        "{\n    if a then let y = 2\n    c\n    else d\n}",
        "{\n    let g = fn(x) => let y = x\n    c\n}",
        "{\n    region r:\n        let y = 2\n    c\n}",
        "fn f() =\n    let y = 2\nlet z = 3",
        "{\n    if a then b(1) else\n    c\n    d\n}",
        "{\n    if a then b(1) else let y = 2 in\n    c\n    d\n}",
        "{\n    let g = fn(x) =>\n    c\n    d\n}",
        "fn f() = if a then b else c; d",
        "fn f() =\n    if a then b else c;\n    d",
        "fn f() = if a then b else region r: c; d",
    ]);
}

#[test]
fn a_semicolon_does_not_split_the_last_line_of_an_indented_body() {
    shown(&[
        ("{\n    if a then b else\n        c; d\n    e\n}", "{(if a then b else {c; d}), e}"),
        ("{\n    if a then b else\n        c; d;\n    e\n}", "{(if a then b else {c; d}); e}"),
        ("{\n    let g = fn(x) =>\n        c; d\n    e\n}", "{let g = (fn {c; d}); e}"),
        ("match a {\n    A =>\n        c; d\n    B => e\n}", "(match a | {c; d} | e)"),
    ]);
}

#[test]
fn truthful_layout_is_accepted() {
    all_give(
        &[],
        &[
            "fn f() { let x = 1\n         x }",
            "fn f() = let x = 1\n         x",
            "fn f(a: A,\n     b: B) = let x = 1\n    x",
            "fn f() =\nlet x = 1\na\nb",
            "fn f() =\n    let x = 1 in\n        let y = 2 in\n          x",
            "fn f() =\n    let x = 1 in let y = 2\n    x",
            "fn f() =\n    let x =\n        a\n    in\n        x",
            "fn f() = if a then b else c;\n    fn g() = d",
            "{\n    if a then b else let y = 2\n        y\n}",
            "{\n    if a &&\n          b then\n        let y = 2\n        y\n    else c\n}",
            "{\n    if a then b(1) else\n    let y = 2\n    y\n}",
            "{\n    if a then Err(b) else\n    c\n    d\n}",
            "{\n    if a then return else\n    c\n    d\n}",
            "f(a,\n    fn(x) =>\n    b\n    c)",
            "f(a, fn(x) =>\n    let y = x\n    (y, -y))",
            "[\n    1,\n    -2,\n    (3),\n    [4]\n]",
            "(a\n    - b)",
            "if a\n    -b > 0 then c else d",
            "match a {\n    100 => b\n     -1 => c\n      (d) | E\n        | F if g => h\n}",
            "match a of\n| A => let y = 1\n       y\n| B => b\n    end",
            "match a of\n| (start, end) => end\n    end",
            "case a of inl(x) -> b\n          inr(y) -> c end",
        ],
    );
}

#[test]
fn dashes_that_touch_an_operand_are_refused() {
    all_give(&[Code::CommentTouchesOperand], &["a--b", "a --b", "f(a)-- b"]);
    all_give(&[], &["a -- b", "a - -b", "a\n--b"]);
}

#[test]
fn a_prompt_reads_a_misleading_input_to_its_end() {
    for text in ["[1\n-2\n", "fn f() {\n  a\n    b\n", "f(a--b\n"] {
        assert!(is_incomplete(text), "{text}");
    }
    assert!(!is_incomplete("[1\n-2]\n"));
}
