//! Range analysis: removes the overflow checks that cannot fail.
//!
//! One forward sweep gives each integer variable an [`Interval`]. Lengths, bytes, remainders, masks and widened `I32`s
//! have one by their nature, and a comparison or a successful index narrows it for the code that it dominates. A
//! checked operation whose exact result fits its width needs no check.
//!
//! ```text
//! fn mix(i: I32, n: I32, h: I32): I32 = if i < n then mix(i + 1, n, (h * 31 + i % 256) % 1000003) else h
//! ```
//!
//! `i < n` shows that `i` is not the greatest `I32`, so `i + 1` fits. Nothing is known of `h`, so `h * 31` is checked.
//!
//! The first sweep lets a loop's parameter be anything, except that a counter never goes back past its first value.
//! It also finds what each round passes to the next. A second sweep starts from that. Once `mix(0, n, 7)` is inlined,
//! it knows that `h` is 7 or a remainder of 1000003, and no check is left. Each sweep assumes only what is already
//! proved, so none has to reach a fixed point.

mod facts;
mod interval;

use alloc::{vec, vec::Vec};

use ephapax_runtime::{bytecode::value::Storage, heap::layout::MAX_REGION};

use self::{
    facts::{FactPath, Facts},
    interval::{Interval, exact_result},
};
use crate::lower::{
    ir::{Atom, Block, BlockId, Body, Exit, IntOp, Op, Overflow, Stmt, Test, UnaryOp, Var, Width, vars},
    sites::DebugLoc,
};

/// A list or a string takes at least a byte of the region for each item.
const SIZES: Interval = Interval::new(0, MAX_REGION as i128);
const INDICES: Interval = Interval::new(0, SIZES.high - 1);
/// A list that a caller fuses away takes no memory, so it may be longer. It is never indexed by `Get` or `Set`.
const LIST_LENGTHS: Interval = Interval::new(0, Interval::I32.high);

/// The ways in which a loop's parameter may change from one round to the next.
#[derive(Clone, Copy, Default)]
struct Trend {
    rises: bool,
    falls: bool,
}

struct Analysis {
    /// What is proved of each variable, wherever it is in scope.
    intervals: Vec<Interval>,
    trends: Vec<Trend>,
    /// For each parameter of a block, the hull of what this sweep has seen passed to it.
    passed: Vec<Option<Interval>>,
    /// For each block, what holds on all the forward edges to it that this sweep has seen.
    entries: Vec<Option<FactPath>>,
    facts: Facts,
}

/// Tells whether it removed any. Such a statement may now be unused, and is free to move down.
pub fn remove_checks(body: &mut Body) -> bool {
    let checks = |body: &Body| body.stmts().filter(|stmt| stmt.op.is_checked()).count();
    let before = checks(body);
    if before == 0 {
        return false;
    }
    let mut analysis = Analysis {
        intervals: by_width(body),
        trends: trends(body),
        passed: Vec::new(),
        entries: Vec::new(),
        facts: Facts::default(),
    };
    analysis.sweep(body);
    if body.has_loop() && checks(body) > 0 {
        analysis.sweep(body);
    }
    checks(body) < before
}

/// Variables have no types, but each has one width, which any 32-bit use of it gives away.
fn by_width(body: &Body) -> Vec<Interval> {
    let mut intervals = vec![Interval::I64; body.var_count()];
    for stmt in body.stmts().filter(|stmt| matches!(stmt.op, Op::Int(_, Width::W32) | Op::Unary(UnaryOp::Widen))) {
        vars(&stmt.args).for_each(|var| intervals[var.index()] = Interval::I32);
    }
    // Integers of different widths are never compared.
    for block in &body.blocks {
        if let Exit::Branch(Test::Lt, [Atom::Var(a), Atom::Var(b)], _) = block.exit {
            let narrower = intervals[a.index()].intersect(intervals[b.index()]);
            (intervals[a.index()], intervals[b.index()]) = (narrower, narrower);
        }
    }
    intervals
}

/// A parameter to which each round adds a constant, without wrapping, moves only as those constants say.
fn trends(body: &Body) -> Vec<Trend> {
    let mut trends = vec![Trend::default(); body.var_count()];
    let mut steps: Vec<Option<(Var, i64)>> = vec![None; body.var_count()];
    for id in body.block_ids() {
        for stmt in &body.blocks[id].stmts {
            if let (Op::Int(IntOp::Add(overflow), _), &[Atom::Var(from), Atom::Const(k)]) = (stmt.op, &stmt.args[..])
                && overflow != Overflow::Wraps
            {
                steps[stmt.dst.index()] = Some((from, k as i64));
            }
        }
        if let Exit::Jump(head, args) = &body.blocks[id].exit
            && *head <= id
        {
            for (&param, &arg) in
                body.blocks[*head].params.iter().zip(args).filter(|(param, arg)| **arg != Atom::Var(**param))
            {
                let step = arg.var().and_then(|next| steps[next.index()]).filter(|&(from, _)| from == param);
                trends[param.index()].rises |= step.is_none_or(|(_, k)| k > 0);
                trends[param.index()].falls |= step.is_none_or(|(_, k)| k < 0);
            }
        }
    }
    trends
}

