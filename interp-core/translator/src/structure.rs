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
use core::ops::RangeInclusive;

use ephapax_runtime::{
    bytecode::{Decoded, Function, Instr, Target},
    machine::STOPPED,
};
use wasm_encoder::Instruction::*;

use super::{
    emitter::{FunctionTranslator, WasmLabel},
    flow::Dataflow,
    glue::{BUDGET, pc},
    levels::{LoopLevel, LoopNest},
    module::{Global, ModuleBuilder, WasmBody},
    select::Unit,
};

/// A wasm call checks the stack, and saves registers. So a function is inlined into itself, up to this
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
pub fn translate<'a>(module: &mut ModuleBuilder<'a>, unit: &Unit<'a>) -> Option<Translated> {
    let function = unit.function;
    let flow = Dataflow::new(function, &|callee| module.arity_of(callee))?;
    let index = |offset| flow.body.partition_point(|at| at.offset < offset);
    let scope = index(unit.offsets.start)..=index(unit.offsets.end) - 1;
    let levels = LoopNest::new(&flow, &scope)?;
    let bank_stack = 16 * function.registers() as usize + 4 * (scope.end() - scope.start() + 1);
    let banks =
        inlined_depth(&flow, function, if unit.is_whole { MOST_BANKS.min(INLINED_STACK / bank_stack) } else { 1 });
    let mut emitter = FunctionTranslator::new(module, &flow, &levels, function, banks as u32);
    emitter.open(Block, WasmLabel::Stop);
    emitter.open(Block, WasmLabel::Exit);
    emitter.open_level(&levels.all[0]);
    if unit.is_whole {
        emitter.prologue();
    } else {
        emitter.emit(&[Unreachable]);
    }
    emitter.scope(scope.clone())?;
    emitter.exits(*scope.end());
    emitter.close_exit();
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

impl<'e> FunctionTranslator<'e, '_> {
    /// Translates the function's body, where it is inlined.
    pub fn instructions(&mut self) -> Option<()> {
        let caller = core::mem::replace(&mut self.level, &self.levels.all[0]);
        self.open(Block, WasmLabel::Exit);
        self.open_level(self.level);
        self.scope(0..=self.flow.body.len() - 1)?;
        self.close_exit();
        self.level = caller;
        Some(())
    }

    /// Translates these instructions, once the function's level is open.
    fn scope(&mut self, scope: RangeInclusive<usize>) -> Option<()> {
        let mut levels = self.levels.all[1..].iter().peekable();
        let mut outer_levels = Vec::new();
        for index in scope {
            self.start_instruction(index);
            if let Some(level) = levels.next_if(|level| level.first == index) {
                outer_levels.push(self.level);
                self.open_loop(level)?;
            }
            self.instruction()?;
            while let Some(outer) = outer_levels.pop_if(|_| self.level.last == index) {
                self.close_loop(outer);
            }
        }
        Some(())
    }

    /// Leaves to the evaluator each way out of a loop that is translated alone, and that ends at `last`.
    fn exits(&mut self, last: usize) {
        if self.flow.body[last].op.falls_through() {
            self.leave(last + 1);
        }
        while let Some(WasmLabel::Forward(target)) = self.innermost() {
            self.close();
            self.leave(target);
        }
    }

    fn start_instruction(&mut self, index: usize) {
        self.index = index;
        if self.innermost() == Some(WasmLabel::Forward(index)) {
            self.close();
        }
    }

    fn open_loop(&mut self, level: &'e LoopLevel) -> Option<()> {
        self.open(Block, WasmLabel::AfterLoop);
        self.open(Block, WasmLabel::Exit);
        self.level = level;
        if let Some(counted) = level.counted {
            self.unchecked_rounds(counted)?;
        }
        self.open(Loop, WasmLabel::Backward(level.first));
        self.open_level(level);
        Some(())
    }

    fn close_loop(&mut self, outer: &'e LoopLevel) {
        self.close();
        self.jump(WasmLabel::AfterLoop);
        self.close_exit();
        self.close();
        self.level = outer;
    }

    fn open_level(&mut self, level: &LoopLevel) {
        level.targets.iter().rev().for_each(|&target| self.open(Block, WasmLabel::Forward(target)));
        if !level.inner.is_empty() && !self.is_inlined() {
            self.emit(&[Global::Resume.get()]);
            self.rarely(|this| {
                level.inner.iter().for_each(|&inner| this.resume_in(&this.levels.all[inner]));
                this.emit(&[Unreachable]);
            });
        }
    }

    /// Jumps to a loop if the run is being entered in it, and loads the registers if that is at its own head.
    fn resume_in(&mut self, level: &LoopLevel) {
        let [head, last] = [level.first, level.last].map(|index| pc(self.flow.body[index].offset));
        self.emit(&[Global::Resume.get(), head, I32Eq]);
        self.when(|this| {
            let current = core::mem::replace(&mut this.index, level.first);
            this.emit(&[I32Const(0), Global::Resume.set()]);
            this.reload(this.flow.live[level.first]);
            this.index = current;
            this.jump(WasmLabel::Forward(level.first));
        });
        if !level.inner.is_empty() {
            self.emit(&[Global::Resume.get(), last, I32LeU]);
            self.jump_if(WasmLabel::Forward(level.first));
        }
    }

    /// Branches if the condition on the stack holds.
    pub fn branch_if(&mut self, to: Target) {
        match self.flow.targets[self.index][..] {
            [target] if target > self.index => self.jump_if(WasmLabel::Forward(target)),
            // As the body of an `if`, Cranelift would put the way round the loop after all that follows it.
            _ => {
                self.emit(&[I32Eqz, LocalSet(self.half)]);
                self.open(Block, WasmLabel::Done);
                self.emit(&[LocalGet(self.half)]);
                self.jump_if(WasmLabel::Done);
                self.branch(to);
                self.close();
            }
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
        // To renew the budget here would put a call in the loop, around which its values would be kept in memory.
        self.leave(target);
    }

    /// Branches by the row number on the stack.
    pub fn switch(&mut self) {
        let mut depths: Vec<u32> =
            self.flow.targets[self.index].iter().map(|&to| self.depth(WasmLabel::Forward(to))).collect();
        let last = depths.pop().unwrap_or(0);
        self.emit(&[BrTable(depths.into(), last)]);
    }
}
