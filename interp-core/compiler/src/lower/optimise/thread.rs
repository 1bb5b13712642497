//! Jump threading: lets a jump skip a block that would only look at what it passes. That block may test the `Bool` or
//! the `Option` that an inlined function gave, return, or jump again.
//!
//! ```text
//! b1: Jump b3(true)                         b1: Branch true to yes, else no
//! b2: Jump b3(c)                     =>     b2: Branch c to yes, else no
//! b3(t): Branch t to yes, else no
//! ```
//!
//! Simplifying then turns the branch of `b1` into a jump.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::bytecode::value;
use smallvec::{SmallVec, smallvec};

use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Atoms, BlockId, Body, Exit, Op, Var, vars},
};

/// The most operands and targets of an exit that is copied.
const SMALL_EXIT: usize = 12;
/// The most statements that are copied with it, in all, where that ends a round of a loop.
const COPIED_STATEMENTS: usize = 8;

struct Threader<'t> {
    body: &'t mut Body,
    uses: Vec<u32>,
    /// For each block, the sources of its edges. Some may have been redirected since.
    sources: Vec<SmallVec<[BlockId; 2]>>,
    tags: Vec<Option<u32>>,
}

/// Tells whether anything changed.
pub fn thread(body: &mut Body, budget: &mut WorkBudget) -> bool {
    let mut tags = vec![None; body.var_count()];
    for stmt in body.stmts() {
        if let Op::New(ctor) = stmt.op {
            tags[stmt.dst.index()] = Some(ctor.tag);
        }
    }
    let mut threader = Threader { uses: body.use_counts(), sources: body.predecessors(), tags, body };
    let mut changed = false;
    for id in threader.body.block_ids().skip(1) {
        let block = &threader.body.blocks[id];
        if block.params.is_empty() || block.is_loop || budget.is_spent() {
            continue;
        }
        let mut jumpers = threader.sources[id.index()].clone();
        jumpers.retain(|source| matches!(threader.body.blocks[*source].exit, Exit::Jump(target, _) if target == id));
        budget.spend(jumpers.len() * (block.params.len() + block.exit.targets().len() + SMALL_EXIT));
        if block.stmts.is_empty() {
            changed |= threader.copy_exit(id, &jumpers) || threader.split_switch(id, &jumpers).is_some();
        } else if matches!(block.exit, Exit::Jump(head, _) if head <= id)
            && block.stmts.len() * jumpers.len() <= COPIED_STATEMENTS
            && block.params.len() + block.exit.args().len() <= 2 * SMALL_EXIT
        {
            // No later block can use what this one defines.
            threader.copy_block(id, &jumpers);
            changed = true;
        }
    }
    changed
}

impl Threader<'_> {
    /// Gives each jumper the block's exit, if nothing else needs the block's parameters.
    fn copy_exit(&mut self, id: BlockId, jumpers: &[BlockId]) -> bool {
        let block = &self.body.blocks[id];
        let uses_in_exit = |param| vars(block.exit.args()).filter(|&var| var == param).count() as u32;
        // A loop keeps its one way in.
        let enters_loop =
            matches!(block.exit, Exit::Jump(target, _) if target > id && self.body.blocks[target].is_loop);
        if block.exit.args().len() + block.exit.targets().len() > SMALL_EXIT
            || enters_loop
            || block.params.iter().any(|&param| self.uses[param.index()] != uses_in_exit(param))
        {
            return false;
        }
        self.copy_block(id, jumpers);
        true
    }

    /// Replaces each jump to a block by a copy of it.
    fn copy_block(&mut self, id: BlockId, jumpers: &[BlockId]) {
        let block = mem::take(&mut self.body.blocks[id]);
        for &jumper in jumpers {
            let passed = mem::take(&mut self.body.blocks[jumper].exit);
            let mut copy = block.clone();
            let mut renamed: Vec<(Var, Atom)> =
                block.params.iter().copied().zip(passed.args().iter().copied()).collect();
            for stmt in &mut copy.stmts {
                let fresh = self.body.new_var(self.body.is_counted(stmt.dst));
                self.uses.push(0);
                renamed.push((mem::replace(&mut stmt.dst, fresh), Atom::Var(fresh)));
            }
            for atom in copy.atoms_mut() {
                *atom = renamed.iter().find(|(old, _)| *atom == Atom::Var(*old)).map_or(*atom, |&(_, new)| new);
                atom.var().into_iter().for_each(|var| self.uses[var.index()] += 1);
            }
            vars(passed.args()).for_each(|var| self.uses[var.index()] -= 1);
            copy.exit.targets().iter().for_each(|target| self.sources[target.index()].push(jumper));
            let source = &mut self.body.blocks[jumper];
            source.stmts.append(&mut copy.stmts);
            (source.exit, source.loc) = (copy.exit, copy.loc);
        }
        block.atoms().filter_map(Atom::var).for_each(|var| self.uses[var.index()] -= 1);
    }

    /// Sends each jumper straight to its case of a switch, if all pass known constructors and only the cases use them.
    fn split_switch(&mut self, id: BlockId, jumpers: &[BlockId]) -> Option<()> {
        let block = &self.body.blocks[id];
        let (&[param], Exit::Switch { value, targets, .. }) = (&block.params[..], &block.exit) else { return None };
        let subject = Atom::Var(param);
        let redirected = jumpers.iter().map(|&jumper| {
            let passed = self.body.blocks[jumper].exit.args()[0];
            let tag = match passed {
                Atom::Const(bits) => value::tag(bits),
                Atom::Var(var) => (*self.tags.get(var.index())?)?,
            };
            Some((jumper, passed, block.exit.switch_target(tag)?))
        });
        let redirected: Vec<(BlockId, Atom, BlockId)> = redirected.collect::<Option<_>>()?;
        let own_cases = targets.iter().filter(|case| self.sources[case.index()].len() == 1);
        let users = own_cases
            .map(|&case| (case, self.body.blocks[case].atoms().filter(|&atom| atom == subject).count() as u32));
        let users: Vec<(BlockId, u32)> = users.filter(|&(_, uses)| uses > 0).collect();
        if *value != subject || self.uses[param.index()] != 1 + users.iter().map(|&(_, uses)| uses).sum::<u32>() {
            return None;
        }

        self.body.blocks[id].exit = Exit::Unreachable;
        for (case, uses) in users {
            let own = self.body.new_param(case, self.body.is_counted(param));
            self.uses.push(uses);
            self.body.blocks[case].atoms_mut().filter(|atom| **atom == subject).for_each(|atom| *atom = own);
        }
        for (jumper, passed, case) in redirected {
            let args: Atoms = if self.body.blocks[case].params.is_empty() { smallvec![] } else { smallvec![passed] };
            if let (Some(var), true) = (passed.var(), args.is_empty()) {
                self.uses[var.index()] -= 1;
            }
            self.body.blocks[jumper].exit = Exit::Jump(case, args);
            self.sources[case.index()].push(jumper);
        }
        Some(())
    }
}
