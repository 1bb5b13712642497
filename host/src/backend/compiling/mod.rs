//! A guest that gets its program's compiled form just before the first run that can use it.

mod cache;

use ephapax_session::{Request, Response, Run, Task};

use super::{Connection, HostIo, unexpected, wasm::Guest};
use crate::{Error, Result};

pub struct CompilingGuest {
    guest: Guest,
    program: PendingProgram,
}

/// Where the program is that has yet to be compiled to wasm.
enum PendingProgram {
    /// The guest made its bytecode, and has yet to export that.
    InGuest,
    Exported(Vec<u8>),
    /// Nothing more to compile.
    None,
}

impl CompilingGuest {
    pub fn new() -> Result<Self> {
        Ok(CompilingGuest { guest: Guest::new()?, program: PendingProgram::None })
    }

    fn attach(&mut self, memory: u64, io: &mut HostIo) -> Result<()> {
        let code = match std::mem::replace(&mut self.program, PendingProgram::None) {
            PendingProgram::None => return Ok(()),
            PendingProgram::Exported(code) => code,
            PendingProgram::InGuest => match self.guest.exchange(Request::Export, io)? {
                Response::Exported(exported) => exported.code,
                other => return Err(unexpected(other)),
            },
        };
        // The run itself reports that there is no room.
        let Some(region) = self.guest.region(memory)? else { return Ok(()) };
        // If there is a reason to stop, the evaluator finds it at its first poll, and reports it as usual.
        let Some(compiled) = cache::module(self.guest.engine(), &code, region, || io.reason_to_stop().is_some()) else {
            self.program = PendingProgram::Exported(code);
            return Ok(());
        };
        let module = compiled.map_err(|reason| Error::Backend(format!("cannot compile to wasm: {reason}")))?;
        self.guest.attach(&module)
    }
}

impl Connection for CompilingGuest {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        match &request {
            Request::Compile(_) => self.program = PendingProgram::InGuest,
            Request::Load(code) => self.program = PendingProgram::Exported(code.clone()),
            Request::Run(Run { task: Task::Main | Task::Call { .. }, slice: None, limits, .. }) => {
                self.attach(limits.memory, io)?
            }
            _ => {}
        }
        self.guest.exchange(request, io)
    }
}
