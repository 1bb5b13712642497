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
    for (func, caller) in funcs[first..].iter().zip(0..) {
        let callees = func.body.operations().filter_map(|(op, _)| op.function()?.index().checked_sub(first));
        edges.extend(callees.map(|callee| (caller, callee as u32)));
    }
    let graph = Graph::new(funcs.len() - first, &edges);
    let components = graph.components();
    let groups = components.groups().map(|members| {
        let mut group = members.iter().map(|&member| FuncId::new(first + member as usize)).collect();
        annotate(funcs, &mut group, budget);
        group
    });
    let groups: Vec<CallGroup> = groups.collect();
    for &id in groups.iter().rev().flatten() {
        let func = &mut funcs[id.index()];
        func.hot |= func.recursive || func.kind == FuncKind::Lambda || func.body.has_loop();
        if func.hot {
            graph.successors(id.index() - first).iter().for_each(|&callee| funcs[first + callee as usize].hot = true);
        }
    }
    groups
}

fn annotate(funcs: &mut [Func], group: &mut CallGroup, budget: &mut WorkBudget) {
    let mut externs = SparseSet::default();
    let mut recursive = group.len() > 1;
    for &member in group.iter() {
        for (op, _) in funcs[member.index()].body.operations() {
            if let Op::Extern(index) = op {
                externs.insert(index);
            } else if let Some(callee) = op.function() {
                recursive |= callee == member;
                budget.spend(externs.words());
                externs.union_with(&funcs[callee.index()].externs);
            }
        }
    }
    for &member in group.iter() {
        let func = &mut funcs[member.index()];
        func.recursive = recursive || func.kind == FuncKind::Program && func.body.has_loop();
        func.externs = externs.clone();
    }
    // Lambdas and glue can be inlined even here, so they go first, inner lambdas before outer ones.
    ephapax_runtime::collections::sort_by_key(group, |&id| {
        (matches!(funcs[id.index()].kind, FuncKind::Program | FuncKind::Library), Reverse(id))
    });
}
