//! Which closures can be host functions.

use std::{any::type_name, mem, ops::Deref, sync::Arc};

use anyhow::{Context as _, Result};
use serde_json::value::RawValue;

use super::{Handles, Signature, Value};

type Args<'a> = std::slice::Iter<'a, &'a RawValue>;

/// A parameter of a host function: any [`Value`], or a [`Context`].
pub trait Param: Sized {
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn take(args: &mut Args, handles: &mut Handles) -> Result<Self>;
}

impl<T: Value> Param for T {
    fn describe(signature: &mut Signature) {
        <T as Value>::describe(signature);
        signature.params.push(mem::take(&mut signature.text));
    }

    fn take(args: &mut Args, handles: &mut Handles) -> Result<Self> {
        T::read(args.next().context("an argument is missing")?, handles)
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

    fn take(_: &mut Args, handles: &mut Handles) -> Result<Self> {
        let context = handles.context.clone().and_then(|context| context.downcast().ok());
        context.map(Context).with_context(|| format!("the instance has no context of type {}", type_name::<T>()))
    }
}

/// The result of a host function that may have none yet.
pub enum Answer<T> {
    Now(T),
    /// The run is [suspended](crate::Run::finish) once it can do nothing more without the result. The text is yours, to
    /// know the call by when it is resumed.
    Later(String),
}

/// The result of a host function: any [`Value`], an [`Answer`] with one, or an [`anyhow::Result`] of either, whose error
/// ends the run.
///
/// Any other `Result` is the program's own `Result`, which it can handle.
pub trait Returned: Sized + 'static {
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn into_json(self, handles: &mut Handles) -> Result<String>;
    /// The ticket of [`Answer::Later`].
    #[doc(hidden)]
    fn later(&self) -> Option<&str> {
        None
    }
}

pub(super) fn to_json(value: impl Value, handles: &mut Handles) -> Result<String> {
    let mut json = Vec::new();
    value.write(&mut json, handles)?;
    Ok(String::from_utf8(json)?)
}

impl<T: Value> Returned for T {
    fn describe(signature: &mut Signature) {
        <T as Value>::describe(signature);
    }

    fn into_json(self, handles: &mut Handles) -> Result<String> {
        to_json(self, handles)
    }
}

impl<T: Value> Returned for Answer<T> {
    fn describe(signature: &mut Signature) {
        <T as Value>::describe(signature);
    }

    fn into_json(self, handles: &mut Handles) -> Result<String> {
        let Answer::Now(value) = self else { anyhow::bail!("it has no result yet") };
        to_json(value, handles)
    }

    fn later(&self) -> Option<&str> {
        if let Answer::Later(ticket) = self { Some(ticket) } else { None }
    }
}

impl<T: Returned> Returned for Result<T> {
    fn describe(signature: &mut Signature) {
        T::describe(signature);
    }

    fn into_json(self, handles: &mut Handles) -> Result<String> {
        self?.into_json(handles)
    }

    fn later(&self) -> Option<&str> {
        self.as_ref().ok()?.later()
    }
}

/// A closure whose parameters are [`Param`]s.
pub trait Closure<Params>: Send + Sync + 'static {
    type Output;
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn call(&self, args: &[&RawValue], handles: &mut Handles) -> Result<Self::Output>;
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

            fn call(&self, args: &[&RawValue], handles: &mut Handles) -> Result<R> {
                let mut args = args.iter();
                Ok(self($($param::take(&mut args, handles)?),*))
            }
        }
    )*};
}

closures! {
    () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H) (A B C D E F G H I)
    (A B C D E F G H I J) (A B C D E F G H I J K) (A B C D E F G H I J K L)
}
