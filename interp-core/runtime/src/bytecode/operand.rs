//! The kinds of operand, and how each is written as 32-bit words.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{ShapeId, value::CellLayout};

/// A register that is read. Frames grow downwards, so the word is a negative byte offset from the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u32);

impl Reg {
    #[inline]
    pub const fn new(index: u32) -> Self {
        Reg(index.wrapping_add(1).wrapping_mul(8).wrapping_neg())
    }

    /// The register whose index is `count` higher.
    #[inline(always)]
    pub const fn after(self, count: u32) -> Self {
        Reg(self.0.wrapping_sub(count.wrapping_mul(8)))
    }

    #[inline]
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

impl Regs<'_> {
    pub fn iter(self) -> impl ExactSizeIterator<Item = Reg> {
        self.0.iter().map(|&word| Reg(word))
    }
}

/// Where operands are read from: a checked slice, or the machine's code pointer.
pub trait Words<'code> {
    fn word(&mut self) -> u32;
    fn words(&mut self, count: u32) -> &'code [u32];
}

/// Panics at the end of the slice. [`decode`](super::decode) measures an instruction before reading it.
impl<'code> Words<'code> for &'code [u32] {
    #[inline(never)]
    fn word(&mut self) -> u32 {
        self.words(1)[0]
    }

    fn words(&mut self, count: u32) -> &'code [u32] {
        let (taken, rest) = self.split_at(count as usize);
        *self = rest;
        taken
    }
}

pub trait Operand<'code> {
    const KIND: OperandKind;
    fn write(self, code: &mut Vec<u32>);
    fn read(words: &mut impl Words<'code>) -> Self;
}

macro_rules! operands {
    ($($kind:ident($ty:ty): |$it:ident| $write:expr, |$words:ident| $read:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OperandKind { $($kind),* }

        /// An operand of any kind, for code that treats all instructions alike.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum AnyOperand<'code> { $($kind($ty)),* }

        impl OperandKind {
            #[inline(always)]
            pub(super) fn read<'code>(self, words: &mut &'code [u32]) -> AnyOperand<'code> {
                match self { $(OperandKind::$kind => AnyOperand::$kind(Operand::read(words))),* }
            }
        }

        $(impl<'code> Operand<'code> for $ty {
            const KIND: OperandKind = OperandKind::$kind;

            fn write(self, code: &mut Vec<u32>) {
                let $it = self;
                code.extend($write);
            }

            #[inline(always)]
            fn read($words: &mut impl Words<'code>) -> Self {
                $read
            }
        })*
    };
}

operands! {
    Unsigned(u32): |it| [it], |from| from.word();
    Signed(i32): |it| [it as u32], |from| from.word() as i32;
    Bits(u64): |it| [it as u32, (it >> 32) as u32], |from| u64::from(from.word()) | u64::from(from.word()) << 32;
    Reg(Reg): |it| [it.0], |from| Reg(from.word());
    Dst(Dst): |it| [it.0.0], |from| Dst(Reg(from.word()));
    Callee(Callee): |it| [it.0], |from| Callee(from.word());
    Shape(ShapeId): |it| [it.0], |from| ShapeId(from.word());
    Target(Target): |it| [it.distance as u32, it.cost], |from| Target { distance: from.word() as i32, cost: from.word() };
    Layout(CellLayout): |it| [it.to_word()], |from| CellLayout::from_word(from.word());
    Regs(Regs<'code>): |it| counted(it.0), |from| Regs(read_counted(from));
    Table(Table<'code>): |it| counted(it.0), |from| Table(read_counted(from));
}

fn counted(words: &[u32]) -> impl Iterator<Item = u32> {
    core::iter::once(words.len() as u32).chain(words.iter().copied())
}

#[inline(always)]
fn read_counted<'code>(from: &mut impl Words<'code>) -> &'code [u32] {
    let count = from.word();
    from.words(count)
}

impl OperandKind {
    /// How many words the operand that starts with `first` has.
    pub(super) fn length(self, first: u32) -> usize {
        match self {
            OperandKind::Bits | OperandKind::Target => 2,
            OperandKind::Regs | OperandKind::Table => (first as usize).saturating_add(1),
            _ => 1,
        }
    }
}
