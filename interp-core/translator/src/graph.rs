//! What the call graph says about each function: whether it may pause, and whether it may recur.
//!
//! If `main` calls `ask`, which calls the host, both may pause, so both need code to save their registers and to
//! resume. A `fib` that `main` also calls needs none. But it may recur, so the size of its wasm frame bounds how deep
//! compiled code can go. A call of a closure counts as a call of every function that any closure holds.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::{Builtin, Callee, Function, Instr};

/// Its nodes are the functions, and then one that stands for whatever a closure may hold.
pub struct CallGraph<'a> {
    code: &'a [u32],
    pauses: Vec<bool>,
    recurs: Vec<bool>,
}

impl<'a> CallGraph<'a> {
    pub fn new(code: &'a [u32], functions: &[Function]) -> Self {
        let nodes = functions.len() + 1;
        let mut graph = CallGraph { code, pauses: vec![false; nodes], recurs: vec![true; nodes] };
        let (mut callees, mut callers) = (vec![Vec::new(); nodes], vec![Vec::new(); nodes]);
        let mut link = |from: usize, to: usize| {
            callees[from].push(to);
            callers[to].push(from);
        };
        let mut pausing = Vec::new();
        for (node, function) in functions.iter().enumerate() {
            for instr in function.instructions().map(|at| at.instr()) {
                if let Some(callee) = graph.called_by(instr) {
                    link(node, callee);
                } else if let Instr::Closure { callee, curried, .. } = instr {
                    [callee, curried].into_iter().for_each(|held| link(nodes - 1, graph.node(held)));
                } else if pauses_itself(instr) {
                    pausing.push(node);
                }
            }
        }
        while let Some(node) = pausing.pop() {
            if !core::mem::replace(&mut graph.pauses[node], true) {
                pausing.extend(&callers[node]);
            }
        }
        clear_acyclic(&callees, &callers, &mut graph.recurs);
        clear_acyclic(&callers, &callees, &mut graph.recurs);
        graph
    }

    pub fn may_pause(&self, function: Function) -> bool {
        self.pauses[function.header.index as usize]
    }

    pub fn may_recur(&self, function: Function) -> bool {
        self.recurs[function.header.index as usize]
    }

    /// Whether the run may pause during this instruction, or during the call that it makes.
    pub fn may_pause_in(&self, instr: Instr) -> bool {
        pauses_itself(instr) || self.called_by(instr).is_some_and(|node| self.pauses[node])
    }

    fn node(&self, callee: Callee) -> usize {
        Function::at(self.code, callee).map_or(0, |function| function.header.index as usize)
    }

    fn called_by(&self, instr: Instr) -> Option<usize> {
        match instr {
            Instr::Call { callee, .. } | Instr::TailCall { callee } | Instr::Global { callee, .. } => {
                Some(self.node(callee))
            }
            Instr::CallClosure { .. } | Instr::TailCallClosure { .. } => Some(self.pauses.len() - 1),
            _ => None,
        }
    }
}

fn pauses_itself(instr: Instr) -> bool {
    match instr {
        Instr::Builtin { builtin, .. } => Builtin::from_id(builtin).signature().reads_input,
        _ => matches!(instr, Instr::Extern { .. }),
    }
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
