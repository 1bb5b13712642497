//! Runs precompiled code where it lies in this binary.
//!
//! Wasmtime would copy the guest's megabytes of machine code to fresh pages, which is half of the time of a short run.
//! In place, the system maps only the pages that run, and all processes share them. Wasmtime then leaves it to us to
//! make code executable, for every module of that engine.

#![allow(unsafe_code)]

use std::sync::Arc;

use region::Protection;
use wasmtime::{Config, CustomCodeMemory};

/// Other processors also need their caches flushed, and other systems may refuse to run a binary's constants.
pub const IS_POSSIBLE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// Bytes that start a page, so that the code in them has its pages to itself.
#[repr(C, align(4096))]
pub struct PageAligned<Bytes: ?Sized>(pub Bytes);

pub fn allow(config: &mut Config) {
    config.with_custom_code_memory(Some(Arc::new(Pages)));
}

struct Pages;

impl CustomCodeMemory for Pages {
    fn required_alignment(&self) -> usize {
        align_of::<PageAligned<u8>>()
    }

    fn publish_executable(&self, code: *const u8, length: usize) -> wasmtime::Result<()> {
        // SAFETY: wasmtime gives whole pages, which hold only finished code. They stay readable.
        Ok(unsafe { region::protect(code, length, Protection::READ_EXECUTE) }?)
    }

    /// Wasmtime calls this as it drops a module. It then unmaps its own pages, and the binary's were never writable.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}
