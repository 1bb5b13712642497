//! How a value sits in a 64-bit slot. Types are known, so a slot says only what its type leaves open.
//!
//! | type | slot |
//! |---|---|
//! | `()`, `Bool`, `I32`, `I64`, handle | the number, sign-extended |
//! | `F64`, `F32` | the bits of an `f64`; an `F32` is widened exactly |
//! | `Date` | `year << 9 \| month << 5 \| day`, which is kept wherever an `I32` is |
//! | `Decimal`, `Time` | an immediate if it has up to 16 digits, or whole microseconds; else a cell of two slots |
//! | a tuple or record of two `()`, `Bool` or `I32` | the first in the low half, and the second in the high half |
//! | any other | a *tag* in the low half and a *payload* in the high half |
//!
//! If bit 0 of the tag is clear, the payload is the heap offset of a counted cell. If it is set, the value is
//! *immediate* and owns nothing. The rest of the tag is the constructor's index, or a closure's arity, or zero.
//!
//! A string of up to [`INLINE_STRING_MAX`] bytes is always immediate: its low byte is `length << 1 | 1`, its text
//! follows, and unused bytes are zero. Two such strings are equal exactly if their slots are.
//!
//! A closure is a cell. Its slot 0 holds the code offset of its function in the low half, and in the high half
//! that of the function that takes just the first argument. Both get the closure itself after their arguments.

use serde::{Deserialize, Serialize};

pub const INLINE_STRING_MAX: usize = 7;

/// An immediate that stands where a counted item was taken out.
pub const VACANT: u64 = 1;

/// Finds an overflow of `a * b` on `I64`s where there is no flag for it, as in wasm: the wrapped product is then further
/// than this from the product as floats. Wrapping moves a product by at least 2^64, and rounding moves one that fits
/// by less than 2^13.
pub const PRODUCT_TOLERANCE: f64 = (1u64 << 62) as f64;

/// The tag of a constructor or a closure whose payload is a cell.
#[inline]
pub const fn cell_tag(index: u32) -> u32 {
    index << 1
}

/// The tag of a constructor that needs no cell.
#[inline]
pub const fn immediate_tag(index: u32) -> u32 {
    index << 1 | 1
}

#[inline]
pub const fn tagged(tag: u32, payload: u32) -> u64 {
    (payload as u64) << 32 | tag as u64
}

#[inline]
pub const fn tag(value: u64) -> u32 {
    value as u32
}

#[inline]
pub const fn payload(value: u64) -> u32 {
    (value >> 32) as u32
}

#[inline]
pub const fn is_immediate(value: u64) -> bool {
    value & 1 == 1
}

/// The length of a string that is immediate.
#[inline]
pub const fn inline_length(string: u64) -> u32 {
    (string as u32 >> 1) & 7
}

/// The slot of a string that is short enough to be immediate.
#[inline]
pub fn inline_string(text: &[u8]) -> Option<u64> {
    let mut bytes = [0; 8];
    bytes.get_mut(1..1 + text.len())?.copy_from_slice(text);
    bytes[0] = (text.len() as u8) << 1 | 1;
    Some(u64::from_le_bytes(bytes))
}

/// The size of a constructor's, tuple's or closure's cell. The *counted* slots, which may hold cells, come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CellLayout {
    pub slots: u16,
    pub counted: u16,
}

impl CellLayout {
    /// Leaves the heap room for its own marks in a cell's header.
    pub const MAX_SLOTS: usize = 16_000;

    #[inline(always)]
    pub const fn to_word(self) -> u32 {
        (self.counted as u32) << 16 | self.slots as u32
    }

    #[inline(always)]
    pub const fn from_word(word: u32) -> Self {
        Self { slots: word as u16, counted: (word >> 16) as u16 }
    }
}

/// How a list stores its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Storage {
    /// `()` and `Bool`.
    Byte,
    /// `I32` and `Date`.
    Half,
    /// Any other type that never holds a cell.
    Whole,
    Counted,
}
