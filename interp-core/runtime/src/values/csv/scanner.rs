//! Cutting text into rows and cells.
//!
//! A cell without quotes is found sixteen bytes at a time, and is never copied. A quoted one goes through `csv_core`, whose
//! automaton is built only if the text has one. `csv_core` accepts anything, so a count finds what it let pass: a sound
//! cell loses its two outer quotes and half of the others.
//!
//! ```text
//! text          csv_core gives    quotes    lost
//! "a ""b"""     a "b"             6         4       sound: 2 + 4 / 2
//! "a "b""       a b""             4         2       a quote is not doubled
//! ```

use alloc::{boxed::Box, string::ToString};
use core::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::{CsvResult, Fault};
use crate::{
    bytecode::value::Storage,
    execution::{Context, Fallible, TextRef},
    heap::Memory,
};

/// Where the text of a cell is, in one slot: 31 bits each for its start and its end, and two flags.
#[derive(Clone, Copy)]
struct Cell(u64);

impl Cell {
    const QUOTED: u64 = 1 << 31;
    /// It had doubled quotes, so it is in [`Scanner::unescaped`] and not in the text.
    const UNESCAPED: u64 = 1 << 63;

    #[inline(always)]
    fn new(start: usize, end: usize, flags: u64) -> Self {
        Cell(start as u64 | (end as u64) << 32 | flags)
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        (self.0 as u32 & u32::MAX >> 1) as usize..((self.0 >> 32) as u32 & u32::MAX >> 1) as usize
    }
}

pub(super) struct Scanner<'text> {
    text: &'text str,
    at: usize,
    /// Whether more text will follow, so that the last row may be cut short.
    more: bool,
    pub(super) separator: u8,
    /// Whether spaces may come before an opening quote.
    pub(super) padded: bool,
    /// The number of the row that was read last, as a spreadsheet shows it.
    pub(super) row: u64,
    /// Where that row starts.
    row_start: usize,
    /// A list of its [`Cell`]s.
    cells: u64,
    /// A list of bytes.
    unescaped: u64,
    automaton: Option<Box<Reader>>,
}

/// The fuel for building `csv_core`'s automaton.
const AUTOMATON: u32 = 3000;

impl<'text> Scanner<'text> {
    pub(super) fn new(cx: &mut Context, separator: u8) -> Fallible<Self> {
        let (cells, unescaped) = (cx.new_list(Storage::Whole, 14)?, cx.new_list(Storage::Byte, 48)?);
        let (text, automaton) = ("", None);
        Ok(Scanner {
            text,
            at: 0,
            more: false,
            separator,
            padded: false,
            row: 0,
            row_start: 0,
            cells,
            unescaped,
            automaton,
        })
    }

    pub(super) fn release(self, memory: Memory) {
        memory.drop(self.cells);
        memory.drop(self.unescaped);
    }

    /// Goes to the start of a text, after this many rows.
    pub(super) fn start(&mut self, text: &'text str, more: bool, rows_before: u64) {
        (self.text, self.at, self.more, self.row) = (text, 0, more, rows_before);
    }

    pub(super) fn set_separator(&mut self, separator: u8) {
        if core::mem::replace(&mut self.separator, separator) != separator {
            self.automaton = None;
        }
    }

