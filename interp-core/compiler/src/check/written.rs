//! From types as they are written to types.

use alloc::{format, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    environment::{ModuleId, Namespace, Resolution, SUM, declared_region},
    pass::Pass,
    solver::{Class, Ty, Tys},
    suggest::counted,
};
use crate::{
    diagnostic::{Code, Diagnostic},
    syntax::{
        Symbol,
        ast::{self, TypeKind},
    },
    typed::{Head, RegionId, TypeId},
};

/// Where a type is written.
#[derive(Clone, Copy)]
pub struct TypeContext<'a> {
    pub module: ModuleId,
    pub tree: &'a ast::File,
    pub type_params: &'a [ast::Name],
    pub place: TypePosition<'a>,
}

#[derive(Clone, Copy)]
pub enum TypePosition<'a> {
    /// A hidden region is known by its name. If `written` has regions but not that one, it is the first of them.
    Declaration { written: &'a [RegionId] },
    /// `_`, hidden regions and regions that are not open are left to inference.
    Body { regions: &'a [(Symbol, RegionId)] },
}

/// A built-in type's head and its number of arguments.
pub fn built_in(name: &str) -> Option<(Head, usize)> {
    Some(match name {
        "I32" | "i32" => (Head::I32, 0),
        "I64" | "i64" => (Head::I64, 0),
        "F32" | "f32" => (Head::F32, 0),
        "F64" | "f64" => (Head::F64, 0),
        "Bool" | "bool" => (Head::Bool, 0),
        "String" | "str" => (Head::String, 0),
        "Decimal" => (Head::Decimal, 0),
        "Date" => (Head::Date, 0),
        "Time" => (Head::Time, 0),
        "Unit" => (Head::Unit, 0),
        "Bytes" => (Head::List, 0),
        "List" => (Head::List, 1),
        "Map" => (Head::Map, 2),
        _ => return None,
    })
}

/// Calls `visit` on each written type inside `roots`, outermost and leftmost first.
pub fn walk<'t>(tree: &'t ast::File, mut roots: Vec<ast::TypeId>, visit: &mut dyn FnMut(&'t TypeKind)) {
    roots.reverse();
    while let Some(id) = roots.pop() {
        let kind = &tree.types[id].kind;
        visit(kind);
        match kind {
            TypeKind::Unit | TypeKind::RegionString(_) => {}
            TypeKind::Named(_, parts) | TypeKind::Tuple(parts) => roots.extend(parts.iter().rev()),
            TypeKind::Sum(left, right) => roots.extend([right, left]),
            TypeKind::Function(params, result) => roots.extend([result].into_iter().chain(params.iter().rev())),
            TypeKind::List(part) | TypeKind::Linear(part) | TypeKind::Borrow { target: part, .. } => roots.push(*part),
        }
    }
}

impl Pass<'_> {
    /// A type in a declaration, where nothing is inferred.
    pub fn declared_type(&mut self, context: &TypeContext, id: ast::TypeId) -> TypeId {
        let ty = self.written_type(context, id);
        self.step(context.tree.types[id].span);
        ty.interned().unwrap_or(TypeId::ERROR)
    }

    pub fn written_type(&mut self, context: &TypeContext, id: ast::TypeId) -> Ty {
        let written = &context.tree.types[id];
        let (head, parts) = match &written.kind {
            TypeKind::Unit => return Ty::UNIT,
            TypeKind::Linear(inner) => return self.written_type(context, *inner),
            TypeKind::Named(path, arguments) => {
                let arguments = self.written_types(context, arguments);
                return self.named_type(context, path, arguments, written.span);
            }
            TypeKind::Function(params, result) => {
                let (params, result) = (self.written_types(context, params), self.written_type(context, *result));
                return self.solver.function(&params, result);
            }
            TypeKind::Borrow { mutable, target } => {
                let target = self.written_type(context, *target);
                return self.solver.borrow(*mutable, target);
            }
            TypeKind::RegionString(name) => {
                let region = match context.place {
                    TypePosition::Declaration { .. } => Some(declared_region(name.symbol)),
                    TypePosition::Body { regions } => {
                        regions.iter().rfind(|open| open.0 == name.symbol).map(|open| open.1)
                    }
                };
                (Head::RegionString, Tys::from_elem(self.region_type(region), 1))
            }
            TypeKind::Tuple(items) => (Head::Tuple, self.written_types(context, items)),
            TypeKind::Sum(left, right) => (Head::Named(SUM), self.written_types(context, &[*left, *right])),
            TypeKind::List(item) => (Head::List, self.written_types(context, &[*item])),
        };
        self.solver.make(head, &parts)
    }

    fn written_types(&mut self, context: &TypeContext, ids: &[ast::TypeId]) -> Tys {
        let mut types = Tys::with_capacity(ids.len());
        for &id in ids {
            types.push(self.written_type(context, id));
        }
        types
    }

    pub fn region_type(&mut self, region: Option<RegionId>) -> Ty {
        match region {
            Some(region) => self.solver.make(Head::Region(region), &[]),
            None => self.solver.fresh(Class::REGION),
        }
    }

    #[inline(never)]
    fn named_type(&mut self, context: &TypeContext, path: &ast::Path, mut arguments: Tys, span: Span) -> Ty {
        let (name, bare) = (path.name, path.qualifiers.is_empty());
        let param = context.type_params.iter().position(|param| param.symbol == name.symbol);
        let simple = match param {
            _ if !bare => None,
            Some(index) => Some((Head::Param(index as u32), 0)),
            None if self.env.entry(context.module, Namespace::Type, name.symbol).is_some() => None,
            None => built_in(&self.names[name.symbol]),
        };
        if let Some((head, count)) = simple {
            return match head {
                _ if !self.takes_arguments(name, count, arguments.len(), span) => Ty::ERROR,
                Head::List if count == 0 => self.solver.make(head, &[Ty::I32]),
                _ => self.solver.make(head, &arguments),
            };
        }
        let resolution = match context.place {
            _ if !bare => self.path(context.module, Namespace::Type, &path.qualifiers, name),
            TypePosition::Body { .. } if name.symbol == Symbol::UNDERSCORE => return self.solver.fresh(Class::OWNED),
            _ => self
                .lookup(context.module, &[Namespace::Type], name.symbol)
                .unwrap_or_else(|| self.unknown_type(context, name)),
        };
        let (count, regions) = match resolution {
            Resolution::Data(data) => (self.data[data].type_params.len(), self.env.data[data.index()].regions.clone()),
            Resolution::Alias(alias) => (self.env.aliases[alias].params, self.env.aliases[alias].regions.clone()),
            _ => return Ty::ERROR,
        };
        if !self.takes_arguments(name, count, arguments.len(), span) {
            return Ty::ERROR;
        }
        for &hidden in &regions {
            arguments.push(self.region_type(match context.place {
                TypePosition::Declaration { written } if written.is_empty() || written.contains(&hidden) => {
                    Some(hidden)
                }
                TypePosition::Declaration { written } => Some(written[0]),
                TypePosition::Body { .. } => None,
            }));
        }
        match resolution {
            Resolution::Alias(alias) => self.solver.substitute(self.env.aliases[alias].ty, &arguments, &regions),
            Resolution::Data(data) => self.solver.make(Head::Named(data), &arguments),
            _ => Ty::ERROR,
        }
    }

    fn unknown_type(&mut self, context: &TypeContext, name: ast::Name) -> Resolution {
        if name.symbol != Symbol::UNDERSCORE {
            let params: Vec<Symbol> = context.type_params.iter().map(|param| param.symbol).collect();
            return self.unknown(context.module, &[Namespace::Type], name, &params);
        }
        let report = Diagnostic::new(Code::Undecided, name.span, "a declaration states its types in full");
        self.report(report.hint("`_` leaves a type to inference only inside a function"));
        Resolution::Broken
    }

    fn takes_arguments(&mut self, name: ast::Name, takes: usize, given: usize, span: Span) -> bool {
        if takes != given {
            let word = self.word(name.symbol);
            let title = format!("the type `{word}` takes {}, but is given {given}", counted(takes, "argument"));
            let mut report = Diagnostic::new(Code::ArgumentCount, span, title);
            report.hint =
                (given == 0).then(|| format!("write them after it, as in `{word}<{}I32>`", "I32, ".repeat(takes - 1)));
            self.report(report);
        }
        takes == given
    }
}
