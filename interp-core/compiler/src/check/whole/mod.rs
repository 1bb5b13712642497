//! The checks that need every body: what generic functions require, and the kinds of recursion that are refused.

mod recursion;
mod requirements;

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashSet, source::Span};
pub use recursion::note_other_calls;
pub use requirements::Demand;
use smallvec::SmallVec;

use super::{Checked, pass::Pass};
use crate::typed::{Body, Definition, ExprKind, FunctionId, TypeId};

/// What the bodies of a pass leave for these checks.
#[derive(Default)]
pub struct Facts {
    /// The constants that wait for the types of others.
    pub waiting: HashSet<FunctionId>,
    /// The mentions of generic functions, but for those at base types only.
    pub instances: Vec<Instance>,
    /// Which of the program's functions and constants mention which, counted from `Pass::first_function`.
    mentions: Vec<(u32, u32)>,
    /// What `@tail_recursive` functions mention other than by a tail call.
    other_calls: Vec<(FunctionId, FunctionId, Span)>,
}

pub struct Instance {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub arguments: SmallVec<[TypeId; 4]>,
    pub span: Span,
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

    /// Asks for the library bodies that `body` needs. Gives `false` if an error elsewhere has left its mark on it.
    pub fn note_mentions(&mut self, function: FunctionId, body: &Body) -> bool {
        let types = &*self.solver.types;
        let mut sound = !body.patterns.iter().any(|pattern| types.facts(pattern.ty).has_error);
        for expr in &body.exprs {
            sound &= !types.facts(expr.ty).has_error;
            let Some(target) = self.mentioned(&expr.kind) else { continue };
            if !self.functions[target].standard {
                let node = |id: FunctionId| id.0.checked_sub(self.first_function as u32);
                self.facts.mentions.extend(node(function).zip(node(target)));
            } else if matches!(self.functions[target].definition, Definition::Pending) {
                self.queue.push(target);
            }
        }
        sound
    }

    pub fn check_whole(&mut self, checked: &Checked) {
        if self.stop.is_none() {
            self.check_cycles();
            self.check_polymorphic_recursion();
            self.check_instances();
        }
        if let (Some(run), Some(&first), None) = (checked.run, checked.bindings.first(), self.stop) {
            self.check_filling_order(run, first);
        }
    }
}
