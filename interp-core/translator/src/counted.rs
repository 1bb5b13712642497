//! Runs most rounds of a counted loop in a copy of it, whose checks are made once, before it starts.
//!
//! ```text
//! 0  GetWhole r3, r0, r1          stop = min(r2 - 1, the length of r0, r1 + budget / cost)
//! 1  FAdd r4, r4, r3              while r1 + 4 <= stop:  four rounds, with no test of the index or of fuel
//! 2  Add64K r1, r1, 1             pay for those rounds
//! 3  IfLt r1, r2, @0              the loop as usual
//! ```
//!
//! The copy runs only rounds that would pass those checks and branch back. The last round, and any in which an index or
//! the fuel would fail, are left to the usual loop, so each error and each limit strikes at the same step. Arithmetic of
//! the counter with a constant lowers `stop` in the same way, and so needs no check for overflow.

use ephapax_runtime::bytecode::{Instr, Op, Reg};
use wasm_encoder::{Instruction, Instruction::*};

use super::{
    emitter::{FunctionTranslator, StackType::*, WasmLabel},
    flow::{Dataflow, RegisterSet, members, set_of},
    glue::BUDGET,
    levels::LoopLevel,
    vectors::Lanes,
};

/// The most instructions in a loop that is copied, and in all the rounds of one turn of the copy.
const LONGEST: usize = 12;
const UNROLLED: usize = 16;
/// Fewer rounds than this do not pay for finding `stop`.
const FEWEST_ROUNDS: i64 = 12;

#[derive(Clone, Copy)]
enum Bound {
    Register(Reg),
    Constant(i32),
}

/// A loop without branches or calls, which ends by adding 1 to its counter and testing it against a fixed bound.
#[derive(Clone, Copy)]
pub struct CountedLoop {
    pub counter: Reg,
    bound: Bound,
    cost: i64,
    /// The fixed lists that it reads at the counter.
    lists: RegisterSet,
    /// The counter overflows nothing while it is below this.
    ceiling: i32,
    pub lanes: Option<Lanes>,
}

impl CountedLoop {
    pub fn find(flow: &Dataflow, level: &LoopLevel) -> Option<Self> {
        let [work @ .., step, test] = flow.body.get(level.first..=level.last).filter(|it| it.len() <= LONGEST)? else {
            return None;
        };
        let is_fixed = |reg| level.written & set_of([reg]) == 0;
        let (counter, bound, to) = match test.instr() {
            Instr::IfLt { a, b, to } if is_fixed(b) => (a, Bound::Register(b), to),
            Instr::IfLtK { a, k, to } => (a, Bound::Constant(k), to),
            _ => return None,
        };
        let steps = matches!(step.instr(), Instr::Add64K { dst, a, k: 1 } if dst.0 == counter && a == counter);
        (steps && flow.targets[level.last] == [level.first]).then_some(())?;
        let (mut lists, mut ceiling) = (0, i32::MAX);
        for (&at, index) in work.iter().zip(level.first..) {
            if !flow.targets[index].is_empty() || at.written() == Some(counter) || !is_straight(at.op) {
                return None;
            }
            lists |= set_of(list_read_at(at.instr(), counter).filter(|&list| is_fixed(list)));
            ceiling = ceiling.min(safe_below(at.instr(), counter).unwrap_or(i32::MAX));
        }
        let lanes = Lanes::find(flow, level, counter);
        // Fuel alone costs too little to be worth a copy.
        (lists != 0 || lanes.is_some()).then_some(CountedLoop {
            counter,
            bound,
            cost: to.cost.into(),
            lists,
            ceiling,
            lanes,
        })
    }

    pub fn proves_index(&self, list: Reg, index: Reg) -> bool {
        index == self.counter && self.lists & set_of([list]) != 0
    }

    pub fn proves_fit(&self, instr: Instr) -> bool {
        safe_below(instr, self.counter).is_some()
    }
}

/// Whether an instruction neither calls nor uses fuel, unless it leaves compiled code.
fn is_straight(op: Op) -> bool {
    use Op::*;
    let allocates = matches!(op, New1 | New2 | New3 | New | Closure | PushByte | PushHalf | PushWhole);
    let may_copy = matches!(op, SetByte | SetHalf | SetWhole | SetCounted);
    let calls = matches!(op, Call | CallClosure | Builtin | Extern | SetGlobal | Drop | Release);
    op.falls_through() && !(allocates || may_copy || calls)
}

