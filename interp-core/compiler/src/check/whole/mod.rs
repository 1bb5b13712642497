//! What is noted from each body for the checks that need them all, and the first of those: the kinds of recursion
//! that are refused.

mod demands;
mod recursion;

use alloc::vec::Vec;

pub use demands::Demand;
use ephapax_runtime::{collections::HashSet, source::Span};
pub use recursion::note_other_calls;

use super::{Checked, pass::Pass};
use crate::{
    requirements::Instantiation,
    typed::{Body, Definition, ExprKind, FunctionId},
};

/// What the bodies of a pass leave for these checks.
#[derive(Default)]
pub struct BodyNotes {
    /// The constants that wait for the types of others.
    pub waiting: HashSet<FunctionId>,
    /// The mentions of generic functions, but for those at base types only.
    pub instantiations: Vec<Instantiation>,
    /// Which of the program's functions and constants mention which, counted from `Pass::first_function`.
    mentions: Vec<(u32, u32)>,
    /// What `@tail_recursive` functions mention other than by a tail call.
    other_calls: Vec<(FunctionId, FunctionId, Span)>,
}

impl Pass<'_> {
    /// The function, or the initializer of the constant, that an expression names.
    fn mentioned(&self, kind: &ExprKind) -> Option<FunctionId> {
        match *kind {
            ExprKind::Function(function, _) => Some(function),
            ExprKind::Global(global) => self.globals[global].initializer,
            _ => None,
        }
    }

    /// Notes what a body that was just checked mentions, and queues the library bodies that it needs.
    pub fn note_mentions(&mut self, function: FunctionId, body: &Body) {
        for expr in &body.exprs {
            let Some(target) = self.mentioned(&expr.kind) else { continue };
            if !self.functions[target].standard {
                let node = |id: FunctionId| id.0.checked_sub(self.first_function as u32);
                self.notes.mentions.extend(node(function).zip(node(target)));
            } else if matches!(self.functions[target].definition, Definition::Pending) {
                self.queue.push(target);
            }
        }
    }

    /// Call it once every body has been checked.
    pub fn check_whole(&mut self, checked: &Checked) {
        if self.stop.is_none() {
            self.check_cycles();
            self.check_polymorphic_recursion();
        }
        if let (Some(run), Some(&first), None) = (checked.run, checked.bindings.first(), self.stop) {
            self.check_filling_order(run, first);
        }
    }
}
