//! Typed expressions and patterns.
//!
//! Chains of operators, `let`s and `else if`s are flat lists, so a walk recurses only as deep as the source nests.

use alloc::{boxed::Box, string::String, vec::Vec};

use ephapax_runtime::{collections::index_type, decimal::Decimal, source::Span};

use super::{DataId, FunctionId, GlobalId, Operator, RegionId, TypeId};

index_type!(ExprId => Expr);
index_type!(PatternId => Pattern);
index_type!(LocalId => Local);

/// The code of one top-level function, with the lambdas inside it.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub params: Vec<PatternId>,
    pub root: ExprId,
    pub exprs: Vec<Expr>,
    pub patterns: Vec<Pattern>,
    /// One for each place that binds a name. The alternatives of a pattern share theirs.
    pub locals: Vec<Local>,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
    pub binder: Binder,
}

/// How a name is bound. With its type, that decides how often it must be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Let,
    /// `let!`, or a parameter of type `T!`.
    ExactlyOnce,
    Parameter,
    /// A name in an arm of `match` or `case`.
    Arm,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// It differs from what the context expects at most by borrows and regions, which mean nothing at run time.
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Unit,
    Bool(bool),
    /// In the range of its type. At a type parameter it fits an I32, and each instance converts it.
    Int(i64),
    /// Already rounded, if its type is F32.
    Float(f64),
    Decimal(Box<Decimal>),
    String(String),
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    Global(GlobalId),
    /// Fills a session's binding, and gives `()`.
    SetGlobal(GlobalId, ExprId),
    /// A top-level function with its type arguments.
    Function(FunctionId, Box<[TypeId]>),
    /// A constructor by its variant's index: a value if it has no fields, else a function.
    Constructor(DataId, u32),
    /// At least one argument, and perhaps fewer or more than the callee takes. The callee is evaluated first, then
    /// all the arguments, and then the call is made. `f(a)(b)` is one call with two arguments.
    Call(ExprId, Vec<ExprId>),
    /// At least one parameter.
    Lambda {
        params: Vec<PatternId>,
        body: ExprId,
    },
    Tuple(Vec<ExprId>),
    List(Vec<ExprId>),
    /// A record, or a constructor with named fields. `base` is evaluated first, then the fields as listed, each with
    /// its index in the declaration. Only a type with one variant has a `base`.
    Record {
        variant: u32,
        base: Option<ExprId>,
        fields: Vec<(u32, ExprId)>,
    },
    /// An item of a tuple or a field of a record; `fst` and `snd` too.
    Field(ExprId, u32),
    Index {
        list: ExprId,
        index: ExprId,
    },
    Negate(ExprId),
    Not(ExprId),
    /// `first op₁ e₁ op₂ e₂ …`, grouped to the left. Both sides of an operator have the type of its right operand.
    Chain {
        first: ExprId,
        links: Vec<ChainStep>,
    },
    /// To the number type of this expression.
    Cast(ExprId),
    Borrow {
        mutable: bool,
        place: ExprId,
    },
    Drop(ExprId),
    Copy(ExprId),
    /// `String.new@r(e)`.
    InRegion(RegionId, ExprId),
    Region(RegionId, ExprId),
    /// Its value is `result`, or `()`.
    Block {
        statements: Vec<Statement>,
        result: Option<ExprId>,
    },
    /// Conditions with their branches, tried in order. A missing `otherwise` gives `()`.
    If {
        arms: Vec<(ExprId, ExprId)>,
        otherwise: Option<ExprId>,
    },
    /// `match` and `case`. The arms cover every value.
    Match {
        subject: ExprId,
        arms: Vec<Arm>,
    },
    /// `e?` on an `Option` or a `Result`.
    Try(ExprId),
    Return(ExprId),
    /// Stands where an error was reported. It never reaches lowering.
    Error,
}

/// An operator and its right operand: the `+ b` or the `- c` of `a + b - c`.
#[derive(Clone, Copy, Debug)]
pub struct ChainStep {
    pub operator: Operator,
    /// Of the operator itself.
    pub span: Span,
    pub operand: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    /// The pattern cannot fail.
    Let(PatternId, ExprId),
    Expr(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub pattern: PatternId,
    /// Evaluated at most once, with the names of the first alternative that matches.
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    /// Of the value that it is matched against, which may be a borrow.
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    Bind(LocalId),
    /// Matches as `==` does.
    Literal(Literal),
    Tuple(Vec<PatternId>),
    /// A constructor or a record, with a pattern for every field in declared order. Fields left out are wildcards.
    Variant(DataId, u32, Vec<PatternId>),
    /// `open` if it ends in `..`. `rest` is then the local for the list of the other items, if they have a name.
    List {
        items: Vec<PatternId>,
        open: bool,
        rest: Option<LocalId>,
    },
    Alternatives(Vec<PatternId>),
}
