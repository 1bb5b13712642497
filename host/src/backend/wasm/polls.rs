//! Puts the polls of the second wall into a module. The build script includes this file too.
//!
//! Code can run for long only by looping or by calling. So each loop, and each function that calls, starts with a
//! *poll*: a store of 1 to a one-page memory, which is added here and which the module's own code cannot name.
//!
//! ```text
//! (loop $forever                 (loop $forever
//!   (br $forever))        →        (i32.store $poll (i32.const 0) (i32.const 1))
//!                                  (br $forever))
//! ```
//!
//! To stop the module, the host makes that page read-only, and the next poll traps. A poll is one machine instruction,
//! with no branch. Wasmtime's epochs do the same job with a call on a cold path, around which Cranelift keeps a loop's
//! values in memory. A load would not do, since Cranelift removes one that repeats an earlier one.

use wasm_encoder::{CodeSection, Encode, EntityType, ExportKind, InstructionSink, MemArg, MemoryType, RawSection};
use wasmparser::{BinaryReader, FunctionBody, Operator, Parser, Payload, Validator};
use wasmtime::{Result, ensure};

use super::config::UNTRUSTED_FEATURES;

/// The name under which a module that has a memory exports the poll page. One that imports its memory imports this
/// last of all.
pub const POLL_PAGE: &str = "poll_page";

const PAGE: MemoryType =
    MemoryType { minimum: 1, maximum: Some(1), memory64: false, shared: false, page_size_log2: None };
const PAGE_INDEX: u32 = 1;

/// Validates a module with one memory, and gives it back with polls.
pub fn add_polls(wasm: &[u8]) -> Result<Vec<u8>> {
    let types = Validator::new_with_features(UNTRUSTED_FEATURES).validate_all(wasm)?;
    ensure!(types.as_ref().memory_count() == 1, "it has no memory");
    let payloads = Parser::new(0).parse_all(wasm).collect::<Result<Vec<_>, _>>()?;
    let defines_memory = payloads.iter().any(|it| matches!(it, Payload::MemorySection(it) if it.count() > 0));

    let mut module = wasm_encoder::Module::new();
    for payload in &payloads {
        let Some((id, range)) = payload.as_section() else { continue };
        let mut entry = Vec::new();
        match payload {
            Payload::MemorySection(_) if defines_memory => PAGE.encode(&mut entry),
            Payload::ExportSection(_) if defines_memory => {
                POLL_PAGE.encode(&mut entry);
                ExportKind::Memory.encode(&mut entry);
                PAGE_INDEX.encode(&mut entry);
            }
            Payload::ImportSection(_) if !defines_memory => {
                "ephapax".encode(&mut entry);
                POLL_PAGE.encode(&mut entry);
                EntityType::Memory(PAGE).encode(&mut entry);
            }
            Payload::CodeSectionStart { .. } => {
                module.section(&code_with_polls(wasm, &payloads)?);
                continue;
            }
            _ => {}
        }
        module.section(&RawSection { id, data: &append(&wasm[range], &entry)? });
    }
    Ok(module.finish())
}

/// A section with one more entry, unless that is empty.
fn append(section: &[u8], entry: &[u8]) -> Result<Vec<u8>> {
    if entry.is_empty() {
        return Ok(section.to_vec());
    }
    let (mut reader, mut count) = (BinaryReader::new(section, 0), Vec::new());
    (reader.read_var_u32()? + 1).encode(&mut count);
    Ok([&count, &section[reader.current_position()..], entry].concat())
}

fn code_with_polls(wasm: &[u8], payloads: &[Payload]) -> Result<CodeSection> {
    let mut poll = Vec::new();
    let first_word = MemArg { offset: 0, align: 2, memory_index: PAGE_INDEX };
    InstructionSink::new(&mut poll).i32_const(0).i32_const(1).i32_store(first_word);
    let mut code = CodeSection::new();
    for payload in payloads {
        if let Payload::CodeSectionEntry(body) = payload {
            let pieces: Vec<_> = cuts(body)?.windows(2).map(|cut| &wasm[cut[0]..cut[1]]).collect();
            code.raw(&pieces.join(&poll[..]));
        }
    }
    Ok(code)
}

/// The offsets of a function's start, of each place for a poll, and of its end.
fn cuts(body: &FunctionBody) -> Result<Vec<usize>> {
    let mut operators = body.get_operators_reader()?;
    let (mut cuts, entry, mut calls) = (vec![body.range().start], operators.original_position(), false);
    while !operators.eof() {
        match operators.read()? {
            Operator::Loop { .. } => cuts.push(operators.original_position()),
            Operator::Call { .. }
            | Operator::CallIndirect { .. }
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. } => calls = true,
            _ => {}
        }
    }
    if calls {
        cuts.insert(1, entry);
    }
    cuts.push(body.range().end);
    Ok(cuts)
}
