//! Copying a few bytes quickly. Most strings are short, and in wasm a call of `memcpy` leaves the guest.

#![allow(unsafe_code)]

use alloc::{string::String, vec::Vec};
use core::mem::MaybeUninit;

/// As `copy_nonoverlapping`, with the same conditions.
#[inline(always)]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
    /// Copies from `N` to `2 * N` bytes, as their first `N` and their last `N`.
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: *const u8, to: *mut u8, length: usize) {
        for at in [0, length - N] {
            // SAFETY: `at + N` is at most `length`, and the type has no alignment and may be unwritten.
            unsafe {
                to.add(at).cast::<MaybeUninit<[u8; N]>>().write(from.add(at).cast::<MaybeUninit<[u8; N]>>().read())
            }
        }
    }
    // SAFETY: the caller vouches for `length` bytes, and each arm touches just those.
    unsafe {
        match length {
            33.. => from.copy_to_nonoverlapping(to, length),
            16.. => ends::<16>(from, to, length),
            8.. => ends::<8>(from, to, length),
            4.. => ends::<4>(from, to, length),
            2.. => ends::<2>(from, to, length),
            1 => ends::<1>(from, to, length),
            0 => {}
        }
    }
}

/// As `push_str`.
#[inline]
pub(crate) fn append_text(buffer: &mut String, text: &str) {
    buffer.reserve(text.len());
    // SAFETY: there is room for the text, which cannot be part of the buffer, and UTF-8 after UTF-8 is UTF-8.
    unsafe {
        let bytes: &mut Vec<u8> = buffer.as_mut_vec();
        copy(text.as_ptr(), bytes.as_mut_ptr().add(bytes.len()), text.len());
        bytes.set_len(bytes.len() + text.len());
    }
}