    /// What has not been read.
    pub(super) fn rest(&self) -> &'text str {
        &self.text[self.at..]
    }

    /// The row that was read last, as it stands in the text.
    pub(super) fn row_text(&self) -> &'text str {
        &self.text[self.row_start..self.at]
    }

    #[inline(always)]
    pub(super) fn width(&self, memory: Memory) -> u32 {
        memory.flat_length(self.cells)
    }

    /// The text of a cell of the row that was read last, and whether it was in quotes.
    #[inline(always)]
    pub(super) fn cell<'a, 'heap: 'a>(&'a self, memory: Memory<'heap>, column: u32) -> (&'a str, bool) {
        let cell = Cell(memory.flat_item(self.cells, Storage::Whole, column));
        let source = if cell.0 & Cell::UNESCAPED == 0 { self.text } else { memory.str(&self.unescaped) };
        (source.get(cell.range()).unwrap_or_default(), cell.0 & Cell::QUOTED != 0)
    }

    /// Whether a space comes before the opening quote of a cell.
    pub(super) fn follows_space(&self, memory: Memory, column: u32) -> bool {
        let cell = Cell(memory.flat_item(self.cells, Storage::Whole, column));
        cell.0 & Cell::UNESCAPED == 0 && self.text[..cell.range().start].ends_with(" \"")
    }

    /// Reads the next row that is not blank, and says whether there was a whole one.
    #[inline(always)]
    pub(super) fn next_row(&mut self, cx: &mut Context) -> CsvResult<bool> {
        while self.any_row(cx)? {
            if !self.is_blank(cx.memory()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A spreadsheet saves an empty row as `,,` or as `"","",""`. One pair of quotes alone marks a row of empty values.
    #[inline(always)]
    fn is_blank(&self, memory: Memory) -> bool {
        let mut quoted = 0;
        let is_empty = |column| {
            let (text, in_quotes) = self.cell(memory, column);
            quoted += u32::from(in_quotes);
            text.is_empty() || !in_quotes && text.trim_ascii_start().is_empty()
        };
        (0..self.width(memory)).all(is_empty) && quoted != 1
    }

    /// As [`next_row`](Self::next_row), blank or not.
    #[inline(never)]
    pub(super) fn any_row(&mut self, cx: &mut Context) -> CsvResult<bool> {
        let (memory, bytes, separator) = (cx.memory(), self.text.as_bytes(), self.separator);
        let (text, mut at) = (TextRef::new(self.text), self.at);
        if at == bytes.len() {
            return Ok(false);
        }
        memory.set_length(self.cells, 0);
        memory.set_length(self.unescaped, 0);
        loop {
            let start = at;
            let cell = if let Some(quote) = self.opening_quote(cx, start)? {
                let Some((cell, end)) = self.quoted(cx, quote)? else { return Ok(false) };
                at = end;
                cell
            } else {
                loop {
                    cx.charge(4)?;
                    let lanes = text.lanes(at);
                    let length =
                        (lanes.equal(separator) | lanes.equal(b'\n') | lanes.equal(b'\r') | 1 << 16).trailing_zeros();
                    at += length as usize;
                    if length < 16 || at >= bytes.len() {
                        break;
                    }
                }
                at = at.min(bytes.len());
                Cell::new(start, at, 0)
            };
            self.cells = cx.push(self.cells, Storage::Whole, cell.0)?;
            if bytes.get(at) != Some(&separator) {
                break;
            }
            at += 1;
        }
        let line_break = match bytes[at..] {
            [] | [b'\r'] if self.more => return Ok(false),
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        (self.row_start, self.at, self.row) = (self.at, at + line_break, self.row + 1);
        Ok(true)
    }

    #[inline(always)]
    fn opening_quote(&self, cx: &mut Context, mut at: usize) -> Fallible<Option<usize>> {
        let bytes = self.text.as_bytes();
        while self.padded && bytes.get(at) == Some(&b' ') && self.separator != b' ' {
            cx.charge(1)?;
            at += 1;
        }
        Ok((bytes.get(at) == Some(&b'"')).then_some(at))
    }

    /// Reads the cell that opens at `start`, and gives where it ends, unless that is in text that is still to come.
    #[inline(never)]
    fn quoted(&mut self, cx: &mut Context, start: usize) -> CsvResult<Option<(Cell, usize)>> {
        let (memory, bytes) = (cx.memory(), self.text.as_bytes());
        let copy_start = memory.flat_length(self.unescaped);
        let Some(end) = self.unescape(cx, start)? else {
            return if self.more { Ok(None) } else { Err(self.fault(memory, "a quote is never closed")) };
        };
        // Spaces may follow the closing quote.
        let raw = bytes[start..end].trim_ascii_end();
        let copy_end = memory.flat_length(self.unescaped) as usize - (end - start - raw.len());
        let (quotes, lost) =
            (raw.iter().filter(|&&byte| byte == b'"').count(), raw.len() - (copy_end - copy_start as usize));
        if !raw.ends_with(b"\"") || 2 * lost != quotes + 2 {
            let problem =
                "text follows a closing quote: either a quote is missing, or one inside the cell is not doubled";
            return Err(self.fault(memory, problem));
        }
        if quotes > 2 {
            return Ok(Some((Cell::new(copy_start as usize, copy_end, Cell::QUOTED | Cell::UNESCAPED), end)));
        }
        memory.set_length(self.unescaped, copy_start);
        Ok(Some((Cell::new(start + 1, start + raw.len() - 1, Cell::QUOTED), end)))
    }

    /// Adds the text of a quoted cell to `unescaped`. Only quotes are left out, so that stays UTF-8.
    fn unescape(&mut self, cx: &mut Context, mut at: usize) -> Fallible<Option<usize>> {
        let (memory, bytes) = (cx.memory(), self.text.as_bytes());
        if self.automaton.is_none() {
            cx.charge(AUTOMATON)?;
        }
        let automaton =
            self.automaton.get_or_insert_with(|| ReaderBuilder::new().delimiter(self.separator).build().into());
        automaton.reset();
        let mut output = [0; 64];
        loop {
            // At the end, a line break ends the cell unless a quote is open.
            let input = if at < bytes.len() {
                &bytes[at..]
            } else if self.more {
                return Ok(None);
            } else {
                b"\n"
            };
            let (result, read, written) = automaton.read_field(input, &mut output);
            cx.charge(8 + read as u32 / 2)?;
            self.unescaped = cx.reserve(self.unescaped, written as u32)?;
            let length = memory.flat_length(self.unescaped);
            memory.write(memory.item_offset(self.unescaped, Storage::Byte, length), &output[..written]);
            memory.set_length(self.unescaped, length + written as u32);
            match result {
                ReadFieldResult::Field { .. } => return Ok(Some(at + read - 1)),
                _ if at == bytes.len() => return Ok(None),
                _ => at += read,
            }
        }
    }

    /// An error in the cell that is being read.
    #[cold]
    fn fault(&self, memory: Memory, problem: &str) -> Fault {
        Fault::Bad(problem.into()).at(self.row + 1, Some(&(self.width(memory) + 1).to_string()))
    }
}
