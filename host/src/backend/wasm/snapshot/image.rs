//! A guest's memory as a file, which other guests map copy-on-write.
//!
//! ```text
//! | stack | statics and program | frozen constants | room for a call | spare |
//!   blank   stored                stored, read-only   blank             stored
//! ```
//!
//! A call dirties a dozen pages, mostly the same ones each time. The kernel says which pages are dirty, and copying the
//! image over those is several times as quick as dropping them and faulting them in again. The constants are
//! read-only, so they need not be searched, and a call's cost does not depend on their size.

#![allow(unsafe_code)]

use std::{
    fs::File,
    io,
    ops::Range,
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::fs::FileExt,
    },
    ptr, slice,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, PROT_READ, PROT_WRITE, c_int, c_void};
use wasmtime::{Memory, Store, unix::StoreExt};

use super::pagemap::private_ranges;

/// Ranges are multiples of a wasm page, which every size of the system's pages divides.
const ALIGNMENT: usize = 1 << 16;
/// Dirty bytes are compared and copied this many at a time.
const BLOCK: usize = 1 << 12;
/// With more dirty bytes than this, or with so many that the last call did not change, the pages are dropped.
const MOST_DIRTY: usize = 2 << 20;
const MOST_UNCHANGED: usize = 128 << 10;

pub struct MemoryImage {
    file: File,
    /// The file, mapped to be read. Its holes are never touched, since that would fill them.
    view: *const u8,
    length: usize,
    /// What the file holds, ascending. The rest is zeros.
    stored: Vec<Range<usize>>,
    frozen: Range<usize>,
}

// SAFETY: the view is only read, and nothing writes the file once it is mapped.
unsafe impl Send for MemoryImage {}
// SAFETY: as for `Send`.
unsafe impl Sync for MemoryImage {}

/// The whole pages in a range.
fn aligned(range: &Range<usize>) -> Option<Range<usize>> {
    Some(range.start.next_multiple_of(ALIGNMENT)..range.end / ALIGNMENT * ALIGNMENT).filter(|it| !it.is_empty())
}

fn checked(status: c_int) -> io::Result<c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

fn mapped(address: *mut c_void) -> io::Result<*mut c_void> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
}

impl MemoryImage {
    /// Copies a wasm memory, in which `frozen` is never written and the `blank` ranges may become zeros.
    pub fn new(memory: &[u8], frozen: Range<usize>, blank: &[Range<usize>]) -> io::Result<Self> {
        let length = memory.len();
        let mut blank: Vec<_> = blank.iter().filter_map(aligned).collect();
        blank.sort_by_key(|range| range.start);
        let (mut stored, mut start) = (Vec::new(), 0);
        for gap in blank.into_iter().chain(std::iter::once(length..length)) {
            stored.extend(aligned(&(start..gap.start)));
            start = start.max(gap.end);
        }
        // SAFETY: the name is a C string, and nothing else owns the new descriptor.
        let file = unsafe { File::from_raw_fd(checked(libc::memfd_create(c"ephapax".as_ptr(), libc::MFD_CLOEXEC))?) };
        file.set_len(length as u64)?;
        stored.iter().try_for_each(|range| file.write_all_at(&memory[range.clone()], range.start as u64))?;
        // SAFETY: the system chooses the address, so the mapping replaces nothing.
        let view = mapped(unsafe { libc::mmap(ptr::null_mut(), length, PROT_READ, MAP_SHARED, file.as_raw_fd(), 0) })?;
        Ok(MemoryImage { file, view: view.cast(), length, stored, frozen: aligned(&frozen).unwrap_or(0..0) })
    }

    /// The part that is mapped read-only.
    pub fn frozen(&self) -> Range<usize> {
        self.frozen.clone()
    }

    fn block(&self, offset: usize) -> &[u8] {
        if !self.stored.iter().any(|range| range.contains(&offset)) {
            return &[0; BLOCK];
        }
        // SAFETY: stored ranges are whole blocks within the view, which lives as long as `self`.
        unsafe { slice::from_raw_parts(self.view.add(offset / BLOCK * BLOCK), BLOCK) }
    }
}

impl Drop for MemoryImage {
    fn drop(&mut self) {
        // SAFETY: `new` mapped this range, and no slice of it outlives `self`.
        unsafe { libc::munmap(self.view.cast_mut().cast(), self.length) };
    }
}

