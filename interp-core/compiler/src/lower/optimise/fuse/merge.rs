//! Makes one loop of a producer and its consumer.
//!
//! The *state* is the parameters of the consumer's head, and it stands in for each version of the list. That head
//! stays behind as the block where the fused loop ends, so the code after it finds the values that it knew.
//!
//! A consumer that can stop in mid-round, as `find` does, also gives that block an *outcome*: a value that says where
//! to go, and holds what was found. If the producer must run on, the outcome is part of the state, and a push does
//! nothing once it is set.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::{
    bytecode::{
        Repr,
        value::{CellLayout, cell_tag, immediate_tag},
    },
    collections::HashMap,
};
use smallvec::smallvec;

use super::pairing::Pair;
use crate::lower::{
    budget::{self, WorkBudget},
    ir::{Atom, Atoms, Block, BlockId, Body, Ctor, Exit, IntOp, ListBuilder, Op, Overflow, Stmt, Test, Var, Width},
    sites::DebugLoc,
};

/// The outcome of a consumer that has not stopped.
const UNSTOPPED: u32 = immediate_tag(0);

/// Collects the changes of a sweep that concern the whole body.
pub struct Merger {
    /// For each block, what stands in its place if that has changed.
    replacements: Vec<Option<Vec<BlockId>>>,
    /// What holds the length of each list that is gone, or the value of a `Length` that is.
    lengths: HashMap<Atom, Atom>,
    renamed: HashMap<Atom, Atom>,
}

impl Merger {
    pub fn new(body: &Body) -> Self {
        Merger { replacements: vec![None; body.blocks.len()], lengths: HashMap::default(), renamed: HashMap::default() }
    }

    pub fn replace_lengths(&mut self, list: Var, length: Var) {
        self.lengths.insert(Atom::Var(list), Atom::Var(length));
    }

    pub fn merge(&mut self, body: &mut Body, builder: &ListBuilder, pair: &Pair, budget: &mut WorkBudget) {
        let (end, index) = (pair.consumer.blocks.head, pair.consumer.index);
        self.replace_lengths(builder.list, index);
        self.renamed.extend(pair.lengths.iter().map(|&length| (Atom::Var(length), Atom::Var(index))));
        guess_lengths(body, builder, pair);

        let consumer: Vec<Block> = pair.consumer_blocks.iter().map(|&id| body.blocks[id].clone()).collect();
        budget.spend(
            builder.pushes.len() * consumer.iter().map(|it| it.stmts.len()).sum::<usize>() * budget::STATEMENT / 4,
        );
        let mut found = pair.found.clone();
        ephapax_runtime::collections::sort_by_key(&mut found, |&var| body.is_counted(var));
        let counted = found.iter().filter(|&&var| body.is_counted(var)).count() as u16;
        let layout = CellLayout { slots: found.len() as u16, counted };
        let holder = Ctor { tag: cell_tag(1), repr: Repr::Cell(layout), only: false };
        let mut state: Vec<bool> = consumer[0].params.iter().map(|&param| body.is_counted(param)).collect();
        let carries_outcome = pair.drains && !pair.stops.is_empty();
        state.extend(carries_outcome.then_some(!found.is_empty()));

        let mut fused =
            FusedLoop { body, builder, pair, consumer, found, holder, state, carries_outcome, order: vec![] };
        fused.enter();
        fused.producer();
        fused.end();
        for id in pair.producer_blocks.iter().chain(&pair.consumer_blocks) {
            self.replacements[id.index()] = Some(Vec::new());
        }
        self.replacements[end.index()] = Some(fused.order);
    }

    /// Tells whether anything changed.
    pub fn finish(self, body: &mut Body) -> bool {
        if self.lengths.is_empty() {
            return false;
        }
        let placed = self.replacements.into_iter().zip(body.block_ids()).flat_map(|(new, id)| new.unwrap_or(vec![id]));
        body.reorder(&placed.collect::<Vec<_>>());
        for block in &mut body.blocks {
            for stmt in block.stmts.iter_mut().filter(|stmt| stmt.op == Op::Length) {
                if let Some(&length) = self.lengths.get(&stmt.args[0]) {
                    (stmt.op, stmt.args[0]) = (Op::Copy, length);
                }
            }
            if !self.renamed.is_empty() {
                block.atoms_mut().for_each(|atom| *atom = self.renamed.get(atom).copied().unwrap_or(*atom));
            }
        }
        true
    }
}

/// Before the fused loop, the list's length only sizes other lists. The room that it was given stands in for it.
fn guess_lengths(body: &mut Body, builder: &ListBuilder, pair: &Pair) {
    let made = &mut body.blocks[builder.made.0].stmts[builder.made.1];
    (made.op, made.args) = (Op::Copy, smallvec![Atom::UNIT]);
    for block in &mut body.blocks[builder.blocks.last.index() + 1..=pair.consumer.entry.index()] {
        for stmt in &mut block.stmts {
            if pair.lengths.contains(&stmt.dst) {
                (stmt.op, stmt.args[0]) = (Op::Copy, Atom::UNIT);
            }
            let lengths = stmt.args.iter_mut().filter(|arg| arg.var().is_some_and(|var| pair.lengths.contains(&var)));
            lengths.for_each(|length| *length = builder.capacity);
        }
    }
}

