//! What the translation of every instruction is made of: registers as locals, labels, and the way to a slow path.
//!
//! `Add64 r0, r1, r2` is two `local.get`s, an `i64.add` and a `local.set`. The machine cannot see locals. So to leave
//! an instruction to it, [`FunctionTranslator::step`] spills the operands to the frame, calls the bridge, and loads the
//! result.

use alloc::vec::Vec;

use ephapax_runtime::bytecode::{Decoded, Dst, Function, Reg};
use wasm_encoder::{BlockType, Instruction, Instruction::*, MemArg, ValType};

use super::{
    counted::CountedLoop,
    flow::{Dataflow, RegisterSet, members, operands},
    glue::{BUDGET, FIRST_REGISTER, FRAME, call_helper, pc, reload_floor, slot_address},
    levels::{LoopLevel, LoopNest},
    module::{Global, Helper, ModuleBuilder, WasmBody, at},
};

/// How a slot is seen on the wasm stack. An `I32` is its low half, and is sign-extended when it is written.
#[derive(Clone, Copy, PartialEq)]
pub enum StackType {
    I32,
    I64,
    F64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WasmLabel {
    /// The instruction with this index, from before it and from after it.
    Forward(usize),
    Backward(usize),
    /// Tells the caller that the run has stopped.
    Stop,
    /// The end of a call, with its result in the scratch local.
    Returned,
    AfterLoop,
    /// Hands the run to the evaluator, from the innermost loop or else from the function.
    Exit,
    Slow,
    Done,
    Unnamed,
}

/// A register has an `i64` local and an `f64` local, and [`Dataflow`] says which one holds it where.
///
/// A function's calls of itself may be inlined. Each depth of inlining has a bank of locals, laid out like the first.
pub struct FunctionTranslator<'e, 'a> {
    pub module: &'e mut ModuleBuilder<'a>,
    pub flow: &'e Dataflow<'a>,
    pub levels: &'e LoopNest,
    /// The innermost one around the instruction.
    pub level: &'e LoopLevel,
    pub function: Function<'a>,
    pub body: WasmBody,
    /// The instruction that is being translated.
    pub index: usize,
    /// The first local of the bank in use, which holds its `frame`.
    pub frame: u32,
    /// Scratch locals: a cell's offset, another `i32`, and an `i64`.
    pub address: u32,
    pub half: u32,
    pub whole: u32,
    /// The address of the lowest slot of the registers that are being stored or loaded.
    bottom: u32,
    /// The counted loop whose unchecked copy is being translated, and an `i64` for where that ends.
    pub counted: Option<CountedLoop>,
    pub stop: u32,
    /// The first `v128` local. There are some only if a loop needs them.
    pub vectors: u32,
    /// Innermost last.
    labels: Vec<WasmLabel>,
}

impl<'e, 'a> FunctionTranslator<'e, 'a> {
    pub fn new(
        module: &'e mut ModuleBuilder<'a>,
        flow: &'e Dataflow<'a>,
        levels: &'e LoopNest,
        function: Function<'a>,
        banks: u32,
    ) -> Self {
        let registers = function.registers();
        let bank = [(FIRST_REGISTER + registers, ValType::I64), (registers, ValType::F64)];
        let mut locals = bank.repeat(banks as usize);
        locals[0].0 -= FIRST_REGISTER + function.header.arity;
        locals.extend([(3, ValType::I32), (2, ValType::I64)]);
        if levels.all.iter().any(|level| level.counted.is_some_and(|counted| counted.lanes.is_some())) {
            locals.push((3 + registers, ValType::V128));
        }
        let [address, half, bottom, whole, stop, vectors] =
            [0, 1, 2, 3, 4, 5].map(|index| banks * (FIRST_REGISTER + 2 * registers) + index);
        let (body, labels) = (WasmBody::new(&locals), Vec::new());
        FunctionTranslator {
            module,
            flow,
            levels,
            level: &levels.all[0],
            function,
            body,
            index: 0,
            frame: FRAME,
            address,
            half,
            whole,
            bottom,
            counted: None,
            stop,
            vectors,
            labels,
        }
    }

    /// The bank for a call that is inlined here, if there is one left.
    pub fn next_bank(&self) -> Option<u32> {
        Some(self.frame + FIRST_REGISTER + 2 * self.function.registers()).filter(|&bank| bank < self.address)
    }

