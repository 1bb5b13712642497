use ephapax_compiler::{
    check::{Checker, UnitKind},
    diagnostic::Code,
};

use super::codes;

/// Checks `text`, whose imports `find` answers with a file's name and text. Also returns what was asked for.
pub fn with_files(
    checker: &mut Checker,
    text: &str,
    kind: UnitKind,
    find: &dyn Fn(&str) -> Option<(String, String)>,
) -> (Vec<Code>, Vec<String>) {
    let (mut unit, mut asked) = (checker.begin("main.eph", text.as_bytes(), kind, &mut || false), Vec::new());
    while !unit.wanted().is_empty() {
        asked.extend_from_slice(unit.wanted());
        let files: Vec<_> = unit.wanted().iter().map(|path| find(path)).collect();
        let answers: Vec<_> =
            files.iter().map(|file| file.as_ref().map(|(name, text)| (&name[..], text.as_bytes()))).collect();
        checker.supply(&mut unit, &answers, &mut || false);
    }
    (codes(checker.finish(unit, &mut || false)), asked)
}

#[test]
fn each_module_is_asked_for_once_and_each_file_is_one_module() {
    let find = |path: &str| match path {
        "left" => Some(("left.eph".into(), "import base\nimport List\nfn make(): T = T".into())),
        "right" => Some(("right.eph".into(), "import other/name\nimport base\nfn take(t: name.T) {}".into())),
        "base" | "other/name" => Some(("base.eph".into(), "data T = T".into())),
        _ => None,
    };
    let program = "import left\nimport right\nfn main() = take(make())";
    let (errors, asked) = with_files(&mut Checker::default(), program, UnitKind::Program, &find);
    assert_eq!(errors, []);
    assert_eq!(asked, ["left", "right", "base", "List", "other/name"]);
}

#[test]
fn a_file_wins_over_a_standard_module() {
    let find = |_: &str| Some(("List.eph".into(), "fn len(): Bool = true".into()));
    let program = "import List\nfn main(): Bool = List.len()";
    assert_eq!(with_files(&mut Checker::default(), program, UnitKind::Program, &find).0, []);
}

#[test]
fn a_session_reads_a_module_again_only_if_it_changed() {
    let mut checker = Checker::default();
    let mut input = |text, module: &str| {
        with_files(&mut checker, text, UnitKind::Input, &|_| Some(("lib.eph".into(), module.into()))).0
    };
    assert_eq!(input("import lib\nlet old = A", "data T = A"), []);
    assert_eq!(input("import lib\nold == A", "data T = A"), []);
    assert_eq!(input("import lib\nold == A", "data T = A | B"), [Code::Mismatch]);
}
