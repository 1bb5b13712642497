//! A guest whose hot code is compiled. The guest decides what and when; the host carries that out.
//!
//! | step | where |
//! |---|---|
//! | the guest hands over a job, and goes on | `wasm/attach.rs` |
//! | it joins the process's queue, unless its program has one there | `modules`, `queue` |
//! | another thread translates it in a sandbox of its own, and compiles the wasm | `compile`, `wasm/translator.rs` |
//! | each guest of the program attaches the module when it next asks | `wasm/attach.rs` |

mod compile;
mod modules;
mod queue;

use std::sync::Arc;

pub use compile::CompiledModule;
use ephapax_runtime::machine::Schedule;
use ephapax_session::{Exported, Request, Response};
pub use modules::{Modules, ProgramModules};

use super::{Connection, HostIo, wasm::Guest};
use crate::Result;

pub struct CompilingGuest {
    guest: Guest,
    schedule: Schedule,
    /// Those of its program, if other guests run that too.
    shared: Option<Arc<Modules>>,
}

impl CompilingGuest {
    /// The guest holds `program`, or nothing.
    pub fn new(mut guest: Guest, schedule: Schedule, program: Option<&ProgramModules>) -> Result<Self> {
        let shared = program.map(|program| program.for_engine(guest.engine()));
        guest.attach_from(shared.clone())?;
        guest.tier(schedule)?;
        Ok(CompilingGuest { guest, schedule, shared })
    }
}

impl Connection for CompilingGuest {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        let response = self.guest.exchange(request, io)?;
        if let (Some(shared), Response::Done(outcome)) = (&self.shared, &response) {
            shared.count_fuel(outcome.usage.fuel);
        }
        Ok(response)
    }

    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()> {
        self.guest.load(program, memory)
    }

    fn reset(&mut self) -> bool {
        // The snapshot is from before it was told to compile. Its modules stay, and hold nothing of a run.
        self.guest.reset() && self.guest.keeps_its_modules() && self.guest.tier(self.schedule).is_ok()
    }

    fn compiled_fuel(&mut self) -> Result<u64> {
        self.guest.compiled_fuel()
    }
}

#[cfg(test)]
mod tests;
