//! Register allocation, by a linear scan over live intervals.
//!
//! Blocks, statements and exits are numbered in order, and a variable holds its register from its definition to its
//! last use. A frame has as many registers as it needs, so nothing is spilled.
//!
//! A value that only goes to a call or to another block is computed where it is wanted, so most need no move. A call's
//! *window* is the callee's link slot and the arguments after it. In `n + sum(n - 1)`, with `n` in `r0`, the window
//! starts at `r1`, and `n - 1` is computed straight into `r2`.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

use crate::lower::ir::{Atom, Block, Body, Exit, Loop, Op, Var, vars};

pub struct RegisterMap {
    vars: Vec<LiveInterval>,
    /// The size of the frame.
    pub count: u32,
}

#[derive(Clone, Copy, Default)]
struct LiveInterval {
    start: u32,
    end: u32,
    hint: RegisterHint,
    register: Option<u32>,
    /// For the result of a call, the register that is the callee's link slot.
    link: u32,
    /// Another variable whose interval ends at the same position.
    next_ending: Option<Var>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum RegisterHint {
    #[default]
    Own,
    /// Its own register, and this one if it is free.
    Prefers(u32),
    /// The register of the block parameter that it is passed to.
    Param(Var),
    /// An argument's register, in the window of the call that defines this variable.
    Argument(Var, u32),
}

impl RegisterMap {
    pub fn of(&self, var: Var) -> u32 {
        let interval = &self.vars[var.index()];
        match interval.hint {
            RegisterHint::Param(param) => self.of(param),
            RegisterHint::Argument(call, index) => self.link(call) + 1 + index,
            RegisterHint::Own | RegisterHint::Prefers(_) => interval.register.unwrap_or(0),
        }
    }

