//! Scalar replacement: passes the fields of a tuple, a record or a constructor to a block, in place of the cell.
//!
//! The block builds the cell again at its start. Simplifying then reads the fields without it, and it goes unused. So a
//! fold with a pair for its accumulator allocates nothing as it goes round:
//!
//! ```text
//! b1(s):  x = Field(s, 0); …          =>     b1(x, y):  …
//!         t = New(p, q); Jump b1(t)                     Jump b1(p, q)
//! ```

use alloc::{vec, vec::Vec};
use core::mem;

use smallvec::smallvec;

use crate::lower::{
    ir::{Atom, Atoms, BlockId, Body, Ctor, Exit, Op, Stmt, Var, vars},
    sites::DebugLoc,
};

const MAX_FIELDS: u16 = 12;
const MAX_PARAMS: usize = 32;

/// Tells whether anything changed.
pub fn unbox(body: &mut Body) -> bool {
    let mut made: Vec<Option<(Ctor, DebugLoc)>> = vec![None; body.var_count()];
    // Unboxing gains nothing for a value that is only stored or returned.
    let mut is_opened = vec![false; body.var_count()];
    let uses = body.use_counts();
    for block in &body.blocks {
        for stmt in &block.stmts {
            match stmt.op {
                // A cell that is needed elsewhere would be made twice.
                Op::New(ctor) if uses[stmt.dst.index()] == 1 => made[stmt.dst.index()] = Some((ctor, stmt.loc)),
                Op::Field(..) => vars(&stmt.args).for_each(|var| is_opened[var.index()] = true),
                _ => {}
            }
        }
        if let Exit::Jump(_, args) = &block.exit {
            vars(args).for_each(|var| is_opened[var.index()] = true);
        }
    }
    let sources = body.predecessors();
    let mut changed = false;
    for id in body.block_ids().skip(1) {
        for at in (0..body.blocks[id].params.len()).rev() {
            let param = body.blocks[id].params[at];
            if is_opened.get(param.index()) == Some(&true)
                && body.blocks[id].params.len() < MAX_PARAMS
                && let Some((ctor, loc)) = common_constructor(body, id, at, &sources[id.index()], &made)
            {
                split(body, id, at, &sources[id.index()], ctor, loc);
                made[param.index()] = (uses[param.index()] == 1).then_some((ctor, loc));
                changed = true;
            }
        }
    }
    changed
}

/// What every edge passes for a parameter. A loop's first value need not be in sight, if its type has one variant.
fn common_constructor(
    body: &Body,
    id: BlockId,
    at: usize,
    sources: &[BlockId],
    made: &[Option<(Ctor, DebugLoc)>],
) -> Option<(Ctor, DebugLoc)> {
    let block = &body.blocks[id];
    let passed = |source: &BlockId| body.blocks[*source].exit.args()[at];
    let maker = |source: &BlockId| *made.get(passed(source).var()?.index())?;
    let (ctor, loc) = sources.iter().rev().filter(|&&source| !block.is_loop || source >= id).find_map(maker)?;
    let agrees = |source: &BlockId| {
        let is_free = block.is_loop && ctor.only && (*source < id || passed(source) == Atom::Var(block.params[at]));
        is_free || maker(source).is_some_and(|(other, _)| other == ctor)
    };
    (ctor.slots() <= MAX_FIELDS && sources.iter().all(agrees)).then_some((ctor, loc))
}

fn split(body: &mut Body, id: BlockId, at: usize, sources: &[BlockId], ctor: Ctor, loc: DebugLoc) {
    for &source in sources {
        let Exit::Jump(_, mut args) = mem::take(&mut body.blocks[source].exit) else { continue };
        let whole = args.remove(at);
        for slot in 0..ctor.slots() {
            let field =
                body.push(source, Op::Field(ctor, slot), smallvec![whole], ctor.is_counted(slot), DebugLoc::NONE);
            args.push(Atom::Var(field));
        }
        body.blocks[source].exit = Exit::Jump(id, args);
    }
    let dst: Var = body.blocks[id].params.remove(at);
    let args: Atoms = (0..ctor.slots()).map(|slot| body.new_param(id, ctor.is_counted(slot))).collect();
    body.blocks[id].stmts.insert(0, Stmt { dst, op: Op::New(ctor), args, loc });
}
