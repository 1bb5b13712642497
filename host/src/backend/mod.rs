//! Where programs run. A backend only carries messages to a session of the one evaluator.

mod compiling;
mod io;
mod native;
mod pool;
mod stack;
pub mod wasm;

use std::{fmt, str::FromStr, sync::Arc};

use ephapax_session::{Exported, Request, Response};
pub use io::HostIo;
pub(crate) use pool::Pool;
pub(crate) use stack::on_large_stack;

use crate::{Error, Result};

/// Where a program is compiled and run. All backends give the same results, fuel and memory figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The evaluator inside wasmtime, with the parser and the checker.
    #[default]
    Wasm,
    /// The same evaluator in this process: faster, with the same limits, but with no wall around it.
    Native,
    /// Like `Wasm`, but the program is also compiled to wasm, once for all its instances: the fastest for long runs.
    /// Sessions and asynchronous calls use the evaluator.
    Compiled,
}

impl Backend {
    pub const ALL: &[Backend] = &[Backend::Wasm, Backend::Native, Backend::Compiled];

    pub fn name(self) -> &'static str {
        match self {
            Backend::Wasm => "wasm",
            Backend::Native => "native",
            Backend::Compiled => "compiled",
        }
    }

    /// Opens a new, empty session.
    pub(crate) fn connect(self) -> Result<Box<dyn Connection>> {
        Ok(match self {
            Backend::Wasm => Box::new(wasm::Guest::new()?),
            Backend::Native => Box::<native::Native>::default(),
            Backend::Compiled => Box::new(compiling::CompilingGuest::new(wasm::Guest::new()?, None)),
        })
    }

    /// Makes a session of a guest that already holds this program.
    fn adopt(self, guest: wasm::Guest, program: &Arc<Exported>) -> Box<dyn Connection> {
        match self {
            Backend::Compiled => Box::new(compiling::CompilingGuest::new(guest, Some(program))),
            Backend::Wasm | Backend::Native => Box::new(guest),
        }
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
