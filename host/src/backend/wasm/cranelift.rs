//! Compiles wasm to machine code for this CPU, at run time.

use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use wasmtime::{Engine, Module, format_err};

use super::polls::add_polls;
use crate::fork::{self, PerProcess};

/// Wasmtime would use rayon's global pool, which is the embedder's too and cannot be restarted after a `fork`.
static THREADS: PerProcess<Result<ThreadPool, ThreadPoolBuildError>> = PerProcess::new();

/// Call this in place of `Module::new`, since it adds the polls of the second wall. It blocks, and holds up a `fork`, until the module is ready.
pub fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
    fork::critical_section(|| {
        let threads = THREADS.get_or_init(|| ThreadPoolBuilder::new().spawn_handler(spawn).build());
        let threads = threads.as_ref().map_err(|error| format_err!("cannot start threads to compile on: {error}"))?;
        threads.install(|| Module::new(engine, add_polls(wasm)?))
    })
}

fn spawn(worker: ThreadBuilder) -> std::io::Result<()> {
    std::thread::Builder::new().name("ephapax-cranelift".into()).spawn(fork::thread_body(|| worker.run())).map(drop)
}
