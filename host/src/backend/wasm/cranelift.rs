//! Compiles wasm to machine code for this CPU, at run time.

use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use wasmtime::{Engine, Module, format_err};

use super::polls::add_polls;
use crate::fork::{self, PerProcess};

/// Wasmtime would use rayon's global pool, which is the embedder's too and cannot be restarted after a `fork`.
static THREADS: PerProcess<Result<ThreadPool, ThreadPoolBuildError>> = PerProcess::new();

/// With more, starting them would take longer than most modules.
const MOST_THREADS: usize = 4;

/// How many threads compile at once.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// Call this in place of `Module::new`, since it adds the polls of the second wall. It blocks, and holds up a `fork`,
/// until the module is ready.
pub fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
    on_pool(|| Module::new(engine, add_polls(wasm)?))
}

/// As [`compile`], for an engine that counts fuel, and so needs no polls.
pub fn compile_metered(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
    on_pool(|| Module::new(engine, wasm))
}

fn on_pool(work: impl FnOnce() -> wasmtime::Result<Module> + Send) -> wasmtime::Result<Module> {
    fork::critical_section(|| {
        let pool = THREADS.get_or_init(|| ThreadPoolBuilder::new().num_threads(threads()).spawn_handler(spawn).build());
        pool.as_ref().map_err(|error| format_err!("cannot start threads to compile on: {error}"))?.install(work)
    })
}

fn spawn(worker: ThreadBuilder) -> std::io::Result<()> {
    std::thread::Builder::new().name("ephapax-cranelift".into()).spawn(fork::thread_body(|| worker.run())).map(drop)
}
