//! The engine settings that precompiled code depends on. The build script includes this file too.

use wasmtime::{Config, WasmBacktraceDetails, WasmFeatures};

/// How a guest's memory sits in the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryLayout {
    /// Over 4 GiB are reserved, so that code needs no bounds checks.
    Wide,
    /// For a process whose address space is limited, as by `ulimit -v`.
    Narrow,
}

/// What the guest and compiled programs may use. Only their polls use a second memory.
pub const UNTRUSTED_FEATURES: WasmFeatures =
    WasmFeatures::WASM2.difference(WasmFeatures::GC_TYPES).union(WasmFeatures::TAIL_CALL);

pub fn config(layout: MemoryLayout, for_windows: bool) -> Config {
    let mut config = Config::new();
    // Wasmtime loads code only if these are as they were when it was compiled. Their defaults follow its Cargo
    // features, to which an embedder may add, and the variable `WASMTIME_BACKTRACE_DETAILS`.
    config.wasm_features(WasmFeatures::all(), false).wasm_features(UNTRUSTED_FEATURES, true).wasm_multi_memory(true);
    config.concurrency_support(false).wasm_backtrace_details(WasmBacktraceDetails::Disable);
    // Less than the 2 MiB of a Rust thread. Only compiling recurses, and that gets a thread of its own.
    config.max_wasm_stack(3 << 19);
    // The guest writes its own traces, and these tables only cost time at start-up. Windows requires the second.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(for_windows);
    if layout == MemoryLayout::Narrow {
        // Room for the default memory limit, since a memory that outgrows its reservation is copied. The poll page fits
        // in the first reservation, and so gets no such room.
        config.memory_reservation(1 << 16).memory_reservation_for_growth(640 << 20).memory_guard_size(1 << 16);
    }
    config
}

/// The translator runs seldom and briefly, so it takes what suits any process, and wasmtime's fuel bounds its time.
pub fn translator_config(for_windows: bool) -> Config {
    let mut config = config(MemoryLayout::Narrow, for_windows);
    config.consume_fuel(true).memory_reservation_for_growth(16 << 20);
    config
}
