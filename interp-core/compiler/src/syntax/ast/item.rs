//! Declarations.

pub use ephapax_runtime::bytecode::Linearity;

use alloc::{string::String, vec::Vec};

use ephapax_runtime::source::Span;

use super::{ExprId, Name, Parameter, TypeId};

/// `shapes/plane` or `shapes.plane`.
#[derive(Clone, Debug)]
pub struct ModulePath {
    /// The segments, joined by `/`. Each is a word, so none is `..`.
    pub text: String,
    /// The last segment, which qualifies the module's names unless it is imported `as` another.
    pub last: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub path: ModulePath,
    /// `import lib(inc, Flag)`.
    pub only: Option<Vec<Name>>,
    /// `import lib as L`.
    pub alias: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: Name,
    pub kind: ItemKind,
    pub public: bool,
    /// The namespace of the `extern` block that it stands in.
    pub namespace: Option<String>,
    /// The parser has refused `@total`, `@pure` and `@comptime`; any other name may be here.
    pub attributes: Vec<Attribute>,
}

/// `@name` or `@name(A, B)`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<Name>,
}

#[derive(Clone, Debug)]
pub enum ItemKind {
    Function(Function),
    Constant { ty: Option<TypeId>, value: ExprId },
    Type(TypeDeclaration),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub type_params: Vec<Name>,
    /// Empty for `fn f()`. Each has a type.
    pub params: Vec<Parameter>,
    pub result: Option<TypeId>,
    /// Missing exactly when the function is `extern` or `@builtin`.
    pub body: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub struct TypeDeclaration {
    pub linearity: Linearity,
    pub type_params: Vec<Name>,
    pub definition: TypeDefinition,
}

#[derive(Clone, Debug)]
pub enum TypeDefinition {
    Sum(Vec<Variant>),
    Record(Vec<(Name, TypeId)>),
    Alias(TypeId),
    /// Both readings of `type X = Name(A, B)`: it is an alias if `Name` names a type.
    ConstructorOrAlias(Variant, TypeId),
    /// No right side: an `extern` or `@builtin` type.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Name,
    pub fields: Vec<TypeId>,
}
