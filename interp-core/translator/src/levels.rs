//! The loop nest: finds a function's loops, and what control must reach in each.
//!
//! Lowering lays each loop out in one piece, entered only at its top. So a branch from instruction 7 back to 3 makes a
//! loop of 3 to 7. Wasm cannot jump into a loop either, so a run that enters an inner loop at 5 goes there in steps: the
//! function's level jumps to 3, and the outer loop's level on to 5. So the loops stay reducible, and the innermost pay nothing.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use core::ops::RangeInclusive;

use ephapax_runtime::bytecode::{Builtin, Instr, Op};

use super::{
    counted::CountedLoop,
    flow::{Dataflow, RegisterSet, set_of},
};

pub struct LoopNest {
    /// The function's level and then its loops, in order.
    pub all: Vec<LoopLevel>,
}

/// The function as a whole, or a loop in it. Instructions are named by their index.
#[derive(Default)]
pub struct LoopLevel {
    pub first: usize,
    pub last: usize,
    /// The instructions directly in it to which something jumps forward.
    pub targets: BTreeSet<usize>,
    /// The loops directly in it, as indices of [`LoopNest::all`].
    pub inner: Vec<usize>,
    /// The registers that may change in it.
    pub written: RegisterSet,
    /// Whether it cuts or joins lists or strings, which often gives ones that are not flat.
    pub makes_nodes: bool,
    /// Whether a list that it updates may be shared again in each round.
    pub shares: bool,
    pub counted: Option<CountedLoop>,
}

impl LoopNest {
    /// The loops in `scope`, which must not cut one. Gives `None` if a branch enters a loop from the side.
    pub fn new(flow: &Dataflow, scope: &RangeInclusive<usize>) -> Option<Self> {
        let mut all = nest(flow, scope)?;
        all[0].written = RegisterSet::MAX;
        for level in &mut all[1..] {
            for at in &flow.body[level.first..=level.last] {
                level.written |= set_of(at.written());
                level.shares |= matches!(at.op, Op::Dup | Op::Take | Op::Release | Op::Call | Op::CallClosure);
                level.makes_nodes |= matches!(at.instr(), Instr::Builtin { builtin, .. } if makes_nodes(builtin));
            }
            level.counted = CountedLoop::find(flow, level);
        }
        Some(LoopNest { all })
    }
}

fn makes_nodes(builtin: u32) -> bool {
    use Builtin::{ListConcat, ListRest, ListSlice, StringSlice};
    matches!(Builtin::from_id(builtin), ListConcat | ListRest | ListSlice | StringSlice)
}

fn nest(flow: &Dataflow, scope: &RangeInclusive<usize>) -> Option<Vec<LoopLevel>> {
    let branches = || scope.clone().flat_map(|from| flow.targets[from].iter().map(move |&to| (from, to)));
    let mut last_of_loop = vec![None; flow.body.len()];
    branches().filter(|(from, to)| to <= from).for_each(|(from, to)| last_of_loop[to] = Some(from));

    let mut levels = vec![LoopLevel { last: flow.body.len(), ..LoopLevel::default() }];
    // For each instruction, the innermost level that it lies in without being its first.
    let (mut level_of, mut open) = (Vec::new(), vec![0]);
    for (first, last) in last_of_loop.into_iter().enumerate() {
        while open.pop_if(|level| levels[*level].last < first).is_some() {}
        level_of.push(*open.last()?);
        if let Some(last) = last {
            // An outer loop's last back edge may stand inside an inner loop.
            for &outer in open.iter().rev() {
                levels[outer].last = levels[outer].last.max(last);
            }
            let (index, outer) = (levels.len(), &mut levels[level_of[first]]);
            outer.targets.insert(first);
            outer.inner.push(index);
            open.push(index);
            levels.push(LoopLevel { first, last, ..LoopLevel::default() });
        }
    }
    for (from, to) in branches().filter(|(from, to)| from < to) {
        let level = &mut levels[level_of[to]];
        (level.first <= from).then(|| level.targets.insert(to))?;
    }
    Some(levels)
}
