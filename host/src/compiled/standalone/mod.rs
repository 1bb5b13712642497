//! A program as one WASI command: its translation, linked with the parts that it needs of the runtime in `guest/wasi`.

mod imports;
mod link;
mod parse;
mod shake;

use imports::Import;
use interp_core::{
    builtins,
    bytecode::{Callee, Entry, Function, Instr, Shape},
    session::{self, Exported, Goal, Linked, Problem},
    source::FileId,
};
use parse::Parsed;
use shake::Needs;

use super::translate::{Budget, translate};
use crate::{Error, Host, Limits, Result, Sandbox, Source, driver::Driver};

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/wasi.wasm"));

/// Stock runtimes allow 512 KiB of wasm stack or more.
const BUDGET: Budget = Budget { code: 4_000_000, function: 200_000, stack: 128 << 10 };

/// A program that runs under any runtime with WASI preview 1 and tail calls.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Standalone {
    pub wasm: Vec<u8>,
    pub warnings: Vec<Problem>,
}

impl Sandbox {
    /// Compiles `main` to a WASI command that has this sandbox's limits built in. Its `extern` functions become imports.
    ///
    /// ```
    /// let module = ephapax::Sandbox::new().standalone(r#"fn main(): () = println("Hello")"#)?;
    /// assert!(module.wasm.starts_with(b"\0asm"));
    /// # Ok::<(), ephapax::Error>(())
    /// ```
    pub fn standalone(&self, source: impl Into<Source>) -> Result<Standalone> {
        // The time limit is for the module's runs, which may be far shorter than compiling it.
        let time = self.limits.time.max(Limits::default().time).filter(|_| self.limits.time.is_some());
        let mut driver = Driver::new(self.clone().host(Host::default()).limits(Limits { time, ..self.limits }));
        let warnings = driver.compile(&source.into(), Goal::Standalone)?.warnings;
        let wasm = build(&driver.export()?, self.limits)
            .map_err(|error| Error::Backend(format!("cannot make a standalone module: {error:#}")))?;
        Ok(Standalone { wasm, warnings })
    }
}

fn build(exported: &Exported, limits: Limits) -> anyhow::Result<Vec<u8>> {
    anyhow::ensure!(!RUNTIME.is_empty(), "this build has no runtime, as EPHAPAX_SKIP_GUEST was set");
    let limits = Limits { memory: limits.memory.min(Limits::MAX_MEMORY), ..limits };
    let time = limits.time.map(|time| time.as_nanos().try_into().unwrap_or(u64::MAX));
    let standalone = session::Standalone::new(exported, limits.into(), time).map_err(anyhow::Error::msg)?;
    let program = &standalone.program;
    let [main] = &program.entries[..] else { anyhow::bail!("the program has no `main`") };
    let (runtime, data) = (Parsed::new(RUNTIME)?, postcard::to_stdvec(&standalone)?);
    let region = link::region_address(&runtime, &data).try_into()?;
    let translation =
        translate(&program.image, &[main.callee], region, BUDGET).ok_or_else(|| anyhow::anyhow!("invalid bytecode"))?;

    let imports = imports::of(program)?;
    let live = shake::live_parts(&runtime, &needs(&standalone, main, &imports))?;
    let module = link::link(&runtime, &live, &Parsed::new(&translation)?, &imports, &data, limits.memory)?;
    wasmparser::validate(&module)?;
    Ok(module)
}

fn needs(standalone: &session::Standalone, main: &Entry, imports: &[Import]) -> Needs {
    let session::Standalone { program, sources, .. } = standalone;
    let mut used = vec![false; builtins::all().len()];
    for at in Function::all(&program.image.code, Callee(0)).flat_map(Function::instructions) {
        if let Instr::Builtin { builtin, .. } = at.instr() {
            used[builtin as usize] = true;
        }
    }
    let optional = [
        ("deliver_result", program.image.shapes.get(main.result.index()) != Some(&Shape::Unit)),
        ("serve_extern", !program.links.is_empty()),
        ("call_standard", program.links.iter().any(|link| matches!(link, Some(Linked::Standard(_))))),
        ("call_import", !imports.is_empty()),
        ("write_json", imports.iter().any(Import::uses_json)),
        ("read_json", imports.iter().any(Import::uses_json)),
    ];
    let is_plain = |byte: u8| matches!(byte, b'\t' | b'\n' | b' '..=b'~');
    let unicode = (0..sources.count()).any(|file| !sources[FileId::new(file)].text.bytes().all(is_plain));
    Needs {
        unicode,
        builtins: used,
        unused: optional.into_iter().filter(|(_, needed)| !needed).map(|(name, _)| name).collect(),
    }
}
