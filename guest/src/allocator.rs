//! The guest's allocator: lists of free small blocks, in front of the standard one.
//!
//! Checking a program makes and frees millions of short vectors and strings. The standard allocator joins each freed
//! block to its neighbours, and splits it again for the next request. Here a small size is rounded up to a multiple of
//! 16 bytes, and a freed block waits in the list of its size, so both directions take a few instructions. A block of 40
//! bytes is the last freed one of 48, or else the next 48 bytes of a chunk that came from the standard allocator.
//!
//! Chunks are never given back. Wasm memory cannot shrink either, and each list is bounded by its own peak.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    ptr,
};

const GRAIN: usize = 16;
const LARGEST: usize = 1024;
const CHUNK: Layout = Layout::new::<[u128; 2048]>();

const _: () = assert!(CHUNK.align() == GRAIN && !cfg!(target_feature = "atomics"));

#[global_allocator]
static ALLOCATOR: SizeClasses = SizeClasses {
    free: [const { Cell::new(ptr::null_mut()) }; LARGEST / GRAIN],
    unused: Cell::new((ptr::null_mut(), 0)),
};

struct SizeClasses {
    /// The first free block of each size, or null. A free block starts with the address of the next.
    free: [Cell<*mut u8>; LARGEST / GRAIN],
    /// The start and the length of what is left of the newest chunk.
    unused: Cell<(*mut u8, usize)>,
}

// SAFETY: a module without atomics has one thread.
unsafe impl Sync for SizeClasses {}

/// The index of the list for a block, if it is small.
fn class(size: usize, align: usize) -> Option<usize> {
    Some(size.wrapping_sub(1) / GRAIN).filter(|&class| class < LARGEST / GRAIN && align <= GRAIN)
}

impl SizeClasses {
    fn carve(&self, size: usize) -> *mut u8 {
        let (mut start, mut length) = self.unused.get();
        if length < size {
            // SAFETY: the layout is not empty.
            (start, length) = (unsafe { System.alloc(CHUNK) }, CHUNK.size());
            if start.is_null() {
                return start;
            }
        }
        self.unused.set((start.wrapping_add(size), length - size));
        start
    }
}

// SAFETY: a small block is a multiple of `GRAIN` bytes of an aligned chunk, and is in a list only while it is free. All
// other blocks are those of `System`. The layout that comes back with a block tells which kind it is.
unsafe impl GlobalAlloc for SizeClasses {
    // One copy of each of these keeps the guest small.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises pass on.
        let Some(class) = class(layout.size(), layout.align()) else { return unsafe { System.alloc(layout) } };
        let block = self.free[class].get();
        if block.is_null() {
            return self.carve((class + 1) * GRAIN);
        }
        // SAFETY: `dealloc` wrote an address there.
        self.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        block
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class(layout.size(), layout.align()) {
            // SAFETY: the block is aligned, has room for an address, and is now ours.
            Some(class) => unsafe { block.cast::<*mut u8>().write(self.free[class].replace(block)) },
            // SAFETY: the caller's promises pass on.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match (class(layout.size(), layout.align()), class(size, layout.align())) {
            // SAFETY: the caller's promises pass on.
            (None, None) => unsafe { System.realloc(block, layout, size) },
            (old, new) if old == new => block,
            // SAFETY: the caller promises that the new layout is valid, and that the block has the old one.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
