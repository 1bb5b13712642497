//! Removes the casts from `I32` to `I64`, which only the range analysis needs to see.
//!
//! An `I32` is sign-extended in its register, so `w = Widen(x); w * y` becomes `x * y`.

use ephapax_runtime::collections::HashMap;

use crate::lower::ir::{Atom, Block, Body, Op, Stmt, UnaryOp};

pub fn erase(body: &mut Body) {
    let widens = |stmt: &Stmt| stmt.op == Op::Unary(UnaryOp::Widen);
    if !body.stmts().any(widens) {
        return;
    }
    let originals: HashMap<Atom, Atom> =
        body.stmts().filter(|stmt| widens(stmt)).map(|stmt| (Atom::Var(stmt.dst), stmt.args[0])).collect();
    body.blocks.iter_mut().for_each(|block| block.stmts.retain(|stmt| !widens(stmt)));
    for atom in body.blocks.iter_mut().flat_map(Block::atoms_mut) {
        *atom = originals.get(atom).copied().unwrap_or(*atom);
    }
}
