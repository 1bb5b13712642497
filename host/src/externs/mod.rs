//! Host functions: the only way out of the sandbox.

mod description;
mod dynamic;
mod function;
mod handles;
mod persistence;
mod value;

use std::{
    any::Any,
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Context as _, anyhow};
pub use description::Function;
pub use dynamic::{Call, Untyped};
use ephapax_runtime::bytecode::Linearity;
use ephapax_session::{Environment, HostFunction, HostType};
pub use function::{Answer, Closure, Context, Param, Returned};
use futures_channel::oneshot;
use futures_lite::FutureExt;
pub use handles::{Borrowed, Handles, Owned, Resource};
use persistence::Persistence;
use serde_json::value::RawValue;
pub use value::{Data, Signature, Value};

use crate::{error::panic_text, fork};

/// The least that a run may wait for its host, unless the host says otherwise.
const USUAL_WAIT: Duration = Duration::from_secs(60);

/// The functions and types that programs may use.
///
/// A program calls them by their names. It may also declare them in an `extern` block, and is refused if it can reach
/// one that is missing here or that it declares differently.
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
/// let source = "fn ride(): I32 { let t = issue(12); let n = seat(&t); punch(t); n }";
/// let program = Sandbox::new().host(host).compile(source)?;
/// assert_eq!(program.call::<i32>("ride", ())?, 12);
/// # Ok::<(), ephapax::Error>(())
/// ```
#[derive(Clone)]
pub struct Host {
    functions: Vec<(HostFunction, Arc<Start>)>,
    types: Vec<HostType>,
    persistence: BTreeMap<String, Persistence>,
    pub(crate) max_handles: usize,
    pub(crate) max_concurrent_calls: usize,
    /// Whether it was set, and to what.
    max_wait: Option<Option<Duration>>,
}

/// What a host function gave.
pub(crate) type CallResult = anyhow::Result<Answer<Untyped>>;

pub(crate) enum StartedCall {
    Finished(CallResult),
    Running(Pin<Box<dyn Future<Output = CallResult> + Send>>),
}

type Start = dyn Fn(&[&RawValue], &mut Handles) -> anyhow::Result<StartedCall> + Send + Sync;

impl Default for Host {
    fn default() -> Self {
        let (functions, types, persistence) = Default::default();
        Host { functions, types, persistence, max_handles: 1024, max_concurrent_calls: 32, max_wait: None }
    }
}

impl Host {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a function, or replaces the one of this name. Its signature is read from the closure's types.
    ///
    /// It takes up to twelve [`Param`]s. If it panics, or gives an [`anyhow::Error`], the run ends in a runtime error.
    /// It runs on the run's thread, where no limit can stop it: give slow work to [`Host::async_function`] or
    /// [`Host::blocking_function`].
    #[must_use]
    pub fn function<Params, F>(self, described: impl Into<Function>, function: F) -> Self
    where
        F: Closure<Params, Output: Returned>,
    {
        self.add_typed::<Params, F, F::Output>(described.into(), move |args, handles| {
            let returned = function.call(args, handles)?;
            Ok(StartedCall::Finished(match returned.later() {
                Some(ticket) => Ok(Answer::Later(ticket.into())),
                None => returned.into_json(handles).map(|json| Answer::Now(Untyped::json(json))),
            }))
        })
    }

    /// Adds a function that gives a future. Calls from tasks run side by side, and a run that ends drops those still out.
    ///
    /// Under [`Instance::call_async`](crate::Instance::call_async) no thread waits meanwhile.
    #[must_use]
    pub fn async_function<Params, F>(self, described: impl Into<Function>, function: F) -> Self
    where
        F: Closure<Params, Output: Future<Output: Returned + Send> + Send + 'static>,
    {
        self.add_typed::<Params, F, <F::Output as Future>::Output>(described.into(), move |args, handles| {
            let future = function.call(args, handles)?;
            Ok(running(async { Ok(defer(future.await)) }))
        })
    }

