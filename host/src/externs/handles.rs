//! Handles. The host keeps each resource, and the program only its number, which is checked at every use.
//!
//! For example, `open` returns `Owned(file)`, which is stored under 1. `close(1)` takes it out again, so a second
//! `close(1)` finds nothing. Whatever is still stored when the run ends is dropped.

use std::{
    any::Any,
    borrow::Cow,
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use anyhow::{Context as _, Result, anyhow, ensure};
use ephapax_runtime::bytecode::Linearity;
use ephapax_session::HostType;
use serde_json::value::RawValue;

use super::{Host, Signature, Value, catch_panic};

/// A Rust type that programs hold as an extern type.
///
/// The host gets each value back exactly once: as an [`Owned`] argument or, if the run ends while the program holds
/// it, by dropping it. So let [`Drop`] close the file or roll the transaction back.
pub trait Resource: Send + Sync + 'static {
    /// The name under which programs declare it.
    const NAME: &'static str;
    /// How they must declare it. Host functions take an unrestricted one as [`Borrowed`].
    const LINEARITY: Linearity = Linearity::Linear;
    /// For [`Host::declarations`].
    const DOC: &'static str = "";
}

/// A resource that changes hands: a result of type `T` gives it to the program, and a parameter takes it back.
pub struct Owned<T>(pub T);

/// A parameter of type `&T`: the program keeps the resource. To change it, give it a `Mutex`.
pub struct Borrowed<T>(Arc<T>);

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Owned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Deref for Borrowed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub(super) type Shared = Arc<dyn Any + Send + Sync>;

pub(super) struct Held {
    pub resource: Shared,
    /// Of its type.
    pub name: Cow<'static, str>,
    pub linearity: Linearity,
}

/// The resources that one instance or session holds, by their handles. Typed host functions never need it.
pub struct Handles {
    pub(super) held: BTreeMap<u32, Held>,
    /// Numbers are not used again while any handle lives, so a stale one names nothing.
    pub(super) last: u32,
    pub(super) host: Arc<Host>,
    pub(crate) context: Option<Shared>,
}

/// A handle that the program holds.
#[derive(Clone, Copy)]
pub struct Handle {
    pub number: u32,
    pub linearity: Linearity,
}

impl Handles {
    pub(crate) fn new(host: Arc<Host>) -> Self {
        Handles { held: BTreeMap::new(), last: 0, host, context: None }
    }

    /// The number of the newest handle.
    pub(crate) fn last(&self) -> u32 {
        self.last
    }

    pub(crate) fn len(&self) -> usize {
        self.held.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Drops the resources that `lost` picks, newest first. Call it when the program can no longer reach them.
    pub(crate) fn drop_where(&mut self, lost: impl Fn(Handle) -> bool) {
        let picked = self.held.extract_if(.., |&number, held| lost(Handle { number, linearity: held.linearity }));
        for resource in picked.collect::<Vec<_>>().into_iter().rev() {
            // One that panics as it closes must not keep the others open. The panic hook has reported it.
            let _ = catch_panic(|| {
                drop(resource);
                Ok(())
            });
        }
        if self.held.is_empty() {
            self.last = 0;
        }
    }

    /// Makes a handle of the type of this name, which a function or [`Host::handle_type`] has registered.
    pub fn insert<T: Send + Sync + 'static>(&mut self, name: &str, resource: T) -> Result<u32> {
        let linearity = self.host.linearity_of(name)?;
        self.hold(Held { resource: Arc::new(resource), name: name.to_owned().into(), linearity })
    }

    fn hold(&mut self, held: Held) -> Result<u32> {
        let capacity = self.host.max_handles;
        ensure!(self.held.len() < capacity, "the program holds {capacity} handles, which is the limit");
        ensure!(self.last < i32::MAX as u32, "the program has used up its handle numbers");
        self.last += 1;
        self.held.insert(self.last, held);
        Ok(self.last)
    }

    /// The resource behind a handle that the program lends, or that is unrestricted.
    pub fn get<T: Send + Sync + 'static>(&self, name: &str, handle: u32) -> Result<Borrowed<T>> {
        let held = self.held.get(&handle).filter(|held| held.name == name);
        let found = held.and_then(|held| held.resource.clone().downcast().ok());
        found.map(Borrowed).with_context(|| format!("the program holds no such {name}"))
    }

    /// The resource behind a handle that the program gives up.
    pub fn take<T: Send + Sync + 'static>(&mut self, name: &str, handle: u32) -> Result<T> {
        let Borrowed(resource) = self.get(name, handle)?;
        let is_unrestricted = self.held[&handle].linearity == Linearity::Unrestricted;
        ensure!(!is_unrestricted, "{name} is unrestricted, so it can only be borrowed");
        self.held.remove(&handle);
        Arc::into_inner(resource).with_context(|| format!("the {name} is still borrowed"))
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        self.drop_where(|_| true);
    }
}

fn describe<T: Resource>(signature: &mut Signature) {
    signature.text += T::NAME;
    signature.types.push(HostType {
        name: T::NAME.into(),
        linearity: T::LINEARITY,
        definition: None,
        doc: T::DOC.into(),
    });
}

/// No handle has the number 0.
fn number(json: &RawValue) -> u32 {
    json.get().parse().unwrap_or(0)
}

impl<T: Resource> Value for Owned<T> {
    fn describe(signature: &mut Signature) {
        describe::<T>(signature);
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        handles.take(T::NAME, number(json)).map(Owned)
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        let held = Held { resource: Arc::new(self.0), name: T::NAME.into(), linearity: T::LINEARITY };
        Ok(serde_json::to_writer(json, &handles.hold(held)?)?)
    }
}

impl<T: Resource> Value for Borrowed<T> {
    fn describe(signature: &mut Signature) {
        signature.text += "&";
        describe::<T>(signature);
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        handles.get(T::NAME, number(json))
    }

    fn write(self, _: &mut Vec<u8>, _: &mut Handles) -> Result<()> {
        Err(anyhow!("a borrowed {} cannot be returned", T::NAME))
    }
}
