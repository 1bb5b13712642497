//! The arguments and results of host functions whose types are known only at run time.

use anyhow::{Context as _, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{Context, Handles, Param, Value};
use crate::exact::{Boundary, from_json, to_json};

/// A call of a [`Host::dynamic_function`](crate::Host::dynamic_function).
pub struct Call<'a> {
    pub(super) args: &'a [&'a RawValue],
    pub(super) handles: &'a mut Handles,
}

impl<'a> Call<'a> {
    /// The arguments as JSON, in which a handle is its number. They have the types that the function was given.
    pub fn args(&self) -> &'a [&'a RawValue] {
        self.args
    }

    /// One argument, exactly or as an error.
    pub fn arg<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        Ok(from_json(self.args.get(index).context("an argument is missing")?.get(), Boundary::Extern)?)
    }

    /// Take each handle that the program gives up in this call. One that is left is dropped when the run ends.
    pub fn handles(&mut self) -> &mut Handles {
        self.handles
    }

    /// What [`Instance::context`](crate::Instance::context) was given.
    pub fn context<T: Send + Sync + 'static>(&mut self) -> Result<Context<T>> {
        Context::take(&mut [].iter(), self.handles)
    }
}

/// The result of a host call. Its type is checked when the program gets it.
pub struct Untyped(Form);

enum Form {
    Json(String),
    Deferred(Box<Write>),
}

type Write = dyn FnOnce(&mut Handles) -> Result<String> + Send;

impl Untyped {
    /// JSON text.
    pub fn json(text: impl Into<String>) -> Self {
        Untyped(Form::Json(text.into()))
    }

    /// Any value that serde writes, or an error if it would not arrive exactly.
    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(Self::json(to_json(value, Boundary::Extern)?))
    }

    /// A value that may hold [`Owned`](crate::Owned) resources.
    pub fn value(value: impl Value + Send) -> Self {
        Self::with_handles(|handles| super::function::to_json(value, handles))
    }

    /// JSON text that needs new handles. `write` is called when the program gets the result, and is dropped if the run
    /// ends before that.
    pub fn with_handles(write: impl FnOnce(&mut Handles) -> Result<String> + Send + 'static) -> Self {
        Untyped(Form::Deferred(Box::new(write)))
    }

    pub(crate) fn into_json(self, handles: &mut Handles) -> Result<String> {
        match self.0 {
            Form::Json(text) => Ok(text),
            Form::Deferred(write) => super::catch_panic(|| write(handles)),
        }
    }
}
