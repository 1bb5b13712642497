//! Which numbers a float can take without being rounded.

use alloc::format;

/// The `F32` that has this value, or whose shortest digits spell it, as those of `0.1` do. There is none for `1.0 / 3.0`.
pub fn to_f32(wide: f64) -> Option<f32> {
    if f64::from(wide as f32) == wide || wide.is_nan() {
        return Some(wide as f32);
    }
    // By way of the digits, since `as` would round them a second time.
    let narrow: f32 = format!("{wide:e}").parse().ok()?;
    (format!("{narrow:e}").parse() == Ok(wide)).then_some(narrow)
}

/// Whether `float`, the nearest `F64` to the integer that `digits` spell, is that integer.
pub(super) fn holds_integer(float: f64, digits: &str) -> bool {
    float.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64 || format!("{float:.0}") == digits
}
