//! Host functions: the only way out of the sandbox.

mod function;
mod resources;
mod value;

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use anyhow::anyhow;
use ephapax_session::{Environment, HostFunction, HostType, Reply};
pub use function::{Closure, Context, Param, Returned};
use function::{PendingResult, StartedCall};
use futures_lite::FutureExt;
pub use resources::{Borrowed, Owned, Resource, Resources};
use serde_json::value::RawValue;
pub use value::{Data, Signature, Value};

use crate::{Error, Result, error::panic_text};

/// The functions and types that programs may declare as `extern`.
///
/// A program that can reach a function that is missing here, or that it declares differently, is refused.
///
/// ```
/// use ephapax::{Borrowed, Host, Owned, Resource, Sandbox};
///
/// struct Ticket(i32);
/// impl Resource for Ticket {
///     const NAME: &str = "Ticket";
/// }
///
/// let host = Host::new()
///     .function("issue", |seat: i32| Owned(Ticket(seat)))
///     .function("seat", |ticket: Borrowed<Ticket>| ticket.0)
///     .function("punch", |_: Owned<Ticket>| ());
/// let program = Sandbox::new().host(host).compile(
///     r#"extern "host" {
///          linear type Ticket
///          fn issue(seat: I32): Ticket
///          fn seat(ticket: &Ticket): I32
///          fn punch(ticket: Ticket): ()
///        }
///        fn ride(): I32 { let t = issue(12); let n = seat(&t); punch(t); n }"#,
/// )?;
/// assert_eq!(program.call::<i32>("ride", ())?, 12);
/// # Ok::<(), ephapax::Error>(())
/// ```
#[derive(Clone)]
pub struct Host {
    functions: Vec<(HostFunction, Arc<Start>)>,
    types: Vec<HostType>,
    pub(crate) max_handles: usize,
}

type Start = dyn Fn(&[&RawValue], &mut Resources) -> anyhow::Result<StartedCall> + Send + Sync;

impl Default for Host {
    fn default() -> Self {
        Host { functions: Vec::new(), types: Vec::new(), max_handles: 1024 }
    }
}

impl Host {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function, or replaces the one of this name. Its signature is read from the closure's types.
    ///
    /// It takes up to six [`Param`]s. If it panics, or gives an [`anyhow::Error`], the run ends in a runtime error.
    /// No limit can stop it while it blocks: give slow work to [`Host::async_function`].
    #[must_use]
    pub fn function<Params, F>(self, name: &str, function: F) -> Self
    where
        F: Closure<Params, Output: Returned>,
    {
        self.add::<Params, F, F::Output>(name, move |args, resources| {
            function.call(args, resources)?.into_json(resources).map(StartedCall::Finished)
        })
    }

    /// Adds a function that gives a future. The run pauses until that is ready, its time is up, or it is cancelled.
    ///
    /// Under [`Instance::call_async`](crate::Instance::call_async) no thread waits meanwhile.
    #[must_use]
    pub fn async_function<Params, F>(self, name: &str, function: F) -> Self
    where
        F: Closure<Params, Output: Future<Output: Returned + Send> + Send + 'static>,
    {
        self.add::<Params, F, <F::Output as Future>::Output>(name, move |args, resources| {
            let future = function.call(args, resources)?;
            Ok(StartedCall::Pending(Box::pin(async {
                let returned = future.await;
                Box::new(|resources: &mut Resources| returned.into_json(resources)) as PendingResult
            })))
        })
    }

    /// Sets how many handles one instance may hold at a time. By default 1024.
    #[must_use]
    pub fn max_handles(self, max_handles: usize) -> Self {
        Host { max_handles, ..self }
    }

    fn add<Params, F: Closure<Params>, R: Returned>(
        mut self,
        name: &str,
        start: impl Fn(&[&RawValue], &mut Resources) -> anyhow::Result<StartedCall> + Send + Sync + 'static,
    ) -> Self {
        let mut signature = Signature { text: "fn(".into(), types: self.types };
        F::describe(&mut signature);
        signature.text += ") -> ";
        R::describe(&mut signature);
        self.types = signature.types;
        self.functions.retain(|(function, _)| function.name != name);
        self.functions.push((HostFunction { name: name.into(), signature: signature.text }, Arc::new(start)));
        self
    }

    pub(crate) fn environment(&self, colour: bool) -> Environment {
        let functions = self.functions.iter().map(|(function, _)| function.clone()).collect();
        Environment { functions, types: self.types.clone(), colour, ..Environment::default() }
    }

    /// Starts the call that a session asked for.
    pub(crate) fn call<'a>(
        &'a self,
        index: u32,
        args: &str,
        resources: &'a mut Resources,
    ) -> Result<impl Future<Output = Reply> + use<'a>> {
        let damaged = || Error::Backend("the guest made a host call that is damaged".into());
        let (function, start) = self.functions.get(index as usize).ok_or_else(damaged)?;
        let args: Vec<&RawValue> = serde_json::from_str(args).map_err(|_| damaged())?;
        let call = catch_panic(|| start(&args, resources));
        Ok(async move {
            match finish(call, resources).await {
                Ok(json) => Reply::Return(json),
                Err(error) => Reply::Fail(format!("host function `{}` failed: {error:#}", function.name)),
            }
        })
    }
}

async fn finish(call: anyhow::Result<StartedCall>, resources: &mut Resources) -> anyhow::Result<String> {
    let future = match call? {
        StartedCall::Finished(json) => return Ok(json),
        StartedCall::Pending(future) => future,
    };
    let answer = AssertUnwindSafe(future).catch_unwind().await.map_err(panicked)?;
    catch_panic(|| answer(resources))
}

/// Turns a panic of the embedder's code into an error.
fn catch_panic<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)?
}

fn panicked(panic: Box<dyn Any + Send>) -> anyhow::Error {
    anyhow!("it panicked: {}", panic_text(&*panic))
}
