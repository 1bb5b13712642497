//! Finds a function's loops, and what control must reach in each.
//!
//! Lowering lays each loop out in one piece, entered only at its top.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use ephapax_runtime::bytecode::Op;

use super::{flow::Flow, graph::CallGraph};

pub struct Levels {
    /// The function's level and then its loops, in order.
    pub all: Vec<Level>,
    /// The instructions at which a paused call goes on.
    pub resumes: BTreeSet<usize>,
}

/// The function as a whole, or a loop in it. Instructions are named by their index.
#[derive(Default)]
pub struct Level {
    pub first: usize,
    pub last: usize,
    /// The instructions directly in it to which something jumps forward.
    pub targets: BTreeSet<usize>,
    /// The way to the places at which a paused call goes on: each is such a place, or a loop with the last one in it.
    pub resumes: Vec<(usize, usize)>,
}

impl Levels {
    /// Gives `None` if a branch enters a loop from the side.
    pub fn new(flow: &Flow, graph: &CallGraph) -> Option<Self> {
        let resumes = resume_points(flow, graph);
        Some(Levels { all: nest(flow, &resumes)?, resumes })
    }
}

/// A built-in that lacked input runs again. After anything else that pauses, the next instruction does.
fn resume_points(flow: &Flow, graph: &CallGraph) -> BTreeSet<usize> {
    let pausing =
        flow.body.iter().enumerate().filter(|(_, at)| at.op.falls_through() && graph.may_pause_in(at.instr()));
    pausing.map(|(index, at)| index + usize::from(at.op != Op::Builtin)).collect()
}

fn nest(flow: &Flow, resumes: &BTreeSet<usize>) -> Option<Vec<Level>> {
    let branches = || flow.targets.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)));
    let mut last_of_loop = vec![None; flow.body.len()];
    branches().filter(|(from, to)| to <= from).for_each(|(from, to)| last_of_loop[to] = Some(from));

    let mut levels = vec![Level { last: flow.body.len(), ..Level::default() }];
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
            levels.push(Level { first, last, ..Level::default() });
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
