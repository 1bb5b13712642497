//! Matching the names of a header with the fields of a record, or making them the keys of a map.

use alloc::{format, string::ToString};

use super::{CsvResult, Fault, cell::unguarded, options::Options, scanner::Scanner};
use crate::{
    bytecode::{FieldShape, Shape, ShapeId, Style, value::Storage},
    execution::{Context, Fallible, VACANT},
    heap::Memory,
    values::{
        json::{excerpt, listing},
        map::Map,
    },
};

/// The index of the one of `names` that `given` stands for. It is the same name, or else the same in another letter
/// case, or else the same but for spaces, `_` and `-` too.
pub(super) fn best_match<'a>(
    cx: &mut Context,
    names: impl Iterator<Item = &'a str> + Clone,
    given: &str,
) -> Fallible<Option<usize>> {
    fn folded(name: &str, loosely: bool) -> impl Iterator<Item = char> {
        let counts = move |&letter: &char| !(loosely && (letter.is_whitespace() || letter == '_' || letter == '-'));
        name.chars().filter(counts).flat_map(char::to_lowercase)
    }
    for loosely in [None, Some(false), Some(true)] {
        for (index, name) in names.clone().enumerate() {
            let length = (name.len() + given.len()) as u32;
            cx.charge(if loosely.is_some() { 2 + length } else { 1 + length / 32 })?;
            if loosely.map_or(name == given, |loosely| folded(name, loosely).eq(folded(given, loosely))) {
                return Ok(Some(index));
            }
        }
    }
    Ok(None)
}

/// The field that a cell of the header names.
pub(super) fn field_named(cx: &mut Context, fields: &[FieldShape], cell: &str) -> Fallible<Option<usize>> {
    best_match(cx, fields.iter().map(FieldShape::json_name), unguarded(cell.trim()))
}

/// What the header says of the rows under it.
pub(super) struct Columns {
    /// How many cells a row has.
    pub(super) width: u32,
    /// A list of the header's names. It is empty if there is no header.
    names: u64,
    /// A list that says for each column whether its name has spaces round it, so that its cells may have too.
    padded: u64,
    /// For a record, a list of the column of each field, or -1. For a map, a map that has the keys.
    pub(super) plan: u64,
}

impl Columns {
    pub(super) fn none() -> Self {
        Columns { width: 0, names: VACANT, padded: VACANT, plan: VACANT }
    }

    pub(super) fn release(self, memory: Memory) {
        [self.names, self.padded, self.plan].into_iter().for_each(|list| memory.destroy_if_last(list));
    }

    #[inline(always)]
    pub(super) fn is_padded(&self, memory: Memory, column: u32) -> bool {
        self.padded != VACANT && memory.flat_item(self.padded, Storage::Byte, column) != 0
    }

    pub(super) fn has_header(&self) -> bool {
        self.names != VACANT
    }

    fn name(&self, memory: Memory, column: u32) -> u64 {
        memory.flat_item(self.names, Storage::Counted, column)
    }

    /// Names the place of a fault in a cell.
    #[cold]
    pub(super) fn locate(&self, memory: Memory, fault: Fault, row: u64, column: u32) -> Fault {
        let name = self.has_header().then(|| excerpt(memory.str(&self.name(memory, column))));
        let name = name.filter(|name| !name.is_empty()).map(|name| format!("`{name}`"));
        fault.at(row, Some(&name.unwrap_or_else(|| (column + 1).to_string())))
    }

