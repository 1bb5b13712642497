//! The standard library's source against the table of built-ins, and against its reference.
//!
//! `UPDATE=1 cargo test -p ephapax-compiler --test library` writes docs/library.md and the end of the guide afresh.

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
    if declaration.starts_with("type ") && !line.contains("@opaque") {
        declaration
    } else {
        declaration.split(" =").next().unwrap()
    }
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

/// `get(xs,i):Option<T>` for `fn get<T>(xs: [T], i: I32): Option<T>`.
fn short_signature(signature: &str) -> Option<String> {
    let (keyword, rest) = signature.split_once(' ')?;
    let name = rest.split(['<', '(', ':']).next()?;
    match keyword {
        "fn" => {
            let (params, result) = rest.split_once('(')?.1.rsplit_once("): ")?;
            let names =
                params.split(": ").map(|part| part.rsplit(' ').next().unwrap()).take(params.matches(": ").count());
            let keeps_type = params.split_once(": ").is_some_and(|(_, first)| first.starts_with(result));
            let result =
                if keeps_type || ["()", "Bool"].contains(&result) { String::new() } else { format!(":{result}") };
            Some(format!("{name}({}){}", names.collect::<Vec<_>>().join(","), result.replace(' ', "")))
        }
        "type" => Some(format!("({signature})")).filter(|_| rest.contains('=') && !rest.contains('<')),
        _ => Some(name.into()),
    }
}

/// The lines that end the guide.
fn names() -> String {
    let mut listed: Vec<(String, String)> = Vec::new();
    for &module in stdlib::MODULES {
        let public =
            stdlib::source(module).unwrap().lines().filter(|line| line.contains("pub ") && !line.starts_with("//"));
        let names = public.filter_map(|line| short_signature(signature(line))).collect::<Vec<_>>().join(" ");
        match listed.iter_mut().find(|(_, same)| *same == names) {
            Some((modules, _)) => *modules += &format!(", {module}"),
            None => listed.push((if module == "prelude" { "Bare" } else { module }.into(), names)),
        }
    }
    listed.iter().map(|(modules, names)| format!("- **{modules}**: {names}\n")).collect()
}

/// Gives the page, which `make` must leave as it is.
fn assert_current(page: &str, make: impl Fn(&str) -> String) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(page);
    let written = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let made = make(&written);
    if env::var_os("UPDATE").is_some() {
        fs::write(path, &made).unwrap();
    } else {
        assert!(written == made, "{page} is stale: run this test with UPDATE=1");
    }
    made
}

#[test]
fn the_reference_is_current() {
    assert_current("docs/library.md", |_| reference());
}

#[test]
fn the_guide_has_every_name_and_fits_a_prompt() {
    let guide =
        assert_current("host/src/guide.md", |page| page.split("- **Bare**").next().unwrap().to_owned() + &names());
    assert!(guide.chars().count() <= 16_000, "{}", guide.chars().count());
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
