//! A guest as it was just after it loaded a program, from which others start and to which they return.
//!
//! A wasm instance's state is its memory, its globals and its tables. The guest exports its one mutable global and has
//! no instruction that writes a table, which a test checks. So once the memory and that global are put back, nothing
//! is left of a call, whatever the call did. The host does all of that itself, and asks the guest nothing.

#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod image;
#[cfg(target_os = "linux")]
mod pagemap;

use std::{ops::Range, sync::Arc};

use image::{Mapping, MemoryImage};
use wasmtime::{Global, InstancePre, Mutability, Val, ensure};

use super::{Guest, GuestLimiter, StoreData, message::guest_bytes};
use crate::{Error, Result, fork};

pub struct Snapshot {
    module: InstancePre<StoreData>,
    image: Arc<MemoryImage>,
    pages: u64,
    globals: Vec<Val>,
    limiter: GuestLimiter,
}

/// What a guest that came from a snapshot needs to return to it.
pub(super) struct Restorer {
    snapshot: Arc<Snapshot>,
    mapping: Mapping,
    globals: Vec<Global>,
}

impl Restorer {
    /// Whether the host may write these bytes of the guest's memory.
    pub fn allows_write(&self, range: Range<usize>) -> bool {
        let frozen = self.snapshot.image.frozen();
        range.end <= frozen.start || frozen.end <= range.start || frozen.is_empty()
    }
}

impl Guest {
    /// Takes a snapshot of a guest that has loaded a program and run nothing. It fails where the system has no way.
    pub fn snapshot(&mut self) -> Result<Arc<Snapshot>> {
        self.try_snapshot().map(Arc::new).map_err(|error| Error::Backend(format!("no snapshot: {error:#}")))
    }

    fn try_snapshot(&mut self) -> wasmtime::Result<Snapshot> {
        let module = fork::critical_section(|| super::engine::unpooled(&self.module))?;
        let layout = fork::critical_section(|| self.instance.get_typed_func::<(), u32>(&mut *self.store, "layout"))?;
        let address = layout.call(&mut *self.store, ())?;
        // A guest that lies here only spoils its own program: every call starts from the same image.
        let memory = self.memory.data(&*self.store);
        let words = guest_bytes(memory, address, 32).map_err(wasmtime::Error::msg)?.as_chunks().0;
        let offset = |index: usize| (u32::from_le_bytes(words[index]) as usize).min(memory.len());
        let [frozen, blank @ ..] = [0, 2, 4, 6].map(|index| offset(index)..offset(index + 1));
        let image = MemoryImage::new(memory, frozen, &blank)?.into();
        let globals = self.mutable_globals().iter().map(|global| global.get(&mut *self.store)).collect();
        let (pages, limiter) = (self.memory.size(&*self.store), self.store.data().limiter.clone());
        Ok(Snapshot { module, image, pages, globals, limiter })
    }

    /// Makes a guest that shares the snapshot's memory until it writes to it.
    pub fn from_snapshot(snapshot: &Arc<Snapshot>) -> Result<Self> {
        let guest = fork::critical_section(|| Self::try_from_snapshot(snapshot));
        guest.map_err(|error| Error::Backend(format!("cannot start from a snapshot: {error:#}")))
    }

    fn try_from_snapshot(snapshot: &Arc<Snapshot>) -> wasmtime::Result<Self> {
        let mut guest = Guest::instantiate(&snapshot.module)?;
        let store = &mut *guest.store;
        store.data_mut().limiter = snapshot.limiter.clone();
        let growth = snapshot.pages.saturating_sub(guest.memory.size(&*store));
        guest.memory.grow(&mut *store, growth)?;
        let mapping = Mapping::new(&snapshot.image, store, guest.memory)?;
        guest.restorer = Some(Restorer { snapshot: Arc::clone(snapshot), mapping, globals: guest.mutable_globals() });
        guest.restore_globals()?;
        Ok(guest)
    }

    /// Returns to the snapshot, and says whether it could. A memory that has grown cannot shrink.
    pub(super) fn restore(&mut self) -> bool {
        let Some(Restorer { mapping, .. }) = &self.restorer else { return false };
        mapping.restore(self.memory.data_mut(&mut *self.store)).is_ok() && self.restore_globals().is_ok()
    }

    fn restore_globals(&mut self) -> wasmtime::Result<()> {
        let Some(Restorer { snapshot, globals, .. }) = &self.restorer else { return Ok(()) };
        ensure!(globals.len() == snapshot.globals.len(), "the snapshot is of another module");
        let state = self.store.data_mut();
        (state.limiter, state.crash) = (snapshot.limiter.clone(), String::new());
        globals.iter().zip(&snapshot.globals).try_for_each(|(global, value)| global.set(&mut *self.store, *value))
    }

    fn mutable_globals(&mut self) -> Vec<Global> {
        let exports = self.instance.exports(&mut *self.store);
        let mut globals: Vec<Global> = exports.filter_map(|export| export.into_global()).collect();
        globals.retain(|global| global.ty(&*self.store).mutability() == Mutability::Var);
        globals
    }
}
