//! Blocks, statements and the values that they pass.
//!
//! A [`Block`] takes parameters, runs its statements, and ends in an [`Exit`]. A [`Stmt`] defines one variable, as `sum
//! = Add(acc, 1)` does, and each operand is an [`Atom`]: a variable or a constant. Variables have no types. A [`Body`]
//! records only whether each may hold a cell, which is all that reference counting needs.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::collections::index_type;
use smallvec::SmallVec;

use super::{Op, Test};
use crate::lower::sites::DebugLoc;

index_type!(Var);
index_type!(BlockId => Block);

/// A variable, or the bits of an immediate value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Var(Var),
    Const(u64),
}

pub type Atoms = SmallVec<[Atom; 2]>;

impl Atom {
    pub const UNIT: Atom = Atom::Const(0);
    pub const FALSE: Atom = Atom::Const(0);
    pub const TRUE: Atom = Atom::Const(1);

    pub fn int(value: i64) -> Atom {
        Atom::Const(value as u64)
    }

    /// NaNs differ between platforms, and must not lead to different code.
    pub fn float(value: f64) -> Atom {
        Atom::Const(if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() })
    }

    pub fn var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            Atom::Const(_) => None,
        }
    }

    pub fn constant(self) -> Option<u64> {
        match self {
            Atom::Var(_) => None,
            Atom::Const(bits) => Some(bits),
        }
    }
}

/// The variables among some atoms.
pub fn vars(atoms: &[Atom]) -> impl DoubleEndedIterator<Item = Var> + '_ {
    atoms.iter().filter_map(|atom| atom.var())
}

/// The same as mapping and collecting, and several times as quick for the short lists that nearly all operations have.
#[inline]
pub fn map_atoms(atoms: &[Atom], mut change: impl FnMut(Atom) -> Atom) -> Atoms {
    match *atoms {
        [] => Atoms::new(),
        [a] => Atoms::from_buf_and_len([change(a), Atom::UNIT], 1),
        [a, b] => Atoms::from_buf([change(a), change(b)]),
        _ => Atoms::from_vec(atoms.iter().map(|&atom| change(atom)).collect()),
    }
}

#[derive(Debug)]
pub struct Stmt {
    pub dst: Var,
    pub op: Op,
    pub args: Atoms,
    pub loc: DebugLoc,
}

impl Clone for Stmt {
    fn clone(&self) -> Self {
        Stmt { args: map_atoms(&self.args, |atom| atom), ..*self }
    }
}

impl Stmt {
    pub fn is_pure(&self) -> bool {
        self.op.is_pure(self.last_constant())
    }

    pub fn is_total_arithmetic(&self) -> bool {
        self.op.is_total_arithmetic(self.last_constant())
    }

    fn last_constant(&self) -> Option<u64> {
        self.args.last().and_then(|atom| atom.constant())
    }
}

/// How a block ends. Only a `Jump` may go to a block that has parameters, or that heads a loop.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(BlockId, Atoms),
    /// Goes to the first target if the test holds.
    Branch(Test, [Atom; 2], [BlockId; 2]),
    /// Goes to the target at the place of the value's tag in `tags`. A target after those is for all other tags.
    Switch {
        value: Atom,
        tags: Vec<u32>,
        targets: Vec<BlockId>,
        variants: u32,
    },
    Return(Atom),
    /// The operation is a `Call` or an `Apply`.
    TailCall(Op, Atoms),
    #[default]
    Unreachable,
}

impl Exit {
    pub fn args(&self) -> &[Atom] {
        match self {
            Exit::Jump(_, args) | Exit::TailCall(_, args) => args,
            Exit::Branch(_, args, _) => args,
            Exit::Switch { value, .. } | Exit::Return(value) => core::slice::from_ref(value),
            Exit::Unreachable => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Atom] {
        match self {
            Exit::Jump(_, args) | Exit::TailCall(_, args) => args,
            Exit::Branch(_, args, _) => args,
            Exit::Switch { value, .. } | Exit::Return(value) => core::slice::from_mut(value),
            Exit::Unreachable => &mut [],
        }
    }

    pub fn targets(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target, _) => core::slice::from_ref(target),
            Exit::Branch(_, _, targets) => targets,
            Exit::Switch { targets, .. } => targets,
            Exit::Return(_) | Exit::TailCall(..) | Exit::Unreachable => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target, _) => core::slice::from_mut(target),
            Exit::Branch(_, _, targets) => targets,
            Exit::Switch { targets, .. } => targets,
            Exit::Return(_) | Exit::TailCall(..) | Exit::Unreachable => &mut [],
        }
    }

    /// Where a `Switch` goes for a tag.
    pub fn switch_target(&self, tag: u32) -> Option<BlockId> {
        let Exit::Switch { tags, targets, .. } = self else { return None };
        targets.get(tags.iter().position(|&case| case == tag).unwrap_or(tags.len())).copied()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Var>,
    pub stmts: Vec<Stmt>,
    pub exit: Exit,
    /// Of the exit.
    pub loc: DebugLoc,
    /// Whether a later block, or this one, jumps here.
    pub is_loop: bool,
}

