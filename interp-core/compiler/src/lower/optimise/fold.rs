//! Constant folding, and the canonical forms that later passes expect.
//!
//! `2 * 3` becomes `6`, `1 + x` becomes `x + 1`, and `x - 1` becomes `x + -1`. An operation that would trap is never
//! folded: `50000 * 50000` stays, so that it fails when, and only if, the program reaches it.

use crate::lower::ir::{Atom, FloatOp, IntOp, Op, Overflow, Test, UnaryOp};

/// Puts a constant operand on the right, where instructions can hold it.
pub fn normalise(op: &mut Op, args: &mut [Atom]) {
    match (*op, args) {
        (
            Op::Int(IntOp::Add(_) | IntOp::Mul(_) | IntOp::And | IntOp::Or | IntOp::Xor, _) | Op::Test(Test::Eq),
            args @ [Atom::Const(_), Atom::Var(_)],
        ) => args.swap(0, 1),
        // The least integer has no negative.
        (Op::Int(IntOp::Sub(overflow), width), [_, Atom::Const(k)]) if width.holds(-exact(*k)) => {
            *k = k.wrapping_neg();
            *op = Op::Int(IntOp::Add(overflow), width);
        }
        // The sum has the same bits as twice the value, and is quicker.
        (Op::Float(FloatOp::Mul), args) if let Some(two) = args.iter().position(|&arg| arg == Atom::float(2.0)) => {
            (*op, args[two]) = (Op::Float(FloatOp::Add), args[1 - two]);
        }
        _ => {}
    }
}

fn exact(bits: u64) -> i128 {
    (bits as i64).into()
}

/// The result of an operation, if it is plain from its arguments. What is rare with constants is left to the machine.
pub fn fold(op: Op, args: &[Atom]) -> Option<Atom> {
    use Atom::Const;
    let float = f64::from_bits;
    Some(match (op, args) {
        (Op::Int(int, width), &[Const(a), Const(b)]) => {
            let (a, b) = (exact(a), exact(b));
            let (result, overflow) = match int {
                IntOp::Add(overflow) => (a + b, overflow),
                IntOp::Mul(overflow) => (a * b, overflow),
                IntOp::Div if b > 0 => (a / b, Overflow::Impossible),
                IntOp::Xor => (a ^ b, Overflow::Impossible),
                IntOp::Min => (a.min(b), Overflow::Impossible),
                IntOp::Max => (a.max(b), Overflow::Impossible),
                _ => return None,
            };
            if overflow == Overflow::Traps && !width.holds(result) {
                return None;
            }
            Atom::int(width.wrap(result))
        }
        (Op::Int(IntOp::Add(_), _), &[a, Const(0)]) | (Op::Int(IntOp::Mul(_) | IntOp::Div, _), &[a, Const(1)]) => a,
        (Op::Copy, &[a]) => a,
        (Op::Unary(UnaryOp::Widen), &[Const(a)]) => Const(a),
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
