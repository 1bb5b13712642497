//! Adds `Dup`, `Drop` and `Release`, walking each block backwards with the set of live variables.
//!
//! An operation that takes a variable gets its reference if this is the last use, and else a `Dup`. A variable whose
//! last use only reads it is dropped there, and one that a branch does not need is dropped on that edge. When a value
//! dies before a field that was read from it, `Release` frees the cell and lets the field keep its reference:
//!
//! ```text
//! name = Field(person, 0)
//! Release person, keeping slot 0
//! pair = New(name, name)        after one Dup of name
//! ```

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::bytecode::{Repr, value};
use smallvec::{SmallVec, smallvec};

use super::{
    lifetimes::{self, Lifetimes, RefClass},
    liveness::Liveness,
    takes,
};
use crate::lower::{
    budget::{self, WorkBudget},
    ir::{Atom, Atoms, Block, BlockId, Body, Convention, Exit, Func, Op, Stmt, Var, vars},
    sites::DebugLoc,
    sparse_set::SparseSet,
};

type Vars = SmallVec<[Var; 4]>;

struct CountInserter<'c, 'a> {
    lifetimes: Lifetimes,
    funcs: &'c [Func],
    budget: &'c mut WorkBudget<'a>,
    /// The result of every count, which nothing reads.
    nothing: Var,
    /// The counts for one point of the code, in the order in which they run.
    counts: Vec<Stmt>,
    /// Those for the later points of the block, in backward order, each with the index of the statement after it.
    placed: Vec<(usize, Stmt)>,
}

pub fn insert_counts(body: &mut Body, borrowed: &[bool], funcs: &[Func], budget: &mut WorkBudget) {
    let nothing = body.new_var(false);
    let lifetimes = Lifetimes::new(body, borrowed, budget);
    let mut liveness = Liveness::new(body, &lifetimes, budget);
    let mut inserter = CountInserter { lifetimes, funcs, budget, nothing, counts: Vec::new(), placed: Vec::new() };
    let mut edges_to = vec![0u32; body.blocks.len()];
    body.blocks.iter().for_each(|block| block.exit.targets().iter().for_each(|target| edges_to[target.index()] += 1));
    let original = body.blocks.len();
    // Blocks that hold the counts of one edge, each with the block that it leads to, and will stand before.
    let mut edge_blocks: Vec<(BlockId, BlockId)> = Vec::new();
    for id in body.block_ids().rev() {
        if inserter.budget.is_spent() {
            return;
        }
        let mut live = liveness.after(&body.blocks[id], inserter.budget);
        let targets: SmallVec<[BlockId; 2]> = SmallVec::from_slice(body.blocks[id].exit.targets());
        let mut exit = mem::take(&mut body.blocks[id].exit);
        if let Exit::Branch(..) | Exit::Switch { .. } = exit {
            inserter.read(exit.args().iter().copied(), &mut live);
            for (edge, &target) in targets.iter().enumerate() {
                inserter.cross_edge(&exit, edge, &live, liveness.at(target));
                if inserter.counts.is_empty() {
                    continue;
                }
                if edges_to[target.index()] == 1 {
                    body.blocks[target].stmts.splice(0..0, inserter.counts.drain(..));
                } else {
                    let (stmts, onwards) = (mem::take(&mut inserter.counts), Exit::Jump(target, Atoms::new()));
                    exit.targets_mut()[edge] = BlockId::new(body.blocks.len());
                    edge_blocks.push((target, BlockId::new(body.blocks.len())));
                    body.blocks.push(Block { stmts, exit: onwards, ..Block::default() });
                }
            }
        } else {
            inserter.leave(&mut exit, body, &mut live);
        }
        body.blocks[id].exit = exit;
        inserter.block(&mut body.blocks[id], &mut live);
        liveness.pass(id, live, &targets);
    }
    if !edge_blocks.is_empty() {
        edge_blocks.extend((0..original).map(BlockId::new).map(|id| (id, id)));
        ephapax_runtime::collections::sort_by_key(&mut edge_blocks, |&(target, _)| target);
        body.reorder(&edge_blocks.iter().map(|&(_, id)| id).collect::<Vec<_>>());
    }
}

