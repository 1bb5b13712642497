//! Joins the live parts of the runtime, a translation and a program's data into one module.
//!
//! Its functions are, in order: WASI's, the externs, the runtime's, the translation's, the dispatcher, `grow`
//! and `_start`. The translation imports the runtime's table, which is the only one.

use std::{convert::Infallible, ops::Range};

use anyhow::{Context, Result};
use ephapax_translator::{ENTER, table};
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, GlobalSection, GlobalType, ImportSection, Instruction, MemorySection, MemoryType, Module,
    TableSection, TypeSection,
    ValType::{self, I32},
    reencode::{Error, Reencode, utils},
};
use wasmparser::Operator;

use super::{
    imports::{ExternImport, dispatcher},
    memory::{MemoryMap, grow},
    parse::ParsedModule,
    shake::{LiveParts, REPLY, RUN, RUNS_UNDER_NODE, Reachability},
};

/// The runtime's one import that is not WASI's.
const CALL_EXTERN: &str = "call_extern";
/// A gap in the data that is shorter than this is cheaper to keep than a second segment.
const SHORT_GAP: usize = 8;

/// Where the items of one module go in the joined one.
struct Renumbering {
    functions: Vec<u32>,
    first_type: u32,
    first_global: u32,
    /// The function that stands in for `memory.grow`.
    grow: u32,
}

impl Reencode for Renumbering {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.functions[index as usize])
    }

    fn type_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_type + index)
    }

    fn global_index(&mut self, index: u32) -> Result<u32, Error> {
        Ok(self.first_global + index)
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Result<Instruction<'a>, Error> {
        match operator {
            Operator::MemoryGrow { .. } => Ok(Instruction::Call(self.grow)),
            other => utils::instruction(self, other),
        }
    }
}

#[derive(Default)]
struct Sections {
    types: TypeSection,
    imports: ImportSection,
    functions: FunctionSection,
    tables: TableSection,
    globals: GlobalSection,
    elements: ElementSection,
    code: CodeSection,
}

pub fn link(
    runtime: &ParsedModule,
    live: &LiveParts,
    translation: &ParsedModule,
    externs: &[ExternImport],
    data: &[u8],
    map: &MemoryMap,
) -> Result<Vec<u8>> {
    let mut sections = Sections::default();
    let is_live = |function: usize| live.functions[function] != Reachability::Unreferenced;
    // What is dropped keeps the number 0. Only rows of the table that are never called still name it.
    let mut old = Renumbering { functions: vec![0; live.functions.len()], first_type: 0, first_global: 0, grow: 0 };
    sections.add_types_and_globals(runtime, &mut old)?;

    let mut call_extern = None;
    for (function, &(import, ty)) in runtime.imports.iter().enumerate() {
        if import.name == CALL_EXTERN {
            call_extern = Some((function, ty));
        } else if is_live(function) {
            old.functions[function] = sections.imports.len();
            sections.imports.import(import.module, import.name, EntityType::Function(ty));
        }
    }
    let first_extern = sections.imports.len();
    for import in externs {
        sections.imports.import(import.module, import.name, EntityType::Function(sections.types.len()));
        sections.types.ty().function(import.param_types(), import.result_type());
    }

    let mut numbers = sections.imports.len()..;
    let kept = (runtime.imports.len()..live.functions.len()).filter(|&function| is_live(function));
    kept.zip(&mut numbers).for_each(|(function, number)| old.functions[function] = number);
    let exported = |name| anyhow::Ok(old.functions[runtime.export(name)? as usize]);
    let (run, reply, runs_under_node) = (exported(RUN)?, exported(REPLY)?, exported(RUNS_UNDER_NODE)?);
    let mut functions =
        translation.imports.iter().map(|(import, _)| exported(import.name)).collect::<Result<Vec<_>>>()?;
    functions.extend(numbers.by_ref().take(translation.bodies.len()));
    old.grow = numbers.start + 1;
    let mut new =
        Renumbering { functions, first_type: sections.types.len(), first_global: sections.globals.len(), ..old };
    sections.add_types_and_globals(translation, &mut new)?;
    let (call_extern, dispatcher_type) = call_extern.context("the runtime calls no externs")?;
    let start = old.grow + 1;
    old.functions[call_extern] = numbers.start;

    sections.add_functions(runtime, &mut old, |function| live.functions[function])?;
    sections.add_functions(translation, &mut new, |_| Reachability::Reachable)?;
    sections.functions.function(dispatcher_type);
    sections.code.function(&dispatcher(externs, first_extern));

    sections.code.function(&grow(sections.globals.len(), runs_under_node));
    sections.add_signature(&[I32], &[I32]);
    let next_page = GlobalType { val_type: I32, mutable: true, shared: false };
    sections.globals.global(next_page, &ConstExpr::i32_const(map.first_allocator_page as i32));

    let address = map.data as i32;
    let mut main = Function::new([]);
    main.instructions().i32_const(0).call(old.grow).drop();
    main.instructions()
        .i32_const(address)
        .i32_const(data.len() as i32)
        .i32_const(map.region as i32)
        .i32_const(map.region_size as i32 / 8)
        .i32_const(runtime.rows.len() as i32)
        .call(run)
        .end();
    sections.add_signature(&[], &[]);
    sections.code.function(&main);
    sections.add_table(runtime, &old, new.functions[translation.export(ENTER)? as usize]);

    let minimum = map.initial_pages;
    let memory = MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None };
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0).export("_start", ExportKind::Func, start);
    exports.export(REPLY, ExportKind::Func, reply);
    let mut module = Module::new();
    module.section(&sections.types).section(&sections.imports).section(&sections.functions).section(&sections.tables);
    module.section(MemorySection::new().memory(memory)).section(&sections.globals).section(&exports);
    module.section(&sections.elements).section(&sections.code);
    module.section(live_data(runtime, live).active(0, &ConstExpr::i32_const(address), data.iter().copied()));
    Ok(module.finish())
}

