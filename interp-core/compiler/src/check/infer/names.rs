//! Names in expressions: locals, top-level names, and what stands before a dot.

use alloc::{boxed::Box, format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Expected, Inference, deferred::Selector};
use crate::{
    check::{
        environment::{Namespace, Resolution},
        lookup::Qualifier,
        solver::{Class, Ty, TypeHead, Tys},
        suggest,
    },
    diagnostic::{Code, Diagnostic},
    syntax::{Symbol, ast},
    typed::{Binder, Contents, DataId, ExprId, ExprKind, FunctionId, GlobalId, Head, Local, LocalId, TypeId},
};

/// A constructor wins over a value.
const SPACES: [Namespace; 2] = [Namespace::Constructor, Namespace::Value];

impl Inference<'_, '_> {
    pub(super) fn local(&self, name: Symbol) -> Option<LocalId> {
        self.body.by_name[name.index()]
    }

    pub(super) fn add_local(&mut self, name: ast::Name, ty: Ty, binder: Binder) -> LocalId {
        let local = Local { name: self.pass.names[name.symbol].into(), span: name.span, ty: TypeId::ERROR, binder };
        self.body.locals.push(local);
        self.body.local_types.push(ty);
        LocalId::new(self.body.locals.len() - 1)
    }

    pub(super) fn bring_into_scope(&mut self, name: Symbol, local: LocalId) {
        self.body.bound.push((name, self.body.by_name[name.index()].replace(local)));
    }

    /// Ends the scope of the names that were bound since there were `count`.
    pub(super) fn end_scope(&mut self, count: usize) {
        for (name, hidden) in self.body.bound.drain(count..).rev() {
            self.body.by_name[name.index()] = hidden;
        }
    }

    /// Whether the program has given `name` a meaning of its own.
    pub(super) fn is_declared(&self, name: Symbol) -> bool {
        self.local(name).is_some()
            || SPACES.iter().any(|&space| self.pass.env.entry(self.module, space, name).is_some())
    }

    #[inline(never)]
    pub(super) fn name(&mut self, name: ast::Name, expected: Option<Expected>) -> ExprId {
        if let Some(local) = self.local(name.symbol) {
            return self.add(ExprKind::Local(local), self.body.local_types[local.index()], name.span);
        }
        if self.is_primitive(name.symbol) {
            return self.primitive_as_function(name);
        }
        let resolution = self.pass.lookup(self.module, &SPACES, name.symbol);
        let resolution = resolution.unwrap_or_else(|| self.unknown_name(name, expected));
        self.mention(resolution, name.span)
    }

    #[cold]
    fn unknown_name(&mut self, name: ast::Name, expected: Option<Expected>) -> Resolution {
        if expected.is_some_and(|expected| self.reports_null_for_json(name, expected.ty)) {
            return Resolution::Broken;
        }
        if !self.body.closures.contains(&name.symbol) {
            let locals: Vec<Symbol> = self.body.bound.iter().map(|&(symbol, _)| symbol).collect();
            return self.pass.unknown(self.module, &SPACES, name, &locals);
        }
        let word = self.pass.word(name.symbol);
        let report = Diagnostic::new(Code::UnknownName, name.span, format!("unknown name `{word}`"))
            .label("a closure cannot call itself")
            .hint(format!("to recurse, declare it at the top level: `fn {word}(…)`"));
        self.report(report);
        Resolution::Broken
    }

    /// Reports an unknown name such as `null` if a `Json` is wanted in its place, and tells whether it did.
    #[cold]
    pub(super) fn reports_null_for_json(&mut self, name: ast::Name, wanted: Ty) -> bool {
        let wanted = self.pass.solver.peel(wanted).1;
        let word = self.pass.word(name.symbol);
        let fits = suggest::means_null(word) && self.is_json(wanted);
        if fits {
            let report = Diagnostic::new(Code::UnknownName, name.span, format!("unknown name `{word}`"));
            self.report(report.label("not in scope").hint(suggest::JSON_NULL));
        }
        fits
    }

    pub(super) fn mention(&mut self, resolution: Resolution, span: Span) -> ExprId {
        match resolution {
            Resolution::Function(function) => self.instance(function, span),
            Resolution::Global(global) => {
                let ty = self.global_type(global);
                self.add(ExprKind::Global(global), ty, span)
            }
            Resolution::Constructor(data, variant) if !self.reports_missing_braces(data, variant, span) => {
                let (arguments, info) = (self.data_arguments(data), &self.pass.env.data[data.index()]);
                let ty = self.pass.solver.substitute(info.constructors[variant as usize], &arguments, &info.regions);
                self.add(ExprKind::Constructor(data, variant), ty, span)
            }
            _ => self.broken(span),
        }
    }

