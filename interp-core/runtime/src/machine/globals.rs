//! The values of constants, session bindings and long literals.

use alloc::vec::Vec;
use core::cell::Cell;

/// Compiled code reads these in place.
#[repr(C)]
pub struct Global {
    value: Cell<u64>,
    filled: Cell<bool>,
    /// Whether the current run found it filled.
    settled: bool,
    counted: bool,
}

impl Global {
    pub const SIZE: u32 = size_of::<Global>() as u32;
    pub const VALUE: u32 = core::mem::offset_of!(Global, value) as u32;
    pub const FILLED: u32 = core::mem::offset_of!(Global, filled) as u32;
}

#[derive(Default)]
pub(super) struct Globals(Vec<Global>);

impl Globals {
    /// Follows an image's list of globals, which has grown or shrunk at its end.
    pub fn load(&mut self, counted: &[bool]) {
        self.0.truncate(counted.len());
        let empty = |&counted| Global { value: Cell::new(0), filled: Cell::new(false), settled: false, counted };
        self.0.extend(counted[self.0.len()..].iter().map(empty));
    }

    /// For each global, whether it has a value.
    pub fn filled(&self) -> impl Iterator<Item = bool> {
        self.0.iter().map(|global| global.filled.get())
    }

    /// A global's value, if that may be a cell.
    pub fn root(&self, index: u32) -> Option<u64> {
        self.get(index).filter(|_| self.0[index as usize].counted)
    }

    pub fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<u64> {
        self.0.get(index as usize).filter(|global| global.filled.get()).map(|global| global.value.get())
    }

    #[inline(always)]
    pub fn fill(&self, index: u32, value: u64) {
        if let Some(global) = self.0.get(index as usize) {
            debug_assert!(!global.filled.get(), "a global is filled twice");
            global.value.set(value);
            global.filled.set(true);
        }
    }

    /// Empties a global, and gives the reference that it owned, if any.
    pub fn take(&mut self, index: u32) -> Option<u64> {
        let global = self.0.get_mut(index as usize)?;
        global.settled = false;
        (global.filled.take() && global.counted).then(|| global.value.get())
    }

    /// Remembers which globals are filled, for [`restore`](Self::restore).
    pub fn settle(&mut self) {
        self.0.iter_mut().for_each(|global| global.settled = global.filled.get());
    }

    pub fn restore(&mut self) {
        self.0.iter().for_each(|global| global.filled.set(global.settled));
    }

    /// The values that may be cells.
    pub fn roots(&self) -> Vec<u64> {
        self.0.iter().filter(|global| global.counted && global.filled.get()).map(|global| global.value.get()).collect()
    }
}