/// An image in the place of a guest's memory.
pub struct Mapping {
    image: Arc<MemoryImage>,
    base: usize,
    /// Whether the guest has written to the frozen part, which is then no longer protected.
    thawed: Arc<AtomicBool>,
}

impl Mapping {
    /// The memory must not be from wasmtime's pool, which would hand the mapping on to another instance. The host must
    /// not write to its [`frozen`](MemoryImage::frozen) part afterwards.
    pub fn new<T>(image: &Arc<MemoryImage>, store: &mut Store<T>, memory: Memory) -> io::Result<Self> {
        let (base, length) = (memory.data_ptr(&*store), memory.data_size(&*store));
        if length != image.length || store.engine().get_pooling_config().is_some() {
            return Err(io::Error::other("the image does not fit this memory"));
        }
        let (access, private) = (PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE);
        let frozen = base.wrapping_add(image.frozen.start).cast::<c_void>();
        // SAFETY: each range lies in the memory, which nothing else borrows. Wasmtime unmaps all of it with the store.
        unsafe {
            mapped(libc::mmap(base.cast(), length, access, private | MAP_ANONYMOUS, -1, 0))?;
            // One write would dirty all of a huge page. A kernel that has none refuses this.
            libc::madvise(base.cast(), length, libc::MADV_NOHUGEPAGE);
            for range in &image.stored {
                let (file, offset) = (image.file.as_raw_fd(), range.start as libc::off_t);
                mapped(libc::mmap(base.add(range.start).cast(), range.len(), access, private, file, offset))?;
            }
            checked(libc::mprotect(frozen, image.frozen.len(), PROT_READ))?;
        }

        // Only a faulty guest writes there. Wasmtime would make that a trap, but not if it comes from `memory.copy`,
        // which runs in the host. So the write is let through, to the guest's own copy, and the guest is not used again.
        let thawed = Arc::new(AtomicBool::new(false));
        let (flag, start, size) = (Arc::clone(&thawed), frozen.expose_provenance(), image.frozen.len());
        let handler = move |signal: c_int, info: *const libc::siginfo_t, _: *const c_void| {
            // SAFETY: the system gives valid details with a signal, and the range is in the memory of this store.
            unsafe {
                signal == libc::SIGSEGV
                    && (start..start + size).contains(&(*info).si_addr().addr())
                    && !flag.swap(true, Relaxed)
                    && libc::mprotect(ptr::with_exposed_provenance_mut(start), size, access) == 0
            }
        };
        // SAFETY: the handler only swaps an atomic and makes a system call, which a signal handler may.
        unsafe { store.set_signal_handler(handler) };
        Ok(Mapping { image: Arc::clone(image), base: base.addr(), thawed })
    }

    /// Makes the memory equal to the image again.
    pub fn restore(&self, memory: &mut [u8]) -> io::Result<()> {
        if (memory.as_ptr().addr(), memory.len()) != (self.base, self.image.length) || self.thawed.load(Relaxed) {
            return Err(io::Error::other("the memory has grown, or its constants were written"));
        }
        let frozen = self.image.frozen();
        for part in [0..frozen.start, frozen.end..memory.len()].into_iter().filter(|part| !part.is_empty()) {
            let (offset, part) = (part.start, &mut memory[part]);
            if self.overwrite_dirty(part, offset).is_none() {
                // SAFETY: the pages are this mapping's and are borrowed here. They next read as the image has them.
                checked(unsafe { libc::madvise(part.as_mut_ptr().cast(), part.len(), libc::MADV_DONTNEED) })?;
            }
        }
        Ok(())
    }

    /// Restores a part that starts at `offset`, or gives `None` if it is better to drop its pages.
    fn overwrite_dirty(&self, part: &mut [u8], offset: usize) -> Option<()> {
        let (mut dirty, mut unchanged) = (0, 0);
        for range in private_ranges(part)? {
            dirty = Some(dirty + range.len()).filter(|&dirty| dirty <= MOST_DIRTY)?;
            for (at, block) in (offset + range.start..).step_by(BLOCK).zip(part[range].chunks_exact_mut(BLOCK)) {
                match self.image.block(at) {
                    original if original == block => unchanged += BLOCK,
                    original => block.copy_from_slice(original),
                }
            }
        }
        (unchanged <= MOST_UNCHANGED).then_some(())
    }
}
