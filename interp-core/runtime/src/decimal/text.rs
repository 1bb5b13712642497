//! Decimals to and from text, and to and from floats by way of their digits.

use alloc::{format, string::String};
use core::{fmt::LowerExp, iter::repeat_n, str::FromStr};

use super::{Decimal, MOST_PLACES, Rounding, arithmetic::drop_digits, shifted};

/// A number as it was written. `1.500e1` has the digits 15, which need 0 places, and it shows 2.
struct Written {
    digits: i128,
    needed_places: i64,
    shown_places: i64,
}

#[inline(always)]
pub(super) fn split_sign(text: &[u8]) -> (i64, &[u8]) {
    match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    }
}

impl Written {
    fn read(text: &str) -> Option<Self> {
        let (number, exponent) = match text.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(at) => (&text[..at], text[at + 1..].parse::<i32>().ok()?),
            None => (text, 0),
        };
        let (sign, number) = split_sign(number.as_bytes());
        let (whole, fraction) = match number.iter().position(|&byte| byte == b'.') {
            Some(at) => (&number[..at], &number[at + 1..]),
            None => (number, &[][..]),
        };
        // Zeros wait until another digit follows, so that any number of them may end the text.
        let (mut digits, mut zeros) = (0, 0);
        for &byte in whole.iter().chain(fraction) {
            match byte {
                b'0' => zeros += 1,
                b'1'..=b'9' => (digits, zeros) = (shifted(digits, zeros + 1)?.checked_add((byte - b'0').into())?, 0),
                _ => return None,
            }
        }
        let shown_places = fraction.len() as i64 - i64::from(exponent);
        let needed_places = if digits == 0 { 0 } else { shown_places - zeros as i64 };
        let written = Self { digits: digits * i128::from(sign), needed_places, shown_places };
        (whole.len() + fraction.len() > 0).then_some(written)
    }

    fn exact(&self) -> Option<Decimal> {
        let coefficient = shifted(self.digits, self.needed_places.min(0).unsigned_abs())?;
        Some(Decimal::new(coefficient, self.needed_places.max(0).try_into().ok()?)?.padded(self.shown_places))
    }
}

impl Decimal {
    /// Reads `12.50`, `-.5` or `3e2`. It never rounds: a number that does not fit gives `None`.
    pub fn parse(text: &str) -> Option<Self> {
        Written::read(text)?.exact()
    }

    /// Writes all its digits, with no exponent.
    pub fn write(self, out: &mut String) {
        let mut buffer = itoa::Buffer::new();
        let magnitude = self.coefficient.unsigned_abs();
        let digits = match u64::try_from(magnitude) {
            Ok(narrow) => buffer.format(narrow),
            Err(_) => buffer.format(magnitude),
        };
        let places = self.places as usize;
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        if self.coefficient < 0 {
            out.push('-');
        }
        out.push_str(if whole.is_empty() { "0" } else { whole });
        if places > 0 {
            out.push('.');
            out.extend(repeat_n('0', places - fraction.len()));
            out.push_str(fraction);
        }
    }

    /// The shortest digits that read back as this float, rounded if they pass the last place.
    pub(crate) fn from_float(float: &dyn LowerExp) -> Option<Self> {
        let written = Written::read(&format!("{float:e}"))?;
        match written.needed_places - i64::from(MOST_PLACES) {
            ..=0 => written.exact(),
            extra => Self::new(drop_digits(written.digits, extra as u64, Rounding::HalfToEven), MOST_PLACES),
        }
    }

    /// The nearest float.
    pub(crate) fn to_float<T: FromStr + Default>(self) -> T {
        let mut text = String::with_capacity(32);
        self.write(&mut text);
        text.parse().unwrap_or_default()
    }
}
