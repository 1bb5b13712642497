//! Turns a function's branches into wasm's nested blocks and loops.
//!
//! A loop becomes a wasm `loop`, and the target of a forward branch the end of a `block` that opens where the innermost
//! loop around that target does.
//!
//! ```text
//! 0  IfEqK r0, 0, @3          block
//! 1  Add64K r0, r0, -1          r0 == 0; br_if 0
//! 2  IfNeK r0, 0, @1            loop  r0 = r0 - 1; if r0 != 0 { pay fuel; br to the loop }  end
//! 3  Return r0                end; return r0
//! ```

use alloc::vec::Vec;

use ephapax_runtime::{
    bytecode::{Decoded, Function, Instr, Op, Target},
    machine::STOPPED,
};
use wasm_encoder::Instruction::*;

use super::{
    calls::arguments,
    emitter::{FunctionTranslator, WasmLabel},
    flow::{Dataflow, members, set_of},
    glue::{BUDGET, call_helper, pc},
    graph::CallGraph,
    levels::{LoopLevel, LoopNest},
    module::{Global, Helper, ModuleBuilder, WasmBody},
};

/// Wasmtime checks its epoch at the head of a loop, and spills registers around that. So a loop of at most this many
/// instructions is repeated so many times for each check.
const TIGHT_LOOP: usize = 24;
const REPEATS: usize = 4;

/// A wasm call checks the stack and the epoch, and saves registers. So a function is inlined into itself, up to this
/// deep and this many instructions.
const MOST_BANKS: usize = 3;
const INLINED_LENGTH: usize = 300;
/// The largest frame of any recursive function decides how deep compiled code goes, so inlining keeps frames small.
const INLINED_STACK: usize = 512;

pub struct Translated {
    pub body: WasmBody,
    /// A generous guess at the bytes of wasm stack that one call takes.
    pub stack: usize,
}

/// Gives `None` if the function has a shape that is left to the evaluator.
pub fn translate<'a>(
    module: &mut ModuleBuilder<'a>,
    graph: &CallGraph<'a>,
    function: Function<'a>,
) -> Option<Translated> {
    let flow = Dataflow::new(function, |instr| arguments(module, instr))?;
    let levels = LoopNest::new(&flow, graph)?;
    let bank_stack = 16 * function.registers() as usize + 4 * flow.body.len();
    let affordable = if graph.may_pause(function) { 1 } else { (INLINED_STACK / bank_stack).min(MOST_BANKS) };
    let banks = inlined_depth(&flow, function, affordable);
    let mut emitter = FunctionTranslator::new(module, graph, &flow, &levels, function, banks as u32);
    emitter.open(Block, WasmLabel::Stop);
    emitter.prologue();
    emitter.instructions()?;
    emitter.close();
    emitter.emit(&[I64Const(0), I64Const(STOPPED), End]);
    Some(Translated { body: emitter.body, stack: 96 + banks * bank_stack })
}

/// How many nested calls of itself one wasm call of a function covers: at least 1, and else at most `most`.
fn inlined_depth(flow: &Dataflow, function: Function, most: usize) -> usize {
    let calls_itself = |at: &&Decoded| matches!(at.instr(), Instr::Call { callee, .. } if callee == function.callee);
    let calls = flow.body.iter().filter(calls_itself).count();
    let (mut banks, mut length) = (1, flow.body.len());
    while calls > 0 && banks < most && flow.body.len() + calls * length <= INLINED_LENGTH {
        (banks, length) = (banks + 1, flow.body.len() + calls * length);
    }
    banks
}

/// Whether a loop is short, and holds no other loop and no call.
fn is_tight(flow: &Dataflow, level: &LoopLevel) -> bool {
    let is_plain = |index: usize| {
        let calls = matches!(flow.body[index].op, Op::Call | Op::CallClosure | Op::Builtin | Op::Extern);
        !calls && flow.targets[index].iter().all(|&to| to <= level.first || to > index)
    };
    level.resumes.is_empty() && level.last - level.first < TIGHT_LOOP && (level.first..=level.last).all(is_plain)
}

