//! Arithmetic that traps on overflow.
//!
//! Wasm has no overflow flag, so each form has a test of its own, which ends in one branch that is hardly ever taken.
//! With a constant the test is on the operand: the `I32` product `a * 3` fits exactly if `a` is from -715827882 to
//! 715827882. The machine then runs a failed instruction again, so that the error is the evaluator's own.

use ephapax_runtime::bytecode::{Dst, Reg, value::PRODUCT_TOLERANCE};
use wasm_encoder::{Instruction, Instruction::*};

use crate::emitter::{FunctionTranslator, StackType::I64};

/// The least and the greatest value of a type.
type Bounds = (i64, i64);

pub const I32_VALUES: Bounds = (i32::MIN as i64, i32::MAX as i64);
pub const I64_VALUES: Bounds = (i64::MIN, i64::MAX);

impl FunctionTranslator<'_, '_> {
    /// The operands are sign-extended, so the 64-bit operation is exact.
    pub fn checked_32(&mut self, dst: Dst, operands: [Reg; 2], operation: Instruction) {
        let exact = self.whole;
        self.operate(I64, &operands, &[operation, LocalTee(exact), I64Extend32S, LocalGet(exact), I64Ne]);
        self.rarely(Self::trap);
        self.compute(dst, I64, &[], &[LocalGet(exact)]);
    }

    /// Unless it has wrapped, `a + b < a` holds exactly if `b` is negative, and so does `a - b > a`.
    pub fn checked_sum_64(&mut self, dst: Dst, [a, b]: [Reg; 2], operation: Instruction, comparison: Instruction) {
        let wrapped = self.whole;
        self.operate(I64, &[a, b], &[operation, LocalTee(wrapped)]).operate(I64, &[a], &[comparison]);
        self.operate(I64, &[b], &[I64Const(0), I64LtS, I32Ne]).rarely(Self::trap);
        self.compute(dst, I64, &[], &[LocalGet(wrapped)]);
    }

    /// See [`PRODUCT_TOLERANCE`].
    pub fn checked_mul_64(&mut self, dst: Dst, [a, b]: [Reg; 2]) {
        let wrapped = self.whole;
        self.operate(I64, &[a], &[F64ConvertI64S]).operate(I64, &[b], &[F64ConvertI64S, F64Mul]);
        self.operate(I64, &[a, b], &[I64Mul, LocalTee(wrapped), F64ConvertI64S, F64Sub, F64Abs]);
        self.emit(&[F64Const(PRODUCT_TOLERANCE.into()), F64Gt]);
        self.rarely(Self::trap);
        self.compute(dst, I64, &[], &[LocalGet(wrapped)]);
    }

    pub fn checked_add_constant(&mut self, dst: Dst, a: Reg, k: i32, (least, greatest): Bounds) {
        let k = i64::from(k);
        let test = if k < 0 { [I64Const(least - k), I64LtS] } else { [I64Const(greatest - k), I64GtS] };
        self.trap_if(a, &test);
        self.compute(dst, I64, &[a], &[I64Const(k), I64Add]);
    }

    pub fn checked_mul_constant(&mut self, dst: Dst, a: Reg, k: i32, (least, greatest): Bounds) {
        let k = i64::from(k);
        let (low, high) = match k {
            0 => (least, greatest),
            1.. => (least / k, greatest / k),
            _ => (greatest / k, least.saturating_div(k)),
        };
        self.trap_if(a, &[I64Const(low), I64Sub, I64Const(high.wrapping_sub(low)), I64GtU]);
        self.compute(dst, I64, &[a], &[I64Const(k), I64Mul]);
    }

    fn trap_if(&mut self, operand: Reg, test: &[Instruction]) {
        if !self.counted.is_some_and(|counted| counted.proves_fit(self.current().instr())) {
            self.operate(I64, &[operand], test).rarely(Self::trap);
        }
    }
}
