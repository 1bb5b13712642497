//! Turns a `Drop` into a `Release` where the code shows how the cell is laid out.
//!
//! A `Drop` of the last reference calls the heap, which reads the cell's description. After `x = Field(p, 0)`, the size
//! of `p` is known, and if it holds few other cells, `Release` drops those and puts it on the free list for that size. That list is
//! a stack, so the next record of the same size is built in this very cell.

use alloc::vec;

use ephapax_runtime::{bytecode::Repr, heap::layout::dropped_by_release};

use crate::lower::ir::{Atom, Body, Op};

pub fn release_known_cells(body: &mut Body) {
    // Each layout, and the block in which it is known. That of a record or a tuple is known everywhere.
    let mut layouts = vec![None; body.var_count()];
    for (id, block) in body.blocks.iter_mut().enumerate() {
        for stmt in &mut block.stmts {
            let (ctor, cell) = match (stmt.op, &stmt.args[..]) {
                (Op::Field(ctor, _), &[Atom::Var(cell)]) => (ctor, cell),
                (Op::New(ctor), _) => (ctor, stmt.dst),
                (Op::Drop, &[Atom::Var(cell)]) => {
                    if let Some((layout, known_in)) = layouts[cell.index()]
                        && Option::is_none_or(known_in, |known_in| known_in == id)
                    {
                        stmt.op = Op::Release(layout, 0);
                    }
                    continue;
                }
                _ => continue,
            };
            if let Repr::Cell(layout) = ctor.repr
                && dropped_by_release(layout, 0).is_some()
            {
                layouts[cell.index()] = Some((layout, (!ctor.only).then_some(id)));
            }
        }
    }
}
