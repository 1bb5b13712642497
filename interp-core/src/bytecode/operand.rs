//! The kinds of operand, and how each is written as 32-bit words.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{ShapeId, value::CellLayout};

/// A register that is read. Frames grow downwards, so the word is a negative byte offset from the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u32);

impl Reg {
    pub const fn new(index: u32) -> Self {
        Reg(index.wrapping_add(1).wrapping_mul(8).wrapping_neg())
    }

    pub const fn index(self) -> u32 {
        (self.0.wrapping_neg() / 8).wrapping_sub(1)
    }
}

/// A register that is written, after all of the instruction's operands were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dst(pub Reg);

/// Where a branch goes, and the fuel that taking it costs. Only a backward branch costs any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// In bytes, from the end of the instruction.
    pub distance: i32,
    pub cost: u32,
}

/// The offset in words of a function's header in the image's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Callee(pub u32);

/// A count, then that many [`Reg`] words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Regs<'code>(pub &'code [u32]);

/// A count, then that many forward distances, in bytes from the end of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table<'code>(pub &'code [u32]);

pub trait Operand {
    fn write(self, code: &mut Vec<u32>);
}

macro_rules! operands {
    ($($ty:ty: |$it:ident| $words:expr;)*) => {$(
        impl Operand for $ty {
            fn write(self, code: &mut Vec<u32>) {
                let $it = self;
                code.extend($words);
            }
        }
    )*};
}

operands! {
    u32: |it| [it];
    i32: |it| [it as u32];
    u64: |it| [it as u32, (it >> 32) as u32];
    Reg: |it| [it.0];
    Dst: |it| [it.0.0];
    Callee: |it| [it.0];
    ShapeId: |it| [it.0];
    Target: |it| [it.distance as u32, it.cost];
    CellLayout: |it| [u32::from(it.counted) << 16 | u32::from(it.slots)];
    Regs<'_>: |it| core::iter::once(it.0.len() as u32).chain(it.0.iter().copied());
    Table<'_>: |it| core::iter::once(it.0.len() as u32).chain(it.0.iter().copied());
}
