//! Compiles the guest and the translator to machine code for the target, with no regard to the CPU that builds it.

use std::{fs, path::Path};

use wasmtime::{Config, Engine};

use crate::{
    Result,
    config::{MemoryLayout, config, translator_config},
    polls::add_polls,
};

/// What Intel's CPUs have had since 2013 and AMD's since 2015. Without it, rounding a float and some of SIMD are calls.
/// Cranelift's preset lacks AVX.
const X86_64_V3: &[&str] = &["x86-64-v3", "has_avx"];
/// What every CPU of the architecture has.
const BASELINE: &[&str] = &[];

/// Writes the translator's code, and the guest's for each layout. The library compiles a module when it needs it, in place of one that is empty.
///
/// One of them always runs on any CPU. In a release build that is the narrow one, so the wide one can be fast. A checked
/// build leaves the rarely used narrow one out, which also has the tests run the baseline code.
pub fn write_images(guest: &[u8], translator: &[u8], target: &str, release: bool, out: &Path) -> Result<()> {
    let wide = if release && target.starts_with("x86_64") { X86_64_V3 } else { BASELINE };
    let (guest, for_windows) =
        (if guest.is_empty() { Vec::new() } else { add_polls(guest)? }, target.contains("windows"));
    let images = [
        ("wide", &guest[..], config(MemoryLayout::Wide, for_windows), Some(wide)),
        ("narrow", &guest[..], config(MemoryLayout::Narrow, for_windows), release.then_some(BASELINE)),
        ("translator", translator, translator_config(for_windows), Some(BASELINE)),
    ];
    for (name, wasm, config, extensions) in images {
        let engine = extensions.filter(|_| !wasm.is_empty()).map(|extensions| engine(target, config, extensions));
        let code = engine.map(|engine| engine?.precompile_module(wasm)).transpose().unwrap_or_else(|error| {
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
fn engine(target: &str, mut config: Config, extensions: &[&str]) -> wasmtime::Result<Engine> {
    // With a target named, even this machine's, Cranelift assumes no extension that it is not given.
    config.target(target)?;
    for extension in extensions {
        // SAFETY: this engine runs nothing, and wasmtime checks the CPU for each extension when it loads the code.
        unsafe { config.cranelift_flag_enable(extension) };
    }
    Engine::new(&config)
}
