//! Orders functions so that callees come first, and groups those that call each other.
//!
//! The groups are the strongly connected components of the call graph. If `main` calls `even`, which calls `odd` and
//! `half`, and `odd` calls `even`, they are `[half]`, `[even, odd]` and `[main]`. Optimising in that order means that a
//! callee is already as small as it will get when its caller decides whether to inline it.

use alloc::vec::Vec;
use core::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    budget::WorkBudget,
    ir::{Func, FuncId, FuncKind, Op},
    sparse_set::SparseSet,
};
use crate::graph::Graph;

pub type CallGroup = SmallVec<[FuncId; 2]>;

/// Groups the functions from `first` on, callees first. Also notes in each whether it is recursive or hot, and which
/// externs it reaches.
pub fn groups(funcs: &mut [Func], first: usize, budget: &mut WorkBudget) -> Vec<CallGroup> {
    let mut edges = Vec::new();
    let mut loops = Vec::with_capacity(funcs.len() - first);
    let (known, new) = funcs.split_at_mut(first);
    for (func, caller) in new.iter_mut().zip(0..) {
        func.body.operations().for_each(|(op, _)| match (op, op.function()) {
            (Op::Extern(index), _) => drop(func.externs.insert(index)),
            (_, Some(callee)) if callee.index() >= first => edges.push((caller, (callee.index() - first) as u32)),
            (_, Some(callee)) => add_externs(&mut func.externs, &known[callee.index()].externs, budget),
            _ => {}
        });
        loops.push(func.body.has_loop());
    }
    let graph = Graph::new(new.len(), &edges);
    let components = graph.components();
    for members in components.groups() {
        let mut externs = SparseSet::default();
        let mut recursive = members.len() > 1;
        for &member in members {
            add_externs(&mut externs, &new[member as usize].externs, budget);
            for &callee in graph.successors(member as usize) {
                recursive |= callee == member;
                add_externs(&mut externs, &new[callee as usize].externs, budget);
            }
        }
        for &member in members {
            let func = &mut new[member as usize];
            func.recursive = recursive || func.kind == FuncKind::Program && loops[member as usize];
            func.externs = externs.clone();
        }
    }
    for member in components.order.iter().rev().map(|&member| member as usize) {
        let func = &mut new[member];
        func.hot |= func.recursive || func.kind == FuncKind::Lambda || loops[member];
        if func.hot {
            graph.successors(member).iter().for_each(|&callee| new[callee as usize].hot = true);
        }
    }
    let groups = components.groups().map(|members| {
        let mut group: CallGroup = members.iter().map(|&member| FuncId::new(first + member as usize)).collect();
        // Lambdas and glue can be inlined even here, so they go first, inner lambdas before outer ones.
        ephapax_runtime::collections::sort_by_key(&mut group, |&id| {
            (matches!(funcs[id.index()].kind, FuncKind::Program | FuncKind::Library), Reverse(id))
        });
        group
    });
    groups.collect()
}

fn add_externs(externs: &mut SparseSet, more: &SparseSet, budget: &mut WorkBudget) {
    budget.spend(externs.words());
    externs.union_with(more);
}
