//! Puts the constants that no instruction can hold into registers, ahead of the loop if they are in one.
//!
//! `i + 1` has an instruction that holds the 1, but `x * 0.5` needs its constant in a register. In a loop, that is
//! loaded once, in the block that jumps to the loop's head.

use alloc::vec::Vec;
use core::mem;

use smallvec::smallvec;

use crate::lower::{
    ir::{Atom, BlockId, Body, Exit, IntOp, Loop, Op, Stmt, Test},
    sites::DebugLoc,
};

/// More would cost a short loop more than they save.
const HOISTED_PER_LOOP: usize = 12;

pub fn small(atom: Atom) -> Option<i32> {
    i32::try_from(atom.constant()? as i64).ok()
}

/// Whether some instruction for `op` holds its argument at `index`.
fn is_held(op: Op, index: usize, atom: Atom) -> bool {
    let k = small(atom).filter(|_| index == 1);
    match op {
        Op::Copy | Op::Call(..) | Op::Apply => true,
        Op::Int(IntOp::Add(_) | IntOp::Mul(_) | IntOp::And | IntOp::Xor, _) => k.is_some(),
        Op::Int(IntOp::Div | IntOp::Rem, _) => k.is_some_and(|k| k >= 2),
        _ => false,
    }
}

fn is_held_by_exit(exit: &Exit, index: usize) -> bool {
    let k = small(exit.args()[index]);
    match exit {
        Exit::Jump(..) | Exit::TailCall(..) => true,
        Exit::Branch(Test::Eq | Test::Lt, ..) if index == 1 => k.is_some(),
        Exit::Branch(Test::Lt, [_, Atom::Var(_)], _) => k.is_some_and(|k| k < i32::MAX),
        _ => false,
    }
}

/// The block before a loop, with the constants that it has loaded.
struct Preheader {
    head: BlockId,
    block: BlockId,
    loaded: Vec<(Atom, Atom)>,
}

pub fn load_constants(body: &mut Body, loops: &[Option<Loop>]) {
    let mut preheaders: Vec<Preheader> = Vec::new();
    for id in body.block_ids() {
        let mut preheader = loops[id.index()].and_then(|inner| preheaders.iter_mut().rfind(|p| p.head == inner.head));
        let mut loads = Vec::new();
        let mut load = |body: &mut Body, constant: Atom, position: usize| {
            if let Some(known) = preheader.iter().flat_map(|p| &p.loaded).find(|(bits, _)| *bits == constant) {
                return known.1;
            }
            let stmt = Stmt { dst: body.new_var(false), op: Op::Copy, args: smallvec![constant], loc: DebugLoc::NONE };
            let loaded = Atom::Var(stmt.dst);
            match preheader.as_mut().filter(|preheader| preheader.loaded.len() < HOISTED_PER_LOOP) {
                Some(preheader) => {
                    preheader.loaded.push((constant, loaded));
                    body.blocks[preheader.block].stmts.push(stmt);
                }
                None => loads.push((position, stmt)),
            }
            loaded
        };
        let mut stmts = mem::take(&mut body.blocks[id].stmts);
        for (position, stmt) in stmts.iter_mut().enumerate() {
            for (index, arg) in stmt.args.iter_mut().enumerate() {
                if arg.constant().is_some() && !is_held(stmt.op, index, *arg) {
                    *arg = load(body, *arg, position);
                }
            }
        }
        for index in 0..body.blocks[id].exit.args().len() {
            let arg = body.blocks[id].exit.args()[index];
            if arg.constant().is_some() && !is_held_by_exit(&body.blocks[id].exit, index) {
                body.blocks[id].exit.args_mut()[index] = load(body, arg, stmts.len());
            }
        }
        body.blocks[id].stmts = stmts;
        body.blocks[id].insert_all(loads);
        if let Exit::Jump(head, _) = body.blocks[id].exit
            && head > id
            && body.blocks[head].is_loop
        {
            preheaders.push(Preheader { head, block: id, loaded: Vec::new() });
        }
    }
}
