//! Arithmetic and rounding. `None` means that the result is too large.
//!
//! An exact result that fits has the places that one would write by hand: `1.50 + 1` is `2.50`, `1.50 * 2.0` is `3.000`
//! and `10.00 / 4` is `2.50`. Any other comes from `rust_decimal`, which rounds it, with halves to even, to as many places
//! as fit.

use core::ops::Neg;

use rust_decimal::Decimal as Wide;

use super::{Decimal, divide, power_of_ten, shifted};

/// In the order in which `std/Decimal.eph` numbers them.
#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    HalfAwayFromZero,
    HalfToEven,
    HalfTowardsZero,
    AwayFromZero,
    TowardsZero,
    Ceiling,
    Floor,
}

impl Rounding {
    pub fn numbered(number: u32) -> Option<Self> {
        use Rounding::*;
        let all = [HalfAwayFromZero, HalfToEven, HalfTowardsZero, AwayFromZero, TowardsZero, Ceiling, Floor];
        all.get(number as usize).copied()
    }
}

impl Decimal {
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        let exact = self.align(other).and_then(|(a, b, places)| Self::new(a.checked_add(b)?, places));
        exact.or_else(|| Some(self.widely(other, Wide::checked_add)?.padded(self.places.max(other.places).into())))
    }

    pub(crate) fn checked_mul(self, other: Self) -> Option<Self> {
        let places = self.places + other.places;
        let exact = self.coefficient.checked_mul(other.coefficient).and_then(|product| Self::new(product, places));
        exact.or_else(|| Some(self.widely(other, Wide::checked_mul)?.padded(places.into())))
    }

    /// The divisor is not zero.
    pub(crate) fn checked_div(self, divisor: Self) -> Option<Self> {
        let places = i64::from(self.places) - i64::from(divisor.places);
        Some(self.widely(divisor, Wide::checked_div)?.normalized().padded(places))
    }

    /// It has the sign of `self`. The divisor is not zero.
    pub(crate) fn checked_rem(self, divisor: Self) -> Option<Self> {
        match self.align(divisor) {
            Some((a, b, places)) => Self::new(self.signed(divide(a.unsigned_abs(), b.unsigned_abs()).1), places),
            None => Some(self.widely(divisor, Wide::checked_rem)?.padded(self.places.max(divisor.places).into())),
        }
    }

    pub(crate) fn abs(self) -> Self {
        Self { coefficient: self.coefficient.abs(), ..self }
    }

    pub(crate) fn is_zero(self) -> bool {
        self.coefficient == 0
    }

    /// Without its fraction.
    pub(crate) fn to_integer(self) -> i128 {
        self.signed(divide(self.coefficient.unsigned_abs(), power_of_ten(self.places)).0)
    }

    /// With just this many places, as far as they fit. With -2 it is a multiple of 100.
    pub(crate) fn round(self, places: i32, rounding: Rounding) -> Option<Self> {
        let dropped = i64::from(self.places) - i64::from(places);
        if dropped <= 0 {
            return Some(self.padded(places.into()));
        }
        let kept = drop_digits(self.coefficient, dropped as u64, rounding);
        Self::new(shifted(kept, places.min(0).unsigned_abs().into())?, places.max(0) as u32)
    }

    fn align(self, other: Self) -> Option<(i128, i128, u32)> {
        let places = self.places.max(other.places);
        Some((self.coefficient_at(places)?, other.coefficient_at(places)?, places))
    }

    fn widely(self, other: Self, operation: fn(Wide, Wide) -> Option<Wide>) -> Option<Self> {
        let widen = |it: Self| Wide::try_from_i128_with_scale(it.coefficient, it.places).ok();
        let result = operation(widen(self)?, widen(other)?)?;
        Self::new(result.mantissa(), result.scale())
    }
}

/// Rounds away the last `count` digits of a coefficient that has at most 37.
pub(super) fn drop_digits(coefficient: i128, count: u64, rounding: Rounding) -> i128 {
    let unit = power_of_ten(count.min(38) as u32);
    let (kept, rest) = divide(coefficient.unsigned_abs(), unit);
    let half = rest.cmp(&(unit - rest));
    let grows = match rounding {
        Rounding::HalfAwayFromZero => half.is_ge(),
        Rounding::HalfToEven => half.is_gt() || (half.is_eq() && kept % 2 == 1),
        Rounding::HalfTowardsZero => half.is_gt(),
        Rounding::AwayFromZero => rest > 0,
        Rounding::TowardsZero => false,
        Rounding::Ceiling => rest > 0 && coefficient > 0,
        Rounding::Floor => rest > 0 && coefficient < 0,
    };
    (kept as i128 + i128::from(grows)) * coefficient.signum()
}

impl Neg for Decimal {
    type Output = Self;

    fn neg(self) -> Self {
        Self { coefficient: -self.coefficient, ..self }
    }
}
