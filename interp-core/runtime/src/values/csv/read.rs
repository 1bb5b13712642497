//! Reading rows, from a whole text or from one part of it after another.
//!
//! A built-in keeps nothing between calls. So it gives the library a `Progress` to pass in again, with the text that it
//! did not use. For `a;b⏎1;2⏎3;` and more to come, that is the separator `;`, the header `a;b⏎`, the count of 2 rows
//! and the rest `3;`. Each part reads the header afresh.

use alloc::format;

use super::{
    CsvResult, Fault,
    cell::CellReader,
    columns::Columns,
    options::{Options, fields},
    scanner::Scanner,
    separator,
};
use crate::{
    bytecode::{Shape, ShapeId, VariantShape, value::Storage},
    execution::{Context, EMPTY_STRING, Fallible, Trap},
    values::{
        build::{begin_data, discard, new_data, with_field},
        map::Map,
        parts::{new_option, variants},
    },
};

/// The fuel for what each part costs, however short it is.
const SET_UP: u32 = 300;

/// `Csv.read_part`. `result` is the shape of `([T], String, String, Progress)`: the rows, the error after them if there
/// is one, the text that is left, and what the next part needs.
pub(crate) fn read_part(cx: &mut Context, result: ShapeId, text: u64, progress: u64, more: bool) -> Fallible<u64> {
    crate::not_in_lean_build();
    cx.charge(SET_UP)?;
    let (memory, parts) = (cx.memory(), &variants(cx.shape(result))[0]);
    let Shape::List { item, storage } = *cx.shape(parts.fields[0].shape) else { return Err(Trap::Unreachable.boxed()) };
    let progress_shape = parts.fields[3].shape;
    let mut rows = cx.new_list(storage, 0)?;
    let source = Source { text: memory.str(&text), more };
    let (error, rest, progress) = match read_rows(cx, item, source, (progress_shape, progress), &mut rows) {
        Ok(Some((rest, progress))) => (EMPTY_STRING, rest, progress),
        Ok(None) => (EMPTY_STRING, memory.dup(text), memory.dup(progress)),
        Err(Fault::Bad(message)) => (cx.new_string(&message)?, EMPTY_STRING, memory.dup(progress)),
        Err(Fault::Trap(trap)) => return Err(trap),
    };
    new_data(cx, parts, &[rows, error, rest, progress])
}

#[derive(Clone, Copy)]
struct Source<'text> {
    text: &'text str,
    /// Whether more text will follow.
    more: bool,
}

/// Adds rows of this shape to a list. It gives the text that is left and the new progress, unless the text ends
/// before the first row.
fn read_rows(
    cx: &mut Context,
    shape: ShapeId,
    source: Source,
    (progress_shape, progress): (ShapeId, u64),
    rows: &mut u64,
) -> CsvResult<Option<(u64, u64)>> {
    let memory = cx.memory();
    let [options, (_, separator), (_, header), (_, row), (_, doubts_points)] = fields(cx, progress_shape, progress);
    let record = fields(cx, options.0, options.1);
    let cells = CellReader { options: Options::of(cx, &record, true)?, doubts_points: doubts_points != 0 };
    let (scanner, columns) = (Scanner::new(cx, separator as u8)?, Columns::none());
    let mut reader = RowReader { shape, scanner, columns, cells, header: memory.str(&header) };
    let mut begun = if separator == 0 { reader.begin(cx, source) } else { reader.resume(cx, source, row) };
    if let Ok(true) = begun {
        begun = reader.read_rows(cx, rows).map(|()| true);
    }
    let RowReader { scanner, columns, cells, header, .. } = reader;
    let (rest, separator, row) = (scanner.rest(), scanner.separator, scanner.row);
    if !matches!(begun, Err(Fault::Trap(_))) {
        scanner.release(memory);
        columns.release(memory);
    }
    if !begun? {
        return Ok(None);
    }
    let state = [memory.dup(options.1), separator.into(), cx.new_string(header)?, row, cells.doubts_points.into()];
    Ok(Some((cx.new_string(rest)?, new_data(cx, &variants(cx.shape(progress_shape))[0], &state)?)))
}

struct RowReader<'text> {
    /// That of a row: a record, a map or a list.
    shape: ShapeId,
    scanner: Scanner<'text>,
    columns: Columns,
    cells: CellReader<'text>,
    /// The header as it stands in the text, or nothing.
    header: &'text str,
}

impl<'text> RowReader<'text> {
    fn has_header(&self, cx: &Context) -> bool {
        match cx.shape(self.shape) {
            Shape::List { .. } => false,
            Shape::Map { .. } => true,
            _ => self.cells.options.header,
        }
    }

    /// Reads up to the first row of data, and says whether the text was enough for that.
    fn begin(&mut self, cx: &mut Context, Source { text, more }: Source<'text>) -> CsvResult<bool> {
        if matches!(cx.shape(self.shape), Shape::Map { .. }) && !self.cells.options.header {
            return Err(Fault::Bad("a row can be a map only under a header; read it as a list".into()));
        }
        let options = Options { header: self.has_header(cx), ..self.cells.options };
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (declared, text) = separator::declared(text).map_or((None, text), |(mark, rest)| (Some(mark), rest));
        let Some(text) = separator::skip_rows(cx, text, more, options.skip_rows)? else { return Ok(false) };
        self.scanner.start(text, more, options.skip_rows.into());
        self.scanner.padded = options.header;
        let named = variants(cx.shape(self.shape)).first().filter(|_| options.header).map_or(&[][..], |it| &it.fields);
        let separator = match options.separator.or(declared) {
            None => separator::detect(cx, &mut self.scanner, more, &options, named)?,
            known => known,
        };
        let Some(separator) = separator else { return Ok(false) };
        self.scanner.set_separator(separator);
        self.cells.doubts_points = matches!(separator, b';' | b'\t');
        self.read_header(cx)
    }

