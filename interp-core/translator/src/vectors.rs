//! Runs several rounds of a counted loop at once, in 128-bit vectors.
//!
//! That is done where each round only computes one item from the items at its own index, as in
//! `List.map(xs, fn(x) => x * k + 1)`: two floats at a time, or four `I32`s. Each lane does just what its round would. A
//! sum is never taken in lanes, since that would round floats differently, and could hide an overflow.
//!
//! If any lane overflows, nothing has been stored yet. The usual loop then runs those rounds, and finds which fails.

use ephapax_runtime::{
    bytecode::{AnyOperand, Dst, Instr, Op, Reg, value::Storage},
    heap::layout::ITEMS,
};
use wasm_encoder::{Instruction, Instruction::*};

use super::{
    counted::CountedLoop,
    emitter::{FunctionTranslator, StackType, WasmLabel},
    flow::{Dataflow, set_of},
    levels::LoopLevel,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Lanes {
    Floats,
    /// The low 32 bits of each result follow from those of its operands, so wider arithmetic may take part.
    Integers,
}

/// The kind of lanes that an arithmetic instruction works on, and what it does to them.
fn operation(op: Op) -> Option<(Lanes, Instruction<'static>)> {
    use Op::*;
    Some(match op {
        FAdd => (Lanes::Floats, F64x2Add),
        FSub => (Lanes::Floats, F64x2Sub),
        FMul => (Lanes::Floats, F64x2Mul),
        FDiv => (Lanes::Floats, F64x2Div),
        FNeg => (Lanes::Floats, F64x2Neg),
        FSqrt => (Lanes::Floats, F64x2Sqrt),
        CheckedAdd32 | CheckedAdd32K | Add32 | Add32K | Add64 | Add64K => (Lanes::Integers, I32x4Add),
        CheckedSub32 | Sub32 | Sub64 => (Lanes::Integers, I32x4Sub),
        CheckedMul32 | CheckedMul32K | Mul32 | Mul32K | Mul64 | Mul64K => (Lanes::Integers, I32x4Mul),
        And | AndK => (Lanes::Integers, V128And),
        Or => (Lanes::Integers, V128Or),
        Xor | XorK => (Lanes::Integers, V128Xor),
        _ => return None,
    })
}

impl Lanes {
    pub fn find(flow: &Dataflow, level: &LoopLevel, counter: Reg) -> Option<Self> {
        let (put, work) = flow.body[level.first..level.last - 1].split_last()?;
        let is_at_counter = |list, index| level.written & set_of([list]) == 0 && index == counter;
        let lanes = match put.instr() {
            Instr::PutWhole { list, index, item } if is_at_counter(list, index) && item != counter => Lanes::Floats,
            Instr::PutHalf { list, index, .. } if is_at_counter(list, index) => Lanes::Integers,
            _ => return None,
        };
        let fits = |instr, op| match instr {
            Instr::GetWhole { list, index, .. } => lanes == Lanes::Floats && is_at_counter(list, index),
            Instr::GetHalf { list, index, .. } => lanes == Lanes::Integers && is_at_counter(list, index),
            _ => operation(op).is_some_and(|(kind, _)| kind == lanes),
        };
        let carried = flow.live[level.first] & level.written;
        (carried == set_of([counter]) && work.iter().all(|at| fits(at.instr(), at.op))).then_some(lanes)
    }

    pub fn count(self) -> i64 {
        if self == Lanes::Floats { 2 } else { 4 }
    }

    fn storage(self) -> Storage {
        if self == Lanes::Floats { Storage::Whole } else { Storage::Half }
    }
}

impl FunctionTranslator<'_, '_> {
    /// Jumps to [`WasmLabel::Done`] if a lane overflows.
    pub fn vector_round(&mut self, counted: CountedLoop, lanes: Lanes) {
        for index in self.level.first..self.level.last - 1 {
            self.index = index;
            let at = self.current();
            match at.instr() {
                Instr::GetWhole { list, index, .. } | Instr::GetHalf { list, index, .. } => {
                    self.address_of_item(lanes.storage(), list, index);
                    self.emit(&[V128Load(self.heap(ITEMS))]);
                }
                Instr::PutWhole { list, index, item } | Instr::PutHalf { list, index, item } => {
                    self.address_of_item(lanes.storage(), list, index);
                    self.vector(item, counted, lanes);
                    self.emit(&[V128Store(self.heap(ITEMS))]);
                }
                _ => self.vector_arithmetic(counted, lanes),
            }
            at.written().into_iter().for_each(|dst| self.emit(&[LocalSet(self.vector_local(dst))]));
        }
        self.index = self.level.last - 1;
        let counter = Dst(counted.counter);
        self.compute(counter, StackType::I64, &[counted.counter], &[I64Const(lanes.count()), I64Add]);
    }

    /// Three scratch vectors come first.
    fn vector_local(&self, reg: Reg) -> u32 {
        self.vectors + 3 + reg.index()
    }

    /// Leaves a register's value in each of the rounds.
    fn vector(&mut self, reg: Reg, counted: CountedLoop, lanes: Lanes) {
        if reg == counted.counter {
            self.operate(StackType::I32, &[reg], &[I32x4Splat, V128Const(3 << 96 | 2 << 64 | 1 << 32), I32x4Add]);
        } else if self.level.written & set_of([reg]) != 0 {
            self.emit(&[LocalGet(self.vector_local(reg))]);
        } else if lanes == Lanes::Floats {
            self.operate(StackType::F64, &[reg], &[F64x2Splat]);
        } else {
            self.operate(StackType::I32, &[reg], &[I32x4Splat]);
        }
    }

    #[rustfmt::skip]
    fn vector_arithmetic(&mut self, counted: CountedLoop, lanes: Lanes) {
        let (at, [a, b, result]) = (self.current(), [0, 1, 2].map(|index| self.vectors + index));
        let operands = at.operands().filter(|operand| !matches!(operand, AnyOperand::Dst(_)));
        for (operand, local) in operands.zip([a, b]) {
            match operand {
                AnyOperand::Reg(reg) => self.vector(reg, counted, lanes),
                // The constant is the instruction's last word.
                _ => self.emit(&[I32Const(at.words[at.words.len() - 1] as i32), I32x4Splat]),
            }
            self.emit(&[LocalTee(local)]);
        }
        operation(at.op).into_iter().for_each(|(_, operation)| self.emit(&[operation, LocalSet(result)]));
        let [a, b, result] = [a, b, result].map(|local| move || LocalGet(local));
        // Each test leaves the sign bit set in the lanes that have overflowed.
        let test: &[Instruction] = match at.op {
            _ if counted.proves_fit(at.instr()) => &[],
            Op::CheckedAdd32 | Op::CheckedAdd32K => &[a(), result(), V128Xor, b(), result(), V128Xor, V128And],
            Op::CheckedSub32 => &[a(), result(), V128Xor, a(), b(), V128Xor, V128And],
            Op::CheckedMul32 | Op::CheckedMul32K => &[
                a(), b(), I64x2ExtMulLowI32x4S, result(), I64x2ExtendLowI32x4S, I64x2Ne,
                a(), b(), I64x2ExtMulHighI32x4S, result(), I64x2ExtendHighI32x4S, I64x2Ne, V128Or,
            ],
            _ => &[],
        };
        if !test.is_empty() {
            self.operate(StackType::I64, &[], test).emit(&[I32x4Bitmask]);
            self.rarely_jump_if(WasmLabel::Done);
        }
        self.emit(&[result()]);
    }
}
