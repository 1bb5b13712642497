//! Expressions that pass their destination on: blocks, branches and early exits.
//!
//! As a function's body, `if c then a else b` returns from each branch. In `1 + (if c then a else b)`, each branch
//! jumps to a new block, whose parameter is the value.

use super::{Builder, Dest};
use crate::{
    lower::{
        ir::{Atom, Exit},
        mono::Mono,
    },
    typed::{DataKind, ExprId, ExprKind, Statement},
};

impl Builder<'_, '_> {
    /// Evaluates an expression, and ends the block that it finishes in.
    pub(super) fn eval_to(&mut self, id: ExprId, dest: Dest) {
        if self.cx.budget.is_spent() {
            return;
        }
        match (&self.source.exprs[id].kind, dest) {
            (ExprKind::Block { statements, result }, _) => self.block_to(statements, *result, dest),
            (ExprKind::Region(_, body), _) => self.eval_to(*body, dest),
            (ExprKind::If { arms, otherwise }, _) => self.branch(arms, *otherwise, dest),
            (ExprKind::Match { subject, arms }, _) => self.match_arms(*subject, arms, dest),
            (ExprKind::Chain { first, links }, _) => self.chain_to(*first, links, dest),
            (ExprKind::Not(operand), Dest::Branch([yes, no])) => self.eval_to(*operand, Dest::Branch([no, yes])),
            (ExprKind::Return(operand), _) => self.eval_to(*operand, Dest::Return),
            (ExprKind::Call(callee, args), Dest::Return) => {
                // If this became a tail call, what follows is not reached.
                let value = self.call(*callee, args, id, true);
                self.deliver(value, dest);
            }
            _ => {
                let value = self.value(id);
                self.deliver(value, dest);
            }
        }
    }

    /// The value of an expression whose branches meet again.
    #[inline(never)]
    pub(super) fn joined(&mut self, id: ExprId) -> Atom {
        let counted = self.is_counted(self.source.exprs[id].ty);
        let (join, value) = self.new_join(counted);
        self.eval_to(id, Dest::Jump(join));
        self.start(join);
        value
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let (Statement::Let(_, expr) | Statement::Expr(expr)) = *statement;
            self.mark_step(expr);
            let value = self.value(expr);
            if let Statement::Let(pattern, _) = *statement {
                self.bind(pattern, value);
            }
        }
    }

    #[inline(never)]
    pub(super) fn block_value(&mut self, statements: &[Statement], result: Option<ExprId>) -> Atom {
        let scope = self.func.scope.len();
        self.statements(statements);
        let mut value = Atom::UNIT;
        if let Some(result) = result {
            self.mark_step(result);
            value = self.value(result);
        }
        self.func.scope.truncate(scope);
        value
    }

    #[inline(never)]
    fn block_to(&mut self, statements: &[Statement], result: Option<ExprId>, dest: Dest) {
        let scope = self.func.scope.len();
        self.statements(statements);
        self.step_or_unit(result, dest);
        self.func.scope.truncate(scope);
    }

    fn step_or_unit(&mut self, expr: Option<ExprId>, dest: Dest) {
        match expr {
            Some(expr) => self.step(expr, dest),
            None => self.deliver(Atom::UNIT, dest),
        }
    }

    #[inline(never)]
    fn branch(&mut self, arms: &[(ExprId, ExprId)], otherwise: Option<ExprId>, dest: Dest) {
        for &(condition, body) in arms {
            let [yes, no] = [self.new_block(), self.new_block()];
            self.step(condition, Dest::Branch([yes, no]));
            self.start(yes);
            self.step(body, dest);
            self.start(no);
        }
        self.step_or_unit(otherwise, dest);
    }

    /// `operand?`.
    #[inline(never)]
    pub(super) fn unwrap_or_return(&mut self, operand: ExprId) -> Atom {
        let value = self.value(operand);
        self.unwrap_value(value, operand)
    }

    #[inline(never)]
    fn unwrap_value(&mut self, value: Atom, operand: ExprId) -> Atom {
        let ty = self.mono_of(operand);
        let Mono::Named(data, _) = self.cx.tables.monos[ty] else { return self.diverge() };
        let layout = self.cx.layout(ty);
        let is_option = self.cx.program.data[data].kind == DataKind::Option;
        let (success, failure) = (&layout.variants[usize::from(is_option)], &layout.variants[usize::from(!is_option)]);
        let [leave, go_on] = [self.new_block(), self.new_block()];
        let tags = [failure.ctor.tag, success.ctor.tag].into();
        self.exit(Exit::Switch { value, tags, targets: [leave, go_on].into(), variants: 2 });
        // A variant's layout depends on its own fields alone, so the failure is already a value of the result type.
        self.start(leave);
        self.exit(Exit::Return(if is_option { Atom::Const(failure.ctor.tag.into()) } else { value }));
        self.start(go_on);
        self.field(value, success, 0)
    }
}
