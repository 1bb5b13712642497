//! Instruction selection: picks the instruction for each statement.
//!
//! The operands decide among the forms. The `I32` sum `a + b` is `CheckedAdd32`, and `a + 1` is `CheckedAdd32K`. One
//! that cannot overflow is `Add64` or `Add64K`, which need not even sign-extend their result. `a / 8` is `DivPow2`.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::{Dst, Instr, Reg, Regs, Repr, value::Storage};

use super::{Emitter, UNLINKED, constants::small};
use crate::lower::{
    build::ClosureLayout,
    instances::FuncInstance,
    ir::{
        Atom, Convention, Ctor, FloatOp, FuncId, IntOp, Op,
        Overflow::{Impossible, Traps, Wraps},
        Stmt, Test, UnaryOp, Width,
    },
};

fn with_constant(op: IntOp, width: Width, dst: Dst, a: Reg, k: i32) -> Option<Instr<'static>> {
    Some(match (op, width) {
        (IntOp::Div, _) if k.count_ones() == 1 => Instr::DivPow2 { dst, a, shift: k.trailing_zeros() },
        (IntOp::And, _) => Instr::AndK { dst, a, k },
        (IntOp::Xor, _) => Instr::XorK { dst, a, k },
        (IntOp::Add(Traps), Width::W32) => Instr::CheckedAdd32K { dst, a, k },
        (IntOp::Mul(Traps), Width::W32) => Instr::CheckedMul32K { dst, a, k },
        (IntOp::Add(Traps), Width::W64) => Instr::CheckedAdd64K { dst, a, k },
        (IntOp::Mul(Traps), Width::W64) => Instr::CheckedMul64K { dst, a, k },
        (IntOp::Add(Wraps), Width::W32) => Instr::Add32K { dst, a, k },
        (IntOp::Mul(Wraps), Width::W32) => Instr::Mul32K { dst, a, k },
        (IntOp::Div, Width::W32) => Instr::Div32K { dst, a, k },
        (IntOp::Rem, Width::W32) => Instr::Rem32K { dst, a, k },
        (IntOp::Add(Wraps), Width::W64) | (IntOp::Add(Impossible), _) => Instr::Add64K { dst, a, k },
        (IntOp::Mul(Wraps), Width::W64) | (IntOp::Mul(Impossible), _) => Instr::Mul64K { dst, a, k },
        (IntOp::Div, Width::W64) => Instr::Div64K { dst, a, k },
        (IntOp::Rem, Width::W64) => Instr::Rem64K { dst, a, k },
        _ => return None,
    })
}

fn integer(op: IntOp, width: Width, dst: Dst, a: Reg, b: Reg) -> Instr<'static> {
    match (op, width) {
        (IntOp::And, _) => Instr::And { dst, a, b },
        (IntOp::Min, _) => Instr::Min { dst, a, b },
        (IntOp::Max, _) => Instr::Max { dst, a, b },
        (IntOp::Or, _) => Instr::Or { dst, a, b },
        (IntOp::Xor, _) => Instr::Xor { dst, a, b },
        (IntOp::Add(Traps), Width::W32) => Instr::CheckedAdd32 { dst, a, b },
        (IntOp::Sub(Traps), Width::W32) => Instr::CheckedSub32 { dst, a, b },
        (IntOp::Mul(Traps), Width::W32) => Instr::CheckedMul32 { dst, a, b },
        (IntOp::Add(Traps), Width::W64) => Instr::CheckedAdd64 { dst, a, b },
        (IntOp::Sub(Traps), Width::W64) => Instr::CheckedSub64 { dst, a, b },
        (IntOp::Mul(Traps), Width::W64) => Instr::CheckedMul64 { dst, a, b },
        (IntOp::Add(Wraps), Width::W32) => Instr::Add32 { dst, a, b },
        (IntOp::Sub(Wraps), Width::W32) => Instr::Sub32 { dst, a, b },
        (IntOp::Mul(Wraps), Width::W32) => Instr::Mul32 { dst, a, b },
        (IntOp::Div, Width::W32) => Instr::Div32 { dst, a, b },
        (IntOp::Rem, Width::W32) => Instr::Rem32 { dst, a, b },
        (IntOp::Shl, Width::W32) => Instr::Shl32 { dst, a, b },
        (IntOp::Shr, Width::W32) => Instr::Shr32 { dst, a, b },
        (IntOp::Ushr, Width::W32) => Instr::Ushr32 { dst, a, b },
        (IntOp::Add(Wraps), Width::W64) | (IntOp::Add(Impossible), _) => Instr::Add64 { dst, a, b },
        (IntOp::Sub(Wraps), Width::W64) | (IntOp::Sub(Impossible), _) => Instr::Sub64 { dst, a, b },
        (IntOp::Mul(Wraps), Width::W64) | (IntOp::Mul(Impossible), _) => Instr::Mul64 { dst, a, b },
        (IntOp::Div, Width::W64) => Instr::Div64 { dst, a, b },
        (IntOp::Rem, Width::W64) => Instr::Rem64 { dst, a, b },
        (IntOp::Shl, Width::W64) => Instr::Shl64 { dst, a, b },
        (IntOp::Shr, Width::W64) => Instr::Shr64 { dst, a, b },
        (IntOp::Ushr, Width::W64) => Instr::Ushr64 { dst, a, b },
    }
}

