//! Testing sixteen bytes at once. Bit `i` of an answer is for byte `i`.
//!
//! Wasm has instructions for it. Elsewhere, arithmetic on two words gives the same answers.

/// Sixteen bytes, as two words whose first byte is lowest.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub(super) [u64; 2]);

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
impl Lanes {
    #[inline(always)]
    fn vector(self) -> core::arch::wasm32::v128 {
        core::arch::wasm32::u64x2(self.0[0], self.0[1])
    }

    /// The bytes that are this one.
    #[inline(always)]
    pub(crate) fn equal(self, byte: u8) -> u32 {
        use core::arch::wasm32::*;
        u8x16_bitmask(u8x16_eq(self.vector(), u8x16_splat(byte))).into()
    }

    /// The ASCII bytes from `low` to `high`, with both.
    #[inline(always)]
    pub(crate) fn within(self, low: u8, high: u8) -> u32 {
        use core::arch::wasm32::*;
        u8x16_bitmask(u8x16_le(u8x16_sub(self.vector(), u8x16_splat(low)), u8x16_splat(high - low))).into()
    }

    /// The bytes that are not ASCII.
    #[inline(always)]
    pub(crate) fn wide(self) -> u32 {
        core::arch::wasm32::u8x16_bitmask(self.vector()).into()
    }
}

#[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
impl Lanes {
    /// Gathers the high bit of each byte that `mark` gives.
    #[inline(always)]
    fn gather(self, mark: impl Fn(u64) -> u64) -> u32 {
        let [low, high] = self.0.map(|word| ((mark(word) & splat(0x80)).wrapping_mul(0x2_0408_1020_4081) >> 56) as u32);
        high << 8 | low
    }

    /// The bytes that are this one.
    #[inline(always)]
    pub(crate) fn equal(self, byte: u8) -> u32 {
        self.gather(|word| mark_within(word ^ splat(byte), 0, 0))
    }

    /// The ASCII bytes from `low` to `high`, with both.
    #[inline(always)]
    pub(crate) fn within(self, low: u8, high: u8) -> u32 {
        self.gather(|word| mark_within(word, low, high))
    }

    /// The bytes that are not ASCII.
    #[inline(always)]
    pub(crate) fn wide(self) -> u32 {
        self.gather(|word| word)
    }
}

/// A word with this byte in each place.
#[inline(always)]
pub(crate) const fn splat(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Sets just the high bit of each ASCII byte from `low` to `high`. No sum carries into the next byte.
#[inline(always)]
pub(crate) fn mark_within(word: u64, low: u8, high: u8) -> u64 {
    let ascii = word & splat(0x7f);
    (ascii + splat(0x80 - low)) & !(ascii + splat(0x7f - high)) & !word & splat(0x80)
}
