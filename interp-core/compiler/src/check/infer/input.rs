//! The statements and the value of an input, which become a function to run.
//!
//! Its `let`s are inferred as locals. Those that must outlive it, or that its functions may read, then become globals.

use alloc::{vec, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, Reason};
use crate::{
    check::{
        Checked, UnitKind,
        environment::{Entry, ModuleId, Namespace, Resolution, Signature, Visibility},
        pass::Pass,
        solver::Ty,
    },
    syntax::{Symbol, ast},
    typed::{Binder, ExprId, ExprKind, FunctionId, Global, GlobalId, LocalId, Statement, TypeId},
};

pub fn check_input(pass: &mut Pass, kind: UnitKind, checked: &mut Checked) {
    let Some(tree) = pass.env.modules[ModuleId::TOP].tree.clone() else { return };
    if tree.statements.is_empty() && tree.result.is_none() {
        return;
    }
    // With the imported constants known, the input is checked only once.
    for index in pass.first_function..pass.functions.len() {
        if pass.env.signatures[index].untyped && !pass.functions[index].standard {
            pass.check_with_constants(FunctionId::new(index));
        }
    }
    let file = &pass.sources[pass.env.modules[ModuleId::TOP].file];
    let span = Span::new(file.start, file.end());
    let name = if kind == UnitKind::Input { "input" } else { "main" };
    let function = pass.add_thunk(name.into(), span, TypeId::ERROR, Signature::default());
    (checked.run, checked.has_value) = (Some(function), tree.result.is_some());
    while pass.stop.is_none() {
        let needed = Inference::new(pass, &tree, function).input(kind, span, &mut checked.bindings);
        if needed.is_empty() {
            break;
        }
        needed.into_iter().for_each(|constant| pass.check_with_constants(constant));
    }
}

impl Inference<'_, '_> {
    fn input(mut self, kind: UnitKind, span: Span, bindings: &mut Vec<GlobalId>) -> Vec<FunctionId> {
        let tree = self.tree;
        let params = self.parameters(&[], &[], span);
        let result =
            Expected { ty: if tree.result.is_some() { self.owned() } else { Ty::UNIT }, reason: Reason::Unstated };
        let binds = tree.statements.iter().any(|statement| matches!(statement, ast::Statement::Let { .. }));
        self.exit = (kind == UnitKind::Expression || !binds).then(|| self.exit_to(result, false));
        // Each statement, with the names that it binds.
        let mut steps: Vec<(Statement, Vec<(Symbol, LocalId)>)> = Vec::new();
        for statement in &tree.statements {
            let scope = self.body.bound.len();
            let statement = self.statement(statement);
            let names = self.body.bound[scope..].iter().filter_map(|&(name, _)| Some((name, self.local(name)?)));
            steps.push((statement, names.collect()));
        }
        let value = tree.result.map(|value| self.expr(value, Some(result)));
        let root = self.add(ExprKind::Error, result.ty, span);
        if self.must_wait() {
            return self.finish(params, root);
        }
        self.body.exprs[root].kind = ExprKind::Block { statements: Vec::new(), result: value };
        self.resolve_types();

        let declares_functions = tree.items.iter().any(|item| matches!(item.kind, ast::ItemKind::Function(_)));
        let mut globals = vec![None; self.body.locals.len()];
        let mut statements = Vec::new();
        for (statement, names) in steps {
            statements.push(statement);
            for (name, local) in names {
                let exactly_once = self.body.locals[local].binder == Binder::ExactlyOnce;
                if kind == UnitKind::Input
                    || (declares_functions && !exactly_once && self.pass.is_unrestricted(self.body.locals[local].ty))
                {
                    let (global, fill) = self.promote(name, local);
                    globals[local.index()] = Some(global);
                    bindings.push(global);
                    statements.push(Statement::Expr(fill));
                }
            }
        }
        for expr in &mut self.body.exprs[..root.index()] {
            if let ExprKind::Local(local) = expr.kind
                && let Some(global) = globals[local.index()]
            {
                expr.kind = ExprKind::Global(global);
            }
        }
        self.body.exprs[root].kind = ExprKind::Block { statements, result: value };
        self.pass.functions[self.function].result = self.body.exprs[root].ty;
        self.store(params, root);
        self.release();
        Vec::new()
    }

    /// Declares a global for a local, and returns it with the expression that fills it.
    fn promote(&mut self, name: Symbol, local: LocalId) -> (GlobalId, ExprId) {
        let bound = &self.body.locals[local];
        let (ty, span, exactly_once) = (bound.ty, bound.span, bound.binder == Binder::ExactlyOnce);
        let global = GlobalId::new(self.pass.globals.len());
        self.pass.globals.push(Global {
            name: bound.name.clone(),
            span,
            ty,
            initializer: None,
            exactly_once,
            consumed: None,
        });
        let entry = Entry { resolution: Resolution::Global(global), visibility: Visibility::Exported, span };
        self.pass.env.define(ModuleId::TOP, Namespace::Value, name, entry);
        let value = self.add(ExprKind::Local(local), ty.into(), span);
        let fill = self.add(ExprKind::SetGlobal(global, value), Ty::UNIT, span);
        (self.body.exprs[value].ty, self.body.exprs[fill].ty) = (ty, TypeId::UNIT);
        (global, fill)
    }
}