    /// Adds a function that gives a closure, which runs on a thread of its own. Such calls run side by side with no
    /// executor. A run that ends does not wait for them, and drops their results.
    ///
    /// ```
    /// let host = ephapax::Host::new().blocking_function("size", |path: String| {
    ///     move || std::fs::metadata(path).map(|file| file.len() as i64).map_err(|error| error.to_string())
    /// });
    /// ```
    #[must_use]
    pub fn blocking_function<Params, F, R>(self, described: impl Into<Function>, function: F) -> Self
    where
        F: Closure<Params, Output: FnOnce() -> R + Send + 'static>,
        R: Returned + Send,
    {
        self.add_typed::<Params, F, R>(described.into(), move |args, handles| {
            let (work, (sender, receiver)) = (function.call(args, handles)?, oneshot::channel());
            let body = fork::thread_body(|| drop(sender.send(catch_panic(|| Ok(defer(work()))))));
            thread::Builder::new().name("ephapax-host-call".into()).spawn(body)?;
            Ok(running(async { receiver.await? }))
        })
    }

    /// Adds a function whose types are known only now. They are written as [`Data::TYPE`] is, with `&T` for a borrow.
    ///
    /// ```
    /// use ephapax::{Answer, Function, Host, Sandbox, Untyped};
    ///
    /// let host = Host::new().named_type("Item", "{ id: I64, name: String }", "A thing for sale.").dynamic_function(
    ///     Function::new("fetch").params(["id"]),
    ///     (["I64"], "Item"),
    ///     |call| {
    ///         let id: i64 = call.arg(0)?;
    ///         Ok(async move { Ok(Answer::Now(Untyped::of(&serde_json::json!({ "id": id, "name": "tea" }))?)) })
    ///     },
    /// );
    /// let program = Sandbox::new().host(host).compile("fn item(): Item = fetch(7)  fn name(): String = item().name")?;
    /// assert_eq!(program.call::<String>("name", ())?, "tea");
    /// # Ok::<(), ephapax::Error>(())
    /// ```
    #[must_use]
    pub fn dynamic_function<Started>(
        self,
        described: impl Into<Function>,
        (params, result): (impl IntoIterator<Item: Into<String>>, &str),
        start: impl Fn(&mut Call) -> anyhow::Result<Started> + Send + Sync + 'static,
    ) -> Self
    where
        Started: Future<Output = anyhow::Result<Answer<Untyped>>> + Send + 'static,
    {
        let params: Vec<String> = params.into_iter().map(Into::into).collect();
        let function = described.into().with_types(&params, result);
        self.add(function, move |args, handles| start(&mut Call { args, handles }).map(running))
    }

    /// Gives a name to a type, which is written as [`Data::TYPE`] is.
    #[must_use]
    pub fn named_type(self, name: &str, definition: &str, doc: &str) -> Self {
        self.add_types([value::named_type(name, definition, doc)])
    }

    /// Adds a [`Data`] type with a name, which the `TYPE` of another mentions. Those of functions add themselves.
    #[must_use]
    pub fn data_type<T: Data>(self) -> Self {
        self.add_types(T::NAME.map(|name| value::named_type(name, T::TYPE, T::DOC)))
    }

    /// Adds a type of handle, for dynamic functions to make and take through [`Handles`].
    #[must_use]
    pub fn handle_type(self, name: &str, linearity: Linearity, doc: &str) -> Self {
        self.add_types([HostType { name: name.into(), linearity, definition: None, doc: doc.into() }])
    }

    /// Sets how many handles one instance may hold at a time. By default 1024.
    #[must_use]
    pub fn max_handles(self, max_handles: usize) -> Self {
        Host { max_handles, ..self }
    }

    /// Sets how many host calls of one run may be out at a time. By default 32, and at least 1.
    #[must_use]
    pub fn max_concurrent_calls(self, calls: usize) -> Self {
        Host { max_concurrent_calls: calls.max(1), ..self }
    }

    /// Sets how long one run may wait for host functions in all. That time does not count towards its time limit.
    /// By default it is a minute, or the time limit if that is longer or there is none.
    #[must_use]
    pub fn max_wait(self, wait: Option<Duration>) -> Self {
        Host { max_wait: Some(wait), ..self }
    }

