//! What a session asks of the checker between inputs: which bindings are consumed, and which can still be read.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::{collections::HashSet, source::Span};

use super::{
    Checked, Checker,
    environment::{Change, Entry, ModuleId, Resolution, Visibility},
};
use crate::{
    diagnostic::Diagnostics,
    ownership,
    typed::{Definition, ExprKind, GlobalId},
};

impl Checker {
    /// Records that a binding of a session is gone. After a failed run, call it after the rollback.
    pub fn consume(&mut self, binding: GlobalId, place: Span) {
        if let Some(global) = self.program.globals.get_mut(binding.index()) {
            // The input may have been rolled back, and a later one will take its offsets.
            let place = if self.sources.file_of(place).is_some() { place } else { Span::default() };
            self.env.journal.push(Change::Consumed(binding, global.consumed.replace(place)));
        }
    }

    /// Refuses each definition that has hidden an unconsumed linear binding since the journal had `since` entries.
    pub(super) fn check_shadowing(&self, since: usize, checked: &Checked, diagnostics: &mut Diagnostics) {
        let consumed: HashSet<GlobalId> = checked.consumed.iter().map(|&(id, _)| id).collect();
        for change in &self.env.journal[since..] {
            if let Change::TopName((space, name), Some(Entry { resolution: Resolution::Global(id), .. })) = *change
                && self.program.globals[id].consumed.is_none()
                && !consumed.contains(&id)
                && let Some(hiding) = self.env.entry(ModuleId::TOP, space, name)
                && let Some(error) =
                    ownership::lost_by_shadowing(&self.program.globals[id], &self.contents, hiding.span)
            {
                diagnostics.push(error);
            }
        }
    }

    /// The constants and bindings that a later input could read by way of a name.
    ///
    /// After `let xs = [1]`, `fn f(): I32 = xs[0]` and `let xs = [2]`, that is both `xs`; once `f` is defined again, it
    /// is only the second. A constant that `is_computed` no longer needs what its initializer mentions.
    pub fn nameable_globals(&self, is_computed: &dyn Fn(GlobalId) -> bool) -> Vec<GlobalId> {
        let program = &self.program;
        let [mut globals, mut functions, mut modules] =
            [program.globals.len(), program.functions.len(), self.env.modules.len()].map(|count| vec![false; count]);
        let is_new = |seen: &mut [bool], index: usize| !mem::replace(&mut seen[index], true);
        let mut unvisited: Vec<Resolution> =
            self.env.modules[ModuleId::TOP].scope.values().map(|entry| entry.resolution).collect();
        // Standard modules need no import.
        unvisited.extend(self.env.standard.iter().flatten().map(|&module| Resolution::Module(module)));
        while let Some(resolution) = unvisited.pop() {
            match resolution {
                Resolution::Global(id)
                    if program.globals[id].consumed.is_none() && is_new(&mut globals, id.index()) =>
                {
                    let initializer = program.globals[id].initializer.filter(|_| !is_computed(id));
                    unvisited.extend(initializer.map(Resolution::Function));
                }
                Resolution::Function(id) if is_new(&mut functions, id.index()) => {
                    let Definition::Body(body) = &program.functions[id].definition else { continue };
                    unvisited.extend(body.exprs.iter().filter_map(|expr| match expr.kind {
                        ExprKind::Function(function, _) => Some(Resolution::Function(function)),
                        ExprKind::Global(global) => Some(Resolution::Global(global)),
                        _ => None,
                    }));
                }
                Resolution::Module(id) if is_new(&mut modules, id.index()) => {
                    let exports =
                        self.env.modules[id].scope.values().filter(|entry| entry.visibility == Visibility::Exported);
                    unvisited.extend(exports.map(|entry| entry.resolution));
                }
                _ => {}
            }
        }
        (0..globals.len()).filter(|&index| globals[index]).map(GlobalId::new).collect()
    }
}
