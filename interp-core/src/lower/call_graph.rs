//! Orders functions so that callees come first, and finds those that call each other.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    budget::Budget,
    ir::{Func, FuncId, Op, Origin},
    sparse_set::SparseSet,
};

pub type Group = SmallVec<[FuncId; 2]>;

/// The strongly connected components of the functions from `first` on, by Tarjan's method with an explicit stack.
/// Also notes in each function whether it is recursive or hot, and which externs it reaches.
pub fn groups(funcs: &mut [Func], first: usize, budget: &mut Budget) -> Vec<Group> {
    const UNSEEN: usize = 0;
    const GROUPED: usize = usize::MAX;
    let callees: Vec<Group> = funcs[first..]
        .iter()
        .map(|func| func.body.operations().filter_map(|(op, _)| op.function()).collect())
        .collect();
    // For each function, the lowest height on `open` that it is known to reach.
    let mut lowest = vec![UNSEEN; callees.len()];
    let mut open = Vec::new();
    let mut path = Vec::new();
    let mut groups = Vec::new();
    for root in 0..callees.len() {
        let mut entering = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                lowest[node] = open.len();
                path.push((node, open.len(), 0));
            }
            let Some((node, height, next)) = path.last_mut() else { break };
            if let Some(callee) = callees[*node].get(*next) {
                match callee.index().checked_sub(first) {
                    Some(callee) if lowest[callee] == UNSEEN => entering = Some(callee),
                    Some(callee) => (lowest[*node], *next) = (lowest[*node].min(lowest[callee]), *next + 1),
                    None => *next += 1,
                }
                continue;
            }
            if lowest[*node] == *height {
                let members = open.drain(*height - 1..).inspect(|&member| lowest[member] = GROUPED);
                let mut group: Group = members.map(|member| FuncId::new(first + member)).collect();
                annotate(funcs, &mut group, budget);
                groups.push(group);
            }
            path.pop();
        }
    }
    for &id in groups.iter().rev().flatten() {
        let func = &mut funcs[id.index()];
        func.hot |= func.recursive || func.origin == Origin::Lambda || func.body.has_loop();
        if func.hot {
            let new_callees = callees[id.index() - first].iter().filter(|callee| callee.index() >= first);
            new_callees.for_each(|callee| funcs[callee.index()].hot = true);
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
    crate::collections::sort_by_key(group, |&id| {
        (matches!(funcs[id.index()].origin, Origin::Program | Origin::Library), Reverse(id))
    });
}
