//! Copies a function, and on the way inlines calls, follows known values and leaves out what cannot be reached.
//!
//! Each variable of the source is mapped to an atom of the copy. A statement whose value is already known, as a
//! constant or as an earlier statement, only extends that map. Inlining is the same walk over the callee, with its
//! parameters mapped to the arguments. So one sweep takes `max(2, 3) * x` through the callee's test, into the one
//! branch that can be taken, and out as `x * 3`.

mod exits;
mod known;

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::collections::HashMap;
use smallvec::SmallVec;

use super::{
    fold,
    inline::{self, CallFacts},
};
use crate::lower::{
    LowerContext, Mode,
    budget::{self, WorkBudget},
    ir::{Atom, Atoms, BlockId, Body, Exit, Func, FuncId, Op, Stmt, map_atoms},
    sites::{DebugLoc, DebugLocs},
};

/// How many dominators up to look for a value that is already computed.
const REUSE_DISTANCE: usize = 12;

/// The edges of the copy that lead to one block of the source.
#[derive(Default)]
struct IncomingEdges {
    /// Made as soon as a branch needs a target.
    block: Option<BlockId>,
    branches: u32,
    jumps: SmallVec<[(BlockId, Atoms); 1]>,
}

/// The state of copying one body: the function's own, or one that is inlined.
struct InlineScope<'f> {
    values: Vec<Atom>,
    incoming: Vec<IncomingEdges>,
    /// Where returns go, and whether they may hold a cell. None in tail position.
    continuation: Option<(&'f mut IncomingEdges, bool)>,
    call: DebugLoc,
    nesting: u32,
}

impl InlineScope<'_> {
    fn value(&self, atom: Atom) -> Atom {
        atom.var().map_or(atom, |var| self.values[var.index()])
    }

    fn values(&self, atoms: &[Atom]) -> Atoms {
        map_atoms(atoms, |atom| self.value(atom))
    }
}

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    /// Its last place in `starts`. Blocks end up in the order in which they were last started.
    started: usize,
    /// Some block that dominates it.
    above: Option<BlockId>,
}

struct Simplifier<'s, 'a> {
    funcs: &'s [Func],
    locs: &'s mut DebugLocs,
    budget: &'s mut WorkBudget<'a>,
    mode: Mode,
    hot: bool,
    allowance: usize,
    inline_depth: u32,
    out: Body,
    current: BlockId,
    starts: Vec<BlockId>,
    blocks: Vec<BlockFacts>,
    /// The block and the position of the statement that defines each variable.
    definitions: Vec<Option<(BlockId, u32)>>,
    computed: HashMap<(Op, [Option<Atom>; 2]), Atom>,
}

pub fn simplify(cx: &mut LowerContext, id: FuncId, source: &Body) -> Body {
    let func = &cx.tables.funcs[id];
    let allowance = cx.inline_allowance.min(inline::FREE_GROWTH + 2 * source.var_count());
    let mut simplifier = Simplifier {
        funcs: &cx.tables.funcs,
        locs: &mut cx.tables.locs,
        budget: &mut cx.budget,
        mode: cx.tables.mode,
        hot: func.hot,
        allowance,
        inline_depth: func.inline_depth,
        out: Body { blocks: Vec::with_capacity(source.blocks.len()), counted: Vec::with_capacity(source.var_count()) },
        current: BlockId(0),
        starts: Vec::with_capacity(source.blocks.len()),
        blocks: Vec::with_capacity(source.blocks.len()),
        definitions: Vec::with_capacity(source.var_count()),
        computed: HashMap::with_capacity_and_hasher(if func.hot { source.var_count() } else { 0 }, <_>::default()),
    };
    let entry = simplifier.new_block(None);
    let params: SmallVec<[Atom; 8]> =
        source.params().iter().map(|&p| simplifier.out.new_param(entry, source.is_counted(p))).collect();
    simplifier.copy(source, &params, None, DebugLoc::NONE, 0);

    let Simplifier { mut out, blocks, starts, inline_depth, allowance: left, .. } = simplifier;
    cx.inline_allowance -= allowance - left;
    cx.tables.funcs[id].inline_depth = inline_depth;
    let is_last = |&(at, block): &(usize, BlockId)| blocks[block.index()].started == at;
    let order: Vec<BlockId> = starts.into_iter().enumerate().filter(is_last).map(|(_, block)| block).collect();
    out.reorder(&order);
    out
}

