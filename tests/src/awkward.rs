//! Cases that are too large or too oddly encoded to keep as files.

fn main_is(before: &str, body: &str, expect: &str) -> Vec<u8> {
    format!("{before}fn main(): I32 =\n  {body}\n\n// {expect}\n").into()
}

fn each(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect()
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}0{}", open.repeat(depth), close.repeat(depth))
}

/// Each with its name.
pub fn sources() -> Vec<(&'static str, Vec<u8>)> {
    let lets = each(20_000, |i| format!("  let v{} = v{i} + 1\n", i + 1));
    let locals = each(300, |i| format!("let v{i} = id({i})\n  "));
    let live = format!("{locals}match Some(1) of | None => 0 | Some(n) => n{} end", each(300, |i| format!(" + v{i}")));
    let functions = each(70_000, |i| format!("fn f{i}(): I32 = {i}\n"));
    let crlf = "\u{feff}fn main(): I32 =\r\n  String.len(\"a\r\nb\")\r\n\r\n// out: 3\r\n";
    let id = "fn id(n: I32): I32 = n\n";
    let constructors = format!(
        "data T = {}Last\nfn size(t: T): I32 = match t of\n{}  | Last => 0 end\n",
        each(10_000, |i| format!("C{i}(String) | ")),
        each(10_000, |i| format!("  | C{i}(s) => String.len(s ++ \"!\") + {i}\n")),
    );
    let strings = each(5_000, |i| format!("let s{i} = if z > {i} then \"\" else to_string(z) ++ \" is a cell\"\n  "));
    let lengths = each(5_000, |i| format!(" + String.len(s{i})"));
    let strings = format!("let z = List.len(Argv.args())\n  {strings}0{lengths}");
    vec![
        ("many_constructors", main_is(&constructors, "size(C777(\"a\"))", "out: 779")),
        ("strings_live_across_branches", main_is("", &strings, "out: 55000")),
        ("flat_sum", main_is("", &["1"; 50_000].join(" + "), "out: 50000")),
        ("many_lets", main_is("", &format!("let v0 = 0\n{lets}  v20000"), "out: 20000")),
        ("many_live_locals", main_is(id, &live, "out: 44851")),
        ("many_functions", main_is(&functions, "f69999() - f4463()", "out: 65536")),
        ("nested_sums", main_is("", &nested("1 + (", ")", 510), "out: 510")),
        ("nested_calls", main_is(id, &nested("id(", ")", 510), "out: 0")),
        ("nested_blocks", main_is("", &nested("{ let x = 1; x + ", " }", 510), "out: 510")),
        ("nested_ifs", main_is(id, &nested("if id(1) > 0 { ", " } else { 1 }", 510), "out: 0")),
        ("nested_matches", main_is(id, &nested("match id(1) { 0 => 1, _ => ", " }", 510), "out: 0")),
        ("nested_past_the_limit", main_is("", &nested("(", ")", 1_000_000), "refused: any")),
        ("type_doubles", main_is("", &format!("let x = 1\n{}  x", "  let x = (x, x)\n".repeat(60)), "refused: any")),
        ("mark_and_crlf", crlf.into()),
        ("shebang_keeps_lines", main_is("#!/usr/bin/env ephapax\n", "\tmissing", "refused: any\n// mentions: .eph:3:")),
        ("not_utf8", b"fn main(): String = \"caf\xe9\"\n// refused: any\n// mentions: UTF-8\n".into()),
    ]
}
