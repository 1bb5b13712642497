//! Dates and instants of the Gregorian calendar, from the year 1 to 9999, apart from where they are kept.
//!
//! The calendar's rules are those of `jiff-core`, whose functions are small. Only `format` uses `jiff` itself, so a
//! standalone module that formats nothing does not link that crate.

mod date;
pub(crate) mod format;
mod time;

use alloc::string::String;

pub use date::Date;
pub use time::Time;

/// The number that a few ASCII digits spell.
#[inline(always)]
fn read_digits(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, byte| byte.is_ascii_digit().then(|| number * 10 + u32::from(byte - b'0')))
}

/// Writes `before`, if there is one, and then the last `count` digits of `number`.
fn write_digits(out: &mut String, before: Option<char>, number: u32, count: u32) {
    out.extend(before);
    out.extend((0..count).rev().map(|place| char::from(b'0' + (number / 10u32.pow(place) % 10) as u8)));
}