    /// Goes on in the next part of the text, after this many rows.
    fn resume(&mut self, cx: &mut Context, Source { text, more }: Source<'text>, row: u64) -> CsvResult<bool> {
        self.scanner.start(self.header, false, 0);
        self.scanner.padded = self.has_header(cx);
        self.read_header(cx)?;
        self.scanner.start(text, more, row);
        Ok(true)
    }

    /// Says whether the header, if the rows need one, is there.
    fn read_header(&mut self, cx: &mut Context) -> CsvResult<bool> {
        let shape = cx.shape(self.shape);
        let fields = variants(shape).first().map_or(&[][..], |record| &record.fields);
        if !self.has_header(cx) {
            return Ok(self.columns.in_order(cx, fields).map(|()| true)?);
        }
        if !self.scanner.next_row(cx)? {
            return Ok(false);
        }
        self.header = self.scanner.row_text();
        self.columns.read_names(cx, &mut self.scanner, &self.cells.options)?;
        let planned = match *shape {
            Shape::Map { key, .. } => self.columns.as_keys(cx, key),
            _ => self.columns.by_name(cx, fields),
        };
        planned.map(|()| true).map_err(|fault| fault.at(self.scanner.row, None))
    }

    fn read_rows(&mut self, cx: &mut Context, rows: &mut u64) -> CsvResult<()> {
        let (memory, shape) = (cx.memory(), cx.shape(self.shape));
        let storage = memory.storage(*rows);
        while self.scanner.next_row(cx)? {
            cx.charge(8)?;
            let width = self.scanner.width(memory);
            let row = match *shape {
                Shape::List { item, storage } => self.list(cx, item, storage, width)?,
                _ if width != self.columns.width => return Err(self.ragged(width)),
                Shape::Map { value, value_storage, .. } => self.map(cx, value, value_storage)?,
                _ => self.record(cx, &variants(shape)[0])?,
            };
            *rows = cx.push(*rows, storage, row)?;
        }
        Ok(())
    }

    #[cold]
    fn ragged(&self, width: u32) -> Fault {
        let (expected, plural) = (self.columns.width, if width == 1 { "" } else { "s" });
        let whole = if self.columns.has_header() { "header" } else { "record" };
        let hint = match self.scanner.separator {
            _ if width < expected => "",
            b',' => "; a cell that holds a comma needs quotes, and a decimal comma the option `decimal_mark` too",
            _ => "; a cell that holds the separator needs quotes",
        };
        let problem = format!("it has {width} cell{plural}, but the {whole} has {expected}{hint}");
        Fault::Bad(problem).at(self.scanner.row, None)
    }

    /// The value of a cell. If it has none, `unfinished` is called to drop the row so far.
    #[inline(always)]
    fn cell(
        &mut self,
        cx: &mut Context,
        shape: ShapeId,
        column: u32,
        unfinished: impl FnOnce(&Context),
    ) -> CsvResult<u64> {
        let memory = cx.memory();
        let (mut text, quoted) = self.scanner.cell(memory, column);
        if self.scanner.padded && !quoted && self.columns.is_padded(memory, column) {
            text = text.trim();
        }
        self.cells.read(cx, shape, text).map_err(|fault| {
            if let Fault::Bad(_) = fault {
                unfinished(cx);
            }
            self.columns.locate(memory, fault, self.scanner.row, column)
        })
    }

    #[inline(always)]
    fn record(&mut self, cx: &mut Context, record: &VariantShape) -> CsvResult<u64> {
        let (shape, mut row) = (self.shape, begin_data(cx, record, 0)?);
        for (index, field) in record.fields.iter().enumerate() {
            let value = match self.columns.column_of(cx.memory(), index) {
                Some(column) => self.cell(cx, field.shape, column, |cx| discard(cx, shape, row))?,
                None => cx.charge(1).and_then(|()| new_option(cx, field.shape, None))?,
            };
            row = with_field(cx, row, (record, 0), index, value)?;
        }
        Ok(row)
    }

    /// The first `count` cells.
    fn list(&mut self, cx: &mut Context, item: ShapeId, storage: Storage, count: u32) -> CsvResult<u64> {
        let mut list = cx.new_list(storage, count.into())?;
        for column in 0..count {
            let value = self.cell(cx, item, column, |cx| cx.memory().destroy_if_last(list))?;
            list = cx.push(list, storage, value)?;
        }
        Ok(list)
    }

    /// All rows share one list of keys.
    fn map(&mut self, cx: &mut Context, value: ShapeId, storage: Storage) -> CsvResult<u64> {
        let memory = cx.memory();
        let keys = Map::at(memory, self.columns.plan);
        let is_used = |&column: &u32| !self.scanner.cell(memory, column).0.trim_ascii().is_empty();
        if let Some(column) = (keys.len()..self.columns.width).find(is_used) {
            let fault = Fault::Bad("the cell has text, but the header gives its column no name".into());
            return Err(self.columns.locate(memory, fault, self.scanner.row, column));
        }
        let values = self.list(cx, value, storage, keys.len())?;
        Ok(keys.with_values(cx, values)?.slot)
    }
}
