//! The cycles that are refused: constants that need themselves, recursion at ever larger types, and recursion that
//! was promised to be in tail position.

use alloc::{format, vec, vec::Vec};
use core::ops::Range;

use ephapax_runtime::{
    collections::{HashMap, HashSet},
    source::Span,
};

use crate::{
    check::{pass::Pass, solver::Solver},
    diagnostic::{Code, Diagnostic},
    graph::Graph,
    typed::{
        Body, DataId, Definition, Expr, ExprId, ExprKind, FunctionId, GlobalId, Head, Operator, Statement, TypeId,
    },
};

/// Which type parameters flow into which. If one flows back into itself inside a larger type, its declaration has
/// endlessly many instances.
#[derive(Default)]
struct Flows {
    /// A number for each declaration's parameter.
    nodes: HashMap<(u32, u32), u32>,
    edges: Vec<(u32, u32)>,
    growing: Vec<(u32, u32, Span)>,
}

impl Flows {
    fn node(&mut self, declaration: u32, param: u32) -> u32 {
        let next = self.nodes.len() as u32;
        *self.nodes.entry((declaration, param)).or_insert(next)
    }

    /// Notes that `user` mentions `used` with these arguments.
    fn add(&mut self, solver: &mut Solver, user: u32, used: u32, arguments: &[TypeId], span: Span) {
        for (index, &argument) in (0..).zip(arguments) {
            let grows = solver.types.facts(argument).depth > 1;
            solver.each_variable(argument, &mut |head| {
                let Head::Param(param) = head else { return };
                let (from, to) = (self.node(user, param), self.node(used, index));
                self.edges.push((from, to));
                self.growing.extend(grows.then_some((from, to, span)));
            });
        }
    }

    /// One place for each cycle that grows.
    fn endless(&self) -> Vec<Span> {
        if self.growing.is_empty() {
            return Vec::new();
        }
        let components = Graph::new(self.nodes.len(), &self.edges).components();
        let mut seen = HashSet::default();
        let on_cycles = self.growing.iter().filter(|&&(from, to, _)| components.together(from as usize, to as usize));
        let mut places: Vec<Span> =
            on_cycles.filter(|flow| seen.insert(components.of[flow.0 as usize])).map(|flow| flow.2).collect();
        places.dedup();
        places
    }
}

/// Records the functions that the body of a `@tail_recursive` function mentions other than by a tail call.
pub fn note_other_calls(pass: &mut Pass, function: FunctionId, body: &Body, returned: &[ExprId]) {
    let mut tail_called = vec![false; body.exprs.len()];
    let mut tails: Vec<ExprId> = returned.iter().copied().chain([body.root]).collect();
    while let Some(tail) = tails.pop() {
        match &body.exprs[tail].kind {
            ExprKind::Call(callee, arguments) => {
                tail_called[callee.index()] = matches!(body.exprs[*callee].kind,
                    ExprKind::Function(id, _) if pass.functions[id].params.len() == arguments.len());
            }
            ExprKind::Block { result, .. } => tails.extend(result),
            ExprKind::Region(_, inner) => tails.push(*inner),
            ExprKind::If { arms, otherwise } => tails.extend(arms.iter().map(|arm| arm.1).chain(*otherwise)),
            ExprKind::Match { arms, .. } => tails.extend(arms.iter().map(|arm| arm.body)),
            ExprKind::Chain { links, .. } => {
                let last = links.last().filter(|link| matches!(link.operator, Operator::And | Operator::Or));
                tails.extend(last.map(|link| link.operand));
            }
            _ => {}
        }
    }
    for (expr, _) in body.exprs.iter().zip(tail_called).filter(|&(_, tail)| !tail) {
        if let ExprKind::Function(callee, _) = expr.kind {
            pass.notes.other_calls.push((function, callee, expr.span));
        }
    }
}