    pub fn emit(&mut self, code: &[Instruction]) {
        self.body.emit(code);
    }

    pub fn current(&self) -> Decoded<'a> {
        self.flow.body[self.index]
    }

    fn local(&self, reg: Reg, float: bool) -> u32 {
        self.frame + FIRST_REGISTER + reg.index() + if float { self.function.registers() } else { 0 }
    }

    pub fn get(&mut self, reg: Reg, ty: StackType) {
        let float = self.flow.holds_float(self.index, reg);
        self.emit(&[LocalGet(self.local(reg, float))]);
        self.emit(match (float, ty) {
            (false, StackType::I32) => &[I32WrapI64],
            (false, StackType::F64) => &[F64ReinterpretI64],
            (true, StackType::I32) => &[I64ReinterpretF64, I32WrapI64],
            (true, StackType::I64) => &[I64ReinterpretF64],
            _ => &[],
        });
    }

    /// Takes the instruction's result from the stack.
    pub fn set(&mut self, dst: Dst, ty: StackType) {
        self.assign(dst.0, self.flow.writes_float(self.index), ty);
    }

    /// Takes a value from the stack for a register that is live before the instruction.
    pub fn restore(&mut self, reg: Reg) {
        self.assign(reg, self.flow.holds_float(self.index, reg), StackType::I64);
    }

    fn assign(&mut self, reg: Reg, float: bool, ty: StackType) {
        self.emit(match (float, ty) {
            (false, StackType::I32) => &[I64ExtendI32S],
            (false, StackType::F64) => &[I64ReinterpretF64],
            (true, StackType::I32) => &[I64ExtendI32S, F64ReinterpretI64],
            (true, StackType::I64) => &[F64ReinterpretI64],
            _ => &[],
        });
        self.emit(&[LocalSet(self.local(reg, float))]);
    }

    /// Stores registers in the frame, where the machine expects them.
    pub fn spill(&mut self, registers: RegisterSet) {
        self.for_slots(registers, |this, reg, slot| {
            this.store(reg, slot);
        });
    }

    /// The inverse of [`spill`](Self::spill).
    pub fn reload(&mut self, registers: RegisterSet) {
        self.for_slots(registers, |this, reg, slot| {
            this.load(reg, this.flow.holds_float(this.index, reg), slot);
        });
    }

    /// Stores a register at the address on the stack. A float goes there without passing through an integer register.
    pub fn store(&mut self, reg: Reg, place: MemArg) {
        let float = self.flow.holds_float(self.index, reg);
        self.emit(&[LocalGet(self.local(reg, float)), if float { F64Store(place) } else { I64Store(place) }]);
    }

    /// Loads the instruction's result from the address on the stack.
    pub fn load_result(&mut self, dst: Dst, place: MemArg) {
        self.load(dst.0, self.flow.writes_float(self.index), place);
    }

    fn load(&mut self, reg: Reg, float: bool, place: MemArg) {
        self.emit(&[if float { F64Load(place) } else { I64Load(place) }, LocalSet(self.local(reg, float))]);
    }

    /// Calls `access` for each register, with an address on the stack. All share one address, which is less to compile.
    fn for_slots(&mut self, registers: RegisterSet, access: impl Fn(&mut Self, Reg, MemArg)) {
        let Some(last) = members(registers).last() else { return };
        self.emit(&slot_address(self.frame, last));
        self.emit(&[LocalSet(self.bottom)]);
        for reg in members(registers) {
            self.emit(&[LocalGet(self.bottom)]);
            access(self, reg, at(reg.0.wrapping_sub(last.0)));
        }
    }

    fn load_slot(&mut self, reg: Reg) {
        self.emit(&slot_address(self.frame, reg));
        self.emit(&[I64Load(at(0))]);
    }

    pub fn open(&mut self, construct: fn(BlockType) -> Instruction<'static>, label: WasmLabel) {
        self.emit(&[construct(BlockType::Empty)]);
        self.labels.push(label);
    }

    pub fn close(&mut self) {
        self.emit(&[End]);
        self.labels.pop();
    }

    pub fn innermost(&self) -> Option<WasmLabel> {
        self.labels.last().copied()
    }

    /// The operand of a branch to an open label. With any other, the module will not validate.
    pub fn depth(&self, label: WasmLabel) -> u32 {
        self.labels.iter().rev().position(|&open| open == label).map_or(u32::MAX, |depth| depth as u32)
    }