    pub fn link(&self, call: Var) -> u32 {
        self.vars[call.index()].link
    }
}

pub fn allocate(body: &Body, loops: &[Option<Loop>]) -> RegisterMap {
    let mut starts = vec![0];
    starts.extend(body.blocks.iter().scan(0, |position, block| {
        *position += block.stmts.len() as u32 + 2;
        Some(*position)
    }));
    let mut vars = intervals(body, loops, &starts);
    choose_hints(body, &starts, &mut vars);
    let positions = starts[body.blocks.len()] as usize;
    let mut scan = LinearScan { vars, ending: vec![None; positions], ..LinearScan::default() };
    body.blocks.iter().zip(starts).for_each(|(block, start)| scan.block(body, block, start));
    RegisterMap { count: scan.frame.max(scan.used.len() as u32), vars: scan.vars }
}

fn intervals(body: &Body, loops: &[Option<Loop>], starts: &[u32]) -> Vec<LiveInterval> {
    let mut intervals = vec![LiveInterval::default(); body.var_count()];
    // The first and last positions of the loops around the current block, outermost first.
    let mut around: Vec<(u32, u32)> = Vec::new();
    for (id, block) in body.blocks.iter().enumerate() {
        let start = starts[id];
        around.retain(|&(_, last)| last > start);
        let own_loop = loops[id].filter(|_| block.is_loop).map(|own| (start, starts[own.last.index() + 1] - 1));
        around.extend(own_loop);
        for param in &block.params {
            intervals[param.index()] =
                LiveInterval { start, end: own_loop.map_or(start, |(_, last)| last), ..LiveInterval::default() };
        }
        let reads = block.stmts.iter().map(|stmt| (&stmt.args[..], Some(stmt.dst))).chain([(block.exit.args(), None)]);
        for ((args, dst), position) in reads.zip(start + 1..) {
            for var in vars(args) {
                let interval = &mut intervals[var.index()];
                // A value from before a loop is needed again in its next round.
                let repeats = around.iter().find(|&&(first, _)| first > interval.start);
                interval.end = interval.end.max(repeats.map_or(position, |&(_, last)| last));
            }
            if let Some(dst) = dst {
                intervals[dst.index()] = LiveInterval { start: position, end: position, ..LiveInterval::default() };
            }
        }
    }
    intervals
}

fn choose_hints(body: &Body, starts: &[u32], intervals: &mut [LiveInterval]) {
    let mut last_read = vec![0; body.var_count()];
    for (block, &start) in body.blocks.iter().zip(starts) {
        // A value can be computed in its final place if it starts from `since` on, and ends at `position`.
        let coalesce = |intervals: &mut [LiveInterval], arg: Atom, since: u32, position: u32, hint: RegisterHint| {
            if let Some(interval) = arg.var().map(|var| &mut intervals[var.index()])
                && interval.start >= since
                && interval.end == position
                && interval.hint == RegisterHint::Own
            {
                interval.hint = hint;
            }
        };
        // A call overwrites the window of any other.
        let mut last_call = start + 1;
        for (stmt, position) in block.stmts.iter().zip(start + 1..) {
            vars(&stmt.args).for_each(|var| last_read[var.index()] = position);
            if stmt.op.is_call() {
                for (&arg, index) in stmt.args.iter().zip(0..) {
                    coalesce(intervals, arg, last_call, position, RegisterHint::Argument(stmt.dst, index));
                }
                last_call = position;
            }
        }
        let position = start + 1 + block.stmts.len() as u32;
        vars(block.exit.args()).for_each(|var| last_read[var.index()] = position);
        for (&arg, index) in block.exit.args().iter().zip(0..) {
            match block.exit {
                Exit::Jump(target, _) => {
                    let param = body.blocks[target].params[index as usize];
                    coalesce(
                        intervals,
                        arg,
                        last_read[param.index()].max(start + 1),
                        position,
                        RegisterHint::Param(param),
                    );
                }
                Exit::TailCall(..) => coalesce(intervals, arg, start + 1, position, RegisterHint::Prefers(index)),
                _ => {}
            }
        }
    }
}

#[derive(Default)]
struct LinearScan {
    vars: Vec<LiveInterval>,
    /// For each position, one of the variables that are last needed there.
    ending: Vec<Option<Var>>,
    used: Vec<bool>,
    /// May also list registers that were taken since.
    free: BinaryHeap<Reverse<u32>>,
    /// One more than the highest register in use.
    top: u32,
    /// The registers that windows need.
    frame: u32,
}

impl LinearScan {
    fn block(&mut self, body: &Body, block: &Block, start: u32) {
        block.params.iter().for_each(|&param| self.assign(param, None));
        // The lowest register that the next call's window can start at.
        let (mut window, mut is_open) = (self.expire(start), false);
        for (stmt, position) in block.stmts.iter().zip(start + 1..) {
            if stmt.op.is_call() {
                self.vars[stmt.dst.index()].link = window;
                self.frame = self.frame.max(window + 1 + stmt.args.len() as u32);
                is_open = false;
            }
            self.release(position);
            match self.vars[stmt.dst.index()].hint {
                _ if matches!(stmt.op, Op::Dup | Op::Drop | Op::Release(..) | Op::Put(_) | Op::Mark { .. }) => {}
                RegisterHint::Own => self.assign(stmt.dst, None),
                RegisterHint::Prefers(register) => self.assign(stmt.dst, Some(register)),
                RegisterHint::Param(param) => self.assign(param, None),
                RegisterHint::Argument(..) if is_open => {}
                RegisterHint::Argument(..) => (window, is_open) = (0, true),
            }
            // A result that nothing reads is still written, so its register counts.
            let top = self.lower_top();
            window = if is_open { window.max(top) } else { top };
            self.release(position);
        }
        let position = start + 1 + block.stmts.len() as u32;
        self.release(position);
        match &block.exit {
            Exit::Jump(target, args) => {
                let params = &body.blocks[*target].params;
                for (arg, &param) in args.iter().zip(params) {
                    let held = arg.var().and_then(|var| self.vars[var.index()].register);
                    if held.is_some_and(|register| !self.used[register as usize]) {
                        self.assign(param, held);
                    }
                }
                params.iter().for_each(|&param| self.assign(param, None));
            }
            Exit::TailCall(_, args) => self.frame = self.frame.max(args.len() as u32),
            _ => {}
        }
    }

    fn assign(&mut self, var: Var, preferred: Option<u32>) {
        if self.vars[var.index()].register.is_some() {
            return;
        }
        let is_free = |used: &[bool], register: u32| used.get(register as usize) == Some(&false);
        let register = preferred.filter(|&register| is_free(&self.used, register)).unwrap_or_else(|| {
            let mut listed = core::iter::from_fn(|| self.free.pop()).map(|Reverse(register)| register);
            listed.find(|&register| is_free(&self.used, register)).unwrap_or(self.used.len() as u32)
        });
        self.used.resize(self.used.len().max(register as usize + 1), false);
        self.used[register as usize] = true;
        self.top = self.top.max(register + 1);
        let interval = &mut self.vars[var.index()];
        interval.register = Some(register);
        interval.next_ending = self.ending[interval.end as usize].replace(var);
    }

    /// Frees the registers that are last needed at a position.
    fn release(&mut self, position: u32) {
        let mut next = self.ending[position as usize].take();
        while let Some(interval) = next.map(|var| self.vars[var.index()]) {
            let register = interval.register.unwrap_or(0);
            self.used[register as usize] = false;
            self.free.push(Reverse(register));
            next = interval.next_ending;
        }
    }

    fn expire(&mut self, position: u32) -> u32 {
        self.release(position);
        self.lower_top()
    }

    fn lower_top(&mut self) -> u32 {
        while self.top > 0 && !self.used[self.top as usize - 1] {
            self.top -= 1;
        }
        self.top
    }
}