    fn global_type(&mut self, global: GlobalId) -> Ty {
        let global = &self.pass.globals[global];
        match global.initializer {
            Some(initializer) if self.pass.env.signatures[initializer.index()].untyped => {
                // Otherwise it depends on itself, which is reported once all bodies are known.
                if initializer != self.function && !self.pass.notes.waiting.contains(&initializer) {
                    self.needed.push(initializer);
                }
                Ty::ERROR
            }
            _ => global.ty.into(),
        }
    }

    /// Unknown arguments for a declared type, the hidden ones included.
    pub(super) fn data_arguments(&mut self, data: DataId) -> Tys {
        let mut arguments = self.pass.solver.fresh_parts(self.pass.data[data].type_params.len());
        arguments
            .extend(self.pass.env.data[data.index()].regions.iter().map(|_| self.pass.solver.fresh(Class::REGION)));
        arguments
    }

    fn instance(&mut self, function: FunctionId, span: Span) -> ExprId {
        let (solver, signature) = (&mut self.pass.solver, &self.pass.env.signatures[function.index()]);
        let numeric = self.pass.functions[function].contract.numeric;
        let class = |index| if numeric.intersects(Contents::param(index)) { Class::NUMBER } else { Class::OWNED };
        let count = self.pass.functions[function].type_params.len();
        let regions = &signature.regions[..signature.tied_regions];
        let mut arguments: Tys = (0..count).map(|index| solver.fresh(class(index))).collect();
        arguments.extend(regions.iter().map(|_| solver.fresh(Class::REGION)));
        let ty = solver.substitute(signature.ty, &arguments, regions);
        let expr = self.add(ExprKind::Function(function, Box::default()), ty, span);
        if count > 0 {
            arguments.truncate(count);
            self.body.instances.push((expr, arguments));
        }
        expr
    }

    /// `base.name`: a module's export, a type's constructor or a record's field.
    #[inline(never)]
    pub(super) fn dotted(&mut self, base: ast::ExprId, name: ast::Name, span: Span) -> ExprId {
        let resolution = match self.qualifier(base, name.symbol) {
            Some(qualifier) => self.pass.qualified(self.module, qualifier, &SPACES, name),
            None if self.is_unknown_module(base) => Resolution::Broken,
            None => {
                let base = self.expr(base, None);
                return self.member(base, Selector::Field(name), span);
            }
        };
        self.mention(resolution, span)
    }

    /// Reports it if so.
    fn is_unknown_module(&mut self, base: ast::ExprId) -> bool {
        let ast::Expr { kind: ast::ExprKind::Name(symbol), span } = self.tree.exprs[base] else { return false };
        let unknown = self.pass.names.is_capitalised(symbol)
            && self.pass.names[symbol].contains(char::is_lowercase)
            && !self.is_declared(symbol)
            && self.pass.lookup(self.module, &SPACES, symbol).is_none();
        if unknown {
            self.pass.unknown(self.module, &[Namespace::Module], ast::Name { symbol, span }, &[]);
        }
        unknown
    }

    fn qualifier(&mut self, base: ast::ExprId, next: Symbol) -> Option<Qualifier> {
        match self.tree.exprs[base].kind {
            ast::ExprKind::Name(name) if self.may_have_field(name, next) => None,
            ast::ExprKind::Name(name) => self.pass.qualifier(self.module, name, next),
            ast::ExprKind::Field(module, ty) => {
                let ast::ExprKind::Name(module) = self.tree.exprs[module].kind else { return None };
                if self.may_have_field(module, ty.symbol) {
                    return None;
                }
                self.sum_in_module(module, ty.symbol)
            }
            _ => None,
        }
    }

    /// The `lib.Shape` of `lib.Shape.Circle`.
    pub(super) fn sum_in_module(&mut self, module: Symbol, ty: Symbol) -> Option<Qualifier> {
        let module = self.pass.module_named(self.module, module)?;
        self.pass.sum_of(self.pass.member(self.module, module, Namespace::Type, ty)?).map(Qualifier::Data)
    }

    /// Whether `name` is a value that may be a record with this field. It then wins over a module of that name.
    fn may_have_field(&mut self, name: Symbol, field: Symbol) -> bool {
        let ty = match self.local(name) {
            Some(local) => self.body.local_types[local.index()],
            None => match self.pass.env.entry(self.module, Namespace::Value, name).map(|entry| entry.resolution) {
                Some(Resolution::Global(global)) if self.pass.globals[global].initializer != Some(self.function) => {
                    self.global_type(global)
                }
                _ => return false,
            },
        };
        let ty = self.pass.solver.peel(ty).1;
        match self.pass.solver.shape(ty) {
            TypeHead::Known(Head::Error) => true,
            TypeHead::Open(class) => class.is_free() && self.pass.env.records_with.contains_key(&field),
            TypeHead::Known(_) => self.record_of(ty).is_some_and(|data| self.field_index(data, 0, field).is_some()),
        }
    }
}
