//! `Csv.Options`, as Rust values.

use alloc::format;

use super::{CsvResult, Fault};
use crate::{
    bytecode::ShapeId,
    calendar::{Time, format::Format},
    execution::Context,
    values::{
        json::excerpt,
        parts::{field_of, variants},
    },
};

#[derive(Clone, Copy)]
pub(super) struct Options<'a> {
    pub(super) separator: Option<u8>,
    pub(super) decimal_mark: Option<u8>,
    /// With its text.
    pub(super) date_format: Option<(Format<'a>, &'a str)>,
    /// The offset of a time that has none, as RFC 3339 writes it, or nothing.
    pub(super) time_offset: &'a str,
    pub(super) header: bool,
    pub(super) skip_rows: u32,
    pub(super) guard_formulas: bool,
    pub(super) crlf: bool,
}

/// Lends the fields of a tuple, a record or a type with one constructor, each with its shape.
pub(super) fn fields<const N: usize>(cx: &Context, shape: ShapeId, value: u64) -> [(ShapeId, u64); N] {
    let only = &variants(cx.shape(shape))[0];
    core::array::from_fn(|index| (only.fields[index].shape, field_of(cx.memory(), only, &only.fields[index], value)))
}

/// The byte, if the text is one that can stand between cells.
pub(super) fn as_separator(text: &str) -> Option<u8> {
    let &[byte] = text.as_bytes() else { return None };
    (!byte.is_ascii_alphanumeric() && !b"\"'\r\n\0".contains(&byte)).then_some(byte)
}

impl<'a> Options<'a> {
    /// `record` is the fields of a `Csv.Options`. To read dates, a format must say more than to write them.
    pub(super) fn of<'heap: 'a>(
        cx: &mut Context<'heap>,
        record: &'a [(ShapeId, u64); 8],
        reading: bool,
    ) -> CsvResult<Self> {
        let memory = cx.memory();
        let [separator, decimal_mark, date_format, time_offset] =
            [0, 1, 2, 3].map(|index| memory.str(&record[index].1));
        let [.., header, skip_rows, guard_formulas, crlf] = record.map(|field| field.1);
        let bad =
            |name, allowed, found| Fault::Bad(format!("the option `{name}` is {allowed}, not \"{}\"", excerpt(found)));
        let separator = match separator {
            "" => None,
            text => {
                Some(as_separator(text).ok_or_else(|| bad("separator", "one ASCII mark other than a quote", text))?)
            }
        };
        let decimal_mark = match decimal_mark {
            text @ ("" | "." | ",") => text.bytes().next(),
            text => return Err(bad("decimal_mark", "\".\" or \",\"", text)),
        };
        cx.charge(3 * date_format.len().min(1 << 20) as u32)?;
        let format =
            |text| Format::of_date(text).and_then(|format| if reading { format.complete() } else { Ok(format) });
        let date_format = (!date_format.is_empty()).then(|| format(date_format).map(|format| (format, date_format)));
        let date_format =
            date_format.transpose().map_err(|problem| Fault::Bad(format!("the option `date_format`: {problem}")))?;
        let is_offset = |text: &str| Time::parse(format!("2000-01-01T00:00:00{text}").as_bytes()).is_some();
        if !(time_offset.is_empty()
            || time_offset.len() <= 6 && !time_offset.starts_with('.') && is_offset(time_offset))
        {
            return Err(bad("time_offset", "\"Z\" or such as \"+01:00\"", time_offset));
        }
        let [header, guard_formulas, crlf] = [header, guard_formulas, crlf].map(|truth| truth != 0);
        let skip_rows = (skip_rows as i32).max(0) as u32;
        Ok(Options { separator, decimal_mark, date_format, time_offset, header, skip_rows, guard_formulas, crlf })
    }

    /// The separator where neither the options nor the text name one.
    pub(super) fn usual_separator(&self) -> u8 {
        if self.decimal_mark == Some(b',') { b';' } else { b',' }
    }
}
