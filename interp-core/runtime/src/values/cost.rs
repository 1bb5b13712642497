//! The fuel for work whose time does not follow from the length of its input.
//!
//! The machine looks at the clock only after a fixed amount of fuel, so no unit may buy more than about 40 ns in the
//! sandbox. `cargo bench --bench fuel` measures that. Each price here depends on values alone, never on the time that
//! was taken, and so is the same on every backend.

use core::str::FromStr;

use crate::{
    bytecode::map::CACHED_ENTRIES,
    execution::{Context, Fallible},
};

/// With fewer significant digits than this, the standard library reads any float by one wide multiplication.
const QUICK_DIGITS: usize = 19;
/// Long division keeps at most this many digits of a number.
const MOST_DIGITS: u32 = 768;

/// How many doublings or halvings a float is from 1. Zero and the infinities are the farthest.
fn magnitude(float: f64) -> u32 {
    ((float.to_bits() >> 52) as u32 & 0x7ff).abs_diff(1023)
}

/// Reads a float as `str::parse` does. The caller pays for the length of the text, and this for the rest.
///
/// A long number such as `1.797693134862315807937289e308` may lie so near the midpoint of two floats that the library
/// falls back on long division: it shifts all the digits, 60 bits at a time, until the number is near 1, and each shift
/// adds digits. That takes hundreds of times as long as usual. Nothing tells whether it happened, so every long number
/// pays for it, which is little unless the exponent is extreme too.
#[inline]
pub(crate) fn parse_float<T: FromStr + Copy + Into<f64>>(cx: &mut Context, text: &str) -> Fallible<Option<T>> {
    let Ok(float) = text.parse::<T>() else { return Ok(None) };
    if text.len() >= QUICK_DIGITS {
        cx.charge(long_division(text, float.into()))?;
    }
    Ok(Some(float))
}

fn long_division(text: &str, float: f64) -> u32 {
    let digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit);
    let significant = digits.skip_while(|&digit| digit == b'0').count();
    if significant < QUICK_DIGITS {
        return 0;
    }
    let shifts = 3 + magnitude(float) / 60;
    shifts * MOST_DIGITS.min(significant as u32 + 20 * shifts) / 4
}

/// The fuel for a float's shortest digits. About one float in 200 needs big numbers, whose size is its exponent's.
pub(crate) fn float_digits(float: f64) -> u32 {
    100 + if float == 0.0 { 0 } else { magnitude(float) / 4 }
}

/// The fuel for reaching a random one of `count` entries or cells. It is nothing while they fit in the processor's
/// nearer caches, and rises to the price of a few reads from main memory.
#[inline(always)]
pub(crate) fn cache_misses(count: u32) -> u32 {
    (count / CACHED_ENTRIES).min(24)
}
