//! Which units may recur.
//!
//! A `fib` may, so the size of its wasm frame bounds how deep compiled code can go. The `main` that calls it is on the
//! stack once at most. A call of a closure counts as a call of every function with that many parameters.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{
    module::MAX_ARITY,
    select::{CallTarget, Unit},
};

/// For each unit, whether a chain of calls in the module may lead from it to itself.
pub fn may_recur(units: &[Unit]) -> Vec<bool> {
    // The nodes are the units, and then one for the closures of each arity.
    let closures = |arity: u32| units.len() + arity.min(MAX_ARITY) as usize;
    let nodes = closures(MAX_ARITY) + 1;
    let whole = || units.iter().enumerate().filter(|(_, unit)| unit.is_whole);
    let node_of: BTreeMap<u32, usize> = whole().map(|(node, unit)| (unit.function.callee.0, node)).collect();
    let (mut callees, mut callers) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
    let mut link = |from: usize, to: usize| {
        callees[from].push(to);
        callers[to].push(from);
    };
    whole().for_each(|(node, unit)| link(closures(unit.function.header.arity), node));
    for (node, unit) in units.iter().enumerate() {
        for target in unit.calls() {
            match target {
                CallTarget::Function(callee) => node_of.get(&callee.0).into_iter().for_each(|&to| link(node, to)),
                CallTarget::Closure { arity } => link(node, closures(arity)),
            }
        }
    }
    let mut recurs = vec![true; nodes];
    clear_acyclic(&callees, &callers, &mut recurs);
    clear_acyclic(&callers, &callees, &mut recurs);
    recurs
}

/// Clears `recurs` for each node from which `edges` lead to no cycle.
fn clear_acyclic(edges: &[Vec<usize>], reversed: &[Vec<usize>], recurs: &mut [bool]) {
    let mut left: Vec<usize> = edges.iter().map(Vec::len).collect();
    let mut ends: Vec<usize> = (0..edges.len()).filter(|&node| left[node] == 0).collect();
    while let Some(node) = ends.pop() {
        recurs[node] = false;
        for &other in &reversed[node] {
            left[other] -= 1;
            if left[other] == 0 {
                ends.push(other);
            }
        }
    }
}