impl Block {
    /// Inserts each statement before the one that is now at its position.
    pub fn insert_all(&mut self, mut additions: Vec<(usize, Stmt)>) {
        if additions.is_empty() {
            return;
        }
        ephapax_runtime::collections::sort_by_key(&mut additions, |&(position, _)| position);
        let room = Vec::with_capacity(self.stmts.len() + additions.len());
        let mut old = mem::replace(&mut self.stmts, room).into_iter();
        let mut copied = 0;
        for (position, stmt) in additions {
            self.stmts.extend(old.by_ref().take(position - copied));
            self.stmts.push(stmt);
            copied = position;
        }
        self.stmts.extend(old);
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.stmts.iter().flat_map(|stmt| &stmt.args).chain(self.exit.args()).copied()
    }

    pub fn atoms_mut(&mut self) -> impl Iterator<Item = &mut Atom> {
        self.stmts.iter_mut().flat_map(|stmt| &mut stmt.args).chain(self.exit.args_mut())
    }
}

/// The first block is the entry, and its parameters are the function's. Nothing jumps to it.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    /// For each variable, whether it may hold a cell.
    pub counted: Vec<bool>,
}

impl Body {
    pub fn params(&self) -> &[Var] {
        self.blocks.first().map_or(&[], |entry| &entry.params)
    }

    pub fn var_count(&self) -> usize {
        self.counted.len()
    }

    pub fn is_counted(&self, var: Var) -> bool {
        self.counted[var.index()]
    }

    pub fn new_var(&mut self, counted: bool) -> Var {
        self.counted.push(counted);
        Var::new(self.counted.len() - 1)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId::new(self.blocks.len() - 1)
    }

    pub fn new_param(&mut self, block: BlockId, counted: bool) -> Atom {
        let param = self.new_var(counted);
        self.blocks[block].params.push(param);
        Atom::Var(param)
    }

    pub fn push(&mut self, block: BlockId, op: Op, args: Atoms, counted: bool, loc: DebugLoc) -> Var {
        let dst = self.new_var(counted);
        self.blocks[block].stmts.push(Stmt { dst, op, args, loc });
        dst
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.stmts.len() + 1).sum()
    }

    pub fn has_loop(&self) -> bool {
        self.blocks.iter().any(|block| block.is_loop)
    }

    pub fn stmts(&self) -> impl Iterator<Item = &Stmt> {
        self.blocks.iter().flat_map(|block| &block.stmts)
    }

    /// The operations of all statements and tail calls, with their arguments.
    pub fn operations(&self) -> impl Iterator<Item = (Op, &[Atom])> {
        self.blocks.iter().flat_map(|block| {
            let tail = if let Exit::TailCall(op, args) = &block.exit { Some((*op, &args[..])) } else { None };
            block.stmts.iter().map(|stmt| (stmt.op, &stmt.args[..])).chain(tail)
        })
    }

    /// How often each variable is read.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.var_count()];
        for block in &self.blocks {
            block.stmts.iter().for_each(|stmt| vars(&stmt.args).for_each(|var| counts[var.index()] += 1));
            vars(block.exit.args()).for_each(|var| counts[var.index()] += 1);
        }
        counts
    }

    /// For each block, the source of each edge to it.
    pub fn predecessors(&self) -> Vec<SmallVec<[BlockId; 2]>> {
        let mut sources: Vec<_> = self.blocks.iter().map(|_| SmallVec::new()).collect();
        for id in self.block_ids() {
            self.blocks[id].exit.targets().iter().for_each(|target| sources[target.index()].push(id));
        }
        sources
    }

    /// Keeps the listed blocks, in that order, and notes which of them head loops.
    pub fn reorder(&mut self, order: &[BlockId]) {
        if !order.iter().copied().eq(self.block_ids()) {
            let mut renamed = vec![BlockId(0); self.blocks.len()];
            order.iter().enumerate().for_each(|(position, old)| renamed[old.index()] = BlockId::new(position));
            self.blocks = order.iter().map(|&old| mem::take(&mut self.blocks[old])).collect();
            for target in self.blocks.iter_mut().flat_map(|block| block.exit.targets_mut()) {
                *target = renamed[target.index()];
            }
        }
        for id in self.block_ids() {
            self.blocks[id].is_loop = false;
            if let Exit::Jump(target, _) = self.blocks[id].exit
                && target <= id
            {
                self.blocks[target].is_loop = true;
            }
        }
    }
}
