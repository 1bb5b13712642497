//! Numbers. All of it comes from `core` and `libm`, so the bits are the same everywhere.

use crate::execution::{Context, Fallible};

/// Charges for the `result` of a function such as `sin`.
#[inline(always)]
pub(super) fn transcendental(cx: &mut Context, result: f64) -> Fallible<f64> {
    cx.charge(20).map(|()| result)
}

pub(super) fn remainder(cx: &mut Context, a: f64, b: f64) -> Fallible<f64> {
    // The work grows with the distance between the exponents. Every NaN has the same exponent.
    let exponent = |x: f64| (x.to_bits() >> 52) as u32 & 0x7ff;
    cx.charge(8 + exponent(a).saturating_sub(exponent(b)) / 8)?;
    Ok(libm::fmod(a, b))
}
