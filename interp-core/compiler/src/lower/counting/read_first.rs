//! Puts the last reads of a value before its update, which then has one owner and happens in place.
//!
//! People write `(List.push(xs, x), List.len(xs))`, and swap with `List.set(List.set(xs, i, xs[j]), j, xs[i])`.
//! Taken strictly from left to right, each would copy the list.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::collections::HashMap;

use super::takes;
use crate::lower::ir::{Body, Func, Op, Stmt, Var};

pub fn read_first(body: &mut Body, funcs: &[Func]) {
    for block in &mut body.blocks {
        if block.stmts.iter().any(|stmt| updated(stmt, funcs).is_some()) {
            hoist_reads(&mut block.stmts);
            delay_updates(&mut block.stmts, funcs);
        }
    }
}

/// The list, map or string that the statement changes in place if it can.
fn updated(stmt: &Stmt, funcs: &[Func]) -> Option<Var> {
    let updates = matches!(stmt.op, Op::Set(_) | Op::Push(_) | Op::Builtin(..)) && takes(stmt.op, 0, funcs);
    stmt.args.first().filter(|_| updates)?.var()
}

/// A `Set` may trap, so it stays. Reads that cannot trap in any other way go before it.
fn hoist_reads(stmts: &mut Vec<Stmt>) {
    let mut first_set: HashMap<Var, usize> = HashMap::default();
    let mut moves = Vec::new();
    for at in 0..stmts.len() {
        let Some(list) = stmts[at].args.first().and_then(|atom| atom.var()) else { continue };
        match (stmts[at].op, first_set.get(&list).copied()) {
            (Op::Set(_), None) => drop(first_set.insert(list, at)),
            (Op::Length, Some(set)) => moves.push((at, set)),
            (Op::Get(_), Some(set)) if stmts[at].args[1] == stmts[set].args[1] => {
                // If the index is out of bounds, the error is the one that the `Set` would have given.
                stmts[at].loc = stmts[set].loc;
                moves.push((at, set));
            }
            _ => {}
        }
    }
    rearrange(stmts, &moves);
}

/// An update that cannot trap waits for the last read of the old value, unless the new one is needed sooner.
fn delay_updates(stmts: &mut Vec<Stmt>, funcs: &[Func]) {
    // For the statements after the current one: each variable's first use, and its last if that only reads it.
    let mut uses: HashMap<Var, (usize, Option<usize>)> = HashMap::default();
    let mut moves = Vec::new();
    for (at, stmt) in stmts.iter().enumerate().rev() {
        if let Some(&(_, Some(last_read))) = updated(stmt, funcs).and_then(|old| uses.get(&old))
            && stmt.is_pure()
            && uses.get(&stmt.dst).is_none_or(|&(needed, _)| needed > last_read)
        {
            moves.push((at, last_read + 1));
        }
        for (index, atom) in stmt.args.iter().enumerate() {
            if let Some(var) = atom.var() {
                uses.entry(var).or_insert((at, (!takes(stmt.op, index, funcs)).then_some(at))).0 = at;
            }
        }
    }
    rearrange(stmts, &moves);
}

/// For each `(from, to)`, puts the statement at `from` just before where the one at `to` stood.
fn rearrange(stmts: &mut Vec<Stmt>, moves: &[(usize, usize)]) {
    if moves.is_empty() {
        return;
    }
    let mut staying: Vec<Option<Stmt>> = mem::take(stmts).into_iter().map(Some).collect();
    let mut arriving = vec![Vec::new(); staying.len() + 1];
    for &(from, to) in moves {
        arriving[to].extend(staying[from].take());
    }
    staying.push(None);
    for (arrived, stayed) in arriving.into_iter().zip(staying) {
        stmts.extend(arrived.into_iter().chain(stayed));
    }
}