impl Analysis {
    fn sweep(&mut self, body: &mut Body) {
        self.passed = vec![None; body.var_count()];
        self.entries = vec![None; body.blocks.len()];
        self.facts = Facts::default();
        for id in body.block_ids() {
            self.enter(&body.blocks[id]);
            let mut path = self.entries[id.index()].unwrap_or_default();
            for stmt in &mut body.blocks[id].stmts {
                path = self.statement(stmt, path);
            }
            self.exit(body, id, path);
        }
        // Now the edges back to each loop's head have been seen too.
        for param in body.blocks.iter().filter(|block| block.is_loop).flat_map(|head| &head.params) {
            self.passed[param.index()].into_iter().for_each(|passed| self.prove(*param, passed));
        }
    }

    fn prove(&mut self, var: Var, interval: Interval) {
        self.intervals[var.index()] = interval.intersect(self.intervals[var.index()]);
    }

    fn interval(&self, atom: Atom, path: FactPath) -> Interval {
        match atom {
            Atom::Const(bits) => Interval::new((bits as i64).into(), (bits as i64).into()),
            Atom::Var(var) => self.facts.find(path, var).unwrap_or(self.intervals[var.index()]),
        }
    }

    /// The path on which `atom` is also known to be in `interval`.
    fn assume(&mut self, path: FactPath, atom: Atom, interval: Interval) -> FactPath {
        let known = self.interval(atom, path);
        match atom {
            Atom::Var(var) if !known.is_within(interval) => self.facts.extend(path, var, interval.intersect(known)),
            _ => path,
        }
    }

    fn enter(&mut self, block: &Block) {
        for &param in &block.params {
            let (Some(first), trend) = (self.passed[param.index()], self.trends[param.index()]) else { continue };
            let low = if trend.falls { Interval::I64.low } else { first.low };
            let high = if trend.rises { Interval::I64.high } else { first.high };
            self.prove(param, Interval::new(low, high));
        }
    }

    /// Gives the path after the statement.
    fn statement(&mut self, stmt: &mut Stmt, path: FactPath) -> FactPath {
        let result = match stmt.op {
            Op::Int(..) => self.integer(stmt, path),
            Op::Unary(UnaryOp::Widen | UnaryOp::WrapTo32) => wrapped(self.interval(stmt.args[0], path), Width::W32),
            Op::Length => LIST_LENGTHS,
            Op::StringLength => SIZES,
            Op::StringByte => Interval::new(0, u8::MAX.into()),
            Op::Get(Storage::Half) | Op::Item(Storage::Half) | Op::Unary(UnaryOp::FloatToI32) => Interval::I32,
            _ => Interval::I64,
        };
        self.prove(stmt.dst, result);
        match stmt.op {
            Op::Get(_) | Op::Set(_) | Op::StringByte => self.assume(path, stmt.args[1], INDICES),
            _ => path,
        }
    }

    /// Gives the interval of an integer operation's result, and removes its check if that fits.
    fn integer(&self, stmt: &mut Stmt, path: FactPath) -> Interval {
        let Op::Int(op, width) = &mut stmt.op else { return Interval::I64 };
        let [a, b] = [0, 1].map(|at| self.interval(stmt.args[at], path));
        let (exact, limits) = (exact_result(*op, *width, a, b), Interval::of(*width));
        match op {
            IntOp::Add(overflow) | IntOp::Sub(overflow) | IntOp::Mul(overflow) if exact.is_within(limits) => {
                (*overflow, stmt.loc) = (Overflow::Impossible, DebugLoc::NONE);
                exact
            }
            IntOp::Add(overflow) | IntOp::Sub(overflow) | IntOp::Mul(overflow) if *overflow != Overflow::Wraps => {
                exact.intersect(limits)
            }
            _ => wrapped(exact, *width),
        }
    }

    fn exit(&mut self, body: &Body, id: BlockId, path: FactPath) {
        match &body.blocks[id].exit {
            Exit::Branch(test, args, targets) => {
                for (target, holds) in targets.iter().zip([true, false]) {
                    let path = self.compare(*test, *args, holds, path);
                    self.reach(*target, path);
                }
            }
            Exit::Jump(target, args) => {
                for (param, &arg) in body.blocks[*target].params.iter().zip(args) {
                    let interval = self.interval(arg, path);
                    let passed = &mut self.passed[param.index()];
                    *passed = Some(passed.map_or(interval, |others| others.hull(interval)));
                }
                // What holds on the way into a loop is about values that no round changes.
                if *target > id {
                    self.reach(*target, path);
                }
            }
            other => other.targets().iter().for_each(|&target| self.reach(target, path)),
        }
    }

    fn reach(&mut self, block: BlockId, path: FactPath) {
        let entry = &mut self.entries[block.index()];
        *entry = Some(entry.map_or(path, |others| self.facts.common(others, path)));
    }

    /// The path on which a test is known to hold, or not to.
    fn compare(&mut self, test: Test, [a, b]: [Atom; 2], holds: bool, path: FactPath) -> FactPath {
        let (left, right) = (self.interval(a, path), self.interval(b, path));
        let (at_most, at_least) = (|high| Interval { high, ..Interval::I64 }, |low| Interval { low, ..Interval::I64 });
        let (left, right) = match (test, holds) {
            (Test::Lt, true) => (at_most(right.high - 1), at_least(left.low + 1)),
            (Test::Lt, false) => (at_least(right.low), at_most(left.high)),
            (Test::Eq, true) => (right, left),
            (Test::Eq, false) => (left.without(right), right.without(left)),
            (Test::FEq | Test::FLt | Test::FLe, _) => return path,
        };
        let path = self.assume(path, a, left);
        self.assume(path, b, right)
    }
}

/// Holds what is left of the values of `exact` once they are cut to a width.
fn wrapped(exact: Interval, width: Width) -> Interval {
    if exact.is_within(Interval::of(width)) { exact } else { Interval::of(width) }
}
