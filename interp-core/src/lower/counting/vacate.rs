//! Lets an item be updated in place while a list or a map still holds it.
//!
//! In `List.set(rows, i, List.push(rows[i], x))` the list's reference to the old row is about to be dropped anyway.
//! Dropping it before the push leaves the row with one owner.

use alloc::vec::Vec;

use smallvec::smallvec;

use crate::{
    builtins,
    bytecode::{ShapeId, value::Storage},
    lower::ir::{Atom, Body, Op, Stmt, vars},
};

/// How many statements back to look for the last read of the container.
const REACH: usize = 64;

/// The operation that empties the place which `op` overwrites.
fn vacating(op: Op) -> Option<Op> {
    match op {
        Op::Set(Storage::Counted) => Some(Op::Builtin(builtins::find("List.vacate")?, ShapeId(0))),
        Op::Builtin(id, shape) if builtins::get(id).name == "Map.insert" => {
            Some(Op::Builtin(builtins::find("Map.vacate")?, shape))
        }
        _ => None,
    }
}

fn may_update(stmt: &Stmt, body: &Body) -> bool {
    let candidates = match stmt.op {
        Op::Set(_) | Op::Push(_) => &stmt.args[..1],
        Op::Builtin(id, _) if builtins::get(id).takes != 0 => &stmt.args[..1],
        Op::Call(..) | Op::Apply => &stmt.args[..],
        _ => &[],
    };
    vars(candidates).any(|var| body.is_counted(var))
}

pub fn vacate(body: &mut Body) {
    for id in body.block_ids() {
        let mut additions = Vec::new();
        for at in 0..body.blocks[id].stmts.len() {
            let stmts = &body.blocks[id].stmts;
            let &[container @ Atom::Var(_), key, Atom::Var(item)] = &stmts[at].args[..] else { continue };
            let Some(op) = vacating(stmts[at].op).filter(|_| body.is_counted(item)) else { continue };
            let is_free =
                |stmt: &&Stmt| !stmt.args.contains(&container) && ![container, key].contains(&Atom::Var(stmt.dst));
            let from = at - stmts[..at].iter().rev().take(REACH).take_while(is_free).count();
            if stmts[from..at].iter().any(|stmt| may_update(stmt, body)) {
                let (place, dst) = (stmts[at].place, body.new_var(true));
                body.blocks[id].stmts[at].args[0] = Atom::Var(dst);
                additions.push((from, Stmt { dst, op, args: smallvec![container, key], place }));
            }
        }
        body.blocks[id].insert_all(additions);
    }
}