    /// Takes the names from the row that was read last.
    pub(super) fn read_names(&mut self, cx: &mut Context, scanner: &mut Scanner, options: &Options) -> Fallible<()> {
        let memory = cx.memory();
        self.width = scanner.width(memory);
        self.names = cx.new_list(Storage::Counted, self.width.into())?;
        self.padded = cx.new_list(Storage::Byte, self.width.into())?;
        let mut any_padded = false;
        for column in 0..self.width {
            let (cell, quoted) = scanner.cell(memory, column);
            cx.charge(8 + cell.len() as u32)?;
            let name = cell.trim();
            let is_padded = !quoted && name.len() < cell.len();
            let name = cx.new_string(if options.guard_formulas { unguarded(name) } else { name })?;
            self.names = cx.push(self.names, Storage::Counted, name)?;
            self.padded = cx.push(self.padded, Storage::Byte, is_padded.into())?;
            any_padded |= is_padded || quoted && scanner.follows_space(memory, column);
        }
        scanner.padded = any_padded;
        Ok(())
    }

    /// Gives each field of a record the column at its own place.
    pub(super) fn in_order(&mut self, cx: &mut Context, fields: &[FieldShape]) -> Fallible<()> {
        self.width = fields.len() as u32;
        cx.charge(self.width)?;
        self.plan = cx.new_list(Storage::Half, self.width.into())?;
        for column in 0..self.width {
            self.plan = cx.push(self.plan, Storage::Half, column.into())?;
        }
        Ok(())
    }

    /// Gives each field of a record the column that has its name.
    pub(super) fn by_name(&mut self, cx: &mut Context, fields: &[FieldShape]) -> CsvResult<()> {
        let memory = cx.memory();
        self.plan = cx.repeat_item(Storage::Half, u64::MAX, fields.len() as u32)?;
        let mut any_named = false;
        for column in 0..self.width {
            let name = self.name(memory, column);
            let Some(field) = field_named(cx, fields, memory.str(&name))? else { continue };
            if let Some(first) = self.column_of(memory, field) {
                return Err(twice(first, column, memory.str(&name)));
            }
            memory.set_item(self.plan, Storage::Half, field as u32, column.into());
            any_named = true;
        }
        cx.charge(fields.len() as u32)?;
        let is_optional =
            |field: &FieldShape| matches!(cx.shape(field.shape), Shape::Data { style: Style::Option, .. });
        let mut absent = fields.iter().enumerate().filter(|&(index, _)| self.column_of(memory, index).is_none());
        // A header that names no field at all is not the header, even if all fields are optional.
        let Some((_, field)) = absent.find(|(_, field)| !any_named || !is_optional(field)) else { return Ok(()) };
        let names = listing((0..self.width).map(|column| excerpt(memory.str(&self.name(memory, column)))));
        let hint = if any_named {
            ""
        } else {
            "; if this row is not the header, set the option `skip_rows`, `header` or `separator`"
        };
        Err(Fault::Bad(format!("the column `{}` is missing: the header has {names}{hint}", excerpt(field.json_name()))))
    }

    #[inline(always)]
    pub(super) fn column_of(&self, memory: Memory, field: usize) -> Option<u32> {
        u32::try_from(memory.flat_item(self.plan, Storage::Half, field as u32)).ok()
    }

    /// Makes the names the keys of a map. Spreadsheets save unused columns at the right, which get none.
    pub(super) fn as_keys(&mut self, cx: &mut Context, key: ShapeId) -> CsvResult<()> {
        let memory = cx.memory();
        let last = (0..self.width).rfind(|&column| !memory.str(&self.name(memory, column)).is_empty());
        self.plan = Map::new(cx, Storage::Counted, Storage::Byte, self.width)?.slot;
        for column in 0..last.map_or(0, |last| last + 1) {
            let (keys, name) = (Map::at(memory, self.plan), self.name(memory, column));
            if let (_, Some(first)) = keys.find(cx, key, name)? {
                return Err(twice(first, column, memory.str(&name)));
            }
            self.plan = keys.insert(cx, key, name, 0)?.slot;
        }
        Ok(())
    }
}

fn twice(first: u32, second: u32, name: &str) -> Fault {
    Fault::Bad(format!("columns {} and {} are both named `{}`", first + 1, second + 1, excerpt(name)))
}
