//! An instant, to the nanosecond. Every day has 86,400 seconds.

use alloc::string::String;
use core::ops::RangeInclusive;

use super::{Date, read_digits, write_digits};

const DAY: i64 = 86_400;
/// From 0001-01-01T00:00:00Z to 9999-12-31T23:59:59Z. The timestamps of `jiff` stop short of that last day, which data
/// often uses for "never".
const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// In a slot, the seconds start at this bit. Below them are the microseconds, and then the bit that marks an immediate.
const SHIFT: u32 = 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    /// Since 1970-01-01T00:00:00Z, rounded down.
    pub(crate) seconds: i64,
    pub(crate) nanosecond: u32,
}

impl Time {
    pub(crate) fn new(seconds: i64, nanosecond: u32) -> Option<Self> {
        (SECONDS.contains(&seconds) && nanosecond < 1_000_000_000).then_some(Self { seconds, nanosecond })
    }

    /// The instant at which a clock that is `offset` seconds ahead of UTC shows this second of this date.
    pub(super) fn on(date: Date, second: u32, nanosecond: u32, offset: i32) -> Option<Self> {
        Self::new(i64::from(date.to_unix_days()) * DAY + i64::from(second) - i64::from(offset), nanosecond)
    }

    /// The date, and the hour, minute and second, that a clock shows which is `offset` seconds ahead of UTC.
    pub(super) fn on_clock(self, offset: i32) -> Option<(Date, [u32; 3])> {
        let local = self.seconds + i64::from(offset);
        let second = local.rem_euclid(DAY) as u32;
        Some((Date::from_unix_days(local.div_euclid(DAY))?, [second / 3600, second / 60 % 60, second % 60]))
    }

    /// Its slot, if it is a whole number of microseconds. Such slots compare as integers.
    #[inline(always)]
    pub(crate) fn immediate(self) -> Option<u64> {
        let low = u64::from(self.nanosecond / 1000) << 1 | 1;
        self.nanosecond.is_multiple_of(1000).then_some((self.seconds << SHIFT) as u64 | low)
    }

    #[inline(always)]
    pub(crate) fn from_immediate(slot: u64) -> Self {
        Self { seconds: slot as i64 >> SHIFT, nanosecond: ((slot as u32 % (1 << SHIFT)) >> 1) * 1000 }
    }

    /// Reads RFC 3339, and what ISO 8601 adds to it in common use: no seconds, and an offset as `+0100` or `+01`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (date, rest) = text.split_at_checked(10)?;
        let &[b'T' | b't' | b' ', h1, h2, b':', m1, m2, ref rest @ ..] = rest else { return None };
        let (second, (nanosecond, rest)) = match *rest {
            [b':', s1, s2, b'.', ref rest @ ..] => (read_digits(&[s1, s2])?, read_fraction(rest)?),
            [b':', s1, s2, ref rest @ ..] => (read_digits(&[s1, s2])?, (0, rest)),
            _ => (0, (0, rest)),
        };
        let offset = match *rest {
            [b'Z' | b'z'] => 0,
            [sign, h1, h2] => read_offset(sign, [h1, h2], *b"00")?,
            [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => read_offset(sign, [h1, h2], [m1, m2])?,
            _ => return None,
        };
        // A leap second counts as the second before it.
        let second = read_clock([h1, h2], [m1, m2])? + (second <= 60).then_some(second.min(59))?;
        Self::on(Date::parse(date)?, second, nanosecond, offset)
    }

    /// Writes RFC 3339 in UTC, with only the digits of the fraction that it needs.
    pub fn write(self, out: &mut String) {
        let Some((date, clock)) = self.on_clock(0) else { return };
        date.write(out);
        ['T', ':', ':'].into_iter().zip(clock).for_each(|(before, part)| write_digits(out, Some(before), part, 2));
        if self.nanosecond > 0 {
            write_digits(out, Some('.'), self.nanosecond, 9);
            while out.ends_with('0') {
                out.pop();
            }
        }
        out.push('Z');
    }
}

/// The nanoseconds of the digits that start the text, and what follows them.
fn read_fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let kept = count.min(9);
    (count > 0).then_some((read_digits(&text[..kept])? * 10u32.pow(9 - kept as u32), &text[count..]))
}

/// In seconds.
fn read_clock(hour: [u8; 2], minute: [u8; 2]) -> Option<u32> {
    let (hour, minute) = (read_digits(&hour)?, read_digits(&minute)?);
    (hour < 24 && minute < 60).then_some(hour * 3600 + minute * 60)
}

fn read_offset(sign: u8, hour: [u8; 2], minute: [u8; 2]) -> Option<i32> {
    let seconds = read_clock(hour, minute)? as i32;
    match sign {
        b'+' => Some(seconds),
        b'-' => Some(-seconds),
        _ => None,
    }
}
