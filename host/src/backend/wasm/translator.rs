//! Runs the translator in a sandbox of its own. It has no imports, and an instance serves one job.

use std::sync::OnceLock;

use ephapax_translator::LARGEST_MODULE;
use wasmtime::{Engine, Instance, Module, Result, Store, StoreLimits, StoreLimitsBuilder, Trap, format_err};

use super::{config::translator_config, cranelift, engine::Precompiled, message::read_message};
use crate::fork::{self, ForkSafe};

/// The translator's module. The browser loads these same bytes. It is empty in a build with `EPHAPAX_SKIP_GUEST`.
pub static TRANSLATOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/translator.wasm"));

/// In wasm instructions: a few seconds' worth.
const FUEL: u64 = 10_000_000_000;
const MEMORY: usize = 256 << 20;

fn module() -> Result<&'static Module> {
    static MODULE: OnceLock<Result<Module>> = OnceLock::new();
    let load = || {
        let engine = Engine::new(&translator_config(cfg!(windows)))?;
        Precompiled::Translator.load(&engine).or_else(|_| cranelift::compile_metered(&engine, TRANSLATOR))
    };
    MODULE.get_or_init(load).as_ref().map_err(|error| format_err!("cannot load the translator: {error:#}"))
}

/// The wasm for a job, or `None` if it has nothing to compile or is too much work.
pub fn translate(job: &[u8]) -> Result<Option<Vec<u8>>> {
    let (mut store, memory, reserve, translate) = fork::critical_section(|| {
        let module = module()?;
        let limits = StoreLimitsBuilder::new().memory_size(MEMORY).trap_on_grow_failure(true).build();
        let mut store = ForkSafe::new(Store::<StoreLimits>::new(module.engine(), limits));
        store.limiter(|limits| limits);
        store.set_fuel(FUEL)?;
        let instance = Instance::new(&mut *store, module, &[])?;
        let memory = instance.get_memory(&mut *store, "memory").ok_or_else(|| format_err!("it exports no memory"))?;
        let reserve = instance.get_typed_func::<u32, u32>(&mut *store, "reserve")?;
        let translate = instance.get_typed_func::<(), u32>(&mut *store, "translate")?;
        Ok::<_, wasmtime::Error>((store, memory, reserve, translate))
    })?;
    let address = reserve.call(&mut *store, job.len().try_into()?)?;
    memory.write(&mut *store, address as usize, job)?;
    let address = match translate.call(&mut *store, ()) {
        // It has no imports, so the only error that is no trap is the limiter's.
        Err(error) if error.downcast_ref::<Trap>().is_none_or(|trap| *trap == Trap::OutOfFuel) => return Ok(None),
        result => result?,
    };
    let wasm = read_message(memory.data(&*store), address).map_err(wasmtime::Error::msg)?;
    Ok((1..=LARGEST_MODULE).contains(&wasm.len()).then(|| wasm.to_vec()))
}
