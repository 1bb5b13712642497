//! The values of constants, session bindings and long literals.
//!
//! A global starts empty, and the first run that needs it fills it. A list of the filled ones lets a run be undone in
//! time that does not depend on how many globals there are. Those that came frozen with the program are not on it.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

/// Compiled code reads these in place.
#[repr(C)]
pub struct Global {
    value: Cell<u64>,
    filled: Cell<bool>,
    counted: bool,
}

impl Global {
    pub const SIZE: u32 = size_of::<Global>() as u32;
    pub const VALUE: u32 = core::mem::offset_of!(Global, value) as u32;
    pub const FILLED: u32 = core::mem::offset_of!(Global, filled) as u32;
}

#[derive(Default)]
pub(super) struct Globals {
    all: Vec<Global>,
    /// Those that runs have filled, oldest first.
    filled: RefCell<Vec<u32>>,
    /// How many of those [`roll_back`](Self::roll_back) keeps.
    committed: usize,
}

impl Globals {
    /// Follows an image's list of globals, which has grown at its end, or lost empty ones there.
    pub fn load(&mut self, counted: &[bool]) {
        self.all.truncate(counted.len());
        let empty = |&counted| Global { value: Cell::new(0), filled: Cell::new(false), counted };
        self.all.extend(counted[self.all.len()..].iter().map(empty));
    }

    /// For each global, whether it has a value.
    pub fn filled(&self) -> impl Iterator<Item = bool> {
        self.all.iter().map(|global| global.filled.get())
    }

    /// A global's value, if that may be a cell.
    pub fn root(&self, index: u32) -> Option<u64> {
        self.get(index).filter(|_| self.all[index as usize].counted)
    }

    pub fn address(&self) -> usize {
        self.all.as_ptr().expose_provenance()
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<u64> {
        self.all.get(index as usize).filter(|global| global.filled.get()).map(|global| global.value.get())
    }

    /// Gives a global a value, which it then owns.
    #[inline(never)]
    pub fn fill(&self, index: u32, value: u64) {
        self.fill_for_good(index, value);
        self.filled.borrow_mut().push(index);
    }

    /// Gives a global a value that is frozen, and so outlives every run.
    pub fn fill_for_good(&self, index: u32, value: u64) {
        if let Some(global) = self.all.get(index as usize) {
            debug_assert!(!global.filled.get(), "a global is filled twice");
            global.value.set(value);
            global.filled.set(true);
        }
    }

    /// Between runs, empties a global, and gives the reference that it owned, if any.
    pub fn take(&mut self, index: u32) -> Option<u64> {
        let global = self.all.get(index as usize)?;
        let owned = (global.filled.take() && global.counted).then(|| global.value.get());
        self.filled.get_mut().retain(|&other| other != index);
        self.commit();
        owned
    }

    pub fn commit(&mut self) {
        self.committed = self.filled.get_mut().len();
    }

    /// Empties the globals that were filled since the last [`commit`](Self::commit). It frees nothing.
    pub fn roll_back(&mut self) {
        for index in self.filled.get_mut().drain(self.committed..) {
            self.all[index as usize].filled.set(false);
        }
    }

    /// Empties all that are not frozen. It frees nothing.
    pub fn forget(&mut self) {
        self.committed = 0;
        self.roll_back();
    }

    /// Whether there are any [`roots`](Self::roots).
    pub fn hold_cells(&self) -> bool {
        self.filled.borrow().iter().any(|&index| self.all[index as usize].counted)
    }

    /// The values that may be cells, without those that came frozen.
    pub fn roots(&self) -> Vec<u64> {
        let filled = self.filled.borrow();
        let globals = filled.iter().map(|&index| &self.all[index as usize]);
        globals.filter(|global| global.counted).map(|global| global.value.get()).collect()
    }
}
