//! Dataflow facts about one function: where it branches, which registers are live, and which of them hold floats.
//!
//! Liveness says what to spill where a run may pause. Registers have no types, and one may hold an integer here and a
//! float there. In `FMul r1, r0, r0; Move r2, r1`, both results are kept in `f64` locals, which saves moving their bits
//! between the processor's two kinds of register.

use alloc::{vec, vec::Vec};
use core::iter;

use ephapax_runtime::bytecode::{Callee, Decoded, Function, Instr, Op, Reg};

/// A set of registers, a bit each.
pub type RegisterSet = u128;

/// Loops that nest so deep that liveness needs more passes are left to the evaluator.
const MAX_PASSES: usize = 24;

/// Instructions are named by their index in `body`.
pub struct Dataflow<'a> {
    pub body: Vec<Decoded<'a>>,
    /// Where each instruction may branch to, in the order of its operands.
    pub targets: Vec<Vec<usize>>,
    /// What is live before each instruction.
    pub live: Vec<RegisterSet>,
    /// The registers that hold floats before each instruction, and whether it writes one.
    floats: Vec<(RegisterSet, bool)>,
}

pub fn members(mut set: RegisterSet) -> impl Iterator<Item = Reg> {
    iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros())?;
        set &= set - 1;
        Some(Reg::new(index))
    })
}

pub fn set_of(registers: impl IntoIterator<Item = Reg>) -> RegisterSet {
    registers.into_iter().fold(0, |set, reg| set | 1 << reg.index())
}

pub fn window(first: Reg, count: u32) -> impl Iterator<Item = Reg> {
    (0..count).map(move |index| first.after(index))
}

/// The registers that an instruction reads, or passes if it is a call.
pub fn reads(at: Decoded, arity: &dyn Fn(Callee) -> u32) -> RegisterSet {
    let mut set = 0;
    at.for_each_read(arity, &mut |reg| set |= set_of([reg]));
    set
}

/// As [`reads`], for an instruction that is no call.
pub fn operands(at: Decoded) -> RegisterSet {
    reads(at, &|_| 0)
}

impl<'a> Dataflow<'a> {
    pub fn new(function: Function<'a>, arity: &dyn Fn(Callee) -> u32) -> Option<Self> {
        if function.registers() > RegisterSet::BITS {
            return None;
        }
        let body: Vec<Decoded> = function.instructions().collect();
        let targets_of = |at: &Decoded| {
            let mut targets = Vec::new();
            at.for_each_target(&mut |offset| targets.push(body.partition_point(|other| other.offset < offset)));
            targets
        };
        let targets = body.iter().map(targets_of).collect();
        let reads: Vec<RegisterSet> = body.iter().map(|&at| reads(at, arity)).collect();
        let mut flow = Dataflow { live: vec![0; body.len()], floats: Vec::new(), targets, body };
        (0..MAX_PASSES).find(|_| !flow.spread_liveness(&reads))?;
        flow.floats = flow.find_floats();
        Some(flow)
    }

    pub fn holds_float(&self, before: usize, reg: Reg) -> bool {
        self.floats[before].0 & set_of([reg]) != 0
    }

    pub fn writes_float(&self, index: usize) -> bool {
        self.floats[index].1
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        self.targets[index].iter().copied().chain(self.body[index].op.falls_through().then_some(index + 1))
    }

    /// One backward pass, which says whether it changed anything.
    fn spread_liveness(&mut self, reads: &[RegisterSet]) -> bool {
        let mut changed = false;
        for index in (0..self.body.len()).rev() {
            let after = self.successors(index).fold(0, |set, next| set | self.live[next]);
            let before = after & !set_of(self.body[index].written()) | reads[index];
            changed |= core::mem::replace(&mut self.live[index], before) != before;
        }
        changed
    }

    /// Joins each write with the reads that it reaches. If a float instruction touches such a web, it all lives in
    /// float locals. Either choice keeps every bit, so this is only a matter of speed.
    fn find_floats(&self) -> Vec<(RegisterSet, bool)> {
        // Each instruction has a node for what it writes, and then one for each register that is live before it.
        let mut first = vec![0];
        for (index, live) in self.live.iter().enumerate() {
            first.push(first[index] + 1 + live.count_ones() as usize);
        }
        let node =
            |index: usize, reg| first[index] + 1 + (self.live[index] & (set_of([reg]) - 1)).count_ones() as usize;
        let mut webs = Webs((0..first[self.body.len()]).collect());
        let mut touched = Vec::new();
        for (index, &at) in self.body.iter().enumerate() {
            let dst = at.written();
            for next in self.successors(index) {
                for reg in members(self.live[next]) {
                    webs.join(node(next, reg), if dst == Some(reg) { first[index] } else { node(index, reg) });
                }
            }
            if let Instr::Move { a, .. } = at.instr() {
                webs.join(first[index], node(index, a));
            }
            let (reads, writes) = float_use(at.op);
            touched.extend(members(if reads { operands(at) } else { 0 }).map(|reg| node(index, reg)));
            touched.extend(writes.then_some(first[index]));
        }
        let mut float = vec![false; webs.0.len()];
        touched.into_iter().for_each(|node| float[webs.root(node)] = true);
        let floats_at = |index: usize| {
            let held = set_of(members(self.live[index]).filter(|&reg| float[webs.root(node(index, reg))]));
            (held, float[webs.root(first[index])])
        };
        (0..self.body.len()).map(floats_at).collect()
    }
}

/// Whether an instruction reads floats, and whether it writes one.
fn float_use(op: Op) -> (bool, bool) {
    use Op::*;
    match op {
        FAdd | FSub | FMul | FDiv | FNeg | FSqrt | RoundToF32 => (true, true),
        FloatToI32 | FloatToI64 | FEq | FLt | FLe => (true, false),
        IfFEq | UnlessFEq | IfFLt | UnlessFLt | IfFLe | UnlessFLe => (true, false),
        IntToF64 | IntToF32 => (false, true),
        _ => (false, false),
    }
}

/// Disjoint sets: each node's parent.
struct Webs(Vec<usize>);

impl Webs {
    fn root(&mut self, mut node: usize) -> usize {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
