//! Lets a loop take the items out of a list that it reads for the last time, and put its results in their place.
//!
//! `List.map(rows, fn(row) => List.push(row, x))` reads each row once. If it only borrowed them, the list would still
//! hold each one, and every push would copy. So the loop *owns* its list, and `Take` moves each item out if nothing
//! else holds the list. That is found at run time: a shared list just gives a new reference.
//!
//! A loop that pushes once in each of `n` rounds needs no pushes either. It starts with a list of `n` blank items, and
//! `Put` fills them in. Where the items are of the same size as those that it reads, `Reuse` gives it the list that it
//! owns in place of a new one, again if nothing else holds that:
//!
//! ```text
//! out = WithCapacity(n)                     own = Own(rows);  out = Reuse(own)
//! loop:  row = Item(rows, i)          =>    loop:  row = Take(own, i, out)
//!        out = Push(out, f(row))                   Put(out, i, f(row))
//! ```

use alloc::{vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{Builtin, value::Storage},
    collections::HashMap,
};
use smallvec::smallvec;

use super::borrowing;
use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, BlockId, Body, CountedLoop, Exit, Func, ListBuilder, Op, Position, Stmt, Survey, Var},
    sites::DebugLoc,
};

/// An `Item` at the start of each round of a loop, after which its list is not used again.
#[derive(Clone, Copy)]
struct LastRead {
    position: Position,
    list: Var,
    item: Var,
    storage: Storage,
    is_reused: bool,
}

struct LoopPlan {
    counted: CountedLoop,
    reads: Vec<LastRead>,
    /// The list that gets one item in each round.
    filled: Option<ListBuilder>,
}

pub fn has_list_loop(body: &Body) -> bool {
    body.has_loop() && body.stmts().any(|stmt| matches!(stmt.op, Op::Item(_) | Op::Push(_)))
}

/// The lists that loops would own.
pub fn owned_lists(body: &mut Body, funcs: &[Func], budget: &mut WorkBudget) -> Vec<Var> {
    plans(body, funcs, budget).iter().flat_map(|plan| &plan.reads).map(|read| read.list).collect()
}

/// Keeps the reads that gain from owning their list: it is reused, or an item may be updated.
fn plans(body: &mut Body, funcs: &[Func], budget: &mut WorkBudget) -> Vec<LoopPlan> {
    let mut plans = candidates(body);
    let reads = || plans.iter().flat_map(|plan| &plan.reads);
    let reused: Vec<Var> = reads().filter(|read| read.is_reused).map(|read| read.list).collect();
    let may_take = reads().any(|read| read.storage == Storage::Counted && !read.is_reused);
    let updated = if may_take { borrowing::updated(body, &reused, funcs, budget) } else { Vec::new() };
    for plan in &mut plans {
        plan.reads.retain(|read| read.is_reused || updated.get(read.item.index()) == Some(&true));
    }
    plans
}

fn candidates(body: &mut Body) -> Vec<LoopPlan> {
    let survey = Survey::new(body);
    // For each variable, the block of its last use and that of the one before. Uses after the loop that defines it do
    // not count: a loop that steps a list gives it out on the one path that does not step it.
    let mut last_uses = vec![[BlockId(0); 2]; body.var_count()];
    for id in body.block_ids() {
        let counts = |&var: &Var| survey.nest[survey.block_of(var).index()].is_none_or(|home| home.contains(id));
        for var in body.blocks[id].atoms().filter_map(Atom::var).filter(counts) {
            last_uses[var.index()] = [id, last_uses[var.index()][0]];
        }
    }
    let plan = |counted: CountedLoop| {
        let last_read = |(at, stmt): (usize, &Stmt)| {
            let (Op::Item(storage), &[Atom::Var(list), index]) = (stmt.op, &stmt.args[..]) else { return None };
            let [last, before] = last_uses[list.index()];
            let is_constant =
                survey.definition(body, Atom::Var(list)).is_some_and(|it| matches!(it.op, Op::Global { .. }));
            let dies = last == counted.round
                && before < counted.blocks.head
                && survey.nest[counted.entry.index()].is_none_or(|outer| outer.contains(survey.block_of(list)));
            (index == Atom::Var(counted.index) && survey.block_of(list) < counted.blocks.head && dies && !is_constant)
                .then_some(LastRead { position: (counted.round, at), list, item: stmt.dst, storage, is_reused: false })
        };
        let mut reads: Vec<LastRead> =
            body.blocks[counted.round].stmts.iter().enumerate().filter_map(last_read).collect();
        let filled = survey.list_builder(body, counted.blocks).filter(|builder| fills(body, builder, &counted));
        if let (Some(builder), Some(length)) = (&filled, survey.definition(body, counted.bound)) {
            for read in reads.iter_mut().filter(|it| length.op == Op::Length && length.args[0] == Atom::Var(it.list)) {
                let follows = |&(block, at): &Position| {
                    read.position < (block, at) && body.blocks[block].stmts[at].op == Op::Push(read.storage)
                };
                read.is_reused = builder.pushes.iter().all(follows);
            }
        }
        LoopPlan { counted, reads, filled }
    };
    survey.loops().filter_map(|blocks| survey.counted_loop(body, blocks)).map(plan).collect()
}

