//! The value that the text of one cell stands for.

use alloc::{borrow::Cow, format};

use super::{CsvResult, Fault, columns::best_match, is_formula, number, options::Options};
use crate::{
    bytecode::{Shape, ShapeId, Style, VariantShape},
    calendar::Time,
    execution::{Context, Fallible},
    values::{
        LONGEST_NUMBER,
        cost::parse_float,
        json::{NON_FINITE, excerpt, one_of},
        parts::{new_option, wrap},
        scalar,
    },
};

/// Text without the apostrophe that keeps it from being a formula.
#[inline(always)]
pub(super) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

pub(super) struct CellReader<'a> {
    pub(super) options: Options<'a>,
    /// Whether `1.234` may be a thousand and more. It may where semicolons or tabs hint at a decimal comma, until a number
    /// such as `0.5` shows that there is none.
    pub(super) doubts_points: bool,
}

impl CellReader<'_> {
    #[inline(always)]
    pub(super) fn read(&mut self, cx: &mut Context, id: ShapeId, text: &str) -> CsvResult<u64> {
        cx.charge(4)?;
        let text = if self.options.guard_formulas { unguarded(text) } else { text };
        match cx.shape(id) {
            Shape::String => Ok(cx.new_string(text)?),
            _ => self.read_other(cx, id, text),
        }
    }

    #[inline(never)]
    fn read_other(&mut self, cx: &mut Context, id: ShapeId, text: &str) -> CsvResult<u64> {
        let Shape::Data { style: Style::Option, variants, .. } = cx.shape(id) else {
            return self.read_word(cx, cx.shape(id), text);
        };
        let value = match cx.shape(variants[1].fields[0].shape) {
            _ if text.is_empty() => None,
            Shape::String => Some(cx.new_string(text)?),
            _ if cx.charge(text.len() as u32 / 4).map(|()| text.trim().is_empty())? => None,
            shape => Some(self.read_word(cx, shape, text)?),
        };
        Ok(new_option(cx, id, value)?)
    }

    /// Reads anything but a string or an `Option`. Spaces round it mean nothing.
    #[inline(always)]
    fn read_word(&mut self, cx: &mut Context, shape: &Shape, text: &str) -> CsvResult<u64> {
        cx.charge(4 + text.len() as u32 / 2)?;
        let is_trim = |edge: Option<&u8>| edge.is_some_and(u8::is_ascii_graphic);
        let text = if is_trim(text.as_bytes().first()) && is_trim(text.as_bytes().last()) { text } else { text.trim() };
        let value = match shape {
            _ if text.len() > LONGEST_NUMBER => None,
            Shape::I32 | Shape::I64 | Shape::F32 | Shape::F64 | Shape::Decimal => self.number(cx, shape, text)?,
            Shape::Bool => {
                let words = ["false", "true", "0", "1", "no", "yes"];
                words.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|index| index as u64 % 2)
            }
            Shape::Data { variants, .. } => match best_match(cx, variants.iter().map(VariantShape::json_name), text)? {
                Some(index) => Some(wrap(cx, variants[index].repr, index as u32, 0)?),
                None => None,
            },
            Shape::Date if let Some((format, written)) = self.options.date_format => {
                cx.charge(24 + (3 * written.len() + text.len()) as u32)?;
                format.read_date(text).map(|date| date.0.into())
            }
            Shape::Time if !self.options.time_offset.is_empty() => match scalar::read(cx, shape, text)? {
                None => {
                    cx.charge(8).and_then(|()| scalar::read(cx, shape, &[text, self.options.time_offset].concat()))?
                }
                time => time,
            },
            _ => scalar::read(cx, shape, text)?,
        };
        value.ok_or_else(|| self.unexpected(shape, text))
    }

    #[inline(always)]
    fn number(&mut self, cx: &mut Context, shape: &Shape, text: &str) -> CsvResult<Option<u64>> {
        let is_integer = matches!(shape, Shape::I32 | Shape::I64);
        let signed = text.strip_prefix('−').map(|digits| format!("-{digits}"));
        let text = signed.as_deref().unwrap_or(text);
        let plain = match self.options.decimal_mark {
            Some(mark) => {
                cx.charge(8 + 2 * text.len() as u32)?;
                let Some(plain) = number::plain(text, mark) else { return Ok(None) };
                plain
            }
            None => Cow::Borrowed(text),
        };
        if is_integer && let Some(integer) = integer(shape, &plain) {
            return Ok(Some(integer));
        }
        if self.options.decimal_mark.is_none() && (self.doubts_points || is_integer) && text.contains('.') {
            if number::may_group_by_point(text) {
                return Err(Fault::Bad(format!(
                    "the point in \"{text}\" may group thousands; set the option `decimal_mark` to \",\" if it does, or else to \".\""
                )));
            }
            self.doubts_points = false;
        }
        Ok(match shape {
            // A long number that a spreadsheet shows as `1.23457E+15` has lost digits, so an integer has no exponent.
            Shape::I32 | Shape::I64 => {
                let whole = plain.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
                whole.and_then(|(whole, _)| integer(shape, whole))
            }
            Shape::Decimal => scalar::read(cx, shape, &plain)?,
            _ => float(cx, shape, &plain)?,
        })
    }

    #[cold]
    fn unexpected(&self, shape: &Shape, text: &str) -> Fault {
        let date_format = self.options.date_format.map_or("", |(_, written)| written);
        let expected: Cow<str> = match shape {
            Shape::Bool => "true or false".into(),
            Shape::I32 => "an I32".into(),
            Shape::I64 => "an I64".into(),
            Shape::F32 => "an F32".into(),
            Shape::F64 => "an F64".into(),
            Shape::Data { variants, .. } => one_of(variants).into(),
            Shape::Date if !date_format.is_empty() => {
                format!("a date in the format \"{}\"", excerpt(date_format)).into()
            }
            _ => scalar::expected(shape).into(),
        };
        if text.is_empty() {
            return Fault::Bad(format!("expected {expected}, but the cell is empty; only an `Option` may be left out"));
        }
        let found = excerpt(text);
        let hint = match (shape, self.options.decimal_mark) {
            (Shape::Date, _) if date_format.is_empty() => {
                "; for another form, set the option `date_format`, as to \"%d/%m/%Y\" or \"%m/%d/%Y\""
            }
            (Shape::Time, _) if Time::parse(format!("{found}Z").as_bytes()).is_some() => {
                "; for times without one, set the option `time_offset`, as to \"Z\" or \"+01:00\""
            }
            (Shape::Bool | Shape::Data { .. } | Shape::Date | Shape::Time, _) => "",
            (_, None) => number::hint(&found),
            (_, Some(b',')) => "; the option `decimal_mark` is \",\"",
            (_, Some(_)) => "; the option `decimal_mark` is \".\"",
        };
        Fault::Bad(format!("expected {expected}, found \"{found}\"{hint}"))
    }
}

#[inline(always)]
fn integer(shape: &Shape, text: &str) -> Option<u64> {
    let number: i64 = text.parse().ok()?;
    (matches!(shape, Shape::I64) || i32::try_from(number).is_ok()).then_some(number as u64)
}

fn float(cx: &mut Context, shape: &Shape, text: &str) -> Fallible<Option<u64>> {
    cx.charge(12)?;
    let float =
        if matches!(shape, Shape::F32) { parse_float::<f32>(cx, text)?.map(f64::from) } else { parse_float(cx, text)? };
    Ok(float.filter(|float| float.is_finite() || NON_FINITE.contains(&text)).map(f64::to_bits))
}
