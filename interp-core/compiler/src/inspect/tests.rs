use alloc::{format, string::String, vec::Vec};

use super::*;
use crate::check::{Checker, UnitKind};

/// Checks a program, whether or not it is accepted, and passes on its file.
fn inspect<T>(source: &str, look: impl FnOnce(&Checker, &SourceFile) -> T) -> T {
    let mut checker = Checker::default();
    let _ = checker.check("main.eph", source, UnitKind::Program);
    look(&checker, checker.sources.named("main.eph").unwrap())
}

/// The type at the start of the last `needle`.
fn hover(source: &str, needle: &str) -> Option<String> {
    let offset = source.rfind(needle).unwrap() as u32;
    inspect(source, |checker, file| type_at(checker, file, file.start + offset).map(|(_, text)| text))
}

fn lives(source: &str) -> Vec<String> {
    inspect(source, |checker, file| {
        let life = |(local, marks): owners::Owner| {
            assert!(marks.iter().all(|&(_, span)| checker.sources.text(span) == local.name));
            format!("{} {:?}", local.name, marks.iter().map(|&(role, _)| role).collect::<Vec<_>>())
        };
        owners(&checker.program, file).into_iter().map(life).collect()
    })
}

#[test]
fn hover_finds_the_innermost_thing() {
    let source = "fn twice<T>(item: T): [T] = [item, item]\nfn main(): I32 = let n = 1.5 in List.len(twice(n))";
    assert_eq!(hover(source, "item]").unwrap(), "item: T");
    assert_eq!(hover(source, "[item").unwrap(), "[T]");
    assert_eq!(hover(source, "n =").unwrap(), "n: F64");
    assert_eq!(hover(source, "twice(").unwrap(), "twice: F64 -> [F64]");
    assert_eq!(hover(source, "twice<").unwrap(), "fn twice(T) -> [T]");
    assert_eq!(hover(source, "main").unwrap(), "fn main() -> I32");
    assert_eq!(hover(source, "\n"), None);
}

#[test]
fn hover_works_beside_an_error() {
    let source = "fn main(): I32 = let flag = true in missing";
    assert_eq!(hover(source, "flag").unwrap(), "flag: Bool");
    assert_eq!(hover(source, "missing"), None);
}

#[test]
fn only_restricted_names_are_followed() {
    let source = "linear type Key = Key(I32)
        fn look(key: &Key): I32 = 0
        fn open(pair: (Key, I32), early: Bool): I32 =
          let! once = look(&pair.0)
          if early then drop(pair) else drop(pair)
          once";
    assert_eq!(lives(source), ["pair [Bound, Borrowed, Consumed, Consumed]", "once [Bound, Consumed]"]);
}

#[test]
fn a_refused_program_keeps_its_marks() {
    assert_eq!(lives("fn f(): I32 = let! n = 1 in n + n"), ["n [Bound, Consumed, Consumed]"]);
    assert_eq!(lives("fn f(): I32 = let! n = 1 in n + missing"), ["n [Bound, Consumed]"]);
}
