//! Marks for the stepper: where it pauses, and which locals it can show there.
//!
//! In `let a = f(x)` and then `a + 1`, a `Mark` that pauses stands before `f(x)`, and another before `a + 1`. Its
//! operands are the locals in scope, which keeps them alive. A mark that does not pause follows the call, and describes
//! the frame while `f` runs.

use alloc::vec::Vec;

use ephapax_runtime::source::Span;

use super::{Builder, Dest};
use crate::{
    lower::ir::Op,
    typed::{ExprId, ExprKind, LocalId},
};

/// The latest locals that a mark lists. More would make stepping code grow with the square of a function's size.
const SHOWN_LOCALS: usize = 24;

impl Builder<'_, '_> {
    /// Evaluates an expression as one step.
    #[inline(always)]
    pub(super) fn step(&mut self, expr: ExprId, dest: Dest) {
        self.mark_step(expr);
        self.eval_to(expr, dest);
    }

    #[inline(never)]
    pub(super) fn mark_step(&mut self, id: ExprId) {
        if !self.is_stepping() {
            return;
        }
        match self.source.exprs[id].kind {
            // Their parts are the steps.
            ExprKind::Block { .. } | ExprKind::If { .. } => {}
            ExprKind::Region(_, body) => self.mark_step(body),
            ExprKind::Match { subject, .. } => self.mark(self.source.exprs[subject].span, true),
            _ => self.mark(self.source.exprs[id].span, true),
        }
    }

    pub(super) fn bring_into_scope(&mut self, locals: &[LocalId]) {
        if self.is_stepping() {
            let start = self.func.scope.len();
            self.func.scope.extend(locals);
            ephapax_runtime::collections::sort_by_key(&mut self.func.scope[start..], |&local| {
                self.source.locals[local].span.start
            });
        }
    }

    #[inline(never)]
    pub(super) fn mark(&mut self, span: Span, pause: bool) {
        if !self.is_stepping() {
            return;
        }
        let source = self.source;
        let mut shown: Vec<LocalId> = Vec::new();
        for &local in self.func.scope.iter().rev().take(SHOWN_LOCALS) {
            if shown.iter().all(|&later| source.locals[later].name != source.locals[local].name) {
                shown.insert(0, local);
            }
        }
        let described = shown.iter().map(|&local| {
            let ty = self.mono(source.locals[local].ty);
            self.cx.budget.spend(source.locals[local].name.len() / 4);
            (source.locals[local].name.clone(), self.cx.shape(ty))
        });
        let described = described.collect();
        let mark = self.cx.image.debug.marks.len() as u32;
        self.cx.image.debug.marks.push(described);
        let values = shown.iter().map(|&local| self.local(local)).collect();
        self.emit(Op::Mark { mark, pause }, values, false, span);
    }
}
