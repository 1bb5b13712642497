//! Lays out blocks, and emits the exits that join them.
//!
//! A jump to the next block is left out, and a branch is inverted where that lets it fall through. Loops are rotated:
//! `head: if i >= n goto done; body; goto head` ends in a copy of the test, `if i < n goto body`, which saves an
//! instruction in each round. A backward branch also carries the fuel that a round costs.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::{Instr, Table, Target};

use super::{Emitter, UNLINKED, WORDS_PER_FUEL, cases::find_cases, constants::small};
use crate::lower::ir::{Atom, Block, BlockId, Exit, Op, Test};

/// The most statements that are copied to save a jump.
const COPIED_STATEMENTS: usize = 3;
const UNRESOLVED: Target = Target { distance: 0, cost: 0 };

#[derive(Clone, Copy)]
enum Condition {
    Test(Test, [Atom; 2]),
    Tag(Atom, u32),
}

/// An exit with two ways out: its condition, and where it goes if that holds and if not.
fn two_way(exit: &Exit) -> Option<(Condition, [BlockId; 2])> {
    match exit {
        Exit::Branch(test, args, targets) => Some((Condition::Test(*test, *args), *targets)),
        Exit::Switch { value, tags, targets, .. } => {
            Some((Condition::Tag(*value, *tags.first()?), targets[..].try_into().ok()?))
        }
        _ => None,
    }
}

fn is_short(block: &Block) -> bool {
    block.stmts.len() <= COPIED_STATEMENTS && block.stmts.iter().all(|stmt| !stmt.op.is_call())
}

impl Emitter<'_, '_> {
    pub(super) fn blocks(&mut self) {
        let body = self.body;
        self.shortcuts = body.block_ids().collect();
        for id in (1..body.blocks.len()).rev().map(BlockId::new) {
            let block = &body.blocks[id];
            if let Exit::Jump(target, args) = &block.exit
                && *target > id
                && block.stmts.is_empty()
                && !block.is_loop
                && args
                    .iter()
                    .zip(&body.blocks[*target].params)
                    .all(|(&arg, &param)| self.is_in(arg, self.registers.of(param)))
            {
                self.shortcuts[id.index()] = self.shortcuts[target.index()];
            }
        }
        let replaced;
        (self.cases, replaced) = find_cases(body);
        let is_emitted = |id: &BlockId| self.shortcuts[id.index()] == *id && !replaced[id.index()];
        let order: Vec<BlockId> = body.block_ids().filter(is_emitted).collect();
        for (at, &id) in order.iter().enumerate() {
            self.starts[id.index()] = Some(self.here() as u32);
            if let Some(inner) = self.loops[id.index()].filter(|inner| inner.head == id || inner.head == order[at - 1])
            {
                // Running out of fuel is noticed where a backward branch lands.
                self.locate(body.blocks[inner.last].loc);
            }
            body.blocks[id].stmts.iter().for_each(|stmt| self.statement(stmt));
            self.exit(id, order.get(at + 1).copied());
        }
        for (word, end, target) in self.forward.drain(..) {
            self.cx.image.code[word] = (self.starts[target.index()].unwrap_or_default() - end as u32) * 4;
        }
    }

    /// `next` is the block that follows in the code.
    fn exit(&mut self, id: BlockId, next: Option<BlockId>) {
        let block = &self.body.blocks[id];
        self.locate(block.loc);
        if let Some(cases) = self.cases.get(&id) {
            let (a, low, rows, otherwise) = (self.reg(cases.value), cases.low, cases.rows.clone(), cases.otherwise);
            self.add_table(Instr::Cases { a, low, table: Table(&vec![0; rows.len()]) }, &rows);
            return self.go_to(otherwise, next);
        }
        if let Some((condition, targets)) = two_way(&block.exit) {
            return self.branch(condition, targets, next);
        }
        match &block.exit {
            Exit::Jump(target, args) => {
                let registers: Vec<u32> =
                    self.body.blocks[*target].params.iter().map(|&p| self.registers.of(p)).collect();
                self.load_all(&registers, args);
                if *target <= id { self.repeat(*target, next) } else { self.go_to(*target, next) }
            }
            Exit::Switch { value, tags, targets, variants } => {
                self.switch(*value, tags, targets, *variants as usize, next)
            }
            Exit::Return(value) => self.add(Instr::Return { a: self.reg(*value) }),
            Exit::TailCall(op, args) => {
                self.load_all(&(0..args.len() as u32).collect::<Vec<_>>(), args);
                match *op {
                    Op::Call(func, convention) => {
                        self.add_linked(Instr::TailCall { callee: UNLINKED }, &[(func, convention)])
                    }
                    _ => self.add(Instr::TailCallClosure { count: args.len() as u32 - 1 }),
                }
            }
            Exit::Branch(..) | Exit::Unreachable => self.add(Instr::Unreachable {}),
        }
    }

    fn go_to(&mut self, target: BlockId, next: Option<BlockId>) {
        let target = self.shortcuts[target.index()];
        let block = &self.body.blocks[target];
        if Some(target) == next {
            return;
        }
        if matches!(block.exit, Exit::Return(_)) && is_short(block) {
            block.stmts.iter().for_each(|stmt| self.statement(stmt));
            return self.exit(target, next);
        }
        self.add_branch(target, Instr::Jump { to: UNRESOLVED });
    }

