//! Finds a map's oldest key or value without listing the others.
//!
//! The library has no function for that: programs write `Map.keys(m)[0]`, or `List.first` or a pattern, which come to
//! the same. Listing a map that has holes takes linear time. So where only the length and item 0 of the list are read,
//! the length becomes the map's, and the list one of at most that first item.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::Builtin;
use smallvec::smallvec;

use crate::lower::ir::{Atom, Body, Op, Stmt};

/// The operation that gives only the first item of what `op` lists.
fn shortened(op: Op) -> Option<Op> {
    match op {
        Op::Builtin(Builtin::MapKeys, shape) => Some(Op::Builtin(Builtin::MapOldestKey, shape)),
        Op::Builtin(Builtin::MapValues, shape) => Some(Op::Builtin(Builtin::MapOldestValue, shape)),
        _ => None,
    }
}

pub fn list_only_oldest(body: &mut Body) {
    if !body.stmts().any(|stmt| shortened(stmt.op).is_some()) {
        return;
    }
    let mut other_uses = body.use_counts();
    for stmt in body.stmts() {
        if let (Op::Length, &[Atom::Var(list)]) | (Op::Get(_), &[Atom::Var(list), Atom::Const(0)]) =
            (stmt.op, &stmt.args[..])
        {
            other_uses[list.index()] -= 1;
        }
    }
    let mut lengths = vec![None; body.var_count()];
    for id in body.block_ids() {
        let mut additions = Vec::new();
        for at in 0..body.blocks[id].stmts.len() {
            let Stmt { dst: list, op, loc, .. } = body.blocks[id].stmts[at];
            if let Some(oldest @ Op::Builtin(_, shape)) = shortened(op).filter(|_| other_uses[list.index()] == 0) {
                let (dst, args) = (body.new_var(false), body.blocks[id].stmts[at].args.clone());
                additions.push((at, Stmt { dst, op: Op::Builtin(Builtin::MapLen, shape), args, loc }));
                body.blocks[id].stmts[at].op = oldest;
                lengths[list.index()] = Some(dst);
            }
        }
        body.blocks[id].insert_all(additions);
    }
    for stmt in body.blocks.iter_mut().flat_map(|block| &mut block.stmts) {
        if let (Op::Length, &[Atom::Var(list)]) = (stmt.op, &stmt.args[..])
            && let Some(length) = lengths[list.index()]
        {
            (stmt.op, stmt.args) = (Op::Copy, smallvec![Atom::Var(length)]);
        }
    }
}
