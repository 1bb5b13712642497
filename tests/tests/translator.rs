//! The translator on its own: budgets, and damaged bytecode.

use ephapax_session::Program;
use ephapax_tests::direct::Direct;
use ephapax_translator::{Budget, translate};
use wasmparser::{Parser, Payload};

const AMPLE: Budget = Budget { code: 400_000, function: 80_000 };

const SOURCE: &str = r#"
data Shape = Dot | Line(F64) | Box(F64, F64) | Many([Shape])
let ORIGIN: Shape = Box(0.0, 1.0)
fn area(shape: Shape): F64 = match shape of
  | Dot => 0.0
  | Line(x) => x
  | Box(w, h) => w * h
  | Many(all) => List.fold(all, 0.0, fn(sum, one) => sum + area(one))
  end
fn chain(n: I32): I32 -> I32 = if n == 0 then fn(x) => x else { let rest = chain(n - 1); fn(x) => rest(x / n) }
fn main(): () =
  List.each(List.range(0, 9), fn(i) => println((IO.read_line(), chain(i)(i), area(Many([ORIGIN, Dot])))))
"#;

fn program() -> Program {
    Direct::compile(SOURCE).unwrap().session.machine().program().clone()
}

fn code_bytes(wasm: &[u8]) -> usize {
    wasmparser::validate(wasm).unwrap();
    let bodies = Parser::new(0).parse_all(wasm).map(|payload| match payload.unwrap() {
        Payload::CodeSectionEntry(body) => body.range().len(),
        _ => 0,
    });
    bodies.sum()
}

#[test]
fn a_smaller_budget_translates_less() {
    let Program { image, entries, .. } = program();
    let size = |budget| code_bytes(&translate(&image, &[entries[0].callee], 0, budget).unwrap());
    let whole = size(AMPLE);
    assert!(size(Budget { code: 1, ..AMPLE }) < whole);
    assert!(size(Budget { function: 10, ..AMPLE }) < whole / 2);
}

#[test]
fn damaged_code_is_refused_or_gives_a_valid_module() {
    let Program { image, entries, .. } = program();
    let (mut random, mut translated) = (fastrand::Rng::with_seed(8), 0);
    for _ in 0..3000 {
        let mut damaged = image.clone();
        let word = &mut damaged.code[random.usize(..image.code.len())];
        *word = match random.u8(..3) {
            0 => random.u32(..),
            1 => random.u32(..200),
            _ => word.wrapping_add_signed(4 * random.i32(-30..30)),
        };
        translated +=
            usize::from(translate(&damaged, &[entries[0].callee], 0, AMPLE).is_some_and(|it| code_bytes(&it) > 0));
    }
    assert!((100..2900).contains(&translated), "{translated}");
}
