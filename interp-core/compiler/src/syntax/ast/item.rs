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

/// `@name`, `@name(A, B)` or `@name("text", key = "text")`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<AttributeArgument>,
}

#[derive(Clone, Debug)]
pub enum AttributeArgument {
    Name(Name),
    /// `"text"` or `key = "text"`. The span is that of the string.
    Text {
        key: Option<Name>,
        text: String,
        span: Span,
    },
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
    Record(Vec<Field>),
    Alias(TypeId),
    /// Both readings of `type X = Name(A, B)`: it is an alias if `Name` names a type.
    ConstructorOrAlias(Variant, TypeId),
    /// No right side: an `extern` or `@builtin` type.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub fields: VariantFields,
}

#[derive(Clone, Debug)]
pub enum VariantFields {
    /// `Circle(F64)`, or none at all.
    Positional(Vec<TypeId>),
    /// `Refund { amount: I32 }`, with at least one field.
    Named(Vec<Field>),
}

impl Variant {
    pub fn named_fields(&self) -> &[Field] {
        if let VariantFields::Named(fields) = &self.fields { fields } else { &[] }
    }

    pub fn field_types(&self) -> Vec<TypeId> {
        match &self.fields {
            VariantFields::Positional(types) => types.clone(),
            VariantFields::Named(fields) => fields.iter().map(|field| field.ty).collect(),
        }
    }
}

/// A named field of a record or a constructor.
#[derive(Clone, Debug)]
pub struct Field {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub ty: TypeId,
}
