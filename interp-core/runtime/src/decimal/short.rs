//! The quick paths, on decimals that are immediate. Each gives `None` unless its exact result is immediate too.

use core::cmp::Ordering;

use super::{MOST_PLACES, SHIFT, SMALL_POWERS, text::split_sign};

/// Its coefficient has 56 bits, which is any 16 digits.
#[derive(Clone, Copy)]
pub(crate) struct Short {
    pub(super) coefficient: i64,
    pub(super) places: u32,
}

impl Short {
    #[inline(always)]
    pub fn of(slot: u64) -> Self {
        Self { coefficient: slot as i64 >> SHIFT, places: (slot as u32 & 0xff) >> 1 }
    }

    #[inline(always)]
    pub(super) fn slot(self) -> Option<u64> {
        let high = self.coefficient << SHIFT;
        let fits = high >> SHIFT == self.coefficient && self.places <= MOST_PLACES;
        fits.then_some(high as u64 | u64::from(self.places << 1 | 1))
    }

    /// The slot of a plain number of up to 16 digits.
    #[inline(always)]
    pub fn parse(text: &str) -> Option<u64> {
        let (sign, number) = split_sign(text.as_bytes());
        if number.len() > 16 || number.last().is_none_or(|&last| last == b'.') {
            return None;
        }
        let (mut coefficient, mut places) = (0, 0);
        for (at, &byte) in number.iter().enumerate() {
            match byte {
                b'0'..=b'9' => coefficient = coefficient * 10 + i64::from(byte - b'0'),
                b'.' if places == 0 => places = (number.len() - at - 1) as u32,
                _ => return None,
            }
        }
        Self { coefficient: sign * coefficient, places }.slot()
    }

    /// Both coefficients at the greater number of places, and that number.
    #[inline(always)]
    fn align(self, other: Self) -> Option<(i64, i64, u32)> {
        let raise = |it: Self, by: u32| small_product(it.coefficient, *SMALL_POWERS.get(by as usize)?);
        Some(match self.places.cmp(&other.places) {
            Ordering::Equal => (self.coefficient, other.coefficient, self.places),
            Ordering::Less => (raise(self, other.places - self.places)?, other.coefficient, other.places),
            Ordering::Greater => (self.coefficient, raise(other, self.places - other.places)?, self.places),
        })
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Option<u64> {
        self.align(other).and_then(|(a, b, places)| Self { coefficient: a + b, places }.slot())
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Option<u64> {
        self.plus(Self { coefficient: -other.coefficient, ..other })
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Option<u64> {
        let coefficient = small_product(self.coefficient, other.coefficient)?;
        Self { coefficient, places: self.places + other.places }.slot()
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        self.align(other).map(|(a, b, _)| a.cmp(&b))
    }
}

/// The product, if the lengths of the factors show that it is under 2^62. In wasm, `checked_mul` is a call.
#[inline(always)]
fn small_product(a: i64, b: i64) -> Option<i64> {
    (a.unsigned_abs().leading_zeros() + b.unsigned_abs().leading_zeros() >= 66).then(|| a * b)
}
