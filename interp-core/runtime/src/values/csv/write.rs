//! Writing rows, such that a spreadsheet takes no text for a formula and the reader gives them back as they were.

use alloc::{format, string::String};
use core::fmt::Write;

use super::{
    Fault, is_formula,
    options::{Options, fields},
    separator::SEPARATORS,
};
use crate::{
    bytecode::{Shape, ShapeId, Style, value::Storage},
    calendar::Date,
    execution::{Context, Fallible, Trap, pieces},
    values::{
        cost::float_digits,
        map::Map,
        parts::{field_of, variant_of},
        scalar,
        text_writer::{Destination, TextWriter},
    },
};

/// `Csv.write`. `shape` is that of `([T], Options)`.
pub(crate) fn encode(cx: &mut Context, shape: ShapeId, job: u64) -> Fallible<u64> {
    crate::not_in_lean_build();
    cx.charge(40)?;
    let [(list, rows), options] = fields(cx, shape, job);
    let record = fields(cx, options.0, options.1);
    let options = Options::of(cx, &record, false).map_err(|fault| match fault {
        Fault::Trap(trap) => trap,
        Fault::Bad(problem) => Trap::Conversion(format!("Csv.encode_with: {problem}")).boxed(),
    })?;
    let Shape::List { item, storage } = *cx.shape(list) else { return Err(Trap::Unreachable.boxed()) };
    let separator = options.separator.unwrap_or(options.usual_separator());
    let out = TextWriter::new(Destination::Heap(None));
    let mut writer =
        RowWriter { options, separator, out, cells: 0, has_text: false, owed_separators: 0, word: String::new() };
    let memory = cx.memory();
    let rows = (0..memory.length(rows)).map(|index| memory.item(rows, storage, index));
    match *cx.shape(item) {
        Shape::List { item, storage } => {
            for row in rows {
                (0..memory.length(row))
                    .try_for_each(|index| writer.cell(cx, item, memory.item(row, storage, index)))?;
                writer.end_row(cx)?;
            }
        }
        Shape::Map { .. } => writer.maps(cx, item, rows)?,
        Shape::Data { ref variants, .. } => {
            let record = &variants[0];
            if options.header {
                record.fields.iter().try_for_each(|field| writer.text(cx, field.json_name(), true))?;
                writer.end_row(cx)?;
            }
            for row in rows {
                for field in &record.fields {
                    writer.cell(cx, field.shape, field_of(memory, record, field, row))?;
                }
                writer.end_row(cx)?;
            }
        }
        _ => return Err(Trap::Unreachable.boxed()),
    }
    writer.out.into_string(cx)
}

struct RowWriter<'a> {
    options: Options<'a>,
    separator: u8,
    out: TextWriter,
    /// How many cells the row has so far, empty or not.
    cells: u32,
    has_text: bool,
    /// Those before the next text. They wait, since a row that has no text at all starts with `""`.
    owed_separators: u32,
    /// The text of a number, a date or a time.
    word: String,
}