impl FunctionTranslator<'_, '_> {
    /// Translates the function's body.
    pub fn instructions(&mut self) -> Option<()> {
        let mut levels = self.levels.all.iter().peekable();
        self.open_level(levels.next()?);
        let (mut loop_ends, mut index) = (Vec::new(), 0);
        while index < self.flow.body.len() {
            self.start_instruction(index);
            if self.levels.resumes.contains(&index) {
                self.resume_here();
            }
            match levels.next_if(|level| level.first == index) {
                Some(level) if is_tight(self.flow, level) => {
                    self.unrolled(level)?;
                    index = level.last;
                }
                Some(level) => {
                    self.open(Loop, WasmLabel::Backward(index));
                    self.open_level(level);
                    loop_ends.push(level.last);
                    self.instruction()?;
                }
                None => self.instruction()?,
            }
            while loop_ends.pop_if(|last| *last == index).is_some() {
                self.close();
            }
            index += 1;
        }
        Some(())
    }

    fn start_instruction(&mut self, index: usize) {
        self.index = index;
        if self.innermost() == Some(WasmLabel::Forward(index)) {
            self.close();
        }
    }

    /// In each copy of the body but the last, the way back to the top leads on to the next copy.
    fn unrolled(&mut self, level: &LoopLevel) -> Option<()> {
        self.open(Block, WasmLabel::AfterLoop);
        self.open(Loop, WasmLabel::Backward(level.first));
        for copy in 1..=REPEATS {
            if copy < REPEATS {
                self.open(Block, WasmLabel::Backward(level.first));
            }
            self.open_level(level);
            for index in level.first..=level.last {
                self.start_instruction(index);
                self.instruction()?;
            }
            self.jump(WasmLabel::AfterLoop);
            self.close();
        }
        self.close();
        Some(())
    }

    fn open_level(&mut self, level: &LoopLevel) {
        level.targets.iter().rev().for_each(|&target| self.open(Block, WasmLabel::Forward(target)));
        if !level.resumes.is_empty() {
            self.emit(&[Global::Resume.get()]);
            self.rarely(|this| {
                for &(step, last) in &level.resumes {
                    this.emit(&[Global::Resume.get(), pc(this.flow.body[last].offset), I32LeU]);
                    this.jump_if(WasmLabel::Forward(step));
                }
                this.emit(&[Unreachable]);
            });
        }
    }

    fn resume_here(&mut self) {
        self.emit(&[Global::Resume.get(), pc(self.current().offset), I32Eq]);
        self.rarely(|this| {
            this.emit(&[I32Const(0), Global::Resume.set()]);
            this.reload(this.flow.live[this.index]);
        });
    }

    /// Branches if the condition on the stack holds.
    pub fn branch_if(&mut self, to: Target) {
        match self.flow.targets[self.index][..] {
            [target] if target > self.index => self.jump_if(WasmLabel::Forward(target)),
            _ => self.when(|this| this.branch(to)),
        }
    }

    pub fn branch(&mut self, to: Target) {
        let target = self.flow.targets[self.index][0];
        if target > self.index {
            return self.jump(WasmLabel::Forward(target));
        }
        self.emit(&[LocalGet(BUDGET), I64Const(to.cost.into()), I64Sub, LocalTee(BUDGET), I64Const(0), I64GeS]);
        self.body.hint(true);
        self.jump_if(WasmLabel::Backward(target));
        // No float register survives a call, and one that seems to would be kept in memory throughout the loop.
        let floats = set_of(members(self.flow.live[target]).filter(|&reg| self.flow.holds_float(target, reg)));
        self.spill(floats);
        call_helper(&mut self.body, Helper::CheckFuel, pc(self.flow.body[target].offset), self.frame);
        self.reload(floats);
        self.jump_if(WasmLabel::Stop);
        self.jump(WasmLabel::Backward(target));
    }

    /// Branches by the row number on the stack.
    pub fn switch(&mut self) {
        let mut depths: Vec<u32> =
            self.flow.targets[self.index].iter().map(|&to| self.depth(WasmLabel::Forward(to))).collect();
        let last = depths.pop().unwrap_or(0);
        self.emit(&[BrTable(depths.into(), last)]);
    }
}