fn list_read_at(instr: Instr, counter: Reg) -> Option<Reg> {
    let (Instr::GetByte { list, index, .. } | Instr::GetHalf { list, index, .. } | Instr::GetWhole { list, index, .. }) =
        instr
    else {
        return None;
    };
    (index == counter).then_some(list)
}

/// For a checked operation on the counter, a value below which the counter cannot make it overflow.
fn safe_below(instr: Instr, counter: Reg) -> Option<i32> {
    match instr {
        Instr::CheckedAdd32K { a, k, .. } if a == counter => Some(i32::MAX - k.max(0)),
        Instr::CheckedMul32K { a, k, .. } if a == counter => Some((i32::MAX as u32 / k.unsigned_abs().max(1)) as i32),
        _ => None,
    }
}

impl FunctionTranslator<'_, '_> {
    /// Emits the copy, in front of the current level's own loop.
    pub fn unchecked_rounds(&mut self, counted: CountedLoop) -> Option<()> {
        let (level, stop) = (self.level, self.stop);
        let length = level.last - level.first;
        let stride = counted.lanes.map_or((UNROLLED / length).clamp(1, 4) as i64, Lanes::count);
        self.open(Block, WasmLabel::AfterLoop);
        self.find_stop(counted);
        self.operate(I64, &[], &[LocalGet(stop), I64Const(stride), I64Sub, LocalSet(stop)]);

        // Meanwhile the budget is too high by the cost of as many rounds as the counter says.
        self.adjust_budget(counted, I64Add);
        self.open(Block, WasmLabel::Done);
        self.open(Block, WasmLabel::Exit);
        self.open(Loop, WasmLabel::Backward(level.first));
        self.counted = Some(counted);
        match counted.lanes {
            Some(lanes) => self.vector_round(counted, lanes),
            None => {
                for index in (0..stride).flat_map(|_| level.first..level.last) {
                    self.index = index;
                    self.instruction()?;
                }
            }
        }
        (self.counted, self.index) = (None, level.first);
        self.operate(I64, &[counted.counter], &[LocalGet(stop), I64LeS]).jump_if(WasmLabel::Backward(level.first));
        self.close();
        self.jump(WasmLabel::Done);
        self.close();
        self.adjust_budget(counted, I64Sub);
        self.jump(WasmLabel::Exit);
        self.close();
        self.adjust_budget(counted, I64Sub);
        self.close();
        Some(())
    }

    /// Sets `stop`, or skips the copy.
    fn find_stop(&mut self, counted: CountedLoop) {
        let skip_if_near = |this: &mut Self| {
            this.emit(&[LocalGet(this.stop)]);
            this.operate(I64, &[counted.counter], &[I64Const(FEWEST_ROUNDS), I64Add, I64LtS]);
            this.jump_if(WasmLabel::AfterLoop);
        };
        match counted.bound {
            Bound::Register(bound) => self.get(bound, I64),
            Bound::Constant(bound) => self.emit(&[I64Const(bound.into())]),
        }
        self.emit(&[I64Const(1), I64Sub, LocalSet(self.stop)]);
        skip_if_near(self);
        self.operate(I64, &[counted.counter], &[I64Const(i32::MAX.into()), I64GtU])
            .rarely_jump_if(WasmLabel::AfterLoop);
        self.emit(&[I64Const(counted.ceiling.into())]);
        self.lower_stop();
        self.operate(I64, &[counted.counter], &[LocalGet(BUDGET), I64Const(counted.cost), I64DivU, I64Add]);
        self.lower_stop();
        for list in members(counted.lists) {
            self.flat_length(list);
            self.lower_stop();
        }
        skip_if_near(self);
    }

    /// Lowers `stop` to the number on the stack.
    fn lower_stop(&mut self) {
        let (stop, other) = (self.stop, self.whole);
        self.emit(&[LocalTee(other), LocalGet(stop), LocalGet(other), LocalGet(stop), I64LtS, Select, LocalSet(stop)]);
    }

    fn adjust_budget(&mut self, counted: CountedLoop, operation: Instruction) {
        self.emit(&[LocalGet(BUDGET)]);
        self.operate(I64, &[counted.counter], &[I64Const(counted.cost), I64Mul, operation, LocalSet(BUDGET)]);
    }
}