impl RowWriter<'_> {
    /// The columns are the keys of all the rows, in the order in which they first come.
    fn maps(&mut self, cx: &mut Context, shape: ShapeId, rows: impl Iterator<Item = u64> + Clone) -> Fallible<()> {
        let Shape::Map { key, key_storage, value, .. } = *cx.shape(shape) else { return Ok(()) };
        let memory = cx.memory();
        let mut columns = Map::new(cx, key_storage, Storage::Byte, 0)?;
        for row in rows.clone().map(|row| Map::at(memory, row)) {
            cx.charge(4)?;
            for entry in row.entries() {
                cx.charge(8)?;
                columns = columns.insert(cx, key, row.key(entry), 0)?;
            }
        }
        if self.options.header && columns.len() > 0 {
            columns.entries().try_for_each(|column| self.cell(cx, key, columns.key(column)))?;
            self.end_row(cx)?;
        }
        for row in rows.map(|row| Map::at(memory, row)) {
            for column in columns.entries() {
                match row.find(cx, key, columns.key(column))?.1 {
                    Some(entry) => self.cell(cx, value, row.value(entry))?,
                    None => self.text(cx, "", false)?,
                }
            }
            self.end_row(cx)?;
        }
        memory.drop(columns.slot);
        Ok(())
    }

    fn cell(&mut self, cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<()> {
        let (memory, shape, float) = (cx.memory(), cx.shape(shape), f64::from_bits(value));
        let mut word = core::mem::take(&mut self.word);
        word.clear();
        // Writing to a `String` cannot fail.
        let is_number = match shape {
            Shape::String => return self.text(cx, memory.str(&value), true),
            Shape::Bool => return self.text(cx, if value == 0 { "false" } else { "true" }, false),
            Shape::Data { style, variants, .. } => {
                let variant = variant_of(variants, value);
                return match variant.fields.first() {
                    // The checker allows no `Option` of an `Option`, so this recurses once.
                    Some(some) => self.cell(cx, some.shape, field_of(memory, variant, some, value)),
                    None if *style == Style::Option => self.text(cx, "", false),
                    None => self.text(cx, variant.json_name(), true),
                };
            }
            Shape::I32 | Shape::I64 => return self.text(cx, itoa::Buffer::new().format(value as i64), false),
            Shape::F32 | Shape::F64 => {
                cx.charge(float_digits(float))?;
                let _ =
                    if *shape == Shape::F32 { write!(word, "{:?}", float as f32) } else { write!(word, "{float:?}") };
                float.is_finite()
            }
            Shape::Date if let Some((format, written)) = self.options.date_format => {
                cx.charge(24 + 3 * written.len() as u32)?;
                word = format.write_date(Date(value as u32)).ok_or_else(|| Trap::Unreachable.boxed())?;
                false
            }
            _ => scalar::write(cx, shape, value, &mut word).map(|()| *shape == Shape::Decimal)?,
        };
        if is_number && self.options.decimal_mark == Some(b',') {
            word = word.replace('.', ",");
        }
        self.text(cx, &word, !is_number)?;
        self.word = word;
        Ok(())
    }

    /// Writes a cell. Unless it `is_text`, a sign at its start is a number's, and its comma needs no quotes of its own.
    fn text(&mut self, cx: &mut Context, text: &str, is_text: bool) -> Fallible<()> {
        cx.charge(12)?;
        self.owed_separators += u32::from(self.cells > 0);
        self.cells += 1;
        if text.is_empty() {
            return Ok(());
        }
        self.has_text = true;
        self.separate(cx)?;
        // A spreadsheet may take any of the separators for the file's, and so may the reader.
        let is_special = |byte| {
            matches!(byte, b'"' | b'\r' | b'\n') || byte == self.separator || is_text && SEPARATORS.contains(&byte)
        };
        // A cell that starts with `sep=` could read as the line that declares a separator.
        let mut quoted = text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("sep="))
            || text.starts_with([' ', '\u{feff}', '\x0c'])
            || text.ends_with(' ');
        for piece in pieces(text) {
            cx.charge(piece.len() as u32 / 2)?;
            quoted = quoted || piece.bytes().any(is_special);
        }
        let quote = if quoted { "\"" } else { "" };
        self.out.push(quote);
        if is_text && self.options.guard_formulas && is_formula(text) {
            self.out.push("'");
        }
        for run in pieces(text).flat_map(|piece| piece.split_inclusive('"')) {
            cx.charge(4)?;
            self.out.push(run);
            self.out.push(if run.ends_with('"') { "\"" } else { "" });
            self.out.wants_more(cx)?;
        }
        self.out.push(quote);
        Ok(())
    }

    fn separate(&mut self, cx: &mut Context) -> Fallible<()> {
        for _ in 0..core::mem::take(&mut self.owed_separators) {
            self.out.text.push(self.separator.into());
            self.out.wants_more(cx)?;
        }
        Ok(())
    }

    fn end_row(&mut self, cx: &mut Context) -> Fallible<()> {
        cx.charge(8)?;
        if self.cells > 0 && !core::mem::take(&mut self.has_text) {
            self.out.push("\"\"");
        }
        self.separate(cx)?;
        self.cells = 0;
        self.out.push(if self.options.crlf { "\r\n" } else { "\n" });
        self.out.wants_more(cx).map(drop)
    }
}
