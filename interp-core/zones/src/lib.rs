//! The offsets of all named time zones, as one string that is searched where it lies.
//!
//! The guest does not hold the string. When a program can reach a zone, the session asks its host for [`MODULE`], as for
//! an import, and the answer becomes a literal of the program. So every backend, a standalone module and the replay of a
//! record see the same rules, and a program without zones pays nothing.
//!
//! Numbers have a fixed width, in base 64 with digits from `0` on, so that both tables can be bisected:
//!
//! ```text
//! count of names
//! for each name, ordered without regard to case:  name, start of its zone, count of changes, length of rule
//! for each zone:  its changes, each a Unix time and the offset from then on; its POSIX rule for after the last
//! ```

#![no_std]

#[cfg(feature = "database")]
extern crate alloc;

#[cfg(feature = "database")]
mod database;

#[cfg(feature = "database")]
pub use database::database;
use jiff_core::{Timestamp, tz::posix};

/// No `import` can spell it. Records and saved programs keep the data, so another layout needs another name.
pub const MODULE: &str = "@zones/1";

/// The widths of the fields.
const COUNT: usize = 2;
const NAME: usize = 32;
const START: usize = 4;
const TIME: usize = 6;
const OFFSET: usize = 3;
const ROW: usize = NAME + START + 2 * COUNT;
const CHANGE: usize = TIME + OFFSET;

/// A signed number is kept with half of its range added.
const fn bias(width: usize) -> i64 {
    1 << (6 * width - 1)
}

fn unsigned(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |number, digit| number << 6 | i64::from(digit.wrapping_sub(b'0') & 63))
}

fn signed(digits: &[u8]) -> i64 {
    unsigned(digits) - bias(digits.len())
}

/// How many seconds a zone's clocks are ahead of UTC at a Unix time. `None` if the data has no such zone, or is damaged.
pub fn offset(data: &[u8], name: &str, seconds: i64) -> Option<i32> {
    let (count, rest) = data.split_at_checked(COUNT)?;
    let (rows, zones) = rest.split_at_checked(unsigned(count) as usize * ROW)?;
    let rows = rows.as_chunks::<ROW>().0;
    let lower = u8::to_ascii_lowercase;
    let found = rows.binary_search_by(|row| {
        row[..NAME].iter().take_while(|&&byte| byte != b' ').map(lower).cmp(name.as_bytes().iter().map(lower))
    });
    let (start, counts) = rows[found.ok()?][NAME..].split_at(START);
    let [changes, rule] = [&counts[..COUNT], &counts[COUNT..]].map(|digits| unsigned(digits) as usize);
    let (changes, rest) = zones.get(unsigned(start) as usize..)?.split_at_checked(changes * CHANGE)?;
    let changes = changes.as_chunks::<CHANGE>().0;
    let passed = changes.partition_point(|change| signed(&change[..TIME]) <= seconds);
    if passed == changes.len() && rule > 0 {
        let time = Timestamp::from_second(seconds.min(Timestamp::MAX.as_second())).ok()?;
        return Some(posix::TimeZone::parse(rest.get(..rule)?).ok()?.to_offset(time).seconds());
    }
    Some(signed(&changes.get(passed.saturating_sub(1))?[TIME..]) as i32)
}