impl CountInserter<'_, '_> {
    fn count(&mut self, op: Op, var: Var) {
        self.budget.spend(budget::STATEMENT);
        self.counts.push(Stmt { dst: self.nothing, op, args: smallvec![Atom::Var(var)], loc: DebugLoc::NONE });
    }

    /// Makes the tracked variables among `atoms` live, and gives those that were not: this is their last use.
    fn read(&self, atoms: impl Iterator<Item = Atom>, live: &mut SparseSet) -> Vars {
        let mut dying = Vars::new();
        for var in atoms.filter_map(Atom::var) {
            if self.lifetimes.is_tracked(var) && live.insert(var.0) {
                dying.push(var);
            }
        }
        dying
    }

    /// Whether a variable holds a reference of its own, where `live` are alive.
    fn owns(&self, var: Var, live: &SparseSet) -> bool {
        self.lifetimes.owners(var).all(|owner| !live.contains(owner.0))
    }

    /// The parts of `owner` that outlive it, and so need references of their own: those that are live and not dying.
    fn survivors(&mut self, owner: Var, live: &SparseSet, is_dying: &impl Fn(Var) -> bool) -> Vars {
        let survives = |var: Var| live.contains(var.0) && !is_dying(var);
        let (lifetimes, parts) = (&self.lifetimes, self.lifetimes[owner].all_parts as usize);
        if parts == 0 {
            return Vars::new();
        }
        // A value that is matched against thousands of constructors has few live parts among very many.
        if live.iter().nth(parts / 4).is_none() {
            self.budget.spend(live.words());
            let is_survivor =
                |&var: &Var| lifetimes.owners(var).find(|&above| above == owner || survives(above)) == Some(owner);
            return live.iter().map(Var).filter(|&var| !is_dying(var)).filter(is_survivor).collect();
        }
        self.budget.spend(parts);
        let (mut survivors, mut owners): (Vars, Vars) = (smallvec![], smallvec![owner]);
        while let Some(owner) = owners.pop() {
            lifetimes
                .parts(owner)
                .for_each(|part| if survives(part) { survivors.push(part) } else { owners.push(part) });
        }
        survivors
    }

    /// Gives up a variable's reference.
    fn release(&mut self, var: Var, live: &SparseSet, is_dying: &impl Fn(Var) -> bool) {
        let mut ending = Some(Op::Drop);
        for survivor in self.survivors(var, live, is_dying) {
            let lifetime = self.lifetimes[survivor];
            match (lifetime.field.filter(|_| lifetime.owner == Some(var)), ending) {
                // It is the same cell, so the reference just passes on.
                (Some((ctor, _)), Some(Op::Drop)) if ctor.repr == Repr::Retagged => ending = None,
                (Some((ctor, slot)), Some(op)) if let Some(release) = release_keeping(op, ctor.repr, slot) => {
                    ending = Some(release)
                }
                _ => self.count(Op::Dup, survivor),
            }
        }
        ending.into_iter().for_each(|op| self.count(op, var));
    }

    /// Releases the variables that die here. `live` still has them.
    fn release_all(&mut self, dying: &[Var], live: &SparseSet) {
        if dying.is_empty() {
            return;
        }
        let is_dying = lookup(dying);
        for &var in dying {
            if self.owns(var, live) {
                self.release(var, live, &is_dying);
            }
        }
    }

    /// Finds a reference for each of `taken`, by moving it at its last use and else by `Dup`.
    fn transfer(&mut self, taken: impl Iterator<Item = Atom> + Clone, live: &mut SparseSet) {
        let dying = self.read(taken.clone(), live);
        let is_dying = lookup(&dying);
        // `dying` is in the order of first mention.
        let mut unmoved = dying.iter().peekable();
        for var in taken.filter_map(Atom::var) {
            if unmoved.next_if_eq(&&var).is_some() && self.owns(var, live) {
                let survivors = self.survivors(var, live, &is_dying);
                survivors.into_iter().for_each(|survivor| self.count(Op::Dup, survivor));
            } else if self.lifetimes[var].class != RefClass::Plain {
                self.count(Op::Dup, var);
            }
        }
    }