    /// The types and functions as Ephapax source with doc comments, as programs see them. It suits a model's prompt.
    pub fn declarations(&self) -> String {
        self.environment(false).declarations()
    }

    fn add_typed<Params, F: Closure<Params>, R: Returned>(
        self,
        described: Function,
        start: impl Fn(&[&RawValue], &mut Handles) -> anyhow::Result<StartedCall> + Send + Sync + 'static,
    ) -> Self {
        let mut signature = Signature::default();
        F::describe(&mut signature);
        R::describe(&mut signature);
        self.add_types(signature.types).add(described.with_types(&signature.params, &signature.text), start)
    }

    fn add(
        mut self,
        function: HostFunction,
        start: impl Fn(&[&RawValue], &mut Handles) -> anyhow::Result<StartedCall> + Send + Sync + 'static,
    ) -> Self {
        self.functions.retain(|(earlier, _)| earlier.name != function.name);
        self.functions.push((function, Arc::new(start)));
        self
    }

    /// Two different types of one name both stay, so that a program which uses them is refused.
    fn add_types(mut self, types: impl IntoIterator<Item = HostType>) -> Self {
        for ty in types {
            if !self.types.contains(&ty) {
                self.types.push(ty);
            }
        }
        self
    }

    fn linearity_of(&self, name: &str) -> anyhow::Result<Linearity> {
        let ty = self.types.iter().find(|ty| ty.name == name && ty.definition.is_none());
        ty.map(|ty| ty.linearity).with_context(|| format!("the host has no type of handle `{name}`"))
    }

    pub(crate) fn wait_limit(&self, time_limit: Option<Duration>) -> Option<Duration> {
        self.max_wait.unwrap_or(time_limit.map(|time| time.max(USUAL_WAIT)))
    }

    pub(crate) fn environment(&self, colour: bool) -> Environment {
        let functions = self.functions.iter().map(|(function, _)| function.clone()).collect();
        Environment { functions, types: self.types.clone(), colour, ..Environment::default() }
    }

    pub(crate) fn function_name(&self, index: u32) -> Option<&str> {
        self.functions.get(index as usize).map(|(function, _)| &*function.name)
    }

    /// Whether the result of the function of this index names a type of handle.
    pub(crate) fn gives_handles(&self, index: u32) -> bool {
        let result =
            self.functions.get(index as usize).and_then(|(function, _)| function.signature.rsplit("->").next());
        let mut words = result.unwrap_or_default().split(|it: char| !it.is_alphanumeric() && it != '_');
        words.any(|word| self.types.iter().any(|ty| ty.name == word && ty.definition.is_none()))
    }

    pub(crate) fn function_index(&self, name: &str) -> Option<u32> {
        (0..).zip(&self.functions).find_map(|(index, (function, _))| (function.name == name).then_some(index))
    }

    /// Starts the call that a session asked for.
    pub(crate) fn start(&self, index: u32, args: &str, handles: &mut Handles) -> StartedCall {
        let start = || {
            let (_, start) = self.functions.get(index as usize).context("there is no such function")?;
            start(&serde_json::from_str::<Vec<&RawValue>>(args)?, handles)
        };
        catch_panic(start).unwrap_or_else(|error| StartedCall::Finished(Err(error)))
    }
}

fn running(future: impl Future<Output = CallResult> + Send + 'static) -> StartedCall {
    StartedCall::Running(Box::pin(async { AssertUnwindSafe(future).catch_unwind().await.map_err(panicked)? }))
}

/// A result gets its handles only when the program takes it, so that nothing depends on when it came.
fn defer(returned: impl Returned + Send) -> Answer<Untyped> {
    match returned.later() {
        Some(ticket) => Answer::Later(ticket.into()),
        None => Answer::Now(Untyped::with_handles(|handles| returned.into_json(handles))),
    }
}

/// Turns a panic of the embedder's code into an error.
fn catch_panic<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)?
}

fn panicked(panic: Box<dyn Any + Send>) -> anyhow::Error {
    anyhow!("it panicked: {}", panic_text(&*panic))
}
