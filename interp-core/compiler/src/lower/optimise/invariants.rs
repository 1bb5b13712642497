//! Moves the reads that give the same value in each round of a loop in front of it.
//!
//! In `fn total(s: State, i: I32, sum: I32) = if i < List.len(s.items) then total(s, i + 1, sum + s.items[i]) else sum`,
//! both `s.items` and its length are read once. The loop then has a fixed list and a fixed bound, which compiled code
//! needs in order to check them once. Arithmetic stays where it is, since a wasm compiler moves that by itself.

use alloc::{vec, vec::Vec};
use core::mem;

use crate::lower::ir::{Atom, BlockId, Body, Exit, Loop, Op, Stmt};

/// Each takes a register for the whole loop.
const MOST_PER_LOOP: usize = 6;

/// What a statement reads, if it cannot fail on any path.
fn read_from(stmt: &Stmt) -> Option<Atom> {
    let is_read =
        matches!(stmt.op, Op::Length | Op::StringLength) || matches!(stmt.op, Op::Field(ctor, _) if ctor.only);
    is_read.then(|| stmt.args[0])
}

pub fn hoist_reads(body: &mut Body, loops: &[Option<Loop>]) {
    let mut defined_in = vec![BlockId(0); body.var_count()];
    // For the head of each loop, the block that enters it, and how many more reads it may take.
    let mut entries = vec![(BlockId(0), 0); body.blocks.len()];
    for id in body.block_ids() {
        let block = &mut body.blocks[id];
        block.params.iter().for_each(|param| defined_in[param.index()] = id);
        if let Exit::Jump(target, _) = block.exit
            && target > id
        {
            entries[target.index()] = (id, MOST_PER_LOOP);
        }
        let Some(Loop { head, .. }) = loops[id.index()] else {
            block.stmts.iter().for_each(|stmt| defined_in[stmt.dst.index()] = id);
            continue;
        };
        let (entry, room) = &mut entries[head.index()];
        let mut stmts = mem::take(&mut block.stmts);
        let moved = stmts.extract_if(.., |stmt| {
            let moves =
                *room > 0 && read_from(stmt).and_then(Atom::var).is_some_and(|var| defined_in[var.index()] < head);
            *room -= usize::from(moves);
            defined_in[stmt.dst.index()] = if moves { *entry } else { id };
            moves
        });
        let moved: Vec<Stmt> = moved.collect();
        body.blocks[*entry].stmts.extend(moved);
        body.blocks[id].stmts = stmts;
    }
}
