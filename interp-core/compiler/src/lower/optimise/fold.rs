//! Arithmetic on constants, and the forms that later passes expect it in.

use crate::lower::ir::{Atom, FloatOp, IntOp, Op, Test, UnaryOp, Width};

/// Puts a constant operand on the right, where instructions can hold it.
pub fn normalise(op: &mut Op, args: &mut [Atom]) {
    match (*op, args) {
        (
            Op::Int(IntOp::Add | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor, _) | Op::Test(Test::Eq),
            args @ [Atom::Const(_), Atom::Var(_)],
        ) => args.swap(0, 1),
        (Op::Int(IntOp::Sub, width), [_, Atom::Const(k)]) => {
            *k = wrap(k.wrapping_neg(), width);
            *op = Op::Int(IntOp::Add, width);
        }
        _ => {}
    }
}

fn wrap(bits: u64, width: Width) -> u64 {
    match width {
        Width::W32 => bits as i32 as u64,
        Width::W64 => bits,
    }
}

/// The result of an operation, if it is plain from its arguments. What is rare with constants is left to the machine.
pub fn fold(op: Op, args: &[Atom]) -> Option<Atom> {
    use Atom::Const;
    let float = f64::from_bits;
    Some(match (op, args) {
        (Op::Int(op, width), &[Const(a), Const(b)]) => Const(wrap(
            match op {
                IntOp::Add => a.wrapping_add(b),
                IntOp::Mul => a.wrapping_mul(b),
                IntOp::Div if b as i64 > 0 => (a as i64 / b as i64) as u64,
                IntOp::Xor => a ^ b,
                _ => return None,
            },
            width,
        )),
        (Op::Int(IntOp::Add, _), &[a, Const(0)]) | (Op::Int(IntOp::Mul | IntOp::Div, _), &[a, Const(1)]) => a,
        (Op::Float(op), &[Const(a), Const(b)]) => Atom::float(match op {
            FloatOp::Add => float(a) + float(b),
            FloatOp::Sub => float(a) - float(b),
            FloatOp::Mul => float(a) * float(b),
            FloatOp::Div => float(a) / float(b),
        }),
        (Op::Unary(UnaryOp::FNeg), &[Const(a)]) => Atom::float(-float(a)),
        (Op::Unary(UnaryOp::IntToF64), &[Const(a)]) => Atom::float(a as i64 as f64),
        (Op::Test(Test::Eq), &[Const(a), Const(b)]) => Const(u64::from(a == b)),
        (Op::Test(Test::Lt), &[Const(a), Const(b)]) => Const(u64::from((a as i64) < b as i64)),
        _ => return None,
    })
}
