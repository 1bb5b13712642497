//! Asks Linux which pages are a process's own, and no longer those of a file: `PAGEMAP_SCAN`, since Linux 6.7.
//!
//! The kernel's `Documentation/admin-guide/mm/pagemap.rst` describes it.

#![allow(unsafe_code)]

use std::{fs::File, ops::Range, os::fd::AsRawFd};

use libc::{PAGE_IS_FILE, PAGE_IS_PRESENT, PAGE_IS_SWAPPED, PAGEMAP_SCAN, page_region, pm_scan_arg};

use crate::fork::PerProcess;

const MOST_REGIONS: usize = 64;

/// The file stands for the process that opened it, so a child of `fork` needs its own.
static PAGEMAP: PerProcess<Option<File>> = PerProcess::new();

/// The ranges of `memory`, which is whole pages, that may have been written since they were mapped. It gives `None`
/// if the kernel cannot tell, or if they are very scattered.
pub fn private_ranges(memory: &[u8]) -> Option<impl Iterator<Item = Range<usize>> + use<>> {
    let pagemap = PAGEMAP.get_or_init(|| File::open("/proc/self/pagemap").ok()).as_ref()?;
    let start = memory.as_ptr().addr() as u64;
    let mut regions = [page_region { start: 0, end: 0, categories: 0 }; MOST_REGIONS];
    let mut scan = pm_scan_arg {
        size: size_of::<pm_scan_arg>() as u64,
        flags: 0,
        start,
        end: start + memory.len() as u64,
        walk_end: 0,
        vec: regions.as_mut_ptr().expose_provenance() as u64,
        vec_len: MOST_REGIONS as u64,
        max_pages: 0,
        category_inverted: PAGE_IS_FILE.into(),
        category_mask: PAGE_IS_FILE.into(),
        category_anyof_mask: (PAGE_IS_PRESENT | PAGE_IS_SWAPPED).into(),
        return_mask: 0,
    };
    // SAFETY: without flags the request changes no page, and writes only `scan` and at most `vec_len` regions.
    let found = unsafe { libc::ioctl(pagemap.as_raw_fd(), PAGEMAP_SCAN, &raw mut scan) };
    let found = usize::try_from(found).ok().filter(|_| scan.walk_end == scan.end)?;
    Some(regions.into_iter().take(found).map(move |it| (it.start - start) as usize..(it.end - start) as usize))
}
