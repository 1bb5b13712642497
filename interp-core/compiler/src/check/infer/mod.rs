//! Infers the types in one body, and builds its typed tree.
//!
//! Checking is bidirectional: an expected type flows down wherever there is one, and unification decides the rest. In
//! `let xs: [I64] = [1]`, the list passes `I64` down to the literal. In `let xs = []`, the item's type stays a variable
//! until a later use decides it. What needs to know a type that is still unknown, such as a field access, is
//! [`deferred`]. The walk recurses only as deep as the source nests.

mod call;
mod control;
mod decoded;
mod deferred;
mod expr;
mod finish;
mod input;
mod mismatch;
mod names;
mod numbers;
mod operators;
mod pattern;
mod record;
mod sugar;

use alloc::{string::String, vec::Vec};

use ephapax_runtime::source::Span;

use self::deferred::Deferred;
pub use self::input::check_input;
use super::{
    environment::ModuleId,
    pass::Pass,
    solver::{Class, Ty, Tys},
    whole::Demand,
    written::{TypeContext, TypePosition},
};
use crate::{
    diagnostic::Diagnostic,
    syntax::{Symbol, ast},
    typed::{Expr, ExprId, ExprKind, FunctionId, Local, LocalId, Pattern, PatternId, RegionId, TypeId},
};

/// The type that a place needs, and why.
#[derive(Clone, Copy)]
struct Expected {
    ty: Ty,
    reason: Reason,
}

/// Why a type is expected. It decides the second label of a mismatch, and often its hint.
#[derive(Clone, Copy)]
enum Reason {
    Unstated,
    Annotation(Span),
    Parameter(Span),
    /// It is the parameter of this index of a library function, whose source a message does not show.
    LibraryParameter(FunctionId, u8),
    /// The function with this name states no result.
    NoResult(Span),
    FirstBranch(Span),
    FirstItem(Span),
    LeftOperand(Span),
    Condition,
    Index,
    NoElse,
}

impl Reason {
    fn of(self, ty: Ty) -> Option<Expected> {
        Some(Expected { ty, reason: self })
    }
}

/// Where `return` and `?` go.
#[derive(Clone, Copy)]
struct ReturnTarget {
    result: Expected,
    /// They leave the regions from this one on.
    first_region: RegionId,
    in_lambda: bool,
}

/// A node of the typed tree that is completed later.
#[derive(Clone, Copy)]
enum TypedNode {
    Expr(ExprId),
    Pattern(PatternId),
}

/// The tables of the body that is being checked. Their memory serves one body after another.
#[derive(Default)]
pub struct Scratch {
    exprs: Vec<Expr>,
    expr_types: Vec<Ty>,
    patterns: Vec<Pattern>,
    pattern_types: Vec<Ty>,
    locals: Vec<Local>,
    local_types: Vec<Ty>,
    /// For each symbol, the local that it names now.
    by_name: Vec<Option<LocalId>>,
    /// The names in scope, each with the local that it hides.
    bound: Vec<(Symbol, Option<LocalId>)>,
    /// The `f` of each `let f = fn …` around the current expression. They are not in scope yet.
    closures: Vec<Symbol>,
    regions: Vec<(Symbol, RegionId)>,
    deferred: Vec<Deferred>,
    /// The mentions of generic functions.
    instances: Vec<(ExprId, Tys)>,
    demands: Vec<(Ty, Demand, Span)>,
    numbers: Vec<numbers::PendingNumber>,
    /// Each `/` at a type that was unknown: in the statements under way, and in those that ended with it as an integer literal's.
    divisions: Vec<(Ty, Span)>,
    whole_divisions: Vec<(Ty, Span)>,
    /// The statements that may have a value, and whether a `;` follows.
    statements: Vec<(ExprId, bool)>,
    /// What `return` gives outside lambdas.
    returned: Vec<ExprId>,
}

struct Inference<'p, 'a> {
    pass: &'p mut Pass<'a>,
    tree: &'p ast::File,
    module: ModuleId,
    function: FunctionId,
    type_params: &'p [ast::Name],
    body: Scratch,
    exit: Option<ReturnTarget>,
    /// The initializers of the constants that it met before their types were inferred.
    needed: Vec<FunctionId>,
    errors_before: usize,
}

/// Gives a function or a constant's initializer its body. If it first needs the types of constants, it returns their
/// initializers and changes nothing.
pub fn check_function(pass: &mut Pass, function: FunctionId) -> Vec<FunctionId> {
    let signature = &pass.env.signatures[function.index()];
    let Some(tree) = pass.env.modules[signature.module].tree.clone() else { return Vec::new() };
    let item = &tree.items[signature.item as usize];
    let mut inference = Inference::new(pass, &tree, function);
    let (params, root) = match &item.kind {
        ast::ItemKind::Function(declared) => inference.function_body(item.name, declared),
        ast::ItemKind::Constant { ty, value } => inference.constant_body(*ty, *value),
        ast::ItemKind::Type(_) => return Vec::new(),
    };
    inference.finish(params, root)
}

