//! The standard library's source against the table of built-ins, and against its reference.
//!
//! `UPDATE=1 cargo test -p ephapax-compiler --test library` writes docs/library.md afresh.

use std::{env, fmt::Write, fs, path::Path};

use ephapax_compiler::stdlib;
use ephapax_runtime::bytecode::Builtin;

const INTRODUCTION: &str = "\
# Standard library

Modules need no import. The value worked on comes first. This page is made from the comments in `interp-core/compiler/std` by
`UPDATE=1 cargo test -p ephapax-compiler --test library`.
";

/// A declaration without its attributes and its body.
fn signature(line: &str) -> &str {
    let declaration = &line[line.find("pub ").expect("a documented declaration is public") + 4..];
    if declaration.starts_with("type ") { declaration } else { declaration.split(" =").next().unwrap() }
}

fn reference() -> String {
    let title = |module| if module == "prelude" { "Bare names" } else { module };
    let link = |&module| format!("[{}](#{})", title(module), title(module).to_lowercase().replace(' ', "-"));
    let mut page = format!("{INTRODUCTION}\n{}\n", stdlib::MODULES.iter().map(link).collect::<Vec<_>>().join(" · "));
    for &module in stdlib::MODULES {
        let source = stdlib::source(module).unwrap();
        writeln!(page, "\n## {}\n", title(module)).unwrap();
        let opening: String =
            source.lines().map_while(|line| Some(format!("{}\n", line.strip_prefix("// ")?))).collect();
        writeln!(page, "{opening}{}| declaration | meaning |\n|---|---|", if opening.is_empty() { "" } else { "\n" })
            .unwrap();
        let mut comment = Vec::new();
        for line in source.lines() {
            if let Some(text) = line.strip_prefix("/// ") {
                comment.push(text);
            } else if comment.is_empty() {
                assert!(!line.contains("pub "), "{module} does not document `{line}`");
            } else {
                writeln!(page, "| `{}` | {} |", signature(line).replace('|', "\\|"), comment.join(" ")).unwrap();
                comment.clear();
            }
        }
    }
    page
}

#[test]
fn the_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/library.md");
    if env::var_os("UPDATE").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    let written = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == reference(), "docs/library.md is stale: run this test with UPDATE=1");
}

/// Any other built-in is an instruction, which the library's cases run.
#[test]
fn built_ins_have_the_arity_that_the_library_declares() {
    let mut checked = 0;
    for &module in stdlib::MODULES {
        for line in stdlib::source(module).unwrap().lines().filter(|line| line.starts_with("@builtin")) {
            let declaration = line.split_once("fn ").unwrap().1;
            let name = declaration.split(['<', '(']).next().unwrap();
            let name = if module == "prelude" { name.into() } else { format!("{module}.{name}") };
            if let Some(builtin) = Builtin::named(&name) {
                assert_eq!(usize::from(builtin.signature().arity), declaration.matches(':').count() - 1, "{name}");
                checked += 1;
            }
        }
    }
    assert!(checked > Builtin::ALL.len() * 3 / 4);
}