/// Whether round `i` makes item `i`, and the list is used only once every round has run.
fn fills(body: &Body, builder: &ListBuilder, counted: &CountedLoop) -> bool {
    let rounds = counted.blocks.block_ids().skip(1).flat_map(|id| body.blocks[id].exit.targets());
    let mut stops = rounds.filter(|&&target| !counted.blocks.contains(target));
    !builder.may_skip
        && builder.is_bounded
        && builder.capacity == counted.bound
        && builder.pushes.iter().all(|&(block, _)| block != counted.blocks.head)
        && stops.all(|&stop| matches!(body.blocks[stop].exit, Exit::Unreachable) && !mentions(body, stop, builder.list))
}

fn mentions(body: &Body, block: BlockId, var: Var) -> bool {
    body.blocks[block].atoms().any(|atom| atom == Atom::Var(var))
}

pub fn reuse(body: &mut Body, funcs: &[Func], budget: &mut WorkBudget) {
    // The list that stands for each version of one that is filled.
    let mut filled: HashMap<Atom, Atom> = HashMap::default();
    for LoopPlan { counted, reads, filled: builder } in plans(body, funcs, budget) {
        let (index, mut reused) = (Atom::Var(counted.index), None);
        for read in &reads {
            let owned = body.push(counted.entry, Op::Own, smallvec![Atom::Var(read.list)], true, DebugLoc::NONE);
            body.blocks[read.position.0].stmts[read.position.1].args[0] = Atom::Var(owned);
            reused = reused.or(read.is_reused.then_some(Atom::Var(owned)));
        }
        let heir = builder.map(|builder| {
            let Stmt { dst: empty, loc, .. } = body.blocks[builder.made.0].stmts[builder.made.1];
            let (builtin, arg) = reused.map_or((Builtin::ListBlank, counted.bound), |it| (Builtin::ListReuse, it));
            let list = body.push(counted.entry, Op::Builtin(builtin, builder.shape), smallvec![arg], true, loc);
            filled.extend(builder.versions.iter().chain([&empty]).map(|&it| (Atom::Var(it), Atom::Var(list))));
            for &(block, at) in &builder.pushes {
                let dst = body.new_var(false);
                let push = &mut body.blocks[block].stmts[at];
                let Op::Push(storage) = push.op else { continue };
                let args = smallvec![Atom::Var(list), index, push.args[1]];
                *push = Stmt { dst, op: Op::Put(storage), args, loc: DebugLoc::NONE };
            }
            Atom::Var(list)
        });
        for read in reads.iter().filter(|read| read.storage == Storage::Counted) {
            let take = &mut body.blocks[read.position.0].stmts[read.position.1];
            take.op = Op::Take;
            // No list is equal to an index.
            take.args.push(heir.filter(|_| read.is_reused).unwrap_or(index));
        }
    }
    if !filled.is_empty() {
        remove_versions(body, &filled);
    }
}

fn remove_versions(body: &mut Body, filled: &HashMap<Atom, Atom>) {
    for id in body.block_ids() {
        if let Exit::Jump(target, args) = &body.blocks[id].exit {
            let passed = args.iter().zip(&body.blocks[*target].params);
            let kept = passed.filter(|(_, param)| !filled.contains_key(&Atom::Var(**param))).map(|(&arg, _)| arg);
            body.blocks[id].exit = Exit::Jump(*target, kept.collect());
        }
    }
    for block in &mut body.blocks {
        block.params.retain(|&param| !filled.contains_key(&Atom::Var(param)));
        block.stmts.retain(|stmt| !filled.contains_key(&Atom::Var(stmt.dst)));
        block.atoms_mut().for_each(|atom| *atom = filled.get(atom).copied().unwrap_or(*atom));
    }
}
