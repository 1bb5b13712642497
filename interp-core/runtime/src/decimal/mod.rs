//! Decimal numbers, apart from where they are kept. The compiler reads literals with this too.
//!
//! `12.50` is the coefficient 1250 with 2 places. It keeps its zeros, and still equals `12.5`. Only `arithmetic` uses
//! `rust_decimal`, so a standalone module that just compares, hashes or shows values does not link that crate.

mod arithmetic;
mod short;
mod text;

use core::{
    cmp::Ordering,
    hash::{Hash, Hasher},
};

pub(crate) use arithmetic::Rounding;
pub(crate) use short::Short;

/// A coefficient of up to 96 bits, over a power of ten of up to 28. Zero has no sign.
#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    coefficient: i128,
    places: u32,
}

const MOST_PLACES: u32 = 28;
const COEFFICIENT_BITS: u32 = 96;
/// The coefficient starts at this bit of a slot. Below it are the places, and then the bit that marks an immediate.
const SHIFT: u32 = 8;

impl Decimal {
    fn new(coefficient: i128, places: u32) -> Option<Self> {
        let fits = coefficient.unsigned_abs() >> COEFFICIENT_BITS == 0 && places <= MOST_PLACES;
        fits.then_some(Self { coefficient, places })
    }

    /// The low and the high half of its encoding.
    pub fn to_slots(self) -> [u64; 2] {
        let bits = self.coefficient << SHIFT | i128::from(self.places << 1 | 1);
        [bits as u64, (bits >> 64) as u64]
    }

    #[inline(always)]
    pub(crate) fn from_slots([low, high]: [u64; 2]) -> Self {
        Self { coefficient: (i128::from(high) << 64 | i128::from(low)) >> SHIFT, places: Short::of(low).places }
    }

    /// Its slot, if it needs no cell.
    #[inline(always)]
    pub fn immediate(self) -> Option<u64> {
        Short { coefficient: self.coefficient.try_into().ok()?, places: self.places }.slot()
    }

    #[inline(always)]
    pub(crate) fn from_immediate(slot: u64) -> Self {
        let Short { coefficient, places } = Short::of(slot);
        Self { coefficient: coefficient.into(), places }
    }

    pub(crate) fn places(self) -> u32 {
        self.places
    }

    /// The same number without the zeros that end its fraction. Equal numbers then have equal bits.
    pub(crate) fn normalized(mut self) -> Self {
        for step in [16, 8, 4, 2, 1] {
            // A multiple of 10^step is one of 2^step, which is cheap to rule out.
            if step <= self.places
                && self.coefficient.trailing_zeros() >= step
                && let (quotient, 0) = divide(self.coefficient.unsigned_abs(), power_of_ten(step))
            {
                self = Self { coefficient: self.signed(quotient), places: self.places - step };
            }
        }
        self
    }

    /// For sorting: its whole ten-thousandths, as far as they fit. A greater number has no lesser rank.
    #[inline(never)]
    pub(crate) fn rank(self) -> i64 {
        let magnitude = self.coefficient.unsigned_abs();
        let units = match self.places.checked_sub(4) {
            Some(extra) => divide(magnitude, power_of_ten(extra)).0,
            None => magnitude * power_of_ten(4 - self.places),
        };
        self.signed(units.min(i64::MAX as u128)) as i64
    }

    /// With zeros added up to this many places, as far as they fit.
    fn padded(mut self, places: i64) -> Self {
        while i64::from(self.places) < places
            && let Some(longer) = Self::new(self.coefficient * 10, self.places + 1)
        {
            self = longer;
        }
        self
    }

    fn signed(self, magnitude: u128) -> i128 {
        if self.coefficient < 0 { -(magnitude as i128) } else { magnitude as i128 }
    }

    /// Its coefficient at no fewer places than it has.
    fn coefficient_at(self, places: u32) -> Option<i128> {
        shifted(self.coefficient, (places - self.places).into())
    }
}

static SMALL_POWERS: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The exponent is at most 38.
fn power_of_ten(exponent: u32) -> u128 {
    SMALL_POWERS.get(exponent as usize).map_or_else(|| 10u128.pow(exponent), |&power| power as u128)
}

/// `coefficient` with this many zeros after it, if that fits.
fn shifted(coefficient: i128, zeros: u64) -> Option<i128> {
    match (coefficient, zeros) {
        (0, _) | (_, 0) => Some(coefficient),
        (_, ..=38) => coefficient.checked_mul(power_of_ten(zeros as u32) as i128),
        _ => None,
    }
}

/// The quotient and the remainder. Most numbers allow a division of 64 bits, which is one instruction.
fn divide(dividend: u128, divisor: u128) -> (u128, u128) {
    match (u64::try_from(dividend), u64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => ((dividend / divisor).into(), (dividend % divisor).into()),
        _ => (dividend / divisor, dividend % divisor),
    }
}

impl From<i64> for Decimal {
    fn from(integer: i64) -> Self {
        Self { coefficient: integer.into(), places: 0 }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let places = self.places.max(other.places);
        // Only one of them is raised. If that overflows, it is by far the larger.
        let raised = |it: &Self| it.coefficient_at(places).unwrap_or(it.signed(i128::MAX as u128));
        raised(self).cmp(&raised(other))
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normalized().to_slots().hash(state);
    }
}