impl Pass<'_> {
    pub fn check_data_recursion(&mut self, data: Range<usize>) {
        let mut flows = Flows::default();
        for owner in data.clone().map(DataId::new) {
            let mut mentions = Vec::new();
            if !self.data[owner].type_params.is_empty() {
                self.each_mention(owner, &data, &mut |other, ty| mentions.push((other, ty)));
            }
            for (other, ty) in mentions {
                let arguments = self.solver.types.parts(ty).to_vec();
                flows.add(&mut self.solver, owner.0, other.0, &arguments, self.data[owner].span);
            }
        }
        self.refuse_flows(&flows, "this type contains itself with a larger type argument");
    }

    pub(super) fn check_polymorphic_recursion(&mut self) {
        let mut flows = Flows::default();
        for instance in &self.notes.instantiations {
            if !self.functions[instance.caller].type_params.is_empty() && !self.functions[instance.callee].standard {
                flows.add(&mut self.solver, instance.caller.0, instance.callee.0, &instance.arguments, instance.span);
            }
        }
        self.refuse_flows(&flows, "each time round, this is used at a larger type");
    }

    fn refuse_flows(&mut self, flows: &Flows, label: &str) {
        for span in flows.endless() {
            let report =
                Diagnostic::new(Code::Unsupported, span, "polymorphic recursion is not supported").label(label);
            self.report(
                report.hint("pass the type parameters on as they are, and keep what grows in a recursive type"),
            );
        }
    }

    fn exprs_of(&self, function: FunctionId) -> &[Expr] {
        if let Definition::Body(body) = &self.functions[function].definition { &body.exprs } else { &[] }
    }

    pub(super) fn check_cycles(&mut self) {
        let first = self.first_function;
        let is_constant = |pass: &Self, node: u32| pass.env.signatures[first + node as usize].constant.is_some();
        if self.notes.other_calls.is_empty() && !self.notes.mentions.iter().any(|&(from, _)| is_constant(self, from)) {
            return;
        }
        let components = Graph::new(self.functions.len() - first, &self.notes.mentions).components();
        let together = |one: FunctionId, other: FunctionId| {
            one.index().min(other.index()) >= first && components.together(one.index() - first, other.index() - first)
        };
        for group in components.groups() {
            let Some(node) = group.iter().copied().filter(|&node| is_constant(self, node)).min() else { continue };
            let constant = FunctionId::new(first + node as usize);
            let mut mentions =
                self.exprs_of(constant).iter().filter_map(|expr| Some((self.mentioned(&expr.kind)?, expr.span)));
            let Some((next, span)) = mentions.find(|&(next, _)| together(constant, next)) else { continue };
            let name = &self.functions[constant].name;
            let mut report =
                Diagnostic::new(Code::SelfDependent, span, format!("the constant `{name}` depends on itself"));
            if next != constant {
                report = report.label(format!("this needs `{name}` in turn"));
            }
            let report = report.also(self.functions[constant].span, "declared here");
            self.report(report.hint("only a function, declared with `fn`, can be recursive"));
        }
        for (caller, callee, span) in core::mem::take(&mut self.notes.other_calls) {
            if together(caller, callee) && self.stop.is_none() {
                let function = &self.functions[caller];
                let title = format!("`{}` is `@tail_recursive`, but this is not a tail call", function.name);
                let report = Diagnostic::new(Code::NotTailRecursive, span, title).also(function.span, "declared here");
                self.report(
                    report.hint("make the call the last thing that happens: carry the result so far in a parameter"),
                );
            }
        }
    }

    /// An input's functions see all its `let`s, so no statement may reach one that reads a later `let`.
    pub(super) fn check_filling_order(&mut self, run: FunctionId, first_binding: GlobalId) {
        let Definition::Body(body) = &self.functions[run].definition else { return };
        // The bindings of a statement are filled once it has run, and statements are in source order.
        let ExprKind::Block { statements, .. } = &body.exprs[body.root].kind else { return };
        let mut filled_at = Vec::new();
        let mut end = 0;
        for statement in statements {
            match *statement {
                Statement::Let(_, value) => end = body.exprs[value].span.end,
                Statement::Expr(expr) => {
                    filled_at.extend(matches!(body.exprs[expr].kind, ExprKind::SetGlobal(..)).then_some(end));
                }
            }
        }
        let mut seen = HashSet::default();
        for start in &body.exprs {
            let mut stack = vec![start];
            while let Some(expr) = stack.pop() {
                if let ExprKind::Global(global) = expr.kind
                    && let Some(&filled) =
                        global.0.checked_sub(first_binding.0).and_then(|index| filled_at.get(index as usize))
                    && start.span.start < filled
                {
                    let binding = &self.globals[global];
                    let title = format!("this needs `{}` before it is bound", binding.name);
                    let report =
                        Diagnostic::new(Code::SelfDependent, start.span, title).also(binding.span, "bound here");
                    return self.report(report.hint("the `let`s of an input run in order"));
                }
                let function = self.mentioned(&expr.kind).filter(|function| function.index() >= self.first_function);
                stack.extend(
                    function.filter(|&function| seen.insert(function)).into_iter().flat_map(|id| self.exprs_of(id)),
                );
            }
        }
    }
}
