//! Expressions and patterns.

use alloc::{boxed::Box, string::String, vec::Vec};

use ephapax_runtime::source::Span;

use super::{ExprId, Name, Path, PatternId, TypeId};
use crate::syntax::Symbol;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The suffix of a number: `i32` and `f32`, or `i64` and `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits32,
    Bits64,
}

/// A `-` before a number is part of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Unit,
    Bool(bool),
    Int(i64, Option<Width>),
    /// The sign and the decimal digits of an integer that does not fit an I64.
    LongInt(Box<str>),
    /// Its sign, digits and exponent, which are read once its type is known.
    Float(Box<str>, Option<Width>),
    String(String),
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    /// A string with `${…}` in it: its expressions, between the literals of its text. Empty text is left out.
    Interpolation(Vec<ExprId>),
    /// The argument of `f()`: it is `()` to a function, and nothing to a constructor without fields.
    NoArgument,
    /// Any word, `drop`, `copy`, `fst`, `snd`, `inl` and `inr` too: a program may declare those names for itself.
    Name(Symbol),
    /// `inl[B](e)` or `inr[A](e)`. Without the bracket they are plain calls of a name.
    Inject {
        right: bool,
        other: TypeId,
        value: ExprId,
    },
    /// At least one argument. `f(a)(b)` is one call with two.
    Call(ExprId, Vec<ExprId>),
    /// `x |> f(a)`, as the call `f(x, a)`. Its span is that of `f(a)`, so that a message names one stage of a pipeline.
    Pipe(ExprId, Vec<ExprId>),
    /// `params` is empty for `fn() => e`.
    Lambda {
        params: Vec<Parameter>,
        result: Option<TypeId>,
        body: ExprId,
    },
    /// Two or more items.
    Tuple(Vec<ExprId>),
    List(Vec<ExprId>),
    /// `{ x = 1 }`, `{ p with x = 1 }` or `Point { x: 1 }`, with at least one field. A field may be repeated. The name is
    /// that of a record or of a constructor.
    Record {
        name: Option<Box<Path>>,
        base: Option<ExprId>,
        fields: Vec<(Name, ExprId)>,
    },
    /// `p.x`, and also `lib.name`.
    Field(ExprId, Name),
    /// `t.0`.
    Projection(ExprId, u32),
    Index {
        list: ExprId,
        index: ExprId,
    },
    Negate(ExprId),
    Not(ExprId),
    /// `first op₁ e₁ op₂ e₂ …`, grouped to the left. No operator binds tighter than the one before it, but it may
    /// bind looser: `a * b + c < d` is one chain.
    Chain {
        first: ExprId,
        links: Vec<ChainOperation>,
    },
    Cast(ExprId, TypeId),
    Borrow {
        mutable: bool,
        place: ExprId,
    },
    /// `String.new@r(e)`.
    InRegion(Name, ExprId),
    Region(Name, ExprId),
    /// Braces, a body of several statements, or a run of `let … in`. Its value is `result`, or `()`.
    Block {
        statements: Vec<Statement>,
        result: Option<ExprId>,
    },
    /// Conditions with their branches: an `if` and all its `else if`s.
    If {
        arms: Vec<(ExprId, ExprId)>,
        otherwise: Option<ExprId>,
    },
    /// `match` and `case`.
    Match {
        subject: ExprId,
        arms: Vec<Arm>,
    },
    Try(ExprId),
    /// A bare `return` has a `()` here.
    Return(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct ChainOperation {
    pub operator: Operator,
    /// Of the operator itself.
    pub span: Span,
    pub operand: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Concat,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub pattern: PatternId,
    pub ty: Option<TypeId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    Let {
        /// `let!`.
        exactly_once: bool,
        pattern: PatternId,
        ty: Option<TypeId>,
        value: ExprId,
    },
    /// A value that is not `()` is a warning if a `;` follows it, and an error otherwise.
    Expr { expr: ExprId, semicolon: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    /// A lone word: a constructor, or a new name.
    Name(Symbol),
    Literal(Literal),
    /// Two or more items.
    Tuple(Vec<PatternId>),
    /// `Cons(x, _)`, `lib.Nil`, `Nil()`, and also `inl(p)` and `inr(p)`.
    Constructor(Path, Vec<PatternId>),
    /// `{ x, y = 0.0 }` or `Point { x, .. }`. A lone field has a `Name` pattern.
    Record {
        name: Option<Box<Path>>,
        fields: Vec<(Name, PatternId)>,
    },
    /// `open` if it ends in `..`, which the name `rest` may follow.
    List {
        items: Vec<PatternId>,
        open: bool,
        rest: Option<PatternId>,
    },
    Alternatives(Vec<PatternId>),
}
