//! Types as a run sees them, in which every type parameter has its argument.

use std::rc::Rc;

use ephapax_compiler::typed::{Program, Type, TypeId};

/// What the type parameters of one call, or of one use of a generic type, stand for.
#[derive(Clone, Default)]
pub struct TypeArguments<'p>(pub Rc<[RunType<'p>]>);

/// A type that is neither a parameter nor a borrow, and the arguments for the parameters inside it.
#[derive(Clone)]
pub struct RunType<'p> {
    pub outer: &'p Type,
    pub arguments: TypeArguments<'p>,
}

impl<'p> TypeArguments<'p> {
    pub fn resolve(&self, program: &'p Program, ty: TypeId) -> RunType<'p> {
        match &program.types[ty] {
            Type::Borrow { target, .. } => self.resolve(program, *target),
            Type::Param(index) if let Some(argument) = self.0.get(*index as usize) => argument.clone(),
            // Or else a loop of tail calls would keep the arguments of every call.
            outer if !program.types.facts(ty).has_param => RunType { outer, arguments: Self::default() },
            outer => RunType { outer, arguments: self.clone() },
        }
    }

    pub fn resolve_all(&self, program: &'p Program, types: &[TypeId]) -> Self {
        TypeArguments(types.iter().map(|&ty| self.resolve(program, ty)).collect())
    }
}
