//! Turns a function's branches into wasm's nested blocks and loops.
//!
//! Lowering lays each loop out in one piece, entered only at its top. So a loop becomes a wasm `loop`, and the
//! target of a forward branch the end of a `block` that opens where the innermost loop around that target does.

use std::collections::BTreeSet;

use interp_core::{
    bytecode::{Function, Op, Target},
    machine::STOPPED,
};
use wasm_encoder::Instruction::*;

use super::{
    calls::arguments,
    emitter::{Emitter, Label},
    flow::{Flow, members, set_of},
    glue::{BUDGET, call_helper, pc},
    graph::CallGraph,
    module::{Body, Global, Helper, Module},
};

/// Wasmtime checks its epoch at the head of a loop, and spills registers around that. So a loop of at most this many
/// instructions is repeated so many times for each check.
const TIGHT_LOOP: usize = 24;
const REPEATS: usize = 4;

pub struct Translated {
    pub body: Body,
    /// A generous guess at the bytes of wasm stack that one call takes.
    pub stack: usize,
}

/// The function as a whole, or a loop in it. Instructions are named by their index.
#[derive(Default)]
struct Level {
    first: usize,
    last: usize,
    /// The instructions directly in it to which something jumps forward.
    targets: BTreeSet<usize>,
    /// The way to the places at which a paused call goes on: each is such a place, or a loop with the last one in it.
    resumes: Vec<(usize, usize)>,
}

/// Gives `None` if the function has a shape that is left to the evaluator.
pub fn translate<'a>(module: &mut Module<'a>, graph: &CallGraph<'a>, function: Function<'a>) -> Option<Translated> {
    let flow = Flow::new(function, |instr| arguments(module, instr))?;
    let resumes = resume_points(&flow, graph);
    let mut levels = nest(&flow, &resumes)?.into_iter().peekable();
    let mut emitter = Emitter::new(module, graph, &flow, function);

    emitter.open(Block, Label::Stop);
    emitter.prologue(!resumes.is_empty());
    emitter.open_level(&levels.next()?);
    let (mut loop_ends, mut index) = (Vec::new(), 0);
    while index < flow.body.len() {
        emitter.arrive(index);
        if resumes.contains(&index) {
            emitter.resume_here();
        }
        match levels.next_if(|level| level.first == index) {
            Some(level) if is_tight(&flow, &level) => {
                emitter.unrolled(&level)?;
                index = level.last;
            }
            Some(level) => {
                emitter.open(Loop, Label::Backward(index));
                emitter.open_level(&level);
                loop_ends.push(level.last);
                emitter.instruction()?;
            }
            None => emitter.instruction()?,
        }
        while loop_ends.pop_if(|last| *last == index).is_some() {
            emitter.close();
        }
        index += 1;
    }
    emitter.close();
    emitter.emit(&[I64Const(0), I64Const(STOPPED), End]);
    let stack = 96 + 16 * function.registers() as usize + 4 * flow.body.len();
    Some(Translated { body: emitter.body, stack })
}

/// Whether a loop is short, and holds no other loop and no call.
fn is_tight(flow: &Flow, level: &Level) -> bool {
    let is_plain = |index: usize| {
        let calls = matches!(flow.body[index].op, Op::Call | Op::CallClosure | Op::Builtin | Op::Extern);
        !calls && flow.targets[index].iter().all(|&to| to <= level.first || to > index)
    };
    level.resumes.is_empty() && level.last - level.first < TIGHT_LOOP && (level.first..=level.last).all(is_plain)
}

/// A built-in that lacked input runs again. After anything else that pauses, the next instruction does.
fn resume_points(flow: &Flow, graph: &CallGraph) -> BTreeSet<usize> {
    let pausing =
        flow.body.iter().enumerate().filter(|(_, at)| at.op.falls_through() && graph.may_pause_in(at.instr()));
    pausing.map(|(index, at)| index + usize::from(at.op != Op::Builtin)).collect()
}

