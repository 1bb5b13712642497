//! A guest that gets its program's compiled form just before the first run that can use it.

mod cache;

use ephapax_session::{Request, Response, Run, Task};

use super::{Connection, Surroundings, unexpected, wasm::Guest};
use crate::{Error, Result};

pub struct Compiling {
    guest: Guest,
    program: Held,
}

/// What the session holds.
enum Held {
    /// A program that it compiled, and has yet to export.
    Inside,
    Exported(Vec<u8>),
    /// Nothing more to compile.
    Settled,
}

impl Compiling {
    pub fn new() -> Result<Self> {
        Ok(Compiling { guest: Guest::new()?, program: Held::Settled })
    }

    fn attach(&mut self, memory: u64, surroundings: &mut Surroundings) -> Result<()> {
        let code = match std::mem::replace(&mut self.program, Held::Settled) {
            Held::Settled => return Ok(()),
            Held::Exported(code) => code,
            Held::Inside => match self.guest.exchange(Request::Export, surroundings)? {
                Response::Exported(exported) => exported.code,
                other => return Err(unexpected(other)),
            },
        };
        // The run itself reports that there is no room.
        let Some(region) = self.guest.region(memory)? else { return Ok(()) };
        // If there is a reason to stop, the evaluator finds it at its first poll, and reports it as usual.
        let Some(compiled) =
            cache::module(self.guest.engine(), &code, region, || surroundings.reason_to_stop().is_some())
        else {
            self.program = Held::Exported(code);
            return Ok(());
        };
        self.guest.attach(&compiled.map_err(|reason| Error::Backend(format!("cannot compile to wasm: {reason}")))?)
    }
}

impl Connection for Compiling {
    fn exchange(&mut self, request: Request, surroundings: &mut Surroundings) -> Result<Response> {
        match &request {
            Request::Compile(_) => self.program = Held::Inside,
            Request::Load(code) => self.program = Held::Exported(code.clone()),
            Request::Run(Run { task: Task::Main | Task::Call { .. }, slice: None, limits, .. }) => {
                self.attach(limits.memory, surroundings)?
            }
            _ => {}
        }
        self.guest.exchange(request, surroundings)
    }
}