impl<'p, 'a> Inference<'p, 'a> {
    fn new(pass: &'p mut Pass<'a>, tree: &'p ast::File, function: FunctionId) -> Self {
        pass.solver.clear();
        let mut body = core::mem::take(&mut pass.scratch);
        body.by_name.resize(pass.names.count(), None);
        let signature = &pass.env.signatures[function.index()];
        body.regions.extend(signature.regions.iter().map(|&region| (pass.env.region_name(region), region)));
        let (module, errors_before) = (signature.module, pass.diagnostics.error_count());
        Self { pass, tree, module, function, type_params: &[], body, exit: None, needed: Vec::new(), errors_before }
    }

    fn function_body(&mut self, name: ast::Name, declared: &'p ast::Function) -> (Vec<PatternId>, ExprId) {
        self.type_params = &declared.type_params;
        let function = &self.pass.functions[self.function];
        let (types, result): (Tys, Ty) =
            (function.params.iter().map(|&ty| ty.into()).collect(), function.result.into());
        let params = self.parameters(&declared.params, &types, name.span);
        let reason =
            declared.result.map_or(Reason::NoResult(name.span), |ty| Reason::Annotation(self.tree.types[ty].span));
        self.exit = Some(self.exit_to(Expected { ty: result, reason }, false));
        let root = match declared.body {
            Some(body) => self.expr(body, reason.of(result)),
            None => self.broken(name.span),
        };
        (params, root)
    }

    fn constant_body(&mut self, written: Option<ast::TypeId>, value: ast::ExprId) -> (Vec<PatternId>, ExprId) {
        let params = self.parameters(&[], &[], self.tree.exprs[value].span);
        let expected = match written {
            Some(ty) => {
                Reason::Annotation(self.tree.types[ty].span).of(self.pass.functions[self.function].result.into())
            }
            None => Reason::Unstated.of(self.owned()),
        };
        (params, self.expr(value, expected))
    }

    fn exit_to(&self, result: Expected, in_lambda: bool) -> ReturnTarget {
        ReturnTarget { result, first_region: self.pass.env.next_region(), in_lambda }
    }

    fn add(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.body.exprs.push(Expr { kind, ty: TypeId::ERROR, span });
        self.body.expr_types.push(ty);
        ExprId::new(self.body.exprs.len() - 1)
    }

    fn broken(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Error, Ty::ERROR, span)
    }

    fn ty(&self, expr: ExprId) -> Ty {
        self.body.expr_types[expr.index()]
    }

    fn span(&self, expr: ExprId) -> Span {
        self.body.exprs[expr].span
    }

    /// An unknown type that is not a borrow.
    fn owned(&mut self) -> Ty {
        self.pass.solver.fresh(Class::OWNED)
    }

    fn context(&self) -> TypeContext<'p> {
        let place = TypePosition::Body { regions: &[] };
        TypeContext { module: self.module, tree: self.tree, type_params: self.type_params, place }
    }

    fn annotation(&mut self, written: ast::TypeId) -> Expected {
        let context = TypeContext { place: TypePosition::Body { regions: &self.body.regions }, ..self.context() };
        Expected {
            ty: self.pass.written_type(&context, written),
            reason: Reason::Annotation(self.tree.types[written].span),
        }
    }

    fn show(&self, ty: Ty) -> String {
        self.pass.show(ty, &self.pass.functions[self.function].type_params)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.pass.report(diagnostic);
    }

    fn has_errors(&self) -> bool {
        self.pass.diagnostics.error_count() > self.errors_before
    }

    /// Whether it must be checked again once the types of some constants are known. A refused body need not be.
    fn must_wait(&self) -> bool {
        !self.needed.is_empty() && !self.has_errors()
    }

    /// Whether a value of type `found`, at `span`, can stand for an `expected`. If so, it now does.
    fn fits(&mut self, found: Ty, expected: Ty, span: Span) -> bool {
        let fits = found == expected || self.pass.solver.coerce(found, expected);
        for coercion in self.pass.solver.borrow_coercions.drain(..) {
            self.body.demands.push((coercion.target, Demand::BorrowCoercion(coercion.mismatch), span));
        }
        fits
    }

    /// Call it before checking the parts of an expression, so that they see what is expected of the whole. It reports
    /// nothing, since the real comparison comes later.
    fn unify_early(&mut self, found: Ty, expected: Ty) {
        self.pass.solver.unify(found, expected);
        self.pass.solver.borrow_coercions.clear();
    }

    fn expect(&mut self, expr: ExprId, expected: Expected) {
        if !self.fits(self.ty(expr), expected.ty, self.span(expr)) {
            self.mismatch(expr, self.ty(expr), expected);
        }
    }
}
