//! Finding what separates cells: a comma, a semicolon or a tab.
//!
//! Mostly the first row has just one of them outside its quotes. If it has several, as `name;price, net` has, the one
//! wins under which the header names most fields of the record. Failing that, it is the one that each of the first
//! rows has equally often. If that leaves a choice, as `1,5;2,5` does, it is an error.

use alloc::{format, string::String};

use super::{
    CsvResult, Fault,
    columns::field_named,
    options::{Options, as_separator},
    scanner::Scanner,
};
use crate::{
    bytecode::FieldShape,
    execution::{Context, Fallible},
};

pub(super) const SEPARATORS: [u8; 3] = *b",;\t";
/// How many rows are compared.
const SAMPLE: u32 = 10;

/// The separator that a first line such as `sep=;` names, and the text after that line. In quotes, it is a cell.
pub(super) fn declared(text: &str) -> Option<(u8, &str)> {
    let (_, rest) = text.split_at_checked(4).filter(|(word, _)| word.eq_ignore_ascii_case("sep="))?;
    let (separator, rest) = rest.split_at_checked(1)?;
    let rest = ["\r\n", "\n", "\r"].iter().find_map(|end| rest.strip_prefix(end)).or(rest.is_empty().then_some(""))?;
    Some((as_separator(separator)?, rest))
}

/// A row before its separator is known.
struct Outline {
    length: usize,
    /// How often it has each of the [`SEPARATORS`] outside quotes.
    counts: [u32; 3],
    is_blank: bool,
}

/// The first row of a text, unless the text is empty or the row may go on in more.
fn outline(cx: &mut Context, text: &str, more: bool) -> Fallible<Option<Outline>> {
    let mut row = Outline { length: text.len(), counts: [0; 3], is_blank: true };
    // A quote inside a cell, as in `5" nail`, opens nothing.
    let (mut in_quotes, mut may_open) = (false, true);
    for (at, byte) in text.bytes().enumerate() {
        cx.charge(1)?;
        match byte {
            b'"' if in_quotes || may_open => (in_quotes, may_open) = (!in_quotes, true),
            _ if in_quotes => row.is_blank = false,
            b'\r' if text[at + 1..].starts_with('\n') || more && at + 1 == text.len() => {}
            b'\n' | b'\r' => return Ok(Some(Outline { length: at + 1, ..row })),
            b' ' => {}
            _ if let Some(index) = SEPARATORS.iter().position(|&separator| separator == byte) => {
                (row.counts[index], may_open) = (row.counts[index] + 1, true);
            }
            _ => (row.is_blank, may_open) = (false, false),
        }
    }
    Ok((!more && !text.is_empty()).then_some(row))
}

/// The text after its first `count` rows, or `None` if they may go on in more.
pub(super) fn skip_rows<'a>(cx: &mut Context, mut text: &'a str, more: bool, count: u32) -> Fallible<Option<&'a str>> {
    for _ in 0..count {
        let Some(row) = outline(cx, text, more)? else { return Ok((!more).then_some(text)) };
        text = &text[row.length..];
    }
    Ok(Some(text))
}

/// Reads the next row that is not blank from `text`, and gives its counts.
fn next_counts(cx: &mut Context, text: &mut &str, more: bool) -> Fallible<Option<[u32; 3]>> {
    while let Some(row) = outline(cx, text, more)? {
        *text = &text[row.length..];
        if !row.is_blank {
            return Ok(Some(row.counts));
        }
    }
    Ok(None)
}

/// The separator of the text that `scanner` is at, or `None` if it takes more text to tell. `fields` are those that a
/// header may name.
pub(super) fn detect(
    cx: &mut Context,
    scanner: &mut Scanner,
    more: bool,
    options: &Options,
    fields: &[FieldShape],
) -> CsvResult<Option<u8>> {
    let (text, rows_before) = (scanner.rest(), scanner.row);
    let mut rest = text;
    let Some(first) = next_counts(cx, &mut rest, more)? else { return Ok((!more).then(|| options.usual_separator())) };
    let mut possible = first.map(|count| count > 0);
    // Without a header, the commas of the first row may be those of its numbers.
    if options.decimal_mark == Some(b',') && !options.header {
        possible[0] = false;
    }
    let only = |possible: [bool; 3]| {
        let mut left = SEPARATORS.into_iter().zip(possible).filter(|&(_, possible)| possible);
        left.next().filter(|_| left.next().is_none()).map(|(separator, _)| separator)
    };
    if possible == [false; 3] || only(possible).is_some() {
        return Ok(Some(only(possible).unwrap_or(options.usual_separator())));
    }
    if !fields.is_empty() {
        let mut scores = [0; 3];
        for (score, separator) in scores.iter_mut().zip(SEPARATORS) {
            scanner.set_separator(separator);
            *score = named_fields(cx, scanner, fields)?;
            scanner.start(text, more, rows_before);
        }
        // Where none is named, the error about the header says more than one about the separator.
        let ranks = if scores == [0; 3] { first } else { scores };
        let best = ranks.map(|rank| Some(rank) == ranks.into_iter().max());
        if let Some(separator) = only(best) {
            return Ok(Some(separator));
        }
    }
    let mut steady = possible;
    for _ in 1..SAMPLE {
        match next_counts(cx, &mut rest, more)? {
            Some(counts) => (0..3).for_each(|index| steady[index] &= counts[index] == first[index]),
            None if more => return Ok(None),
            None => break,
        }
    }
    only(steady).map(Some).ok_or_else(|| {
        let names = ["commas", "semicolons", "tabs"].into_iter().zip(possible).filter(|&(_, possible)| possible);
        let names =
            names.fold(String::new(), |all, (name, _)| if all.is_empty() { name.into() } else { all + " or " + name });
        Fault::Bad(format!("the cells could be separated by {names}; set the option `separator`"))
            .at(rows_before + 1, None)
    })
}

/// How many cells of the next row name a field.
fn named_fields(cx: &mut Context, scanner: &mut Scanner, fields: &[FieldShape]) -> Fallible<u32> {
    match scanner.next_row(cx) {
        Ok(true) => (0..scanner.width(cx.memory())).try_fold(0, |count, column| {
            Ok(count + u32::from(field_named(cx, fields, scanner.cell(cx.memory(), column).0)?.is_some()))
        }),
        Err(Fault::Trap(trap)) => Err(trap),
        Ok(false) | Err(Fault::Bad(_)) => Ok(0),
    }
}
