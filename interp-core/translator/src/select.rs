//! Chooses what to translate: the hot places, and what they call, nearest first, until the budget is spent.
//!
//! A *unit* is a whole function, or one outermost loop of a function that nothing in the module calls. Take a `main` that
//! reads its input, runs a hot loop and prints a report. Its unit is that loop, so neither the other two parts nor what
//! they call is compiled. Where the loop ends, the evaluator goes on.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::{mem, ops::Range};

use ephapax_runtime::{
    bytecode::{AnyOperand, Callee, Decoded, Function, Instr},
    machine::Job,
};

use super::{Budget, flow::RegisterSet, module::MAX_ARITY};

/// About how many bytes of wasm a word of bytecode becomes, and what any function costs a wasm compiler besides.
const BYTES_PER_WORD: usize = 8;
const FUNCTION_OVERHEAD: usize = 100;
/// A function with at most this many words around its hot loop, and no call there, is taken whole.
const SHORT_REMAINDER: usize = 150;

pub struct Unit<'a> {
    pub function: Function<'a>,
    /// Those of its instructions.
    pub offsets: Range<u32>,
    /// If not, it can be entered only at its loop heads, and never called.
    pub is_whole: bool,
}

pub enum CallTarget {
    Function(Callee),
    Closure { arity: u32 },
}

fn call_target(at: Decoded) -> Option<CallTarget> {
    match at.instr() {
        Instr::Call { callee, .. } | Instr::TailCall { callee } => Some(CallTarget::Function(callee)),
        Instr::CallClosure { count, .. } | Instr::TailCallClosure { count } => {
            Some(CallTarget::Closure { arity: count + 1 })
        }
        Instr::Global { callee, .. } => Some(CallTarget::Function(callee)),
        _ => None,
    }
}

impl<'a> Unit<'a> {
    fn whole(function: Function<'a>) -> Self {
        Unit { function, offsets: function.start()..function.end(), is_whole: true }
    }

    /// The unit for a hot place.
    fn around(function: Function<'a>, place: u32) -> Self {
        let Some(offsets) = outermost_loops(function).into_iter().find(|it| it.contains(&place)) else {
            return Self::whole(function);
        };
        let calls_outside =
            function.instructions().any(|at| !offsets.contains(&at.offset) && call_target(at).is_some());
        if !calls_outside && function.header.length as usize - offsets.len() <= SHORT_REMAINDER {
            return Self::whole(function);
        }
        Unit { function, offsets, is_whole: false }
    }

    fn instructions(&self) -> impl Iterator<Item = Decoded<'a>> {
        self.function.instructions().filter(|at| self.offsets.contains(&at.offset))
    }

    pub fn calls(&self) -> impl Iterator<Item = CallTarget> {
        self.instructions().filter_map(call_target)
    }

    fn cost(&self) -> usize {
        self.offsets.len() * BYTES_PER_WORD + FUNCTION_OVERHEAD
    }

    fn fits(&self, budget: Budget) -> bool {
        let is_narrow = self.function.registers() <= RegisterSet::BITS && self.function.header.arity <= MAX_ARITY;
        is_narrow && self.cost() <= budget.function
    }
}

/// Each backward branch spans a loop, and spans that overlap are one nest.
fn outermost_loops(function: Function) -> Vec<Range<u32>> {
    let mut loops: Vec<Range<u32>> = Vec::new();
    for at in function.instructions() {
        if let Some(AnyOperand::Target(to)) = at.operands().last()
            && to.distance < 0
        {
            let mut start = at.target(to.distance);
            while let Some(inner) = loops.pop_if(|earlier| earlier.end > start) {
                start = start.min(inner.start);
            }
            loops.push(start..at.end());
        }
    }
    loops
}

struct Selection<'s, 'a> {
    job: &'s Job<'a>,
    functions: &'s [Function<'a>],
    waiting: VecDeque<Unit<'a>>,
    /// For each function, whether it has been queued whole.
    seen: Vec<bool>,
    /// For each arity, whether a closure of it is called.
    closures_called: [bool; MAX_ARITY as usize + 1],
}

/// The units of a job, in the order of their worth.
pub fn units<'a>(job: &Job<'a>, functions: &[Function<'a>], budget: Budget) -> Vec<Unit<'a>> {
    let (seen, closures_called) = (vec![false; functions.len()], [false; _]);
    let mut selection = Selection { job, functions, waiting: VecDeque::new(), seen, closures_called };
    job.places.iter().for_each(|&place| selection.add_place(place, budget));
    let (mut units, mut left, mut held) = (Vec::new(), budget.code, None);
    while left > 0 {
        if selection.waiting.is_empty() && selection.closures_called.contains(&true) {
            selection.add_closures(held.get_or_insert_with(|| held_by_closures(functions)));
        }
        let Some(unit) = selection.waiting.pop_front() else { break };
        selection.add_callees(&unit);
        if unit.fits(budget) {
            left = left.saturating_sub(unit.cost());
            units.push(unit);
        }
    }
    let mut is_whole = vec![false; functions.len()];
    units.iter().for_each(|unit| is_whole[unit.function.header.index as usize] |= unit.is_whole);
    units.retain(|unit| unit.is_whole || !is_whole[unit.function.header.index as usize]);
    units
}

fn held_by_closures(functions: &[Function]) -> Vec<Callee> {
    let held = |at: Decoded| {
        if let Instr::Closure { callee, curried, .. } = at.instr() { Some([callee, curried]) } else { None }
    };
    functions.iter().flat_map(|function| function.instructions()).filter_map(held).flatten().collect()
}

impl<'a> Selection<'_, 'a> {
    fn add_place(&mut self, place: u32, budget: Budget) {
        let Some(&function) = self.functions.get(self.functions.partition_point(|it| it.end() <= place)) else {
            return;
        };
        if self.job.whole {
            return self.add_function(function);
        }
        if self.seen[function.header.index as usize] || self.waiting.iter().any(|unit| unit.offsets.contains(&place)) {
            return;
        }
        match Unit::around(function, place) {
            // What it calls has samples of its own.
            unit if !unit.fits(budget) => {}
            unit if unit.is_whole => self.add_function(function),
            unit => self.waiting.push_back(unit),
        }
    }

    fn add_function(&mut self, function: Function<'a>) {
        if !mem::replace(&mut self.seen[function.header.index as usize], true) {
            self.waiting.push_back(Unit::whole(function));
        }
    }

    fn add_callees(&mut self, unit: &Unit) {
        // A constant is computed once, so its function is not hot for being called.
        let whole = self.job.whole;
        for target in unit
            .instructions()
            .filter(|at| whole || !matches!(at.instr(), Instr::Global { .. }))
            .filter_map(call_target)
        {
            match target {
                CallTarget::Function(callee) => {
                    Function::at(self.job.code, callee).into_iter().for_each(|it| self.add_function(it))
                }
                CallTarget::Closure { arity } => {
                    self.closures_called.get_mut(arity as usize).into_iter().for_each(|it| *it = true)
                }
            }
        }
    }

    /// A closure may have been made anywhere, so all that take the right number of arguments come last.
    fn add_closures(&mut self, held: &[Callee]) {
        let called = mem::replace(&mut self.closures_called, [false; _]);
        for function in held.iter().filter_map(|&callee| Function::at(self.job.code, callee)) {
            if called.get(function.header.arity as usize) == Some(&true) {
                self.add_function(function);
            }
        }
    }
}
