//! Lets an item be updated in place while a list or a map still holds it.
//!
//! In `List.set(rows, i, List.push(rows[i], x))` the list's reference to the old row is about to be dropped anyway.
//! Dropping it before the push leaves the row with one owner.

use alloc::{vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{Builtin, ShapeId, value::Storage},
    collections::HashMap,
};
use smallvec::{SmallVec, smallvec};

use crate::lower::ir::{Atom, BlockId, Body, Op, Stmt, Var, vars};

/// How many statements back to look for the last read of the container.
const REACH: usize = 100;

/// The operation that empties the place which `op` overwrites.
fn vacating(op: Op) -> Option<Op> {
    match op {
        Op::Set(Storage::Counted) => Some(Op::Builtin(Builtin::ListVacate, ShapeId(0))),
        Op::Builtin(Builtin::MapInsert, shape) => Some(Op::Builtin(Builtin::MapVacate, shape)),
        _ => None,
    }
}

fn may_update(stmt: &Stmt, body: &Body) -> bool {
    let candidates = match stmt.op {
        Op::Set(_) | Op::Push(_) => &stmt.args[..1],
        Op::Builtin(builtin, _) if builtin.signature().takes != 0 => &stmt.args[..1],
        Op::Call(..) | Op::Apply => &stmt.args[..],
        _ => &[],
    };
    vars(candidates).any(|var| body.is_counted(var))
}

pub fn vacate(body: &mut Body) {
    if !body.stmts().any(|stmt| stmt.args.len() == 3 && vacating(stmt.op).is_some()) {
        return;
    }
    let sources = body.predecessors();
    let mut additions = vec![Vec::new(); body.blocks.len()];
    let mut vacated = HashMap::default();
    for id in body.block_ids() {
        for at in 0..body.blocks[id].stmts.len() {
            let stmt = &body.blocks[id].stmts[at];
            let &[container @ Atom::Var(_), key, Atom::Var(item)] = &stmt.args[..] else { continue };
            if let Some(op) = vacating(stmt.op).filter(|_| body.is_counted(item))
                && let Some((block, position)) = earliest_point(body, &sources, (id, at), container, key)
            {
                let loc = stmt.loc;
                // Overwrites in different branches share one, since a second would find the container shared.
                let emptied = *vacated.entry((block, position, container, key)).or_insert_with(|| {
                    let dst = body.new_var(true);
                    additions[block.index()].push((position, Stmt { dst, op, args: smallvec![container, key], loc }));
                    dst
                });
                body.blocks[id].stmts[at].args[0] = Atom::Var(emptied);
            }
        }
    }
    body.blocks.iter_mut().zip(additions).for_each(|(block, additions)| block.insert_all(additions));
}

/// The earliest point that every path to an overwrite passes, after which the container is not read. There is none
/// unless something after it may be updated in place.
fn earliest_point(
    body: &Body,
    sources: &[SmallVec<[BlockId; 2]>],
    (overwriter, at): (BlockId, usize),
    container: Atom,
    key: Atom,
) -> Option<(BlockId, usize)> {
    let defines = |var: &Var| [container, key].contains(&Atom::Var(*var));
    let (mut found, mut passed_update, mut reach) = (None, false, REACH);
    // No edge into the blocks passed so far starts before this one.
    let mut first_source = overwriter;
    for id in (0..=overwriter.index()).rev().map(BlockId::new) {
        let block = &body.blocks[id];
        let stmts = if id == overwriter { &block.stmts[..at] } else { &block.stmts[..] };
        if id != overwriter && block.exit.args().contains(&container) {
            break;
        }
        let is_free = |stmt: &&Stmt| !stmt.args.contains(&container) && !defines(&stmt.dst);
        let from = stmts.len() - stmts.iter().rev().take(reach).take_while(is_free).count();
        // `Take` has already made the gap.
        if from > 0 && stmts[from - 1].op == Op::Take && stmts[from - 1].args[..2] == [container, key] {
            return None;
        }
        passed_update |= stmts[from..].iter().any(|stmt| may_update(stmt, body));
        if passed_update && first_source >= id {
            found = Some((id, from));
        }
        let edges = &sources[id.index()];
        reach = reach.saturating_sub(stmts.len() + edges.len() + block.params.len());
        if from > 0 || reach == 0 || block.params.iter().any(defines) || edges.iter().any(|&edge| edge >= overwriter) {
            break;
        }
        first_source = edges.iter().fold(first_source, |first, &edge| first.min(edge));
    }
    found
}
