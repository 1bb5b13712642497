//! Numbers to and from decimal text. Most fit in an immediate string, whose digits are worked on all at once.

use alloc::format;

use crate::{
    bytecode::value::{CellLayout, cell_tag, immediate_tag, inline_length, is_immediate, tagged},
    execution::{Context, EMPTY_STRING, Fallible, splat},
    values::{LONGEST_NUMBER, cost::parse_float, leading_digits},
};

/// No `F64` has more digits after its point.
const MOST_DIGITS: i32 = 1074;

/// The text of a number from 0 to 9,999,999, as an immediate string.
///
/// It splits 1234567 into the fours 0123 and 4567, each in half of a word. One multiplication then divides both by
/// 100, and another divides all four pairs by 10, which leaves a digit in each byte.
#[inline(always)]
pub(super) fn immediate(number: u64) -> Option<u64> {
    if number >= 10_000_000 {
        return None;
    }
    let high = (number * 3_518_437_209) >> 45;
    let fours = (number - high * 10_000) << 32 | high;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let pairs = (fours - hundreds * 100) << 16 | hundreds;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = (pairs - tens * 10) << 8 | tens;
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some((digits | splat(b'0')) >> (8 * zeros) << 8 | u64::from(8 - zeros) << 1 | 1)
}

#[inline(always)]
pub(super) fn to_string(cx: &mut Context, number: u64) -> Fallible<u64> {
    immediate(number).map_or_else(|| long_to_string(cx, number), Ok)
}

#[inline(never)]
fn long_to_string(cx: &mut Context, number: u64) -> Fallible<u64> {
    cx.new_string(itoa::Buffer::new().format(number as i64))
}

/// Takes a string, and appends a number's text, after which about `more` bytes will follow.
#[inline(always)]
pub(super) fn append(cx: &mut Context, string: u64, number: u64, more: u32) -> Fallible<u64> {
    let digits = to_string(cx, number)?;
    // If it fails for want of room, it may be tried again.
    let joined = cx.append_to_string(string, digits, more).inspect_err(|_| {
        if cx.heap.refused > 0 {
            cx.memory().drop(digits)
        }
    })?;
    cx.memory().drop(digits);
    Ok(joined)
}

/// The number that an immediate string spells, if it has only digits.
#[inline(always)]
pub(super) fn parse_immediate(string: u64) -> Option<u64> {
    let (count, number) = leading_digits(string >> 8);
    (is_immediate(string) && count > 0 && count as u32 == inline_length(string)).then_some(number)
}

/// An `Option<I32>` needs no cell.
#[inline(always)]
pub(super) fn some_i32(number: u64) -> u64 {
    tagged(immediate_tag(1), number as u32)
}

/// An `Option<I64>`, if a block is at hand.
#[inline(always)]
pub(super) fn some_i64(cx: &Context, number: u64) -> Option<u64> {
    let cell = cx.memory().pop_record(CellLayout { slots: 1, counted: 0 })?;
    cx.memory().set_field(cell, 0, number);
    Some(tagged(cell_tag(1), cell))
}

/// Reads an integer of type `T`.
#[inline(always)]
pub(super) fn parse_integer<T: core::str::FromStr + Into<i64>>(cx: &mut Context, string: u64) -> Fallible<Option<u64>> {
    if let Some(number) = parse_immediate(string) {
        return Ok(Some(number));
    }
    parse(cx, string, |_, text| Ok(text.parse::<T>().ok().map(|number| number.into() as u64)))
}

pub(super) fn parse_f64(cx: &mut Context, string: u64) -> Fallible<Option<u64>> {
    parse(cx, string, |cx, text| Ok(parse_float(cx, text)?.map(f64::to_bits)))
}

#[inline(never)]
fn parse(
    cx: &mut Context,
    string: u64,
    read: impl Fn(&mut Context, &str) -> Fallible<Option<u64>>,
) -> Fallible<Option<u64>> {
    let text = cx.memory().str(&string);
    if text.len() > LONGEST_NUMBER {
        return Ok(None);
    }
    cx.charge(8 + text.len() as u32)?;
    read(cx, text)
}

/// The text of a float with this many digits after its point.
pub(super) fn fixed(cx: &mut Context, x: f64, digits: i32) -> Fallible<u64> {
    let digits = digits.clamp(0, MOST_DIGITS) as usize;
    let Some(scaled) = scale(x, digits) else {
        let text = format!("{x:.digits$}");
        cx.charge(100 + 20 * text.len() as u32)?;
        return cx.new_string(&text);
    };
    with_point(cx, x.is_sign_negative(), scaled, digits)
}

