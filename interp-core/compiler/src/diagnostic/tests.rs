use alloc::{format, string::String};

use ephapax_runtime::source::SourceMap;

use super::*;
use crate::syntax;

fn rendered(source: &[u8], style: Style) -> String {
    let (mut sources, mut diagnostics) = <(SourceMap, Diagnostics)>::default();
    let file = sources.add("a.eph", source);
    syntax::parse(&sources[file], syntax::MAX_NESTING, &mut syntax::Names::default(), &mut diagnostics, &mut || false);
    render_all(&diagnostics, &sources, style)
}

#[track_caller]
fn shows(source: impl AsRef<[u8]>, expected: &str) {
    assert_eq!(rendered(source.as_ref(), Style::Plain), expected[1..]);
}

#[test]
fn labels_stand_in_source_order_above_the_hint() {
    let expected = "
error[E100]: expected `else`, found `fn`
 --> a.eph:4:1
  |
1 | fn f() = if a
  |          -- for this `if`
...
4 | fn g() = 1
  | ^^
  = hint: only with braces may `else` be left out: `if c { … }`
";
    for line_end in ["\n", "\r\n", "\r"] {
        shows("\u{feff}fn f() = if a\n  then b\n\nfn g() = 1\n".replace('\n', line_end), expected);
    }
}

#[test]
fn carets_allow_for_tabs_and_wide_characters() {
    let expected = "
error[E100]: expected `,` or `)`, found `]`
 --> a.eph:2:8
  |
2 |     (\"日本é\"]
  |     - opened here
  |             ^
";
    shows("fn f() =\n\t(\"日本é\"]", expected);
}

#[test]
fn a_long_line_is_cut_around_the_label() {
    let sum = "1 + ".repeat(100_000);
    let expected = "
error[E100]: expected an expression, found `)`
 --> a.eph:1:400010
  |
1 | ... 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + ) 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 +...
  |                                             ^
";
    shows(format!("fn f() = {sum}) {sum}"), expected);
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let expected = "
error[E100]: unexpected character U+001B
 --> a.eph:1:10
  |
1 | fn f() = ␛[2J�
  |          ^
";
    shows("fn f() = \x1b[2J\u{202e}", expected);
}

#[test]
fn a_byte_that_is_not_utf8_is_shown_in_its_place() {
    let expected = "
error[E101]: this file is not valid UTF-8
 --> a.eph:1:14
  |
1 | fn f() = \"caf?\"
  |              ^ the byte 0xE9 cannot stand here
  = hint: it may be in an older encoding, such as Latin-1; save it as UTF-8
";
    shows(b"fn f() = \"caf\xe9\"", expected);
}

#[test]
fn the_number_of_errors_is_capped() {
    let text = rendered("fn f() = )\n".repeat(1000).as_bytes(), Style::Plain);
    assert_eq!(text.matches("error[").count(), MAX_KEPT);
    assert!(text.ends_with("Only the first 20 errors are shown.\n"));
}

#[test]
fn colour_is_optional() {
    assert!(rendered(b"fn", Style::Coloured).starts_with("\x1b[1;31merror[E100]\x1b[0m"));
    assert!(!rendered(b"fn", Style::Plain).contains('\x1b'));
}
