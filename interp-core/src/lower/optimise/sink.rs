//! Moves work that only one later block needs into that block, unless that would put it in a loop.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::ir::{Atom, BlockId, Body, Op, Stmt, vars};

#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    One(BlockId),
    Many,
}

/// Reading a counted value later would keep it alive, and shared, for longer. Taking it later changes nothing.
fn can_move(stmt: &Stmt, body: &Body) -> bool {
    let reads_no_cell = vars(&stmt.args).all(|var| !body.is_counted(var));
    matches!(stmt.op, Op::New(_) | Op::Closure(_)) || stmt.is_pure() && reads_no_cell
}

pub fn sink(body: &mut Body) {
    let loops = body.gather_loops();
    let mut users = vec![Users::None; body.var_count()];
    let note = |users: &mut [Users], atoms: &[Atom], block: BlockId| {
        for var in vars(atoms) {
            let seen = &mut users[var.index()];
            *seen = if *seen == Users::None || *seen == Users::One(block) { Users::One(block) } else { Users::Many };
        }
    };
    // Backwards, like the sweep that fills it.
    let mut arrivals: Vec<Vec<Stmt>> = vec![Vec::new(); body.blocks.len()];
    for id in body.block_ids().rev() {
        note(&mut users, body.blocks[id].exit.args(), id);
        let mut stmts = mem::take(&mut body.blocks[id].stmts);
        let mut kept = Vec::with_capacity(stmts.len());
        while let Some(stmt) = stmts.pop() {
            match users[stmt.dst.index()] {
                Users::One(user)
                    if user != id
                        && can_move(&stmt, body)
                        && loops[user.index()].is_none_or(|inner| inner.contains(id)) =>
                {
                    note(&mut users, &stmt.args, user);
                    arrivals[user.index()].push(stmt);
                }
                _ => {
                    note(&mut users, &stmt.args, id);
                    kept.push(stmt);
                }
            }
        }
        kept.reverse();
        body.blocks[id].stmts = kept;
    }
    for (block, arrivals) in body.blocks.iter_mut().zip(arrivals) {
        block.stmts.splice(0..0, arrivals.into_iter().rev());
    }
}
