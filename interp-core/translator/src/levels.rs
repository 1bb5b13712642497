//! The loop nest: finds a function's loops, and what control must reach in each.
//!
//! Lowering lays each loop out in one piece, entered only at its top. So a branch from instruction 7 back to 3 makes a
//! loop of 3 to 7. Wasm cannot jump into a loop either, so a call that paused at 5 resumes in steps: the function's
//! level jumps to 3, and the loop's level on to 5.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use ephapax_runtime::bytecode::Op;

use super::{flow::Dataflow, graph::CallGraph};

pub struct LoopNest {
    /// The function's level and then its loops, in order.
    pub all: Vec<LoopLevel>,
    /// The instructions at which a paused call goes on.
    pub resumes: BTreeSet<usize>,
}

/// The function as a whole, or a loop in it. Instructions are named by their index.
#[derive(Default)]
pub struct LoopLevel {
    pub first: usize,
    pub last: usize,
    /// The instructions directly in it to which something jumps forward.
    pub targets: BTreeSet<usize>,
    /// The way to the places at which a paused call goes on: each is such a place, or a loop with the last one in it.
    pub resumes: Vec<(usize, usize)>,
}

impl LoopNest {
    /// Gives `None` if a branch enters a loop from the side.
    pub fn new(flow: &Dataflow, graph: &CallGraph) -> Option<Self> {
        let resumes = resume_points(flow, graph);
        Some(LoopNest { all: nest(flow, &resumes)?, resumes })
    }
}

/// A built-in that lacked input runs again. After anything else that pauses, the next instruction does.
fn resume_points(flow: &Dataflow, graph: &CallGraph) -> BTreeSet<usize> {
    let pausing =
        flow.body.iter().enumerate().filter(|(_, at)| at.op.falls_through() && graph.may_pause_in(at.instr()));
    pausing.map(|(index, at)| index + usize::from(at.op != Op::Builtin)).collect()
}

fn nest(flow: &Dataflow, resumes: &BTreeSet<usize>) -> Option<Vec<LoopLevel>> {
    let branches = || flow.targets.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)));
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
            open.push(levels.len());
            levels.push(LoopLevel { first, last, ..LoopLevel::default() });
        }
    }
    for (from, to) in branches().filter(|(from, to)| from < to) {
        let level = &mut levels[level_of[to]];
        (level.first <= from).then(|| level.targets.insert(to))?;
    }
    for &resume in resumes {
        let mut step = resume;
        loop {
            let (level, outermost) = (&mut levels[level_of[step]], level_of[step] == 0);
            level.targets.insert(step);
            level.resumes.pop_if(|(earlier, _)| *earlier == step);
            level.resumes.push((step, resume));
            if outermost {
                break;
            }
            step = level.first;
        }
    }
    Some(levels)
}
