//! What a single case cannot say about the parser, coverage and ownership.

use ephapax_compiler::{
    check::{Checker, Failure, UnitKind},
    diagnostic::{Code, Style, render_all},
};
use ephapax_tests::case::{files, root};
use fastrand::Rng;

/// Checks one more unit, and gives its errors and warnings. What it consumes stays consumed.
fn codes(checker: &mut Checker, text: &str, kind: UnitKind) -> Vec<Code> {
    let checkpoint = checker.checkpoint();
    let diagnostics = match checker.check("test.eph", text, kind) {
        Ok(checked) => {
            checked.consumed.iter().for_each(|&(binding, place)| checker.consume(binding, place));
            checked.warnings
        }
        Err(Failure::Refused(diagnostics)) => {
            assert!(render_all(&diagnostics, &checker.sources, Style::Plain).contains("test.eph:"), "{text}");
            checker.rollback(checkpoint);
            diagnostics
        }
        Err(Failure::Interrupted) => unreachable!("nothing interrupts it"),
    };
    diagnostics.sorted().iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn the_manual_has_a_section_for_each_code_and_no_other() {
    let page = std::fs::read_to_string(root().join("docs/errors.md")).unwrap();
    let sections: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(sections, Code::ALL.iter().map(Code::to_string).collect::<Vec<_>>());
}

#[test]
fn damaged_programs_are_refused_with_a_place_or_accepted() {
    let read = |folder| files(folder, "eph").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    let programs: Vec<String> = read("tests/cases/syntax").chain(read("tests/cases/ownership")).collect();
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let program = rng.choice(&programs).unwrap();
        let mut pieces: Vec<&str> = program.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
        for _ in 0..rng.usize(1..3) {
            let (at, other) = (rng.usize(..pieces.len()), pieces[rng.usize(..pieces.len())]);
            match rng.usize(..8) {
                0 => pieces.truncate(at + 1),
                1 | 2 => pieces[at] = "",
                3 | 4 => pieces.insert(at, other),
                _ => pieces[at] = other,
            }
        }
        codes(&mut Checker::default(), &pieces.concat(), *rng.choice(&[UnitKind::Program, UnitKind::Input]).unwrap());
    }
}

/// Patterns for a type, each with the set of its sample values that it matches. The samples tell all of them apart.
type Column = (&'static str, u32, &'static [(&'static str, u32)]);

const COLUMNS: [Column; 3] = [
    ("Bool", 2, &[("_", 0b11), ("false", 0b01), ("true", 0b10), ("true | false", 0b11)]),
    // None, Some(false), Some(true).
    ("Option<Bool>", 3, &[("_", 7), ("None", 1), ("Some(_)", 6), ("Some(true)", 4), ("None | Some(false)", 3)]),
    // [], [0], [1], [0, 0], [1, 0], [0, 0, 0], [1, 0, 0].
    ("[I32]", 7, &[("[..]", 127), ("[]", 1), ("[_]", 6), ("[0, ..]", 42), ("[_, _]", 24), ("[_, _, ..]", 120)]),
];

#[test]
fn coverage_agrees_with_trying_every_value() {
    let mut rng = Rng::with_seed(2);
    let mut complete = 0;
    for _ in 0..3000 {
        let columns = [(); 3].map(|()| rng.choice(COLUMNS).unwrap());
        let arms: Vec<_> =
            (0..rng.usize(1..12)).map(|_| columns.map(|column| *rng.choice(column.2).unwrap())).collect();
        let mut reached = vec![false; arms.len()];
        let mut is_complete = true;
        for mut number in 0..columns.iter().map(|column| column.1).product() {
            let value = columns.map(|column| (number % column.1, number /= column.1).0);
            match arms.iter().position(|arm| arm.iter().zip(value).all(|(pattern, part)| pattern.1 >> part & 1 == 1)) {
                Some(first) => reached[first] = true,
                None => is_complete = false,
            }
        }
        let written: Vec<_> = arms.iter().map(|arm| format!("({}) => 0", arm.map(|it| it.0).join(", "))).collect();
        let ty = columns.map(|column| column.0).join(", ");
        let text = format!("fn f(x: ({ty})): I32 = match x {{ {} }}", written.join(", "));
        let expected = match is_complete {
            true => reached.iter().filter(|&&reached| !reached).map(|_| Code::UnreachableArm).collect(),
            false => vec![Code::MissingCase],
        };
        assert_eq!(codes(&mut Checker::default(), &text, UnitKind::Program), expected, "{text}");
        complete += usize::from(is_complete);
    }
    assert!((300..2700).contains(&complete), "{complete} matches were complete");
}

#[test]
fn a_session_consumes_a_linear_binding_once() {
    let mut checker = Checker::default();
    let inputs: [(&str, &[Code]); 15] = [
        ("extern \"host\" { linear type File; fn open(): File; fn size(f: &File): I64; fn close(f: File): () }", &[]),
        ("let a = open(); let b = open(); let! n = 1", &[]),
        ("size(&a) + size(&a)", &[]),
        ("let view = &a", &[Code::Ownership]),
        ("fn later(): () = close(a)", &[Code::Ownership]),
        ("let later = fn() => size(&a)", &[Code::Ownership]),
        ("if true { close(a) }", &[Code::BranchesDisagree]),
        ("close(a)", &[]),
        ("close(a)", &[Code::UsedAfterConsumed]),
        ("if true { close(b); return }", &[Code::BranchesDisagree]),
        ("let b = open()", &[Code::NotConsumed]),
        ("if true { close(b); return } else { close(b) }", &[]),
        ("size(&b)", &[Code::UsedAfterConsumed]),
        ("n + 1", &[]),
        ("n", &[Code::UsedAfterConsumed]),
    ];
    for (text, expected) in inputs {
        assert_eq!(codes(&mut checker, text, UnitKind::Input), expected, "{text}");
    }
}