struct FusedLoop<'f> {
    body: &'f mut Body,
    builder: &'f ListBuilder,
    pair: &'f Pair,
    /// The consumer's blocks as they were, head first.
    consumer: Vec<Block>,
    /// What a stop hands on, in the order of the slots of `holder`.
    found: Vec<Var>,
    holder: Ctor,
    /// Whether each part of the state may hold a cell.
    state: Vec<bool>,
    carries_outcome: bool,
    order: Vec<BlockId>,
}

impl FusedLoop<'_> {
    fn new_state(&mut self, block: BlockId) -> Atoms {
        self.state.iter().map(|&counted| self.body.new_param(block, counted)).collect()
    }

    fn new_block(&mut self, exit: Exit) -> BlockId {
        let block = self.body.new_block();
        self.body.blocks[block].exit = exit;
        block
    }

    /// The way out of the fused loop, for a consumer that has not stopped in mid-round or has its outcome in `state`.
    fn leave(&self, mut state: Atoms) -> Exit {
        state.extend((!self.pair.stops.is_empty() && !self.carries_outcome).then_some(Atom::Const(UNSTOPPED.into())));
        Exit::Jump(self.pair.consumer.blocks.head, state)
    }

    /// Skips the producer where it stood, and starts it in place of the consumer.
    fn enter(&mut self) {
        let (head, skip) = (self.builder.blocks.head, Exit::Jump(self.pair.after_producer, Atoms::new()));
        let first = mem::replace(&mut self.body.blocks[self.builder.entry].exit, skip);
        let own = first.args().iter().zip(&self.body.blocks[head].params).filter(|(_, it)| **it != self.builder.list);
        let mut args: Atoms = own.map(|(&arg, _)| arg).collect();
        args.extend(self.body.blocks[self.pair.consumer.entry].exit.args().iter().copied());
        args.extend(self.carries_outcome.then_some(Atom::Const(UNSTOPPED.into())));
        self.body.blocks[self.pair.consumer.entry].exit = Exit::Jump(head, args);
    }

    fn producer(&mut self) {
        let mut states: HashMap<Atom, Atoms> =
            self.builder.versions.iter().map(|&it| (Atom::Var(it), smallvec![])).collect();
        for &id in &self.pair.producer_blocks {
            let params = &mut self.body.blocks[id].params;
            if let Some(at) = params.iter().position(|&param| states.contains_key(&Atom::Var(param))) {
                let version = params.remove(at);
                states.insert(Atom::Var(version), self.new_state(id));
            }
            let block = &mut self.body.blocks[id];
            let (stmts, mut exit, loc) = (mem::take(&mut block.stmts), mem::take(&mut block.exit), block.loc);
            let mut current = id;
            self.order.push(id);
            for stmt in stmts {
                if !states.contains_key(&Atom::Var(stmt.dst)) {
                    self.body.blocks[current].stmts.push(stmt);
                    continue;
                }
                let rest = self.body.new_block();
                states.insert(Atom::Var(stmt.dst), self.new_state(rest));
                self.round(current, &states[&stmt.args[0]], &stmt, rest);
                self.order.push(rest);
                current = rest;
            }
            if let Exit::Jump(_, args) = &mut exit
                && let Some(at) = args.iter().position(|arg| states.contains_key(arg))
            {
                let version = args.remove(at);
                args.extend(states[&version].iter().copied());
            }
            (self.body.blocks[current].exit, self.body.blocks[current].loc) = (exit, loc);
        }
        let last = self.new_block(self.leave(states[&Atom::Var(self.builder.list)].clone()));
        for &id in &self.order {
            let targets = self.body.blocks[id].exit.targets_mut().iter_mut();
            targets.filter(|target| **target == self.pair.after_producer).for_each(|target| *target = last);
        }
        self.order.push(last);
    }

    /// Ends `from` with a copy of the consumer's round for the item of a push, which goes on in `rest`.
    fn round(&mut self, mut from: BlockId, state: &Atoms, push: &Stmt, rest: BlockId) {
        let (pair, head) = (self.pair, self.pair.consumer.blocks.head);
        let mut values: HashMap<Atom, Atom> =
            self.consumer[0].params.iter().map(|&param| Atom::Var(param)).zip(state.iter().copied()).collect();
        let index = values[&Atom::Var(pair.consumer.index)];
        let skip = if pair.drains { Exit::Jump(rest, state.clone()) } else { self.leave(state.clone()) };
        let unstopped =
            state.last().filter(|_| self.carries_outcome).map(|&it| (Test::Eq, [it, Atom::Const(UNSTOPPED.into())]));
        let mut side_exits = Vec::new();
        for (test, args) in unstopped.into_iter().chain(pair.limits.iter().map(|&limit| (Test::Lt, [index, limit]))) {
            let targets = [self.body.new_block(), self.new_block(skip.clone())];
            self.body.blocks[from].exit = Exit::Branch(test, args, targets);
            self.order.push(targets[0]);
            side_exits.push(targets[1]);
            from = targets[0];
        }

        let mut copies = vec![from];
        copies.extend(self.consumer[1..].iter().map(|_| self.body.new_block()));
        self.order.extend(&copies[1..]);
        values.insert(Atom::Var(pair.item), push.args[1]);
        for (at, &id) in copies.iter().enumerate() {
            let mut copy = self.consumer[at].clone();
            copy.stmts.retain(|stmt| stmt.dst != pair.item);
            if at == 0 {
                (copy.params, copy.exit) = (Vec::new(), Exit::Jump(pair.consumer.round, Atoms::new()));
            }
            for var in copy.params.iter_mut().chain(copy.stmts.iter_mut().map(|stmt| &mut stmt.dst)) {
                let fresh = self.body.new_var(self.body.is_counted(*var));
                values.insert(Atom::Var(mem::replace(var, fresh)), Atom::Var(fresh));
            }
            copy.atoms_mut().for_each(|atom| *atom = values.get(atom).copied().unwrap_or(*atom));
            if !self.builder.is_bounded {
                check_steps(&mut copy, index, push.loc);
            }
            for target in copy.exit.targets_mut() {
                *target = match pair.consumer_blocks.binary_search(target) {
                    _ if *target == head => rest,
                    Ok(own) => copies[own],
                    Err(_) => *side_exits.push_mut(self.stop(*target, &values, state, rest, push.loc)),
                };
            }
            if let Exit::Jump(target, args) = &mut copy.exit {
                args.extend((*target == rest && self.carries_outcome).then_some(Atom::Const(UNSTOPPED.into())));
            }
            let block = &mut self.body.blocks[id];
            block.params.append(&mut copy.params);
            block.stmts.append(&mut copy.stmts);
            (block.exit, block.loc) = (copy.exit, copy.loc);
        }
        self.order.append(&mut side_exits);
    }

    fn tag_of(&self, stop: usize) -> u32 {
        if self.found.is_empty() { immediate_tag(stop as u32 + 1) } else { self.holder.tag }
    }

    /// A block that notes that the consumer has stopped on its way to `target`.
    fn stop(
        &mut self,
        target: BlockId,
        values: &HashMap<Atom, Atom>,
        state: &Atoms,
        rest: BlockId,
        loc: DebugLoc,
    ) -> BlockId {
        let block = self.body.new_block();
        let outcome = if self.found.is_empty() {
            Atom::Const(self.tag_of(self.pair.stops.partition_point(|&stop| stop < target)).into())
        } else {
            let found = self.found.iter().map(|&var| values[&Atom::Var(var)]).collect();
            Atom::Var(self.body.push(block, Op::New(self.holder), found, true, loc))
        };
        let args = state[..self.consumer[0].params.len()].iter().copied().chain([outcome]).collect();
        self.body.blocks[block].exit =
            Exit::Jump(if self.pair.drains { rest } else { self.pair.consumer.blocks.head }, args);
        block
    }

    /// Makes the consumer's head go where the consumer would have gone last.
    fn end(&mut self) {
        let (head, after) = (self.pair.consumer.blocks.head, self.pair.consumer.after);
        self.order.push(head);
        if self.pair.stops.is_empty() {
            self.body.blocks[head].exit = Exit::Jump(after, Atoms::new());
            return;
        }
        let value = self.body.new_param(head, !self.found.is_empty());
        let tags = [UNSTOPPED].into_iter().chain((0..self.pair.stops.len()).map(|stop| self.tag_of(stop))).collect();
        let targets = [after].into_iter().chain(self.pair.stops.iter().copied());
        let targets: Vec<BlockId> = targets.map(|target| self.new_block(Exit::Jump(target, Atoms::new()))).collect();
        for (&dst, slot) in self.found.iter().zip(0..) {
            let read = Stmt { dst, op: Op::Field(self.holder, slot), args: smallvec![value], loc: DebugLoc::NONE };
            self.body.blocks[targets[1]].stmts.push(read);
        }
        self.order.extend(&targets);
        self.body.blocks[head].exit = Exit::Switch { value, tags, variants: targets.len() as u32, targets };
    }
}

/// The index no longer counts the items of a list in memory, so only a check keeps it from overflowing.
fn check_steps(block: &mut Block, index: Atom, loc: DebugLoc) {
    for stmt in &mut block.stmts {
        if stmt.op == Op::Int(IntOp::Add(Overflow::Impossible), Width::W32) && stmt.args[..] == [index, Atom::int(1)] {
            (stmt.op, stmt.loc) = (Op::Int(IntOp::Add(Overflow::Traps), Width::W32), loc);
        }
    }
}
