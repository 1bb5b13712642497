//! Copying a few bytes quickly. Most strings are short, and in wasm a call of `memcpy` leaves the guest.

#![allow(unsafe_code)]

use alloc::{string::String, vec::Vec};
use core::mem::MaybeUninit;

/// Eight bytes at any address, which may be unwritten.
type Word = MaybeUninit<[u8; 8]>;

/// Where four words start that cover from 8 to 32 bytes. They may overlap, so no branch depends on the length.
#[inline(always)]
pub(crate) fn word_offsets(length: usize) -> [usize; 4] {
    let second = (length - 8).min(8);
    [0, second, length - 8 - second, length - 8]
}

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
    /// Copies more than 32 bytes. Up to a few hundred, a loop is quicker than leaving the guest.
    #[inline(never)]
    unsafe fn long(from: *const u8, to: *mut u8, length: usize) {
        if length > 512 || !cfg!(target_family = "wasm") {
            // SAFETY: the caller vouches for `length` bytes.
            return unsafe { from.copy_to_nonoverlapping(to, length) };
        }
        for at in (0..length.div_ceil(32)).map(|step| (32 * step).min(length - 32)) {
            // SAFETY: `at + 32` is at most `length`.
            unsafe { ends::<16>(from.add(at), to.add(at), 32) }
        }
    }
    // SAFETY: the caller vouches for `length` bytes, and each arm touches just those.
    unsafe {
        match length {
            33.. => long(from, to, length),
            8.. => {
                let [a, b, c, d] = word_offsets(length);
                let word = |at: usize| to.add(at).cast::<Word>().write(from.add(at).cast::<Word>().read());
                word(a);
                word(b);
                word(c);
                word(d);
            }
            4.. => ends::<4>(from, to, length),
            2.. => ends::<2>(from, to, length),
            1 => ends::<1>(from, to, length),
            0 => {}
        }
    }
}

/// As `extend_from_slice`.
#[inline(always)]
pub(crate) fn append_bytes(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.reserve(bytes.len());
    // SAFETY: there is room for the bytes, which cannot be part of the buffer.
    unsafe {
        copy(bytes.as_ptr(), buffer.as_mut_ptr().add(buffer.len()), bytes.len());
        buffer.set_len(buffer.len() + bytes.len());
    }
}

/// Appends up to 32 bytes and perhaps a line break, if there is room, and says whether it did. `first_word` is the bytes
/// as a number, if they are fewer than 8.
#[inline(always)]
pub(crate) fn try_append_short(buffer: &mut Vec<u8>, bytes: &[u8], first_word: u64, end_line: bool) -> bool {
    let (start, length) = (buffer.len(), bytes.len());
    let fits = length <= 32 && buffer.capacity() - start > 32;
    if fits {
        // SAFETY: there is room for 33 bytes, and all those up to the new length are written.
        unsafe {
            let end = buffer.as_mut_ptr().add(start);
            if length < 8 {
                end.cast::<u64>().write_unaligned(first_word)
            } else {
                copy(bytes.as_ptr(), end, length)
            }
            end.add(length).write(b'\n');
            buffer.set_len(start + length + usize::from(end_line));
        }
    }
    fits
}

/// As `push_str`.
#[inline]
pub(crate) fn append_text(buffer: &mut String, text: &str) {
    // SAFETY: UTF-8 after UTF-8 is UTF-8.
    append_bytes(unsafe { buffer.as_mut_vec() }, text.as_bytes());
}