    pub fn jump(&mut self, label: WasmLabel) {
        self.emit(&[Br(self.depth(label))]);
    }

    pub fn jump_if(&mut self, label: WasmLabel) {
        self.emit(&[BrIf(self.depth(label))]);
    }

    /// Cranelift puts the body of an `if` out of the way, but the moves of a `br_if` right behind it.
    pub fn rarely_jump_if(&mut self, label: WasmLabel) {
        self.rarely(|this| this.jump(label));
    }

    /// Emits `then` under the condition on the stack.
    pub fn when(&mut self, then: impl FnOnce(&mut Self)) {
        self.open(If, WasmLabel::Unnamed);
        then(self);
        self.close();
    }

    pub fn rarely(&mut self, then: impl FnOnce(&mut Self)) {
        self.body.hint(false);
        self.when(then);
    }

    /// Has the machine run the instruction.
    pub fn step(&mut self) {
        let at = self.current();
        self.spill(operands(at));
        call_helper(&mut self.body, Helper::Step, pc(at.offset), self.frame);
        self.emit(&reload_floor(self.module.region));
        if at.may_be_retried() {
            self.rarely(|this| {
                this.spill(this.flow.live[this.index] & !operands(at));
                this.jump(WasmLabel::Stop);
            });
        } else {
            self.rarely_jump_if(WasmLabel::Stop);
        }
        if let Some(dst) = at.written() {
            self.load_slot(dst);
            self.set(Dst(dst), StackType::I64);
        }
    }

    /// Has the evaluator go on before the instruction with this index. It comes back at a loop head or a call.
    pub fn leave(&mut self, index: usize) {
        let current = core::mem::replace(&mut self.index, index);
        self.exit_with(self.flow.live[index]);
        self.index = current;
    }

    /// The registers that the loop never changes are stored once for all its exits.
    fn exit_with(&mut self, registers: RegisterSet) {
        self.spill(registers & self.level.written);
        self.emit(&[pc(self.current().offset), LocalSet(self.half)]);
        self.jump(WasmLabel::Exit);
    }

    /// Closes the level's [`WasmLabel::Exit`].
    pub fn close_exit(&mut self) {
        self.close();
        let current = core::mem::replace(&mut self.index, self.level.first);
        self.spill(self.flow.live[self.index] & !self.level.written);
        self.index = current;
        self.stop_with(Helper::Leave, LocalGet(self.half));
    }

    /// Calls a helper that stops the run at this `pc`.
    pub fn stop_with(&mut self, helper: Helper, pc: Instruction) {
        self.emit(&[Global::Bridge.get(), pc, LocalGet(self.frame), LocalGet(BUDGET)]);
        self.emit(&[Call(helper as u32), Drop]);
        self.jump(WasmLabel::Stop);
    }

    /// Has the evaluator run an instruction that is known to trap.
    pub fn trap(&mut self) {
        self.exit_with(operands(self.current()));
    }

    pub fn is_in_loop(&self) -> bool {
        self.level.last < self.flow.body.len()
    }

    /// Emits a fast path that may, before it has any effect, [give up](Self::give_up_if).
    ///
    /// A slow path that comes back costs the fast one a jump, and puts a call in its loop, around which the loop's values
    /// are kept in memory. So if it `is_rare`, it leaves the rest of the round to the evaluator instead.
    pub fn with_guards(&mut self, is_rare: bool, fast: impl FnOnce(&mut Self)) {
        if is_rare { fast(self) } else { self.with_slow_path(fast) }
    }

    /// Gives up a fast path if the condition on the stack holds.
    pub fn give_up_if(&mut self) {
        if self.innermost() == Some(WasmLabel::Slow) {
            self.rarely_jump_if(WasmLabel::Slow);
        } else {
            self.rarely(|this| this.leave(this.index));
        }
    }

    /// Emits a fast path that may, before it has any effect, jump to [`WasmLabel::Slow`] to leave it all to the machine.
    pub fn with_slow_path(&mut self, fast: impl FnOnce(&mut Self)) {
        self.open(Block, WasmLabel::Done);
        self.open(Block, WasmLabel::Slow);
        fast(self);
        self.jump(WasmLabel::Done);
        self.close();
        self.step();
        self.close();
    }
}
