//! A program as one WASI command: its translation, linked with the parts that it needs of the runtime in `guest/wasi`.
//!
//! | step | |
//! |---|---|
//! | `memory` | places the program's data and its region, whose address the translation needs |
//! | `parse` | takes the runtime and the translation apart |
//! | `imports` | turns the program's externs into wasm imports |
//! | `shake` | finds what the program reaches of the runtime |
//! | `link` | renumbers those parts, and writes them as one module |

mod imports;
mod link;
mod memory;
mod parse;
mod shake;

use ephapax_runtime::{
    bytecode::{Builtin, Callee, Entry, Function, Instr, Shape},
    source::FileId,
};
use ephapax_session::{self as session, Exported, ExternLink};
use ephapax_translator::{Budget, translate};
use imports::ExternImport;
use parse::ParsedModule;
use shake::RuntimeUse;

use crate::Limits;

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/wasi.wasm"));

const BUDGET: Budget = Budget { code: 4_000_000, function: 200_000 };

pub fn build(exported: &Exported, limits: Limits) -> anyhow::Result<Vec<u8>> {
    anyhow::ensure!(!RUNTIME.is_empty(), "this build has no runtime, as EPHAPAX_SKIP_GUEST was set");
    let time = limits.time.map(|time| time.as_nanos().try_into().unwrap_or(u64::MAX));
    let limits = session::Limits::from(limits);
    let standalone = session::Standalone::new(exported, limits, time).map_err(anyhow::Error::msg)?;
    let program = &standalone.program;
    let [main] = &program.entries[..] else { anyhow::bail!("the program has no `main`") };
    let (runtime, data) = (ParsedModule::new(RUNTIME)?, postcard::to_stdvec(&standalone)?);
    let map = memory::MemoryMap::new(&runtime, data.len() as u64, limits.memory);
    let region = map.region.try_into()?;
    let translation =
        translate(&program.image, &[main.callee], region, BUDGET).ok_or_else(|| anyhow::anyhow!("invalid bytecode"))?;

    let imports = imports::of(program)?;
    let live = shake::live_parts(&runtime, &runtime_use(&standalone, main, &imports))?;
    let module = link::link(&runtime, &live, &ParsedModule::new(&translation)?, &imports, &data, &map)?;
    wasmparser::validate(&module)?;
    Ok(module)
}

fn runtime_use(standalone: &session::Standalone, main: &Entry, imports: &[ExternImport]) -> RuntimeUse {
    let session::Standalone { program, sources, .. } = standalone;
    let mut used = vec![false; Builtin::ALL.len()];
    let (mut changes_lists, mut compacts) = (false, false);
    for at in Function::all(&program.image.code, Callee(0)).flat_map(Function::instructions) {
        compacts |= at.may_be_retried();
        match at.instr() {
            Instr::Builtin { builtin, .. } => used[builtin as usize] = true,
            Instr::SetByte { .. }
            | Instr::SetHalf { .. }
            | Instr::SetWhole { .. }
            | Instr::SetCounted { .. }
            | Instr::PushByte { .. }
            | Instr::PushHalf { .. }
            | Instr::PushWhole { .. } => changes_lists = true,
            _ => {}
        }
    }
    let optional = [
        ("deliver_result", program.image.shapes.get(main.result.index()) != Some(&Shape::Unit)),
        ("compact_heap", compacts),
        ("serve_extern", !program.links.is_empty()),
        ("call_standard", program.links.iter().any(|link| matches!(link, Some(ExternLink::Standard(_))))),
        ("call_import", !imports.is_empty()),
        ("write_json", imports.iter().any(ExternImport::uses_json)),
        ("read_json", imports.iter().any(ExternImport::uses_json)),
    ];
    let is_plain = |byte: u8| matches!(byte, b'\t' | b'\n' | b' '..=b'~');
    let unicode = (0..sources.count()).any(|file| !sources[FileId::new(file)].text.bytes().all(is_plain));
    RuntimeUse {
        unicode,
        changes_lists,
        builtins: used,
        unused: optional.into_iter().filter(|(_, needed)| !needed).map(|(name, _)| name).collect(),
    }
}