impl Sections {
    fn add_signature(&mut self, params: &[ValType], results: &[ValType]) {
        self.functions.function(self.types.len());
        self.types.ty().function(params.iter().copied(), results.iter().copied());
    }

    fn add_types_and_globals(&mut self, module: &ParsedModule, numbers: &mut Renumbering) -> Result<()> {
        numbers.parse_type_section(&mut self.types, module.types.clone().context("no types")?)?;
        Ok(numbers.parse_global_section(&mut self.globals, module.globals.clone().context("no globals")?)?)
    }

    fn add_functions(
        &mut self,
        module: &ParsedModule,
        numbers: &mut Renumbering,
        reachability: impl Fn(usize) -> Reachability,
    ) -> Result<()> {
        let mut trap = Function::new([]);
        trap.instructions().unreachable().end();
        for (function, (body, ty)) in (module.imports.len()..).zip(module.bodies.iter().zip(&module.function_types)) {
            match reachability(function) {
                Reachability::Unreferenced => continue,
                Reachability::NeverCalled => _ = self.code.function(&trap),
                Reachability::Reachable => numbers.parse_function_body(&mut self.code, body.clone())?,
            }
            self.functions.function(numbers.first_type + ty);
        }
        Ok(())
    }

    fn add_table(&mut self, module: &ParsedModule, numbers: &Renumbering, last: u32) {
        let rows = module.rows.iter().map(|row| row.map_or(0, |function| numbers.functions[function as usize]));
        let rows: Vec<u32> = rows.chain([last]).collect();
        let index = self.tables.len();
        self.tables.table(table(rows.len()));
        self.elements.active(Some(index), &ConstExpr::i32_const(0), Elements::Functions(rows.into()));
    }
}

/// Memory starts as zeros, so those are left out along with what is not reached.
fn live_data(runtime: &ParsedModule, live: &LiveParts) -> DataSection {
    let mut section = DataSection::new();
    for (segment, ranges) in runtime.segments.iter().zip(&live.data) {
        let mut bytes = vec![0; segment.bytes.len()];
        ranges.iter().for_each(|range| bytes[range.clone()].copy_from_slice(&segment.bytes[range.clone()]));
        let mut runs = Vec::<Range<usize>>::new();
        for at in (0..bytes.len()).filter(|&at| bytes[at] != 0) {
            match runs.last_mut() {
                Some(last) if at < last.end + SHORT_GAP => last.end = at + 1,
                _ => runs.push(at..at + 1),
            }
        }
        for run in runs {
            let address = ConstExpr::i32_const((segment.address + run.start) as i32);
            section.active(0, &address, bytes[run].iter().copied());
        }
    }
    section
}