/// The shortest text of a float, if it has at most nine digits before its point and six after, as amounts do.
///
/// Dividing two exact floats rounds as reading their quotient's text would. No two texts of 15 digits read as one float,
/// so if this one reads as `x`, no shorter one does.
pub(super) fn short_float(cx: &mut Context, x: f64) -> Fallible<Option<u64>> {
    let (mut scaled, mut digits) = ((x.abs() * 1e6 + 0.5) as u64, 6);
    if scaled >= 10u64.pow(15) || scaled as f64 / 1e6 != x.abs() {
        return Ok(None);
    }
    while digits > 0 && scaled.is_multiple_of(10) {
        (scaled, digits) = (scaled / 10, digits - 1);
    }
    with_point(cx, x.is_sign_negative(), scaled, digits).map(Some)
}

/// The text of `scaled / 10^digits`, with just that many digits after its point, and at most nine.
fn with_point(cx: &mut Context, negative: bool, scaled: u64, digits: usize) -> Fallible<u64> {
    let mut buffer = itoa::Buffer::new();
    let text = buffer.format(scaled);
    let (whole, fraction) = text.split_at(text.len().saturating_sub(digits));
    let parts = [
        if negative { "-" } else { "" },
        if whole.is_empty() { "0" } else { whole },
        &".000000000"[..digits.min(1) + digits - fraction.len()],
        fraction,
    ];
    cx.charge(4)?;
    parts.into_iter().try_fold(EMPTY_STRING, |start, part| {
        let part = cx.new_string(part)?;
        cx.concat_strings(start, part).inspect(|_| cx.memory().drop(part))
    })
}

/// The integer nearest to `|x| * 10^digits`, if floats alone can tell.
///
/// The product is rounded, but rounding keeps order, and below 2^51 each half is a float. So a product that is not a
/// half lies between the same two halves as the exact one.
fn scale(x: f64, digits: usize) -> Option<u64> {
    let product = x.abs() * [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9].get(digits)?;
    let whole = product as u64;
    let fraction = product - whole as f64;
    (product < (1u64 << 51) as f64 && fraction != 0.5).then(|| whole + u64::from(fraction > 0.5))
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;
    use crate::{
        bytecode::value::inline_string,
        execution::fixture::{Fixture, seeded},
    };

    #[test]
    fn short_integers_are_written_and_read_as_the_standard_library_does() {
        let mut fixture = Fixture::new(1 << 16);
        let edges = (0..=1000).flat_map(|high| [high * 10_000, high * 10_000 + 9_999]);
        for number in (0..20_000).chain((0..10_000_100).step_by(997)).chain(edges) {
            let string = immediate(number);
            assert_eq!(string, inline_string(number.to_string().as_bytes()), "{number}");
            assert!(string.is_none_or(|it| parse_integer::<i32>(&mut fixture.cx(), it) == Ok(Some(number))));
        }
        for text in ["", "+", "-", "+1", "-12", "007", "1 ", " 1", "1\0", "1.5", "12:", "/1", "١"] {
            let parsed = parse_integer::<i64>(&mut fixture.cx(), inline_string(text.as_bytes()).unwrap());
            assert_eq!(parsed, Ok(text.parse::<i64>().ok().map(i64::cast_unsigned)), "{text:?}");
        }
    }

    #[test]
    fn floats_are_rounded_as_the_standard_library_does() {
        let (mut fixture, mut random) = (Fixture::new(1 << 16), seeded(5));
        let (cx, mut short) = (&mut fixture.cx(), 0);
        for _ in 0..50_000 {
            let near_a_half = (f64::from(random(1 << 20)) * 5.0 - 1e6) / 10u64.pow(random(12)) as f64;
            let x = match random(20) {
                0 => [f64::NAN, f64::INFINITY, -0.0, 5e-324, 1e300][random(5) as usize],
                1..5 => near_a_half * 1.234_567e9,
                _ => f64::from_bits((near_a_half.to_bits() + u64::from(random(3))).saturating_sub(1)),
            };
            let digits = random(12) as usize;
            let string = fixed(cx, x, digits as i32).unwrap();
            assert_eq!(cx.memory().str(&string), format!("{x:.digits$}"));
            cx.memory().drop(string);
            if let Some(string) = short_float(cx, x).unwrap() {
                assert_eq!(cx.memory().str(&string), x.to_string());
                cx.memory().drop(string);
                short += 1;
            }
        }
        assert!(short > 5_000, "{short}");
    }
}
