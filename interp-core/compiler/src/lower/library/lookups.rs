//! Looks a key up once where the program does so again in the same map.
//!
//! `Map.insert(m, k, Map.get_or(m, k, 0) + 1)` finds the entry of `k` in order to read it, and would search again to
//! write it. If every path to an insertion has passed `i = Find(m, k)`, the insertion becomes:
//!
//! ```text
//! if i < 0 then Append(m, k, value) else SetAt(m, i, value)
//! ```
//!
//! A second `Find(m, k)`, as after `Map.contains`, becomes `i` itself.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::{bytecode::Builtin, collections::HashMap};
use smallvec::smallvec;

use crate::lower::ir::{Atom, BlockId, Body, Exit, Op, Stmt, Test};

/// How many steps up the dominator tree are taken for one question.
const REACH: usize = 32;

/// For each block, an earlier one that every path to it passes: the nearest, if that is within reach.
fn dominators(body: &Body) -> Vec<BlockId> {
    let mut above: Vec<Option<BlockId>> = vec![None; body.blocks.len()];
    for id in body.block_ids() {
        for &target in body.blocks[id].exit.targets().iter().filter(|&&target| target > id) {
            let (mut a, mut b) = (id, above[target.index()].unwrap_or(id));
            for _ in 0..REACH {
                if a != b {
                    (a, b) = (a.min(b), above[a.max(b).index()].unwrap_or(BlockId(0)));
                }
            }
            above[target.index()] = Some(if a == b { a } else { BlockId(0) });
        }
    }
    above.into_iter().map(|block| block.unwrap_or(BlockId(0))).collect()
}

fn finds(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::MapFind | Builtin::MapFindText | Builtin::MapFindPlain)
}

pub fn reuse_lookups(body: &mut Body) {
    if !body.stmts().any(|stmt| matches!(stmt.op, Op::Builtin(builtin, _) if finds(builtin))) {
        return;
    }
    let above = dominators(body);
    // By map and key: the block of the lookup, and the entry that it gave.
    let mut found: HashMap<(Atom, Atom), (BlockId, Atom)> = HashMap::default();
    let mut order = Vec::with_capacity(body.blocks.len());
    for id in body.block_ids() {
        let (mut current, exit, loc) = (id, mem::take(&mut body.blocks[id].exit), body.blocks[id].loc);
        order.push(id);
        for mut stmt in mem::take(&mut body.blocks[id].stmts) {
            if let (Op::Builtin(builtin, shape), &[map, key, ..]) = (stmt.op, &stmt.args[..]) {
                let passed = |block| {
                    core::iter::successors(Some(id), |it| Some(above[it.index()])).take(REACH).any(|it| it == block)
                };
                let entry = found.get(&(map, key)).filter(|&&(block, _)| passed(block)).map(|it| it.1);
                let result = Atom::Var(stmt.dst);
                match (builtin, entry) {
                    (_, None) if finds(builtin) => drop(found.insert((map, key), (id, result))),
                    (_, Some(entry)) if finds(builtin) => (stmt.op, stmt.args) = (Op::Copy, smallvec![entry]),
                    (Builtin::MapVacate, Some(entry)) => {
                        found.insert((result, key), (id, entry));
                        (stmt.op, stmt.args[1]) = (Op::Builtin(Builtin::MapVacateAt, shape), entry);
                    }
                    (Builtin::MapInsert, Some(entry)) => {
                        current = branch_on_entry(body, current, &stmt, entry, &mut order);
                        continue;
                    }
                    _ => {}
                }
            }
            body.blocks[current].stmts.push(stmt);
        }
        (body.blocks[current].exit, body.blocks[current].loc) = (exit, loc);
    }
    body.reorder(&order);
}

/// Ends a block with the two ways to do an insertion, and gives the block in which they meet.
fn branch_on_entry(
    body: &mut Body,
    block: BlockId,
    insertion: &Stmt,
    entry: Atom,
    order: &mut Vec<BlockId>,
) -> BlockId {
    let (Op::Builtin(_, shape), &[map, key, value]) = (insertion.op, &insertion.args[..]) else { return block };
    let [missing, present, join] = [(); 3].map(|()| body.new_block());
    order.extend([missing, present, join]);
    body.blocks[block].exit = Exit::Branch(Test::Lt, [entry, Atom::int(0)], [missing, present]);
    for (side, builtin, place) in [(missing, Builtin::MapAppend, key), (present, Builtin::MapSetAt, entry)] {
        let changed = body.push(side, Op::Builtin(builtin, shape), smallvec![map, place, value], true, insertion.loc);
        body.blocks[side].exit = Exit::Jump(join, smallvec![Atom::Var(changed)]);
    }
    [block, missing, present].into_iter().for_each(|id| body.blocks[id].loc = insertion.loc);
    body.blocks[join].params.push(insertion.dst);
    join
}
