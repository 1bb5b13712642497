//! Writing and reading by a format such as `%d/%m/%Y`.
//!
//! `jiff` does the work. A format is checked here first, so that a mistake in it is a runtime error that names the
//! directive, and is not taken for text that does not match.

use alloc::{format, string::String};

use jiff::{civil, fmt::strtime::BrokenDownTime, tz::Offset};

use super::{Date, Time};

/// The work on a format cannot be interrupted.
const LONGEST: usize = 1000;
const OF_DATES: &str = "%AaBbdeFGjmUuVWwYy";
const OF_TIMES: &str = "fHIMpPRSTz";

/// A format whose directives are all known.
#[derive(Clone, Copy)]
pub struct Format<'a> {
    text: &'a str,
    /// Has a bit for the ASCII code of each directive's letter.
    letters: u128,
}

impl<'a> Format<'a> {
    pub fn of_date(text: &'a str) -> Result<Self, String> {
        Self::check(text, "date", "")
    }

    pub fn of_time(text: &'a str) -> Result<Self, String> {
        Self::check(text, "time", OF_TIMES)
    }

    fn check(text: &'a str, noun: &str, more: &str) -> Result<Self, String> {
        crate::not_in_lean_build();
        if text.len() > LONGEST {
            return Err(format!("a format has at most {LONGEST} bytes"));
        }
        let (mut rest, mut letters) = (text, 0);
        while let Some(start) = rest.bytes().position(|byte| byte == b'%') {
            let directive = &rest[start..];
            let (modifier, letter) = match directive.as_bytes()[1..] {
                [b'.', b'1'..=b'9', b'f', ..] => (2, b'f'),
                [b'.' | b'1'..=b'9', letter @ b'f', ..] | [b':', letter @ b'z', ..] => (1, letter),
                [b'-' | b'_' | b'^', letter, ..] if !b"%fz".contains(&letter) => (1, letter),
                [letter, ..] => (0, letter),
                [] => (0, 0),
            };
            if !OF_DATES.as_bytes().contains(&letter) && !more.as_bytes().contains(&letter) {
                let shown: String = directive.chars().take(2 + modifier).collect();
                return Err(format!("`{shown}` is not a directive in the format of a {noun}"));
            }
            letters |= 1 << letter;
            rest = &directive[2 + modifier..];
        }
        if letters == 0 {
            return Err(format!("the format `{text}` has no directive: write one such as `%d/%m/%Y`"));
        }
        Ok(Self { text, letters })
    }

    fn has_any(&self, letters: &[u8]) -> bool {
        letters.iter().any(|&letter| self.letters >> letter & 1 == 1)
    }

    /// For reading, which must not guess a year or whether it is the afternoon.
    pub fn complete(self) -> Result<Self, String> {
        let missing = match () {
            _ if !self.has_any(b"FGYy") => "the year",
            _ if self.has_any(b"I") && !self.has_any(b"pP") => "`%p` beside its `%I`",
            _ if self.has_any(b"MSf") && !self.has_any(b"HIRT") => "the hour (the month is `%m`)",
            _ => return Ok(self),
        };
        Err(format!("the format `{}` lacks {missing}", self.text))
    }

    pub fn write_date(&self, date: Date) -> Option<String> {
        BrokenDownTime::from(civil_date(date)?).to_string(self.text).ok()
    }

    /// As a clock shows it that is `offset` seconds ahead of UTC.
    pub fn write_time(&self, time: Time, offset: i32) -> Option<String> {
        let (date, [hour, minute, second]) = time.on_clock(offset)?;
        let clock = civil::Time::new(hour as i8, minute as i8, second as i8, time.nanosecond as i32).ok()?;
        let mut fields = BrokenDownTime::from(civil_date(date)?.to_datetime(clock));
        fields.set_offset(Some(Offset::from_seconds(offset).ok()?));
        fields.to_string(self.text).ok()
    }

    pub fn read_date(&self, text: &str) -> Option<Date> {
        self.read(text).map(|(date, _)| date)
    }

    /// In UTC, unless the format has an offset.
    pub fn read_time(&self, text: &str) -> Option<Time> {
        let (date, fields) = self.read(text)?;
        let clock = fields.to_time().ok()?;
        let second = clock.hour() as u32 * 3600 + clock.minute() as u32 * 60 + clock.second() as u32;
        Time::on(date, second, clock.subsec_nanosecond() as u32, fields.offset().map_or(0, Offset::seconds))
    }

    fn read(&self, text: &str) -> Option<(Date, BrokenDownTime)> {
        let mut fields = BrokenDownTime::parse(self.text, text).ok()?;
        if !self.has_any(b"deFjUVW") {
            fields.set_day(Some(1)).ok()?;
        }
        if !self.has_any(b"BbFjmUVW") {
            fields.set_month(Some(1)).ok()?;
        }
        // `jiff` would read the `28` of `1/3/28` as the year 28.
        if fields.year().is_some_and(|year| year < 1000 && !text.contains(&format!("{year:04}"))) {
            return None;
        }
        let date = fields.to_date().ok()?;
        Some((Date::new(date.year().into(), date.month().into(), date.day().into())?, fields))
    }
}

fn civil_date(date: Date) -> Option<civil::Date> {
    let (year, month, day) = date.parts();
    civil::Date::new(year, month, day).ok()
}