    /// Goes round a loop. If its head only decides whether to leave, a copy of that test stands in for the jump.
    fn repeat(&mut self, head: BlockId, next: Option<BlockId>) {
        let block = &self.body.blocks[head];
        if let (Some((condition, targets)), Some(own), true) =
            (two_way(&block.exit), self.loops[head.index()], is_short(block))
            && !self.cases.contains_key(&head)
            && targets.iter().filter(|&&target| own.contains(target)).count() == 1
        {
            block.stmts.iter().for_each(|stmt| self.statement(stmt));
            let stays = own.contains(targets[0]);
            self.branch_if(condition, stays, targets[usize::from(!stays)]);
            return self.go_to(targets[usize::from(stays)], next);
        }
        self.add_branch(head, Instr::Jump { to: UNRESOLVED });
    }

    fn branch(&mut self, condition: Condition, [yes, no]: [BlockId; 2], next: Option<BlockId>) {
        if Some(self.shortcuts[yes.index()]) == next {
            self.branch_if(condition, false, no);
        } else {
            self.branch_if(condition, true, yes);
            self.go_to(no, next);
        }
    }

    /// Branches if the condition's truth is `expected`.
    fn branch_if(&mut self, condition: Condition, expected: bool, target: BlockId) {
        let to = UNRESOLVED;
        let instr = match (condition, expected) {
            (Condition::Tag(value, tag), true) => Instr::IfTag { a: self.reg(value), tag, to },
            (Condition::Tag(value, tag), false) => Instr::UnlessTag { a: self.reg(value), tag, to },
            (Condition::Test(test, [a, b]), _) => match (test, small(a), small(b), expected) {
                (Test::Eq, _, Some(k), true) => Instr::IfEqK { a: self.reg(a), k, to },
                (Test::Eq, _, Some(k), false) => Instr::IfNeK { a: self.reg(a), k, to },
                (Test::Lt, _, Some(k), true) => Instr::IfLtK { a: self.reg(a), k, to },
                (Test::Lt, _, Some(k), false) => Instr::IfGeK { a: self.reg(a), k, to },
                (Test::Lt, Some(k), _, true) => Instr::IfGeK { a: self.reg(b), k: k + 1, to },
                (Test::Lt, Some(k), _, false) => Instr::IfLtK { a: self.reg(b), k: k + 1, to },
                _ => {
                    let (a, b) = (self.reg(a), self.reg(b));
                    match (test, expected) {
                        (Test::Eq, true) => Instr::IfEq { a, b, to },
                        (Test::Eq, false) => Instr::IfNe { a, b, to },
                        (Test::Lt, true) => Instr::IfLt { a, b, to },
                        (Test::Lt, false) => Instr::IfLe { a: b, b: a, to },
                        (Test::FEq, true) => Instr::IfFEq { a, b, to },
                        (Test::FEq, false) => Instr::UnlessFEq { a, b, to },
                        (Test::FLt, true) => Instr::IfFLt { a, b, to },
                        (Test::FLt, false) => Instr::UnlessFLt { a, b, to },
                        (Test::FLe, true) => Instr::IfFLe { a, b, to },
                        (Test::FLe, false) => Instr::UnlessFLe { a, b, to },
                    }
                }
            },
        };
        self.add_branch(target, instr);
    }

    /// Adds an instruction that ends in a [`Target`], and points that at a block.
    fn add_branch(&mut self, target: BlockId, instr: Instr) {
        let target = self.shortcuts[target.index()];
        self.add(instr);
        let end = self.here();
        match self.starts[target.index()] {
            Some(start) => {
                let length = end as u32 - start;
                self.cx.image.code[end - 2..]
                    .copy_from_slice(&[(length * 4).wrapping_neg(), 1 + length / WORDS_PER_FUEL]);
            }
            None => self.forward.push((end - 2, end, target)),
        }
    }

    fn switch(&mut self, value: Atom, tags: &[u32], targets: &[BlockId], variants: usize, next: Option<BlockId>) {
        // A variant that has no case cannot occur, unless there is a target for all others.
        let Some((&last, leading)) = targets.split_last() else { return self.add(Instr::Unreachable {}) };
        if variants > 16 + 4 * targets.len() {
            tags.iter()
                .zip(leading)
                .for_each(|(&tag, &target)| self.branch_if(Condition::Tag(value, tag), true, target));
            return self.go_to(last, next);
        }
        let mut table = vec![last; variants];
        tags.iter().zip(targets).for_each(|(&tag, &target)| table[tag as usize >> 1] = target);
        self.add_table(Instr::Switch { a: self.reg(value), table: Table(&vec![0; variants]) }, &table);
    }

    /// Adds an instruction that ends in a [`Table`], and points its rows at blocks.
    fn add_table(&mut self, instr: Instr, rows: &[BlockId]) {
        self.add(instr);
        let end = self.here();
        self.forward.extend((end - rows.len()..).zip(rows).map(|(word, row)| (word, end, self.shortcuts[row.index()])));
    }
}
