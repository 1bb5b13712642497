//! Tree shaking: finds the functions and the data of the runtime that a program can reach.
//!
//! The runtime is linked with `--emit-relocs`, so each call and each address in it names its symbol. The search starts
//! at the exports that a module needs and follows those names. Alone, that would reach nearly everything, so it stops in
//! two kinds of place, which `guest/wasi` exports under stable names:
//!
//! - a *cut point* is a function that only some programs call. If this one does not, its body becomes a trap;
//! - the *table of built-ins* has a row for each built-in, and only the rows that the program uses are followed.
//!
//! For `fn main(): () = println("hi")` it follows one row, and cuts at `deliver_result`, `serve_extern` and the rest. So
//! no code for JSON, maps or floats is reached, and no table of Unicode.
//!
//! A panic of the runtime is a bare trap, so what would describe one is left out too: the functions of `core` that
//! prepare its message, and the places in Rust source that they are given.

use std::{mem, ops::Range};

use anyhow::{Context, Result};
use ephapax_translator::HELPERS;
use wasmparser::{DefinedDataSymbol, RelocationEntry, RelocationType, SymbolInfo};

use super::parse::ParsedModule;

/// What the runtime exports besides the helpers.
pub const RUN: &str = "run";
pub const REPLY: &str = "reply";
pub const RUNS_UNDER_NODE: &str = "runs_under_node";
/// These give the address of an item of `ephapax-runtime`, which exports nothing itself.
const BUILTIN_TABLE: &str = "address_of_builtin_table";
const UNICODE_WIDTH: &str = "address_of_unicode_width";
const CHANGE_LIST: &str = "address_of_change_list";

/// The size of a function's address in data.
const POINTER: usize = 4;

/// Parts of the mangled names of the functions of `core` that only panic.
const PANICS: [&str; 3] = ["4core9panicking", "4core3str16slice_error_fail", "4core5slice5index16slice_index_fail"];

/// What one program uses of the runtime.
pub struct RuntimeUse {
    /// Whether each built-in is used.
    pub builtins: Vec<bool>,
    /// Whether a trace may quote text whose width must be looked up.
    pub unicode: bool,
    /// Whether an instruction sets or pushes an item.
    pub changes_lists: bool,
    /// The cut points that it never makes the runtime call.
    pub unused: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reachability {
    Unreferenced,
    /// Something refers to it but never calls it, so a body that only traps will do.
    NeverCalled,
    Reachable,
}

pub struct LiveParts {
    pub functions: Vec<Reachability>,
    /// For each data segment, the ranges of it that are reached.
    pub data: Vec<Vec<Range<usize>>>,
}

pub fn live_parts(runtime: &ParsedModule, used: &RuntimeUse) -> Result<LiveParts> {
    let mut live = LiveParts {
        functions: vec![Reachability::Unreferenced; runtime.imports.len() + runtime.bodies.len()],
        data: vec![Vec::new(); runtime.segments.len()],
    };
    let table = addressed_by(runtime, BUILTIN_TABLE)?;
    let mut cuts = used.unused.iter().map(|name| runtime.export(name)).collect::<Result<Vec<_>>>()?;
    for (address, needed) in [(UNICODE_WIDTH, used.unicode), (CHANGE_LIST, used.changes_lists)] {
        if !needed && let SymbolInfo::Func { index, .. } = runtime.symbols[addressed_by(runtime, address)? as usize] {
            cuts.push(index);
        }
    }

    cuts.extend(runtime.symbols.iter().filter_map(|symbol| match *symbol {
        SymbolInfo::Func { index, name: Some(name), .. } if PANICS.iter().any(|part| name.contains(part)) => {
            Some(index)
        }
        _ => None,
    }));

    let roots = HELPERS.iter().chain(&[RUN, REPLY, RUNS_UNDER_NODE]);
    let mut functions = roots.map(|name| runtime.export(name)).collect::<Result<Vec<_>>>()?;
    let (mut symbols, mut seen) = (Vec::new(), vec![false; runtime.symbols.len()]);
    loop {
        while let Some(function) = functions.pop() {
            let reachability = &mut live.functions[function as usize];
            if cuts.contains(&function) {
                *reachability = Reachability::NeverCalled;
            } else if mem::replace(reachability, Reachability::Reachable) == Reachability::Unreferenced {
                symbols.extend(references(runtime, body_range(runtime, function)).map(|(_, entry)| entry.index));
            }
        }
        let Some(symbol) = symbols.pop() else { return Ok(live) };
        match runtime.symbols[symbol as usize] {
            _ if mem::replace(&mut seen[symbol as usize], true) => {}
            SymbolInfo::Func { index, .. } => functions.push(index),
            // Data that starts as zeros, and addresses that the linker made up, are in no segment.
            SymbolInfo::Data { symbol: Some(DefinedDataSymbol { index, offset, size }), .. }
                if let Some(segment) = runtime.segments.get(index as usize) =>
            {
                let range = offset as usize..(offset + size) as usize;
                let pointers = references(runtime, segment.position + range.start..segment.position + range.end);
                let (pointers, kept): (Vec<_>, _) = (pointers.collect(), &mut live.data[index as usize]);
                if symbol == table {
                    for (row, entry) in pointers.into_iter().filter(|(row, _)| used.builtins[row / POINTER]) {
                        symbols.push(entry.index);
                        kept.push(range.start + row..range.start + row + POINTER);
                    }
                } else if !matches!(pointers[..], [(_, file)] if is_rust_file_name(runtime, file.index)) {
                    symbols.extend(pointers.into_iter().map(|(_, entry)| entry.index));
                    kept.extend((!range.is_empty()).then_some(range));
                }
            }
            _ => {}
        }
    }
}

/// Whether a symbol is the name of a file, as a `core::panic::Location` points to one.
fn is_rust_file_name(runtime: &ParsedModule, symbol: u32) -> bool {
    let SymbolInfo::Data { symbol: Some(data), .. } = runtime.symbols[symbol as usize] else { return false };
    let (segment, range) =
        (runtime.segments.get(data.index as usize), data.offset as usize..(data.offset + data.size) as usize);
    segment.and_then(|segment| segment.bytes.get(range)).is_some_and(|bytes| bytes.ends_with(b".rs\0"))
}

/// The symbol whose address an exported function gives.
fn addressed_by(runtime: &ParsedModule, export: &str) -> Result<u32> {
    let mut entries = references(runtime, body_range(runtime, runtime.export(export)?)).map(|(_, entry)| entry);
    let address = entries.find(|it| matches!(it.ty, RelocationType::MemoryAddrSleb | RelocationType::TableIndexSleb));
    address.map(|entry| entry.index).with_context(|| format!("`{export}` gives no address"))
}

/// Where a function's body is in the file. An import has none.
fn body_range(runtime: &ParsedModule, function: u32) -> Range<usize> {
    (function as usize).checked_sub(runtime.imports.len()).map_or(0..0, |index| runtime.bodies[index].range())
}

/// The references to symbols from a range of the file, each with its offset in the range.
fn references<'a>(
    runtime: &'a ParsedModule,
    range: Range<usize>,
) -> impl Iterator<Item = (usize, &'a RelocationEntry)> {
    let first = runtime.relocations.partition_point(|&(position, _)| position < range.start);
    let inside = runtime.relocations[first..].iter().take_while(move |&&(position, _)| position < range.end);
    let to_symbols = inside.filter(|(_, entry)| entry.ty != RelocationType::TypeIndexLeb);
    to_symbols.map(move |(position, entry)| (position - range.start, entry))
}
