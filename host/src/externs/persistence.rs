//! How resources outlive the process, in a suspended run.
//!
//! A resource is at each time either in a table of handles or in the bytes, and never in both. So if one of several
//! cannot be saved or restored, the others go back to where they were.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context as _, Result, ensure};
use ephapax_session::record::{HostState, SavedHandle};

use super::{
    Handles, Host, catch_panic,
    handles::{Held, Shared},
};

/// How the resources of one type become text, and come back.
#[derive(Clone)]
pub(super) struct Persistence {
    save: Arc<dyn Fn(Shared) -> Result<String> + Send + Sync>,
    restore: Arc<Restore>,
}

type Restore = dyn Fn(&str) -> Result<Shared> + Send + Sync;

impl Host {
    /// Says how a handle of the type of this name passes through a [suspension](crate::Run::suspend).
    ///
    /// `save` takes the resource without ending it, so it must disarm a `Drop` that would. `restore` makes it again,
    /// perhaps in another process. It gets whatever the bytes hold, so check that as you would a request.
    #[must_use]
    pub fn persist<T: Send + Sync + 'static>(
        mut self,
        name: &str,
        save: impl Fn(T) -> Result<String> + Send + Sync + 'static,
        restore: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let save = Arc::new(move |resource: Shared| {
            let resource = resource.downcast().ok().context("`Host::persist` was given another Rust type for it")?;
            catch_panic(|| save(Arc::into_inner(resource).context("it is still borrowed")?))
        });
        let restore = Arc::new(move |saved: &str| Ok(Arc::new(catch_panic(|| restore(saved))?) as Shared));
        self.persistence.insert(name.into(), Persistence { save, restore });
        self
    }

    fn persistence(&self, name: &str) -> Result<&Persistence> {
        self.persistence.get(name).with_context(|| format!("the host does not say how to save and restore a {name}"))
    }
}

impl Handles {
    /// Moves every resource into `state`. After an error, those that are left are still in the table.
    pub(crate) fn save(&mut self, state: &mut HostState) -> Result<()> {
        let host = Arc::clone(&self.host);
        self.held.values().try_for_each(|held| host.persistence(&held.name).map(drop))?;
        state.last_handle = self.last;
        while let Some((number, Held { resource, name, .. })) = self.held.pop_last() {
            match (host.persistence(&name)?.save)(resource) {
                Ok(saved) => _ = state.handles.insert(number, SavedHandle { ty: name.into(), saved }),
                Err(error) => {
                    for (&number, saved) in &state.handles {
                        self.held.extend(self.restored(saved).map(|held| (number, held)));
                    }
                    return Err(error.context(format!("a {name} could not be saved")));
                }
            }
        }
        Ok(())
    }

    /// Fills an empty table. After an error no resource has been ended, so the state can be tried again.
    pub(crate) fn restore(&mut self, state: &HostState) -> Result<()> {
        let (host, count) = (Arc::clone(&self.host), state.handles.len());
        ensure!(count <= host.max_handles, "it holds {count} handles, and the limit is {}", host.max_handles);
        state.handles.values().try_for_each(|saved| host.persistence(&saved.ty).map(drop))?;
        let mut restored: BTreeMap<u32, Held> = BTreeMap::new();
        for (&number, saved) in &state.handles {
            match self.restored(saved) {
                Ok(held) => _ = restored.insert(number, held),
                Err(error) => {
                    for Held { resource, name, .. } in restored.into_values() {
                        let _ = (host.persistence(&name)?.save)(resource);
                    }
                    return Err(error.context(format!("a {} could not be restored", saved.ty)));
                }
            }
        }
        (self.held, self.last) = (restored, state.last_handle);
        Ok(())
    }

    fn restored(&self, SavedHandle { ty, saved }: &SavedHandle) -> Result<Held> {
        let linearity = self.host.linearity_of(ty)?;
        Ok(Held { resource: (self.host.persistence(ty)?.restore)(saved)?, name: ty.clone().into(), linearity })
    }
}
