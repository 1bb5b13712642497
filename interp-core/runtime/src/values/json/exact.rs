//! Which numbers a type can take without their being rounded.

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

/// The integer that a JSON number such as `3.0` or `3e2` is, by its digits alone.
pub(super) fn whole_number(text: &str) -> Option<i64> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent = exponent.parse().unwrap_or(if exponent.starts_with('-') { i32::MIN } else { i32::MAX });
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let whole = whole.trim_start_matches('-');
    // How many digits are still to come before the point.
    let (mut places, mut number) = (whole.len() as i64 + i64::from(exponent), 0u64);
    for digit in whole.bytes().chain(fraction.bytes()).map(|byte| u64::from(byte - b'0')) {
        if places > 0 {
            (places, number) = (places - 1, number.checked_mul(10)?.checked_add(digit)?);
        } else if digit != 0 {
            return None;
        }
    }
    if number != 0 && places > 0 {
        number = number.checked_mul(10u64.checked_pow(places.try_into().ok()?)?)?;
    }
    if text.starts_with('-') { 0i64.checked_sub_unsigned(number) } else { number.try_into().ok() }
}

/// Whether the digits of a `Decimal` come back from the nearest `F64`, but for zeros at the end of its fraction.
pub(super) fn survives_float(decimal: &str) -> bool {
    let digits = if decimal.contains('.') { decimal.trim_end_matches('0') } else { decimal };
    digits.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count() <= f64::DIGITS as usize
}

pub(super) const MILLION: u64 = 1_000_000;

/// The size of a float such as `12.25` in millionths, if that is whole and the float is written with no exponent.
///
/// No two numbers of up to 15 digits have the same nearest float, so these digits are its shortest, and cost no search.
#[inline(always)]
pub(super) fn millionths(float: f64) -> Option<u64> {
    let size = Some(float.abs()).filter(|size| (1e-4..1e9).contains(size))?;
    let millionths = (size * MILLION as f64 + 0.5) as i64;
    (millionths as f64 / MILLION as f64 == size).then_some(millionths as u64)
}
