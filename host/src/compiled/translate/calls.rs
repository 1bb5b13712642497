//! Entering a function, and the instructions that call one.

use interp_core::{
    bytecode::{Callee, Dst, Instr, Reg, value::cell_tag},
    heap::layout::SLOTS,
    machine::Link,
};
use wasm_encoder::Instruction::*;

use super::{
    emitter::{Emitter, Label, Ty},
    flow::{Registers, members, set_of, window},
    glue::{BUDGET, FIRST_REGISTER, FRAME, pass_parameters, pc, slot_address, table_row},
    module::{Global, MAX_ARITY, Module, at},
};

/// The registers that an instruction passes, if it is a call.
pub fn arguments(module: &Module, instr: Instr) -> Option<Registers> {
    let arity = |callee| module.function(callee).map(|function| function.header.arity);
    Some(set_of(match instr {
        Instr::Call { callee, link, .. } | Instr::Global { callee, link, .. } => window(link.after(1), arity(callee)?),
        Instr::CallClosure { count, link, .. } => window(link.after(1), count + 1),
        Instr::TailCall { callee } => window(Reg::new(0), arity(callee)?),
        Instr::TailCallClosure { count } => window(Reg::new(0), count + 1),
        _ => return None,
    }))
}

#[derive(Clone, Copy)]
pub enum Called {
    Function(Callee),
    /// With this many arguments.
    Closure(u32),
}

impl Emitter<'_, '_> {
    /// The evaluator's three checks. If one fails, shared glue sorts it out, and then calls the function again.
    pub fn prologue(&mut self, resumable: bool) {
        let header = self.function.header;
        self.open(Block, Label::Done);
        if resumable {
            self.emit(&[Global::Resume.get()]);
            self.jump_if(Label::Done);
        }
        self.open(Block, Label::Slow);
        self.emit(&[LocalGet(FRAME), Global::Mark.get(), I64GeU]);
        self.rarely_jump_if(Label::Slow);
        self.emit(&[
            LocalGet(FRAME),
            I32WrapI64,
            Global::Floor.get(),
            I32Sub,
            I32Const(header.frame_size as i32),
            I32LtU,
        ]);
        self.rarely_jump_if(Label::Slow);
        self.emit(&[LocalGet(BUDGET), I64Const(header.cost.into()), I64LtS]);
        self.rarely_jump_if(Label::Slow);
        self.emit(&[LocalGet(BUDGET), I64Const(header.cost.into()), I64Sub, LocalSet(BUDGET)]);
        self.jump(Label::Done);
        self.close();
        self.emit(&[pc(self.function.callee.0), Global::Callee.set()]);
        pass_parameters(&mut self.body, header.arity);
        let admit = self.module.arity(header.arity).admit;
        self.emit(&[ReturnCall(admit)]);
        self.close();
        for reg in window(Reg::new(0), header.arity).filter(|&reg| self.flow.holds_float(0, reg)) {
            self.emit(&[LocalGet(FIRST_REGISTER + reg.index())]);
            self.restore(reg);
        }
    }

    pub fn call(&mut self, called: Called, link: Reg, dst: Dst) -> Option<()> {
        let instruction = self.current();
        let bits = Link { returns_to: instruction.end() as i32 * 4, register: link.0 }.to_bits();
        self.emit(&slot_address(FRAME, link));
        // The word of `link` is a negative offset, so as an unsigned number it also carries 1 into the depth.
        self.emit(&[I64Const(bits as i64), I64Store(at(0)), LocalGet(FRAME), I64Const(link.0.into()), I64Add]);
        self.invoke(called, link.after(1), false)?;
        self.emit(&[LocalSet(BUDGET), LocalSet(self.whole), LocalGet(BUDGET), I64Const(0), I64LtS]);
        if self.graph.may_pause_in(instruction.instr()) {
            self.rarely(|this| {
                // From `link` on, the slots are the callee's.
                this.spill(this.flow.live[this.index + 1] & !set_of([dst.0]) & (set_of([link]) - 1));
                this.jump(Label::Stop);
            });
        } else {
            self.rarely_jump_if(Label::Stop);
        }
        self.emit(&[LocalGet(self.whole)]);
        self.set(dst, Ty::I64);
        Some(())
    }

    pub fn tail_call(&mut self, called: Called) -> Option<()> {
        self.emit(&[LocalGet(FRAME)]);
        self.invoke(called, Reg::new(0), true)
    }

    /// The callee's `frame` is on the stack.
    fn invoke(&mut self, called: Called, first: Reg, tail: bool) -> Option<()> {
        let passed =
            arguments(self.module, self.current().instr()).filter(|passed| passed.count_ones() <= MAX_ARITY)?;
        self.emit(&[LocalGet(BUDGET)]);
        members(passed).for_each(|reg| self.get(reg, Ty::I64));
        match called {
            Called::Function(callee) => {
                let index = self.module.want(self.module.function(callee)?);
                self.emit(&[if tail { ReturnCall(index) } else { Call(index) }]);
            }
            Called::Closure(count) => {
                self.closure_callee(first.after(count), count);
                self.emit(&table_row());
                let (type_index, table_index) = (self.module.arity(count + 1).ty, 0);
                self.emit(&[match tail {
                    true => ReturnCallIndirect { type_index, table_index },
                    false => CallIndirect { type_index, table_index },
                }]);
            }
        }
        Some(())
    }

    fn closure_callee(&mut self, closure: Reg, count: u32) {
        self.cell_address(closure);
        if count == 1 {
            self.emit(&[I32Const(0), I32Const(4)]);
            self.get(closure, Ty::I32);
            self.emit(&[I32Const(cell_tag(1) as i32), I32Eq, Select, I32Add]);
        }
        self.emit(&[I32Load(at(SLOTS)), I32Const(2), I32Shl, Global::Callee.set()]);
    }

    /// Makes sure that a function which a closure holds gets translated.
    pub fn hold(&mut self, callee: Callee) {
        if let Some(function) = self.module.function(callee).filter(|function| function.header.arity <= MAX_ARITY) {
            self.module.want(function);
        }
    }
}
