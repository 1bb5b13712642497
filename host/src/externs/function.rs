//! Which closures can be host functions.

use std::{any::type_name, ops::Deref, pin::Pin, sync::Arc};

use anyhow::{Context as _, Result};
use serde_json::value::RawValue;

use super::{Resources, Signature, Value};

/// A host function that has started.
pub enum StartedCall {
    Finished(String),
    Pending(Pin<Box<dyn Future<Output = PendingResult> + Send>>),
}

/// A result that waits to be turned into JSON, which may make handles.
pub type PendingResult = Box<dyn FnOnce(&mut Resources) -> Result<String> + Send>;

type Args<'a> = std::slice::Iter<'a, &'a RawValue>;

/// A parameter of a host function: any [`Value`], or a [`Context`].
pub trait Param: Sized {
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn take(args: &mut Args, resources: &mut Resources) -> Result<Self>;
}

impl<T: Value> Param for T {
    fn describe(signature: &mut Signature) {
        if !signature.text.ends_with('(') {
            signature.text += ", ";
        }
        <T as Value>::describe(signature);
    }

    fn take(args: &mut Args, resources: &mut Resources) -> Result<Self> {
        T::read(args.next().context("an argument is missing")?, resources)
    }
}

/// A parameter that the program does not pass: what [`Instance::context`](crate::Instance::context) was given, such
/// as the tenant of this request.
pub struct Context<T>(Arc<T>);

impl<T> Deref for Context<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Send + Sync + 'static> Param for Context<T> {
    fn describe(_: &mut Signature) {}

    fn take(_: &mut Args, resources: &mut Resources) -> Result<Self> {
        let context = resources.context.clone().and_then(|context| context.downcast().ok());
        context.map(Context).with_context(|| format!("the instance has no context of type {}", type_name::<T>()))
    }
}

/// The result of a host function: any [`Value`], or an [`anyhow::Result`] of one, whose error ends the run.
///
/// Any other `Result` is the program's own `Result`, which it can handle.
pub trait Returned: Sized + 'static {
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn into_json(self, resources: &mut Resources) -> Result<String>;
}

impl<T: Value> Returned for T {
    fn describe(signature: &mut Signature) {
        <T as Value>::describe(signature);
    }

    fn into_json(self, resources: &mut Resources) -> Result<String> {
        let mut json = Vec::new();
        self.write(&mut json, resources)?;
        Ok(String::from_utf8(json)?)
    }
}

impl<T: Value> Returned for Result<T> {
    fn describe(signature: &mut Signature) {
        <T as Value>::describe(signature);
    }

    fn into_json(self, resources: &mut Resources) -> Result<String> {
        self?.into_json(resources)
    }
}

/// A closure whose parameters are [`Param`]s.
pub trait Closure<Params>: Send + Sync + 'static {
    type Output;
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn call(&self, args: &[&RawValue], resources: &mut Resources) -> Result<Self::Output>;
}

macro_rules! closures {
    ($(($($param:ident)*))*) => {$(
        #[allow(unused_variables, unused_mut, reason = "a closure may have no parameters")]
        impl<Func, R, $($param: Param),*> Closure<($($param,)*)> for Func
        where
            Func: Fn($($param),*) -> R + Send + Sync + 'static,
        {
            type Output = R;

            fn describe(signature: &mut Signature) {
                $($param::describe(signature);)*
            }

            fn call(&self, args: &[&RawValue], resources: &mut Resources) -> Result<R> {
                let mut args = args.iter();
                Ok(self($($param::take(&mut args, resources)?),*))
            }
        }
    )*};
}

closures!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F));
