//! Ends a record's life field by field.
//!
//! In `{ items = List.push(log.items, x), count = log.count + 1 }`, `log` is still needed after the push, and holds a
//! second reference to its list, so the push would copy. Therefore, if a field of a record or a tuple is consumed, all
//! its fields are read at once, as soon as it exists. The record then dies before the push, which is in place.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::collections::HashMap;

use super::borrowing;
use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Body, Func, Op, Stmt, Var},
};

/// The owner and the slot, if the statement reads a field that is there whatever the value.
fn product_field(stmt: &Stmt) -> Option<(Var, u16)> {
    match stmt.op {
        Op::Field(ctor, slot) if ctor.only => Some((stmt.args[0].var()?, slot)),
        _ => None,
    }
}

pub fn hoist(body: &mut Body, funcs: &[Func], budget: &mut WorkBudget) {
    if !body.stmts().any(|stmt| product_field(stmt).is_some() && body.is_counted(stmt.dst)) {
        return;
    }
    let consumed = borrowing::consumed(body, &[], funcs, budget);
    // The first read of each field stands for them all.
    let mut first: Vec<Var> = (0..body.var_count()).map(Var::new).collect();
    let mut reads: HashMap<(Var, u16), Var> = HashMap::default();
    let mut is_opened = vec![false; body.var_count()];
    for stmt in body.stmts() {
        if let Some((owner, slot)) = product_field(stmt) {
            let owner = first[owner.index()];
            first[stmt.dst.index()] = *reads.entry((owner, slot)).or_insert(stmt.dst);
            is_opened[owner.index()] |= consumed[stmt.dst.index()] && body.is_counted(stmt.dst);
        }
    }

    let mut renamed: Vec<Var> = (0..body.var_count()).map(Var::new).collect();
    let mut hoisted: Vec<Vec<Stmt>> = vec![Vec::new(); body.var_count()];
    for block in &mut body.blocks {
        block.stmts.retain(|stmt| {
            let owner = product_field(stmt).map(|(owner, _)| first[owner.index()]);
            let Some(owner) = owner.filter(|owner| is_opened[owner.index()]) else { return true };
            renamed[stmt.dst.index()] = first[stmt.dst.index()];
            if first[stmt.dst.index()] == stmt.dst {
                hoisted[owner.index()].push(stmt.clone());
            }
            false
        });
    }
    for block in &mut body.blocks {
        let mut stmts = Vec::with_capacity(block.stmts.len());
        let mut add = |stmts: &mut Vec<Stmt>, owner: Var| {
            let mut next = stmts.len();
            stmts.append(&mut hoisted[owner.index()]);
            while let Some(field) = stmts.get(next).map(|stmt| stmt.dst) {
                stmts.append(&mut hoisted[field.index()]);
                next += 1;
            }
        };
        block.params.iter().for_each(|&param| add(&mut stmts, param));
        for stmt in mem::take(&mut block.stmts) {
            let defined = stmt.dst;
            stmts.push(stmt);
            add(&mut stmts, defined);
        }
        block.stmts = stmts;
        for atom in block.atoms_mut() {
            *atom = atom.var().map_or(*atom, |var| Atom::Var(renamed[var.index()]));
        }
    }
}