/// The function's level and then its loops, in order, unless a branch enters a loop from the side.
fn nest(flow: &Flow, resumes: &BTreeSet<usize>) -> Option<Vec<Level>> {
    let branches = || flow.targets.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)));
    let mut last_of_loop = vec![None; flow.body.len()];
    branches().filter(|(from, to)| to <= from).for_each(|(from, to)| last_of_loop[to] = Some(from));

    let mut levels = vec![Level { last: flow.body.len(), ..Level::default() }];
    // For each instruction, the innermost level that it lies in without being its first.
    let (mut level_of, mut open) = (Vec::new(), vec![0]);
    for (first, last) in last_of_loop.into_iter().enumerate() {
        while open.pop_if(|level| levels[*level].last < first).is_some() {}
        level_of.push(*open.last()?);
        if let Some(last) = last {
            // An outer loop's last back edge may stand inside an inner loop.
            for &outer in open.iter().rev() {
                levels[outer].last = levels[outer].last.max(last);
            }
            open.push(levels.len());
            levels.push(Level { first, last, ..Level::default() });
        }
    }
    for (from, to) in branches().filter(|(from, to)| from < to) {
        let level = &mut levels[level_of[to]];
        (level.first <= from).then(|| level.targets.insert(to))?;
    }
    for &resume in resumes {
        let mut step = resume;
        loop {
            let (level, outermost) = (&mut levels[level_of[step]], level_of[step] == 0);
            level.targets.insert(step);
            level.resumes.pop_if(|(earlier, _)| *earlier == step);
            level.resumes.push((step, resume));
            if outermost {
                break;
            }
            step = level.first;
        }
    }
    Some(levels)
}

impl Emitter<'_, '_> {
    fn arrive(&mut self, index: usize) {
        self.index = index;
        if self.innermost() == Some(Label::Forward(index)) {
            self.close();
        }
    }

    /// In each copy of the body but the last, the way back to the top leads on to the next copy.
    fn unrolled(&mut self, level: &Level) -> Option<()> {
        self.open(Block, Label::AfterLoop);
        self.open(Loop, Label::Backward(level.first));
        for copy in 1..=REPEATS {
            if copy < REPEATS {
                self.open(Block, Label::Backward(level.first));
            }
            self.open_level(level);
            for index in level.first..=level.last {
                self.arrive(index);
                self.instruction()?;
            }
            self.jump(Label::AfterLoop);
            self.close();
        }
        self.close();
        Some(())
    }

    fn open_level(&mut self, level: &Level) {
        level.targets.iter().rev().for_each(|&target| self.open(Block, Label::Forward(target)));
        if !level.resumes.is_empty() {
            self.emit(&[Global::Resume.get()]);
            self.rarely(|this| {
                for &(step, last) in &level.resumes {
                    this.emit(&[Global::Resume.get(), pc(this.flow.body[last].offset), I32LeU]);
                    this.jump_if(Label::Forward(step));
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
            [target] if target > self.index => self.jump_if(Label::Forward(target)),
            _ => self.when(|this| this.branch(to)),
        }
    }

    pub fn branch(&mut self, to: Target) {
        let target = self.flow.targets[self.index][0];
        if target > self.index {
            return self.jump(Label::Forward(target));
        }
        self.emit(&[LocalGet(BUDGET), I64Const(to.cost.into()), I64Sub, LocalTee(BUDGET), I64Const(0), I64GeS]);
        self.body.hint(true);
        self.jump_if(Label::Backward(target));
        // No float register survives a call, and one that seems to would be kept in memory throughout the loop.
        let floats = set_of(members(self.flow.live[target]).filter(|&reg| self.flow.holds_float(target, reg)));
        self.spill(floats);
        call_helper(&mut self.body, Helper::Settle, pc(self.flow.body[target].offset));
        self.reload(floats);
        self.jump_if(Label::Stop);
        self.jump(Label::Backward(target));
    }

    /// Branches by the row number on the stack.
    pub fn switch(&mut self) {
        let mut depths: Vec<u32> =
            self.flow.targets[self.index].iter().map(|&to| self.depth(Label::Forward(to))).collect();
        let last = depths.pop().unwrap_or(0);
        self.emit(&[BrTable(depths.into(), last)]);
    }
}
