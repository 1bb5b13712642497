//! The values of numbers and strings.

use alloc::{borrow::Cow, format, string::String, vec::Vec};

use ephapax_runtime::source::Span;

use super::ast::{Literal, Width};
use crate::diagnostic::{Code, Diagnostic};

/// Reads a number, which a `-` may have stood before.
pub fn number(text: &str, negative: bool, span: Span) -> Result<Literal, Diagnostic> {
    let malformed = || {
        Diagnostic::new(Code::BadLiteral, span, "this number is malformed")
            .hint("numbers look like `42`, `0xff`, `0b101`, `1_000i64`, `1.5`, `2e10` or `1.5f32`")
    };
    let signed = |digits: &str| [if negative { "-" } else { "" }, digits].concat().into_boxed_str();
    let (radix, text) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    };
    let (digits, suffix) = split_suffix(text, 'i');
    let digits = without_underscores(digits);
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        let magnitude = u64::from_str_radix(&digits, radix).ok().map(i128::from);
        return match magnitude.and_then(|value| i64::try_from(if negative { -value } else { value }).ok()) {
            Some(value) => Ok(Literal::Int(value, suffix)),
            None if radix == 10 && suffix.is_none() => Ok(Literal::LongInt(signed(&digits))),
            None => Err(Diagnostic::new(Code::BadLiteral, span, "this number does not fit any integer type")
                .hint("an I64 is from -9223372036854775808 to 9223372036854775807")),
        };
    }
    let (digits, suffix) = split_suffix(text, 'f');
    let digits = without_underscores(digits);
    match (radix, digits.parse::<f64>()) {
        (10, Ok(_)) => Ok(Literal::Float(signed(&digits), suffix)),
        _ => Err(malformed()),
    }
}

fn split_suffix(text: &str, letter: char) -> (&str, Option<Width>) {
    let with = |bits, width| Some((text.strip_suffix(bits)?.strip_suffix(letter)?, Some(width)));
    with("32", Width::Bits32).or_else(|| with("64", Width::Bits64)).unwrap_or((text, None))
}

fn without_underscores(digits: &str) -> Cow<'_, str> {
    if digits.contains('_') { digits.chars().filter(|&digit| digit != '_').collect() } else { digits.into() }
}

/// Reads the text of a string, without the quotes or braces around it. `span` is where it stands.
pub fn string(mut rest: &str, span: Span) -> Result<String, Diagnostic> {
    let mut value = String::with_capacity(rest.len());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        value.push_str(plain);
        let Some((meant, length)) = escape(escaped) else {
            let start = span.end - 1 - escaped.len() as u32;
            return Err(bad_escape(escaped.chars().next().unwrap_or_default(), start));
        };
        value.push(meant);
        rest = &escaped[length..];
    }
    value.push_str(rest);
    Ok(value)
}

/// The character that the text after a backslash means, and the length of that text.
fn escape(text: &str) -> Option<(char, usize)> {
    let hex = |digits: &str| {
        let valid = digits.len() <= 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        char::from_u32(u32::from_str_radix(digits, 16).ok().filter(|_| valid)?)
    };
    Some(match text.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        itself @ ('\\' | '"' | '\'' | '$') => (itself, 1),
        'x' => (hex(text.get(1..3)?).filter(char::is_ascii)?, 3),
        'u' => {
            let (digits, _) = text.strip_prefix("u{")?.split_once('}')?;
            (hex(digits)?, digits.len() + 3)
        }
        _ => return None,
    })
}

fn bad_escape(letter: char, start: u32) -> Diagnostic {
    let hint = match letter {
        'x' => "`\\x` takes two hexadecimal digits, up to `\\x7f`; write other characters as `\\u{e9}`",
        'u' => "`\\u{…}` takes the hexadecimal number of a Unicode character, as in `\\u{1F600}`",
        _ if letter.is_ascii_digit() || "dDwWsSbBpPAz.()[]{}+*?|^-/".contains(letter) => {
            &format!("in a regular expression, double the backslash: `\\\\{letter}`")
        }
        _ => "the escapes are `\\n`, `\\r`, `\\t`, `\\0`, `\\\\`, `\\\"`, `\\$`, `\\x41` and `\\u{1F600}`",
    };
    let span = Span::new(start, start + 1 + letter.len_utf8() as u32);
    Diagnostic::new(Code::BadLiteral, span, format!("`\\{letter}` is not a valid escape here")).hint(hint)
}

/// For each byte of a string's value, and for its end, where that is written in the literal, which has its quotes.
pub fn offsets_in_string(literal: &str) -> Vec<u32> {
    let (mut offsets, mut at) = (Vec::new(), 1 + literal.find('"').unwrap_or(0));
    while let Some(first) = literal.get(at..).and_then(|rest| rest.chars().next()) {
        let escaped = if first == '\\' { escape(&literal[at + 1..]) } else { None };
        let (meant, length) = escaped.map_or((first, first.len_utf8()), |(meant, length)| (meant, 1 + length));
        offsets.extend(core::iter::repeat_n(at as u32, meant.len_utf8()));
        at += length;
    }
    offsets
}
