//! Numbers. All of it comes from `core` and `libm`, so the bits are the same everywhere.

use crate::{
    bytecode::{Shape, ShapeId},
    execution::{Context, Fallible, Trap},
};

pub(super) fn abs(cx: &Context, shape: ShapeId, x: u64) -> Fallible<u64> {
    let overflow = || Trap::IntegerOverflow.boxed();
    match cx.shape(shape) {
        Shape::I32 => Ok((x as i32).checked_abs().ok_or_else(overflow)? as u64),
        Shape::I64 => Ok((x as i64).checked_abs().ok_or_else(overflow)? as u64),
        _ => Ok(x & u64::MAX >> 1),
    }
}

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
