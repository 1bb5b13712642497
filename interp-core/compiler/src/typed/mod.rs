//! The typed tree: what the checker produces, and what lowering and the reference evaluator read.
//!
//! Nodes live in tables and name each other by index. The body of `fn inc(n: I32): I32 = n + 1` has one pattern, one
//! local and three expressions: `Local(0)`, `Literal(1)`, and a `Chain` of the two, which is its root. Each has its type.
//!
//! Every table only grows, so a session undoes an input by truncating them.

mod contents;
mod expr;
mod types;

use alloc::{boxed::Box, string::String, vec::Vec};

use ephapax_runtime::{collections::index_type, source::Span};

pub use contents::*;
pub use expr::*;
pub use types::*;

pub use crate::syntax::ast::{Linearity, Operator};

index_type!(FunctionId => Function);
index_type!(GlobalId => Global);
index_type!(DataId => Data);

/// All that has been checked: the user's modules, and the parts of the standard library that they name.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub types: Types,
    pub data: Vec<Data>,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// The data of named time zones, once the host has supplied it.
    pub zones: Option<String>,
}

impl Program {
    /// Whether `zones` must be filled before the program is lowered.
    pub fn lacks_zones(&self) -> bool {
        let reads_zones = |function: &Function| {
            function.standard
                && matches!(function.definition, Definition::Body(_))
                && function.name == "Time.zone_offset"
        };
        self.zones.is_none() && self.functions.iter().any(reads_zones)
    }
}

impl Program {
    /// If an expression is `Regex.of("…")`: that function, the pattern, and where its literal stands.
    pub fn regex_literal<'a>(&self, body: &'a Body, expr: &Expr) -> Option<(FunctionId, &'a str, Span)> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let (&ExprKind::Function(id, _), &[argument]) = (&body.exprs[*callee].kind, &arguments[..]) else {
            return None;
        };
        let Expr { kind: ExprKind::Literal(Literal::String(pattern)), span, .. } = &body.exprs[argument] else {
            return None;
        };
        (self.functions[id].standard && self.functions[id].name == "Regex.of").then_some((id, pattern, *span))
    }
}

/// A top-level function, the initializer of a constant, or the statements of an input.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name that traces show: `main`, `plane.area`, `List.map`.
    pub name: String,
    pub span: Span,
    /// Whether the standard library declares it.
    pub standard: bool,
    /// `Type::Param(i)` stands for the i-th of these.
    pub type_params: Vec<String>,
    /// Never empty: `fn f()` takes one `()`.
    pub params: Vec<TypeId>,
    pub result: TypeId,
    pub definition: Definition,
    pub contract: Contract,
    /// `@wrapping`: the integer operators in its body, lambdas included, wrap where they would overflow.
    pub wrapping: bool,
    /// `@test`: it takes nothing, and gives `()` or a `Result`.
    pub test: bool,
}

/// What the attributes of a library function say about its type parameters, which a built-in has no body to show.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// `@linear`: the type parameters that take linear types on trust. Without arguments it lists them all.
    pub trusted: Option<Contents>,
    /// `@borrows`: an argument may be `&x` of a linear `x`, and the type argument is then the type of `x`. Any other
    /// argument is dropped.
    pub borrows: bool,
    /// `@compares`: the type parameters that need `==`.
    pub compared: Contents,
    /// `@orders`: the type parameters that need `<`.
    pub ordered: Contents,
    /// `@numeric`: the type parameters that are numbers. One that nothing decides is an `I32`.
    pub numeric: Contents,
    /// `@json_value` and `@csv_row`: the type parameters that it converts. For a function of the program, they are inferred.
    pub conversions: Vec<(u32, Conversion)>,
    /// `@decodes`: the type parameters that it makes from text, which therefore get no default.
    pub decoded: Contents,
}

/// What a value is converted to or from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    Json,
    JsonKey,
    CsvRow,
    /// The name of a column.
    CsvName,
    CsvCell,
    /// What is in a cell that is not empty.
    CsvValue,
}

#[derive(Clone, Debug)]
pub enum Definition {
    /// Not checked yet. A library function stays so until a checked function mentions it.
    Pending,
    Body(Box<Body>),
    /// Declared `@builtin` by the standard library. The function's name selects the implementation.
    Builtin,
    /// Declared in an `extern "namespace"` block.
    Extern {
        namespace: String,
        name: String,
        declared_by: ephapax_runtime::bytecode::Declarer,
    },
}

/// A constant, or a name that an input of a session bound.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
    /// Computes a constant at its first use. A session's binding has none: [`ExprKind::SetGlobal`] fills it.
    pub initializer: Option<FunctionId>,
    /// Whether a session bound it with `let!`.
    pub exactly_once: bool,
    /// Where an input of the session consumed it.
    pub consumed: Option<Span>,
}

/// A declared sum, record or extern type. Aliases are expanded and leave no trace.
#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub span: Span,
    pub kind: DataKind,
    /// `@opaque`: only the standard library, which declares it, can name its constructors.
    pub opaque: bool,
    /// As declared. A type that contains a linear part is linear whatever this says.
    pub linearity: Linearity,
    /// `Type::Param(i)` in a field stands for the i-th of these.
    pub type_params: Vec<String>,
    pub variants: Vec<Variant>,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataKind {
    /// Declared constructors, or the built-in `A + B`, whose variants are `inl` and `inr`.
    Sum,
    /// The standard `Option`: `None`, then `Some`.
    Option,
    /// The standard `Result`: `Ok`, then `Err`.
    Result,
    /// The standard `Json`.
    Json,
    /// The standard `Set`: one variant around a map.
    Set,
    /// The standard `Regex`: one variant, with the pattern and its automaton.
    Regex,
    /// One variant, with field names.
    Record,
    /// An extern type. It has no variants.
    Handle,
}

/// A constructor of a sum, or the fields of a record.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub fields: Vec<TypeId>,
    /// Empty if its fields have no names.
    pub field_names: Vec<String>,
    pub json: JsonNames,
}

/// What `@json` says of a variant. A name is `None` where it is the declared one.
#[derive(Clone, Debug, Default)]
pub struct JsonNames {
    pub name: Option<String>,
    pub tag: Option<String>,
    /// One for each field, or none at all.
    pub fields: Vec<Option<String>>,
}

impl Variant {
    pub fn json_name(&self) -> &str {
        self.json.name.as_ref().unwrap_or(&self.name)
    }

    pub fn json_field(&self, index: usize) -> &str {
        self.json.fields.get(index).and_then(Option::as_ref).unwrap_or(&self.field_names[index])
    }
}
