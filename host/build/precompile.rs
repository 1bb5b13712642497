//! Compiles the guest to machine code for the target, with no regard to the CPU that builds it.

use std::{fs, path::Path};

use wasmtime::Engine;

use crate::{
    Result,
    config::{MemoryLayout, config},
    polls::add_polls,
};

/// What Intel's CPUs have had since 2013 and AMD's since 2015. Without it, rounding a float and some of SIMD are calls.
/// Cranelift's preset lacks AVX.
const X86_64_V3: &[&str] = &["x86-64-v3", "has_avx"];
/// What every CPU of the architecture has.
const BASELINE: &[&str] = &[];

/// Writes the code for each layout. The library compiles the guest at its start in place of one that is empty.
///
/// One of them always runs on any CPU. In a release build that is the narrow one, so the wide one can be fast. A checked
/// build leaves the rarely used narrow one out, which also has the tests run the baseline code.
pub fn write_images(wasm: &[u8], target: &str, release: bool, out: &Path) -> Result<()> {
    let wide = if release && target.starts_with("x86_64") { X86_64_V3 } else { BASELINE };
    let images =
        [("wide", MemoryLayout::Wide, Some(wide)), ("narrow", MemoryLayout::Narrow, release.then_some(BASELINE))];
    for (name, layout, extensions) in images {
        let engine = extensions.filter(|_| !wasm.is_empty()).map(|extensions| engine(target, layout, extensions));
        let code =
            engine.map(|engine| engine?.precompile_module(&add_polls(wasm)?)).transpose().unwrap_or_else(|error| {
                println!(
                    "cargo::warning=the sandbox cannot be precompiled for {target}, so each start will take seconds. \
                 For another architecture, turn on the feature `cross` of ephapax. The cause: {error}"
                );
                None
            });
        fs::write(out.join(name).with_extension("cwasm"), code.unwrap_or_default())?;
    }
    Ok(())
}

#[allow(unsafe_code)]
fn engine(target: &str, layout: MemoryLayout, extensions: &[&str]) -> wasmtime::Result<Engine> {
    let mut config = config(layout, target.contains("windows"));
    // With a target named, even this machine's, Cranelift assumes no extension that it is not given.
    config.target(target)?;
    for extension in extensions {
        // SAFETY: this engine runs nothing, and wasmtime checks the CPU for each extension when it loads the code.
        unsafe { config.cranelift_flag_enable(extension) };
    }
    Engine::new(&config)
}
