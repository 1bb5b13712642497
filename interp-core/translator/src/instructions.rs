//! The translation of each instruction, one to a line.
//!
//! A line names the registers to read, the type to read them as, and the wasm that follows. `Mul32` reads two `I32`s,
//! runs `i32.mul`, and sets its result. An instruction with a slow path has a method of its own.

use ephapax_runtime::{
    bytecode::{
        Dst, Instr, Reg, Target,
        value::{Storage, tagged},
    },
    machine,
};
use wasm_encoder::{Instruction, Instruction::*};

use super::{
    calls::Called,
    checked::{I32_VALUES, I64_VALUES},
    emitter::{FunctionTranslator, StackType, StackType::*, WasmLabel},
    module::{Global, at},
};

impl FunctionTranslator<'_, '_> {
    /// Gives `None` if the function must be left to the evaluator.
    #[rustfmt::skip]
    pub fn instruction(&mut self) -> Option<()> {
        let (half, whole) = (|k: u32| I32Const(k as i32), |k: i32| I64Const(k.into()));
        match self.current().instr() {
            Instr::Move { dst, a } => self.compute(dst, if self.flow.writes_float(self.index) { F64 } else { I64 }, &[a], &[]),
            Instr::Const { dst, bits } if self.flow.writes_float(self.index) => self.compute(dst, F64, &[], &[F64Const(wasm_encoder::Ieee64::new(bits))]),
            Instr::Const { dst, bits } => self.compute(dst, I64, &[], &[I64Const(bits as i64)]),

            Instr::CheckedAdd32 { dst, a, b } => self.checked_32(dst, [a, b], I64Add),
            Instr::CheckedSub32 { dst, a, b } => self.checked_32(dst, [a, b], I64Sub),
            Instr::CheckedMul32 { dst, a, b } => self.checked_32(dst, [a, b], I64Mul),
            Instr::CheckedAdd32K { dst, a, k } => self.checked_add_constant(dst, a, k, I32_VALUES),
            Instr::CheckedMul32K { dst, a, k } => self.checked_mul_constant(dst, a, k, I32_VALUES),
            Instr::CheckedAdd64 { dst, a, b } => self.checked_sum_64(dst, [a, b], I64Add, I64LtS),
            Instr::CheckedSub64 { dst, a, b } => self.checked_sum_64(dst, [a, b], I64Sub, I64GtS),
            Instr::CheckedMul64 { dst, a, b } => self.checked_mul_64(dst, [a, b]),
            Instr::CheckedAdd64K { dst, a, k } => self.checked_add_constant(dst, a, k, I64_VALUES),
            Instr::CheckedMul64K { dst, a, k } => self.checked_mul_constant(dst, a, k, I64_VALUES),

            Instr::Add32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32Add]),
            Instr::Sub32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32Sub]),
            Instr::Mul32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32Mul]),
            Instr::Div32 { dst, a, b } => self.divide(dst, I32, a, b, I32DivS),
            Instr::Rem32 { dst, a, b } => self.divide(dst, I32, a, b, I32RemS),
            Instr::Shl32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32Shl]),
            Instr::Shr32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32ShrS]),
            Instr::Ushr32 { dst, a, b } => self.compute(dst, I32, &[a, b], &[I32ShrU]),
            Instr::Add32K { dst, a, k } => self.compute(dst, I32, &[a], &[I32Const(k), I32Add]),
            Instr::Mul32K { dst, a, k } => self.compute(dst, I32, &[a], &[I32Const(k), I32Mul]),
            Instr::Div32K { dst, a, k } => self.compute(dst, I32, &[a], &[I32Const(k), I32DivS]),
            Instr::Rem32K { dst, a, k } => self.compute(dst, I32, &[a], &[I32Const(k), I32RemS]),

            Instr::Add64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Add]),
            Instr::Sub64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Sub]),
            Instr::Mul64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Mul]),
            Instr::Div64 { dst, a, b } => self.divide(dst, I64, a, b, I64DivS),
            Instr::Rem64 { dst, a, b } => self.divide(dst, I64, a, b, I64RemS),
            Instr::Shl64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Shl]),
            Instr::Shr64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64ShrS]),
            Instr::Ushr64 { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64ShrU]),
            Instr::Add64K { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64Add]),
            Instr::Mul64K { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64Mul]),
            Instr::Div64K { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64DivS]),
            Instr::Rem64K { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64RemS]),

            Instr::DivPow2 { dst, a, shift } => self.compute(dst, I64, &[a], &[whole(1 << shift), I64DivS]),
            Instr::And { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64And]),
            Instr::Or { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Or]),
            Instr::Xor { dst, a, b } => self.compute(dst, I64, &[a, b], &[I64Xor]),
            Instr::Min { dst, a, b } => self.compute(dst, I64, &[a, b, a, b], &[I64LtS, Select]),
            Instr::Max { dst, a, b } => self.compute(dst, I64, &[a, b, a, b], &[I64GtS, Select]),
            Instr::AndK { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64And]),
            Instr::XorK { dst, a, k } => self.compute(dst, I64, &[a], &[whole(k), I64Xor]),

            Instr::FAdd { dst, a, b } => self.compute(dst, F64, &[a, b], &[F64Add]),
            Instr::FSub { dst, a, b } => self.compute(dst, F64, &[a, b], &[F64Sub]),
            Instr::FMul { dst, a, b } => self.compute(dst, F64, &[a, b], &[F64Mul]),
            Instr::FDiv { dst, a, b } => self.compute(dst, F64, &[a, b], &[F64Div]),
            Instr::FNeg { dst, a } => self.compute(dst, F64, &[a], &[F64Neg]),
            Instr::FSqrt { dst, a } => self.compute(dst, F64, &[a], &[F64Sqrt]),
            Instr::RoundToF32 { dst, a } => self.compute(dst, F64, &[a], &[F32DemoteF64, F64PromoteF32]),

            Instr::WrapTo32 { dst, a } => self.compute(dst, I32, &[a], &[]),
            Instr::IntToF64 { dst, a } => self.convert(dst, (I64, F64), &[a], &[F64ConvertI64S]),
            Instr::IntToF32 { dst, a } => self.convert(dst, (I64, F64), &[a], &[F32ConvertI64S, F64PromoteF32]),
            Instr::FloatToI32 { dst, a } => self.convert(dst, (F64, I32), &[a], &[I32TruncSatF64S]),
            Instr::FloatToI64 { dst, a } => self.convert(dst, (F64, I64), &[a], &[I64TruncSatF64S]),

            Instr::Eq { dst, a, b } => self.convert(dst, (I64, I64), &[a, b], &[I64Eq, I64ExtendI32U]),
            Instr::Lt { dst, a, b } => self.convert(dst, (I64, I64), &[a, b], &[I64LtS, I64ExtendI32U]),
            Instr::FEq { dst, a, b } => self.convert(dst, (F64, I64), &[a, b], &[F64Eq, I64ExtendI32U]),
            Instr::FLt { dst, a, b } => self.convert(dst, (F64, I64), &[a, b], &[F64Lt, I64ExtendI32U]),
            Instr::FLe { dst, a, b } => self.convert(dst, (F64, I64), &[a, b], &[F64Le, I64ExtendI32U]),

            Instr::Jump { to } => self.branch(to),
            Instr::IfEq { a, b, to } => self.test(to, I64, &[a, b], &[I64Eq]),
            Instr::IfNe { a, b, to } => self.test(to, I64, &[a, b], &[I64Ne]),
            Instr::IfLt { a, b, to } => self.test(to, I64, &[a, b], &[I64LtS]),
            Instr::IfLe { a, b, to } => self.test(to, I64, &[a, b], &[I64LeS]),
            Instr::IfEqK { a, k, to } => self.test(to, I64, &[a], &[whole(k), I64Eq]),
            Instr::IfNeK { a, k, to } => self.test(to, I64, &[a], &[whole(k), I64Ne]),
            Instr::IfLtK { a, k, to } => self.test(to, I64, &[a], &[whole(k), I64LtS]),
            Instr::IfGeK { a, k, to } => self.test(to, I64, &[a], &[whole(k), I64GeS]),
            Instr::IfFEq { a, b, to } => self.test(to, F64, &[a, b], &[F64Eq]),
            Instr::UnlessFEq { a, b, to } => self.test(to, F64, &[a, b], &[F64Ne]),
            Instr::IfFLt { a, b, to } => self.test(to, F64, &[a, b], &[F64Lt]),
            Instr::UnlessFLt { a, b, to } => self.test(to, F64, &[a, b], &[F64Lt, I32Eqz]),
            Instr::IfFLe { a, b, to } => self.test(to, F64, &[a, b], &[F64Le]),
            Instr::UnlessFLe { a, b, to } => self.test(to, F64, &[a, b], &[F64Le, I32Eqz]),
            Instr::IfTag { a, tag, to } => self.test(to, I32, &[a], &[half(tag), I32Eq]),
            Instr::UnlessTag { a, tag, to } => self.test(to, I32, &[a], &[half(tag), I32Ne]),
            Instr::Switch { a, .. } => self.operate(I32, &[a], &[I32Const(1), I32ShrU]).switch(),
            Instr::Cases { a, low, table } => self.cases(a, low, table.0.len()),

            Instr::Call { callee, link, dst } => self.call(Called::Function(callee), link, dst)?,
            Instr::CallClosure { count, link, dst } => self.call(Called::Closure(count), link, dst)?,
            Instr::TailCall { callee } => self.tail_call(Called::Function(callee))?,
            Instr::TailCallClosure { count } => self.tail_call(Called::Closure(count))?,
            Instr::Return { a } => self.operate(I64, &[a], &[]).finish(),
            Instr::Global { global, callee, link, dst } => self.global(dst, global, |this| this.call(Called::Function(callee), link, dst))?,
            Instr::Literal { dst, global, .. } => self.global(dst, global, |this| { this.step(); Some(()) })?,
            Instr::SetGlobal { .. } => self.step(),
            Instr::Builtin { dst, builtin, shape, a, b, c } => self.builtin(dst, builtin, shape, [a, b, c]),
            Instr::Extern { .. } => self.leave(self.index),

            Instr::Dup { a } => self.operate(I64, &[a], &[]).dup(),
            Instr::Drop { a } => self.operate(I64, &[a], &[]).drop(),
            Instr::Release { a, layout, kept } => self.release(a, layout, kept),

            Instr::New1 { dst, tag, layout, a } => self.new_cell(dst, tag, layout, None, &[a.0]),
            Instr::New2 { dst, tag, layout, a, b } => self.new_cell(dst, tag, layout, None, &[a.0, b.0]),
            Instr::New3 { dst, tag, layout, a, b, c } => self.new_cell(dst, tag, layout, None, &[a.0, b.0, c.0]),
            Instr::New { dst, tag, layout, slots } => self.new_cell(dst, tag, layout, None, slots.0),
            Instr::Closure { dst, tag, layout, callee, curried, captures } => self.new_cell(dst, tag, layout, Some(tagged(callee.0, curried.0)), captures.0),
            Instr::Field { dst, a, slot } => self.get_field(dst, a, slot),
            Instr::Pack { dst, a, tag } => self.compute(dst, I64, &[a], &[whole(32), I64Shl, I64Const(tag.into()), I64Or]),
            Instr::Pair { dst, a, b } => {
                self.operate(I64, &[a], &[I32WrapI64, I64ExtendI32U]);
                self.compute(dst, I64, &[b], &[whole(32), I64Shl, I64Or])
            }
            Instr::Unpack { dst, a } => self.compute(dst, I64, &[a], &[whole(32), I64ShrS]),
            Instr::Retag { dst, a, tag } => self.compute(dst, I64, &[a], &[I64Const(-1 << 32), I64And, I64Const(tag.into()), I64Or]),

            Instr::Length { dst, list } => self.list_length(dst, list),
            Instr::GetByte { dst, list, index } => self.get_item(Storage::Byte, dst, list, index),
            Instr::GetHalf { dst, list, index } => self.get_item(Storage::Half, dst, list, index),
            Instr::GetWhole { dst, list, index } => self.get_item(Storage::Whole, dst, list, index),
            Instr::SetByte { dst, list, index, item } => self.set_item(Storage::Byte, dst, [list, index, item]),
            Instr::SetHalf { dst, list, index, item } => self.set_item(Storage::Half, dst, [list, index, item]),
            Instr::SetWhole { dst, list, index, item } => self.set_item(Storage::Whole, dst, [list, index, item]),
            Instr::SetCounted { dst, list, index, item } => self.set_item(Storage::Counted, dst, [list, index, item]),
            Instr::PushByte { dst, list, item } => self.push_item(Storage::Byte, dst, list, item),
            Instr::PushHalf { dst, list, item } => self.push_item(Storage::Half, dst, list, item),
            Instr::PushWhole { dst, list, item } => self.push_item(Storage::Whole, dst, list, item),
            Instr::Take { dst, list, index, heir } => self.take_item(dst, [list, index, heir]),
            Instr::PutByte { list, index, item } => self.put_item(Storage::Byte, [list, index, item]),
            Instr::PutHalf { list, index, item } => self.put_item(Storage::Half, [list, index, item]),
            Instr::PutWhole { list, index, item } => self.put_item(Storage::Whole, [list, index, item]),
            Instr::StringLength { dst, text } => self.string_length(dst, text),
            Instr::StringByte { dst, text, index } => self.string_byte(dst, text, index),

            Instr::Unreachable {} => self.trap(),
            Instr::Mark { .. } | Instr::Halt {} => return None,
        }
        Some(())
    }

    /// Reads the operands as `ty`, and then runs `code`.
    pub fn operate(&mut self, ty: StackType, operands: &[Reg], code: &[Instruction]) -> &mut Self {
        operands.iter().for_each(|&reg| self.get(reg, ty));
        self.emit(code);
        self
    }

    pub fn compute(&mut self, dst: Dst, ty: StackType, operands: &[Reg], code: &[Instruction]) {
        self.convert(dst, (ty, ty), operands, code);
    }

    fn convert(&mut self, dst: Dst, (from, to): (StackType, StackType), operands: &[Reg], code: &[Instruction]) {
        self.operate(from, operands, code).set(dst, to);
    }

    fn test(&mut self, to: Target, ty: StackType, operands: &[Reg], code: &[Instruction]) {
        self.operate(ty, operands, code).branch_if(to);
    }

    fn cases(&mut self, number: Reg, low: i32, rows: usize) {
        let row = self.whole;
        self.operate(I64, &[number], &[I64Const(low.into()), I64Sub, LocalTee(row), I64Const(rows as i64), I64LtU]);
        self.when(|this| this.operate(I64, &[], &[LocalGet(row), I32WrapI64]).switch());
    }

    /// Only the divisors -1 and 0 can trap, so they are left to the machine.
    fn divide(&mut self, dst: Dst, ty: StackType, a: Reg, b: Reg, division: Instruction) {
        self.with_guards(self.is_in_loop(), |this| {
            this.operate(I64, &[b], &[I64Const(1), I64Add, I64Const(2), I64LtU]).give_up_if();
            this.compute(dst, ty, &[a, b], &[division]);
        });
    }

    fn global(&mut self, dst: Dst, global: u32, fill: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let offset = global.checked_mul(machine::Global::SIZE)?;
        self.emit(&[Global::Globals.get(), I32Load8U(at(offset + machine::Global::FILLED))]);
        let value = [Global::Globals.get(), I64Load(at(offset + machine::Global::VALUE))];
        if self.is_in_loop() {
            self.operate(I32, &[], &[I32Eqz]).give_up_if();
            self.compute(dst, I64, &[], &value);
            return Some(());
        }
        self.body.hint(true);
        self.open(If, WasmLabel::Unnamed);
        self.compute(dst, I64, &[], &value);
        self.emit(&[Else]);
        fill(self)?;
        self.close();
        Some(())
    }
}
