//! Gives the machine a region that the module declared as part of its initial memory.
//!
//! The allocator could grow the memory for it, but after so large a growth Node 20 crashes in its next WASI call.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

/// A smaller region cannot be told from other allocations, and needs no care.
const LARGE: usize = 1 << 20;

thread_local! {
    static OFFER: Cell<Option<(*mut u8, usize)>> = const { Cell::new(None) };
}

/// Serves the first large allocation of `make` from the `size` bytes at `start`.
///
/// # Safety
/// Those bytes must be aligned to 8 and have no other use, and that allocation must never be freed or resized.
pub unsafe fn lend<T>(start: *mut u8, size: usize, make: impl FnOnce() -> T) -> T {
    OFFER.set(Some((start, size)));
    let made = make();
    OFFER.set(None);
    made
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: it is the system's allocator, but for the one block that the caller of `lend` vouches for.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match OFFER.get() {
            Some((start, size)) if (LARGE..=size).contains(&layout.size()) && layout.align() <= 8 => {
                OFFER.set(None);
                start
            }
            // SAFETY: the caller's promises are passed on.
            _ => unsafe { System.alloc(layout) },
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the lent block is never freed, so this is one of the system's.
        unsafe { System.dealloc(block, layout) }
    }
}