    fn cross_edge(&mut self, exit: &Exit, edge: usize, before: &SparseSet, after: &SparseSet) {
        let immediate = match exit {
            Exit::Switch { value, tags, .. } if tags.get(edge).is_some_and(|&tag| value::is_immediate(tag.into())) => {
                value.var()
            }
            _ => None,
        };
        self.budget.spend(before.words() / 2);
        for var in before.difference(after).map(Var) {
            self.budget.spend(1);
            if Some(var) != immediate && self.owns(var, before) {
                self.release(var, after, &|_| false);
            }
        }
    }

    /// Counts for an exit that passes values on.
    fn leave(&mut self, exit: &mut Exit, body: &Body, live: &mut SparseSet) {
        if vars(exit.args()).all(|var| self.lifetimes[var].class == RefClass::Plain) {
            return;
        }
        let taken: Atoms = match exit {
            Exit::Jump(target, args) => {
                let params = &body.blocks[*target].params;
                let taken =
                    args.iter().zip(params).filter(|&(_, &param)| self.lifetimes[param].class != RefClass::Borrowed);
                taken.map(|(&arg, _)| arg).collect()
            }
            Exit::TailCall(op, args) => {
                let lasts =
                    |at: usize| takes(*op, at, self.funcs) || self.lifetimes.class(args[at]) != RefClass::Tracked;
                if let (Op::Call(callee, _), false) = (*op, (0..args.len()).all(lasts)) {
                    *op = Op::Call(callee, Convention::Owning);
                }
                (0..args.len()).filter(|&at| takes(*op, at, self.funcs)).map(|at| args[at]).collect()
            }
            _ => exit.args().into(),
        };
        self.transfer(taken.iter().copied(), live);
    }

    /// Counts for a block's statements and parameters. The counts for its exit are waiting in `self.counts`.
    fn block(&mut self, block: &mut Block, live: &mut SparseSet) {
        self.place(block.stmts.len());
        for (position, stmt) in block.stmts.iter().enumerate().rev() {
            let funcs = self.funcs;
            let args = |taken: bool| (0..stmt.args.len()).filter(move |&at| takes(stmt.op, at, funcs) == taken);
            if self.lifetimes.is_tracked(stmt.dst) {
                match (lifetimes::lends(stmt.op), live.contains(stmt.dst.0)) {
                    (true, true) if self.lifetimes[stmt.dst].owner.is_none() => self.count(Op::Dup, stmt.dst),
                    (false, false) => self.count(Op::Drop, stmt.dst),
                    _ => {}
                }
            }
            if vars(&stmt.args).all(|var| self.lifetimes[var].class == RefClass::Plain) {
                live.remove(stmt.dst.0);
                self.place(position + 1);
                continue;
            }
            let dying = self.read(args(false).map(|at| stmt.args[at]), live);
            self.release_all(&dying, live);
            live.remove(stmt.dst.0);
            self.place(position + 1);
            self.transfer(args(true).map(|at| stmt.args[at]), live);
            self.place(position);
        }
        for &param in &block.params {
            if self.lifetimes.is_tracked(param) && !live.remove(param.0) {
                self.count(Op::Drop, param);
            }
        }
        self.place(0);
        self.placed.reverse();
        block.insert_all(mem::take(&mut self.placed));
    }

    /// Puts the waiting counts before the statement at `position`.
    fn place(&mut self, position: usize) {
        while let Some(count) = self.counts.pop() {
            self.placed.push((position, count));
        }
    }
}

/// A test for membership that stays quick when an operation has very many arguments.
fn lookup(members: &[Var]) -> impl Fn(Var) -> bool + use<> {
    let mut sorted = Vars::from_slice(members);
    ephapax_runtime::collections::sort_by(&mut sorted, Ord::cmp);
    move |var| sorted.binary_search(&var).is_ok()
}

/// `ending` as a `Release` that also keeps a slot, if it can be one.
fn release_keeping(ending: Op, repr: Repr, slot: u16) -> Option<Op> {
    let Repr::Cell(layout) = repr else { return None };
    let kept = match ending {
        Op::Drop => 0,
        Op::Release(same, kept) if same == layout => kept,
        _ => return None,
    };
    let bit = 1u32.checked_shl(u32::from(slot.checked_sub(layout.slots - layout.counted)?))?;
    (kept & bit == 0).then_some(Op::Release(layout, kept | bit))
}