/// The instruction for an operation that reads up to three registers and needs nothing else.
fn plain(op: Op, dst: Dst, [a, b, c]: [Reg; 3]) -> Instr<'static> {
    match op {
        Op::Int(op, width) => integer(op, width, dst, a, b),
        Op::Float(FloatOp::Add) => Instr::FAdd { dst, a, b },
        Op::Float(FloatOp::Sub) => Instr::FSub { dst, a, b },
        Op::Float(FloatOp::Mul) => Instr::FMul { dst, a, b },
        Op::Float(FloatOp::Div) => Instr::FDiv { dst, a, b },
        Op::Unary(UnaryOp::FNeg) => Instr::FNeg { dst, a },
        Op::Unary(UnaryOp::FSqrt) => Instr::FSqrt { dst, a },
        Op::Unary(UnaryOp::RoundToF32) => Instr::RoundToF32 { dst, a },
        Op::Unary(UnaryOp::WrapTo32) => Instr::WrapTo32 { dst, a },
        Op::Unary(UnaryOp::Widen) => Instr::Move { dst, a },
        Op::Unary(UnaryOp::IntToF64) => Instr::IntToF64 { dst, a },
        Op::Unary(UnaryOp::IntToF32) => Instr::IntToF32 { dst, a },
        Op::Unary(UnaryOp::FloatToI32) => Instr::FloatToI32 { dst, a },
        Op::Unary(UnaryOp::FloatToI64) => Instr::FloatToI64 { dst, a },
        Op::Test(Test::Eq) => Instr::Eq { dst, a, b },
        Op::Test(Test::Lt) => Instr::Lt { dst, a, b },
        Op::Test(Test::FEq) => Instr::FEq { dst, a, b },
        Op::Test(Test::FLt) => Instr::FLt { dst, a, b },
        Op::Test(Test::FLe) => Instr::FLe { dst, a, b },

        Op::New(Ctor { tag, repr: Repr::Packed, .. }) => Instr::Pack { dst, a, tag },
        Op::New(Ctor { repr: Repr::Pair, .. }) => Instr::Pair { dst, a, b },
        Op::New(Ctor { tag, repr: Repr::Retagged, .. }) => Instr::Retag { dst, a, tag },
        Op::New(Ctor { tag, repr: Repr::Cell(layout), .. }) => match layout.slots {
            1 => Instr::New1 { dst, tag, layout, a },
            2 => Instr::New2 { dst, tag, layout, a, b },
            _ => Instr::New3 { dst, tag, layout, a, b, c },
        },
        Op::Field(Ctor { repr: Repr::Pair, .. }, 0) => Instr::WrapTo32 { dst, a },
        Op::Field(Ctor { repr: Repr::Packed | Repr::Pair, .. }, _) => Instr::Unpack { dst, a },
        Op::Field(Ctor { repr: Repr::Retagged, .. }, _) => Instr::Retag { dst, a, tag: 0 },
        Op::Field(_, slot) => Instr::Field { dst, a, slot: slot.into() },

        Op::Length => Instr::Length { dst, list: a },
        Op::Get(Storage::Byte) => Instr::GetByte { dst, list: a, index: b },
        Op::Get(Storage::Half) => Instr::GetHalf { dst, list: a, index: b },
        Op::Get(Storage::Whole | Storage::Counted) => Instr::GetWhole { dst, list: a, index: b },
        Op::Item(storage) => plain(Op::Get(storage), dst, [a, b, c]),
        Op::Take => Instr::Take { dst, list: a, index: b, heir: c },
        Op::Put(Storage::Byte) => Instr::PutByte { list: a, index: b, item: c },
        Op::Put(Storage::Half) => Instr::PutHalf { list: a, index: b, item: c },
        Op::Put(Storage::Whole | Storage::Counted) => Instr::PutWhole { list: a, index: b, item: c },
        Op::Set(Storage::Byte) => Instr::SetByte { dst, list: a, index: b, item: c },
        Op::Set(Storage::Half) => Instr::SetHalf { dst, list: a, index: b, item: c },
        Op::Set(Storage::Whole) => Instr::SetWhole { dst, list: a, index: b, item: c },
        Op::Set(Storage::Counted) => Instr::SetCounted { dst, list: a, index: b, item: c },
        Op::Push(Storage::Byte) => Instr::PushByte { dst, list: a, item: b },
        Op::Push(Storage::Half) => Instr::PushHalf { dst, list: a, item: b },
        Op::Push(Storage::Whole | Storage::Counted) => Instr::PushWhole { dst, list: a, item: b },
        Op::StringLength => Instr::StringLength { dst, text: a },
        Op::StringByte => Instr::StringByte { dst, text: a, index: b },

        Op::Builtin(builtin, shape) => Instr::Builtin { dst, builtin: builtin as u32, shape, a, b, c },
        Op::Literal { slot, string } => Instr::Literal { dst, global: slot, string },
        Op::Dup => Instr::Dup { a },
        Op::Drop => Instr::Drop { a },
        Op::Release(layout, kept) => Instr::Release { a, layout, kept },

        // A constructor without fields is a constant, and `Emitter::statement` handles the others.
        Op::New(Ctor { repr: Repr::Bare, .. }) | Op::Copy | Op::Closure(_) | Op::Call(..) | Op::Apply => {
            Instr::Unreachable {}
        }
        Op::Own | Op::Extern(_) | Op::Global { .. } | Op::SetGlobal(_) | Op::Mark { .. } => Instr::Unreachable {},
    }
}

