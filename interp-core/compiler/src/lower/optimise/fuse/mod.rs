//! Loop fusion: where one loop builds a list and another reads it once, in order, the list is never made.
//!
//! The *producer* carries the parameters of the *consumer* in place of its list, and runs a round of the consumer in
//! place of each push. So `List.sum(List.filter(xs, test))` becomes:
//!
//! ```text
//! b1(i, out):  … x = Item(xs, i)                     b1(i, j, sum):  … x = Item(xs, i)
//!              if test: out = Push(out, x)     =>                    if test: sum = Add(sum, x)
//! b2(j, sum):  … sum = Add(sum, Item(out, j))
//! ```
//!
//! This works on loops, after inlining, so it does not matter which functions they came from, nor whether the list had
//! a name. The result is a loop like any other, and a longer pipeline is fused pair by pair. [`pairing`] decides what
//! is allowed, and [`merge`] does it.
//!
//! A list that is filtered only for its length needs no second loop: each push just adds 1.

mod merge;
mod pairing;

use alloc::{vec, vec::Vec};

use ephapax_runtime::collections::HashMap;
use smallvec::{SmallVec, smallvec};

use super::effects::Effects;
use crate::lower::{
    budget::WorkBudget,
    ir::{
        Atom, BlockId, Body, Effect, Exit, Func, FuncId, IntOp, ListBuilder, Op, Overflow, Position, Survey, Var, Width,
    },
};

/// Each sweep halves the number of loops in a pipeline.
const SWEEPS: usize = 5;

/// A `Length` or an `Item` of a list.
struct Reader {
    position: Position,
    dst: Var,
    /// What an `Item` reads.
    index: Option<Atom>,
}

/// What one sweep knows of a body.
struct Fuser<'f> {
    survey: Survey,
    funcs: &'f [Func],
    effects: Effects<'f>,
    readers: HashMap<Var, SmallVec<[Reader; 2]>>,
    /// For a block from which every path ends in a runtime error, the effect of those paths.
    doomed: Vec<Option<Effect>>,
}

/// Tells whether anything changed.
pub fn fuse(body: &mut Body, id: FuncId, funcs: &[Func], budget: &mut WorkBudget) -> bool {
    let mut changed = false;
    for _ in 0..SWEEPS {
        let readers = readers_of_loop_results(body);
        if readers.is_empty() || !sweep(body, Effects::new(funcs, id, body), funcs, budget) {
            break;
        }
        changed = true;
    }
    changed
}

/// The readers of the lists that loops push to and carry.
fn readers_of_loop_results(body: &Body) -> HashMap<Var, SmallVec<[Reader; 2]>> {
    let mut readers: HashMap<Var, SmallVec<[Reader; 2]>> = HashMap::default();
    if !body.stmts().any(|stmt| matches!(stmt.op, Op::Push(_))) {
        return readers;
    }
    let mut is_carried = vec![false; body.var_count()];
    for id in body.block_ids() {
        let block = &body.blocks[id];
        block.params.iter().for_each(|param| is_carried[param.index()] = block.is_loop);
        for (at, stmt) in block.stmts.iter().enumerate() {
            if let (Op::Length | Op::Item(_), Some(&Atom::Var(list))) = (stmt.op, stmt.args.first())
                && is_carried[list.index()]
            {
                let reader = Reader { position: (id, at), dst: stmt.dst, index: stmt.args.get(1).copied() };
                readers.entry(list).or_default().push(reader);
            }
        }
    }
    readers
}

/// Fuses pairs of loops that do not overlap, from the last to the first.
fn sweep(body: &mut Body, effects: Effects, funcs: &[Func], budget: &mut WorkBudget) -> bool {
    budget.spend(body.var_count());
    let survey = Survey::new(body);
    let fuser = Fuser { survey, funcs, effects, readers: readers_of_loop_results(body), doomed: doomed(body, effects) };
    let mut merger = merge::Merger::new(body);
    // The blocks from this one on may have changed since the survey.
    let mut changed_from = BlockId::new(body.blocks.len());
    for blocks in fuser.survey.loops().rev() {
        let is_read = |param| fuser.readers.contains_key(param);
        if blocks.last >= changed_from || !body.blocks[blocks.head].params.iter().any(is_read) {
            continue;
        }
        let Some(builder) = fuser.survey.list_builder(body, blocks) else { continue };
        let Some(readers) = fuser.readers.get(&builder.list) else { continue };
        if fuser.survey.uses[builder.list.index()] != builder.own_uses + readers.len() as u32 {
            continue;
        }
        if builder.may_skip && readers.iter().all(|reader| reader.index.is_none()) {
            count_pushes(body, &builder);
            merger.replace_lengths(builder.list, builder.list);
        } else if let Some(pair) = fuser.pair(body, &builder, readers, changed_from) {
            merger.merge(body, &builder, &pair, budget);
        } else {
            continue;
        }
        changed_from = builder.entry;
    }
    merger.finish(body)
}

fn doomed(body: &Body, effects: Effects) -> Vec<Option<Effect>> {
    let mut doomed = vec![None; body.blocks.len()];
    for id in body.block_ids().rev() {
        let block = &body.blocks[id];
        if !matches!(block.exit, Exit::Return(_) | Exit::TailCall(..)) {
            let later = |most: Effect, target: &BlockId| Some(most.max(doomed[target.index()]?));
            let later = block.exit.targets().iter().try_fold(Effect::MayFail, later);
            doomed[id.index()] = later.map(|later| later.max(effects.of_block(block)));
        }
    }
    doomed
}

/// Makes each version of a list its length.
fn count_pushes(body: &mut Body, builder: &ListBuilder) {
    let made = &mut body.blocks[builder.made.0].stmts[builder.made.1];
    (made.op, made.args) = (Op::Copy, smallvec![Atom::int(0)]);
    body.counted[made.dst.index()] = false;
    builder.versions.iter().for_each(|version| body.counted[version.index()] = false);
    let overflow = if builder.is_bounded { Overflow::Impossible } else { Overflow::Traps };
    for &(block, at) in &builder.pushes {
        let push = &mut body.blocks[block].stmts[at];
        (push.op, push.args[1]) = (Op::Int(IntOp::Add(overflow), Width::W32), Atom::int(1));
    }
}
