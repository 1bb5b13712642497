//! A guest that gets its program's compiled form just before the first run that can use it.

mod cache;

use std::sync::Arc;

use ephapax_session::{Exported, Portable, Request, Response, Run, Task};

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
    Exported(Arc<Exported>),
    /// Nothing more to compile.
    None,
}

impl CompilingGuest {
    /// The guest holds `program`, or nothing.
    pub fn new(guest: Guest, program: Option<&Arc<Exported>>) -> Self {
        CompilingGuest { guest, program: program.cloned().map_or(PendingProgram::None, PendingProgram::Exported) }
    }

    fn attach(&mut self, memory: u64, io: &mut HostIo) -> Result<()> {
        let exported = match std::mem::replace(&mut self.program, PendingProgram::None) {
            PendingProgram::None => return Ok(()),
            PendingProgram::Exported(exported) => exported,
            PendingProgram::InGuest => match self.guest.exchange(Request::Export, io)? {
                Response::Exported(exported) => exported.into(),
                other => return Err(unexpected(other)),
            },
        };
        let program = Portable::read(&exported.0).map_err(Error::Backend)?.program.into_owned();
        // The run itself reports that there is no room.
        let Some(region) = self.guest.region(memory)? else { return Ok(()) };
        // If there is a reason to stop, the evaluator finds it at its first poll, and reports it as usual.
        let Some(compiled) = cache::module(self.guest.engine(), program, region, || io.reason_to_stop().is_some())
        else {
            self.program = PendingProgram::Exported(exported);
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
            Request::Run(Run { task: Task::Main | Task::Call { .. }, slice: None, limits, .. }) => {
                self.attach(limits.memory, io)?
            }
            _ => {}
        }
        self.guest.exchange(request, io)
    }

    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()> {
        self.program = PendingProgram::Exported(Arc::clone(program));
        self.guest.load(program, memory)
    }

    fn reset(&mut self) -> bool {
        self.guest.reset()
    }
}