impl Emitter<'_, '_> {
    pub(super) fn statement(&mut self, stmt: &Stmt) {
        self.locate(stmt.loc);
        let (args, result) = (&stmt.args[..], self.registers.of(stmt.dst));
        let dst = Dst(Reg::new(result));
        match stmt.op {
            Op::Copy | Op::Own => self.load(result, args[0]),
            Op::Int(op, width)
                if let Some(instr) =
                    small(args[1]).and_then(|k| with_constant(op, width, dst, self.reg(args[0]), k)) =>
            {
                self.add(instr);
            }
            Op::New(Ctor { tag, repr: Repr::Cell(layout), .. }) if layout.slots > 3 => {
                self.add(Instr::New { dst, tag, layout, slots: Regs(&self.words(args)) });
            }
            Op::Closure(func) => self.closure(func, args, dst),
            Op::Call(func, convention) => {
                let link = self.window(stmt);
                self.add_linked(Instr::Call { callee: UNLINKED, link, dst }, &[(func, convention)]);
            }
            Op::Apply => {
                let link = self.window(stmt);
                self.add(Instr::CallClosure { count: args.len() as u32 - 1, link, dst });
            }
            Op::Global { slot, fill } => {
                let link = self.window(stmt);
                self.add_linked(
                    Instr::Global { global: slot, callee: UNLINKED, link, dst },
                    &[(fill, Convention::Owning)],
                );
            }
            Op::SetGlobal(global) => {
                self.add(Instr::SetGlobal { global, a: self.reg(args[0]) });
                self.load(result, args[0]);
            }
            Op::Extern(index) => self.add(Instr::Extern { dst, index, args: Regs(&self.words(args)) }),
            Op::Mark { mark, pause } => {
                self.add(Instr::Mark { mark, pause: pause.into(), locals: Regs(&self.words(args)) })
            }
            op => {
                let reg = |index: usize| args.get(index).or(args.first()).map_or(dst.0, |&arg| self.reg(arg));
                self.add(plain(op, dst, [reg(0), reg(1), reg(2)]));
            }
        }
    }

    fn words(&self, args: &[Atom]) -> Vec<u32> {
        args.iter().map(|&arg| self.reg(arg).0).collect()
    }

    /// Puts a call's arguments after its link slot. The window is above every value that is moved into it.
    fn window(&mut self, call: &Stmt) -> Reg {
        let link = self.registers.link(call.dst);
        call.args.iter().zip(link + 1..).for_each(|(&arg, register)| self.load(register, arg));
        Reg::new(link)
    }

    fn closure(&mut self, func: FuncId, bound: &[Atom], dst: Dst) {
        let body = &self.cx.tables.funcs[func].body;
        let Some(ClosureLayout { tag, cell, slots }) = ClosureLayout::new(body, bound.len()) else {
            return self.cx.budget.refuse(ClosureLayout::TOO_LARGE);
        };
        let takes_more = body.params().len() > bound.len() + 1;
        let mut captures = vec![0; bound.len()];
        bound.iter().zip(slots).for_each(|(&arg, slot)| captures[usize::from(slot) - 1] = self.reg(arg).0);
        let entries = [false, takes_more].map(|curried| {
            (
                self.cx.instance(FuncInstance::ClosureEntry { func, bound: bound.len() as u32, curried }),
                Convention::Owning,
            )
        });
        let captures = Regs(&captures);
        self.add_linked(
            Instr::Closure { dst, tag, layout: cell, callee: UNLINKED, curried: UNLINKED, captures },
            &entries,
        );
    }
}
