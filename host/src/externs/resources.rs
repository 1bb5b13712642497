//! Handles. The host keeps each resource, and the program only its number, which is checked at every use.
//!
//! For example, `open` returns `Owned(file)`, which is stored under 1. `close(1)` takes it out again, so a second
//! `close(1)` finds nothing. Whatever is still stored when the run ends is dropped.

use std::{
    any::Any,
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use anyhow::{Context as _, Result, anyhow, ensure};
use ephapax_runtime::bytecode::Linearity;
use ephapax_session::HostType;
use serde_json::value::RawValue;

use super::{Signature, Value, catch_panic};

/// A Rust type that programs hold as an extern type.
///
/// The host gets each value back exactly once: as an [`Owned`] argument or, if the run ends while the program holds
/// it, by dropping it. So let [`Drop`] close the file or roll the transaction back.
pub trait Resource: Send + Sync + 'static {
    /// The name under which programs declare it.
    const NAME: &'static str;
    /// How they must declare it. Host functions take an unrestricted one as [`Borrowed`].
    const LINEARITY: Linearity = Linearity::Linear;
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

type Shared = Arc<dyn Any + Send + Sync>;

/// What the host keeps for one instance.
pub struct Resources {
    held: BTreeMap<u32, (Shared, Linearity)>,
    /// Numbers are not used again while any handle lives, so a stale one names nothing.
    last: u32,
    capacity: usize,
    pub(crate) context: Option<Shared>,
}

/// A handle that the program holds.
#[derive(Clone, Copy)]
pub struct Handle {
    pub number: u32,
    pub linearity: Linearity,
}

impl Resources {
    pub(crate) fn new(capacity: usize) -> Self {
        Resources { held: BTreeMap::new(), last: 0, capacity, context: None }
    }

    /// The number of the newest handle.
    pub(crate) fn last(&self) -> u32 {
        self.last
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Drops the resources that `lost` picks, newest first. Call it when the program can no longer reach them.
    pub(crate) fn drop_where(&mut self, lost: impl Fn(Handle) -> bool) {
        let picked = self.held.extract_if(.., |&number, &mut (_, linearity)| lost(Handle { number, linearity }));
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

    fn insert<T: Resource>(&mut self, resource: T) -> Result<u32> {
        ensure!(self.held.len() < self.capacity, "the program holds {} handles, which is the limit", self.capacity);
        ensure!(self.last < i32::MAX as u32, "the program has used up its handle numbers");
        self.last += 1;
        self.held.insert(self.last, (Arc::new(resource), T::LINEARITY));
        Ok(self.last)
    }

    fn get<T: Resource>(&self, json: &RawValue) -> Result<(u32, Arc<T>)> {
        let number = json.get().parse().ok();
        let found = number.and_then(|number| Some((number, self.held.get(&number)?.0.clone().downcast().ok()?)));
        found.with_context(|| format!("the program holds no such {}", T::NAME))
    }
}

impl Drop for Resources {
    fn drop(&mut self) {
        self.drop_where(|_| true);
    }
}

fn describe<T: Resource>(signature: &mut Signature) {
    signature.text += T::NAME;
    let ty = HostType { name: T::NAME.into(), linearity: T::LINEARITY };
    if !signature.types.contains(&ty) {
        signature.types.push(ty);
    }
}

impl<T: Resource> Value for Owned<T> {
    fn describe(signature: &mut Signature) {
        describe::<T>(signature);
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        ensure!(T::LINEARITY != Linearity::Unrestricted, "{} is unrestricted, so it can only be borrowed", T::NAME);
        let (number, resource) = resources.get(json)?;
        resources.held.remove(&number);
        Arc::into_inner(resource).map(Owned).with_context(|| format!("the {} is still borrowed", T::NAME))
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        Ok(serde_json::to_writer(json, &resources.insert(self.0)?)?)
    }
}

impl<T: Resource> Value for Borrowed<T> {
    fn describe(signature: &mut Signature) {
        signature.text += "&";
        describe::<T>(signature);
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        resources.get(json).map(|(_, resource)| Borrowed(resource))
    }

    fn write(self, _: &mut Vec<u8>, _: &mut Resources) -> Result<()> {
        Err(anyhow!("a borrowed {} cannot be returned", T::NAME))
    }
}
