//! Entering a function, and the instructions that call one.
//!
//! A bytecode call is a wasm call, with the arguments in locals. The callee first makes the evaluator's checks of
//! depth, frame and fuel, so a limit is hit at the same step. `sum(n - 1)` is, in outline:
//!
//! ```text
//! (result, budget) = sum(frame + link, budget, n - 1)
//! if budget < 0 { store the callee's link slot and the live registers; return STOPPED }
//! ```
//!
//! So the machine's stack is written only once compiled code has stopped, as each call returns.

use ephapax_runtime::{
    bytecode::{Builtin, Callee, Dst, Reg, ShapeId, value::cell_tag},
    heap::layout::SLOTS,
    machine::FrameLink,
};
use wasm_encoder::Instruction::*;

use super::{
    emitter::{FunctionTranslator, StackType, WasmLabel},
    flow::{members, reads, set_of, window},
    glue::{BUDGET, FIRST_REGISTER, FRAME, pass_parameters, pc, publish_frame, reload_floor, slot_address},
    module::{BUILTIN_TYPE, GUEST_TABLE, Global, Helper, MAX_ARITY, at},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Called {
    Function(Callee),
    /// With this many arguments.
    Closure(u32),
}

impl FunctionTranslator<'_, '_> {
    /// If a check fails, shared glue sorts it out, and then calls the function again.
    pub fn prologue(&mut self) {
        let arity = self.function.header.arity;
        self.open(Block, WasmLabel::Done);
        self.open(Block, WasmLabel::Slow);
        self.check_entry();
        self.jump(WasmLabel::Done);
        self.close();
        self.emit(&[pc(self.function.callee.0), Global::Callee.set()]);
        pass_parameters(&mut self.body, arity);
        let check_call = self.module.arity(arity).check_call;
        self.emit(&[ReturnCall(check_call)]);
        self.close();
        for reg in window(Reg::new(0), arity).filter(|&reg| self.flow.holds_float(0, reg)) {
            self.emit(&[LocalGet(FIRST_REGISTER + reg.index())]);
            self.restore(reg);
        }
    }

    /// The evaluator's checks of depth, frame and fuel. It charges the function's cost, or jumps to [`WasmLabel::Slow`].
    fn check_entry(&mut self) {
        let (header, frame) = (self.function.header, LocalGet(self.frame));
        self.emit(&[frame.clone(), Global::Mark.get(), I64GeU]);
        self.rarely_jump_if(WasmLabel::Slow);
        self.emit(&[frame, I32WrapI64, Global::Floor.get(), I32Sub, I32Const(header.frame_size as i32), I32LtU]);
        self.rarely_jump_if(WasmLabel::Slow);
        self.emit(&[LocalGet(BUDGET), I64Const(header.cost.into()), I64LtS]);
        self.rarely_jump_if(WasmLabel::Slow);
        self.emit(&[LocalGet(BUDGET), I64Const(header.cost.into()), I64Sub, LocalSet(BUDGET)]);
    }

    pub fn call(&mut self, called: Called, link: Reg, dst: Dst) -> Option<()> {
        // The word of `link` is a negative offset, so as an unsigned number it also carries 1 into the depth.
        let callee_frame = [LocalGet(self.frame), I64Const(link.0.into()), I64Add];
        self.open(Block, WasmLabel::Returned);
        self.open(Block, WasmLabel::Stop);
        if let Some(bank) = self.next_bank().filter(|_| called == Called::Function(self.function.callee)) {
            self.emit(&callee_frame);
            self.inline(bank, link.after(1))?;
        }
        self.emit(&callee_frame);
        self.invoke(called, link.after(1), false)?;
        self.await_result();
        self.close();

        // Nothing reads a link until the run has stopped.
        let instruction = self.current();
        let bits = FrameLink { returns_to: instruction.end() as i32 * 4, register: link.0 }.to_bits();
        self.emit(&slot_address(self.frame, link));
        self.emit(&[I64Const(bits as i64), I64Store(at(0))]);
        // From `link` on, the slots are the callee's.
        self.spill(self.flow.live[self.index + 1] & !set_of([dst.0]) & (set_of([link]) - 1));
        self.jump(WasmLabel::Stop);
        self.close();
        self.emit(&[LocalGet(self.whole)]);
        self.set(dst, StackType::I64);
        Some(())
    }

    /// Runs the function's own body in the `frame` on the stack, or goes on below if its checks fail.
    fn inline(&mut self, bank: u32, first: Reg) -> Option<()> {
        self.emit(&[LocalSet(bank)]);
        self.open(Block, WasmLabel::Slow);
        let (caller, arity) = ((self.frame, self.index), self.function.header.arity);
        window(first, arity).for_each(|reg| self.get(reg, StackType::I64));
        (self.frame, self.index) = (bank, 0);
        (0..arity).rev().for_each(|index| self.restore(Reg::new(index)));
        self.check_entry();
        self.instructions()?;
        (self.frame, self.index) = caller;
        self.close();
        Some(())
    }

    /// After a wasm call, jumps to [`WasmLabel::Returned`], or to [`WasmLabel::Stop`] if the run has stopped.
    fn await_result(&mut self) {
        self.emit(&[LocalSet(BUDGET), LocalSet(self.whole), LocalGet(BUDGET), I64Const(0), I64LtS]);
        self.rarely_jump_if(WasmLabel::Stop);
        self.jump(WasmLabel::Returned);
    }

    pub fn is_inlined(&self) -> bool {
        self.frame != FRAME
    }

    /// Returns the result on the stack.
    pub fn finish(&mut self) {
        if self.is_inlined() {
            self.emit(&[LocalSet(self.whole)]);
            self.jump(WasmLabel::Returned);
        } else {
            self.emit(&[LocalGet(BUDGET), Return]);
        }
    }

    pub fn tail_call(&mut self, called: Called) -> Option<()> {
        self.emit(&[LocalGet(self.frame)]);
        self.invoke(called, Reg::new(0), !self.is_inlined())?;
        if self.is_inlined() {
            self.await_result();
        }
        Some(())
    }

    /// The callee's `frame` is on the stack.
    fn invoke(&mut self, called: Called, first: Reg, tail: bool) -> Option<()> {
        let passed = Some(reads(self.current(), &|callee| self.module.arity_of(callee)))
            .filter(|passed| passed.count_ones() <= MAX_ARITY)?;
        self.emit(&[LocalGet(BUDGET)]);
        members(passed).for_each(|reg| self.get(reg, StackType::I64));
        let index = match called {
            Called::Function(callee) => self.module.index_of(self.module.function(callee)?).unwrap_or_else(|| {
                self.emit(&[pc(callee.0), Global::Callee.set()]);
                self.module.arity(passed.count_ones()).leave
            }),
            Called::Closure(count) => {
                self.closure_callee(first.after(count), count);
                self.module.arity(count + 1).dispatch
            }
        };
        self.emit(&[if tail { ReturnCall(index) } else { Call(index) }]);
        Some(())
    }

    fn closure_callee(&mut self, closure: Reg, count: u32) {
        self.cell_address(closure);
        if count == 1 {
            self.emit(&[I32Const(0), I32Const(4)]);
            self.get(closure, StackType::I32);
            self.emit(&[I32Const(cell_tag(1) as i32), I32Eq, Select, I32Add]);
        }
        self.emit(&[I32Load(self.heap(SLOTS)), I32Const(2), I32Shl, Global::Callee.set()]);
    }

    /// Calls a built-in. One that pauses for input has no arguments, and runs again when the run goes on.
    pub fn call_builtin(&mut self, dst: Dst, id: u32, shape: ShapeId, args: [Reg; 3]) {
        self.emit(&publish_frame(self.module.region, self.frame));
        self.emit(&[Global::Budget.get(), LocalGet(BUDGET), I64Store(at(0)), Global::Context.get()]);
        args.into_iter().for_each(|reg| self.get(reg, StackType::I64));
        self.emit(&[I64Const(shape.0.into()), Global::Builtins.get(), I32Load(at(4 * id))]);
        self.emit(&[CallIndirect { type_index: BUILTIN_TYPE, table_index: GUEST_TABLE }]);
        self.emit(&[LocalSet(self.whole)]);
        self.emit(&reload_floor(self.module.region));
        self.emit(&[Global::Budget.get(), I64Load(at(0)), LocalTee(BUDGET), I64Const(0), I64LtS]);
        self.rarely(|this| {
            if Builtin::from_id(id).signature().reads_input || this.current().may_be_retried() {
                this.spill(this.flow.live[this.index]);
            }
            this.stop_with(Helper::Fail, pc(this.current().offset));
        });
        self.emit(&[LocalGet(self.whole)]);
        self.set(dst, StackType::I64);
    }
}
