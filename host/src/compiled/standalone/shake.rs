//! Finds the functions and the data of the runtime that a program can reach, by the linker's relocations.

use std::ops::Range;

use anyhow::Result;
use ephapax_translator::HELPERS;
use wasmparser::{RelocationEntry, RelocationType, SymbolInfo};

use super::parse::Parsed;

/// What the runtime exports besides the helpers.
pub const RUN: &str = "run";
pub const REPLY: &str = "reply";

/// Parts of the names of the functions that report a panic, which has nowhere to print and ends in a trap anyway.
const PANICS: [&str; 3] = ["9panicking", "slice_error_fail", "slice_index_fail"];
const WIDTHS: &str = "unicode_width";

pub struct Needs {
    /// Whether each built-in is used.
    pub builtins: Vec<bool>,
    /// Whether a trace may quote text whose width must be looked up.
    pub unicode: bool,
    /// Exported functions of the runtime that this program never makes it call.
    pub unused: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Dropped,
    /// Something refers to it but never calls it, so its body only traps.
    Hollow,
    Kept,
}

pub struct Live {
    pub functions: Vec<Fate>,
    /// For each data segment, the ranges of it that are reached.
    pub data: Vec<Vec<Range<usize>>>,
}

pub fn live_parts(runtime: &Parsed, needs: &Needs) -> Result<Live> {
    let mut live = Live {
        functions: vec![Fate::Dropped; runtime.imports.len() + runtime.bodies.len()],
        data: vec![Vec::new(); runtime.segments.len()],
    };
    let mut hollow = needs.unused.iter().map(|name| runtime.export(name)).collect::<Result<Vec<_>>>()?;
    let is_needless =
        |name: &str| PANICS.iter().any(|part| name.contains(part)) || !needs.unicode && name.contains(WIDTHS);
    hollow.extend(runtime.symbols.iter().filter_map(|symbol| match *symbol {
        SymbolInfo::Func { index, name: Some(name), .. } if is_needless(name) => Some(index),
        _ => None,
    }));

    let mut functions =
        HELPERS.iter().chain(&[RUN, REPLY]).map(|name| runtime.export(name)).collect::<Result<Vec<_>>>()?;
    let (mut symbols, mut seen) = (Vec::new(), vec![false; runtime.symbols.len()]);
    loop {
        while let Some(function) = functions.pop() {
            let fate = if hollow.contains(&function) { Fate::Hollow } else { Fate::Kept };
            if std::mem::replace(&mut live.functions[function as usize], fate) == Fate::Dropped && fate == Fate::Kept {
                symbols.extend(references(runtime, body_range(runtime, function)).map(|entry| entry.index));
            }
        }
        let Some(symbol) = symbols.pop() else { return Ok(live) };
        match runtime.symbols[symbol as usize] {
            _ if std::mem::replace(&mut seen[symbol as usize], true) => {}
            SymbolInfo::Func { index, .. } => functions.push(index),
            // Data that starts as zeros, and addresses that the linker made up, are in no segment.
            SymbolInfo::Data { symbol: Some(data), .. }
                if let Some(segment) = runtime.segments.get(data.index as usize) =>
            {
                let range = data.offset as usize..(data.offset + data.size) as usize;
                let found = || references(runtime, segment.position + range.start..segment.position + range.end);
                let pointers: Vec<_> = found().filter(|entry| entry.ty == RelocationType::TableIndexI32).collect();
                // The array of built-ins has no name here, but nothing else holds so many functions.
                if pointers.len() == needs.builtins.len() {
                    symbols.extend(
                        pointers.iter().zip(&needs.builtins).filter(|(_, used)| **used).map(|(row, _)| row.index),
                    );
                } else {
                    symbols.extend(found().map(|entry| entry.index));
                }
                live.data[data.index as usize].extend((!range.is_empty()).then_some(range));
            }
            _ => {}
        }
    }
}

/// Where a function's body is in the file. An import has none.
fn body_range(runtime: &Parsed, function: u32) -> Range<usize> {
    (function as usize).checked_sub(runtime.imports.len()).map_or(0..0, |index| runtime.bodies[index].range())
}

/// The references to symbols from a range of the file.
fn references<'a>(runtime: &'a Parsed, range: Range<usize>) -> impl Iterator<Item = &'a RelocationEntry> {
    let first = runtime.relocations.partition_point(|&(position, _)| position < range.start);
    let inside = runtime.relocations[first..].iter().take_while(move |&&(position, _)| position < range.end);
    inside.map(|(_, entry)| entry).filter(|entry| entry.ty != RelocationType::TypeIndexLeb)
}
