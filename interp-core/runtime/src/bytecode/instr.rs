//! The instruction set. Each instruction is an opcode word and then its operands, in the order declared here.
//!
//! Instructions do no reference counting beyond what their line says. One that *takes* a register moves its
//! reference into the result; one that *lends* a result gives no new reference to it.

use alloc::vec::Vec;

use super::{Callee, Dst, Operand, OperandKind, Reg, Regs, ShapeId, Table, Target, Words, value::CellLayout};

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $ty:ty),* })*) => {
        /// Calls a macro with the given tokens followed by the name of each instruction.
        macro_rules! with_instructions {
            ($callback:ident! { $before:tt }) => { $callback! { $before $([$name])* } };
        }
        pub(crate) use with_instructions;

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u32)]
        pub enum Op { $($name),* }

        impl Op {
            /// Every instruction, in the order of their opcodes.
            pub const ALL: &[Op] = &[$(Op::$name),*];

            pub fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            pub(super) fn kinds<'code>(self) -> &'code [OperandKind] {
                let table: &[&[OperandKind]] = const { &[$(&[$(<$ty as Operand<'code>>::KIND),*]),*] };
                table[self as usize]
            }
        }

        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Instr<'code> { $($(#[$doc])* $name { $($field: $ty),* }),* }

        impl<'code> Instr<'code> {
            pub fn encode(self, code: &mut Vec<u32>) {
                match self {
                    $(Instr::$name { $($field),* } => {
                        code.push(Op::$name as u32);
                        $($field.write(code);)*
                    })*
                }
            }

            pub(super) fn read(op: Op, words: &mut impl Words<'code>) -> Self {
                match op {
                    $(Op::$name => Instr::$name { $($field: Operand::read(words)),* }),*
                }
            }
        }

        /// The operands of each instruction as a type of their own, for code that already knows the opcode.
        pub(crate) mod operands {
            use super::*;

            $(
                #[allow(dead_code, reason = "a handler need not look at every operand")]
                pub struct $name<'code> { $(pub $field: $ty,)* code: core::marker::PhantomData<&'code ()> }

                impl<'code> $name<'code> {
                    #[inline(always)]
                    pub fn read(_words: &mut impl Words<'code>) -> Self {
                        Self { $($field: Operand::read(_words),)* code: core::marker::PhantomData }
                    }
                }
            )*
        }
    };
}

impl Op {
    /// Whether the next instruction can run after this one.
    pub fn falls_through(self) -> bool {
        use Op::*;
        !matches!(self, Jump | Switch | TailCall | TailCallClosure | Return | Unreachable | Halt)
    }
}

instructions! {
    /// Copies a slot.
    Move { dst: Dst, a: Reg }
    /// Loads any immediate value.
    Const { dst: Dst, bits: u64 }

    /// `a + b`. Traps unless it fits in 32 bits.
    CheckedAdd32 { dst: Dst, a: Reg, b: Reg }
    /// `a - b`. Traps unless it fits in 32 bits.
    CheckedSub32 { dst: Dst, a: Reg, b: Reg }
    /// `a * b`. Traps unless it fits in 32 bits.
    CheckedMul32 { dst: Dst, a: Reg, b: Reg }
    /// `a + k`. Traps unless it fits in 32 bits.
    CheckedAdd32K { dst: Dst, a: Reg, k: i32 }
    /// `a * k`. Traps unless it fits in 32 bits.
    CheckedMul32K { dst: Dst, a: Reg, k: i32 }
    /// `a + b`. Traps unless it fits in 64 bits.
    CheckedAdd64 { dst: Dst, a: Reg, b: Reg }
    /// `a - b`. Traps unless it fits in 64 bits.
    CheckedSub64 { dst: Dst, a: Reg, b: Reg }
    /// `a * b`. Traps unless it fits in 64 bits.
    CheckedMul64 { dst: Dst, a: Reg, b: Reg }
    /// `a + k`. Traps unless it fits in 64 bits.
    CheckedAdd64K { dst: Dst, a: Reg, k: i32 }
    /// `a * k`. Traps unless it fits in 64 bits.
    CheckedMul64K { dst: Dst, a: Reg, k: i32 }

    /// `a + b`, wrapped to 32 bits.
    Add32 { dst: Dst, a: Reg, b: Reg }
    /// `a - b`, wrapped to 32 bits.
    Sub32 { dst: Dst, a: Reg, b: Reg }
    /// `a * b`, wrapped to 32 bits.
    Mul32 { dst: Dst, a: Reg, b: Reg }
    /// `a / b`. Traps on zero and on overflow.
    Div32 { dst: Dst, a: Reg, b: Reg }
    /// `a % b`. Traps on zero.
    Rem32 { dst: Dst, a: Reg, b: Reg }
    /// `a << b`, with the count modulo 32.
    Shl32 { dst: Dst, a: Reg, b: Reg }
    /// `a >> b` keeping the sign, with the count modulo 32.
    Shr32 { dst: Dst, a: Reg, b: Reg }
    /// `a >> b` filling with zeros, with the count modulo 32.
    Ushr32 { dst: Dst, a: Reg, b: Reg }
    /// `a + k`, wrapped to 32 bits.
    Add32K { dst: Dst, a: Reg, k: i32 }
    /// `a * k`, wrapped to 32 bits.
    Mul32K { dst: Dst, a: Reg, k: i32 }
    /// `a / k`, where `k` is at least 2.
    Div32K { dst: Dst, a: Reg, k: i32 }
    /// `a % k`, where `k` is at least 2.
    Rem32K { dst: Dst, a: Reg, k: i32 }

    /// `a + b`, wrapped. Like the other 64-bit forms, it also serves `I32`s whose result is known to fit.
    Add64 { dst: Dst, a: Reg, b: Reg }
    /// `a - b`, wrapped.
    Sub64 { dst: Dst, a: Reg, b: Reg }
    /// `a * b`, wrapped.
    Mul64 { dst: Dst, a: Reg, b: Reg }
    /// `a / b`. Traps on zero and on overflow.
    Div64 { dst: Dst, a: Reg, b: Reg }
    /// `a % b`. Traps on zero.
    Rem64 { dst: Dst, a: Reg, b: Reg }
    /// `a << b`, with the count modulo 64.
    Shl64 { dst: Dst, a: Reg, b: Reg }
    /// `a >> b` keeping the sign, with the count modulo 64.
    Shr64 { dst: Dst, a: Reg, b: Reg }
    /// `a >> b` filling with zeros, with the count modulo 64.
    Ushr64 { dst: Dst, a: Reg, b: Reg }
    /// `a + k`, wrapped.
    Add64K { dst: Dst, a: Reg, k: i32 }
    /// `a * k`, wrapped.
    Mul64K { dst: Dst, a: Reg, k: i32 }
    /// `a / k`, where `k` is at least 2.
    Div64K { dst: Dst, a: Reg, k: i32 }
    /// `a % k`, where `k` is at least 2.
    Rem64K { dst: Dst, a: Reg, k: i32 }

    /// `a / 2^shift` rounded to zero, for either width. `shift` is from 1 to 30.
    DivPow2 { dst: Dst, a: Reg, shift: u32 }
    /// `a & b`, for either width.
    And { dst: Dst, a: Reg, b: Reg }
    /// `a | b`, for either width.
    Or { dst: Dst, a: Reg, b: Reg }
    /// `a ^ b`, for either width.
    Xor { dst: Dst, a: Reg, b: Reg }
    /// The lesser integer, for either width.
    Min { dst: Dst, a: Reg, b: Reg }
    /// The greater integer, for either width.
    Max { dst: Dst, a: Reg, b: Reg }
    /// `a & k`, with `k` sign-extended.
    AndK { dst: Dst, a: Reg, k: i32 }
    /// `a ^ k`, with `k` sign-extended.
    XorK { dst: Dst, a: Reg, k: i32 }

    /// `a + b` on floats.
    FAdd { dst: Dst, a: Reg, b: Reg }
    /// `a - b` on floats.
    FSub { dst: Dst, a: Reg, b: Reg }
    /// `a * b` on floats.
    FMul { dst: Dst, a: Reg, b: Reg }
    /// `a / b` on floats.
    FDiv { dst: Dst, a: Reg, b: Reg }
    /// `-a` on a float.
    FNeg { dst: Dst, a: Reg }
    /// The square root.
    FSqrt { dst: Dst, a: Reg }
    /// Rounds to the nearest F32. After an F64 operation on F32 values, this gives the F32 operation's result.
    RoundToF32 { dst: Dst, a: Reg }

    /// Keeps the low 32 bits of an integer, sign-extended.
    WrapTo32 { dst: Dst, a: Reg }
    /// The F64 nearest to an integer.
    IntToF64 { dst: Dst, a: Reg }
    /// The F32 nearest to an integer.
    IntToF32 { dst: Dst, a: Reg }
    /// Truncates a float, saturating. NaN gives 0.
    FloatToI32 { dst: Dst, a: Reg }
    /// Truncates a float, saturating. NaN gives 0.
    FloatToI64 { dst: Dst, a: Reg }

    /// Whether two slots have the same bits.
    Eq { dst: Dst, a: Reg, b: Reg }
    /// `a < b` on integers.
    Lt { dst: Dst, a: Reg, b: Reg }
    /// `a == b` on floats.
    FEq { dst: Dst, a: Reg, b: Reg }
    /// `a < b` on floats.
    FLt { dst: Dst, a: Reg, b: Reg }
    /// `a <= b` on floats.
    FLe { dst: Dst, a: Reg, b: Reg }

    /// Always branches.
    Jump { to: Target }
    /// Branches if two slots have the same bits.
    IfEq { a: Reg, b: Reg, to: Target }
    /// Branches if two slots differ.
    IfNe { a: Reg, b: Reg, to: Target }
    /// Branches if `a < b` on integers.
    IfLt { a: Reg, b: Reg, to: Target }
    /// Branches if `a <= b` on integers.
    IfLe { a: Reg, b: Reg, to: Target }
    /// Branches if `a == k`.
    IfEqK { a: Reg, k: i32, to: Target }
    /// Branches if `a != k`.
    IfNeK { a: Reg, k: i32, to: Target }
    /// Branches if `a < k`.
    IfLtK { a: Reg, k: i32, to: Target }
    /// Branches if `a >= k`.
    IfGeK { a: Reg, k: i32, to: Target }
    /// Branches if `a == b` on floats.
    IfFEq { a: Reg, b: Reg, to: Target }
    /// Branches unless `a == b` on floats.
    UnlessFEq { a: Reg, b: Reg, to: Target }
    /// Branches if `a < b` on floats.
    IfFLt { a: Reg, b: Reg, to: Target }
    /// Branches unless `a < b` on floats.
    UnlessFLt { a: Reg, b: Reg, to: Target }
    /// Branches if `a <= b` on floats.
    IfFLe { a: Reg, b: Reg, to: Target }
    /// Branches unless `a <= b` on floats.
    UnlessFLe { a: Reg, b: Reg, to: Target }
    /// Branches if `a` has this tag.
    IfTag { a: Reg, tag: u32, to: Target }
    /// Branches unless `a` has this tag.
    UnlessTag { a: Reg, tag: u32, to: Target }
    /// Branches by the index of `a`'s constructor. The table has a row for each.
    Switch { a: Reg, table: Table<'code> }
    /// Branches by the row `a - low` of the table, or goes on if there is no such row.
    Cases { a: Reg, low: i32, table: Table<'code> }

    /// Calls a function. `link` becomes the callee's link slot, and the registers after it hold the arguments.
    /// Every call ends in its `dst`, so that a return finds it just before the return address.
    Call { callee: Callee, link: Reg, dst: Dst }
    /// Calls a closure with the `count` arguments after `link`; the closure follows them, and is taken.
    /// `count` is the closure's arity, or 1, which picks the function that takes just the first argument.
    CallClosure { count: u32, link: Reg, dst: Dst }
    /// Replaces this frame by a call whose arguments are in the first registers.
    TailCall { callee: Callee }
    /// Replaces this frame by a call as `CallClosure` makes, with the arguments and the closure in the first registers.
    TailCallClosure { count: u32 }
    /// Hands `a` to the caller.
    Return { a: Reg }
    /// Lends a global. If it is empty, calls `callee` instead, which has no arguments, fills it and returns it.
    Global { global: u32, callee: Callee, link: Reg, dst: Dst }
    /// Takes `a` into an empty global.
    SetGlobal { global: u32, a: Reg }
    /// Lends a global, which is first filled with the image's string of this index if it is empty.
    Literal { dst: Dst, global: u32, string: u32 }
    /// Runs a built-in on the type `shape`. Its declaration says which arguments it takes. Unused ones repeat `a`.
    Builtin { dst: Dst, builtin: u32, shape: ShapeId, a: Reg, b: Reg, c: Reg }
    /// Pauses for the host to answer a call of the image's extern of this index. It only reads the arguments.
    Extern { dst: Dst, index: u32, args: Regs<'code> }

    /// Adds a reference to `a`, unless it is immediate.
    Dup { a: Reg }
    /// Gives up a reference to `a`, unless it is immediate, and frees what dies.
    Drop { a: Reg }
    /// Gives up a reference to the cell `a`, and gains one to each counted slot whose bit is set in `kept`.
    /// Bit 0 is the first counted slot. If the cell dies, those references just move out of it.
    Release { a: Reg, layout: CellLayout, kept: u32 }

    /// Takes `a` into a new cell.
    New1 { dst: Dst, tag: u32, layout: CellLayout, a: Reg }
    /// Takes `a` and `b` into a new cell.
    New2 { dst: Dst, tag: u32, layout: CellLayout, a: Reg, b: Reg }
    /// Takes `a`, `b` and `c` into a new cell.
    New3 { dst: Dst, tag: u32, layout: CellLayout, a: Reg, b: Reg, c: Reg }
    /// Takes a register for each slot of a new cell.
    New { dst: Dst, tag: u32, layout: CellLayout, slots: Regs<'code> }
    /// Takes the captures into a new closure, whose slot 0 names `callee` and `curried`.
    Closure { dst: Dst, tag: u32, layout: CellLayout, callee: Callee, curried: Callee, captures: Regs<'code> }
    /// Lends a slot of the cell `a`.
    Field { dst: Dst, a: Reg, slot: u32 }
    /// Makes an immediate whose payload is the low half of `a`.
    Pack { dst: Dst, a: Reg, tag: u32 }
    /// Puts the low halves of `a` and `b` in the low and the high half of a slot.
    Pair { dst: Dst, a: Reg, b: Reg }
    /// The payload of `a`, sign-extended.
    Unpack { dst: Dst, a: Reg }
    /// The payload of `a` under another tag.
    Retag { dst: Dst, a: Reg, tag: u32 }

    /// The length of a list.
    Length { dst: Dst, list: Reg }
    /// An item of a list of `Byte` storage. Like all that index, it traps out of bounds.
    GetByte { dst: Dst, list: Reg, index: Reg }
    /// An item of a list of `Half` storage.
    GetHalf { dst: Dst, list: Reg, index: Reg }
    /// Lends an item of a list of `Whole` or `Counted` storage.
    GetWhole { dst: Dst, list: Reg, index: Reg }
    /// Takes a list of `Byte` storage and replaces an item. Like all updates, it first copies a shared list.
    SetByte { dst: Dst, list: Reg, index: Reg, item: Reg }
    /// Takes a list of `Half` storage and replaces an item.
    SetHalf { dst: Dst, list: Reg, index: Reg, item: Reg }
    /// Takes a list of `Whole` storage and replaces an item.
    SetWhole { dst: Dst, list: Reg, index: Reg, item: Reg }
    /// Takes a list of `Counted` storage and an item, and drops the item that it replaces.
    SetCounted { dst: Dst, list: Reg, index: Reg, item: Reg }
    /// Takes a list of `Byte` storage and appends an item.
    PushByte { dst: Dst, list: Reg, item: Reg }
    /// Takes a list of `Half` storage and appends an item.
    PushHalf { dst: Dst, list: Reg, item: Reg }
    /// Takes a list of `Whole` or `Counted` storage and an item, and appends it.
    PushWhole { dst: Dst, list: Reg, item: Reg }
    /// Gives an item of a list of `Counted` storage, and traps out of bounds. If the list has one owner, or is the same
    /// as `heir`, the item's reference moves out and leaves a gap. Otherwise it gets a new one.
    Take { dst: Dst, list: Reg, index: Reg, heir: Reg }
    /// Overwrites an item of a flat list of `Byte` storage in place. It checks neither the index nor the count.
    PutByte { list: Reg, index: Reg, item: Reg }
    /// The same for `Half` storage.
    PutHalf { list: Reg, index: Reg, item: Reg }
    /// The same for `Whole` storage. For `Counted` storage, it takes the item into a gap.
    PutWhole { list: Reg, index: Reg, item: Reg }
    /// The length of a string, in bytes.
    StringLength { dst: Dst, text: Reg }
    /// A byte of a string.
    StringByte { dst: Dst, text: Reg, index: Reg }

    /// Only in code lowered for stepping: `locals` hold what the debug info's mark of this index lists.
    /// The machine pauses here if `pause` is 1. One with 0 follows each call, and describes the waiting frame.
    Mark { mark: u32, pause: u32, locals: Regs<'code> }
    /// Ends a path that a well-typed program cannot take.
    Unreachable {}
    /// Where the machine's first call returns to. No image holds it.
    Halt {}
}
