//! The verifier, fusion and the disassembler, on code that is written by hand.

use ephapax_runtime::bytecode::{
    Callee, Dst, FunctionHeader, Image, Instr, Op, Reg, Target, decode_from, disassemble, fuse, sequence, verify,
};

const R0: Reg = Reg::new(0);
const R1: Reg = Reg::new(1);
const RETURN: Instr = Instr::Return { a: R0 };

/// One function of one argument, with two registers.
fn image(body: &[Instr]) -> Image {
    let mut words = Vec::new();
    body.iter().for_each(|instr| instr.encode(&mut words));
    fuse(&mut words);
    let header = FunctionHeader { frame_size: 16, cost: 1, arity: 1, index: 0, length: words.len() as u32 };
    Image { code: [&header.to_words(), &words[..]].concat(), ..Image::default() }
}

fn fault(image: &Image) -> &'static str {
    verify(image, 0, &mut Vec::new()).err().map_or("none", |invalid| invalid.reason)
}

fn countdown() -> Image {
    let again = Target { distance: -36, cost: 2 };
    image(&[Instr::Add32K { dst: Dst(R0), a: R0, k: -1 }, Instr::IfNeK { a: R0, k: 0, to: again }, RETURN])
}

#[test]
fn fusion_changes_an_opcode_and_does_not_show() {
    let image = countdown();
    let first = decode_from(&image.code, FunctionHeader::WORDS as u32).next().unwrap();
    let second = decode_from(&image.code, first.end()).next().unwrap();
    assert!([first, second].iter().any(|at| sequence(at.words[0]).unwrap().len() > 1));
    assert_eq!(fault(&image), "none");
    assert_eq!(disassemble(&image), "fn#0\n  Add32K r0, r0, -1\n  IfNeK r0, 0, @0\n  Return r0\n");
}

#[test]
fn the_verifier_names_each_fault() {
    let jump = |distance, cost| Instr::Jump { to: Target { distance, cost } };
    let call = |callee, link| Instr::Call { callee: Callee(callee), link, dst: Dst(R0) };
    let cases = [
        (Instr::Move { dst: Dst(Reg::new(2)), a: R0 }, "a register is outside the frame"),
        (Instr::Move { dst: Dst(R0), a: Reg(R0.0 - 1) }, "a register is misaligned"),
        (jump(4, 0), "a branch does not land on an instruction of its function"),
        (jump(-12, 0), "backward branches, and only they, must cost fuel"),
        (call(0, R0), "none"),
        (call(0, R1), "a register is outside the frame"),
        (call(1, R0), "a callee is not a function"),
        (Instr::Rem32K { dst: Dst(R0), a: R0, k: 0 }, "a constant divisor is below 2"),
        (Instr::SetGlobal { global: 0, a: R0 }, "an index is out of range"),
        (Instr::Halt {}, "only the machine may halt"),
    ];
    for (instr, reason) in cases {
        assert_eq!(fault(&image(&[instr, RETURN])), reason, "{instr:?}");
    }
    assert_eq!(fault(&image(&[Instr::Dup { a: R0 }])), "a function does not end properly");
}

#[test]
fn a_fused_opcode_must_be_followed_by_its_sequence() {
    let mut image = image(&[Instr::Move { dst: Dst(R1), a: R0 }, RETURN]);
    image.code[FunctionHeader::WORDS] = (0..).find(|&it| sequence(it) == Some(&[Op::Move, Op::Move])).unwrap();
    assert_eq!(fault(&image), "a fused opcode does not match what follows it");
}

#[test]
fn code_that_is_cut_short_is_refused() {
    let whole = countdown();
    for length in 1..whole.code.len() {
        let cut = Image { code: whole.code[..length].into(), ..Image::default() };
        assert!(verify(&cut, 0, &mut Vec::new()).is_err(), "{length} words");
    }
}
