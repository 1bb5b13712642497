//! A day of the calendar.

use alloc::string::String;

use jiff_core::civil::{self, UnixEpochDay};

use super::{read_digits, write_digits};

/// `year << 9 | month << 5 | day`, which is also its slot. So dates compare as integers, and their parts cost a shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date(pub(crate) u32);

impl Date {
    #[inline(always)]
    pub(crate) fn new(year: i32, month: i32, day: i32) -> Option<Self> {
        Self::from_civil(civil::Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?)
    }

    #[inline(always)]
    fn from_civil(date: civil::Date) -> Option<Self> {
        (date.year() >= 1).then(|| Self((date.year() as u32) << 9 | (date.month() as u32) << 5 | date.day() as u32))
    }

    pub(super) fn parts(self) -> (i16, i8, i8) {
        ((self.0 >> 9) as i16, (self.0 >> 5 & 15) as i8, (self.0 & 31) as i8)
    }

    /// The date this many days after 1970-01-01.
    pub(crate) fn from_unix_days(days: i64) -> Option<Self> {
        Self::from_civil(UnixEpochDay::new(days.try_into().ok()?).ok()?.to_date())
    }

    pub(crate) fn to_unix_days(self) -> i32 {
        let (year, month, day) = self.parts();
        civil::Date::new(year, month, day).map_or(0, |date| date.to_unix_epoch_day().day())
    }

    /// A day that the new month lacks becomes its last.
    pub(crate) fn add_months(self, months: i64) -> Option<Self> {
        let (year, month, day) = self.parts();
        let total = months.checked_add(i64::from(year) * 12 + i64::from(month) - 1)?;
        let (year, month) = (total.div_euclid(12).try_into().ok()?, total.rem_euclid(12) as i8 + 1);
        Self::from_civil(civil::Date::new_constrain(year, month, day).ok()?)
    }

    /// Reads exactly the form `2028-03-01`.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text else { return None };
        let (year, month, day) = (read_digits(&[y1, y2, y3, y4])?, read_digits(&[m1, m2])?, read_digits(&[d1, d2])?);
        Self::new(year as i32, month as i32, day as i32)
    }

    pub fn write(self, out: &mut String) {
        let (year, month, day) = self.parts();
        write_digits(out, None, year as u32, 4);
        write_digits(out, Some('-'), month as u32, 2);
        write_digits(out, Some('-'), day as u32, 2);
    }
}
