//! Where programs run. A backend only carries messages to a session of the one evaluator.

mod compiling;
mod io;
mod native;
mod pool;
mod stack;
pub mod wasm;

use std::{fmt, str::FromStr, sync::Arc};

use compiling::{CompilingGuest, ProgramModules};
pub use ephapax_runtime::machine::Schedule;
use ephapax_session::{Exported, Request, Response};
pub use io::HostIo;
pub(crate) use pool::Pool;
pub(crate) use stack::on_large_stack;

use crate::{Error, Result};

/// Where a program is compiled and run. All backends give the same results, fuel and memory figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Like `Wasm`, but code that turns out hot is compiled on another thread, and entered in the middle of the run.
    #[default]
    Auto,
    /// The evaluator alone inside wasmtime, with the parser and the checker.
    Wasm,
    /// The same evaluator in this process, with the same limits, but with no wall around it.
    Native,
    /// Like `Auto`, but a program's first run waits until all of it is compiled.
    Compiled,
    /// `Auto`, with its switch to compiled code forced at a chosen step, for testing.
    #[doc(hidden)]
    Forced(Schedule),
}

impl Backend {
    pub const ALL: &[Backend] = &[Backend::Wasm, Backend::Native, Backend::Compiled, Backend::Auto];

    pub fn name(self) -> &'static str {
        match self {
            Backend::Auto | Backend::Forced(_) => "auto",
            Backend::Wasm => "wasm",
            Backend::Native => "native",
            Backend::Compiled => "compiled",
        }
    }

    /// When its guests have code compiled, if ever.
    pub(crate) fn schedule(self) -> Option<Schedule> {
        match self {
            Backend::Auto => Some(Schedule::WhenHot),
            Backend::Compiled => Some(Schedule::WholeAt(0)),
            Backend::Forced(schedule) => Some(schedule),
            Backend::Wasm | Backend::Native => None,
        }
    }

    /// Opens a new, empty session.
    pub(crate) fn connect(self) -> Result<Box<dyn Connection>> {
        self.connect_for(None)
    }

    /// As [`connect`](Self::connect), for a session that will load the program of these modules.
    fn connect_for(self, modules: Option<&ProgramModules>) -> Result<Box<dyn Connection>> {
        match self {
            Backend::Native => Ok(Box::<native::Native>::default()),
            _ => self.adopt(wasm::Guest::new()?, modules),
        }
    }

    /// Makes a session of a guest.
    fn adopt(self, guest: wasm::Guest, modules: Option<&ProgramModules>) -> Result<Box<dyn Connection>> {
        Ok(match self.schedule() {
            Some(schedule) => Box::new(CompilingGuest::new(guest, schedule, modules)?),
            None => Box::new(guest),
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Backend {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|backend| backend.name() == name);
        found.copied().ok_or_else(|| format!("there is no backend `{name}`"))
    }
}

/// Carries requests to one session, and its responses back.
pub trait Connection: Send {
    /// Has the session handle one request. After an error the connection must be dropped.
    ///
    /// A request that compiles needs 2 MiB of the calling thread's stack.
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response>;

    /// Replaces what the session held by an exported program, with room for runs of this memory limit.
    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()>;

    /// Wipes all that runs have left since the program was loaded, and says whether the session may be used again.
    fn reset(&mut self) -> bool;

    /// The fuel that its runs have used in compiled code.
    fn compiled_fuel(&mut self) -> Result<u64> {
        Ok(0)
    }
}

fn expect_ready(response: Response) -> Result<()> {
    if response == Response::Ready { Ok(()) } else { Err(unexpected(response)) }
}

/// The error for a response that the protocol does not allow where it came.
pub(crate) fn unexpected(response: Response) -> Error {
    match response {
        Response::Invalid(reason) => Error::Backend(reason),
        _ => Error::Backend("the guest gave an answer that does not fit the request".into()),
    }
}
