//! Numbers as spreadsheets write them.
//!
//! `1,234` and `1.234` are each a thousand and more in one country, and little more than one in another. Unless the
//! option `decimal_mark` says which, a number may have a point and nothing else, and where even that point is in doubt
//! it is an error.

use alloc::{borrow::Cow, string::String};

/// What may stand between groups of three digits, besides the point or comma that is not the decimal mark.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// A number with `mark` before its fraction, as one with a point and no groups. It is `None` if its groups are wrong.
pub(super) fn plain(text: &str, mark: u8) -> Option<Cow<'_, str>> {
    let other = if mark == b',' { '.' } else { ',' };
    let is_group_mark = |letter| letter == other || GROUP_MARKS.contains(&letter);
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'.' && mark == b'.') {
        return Some(text.into());
    }
    let (whole, fraction) = text.split_once(char::from(mark)).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let mut groups = whole.split(is_group_mark);
    let mut digits = String::from(groups.next()?);
    if digits.len() < whole.len() && !is_first_group(&digits) {
        return None;
    }
    for group in groups {
        digits += Some(group).filter(|group| is_group(group))?;
    }
    if let Some(fraction) = fraction {
        digits.extend([".", fraction]);
    }
    Some(digits.into())
}

fn is_group(text: &str) -> bool {
    text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_first_group(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    (1..=3).contains(&digits.len()) && !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the point in a number could as well group thousands, as in `1.234` but not in `0.234` or `1.23`.
pub(super) fn may_group_by_point(text: &str) -> bool {
    text.split_once('.').is_some_and(|(whole, fraction)| is_group(fraction) && is_first_group(whole))
}

/// What to add to the error for text that is no number without the option `decimal_mark`.
pub(super) fn hint(text: &str) -> &'static str {
    let is_number = |mark| plain(text, mark).is_some_and(|plain| plain != text && plain.parse::<f64>().is_ok());
    match (is_number(b','), is_number(b'.')) {
        (true, false) if text.contains(',') => "; for a decimal comma, set the option `decimal_mark` to \",\"",
        (true, false) => "; for points between thousands, set the option `decimal_mark` to \",\"",
        (false, true) => "; for marks between thousands, set the option `decimal_mark` to \".\"",
        (true, true) if text.contains(',') => {
            "; set the option `decimal_mark` to \",\" for a decimal comma, or to \".\" if the comma groups thousands"
        }
        (true, true) => "; for marks between thousands, set the option `decimal_mark`",
        (false, false) => "",
    }
}
