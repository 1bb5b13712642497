//! Code sinking: moves work that only one later block needs into that block, unless that would put it in a loop.
//!
//! In `let e = Err(why)` and then `if ok then Ok(n) else e`, the cell for `e` is made only in the `else` branch.

use alloc::{vec, vec::Vec};

use ephapax_runtime::collections::{HashMap, sort_by_key};

use crate::lower::ir::{Atom, BlockId, Body, Exit, IntOp, Loop, Op, Stmt, vars};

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

/// Computes `i + 1` anew in each block that passes it round a loop as the next `i`, where it can replace `i` in place.
/// Tells whether it did, since the original may now be unused.
pub fn sink_counters(body: &mut Body) -> bool {
    if !body.has_loop() {
        return false;
    }
    let mut steps: HashMap<Atom, (BlockId, Stmt)> = HashMap::default();
    let mut changed = false;
    for id in body.block_ids() {
        for stmt in &body.blocks[id].stmts {
            if let (Op::Int(IntOp::Add(_), _), [_, Atom::Const(_)]) = (stmt.op, &stmt.args[..])
                && stmt.is_pure()
            {
                steps.insert(Atom::Var(stmt.dst), (id, stmt.clone()));
            }
        }
        let Exit::Jump(head, _) = body.blocks[id].exit else { continue };
        for at in (0..body.blocks[head].params.len()).filter(|_| head <= id) {
            if let Some((block, step)) = steps.get(&body.blocks[id].exit.args()[at])
                && *block != id
                && step.args[0] == Atom::Var(body.blocks[head].params[at])
            {
                let next = body.push(id, step.op, step.args.clone(), false, step.loc);
                body.blocks[id].exit.args_mut()[at] = Atom::Var(next);
                changed = true;
            }
        }
    }
    changed
}

pub fn sink(body: &mut Body, loops: &[Option<Loop>]) {
    let mut users = vec![Users::None; body.var_count()];
    let note = |users: &mut [Users], atoms: &[Atom], block: BlockId| {
        for var in vars(atoms) {
            let seen = &mut users[var.index()];
            *seen = if *seen == Users::None || *seen == Users::One(block) { Users::One(block) } else { Users::Many };
        }
    };
    // Each with the block that it goes to. They are in backward order, like the sweep that finds them.
    let mut moved: Vec<(BlockId, Stmt)> = Vec::new();
    for id in body.block_ids().rev() {
        note(&mut users, body.blocks[id].exit.args(), id);
        let earlier = moved.len();
        for stmt in body.blocks[id].stmts.iter().rev() {
            match users[stmt.dst.index()] {
                Users::One(user)
                    if user != id
                        && can_move(stmt, body)
                        && loops[user.index()].is_none_or(|inner| inner.contains(id)) =>
                {
                    note(&mut users, &stmt.args, user);
                    moved.push((user, stmt.clone()));
                }
                _ => note(&mut users, &stmt.args, id),
            }
        }
        if moved.len() > earlier {
            let mut gone = moved[earlier..].iter().rev().map(|(_, stmt)| stmt.dst).peekable();
            body.blocks[id].stmts.retain(|stmt| gone.next_if_eq(&stmt.dst).is_none());
        }
    }
    sort_by_key(&mut moved, |&(user, _)| user);
    for arrivals in moved.chunk_by(|a, b| a.0 == b.0) {
        body.blocks[arrivals[0].0].stmts.splice(0..0, arrivals.iter().rev().map(|(_, stmt)| stmt.clone()));
    }
}