impl<'s> Simplifier<'s, '_> {
    /// Copies a body, starting in the current block.
    fn copy(
        &mut self,
        source: &Body,
        args: &[Atom],
        continuation: Option<(&mut IncomingEdges, bool)>,
        call: DebugLoc,
        nesting: u32,
    ) {
        self.budget.spend(source.var_count() * budget::STATEMENT / 4 + source.blocks.len() * 4);
        let values = vec![Atom::UNIT; source.var_count()];
        let incoming = source.blocks.iter().map(|_| IncomingEdges::default()).collect();
        let mut scope = InlineScope { values, incoming, continuation, call, nesting };
        self.start(self.current);
        source.params().iter().zip(args).for_each(|(param, &arg)| scope.values[param.index()] = arg);
        for id in source.block_ids() {
            let block = &source.blocks[id];
            if id != BlockId(0) {
                let counted = |at: usize| source.is_counted(block.params[at]);
                let Some(args) = self.merge_edges(&mut scope.incoming[id.index()], counted, block.is_loop) else {
                    continue;
                };
                block.params.iter().zip(&args).for_each(|(param, &arg)| scope.values[param.index()] = arg);
            }
            self.out.blocks[self.current].stmts.reserve(block.stmts.len());
            let all_end = block.stmts.iter().all(|stmt| {
                let value = self.statement(stmt, source.is_counted(stmt.dst), &scope);
                value.map(|value| scope.values[stmt.dst.index()] = value).is_some()
            });
            if all_end {
                self.exit(id, block, &mut scope);
            }
        }
    }

    fn new_block(&mut self, above: Option<BlockId>) -> BlockId {
        self.blocks.push(BlockFacts { started: 0, above });
        self.out.new_block()
    }

    fn start(&mut self, block: BlockId) {
        self.blocks[block.index()].started = self.starts.len();
        self.starts.push(block);
        self.current = block;
    }

    /// Starts the block that some edges lead to, if there are any, and gives the values of its parameters.
    fn merge_edges(
        &mut self,
        incoming: &mut IncomingEdges,
        counted: impl Fn(usize) -> bool,
        is_loop: bool,
    ) -> Option<Atoms> {
        let jumps = &mut incoming.jumps;
        let only_jump = (incoming.branches == 0 && jumps.len() == 1).then(|| jumps[0].0);
        if let Some(block) = only_jump.filter(|_| !is_loop) {
            self.start(block);
            return jumps.pop().map(|(_, args)| args);
        }
        if jumps.is_empty() && incoming.branches <= 1 {
            return incoming.block.map(|block| self.start(block)).map(|()| Atoms::new());
        }
        let mut jumps = mem::take(jumps);
        let block = incoming.block.unwrap_or_else(|| self.new_block(only_jump));
        incoming.block = Some(block);
        if incoming.branches as usize + jumps.len() > 1 {
            let is_above_all = |&block: &BlockId| jumps.iter().all(|(from, _)| self.is_above(block, *from));
            let first = jumps.first().filter(|_| self.hot && incoming.branches == 0 && jumps.len() <= 4);
            self.blocks[block.index()].above = first.and_then(|(from, _)| self.dominators(*from).find(is_above_all));
        }
        self.start(block);
        let mut values = jumps.first().map_or_else(Atoms::new, |(_, args)| map_atoms(args, |arg| arg));
        let varies: SmallVec<[bool; 16]> =
            (0..values.len()).map(|at| is_loop || jumps.iter().any(|(_, args)| args[at] != values[at])).collect();
        for (from, args) in &mut jumps {
            let mut passed = varies.iter();
            args.retain(|_| passed.next() == Some(&true));
            self.out.blocks[*from].exit = Exit::Jump(block, mem::take(args));
        }
        for (at, value) in values.iter_mut().enumerate().filter(|&(at, _)| varies[at]) {
            *value = self.out.new_param(block, counted(at));
        }
        Some(values)
    }

    /// A block and some of those that every path to it passes, nearest first.
    fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        core::iter::successors(Some(block), |block| self.blocks[block.index()].above).take(REUSE_DISTANCE)
    }

    fn is_above(&self, above: BlockId, block: BlockId) -> bool {
        self.dominators(block).any(|dominator| dominator == above)
    }

    fn definition_at(&self, atom: Atom) -> Option<(BlockId, u32)> {
        *self.definitions.get(atom.var()?.index())?
    }

    fn definition(&self, atom: Atom) -> Option<&Stmt> {
        self.definition_at(atom).map(|(block, at)| &self.out.blocks[block].stmts[at as usize])
    }

    fn push(&mut self, op: Op, args: Atoms, counted: bool, loc: DebugLoc) -> Atom {
        self.budget.spend(args.len());
        let at = self.out.blocks[self.current].stmts.len() as u32;
        let var = self.out.push(self.current, op, args, counted, loc);
        if self.definitions.len() < var.index() {
            self.definitions.resize(var.index(), None);
        }
        self.definitions.push(Some((self.current, at)));
        Atom::Var(var)
    }

    fn loc(&mut self, loc: DebugLoc, scope: &InlineScope) -> DebugLoc {
        self.locs.inlined(loc, scope.call)
    }

    /// Gives the statement's value, or nothing if it never ends.
    fn statement(&mut self, stmt: &Stmt, counted: bool, scope: &InlineScope) -> Option<Atom> {
        let (mut op, mut args) = (stmt.op, scope.values(&stmt.args));
        fold::normalise(&mut op, &mut args);
        self.resolve_closure(&mut op, &mut args);
        if let Some(known) = fold::fold(op, &args).or_else(|| self.known(op, &args)) {
            return Some(known);
        }
        if op.is_total_arithmetic(args.last().and_then(|arg| arg.constant()))
            || matches!(op, Op::Field(..) | Op::Length)
        {
            return Some(self.push_once(op, args, counted, DebugLoc::NONE));
        }
        let loc = self.loc(stmt.loc, scope);
        let Some(callee) = self.inlinable(op, &args, scope) else {
            return Some(self.push_once(op, args, counted, loc));
        };
        let (before, mut after) = (self.current, IncomingEdges::default());
        self.copy(callee, &args, Some((&mut after, counted)), loc, scope.nesting + 1);
        let result = self.merge_edges(&mut after, |_| counted, false)?[0];
        if let Some(join) = after.block {
            self.blocks[join.index()].above = Some(before);
        }
        Some(result)
    }

    /// Adds a statement, unless the same one is sure to have run.
    fn push_once(&mut self, op: Op, args: Atoms, counted: bool, loc: DebugLoc) -> Atom {
        let repeats = matches!(
            op,
            Op::Int(..) | Op::Float(_) | Op::Unary(_) | Op::Field(..) | Op::Global { .. } | Op::Length | Op::Get(_)
        ) || matches!(op, Op::Item(_) | Op::StringLength | Op::StringByte);
        if !repeats || !self.hot || op == Op::NOT {
            return self.push(op, args, counted, loc);
        }
        debug_assert!(args.len() <= 2);
        let key = (op, [args.first().copied(), args.get(1).copied()]);
        if let Some(&earlier) = self.computed.get(&key)
            && self.definition_at(earlier).is_some_and(|(block, _)| self.is_above(block, self.current))
        {
            return earlier;
        }
        let value = self.push(op, args, counted, loc);
        self.computed.insert(key, value);
        value
    }

    fn inlinable(&mut self, op: Op, args: &[Atom], scope: &InlineScope) -> Option<&'s Body> {
        let Op::Call(callee, _) = op else { return None };
        let callee = &self.funcs[callee.index()];
        let is_closure = |&arg: &Atom| self.definition(arg).is_some_and(|made| matches!(made.op, Op::Closure(_)));
        let call =
            CallFacts { hot: self.hot, passes_known_function: args.iter().any(is_closure), nesting: scope.nesting };
        let size = inline::worth_inlining(callee, &call, self.mode)?;
        self.allowance = self.allowance.checked_sub(size)?;
        self.inline_depth = self.inline_depth.max(callee.inline_depth + scope.nesting + 1);
        Some(&callee.body)
    }
}
