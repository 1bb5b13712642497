//! Orders functions so that callees come first, and finds those that call each other.

use alloc::vec::Vec;
use core::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    budget::Budget,
    ir::{Func, FuncId, Op, Origin},
    sparse_set::SparseSet,
};
use crate::graph::Graph;

pub type Group = SmallVec<[FuncId; 2]>;

/// Groups the functions from `first` on, callees first. Also notes in each whether it is recursive or hot, and which
/// externs it reaches.
pub fn groups(funcs: &mut [Func], first: usize, budget: &mut Budget) -> Vec<Group> {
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
    let groups: Vec<Group> = groups.collect();
    for &id in groups.iter().rev().flatten() {
        let func = &mut funcs[id.index()];
        func.hot |= func.recursive || func.origin == Origin::Lambda || func.body.has_loop();
        if func.hot {
            graph.successors(id.index() - first).iter().for_each(|&callee| funcs[first + callee as usize].hot = true);
        }
    }
    groups
}

fn annotate(funcs: &mut [Func], group: &mut Group, budget: &mut Budget) {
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
        func.recursive = recursive || func.origin == Origin::Program && func.body.has_loop();
        func.externs = externs.clone();
    }
    // Lambdas and glue can be inlined even here, so they go first, inner lambdas before outer ones.
    ephapax_runtime::collections::sort_by_key(group, |&id| {
        (matches!(funcs[id.index()].origin, Origin::Program | Origin::Library), Reverse(id))
    });
}
