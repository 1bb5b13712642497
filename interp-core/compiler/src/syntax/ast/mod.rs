//! The syntax tree. Both spellings give the same tree, and no name in it is resolved.
//!
//! Nodes live in the tables of their [`File`], and whatever is long rather than deep is a flat list. So dropping a
//! tree never recurses, and a walk recurses only as deep as the source nests.

mod expr;
mod item;

use alloc::{boxed::Box, vec::Vec};

use ephapax_runtime::{collections::index_type, source::Span};

pub use expr::*;
pub use item::*;

use super::Symbol;

index_type!(ExprId => Expr);
index_type!(PatternId => Pattern);
index_type!(TypeId => Type);

/// A module, or one input of a session.
#[derive(Clone, Debug, Default)]
pub struct File {
    pub imports: Vec<Import>,
    /// In source order. The members of `extern` blocks are among them.
    pub items: Vec<Item>,
    /// The `let`s and expressions of a session's input, in order, but for its value. A module has none.
    pub statements: Vec<Statement>,
    /// The expression that a session's input ends with.
    pub result: Option<ExprId>,
    pub exprs: Vec<Expr>,
    pub patterns: Vec<Pattern>,
    pub types: Vec<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// `Tree`, `lib.Tree` or `lib.Tree.Leaf`, in a type or a pattern.
#[derive(Clone, Debug)]
pub struct Path {
    /// What stands before the last dot.
    pub qualifiers: Box<[Name]>,
    pub name: Name,
}

impl Path {
    pub fn span(&self) -> Span {
        self.qualifiers.first().map_or(self.name.span, |first| first.span.to(self.name.span))
    }
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `()`.
    Unit,
    /// `I32`, `str`, `_`, `a`, `Option(I32)`, `lib.Tree<T>`.
    Named(Path, Vec<TypeId>),
    /// `String@r`, with the name of the region.
    RegionString(Name),
    /// Two or more items.
    Tuple(Vec<TypeId>),
    /// `A + B`.
    Sum(TypeId, TypeId),
    /// `[T]`.
    List(TypeId),
    /// `A -> B -> C` or `fn(A, B) -> C`. There is at least one parameter: `fn() -> C` has a `Unit`.
    Function(Vec<TypeId>, TypeId),
    Borrow {
        mutable: bool,
        target: TypeId,
    },
    /// `T!`.
    Linear(TypeId),
}
