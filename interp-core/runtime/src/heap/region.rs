//! Raw access to the region.
//!
//! Every offset comes from the allocator, by way of well-typed bytecode or of a built-in, and the region outlives
//! the run that uses it. Those two facts are what the accessors rely on, which is why they stay inside this crate.
//! The checked build tests each offset.

#![allow(unsafe_code)]

use alloc::alloc::{Layout, alloc, dealloc};
use core::{marker::PhantomData, mem::MaybeUninit, ops::Range, ptr::NonNull, slice};

use super::{
    Heap, bytes,
    layout::{FIRST_CELL, ITEMS, REGION_SIZE},
};
use crate::bytecode::value::{inline_length, is_immediate, payload};

const _: () = assert!(cfg!(target_endian = "little"), "an immediate string is read straight from its slot");

/// Owns the bytes. The system commits a page only when it is first touched.
pub(super) struct Region {
    base: NonNull<u8>,
    /// The most bytes that it may span. It spans fewer after its limit was lowered.
    capacity: u32,
    /// How it was allocated, unless it was lent.
    layout: Option<Layout>,
}

// SAFETY: the region is plain bytes with one owner, and no `Memory` is kept beyond a borrow of that owner.
unsafe impl Send for Region {}

impl Region {
    pub(super) fn reserve(size: u32) -> Option<Self> {
        let layout = Layout::from_size_align(size as usize, 8).ok().filter(|_| size >= FIRST_CELL)?;
        // SAFETY: the layout is not empty.
        let base = NonNull::new(unsafe { alloc(layout) })?;
        Some(Self::prepare(base, size, Some(layout)))
    }

    pub(super) fn lent(size: u32, space: &'static mut [MaybeUninit<u64>]) -> Option<Self> {
        let fits = (FIRST_CELL as usize..=size_of_val(space)).contains(&(size as usize));
        fits.then(|| Self::prepare(NonNull::from(space).cast(), size, None))
    }

    fn prepare(base: NonNull<u8>, size: u32, layout: Option<Layout>) -> Self {
        // SAFETY: both callers give an aligned region that holds at least the bytes before its first cell.
        unsafe {
            base.write_bytes(0, FIRST_CELL as usize);
            base.add(REGION_SIZE as usize).cast().write(size);
        }
        Region { base, capacity: size, layout }
    }

    /// Makes the region span `size` bytes where it is, and says whether it could.
    pub(super) fn resize(&mut self, size: u32) -> bool {
        let fits = (FIRST_CELL..=self.capacity).contains(&size);
        if fits {
            self.memory().store(REGION_SIZE, size);
        }
        fits
    }

    /// Lends bytes that have all been written.
    pub(super) fn bytes(&self, range: Range<u32>) -> &[u8] {
        // SAFETY: the range is inside the region (see the module's comment), which lives as long as the slice.
        unsafe { slice::from_raw_parts(self.memory().address(range.start, range.end - range.start), range.len()) }
    }

    #[inline(always)]
    pub(super) fn memory(&self) -> Memory<'_> {
        Memory(self.base, PhantomData)
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(layout) = self.layout {
            // SAFETY: `reserve` allocated this pointer with this layout.
            unsafe { dealloc(self.base.as_ptr(), layout) }
        }
    }
}

impl Heap {
    /// The memory of a heap that is borrowed for `'heap`, to use beside the allocator. Only [`Heap::resize`] moves a
    /// region, and only the machine that owns the heap calls that, which it cannot while the heap is lent.
    #[inline(always)]
    pub(crate) fn memory_of<'heap>(heap: &&'heap mut Heap) -> Memory<'heap> {
        Memory(heap.region.base, PhantomData)
    }
}

/// The region's base pointer, small enough to stay in a register. It and the slices that it lends borrow the heap.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'heap>(NonNull<u8>, PhantomData<&'heap Region>);

impl<'heap> Memory<'heap> {
    #[inline(always)]
    pub fn base(self) -> *mut u8 {
        self.0.as_ptr()
    }

    #[inline(always)]
    fn address(self, at: u32, length: u32) -> *mut u8 {
        if cfg!(debug_assertions) {
            // SAFETY: `prepare` wrote the size there.
            let size: u32 = unsafe { self.0.add(REGION_SIZE as usize).cast().read() };
            assert!(at <= size && length <= size - at, "access outside the region");
        }
        // SAFETY: the offset is inside the region (see the module's comment).
        unsafe { self.base().add(at as usize) }
    }

    /// Reads an integer.
    #[inline(always)]
    pub(crate) fn load<T: Integer>(self, at: u32) -> T {
        // SAFETY: the bytes are inside the region and were written before; any bits are an integer.
        unsafe { self.address(at, size_of::<T>() as u32).cast::<T>().read_unaligned() }
    }

    /// Writes an integer.
    #[inline(always)]
    pub(crate) fn store<T: Integer>(self, at: u32, value: T) {
        // SAFETY: the bytes are inside the region, and no slice of them is in use.
        unsafe { self.address(at, size_of::<T>() as u32).cast::<T>().write_unaligned(value) }
    }

    /// Copies bytes between ranges that do not overlap.
    #[inline(always)]
    pub(crate) fn copy(self, from: u32, to: u32, length: u32) {
        debug_assert!(from.abs_diff(to) >= length, "a copy onto itself");
        // SAFETY: both ranges are inside the region, and apart.
        unsafe { bytes::copy(self.address(from, length), self.address(to, length), length as usize) }
    }

    #[inline(always)]
    pub(crate) fn write(self, at: u32, bytes: &[u8]) {
        // SAFETY: the range is inside the region, and no slice of it is in use.
        unsafe { bytes::copy(bytes.as_ptr(), self.address(at, bytes.len() as u32), bytes.len()) }
    }

    pub(crate) fn zero(self, at: u32, length: u32) {
        // SAFETY: the range is inside the region, and no slice of it is in use.
        unsafe { self.address(at, length).write_bytes(0, length as usize) }
    }

    /// The bytes of a string. The caller must keep the string alive and unchanged while it uses them.
    #[inline(always)]
    pub(crate) fn text<'slot>(self, string: &'slot u64) -> &'slot [u8]
    where
        'heap: 'slot,
    {
        let (start, length) = if is_immediate(*string) {
            (core::ptr::from_ref(string).cast::<u8>().wrapping_add(1), inline_length(*string))
        } else {
            let (mut first, mut length) = (payload(*string) + ITEMS, self.flat_length(*string));
            if length == 0 {
                core::hint::cold_path();
                let (base, start) = self.base_of(*string);
                (first, length) = (payload(base) + ITEMS + start, self.length(*string));
            }
            (self.address(first, length).cast_const(), length)
        };
        // SAFETY: these are at most 7 bytes of the slot, or the written part of a live cell.
        unsafe { slice::from_raw_parts(start, length as usize) }
    }

    /// As [`text`](Self::text), as a `str`.
    #[inline(always)]
    pub(crate) fn str<'slot>(self, string: &'slot u64) -> &'slot str
    where
        'heap: 'slot,
    {
        // SAFETY: strings are only made from `str`s, or from parts of strings cut between characters.
        unsafe { core::str::from_utf8_unchecked(self.text(string)) }
    }
}

/// The types for which every bit pattern is a value.
pub(crate) trait Integer: Copy {}

impl Integer for u8 {}
impl Integer for i32 {}
impl Integer for u32 {}
impl Integer for u64 {}
