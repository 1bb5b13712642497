//! The embedded guest, loaded into wasmtime once for the process.

#![allow(unsafe_code)]

use std::sync::OnceLock;

use wasmtime::{Enabled, Engine, InstancePre, Module, PoolingAllocationConfig};

use super::{
    StoreData,
    config::{MemoryLayout, config},
    cranelift, imports,
    in_place::{self, PageAligned},
};
use crate::{Error, Result};

/// The guest module. The browser loads these same bytes. It is empty in a build with `EPHAPAX_SKIP_GUEST`.
pub static GUEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/guest.wasm"));

/// The machine code that the build script made. It is empty where there was no need or no way.
#[derive(Clone, Copy)]
pub enum Precompiled {
    Guest(MemoryLayout),
    Translator,
}

impl Precompiled {
    fn bytes(self) -> &'static [u8] {
        static WIDE: &PageAligned<[u8]> = &PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/wide.cwasm")));
        static NARROW: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/narrow.cwasm"));
        static TRANSLATOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/translator.cwasm"));
        match self {
            Precompiled::Guest(MemoryLayout::Wide) => &WIDE.0,
            Precompiled::Guest(MemoryLayout::Narrow) => NARROW,
            Precompiled::Translator => TRANSLATOR,
        }
    }

    pub fn load(self, engine: &Engine) -> wasmtime::Result<Module> {
        // SAFETY: the build script made these bytes with this version of wasmtime, and they are part of this binary.
        unsafe { Module::deserialize(engine, self.bytes()) }
    }

    /// Only one module may be made in this way, by an engine that [allows](in_place::allow) it.
    fn load_in_place(self, engine: &Engine) -> wasmtime::Result<Module> {
        // SAFETY: as for `load`, and the bytes are constant.
        unsafe { Module::deserialize_raw(engine, self.bytes().into()) }
    }
}

/// How many instances the pool holds. Each takes 8 GiB of address space, and no memory until it is used.
const POOL_SIZE: u32 = 256;
/// How much of a finished instance's memory is wiped in place, which is cheaper than faulting it in again.
const KEEP_RESIDENT: usize = 1 << 20;

/// One way to make instances.
struct Strategy {
    layout: MemoryLayout,
    pooled: bool,
    loaded: OnceLock<Result<InstancePre<StoreData>, String>>,
}

/// Best first. The pool may be full, and a small address space or an old CPU can take only the last.
static STRATEGIES: [Strategy; 3] = [
    Strategy::new(MemoryLayout::Wide, true),
    Strategy::new(MemoryLayout::Wide, false),
    Strategy::new(MemoryLayout::Narrow, false),
];

impl Strategy {
    const fn new(layout: MemoryLayout, pooled: bool) -> Self {
        Strategy { layout, pooled, loaded: OnceLock::new() }
    }

    fn module(&self) -> &Result<InstancePre<StoreData>, String> {
        self.loaded.get_or_init(|| self.load().map_err(|error| format!("{error:#}")))
    }

    fn load(&self) -> wasmtime::Result<InstancePre<StoreData>> {
        let mut config = config(self.layout, cfg!(windows));
        if self.pooled {
            let mut pool = PoolingAllocationConfig::new();
            pool.max_memories_per_module(2).total_memories(2 * POOL_SIZE);
            // Compiled modules are instances too, but take nothing else from the pool.
            pool.total_tables(POOL_SIZE).total_core_instances(u32::MAX);
            pool.linear_memory_keep_resident(KEEP_RESIDENT).table_keep_resident(1 << 16).pagemap_scan(Enabled::Auto);
            config.allocation_strategy(pool);
        }
        // Nearly every process needs the first strategy alone.
        let is_in_place = self.pooled && in_place::IS_POSSIBLE;
        if is_in_place {
            in_place::allow(&mut config);
        }
        let engine = Engine::new(&config)?;
        let code = Precompiled::Guest(self.layout);
        let module = match if is_in_place { code.load_in_place(&engine) } else { code.load(&engine) } {
            // This CPU is too old for the wide code. The narrow code runs on any.
            Err(error) if self.layout == MemoryLayout::Wide && !code.bytes().is_empty() => return Err(error),
            precompiled => precompiled.or_else(|_| cranelift::compile(&engine, GUEST))?,
        };
        imports::linker(&engine)?.instantiate_pre(&module)
    }
}

/// Calls `make` with each way to instantiate the guest, best first, until it succeeds.
pub fn with_guest<T>(make: impl Fn(&InstancePre<StoreData>) -> wasmtime::Result<T>) -> Result<T> {
    if GUEST.is_empty() {
        let reason = "this build has no sandbox, as EPHAPAX_SKIP_GUEST was set: use the native backend or build again";
        return Err(Error::Backend(reason.into()));
    }
    let mut reason = String::new();
    for strategy in &STRATEGIES {
        match strategy.module() {
            Ok(guest) => match make(guest) {
                Ok(made) => return Ok(made),
                Err(error) => reason = format!("{error:#}"),
            },
            Err(error) => reason.clone_from(error),
        }
    }
    Err(Error::Backend(format!("no sandbox could be made: {reason}")))
}

/// A guest's module, in an engine that gives each memory a mapping of its own, which never moves.
pub fn unpooled(module: &InstancePre<StoreData>) -> wasmtime::Result<InstancePre<StoreData>> {
    if OTHERS.get().is_some_and(|others| Engine::same(others, module.module().engine())) {
        return Ok(module.clone());
    }
    let [_, wide_unpooled, _] = &STRATEGIES;
    wide_unpooled.module().clone().map_err(wasmtime::Error::msg)
}

/// The engine of modules other than the embedded guest.
static OTHERS: OnceLock<Engine> = OnceLock::new();

pub fn load_other(wasm: &[u8]) -> wasmtime::Result<InstancePre<StoreData>> {
    let engine = Engine::new(&config(MemoryLayout::Wide, cfg!(windows)))?;
    let engine = OTHERS.get_or_init(|| engine);
    imports::linker(engine)?.instantiate_pre(&cranelift::compile(engine, wasm)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A mismatch would show only as a slow start.
    #[test]
    fn the_precompiled_guest_loads() {
        assert_eq!(Precompiled::Guest(MemoryLayout::Wide).bytes().is_empty(), GUEST.is_empty());
        if !GUEST.is_empty() {
            let config = super::super::config::translator_config(cfg!(windows));
            Precompiled::Translator.load(&Engine::new(&config).unwrap()).unwrap();
            Strategy::new(MemoryLayout::Wide, false).load().unwrap();
        }
    }

    #[test]
    fn the_guest_runs_in_place_and_is_not_writable() {
        if GUEST.is_empty() || !in_place::IS_POSSIBLE {
            return;
        }
        let code = STRATEGIES[0].module().as_ref().unwrap().module().text();
        assert!(Precompiled::Guest(MemoryLayout::Wide).bytes().as_ptr_range().contains(&code.as_ptr()));
        assert_eq!(region::query(code.as_ptr()).unwrap().protection(), region::Protection::READ_EXECUTE);
    }
}
