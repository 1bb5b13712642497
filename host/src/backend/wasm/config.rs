//! The engine settings that precompiled code depends on. The build script includes this file too.

use wasmtime::Config;

/// How a guest's memory sits in the address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Over 4 GiB are reserved, so that code needs no bounds checks.
    Wide,
    /// For a process whose address space is limited, as by `ulimit -v`.
    Narrow,
}

pub fn config(layout: Layout) -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // Compiled programs mark their slow paths.
    config.wasm_branch_hinting(true);
    // Less than the 2 MiB of a Rust thread. Only compiling recurses, and that gets a thread of its own.
    config.max_wasm_stack(3 << 19);
    // The guest writes its own traces, and these tables only cost time at start-up.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(cfg!(windows));
    if layout == Layout::Narrow {
        // Room for the default memory limit, since a memory that outgrows its reservation is copied.
        config.memory_reservation(0).memory_reservation_for_growth(640 << 20).memory_guard_size(1 << 16);
    }
    config
}
