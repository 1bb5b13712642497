//! Frees the globals of a session that no code can read any more.
//!
//! ```text
//! > let xs = List.range(0, 1000000)
//! > let first = fn() => xs[0]
//! > let xs = [1]        // the old `xs` stays: `first` reads it
//! > let first = 0       // now both are freed
//! ```
//!
//! Reference counts cannot tell this, since a closure does not capture a global: its code names it. So the search
//! alternates between the heap and the code. A global leads to the closures in its value, a closure to its functions,
//! and a function to those that it calls and to the globals that it reads.
//!
//! A cell does not say whether it is a closure. It counts as one if its layout and its first slot are those that some
//! `Closure` instruction writes. Data that happens to look the same keeps a global for longer, and does no other harm.

use alloc::{vec, vec::Vec};
use core::mem;

use super::Machine;
use crate::{
    bytecode::{
        AnyOperand, Callee, Function, Instr,
        value::{CellLayout, is_immediate, payload, tag, tagged},
    },
    collections::HashSet,
};

/// The layout and the first slot of each closure that the code can make.
#[derive(Default)]
pub(super) struct ClosureIndex {
    closures: HashSet<(CellLayout, u64)>,
    /// How many words of the code have been searched. Each input adds little, so the rest is not read again.
    searched: u32,
}

impl ClosureIndex {
    /// Call it when the code has changed, and now has this many words.
    pub fn follow(&mut self, words: usize) {
        if words < self.searched as usize {
            *self = Self::default();
        }
    }

    fn search(&mut self, code: &[u32]) {
        for at in Function::all(code, Callee(self.searched)).flat_map(Function::instructions) {
            if let Instr::Closure { layout, callee, curried, .. } = at.instr() {
                self.closures.insert((layout, tagged(callee.0, curried.0)));
            }
        }
        self.searched = code.len() as u32;
    }
}

impl Machine {
    /// Between the inputs of a session, empties each global that is not among `named` and that no closure in a
    /// remaining global can read. `named` must include all that code which is lowered or run later may start from.
    ///
    /// The `literals` are filled again when they are needed, so each is emptied as soon as no value shares its text.
    pub fn clear_unreachable_globals(&mut self, named: &[u32], literals: &[u32]) {
        self.recover();
        let mut unreached: Vec<bool> = self.globals.filled().collect();
        for &index in named.iter().chain(literals) {
            unreached.get_mut(index as usize).map(mem::take);
        }
        if unreached.contains(&true) {
            self.closures.search(self.code.words());
            self.follow_closures(named, &mut unreached);
            (0..).zip(unreached).filter(|&(_, unreached)| unreached).for_each(|(index, _)| self.clear_global(index));
        }
        for &index in literals {
            if self.globals.root(index).is_some_and(|text| !is_immediate(text) && self.heap.memory().is_unique(text)) {
                self.clear_global(index);
            }
        }
    }

    /// Takes out of `unreached` the globals that the closures in `named` lead to.
    fn follow_closures(&self, named: &[u32], unreached: &mut [bool]) {
        let (mut globals, mut functions) = (named.to_vec(), vec![]);
        let (mut seen_cells, mut seen_functions) = (HashSet::default(), HashSet::default());
        while let Some(index) = globals.pop().filter(|_| !self.closures.closures.is_empty()) {
            let Some(value) = self.globals.root(index) else { continue };
            self.heap.visit_records(value, &mut seen_cells, &mut |layout, first| {
                if self.closures.closures.contains(&(layout, first)) {
                    functions.extend([tag(first), payload(first)].into_iter().filter(|&it| seen_functions.insert(it)));
                }
            });
            while let Some(callee) = functions.pop() {
                for at in Function::at(self.code.words(), Callee(callee)).into_iter().flat_map(Function::instructions) {
                    match at.instr() {
                        // The function that computes a constant matters only until it has run.
                        Instr::Global { global, .. } if self.globals.get(global).is_some() => {
                            globals.extend(mem::take(&mut unreached[global as usize]).then_some(global));
                        }
                        _ => functions.extend(at.operands().filter_map(|operand| match operand {
                            AnyOperand::Callee(Callee(next)) => seen_functions.insert(next).then_some(next),
                            _ => None,
                        })),
                    }
                }
            }
        }
    }
}
