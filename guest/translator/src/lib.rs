//! The translator as a wasm module of its own, which a host loads only once some code is hot. It imports nothing.
//!
//! | export | |
//! |---|---|
//! | `memory` | |
//! | `reserve(length) -> address` | makes room for a job, as the guest gave it, which the host then writes there |
//! | `translate() -> address` | at the address are a module's length (4 bytes, little-endian) and bytes; 0 bytes mean none |
//!
//! A job may come from a hostile guest, so use an instance for one job only.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code)]

use std::cell::RefCell;

thread_local! {
    /// Holds the job, and then the module.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.set(vec![0; length]);
    MESSAGE.with_borrow_mut(Vec::as_mut_ptr)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn translate() -> *const u8 {
    let module = ephapax_translator::translate_job(&MESSAGE.take()).unwrap_or_default();
    MESSAGE.set([&module.len().to_le_bytes(), &module[..]].concat());
    MESSAGE.with_borrow(Vec::as_ptr)
}
