//! The operations of the intermediate form, and what passes may assume of each.
//!
//! Types are resolved by now, so `a + b` is `Int(Add(Traps), W32)` or `Float(Add)`. A pass may drop or delay an
//! operation only if [`Op::is_pure`] says so: an unused `a + b` on floats goes, but one that may overflow stays.

use ephapax_runtime::bytecode::{
    Builtin, Repr, ShapeId,
    value::{CellLayout, Storage},
};

use super::{Convention, FuncId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Puts its argument, which may be a constant, in a register.
    Copy,
    Int(IntOp, Width),
    Float(FloatOp),
    Unary(UnaryOp),
    Test(Test),

    /// Its arguments are in the order of the cell's slots.
    New(Ctor),
    Field(Ctor, u16),
    /// A function with its first parameters bound to the arguments.
    Closure(FuncId),

    Call(FuncId, Convention),
    /// Calls the closure that is its last argument with one argument, or with exactly as many as it takes.
    Apply,
    Builtin(Builtin, ShapeId),
    Extern(u32),

    Global {
        slot: u32,
        fill: FuncId,
    },
    /// Takes its argument, and gives it back uncounted.
    SetGlobal(u32),
    Literal {
        slot: u32,
        string: u32,
    },

    Length,
    Get(Storage),
    /// A `Get` whose index is known to be in bounds. The library's loops read with it.
    Item(Storage),
    Set(Storage),
    Push(Storage),
    /// Takes a list and gives it back, so that the result has a reference of its own.
    Own,
    /// Gives an item of a list that came from `Own`, and may leave a gap in its place. See `counting/reuse.rs`.
    Take,
    /// Takes an item into a gap of a list, which it changes in place whatever its count.
    Put(Storage),
    StringLength,
    StringByte,

    Dup,
    Drop,
    Release(CellLayout, u32),

    Mark {
        mark: u32,
        pause: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add(Overflow),
    Sub(Overflow),
    Mul(Overflow),
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    Min,
    Max,
}

/// What happens if the exact result does not fit in the operation's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overflow {
    Traps,
    Wraps,
    /// The ranges of the operands rule it out. That holds where the statement stands and wherever it dominates.
    Impossible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    /// Keeps the low bits, sign-extended.
    pub fn wrap(self, exact: i128) -> i64 {
        match self {
            Width::W32 => (exact as i32).into(),
            Width::W64 => exact as i64,
        }
    }

    pub fn holds(self, exact: i128) -> bool {
        i128::from(self.wrap(exact)) == exact
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    FNeg,
    FSqrt,
    RoundToF32,
    WrapTo32,
    /// An `I32` as an `I64`. The bits are the same, so it needs no instruction. It gives each variable one width.
    Widen,
    IntToF64,
    IntToF32,
    FloatToI32,
    FloatToI64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// The same bits.
    Eq,
    Lt,
    FEq,
    FLt,
    FLe,
}

/// A variant of a monomorphic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ctor {
    pub tag: u32,
    pub repr: Repr,
    /// Whether its type has no other variant, so that its fields can be read without a test.
    pub only: bool,
}

impl Ctor {
    pub fn slots(self) -> u16 {
        match self.repr {
            Repr::Bare => 0,
            Repr::Packed | Repr::Retagged => 1,
            Repr::Pair => 2,
            Repr::Cell(layout) => layout.slots,
        }
    }

    pub fn is_counted(self, slot: u16) -> bool {
        match self.repr {
            Repr::Bare | Repr::Packed | Repr::Pair => false,
            Repr::Retagged => true,
            Repr::Cell(layout) => slot >= layout.slots - layout.counted,
        }
    }
}

impl Op {
    /// Booleans are 0 and 1, so `!c` is this operation on `c` and 1.
    pub const NOT: Op = Op::Int(IntOp::Xor, Width::W64);

    /// Whether it traps on overflow, and in no other way.
    pub fn is_checked(self) -> bool {
        use Overflow::Traps;
        matches!(self, Op::Int(IntOp::Add(Traps) | IntOp::Sub(Traps) | IntOp::Mul(Traps), _))
    }

    /// Whether it is arithmetic that cannot trap. `divisor` is its last argument, if that is a constant.
    pub fn is_total_arithmetic(self, divisor: Option<u64>) -> bool {
        match self {
            Op::Int(IntOp::Div | IntOp::Rem, _) => divisor.is_some_and(|k| k as i64 > 0),
            Op::Copy | Op::Int(..) | Op::Float(_) | Op::Unary(_) | Op::Test(_) => !self.is_checked(),
            _ => false,
        }
    }

    /// Whether it has no effect but its result, and cannot trap other than on a limit.
    pub fn is_pure(self, divisor: Option<u64>) -> bool {
        match self {
            Op::New(_) | Op::Field(..) | Op::Closure(_) | Op::Literal { .. } | Op::Push(_) => true,
            Op::Length | Op::Item(_) | Op::Own | Op::StringLength => true,
            Op::Builtin(builtin, _) => builtin.signature().pure,
            _ => self.is_total_arithmetic(divisor),
        }
    }

    /// The function that it calls or makes a value of.
    pub fn function(self) -> Option<FuncId> {
        match self {
            Op::Closure(function) | Op::Call(function, _) | Op::Global { fill: function, .. } => Some(function),
            _ => None,
        }
    }

    /// Whether it may run a function in a new frame.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(..) | Op::Apply | Op::Global { .. })
    }
}
