//! Where a session hands code to its machine, which must be able to trust it: see `ephapax_runtime::machine`.

#![allow(unsafe_code)]

use alloc::{format, vec::Vec};

use ephapax_compiler::typed::GlobalId;
use ephapax_runtime::machine::{Jit, Machine, Schedule};

use super::{Compiler, Program, ProgramOrigin, Response, Served, Session};

impl Session {
    /// Replaces whatever the session held by an exported program, with room for runs of this memory limit. It gives
    /// [`Response::Ready`]. It is no [`Request`](super::Request), since any bytes can become one of those.
    ///
    /// # Safety
    /// A session of this same build must have exported these bytes. The verifier checks no types, so other bytes can
    /// read and write any memory of the process; in a guest, that is only the guest's own.
    pub unsafe fn load(&mut self, exported: &[u8], memory: u64) -> Response {
        // SAFETY: the caller promises it, and a session exports only what it compiled or loaded.
        match unsafe { Machine::load(exported, memory) } {
            Ok((machine, sources)) => {
                self.start_over(machine, ProgramOrigin::Loaded(sources));
                Response::Ready
            }
            Err(reason) => Response::Invalid(reason),
        }
    }

    /// Has runs ask the host for compiled code, and enter it. That lasts when the session gets another program.
    ///
    /// # Safety
    /// As for [`Machine::tier`].
    pub unsafe fn tier(&mut self, jit: &'static dyn Jit, schedule: Schedule) {
        // SAFETY: the caller promises it.
        unsafe { self.machine.tier(jit, schedule) }
    }

    /// Lets the compiler add to the program, or roll it back. `edit` must leave the image and the entries to it.
    pub(crate) fn edit_program<T>(&mut self, edit: impl FnOnce(&mut Compiler, &mut Program) -> T) -> Served<T> {
        let compiler = self.origin.compiler()?;
        // SAFETY: this compiler made all of the machine's program, and lowers only what it has checked.
        let edited = unsafe { self.machine.edit_program(|program| edit(compiler, program)) };
        edited.map_err(|invalid| {
            *self = Session::default();
            format!("the bytecode is invalid: {invalid}")
        })
    }

    /// The linear and affine handles that a binding of an interactive session holds.
    pub(crate) fn handles_in(&mut self, binding: GlobalId) -> Served<Vec<u32>> {
        let Some((global, shape)) = self.origin.compiler()?.lowerer.global(binding) else { return Ok(Vec::new()) };
        // SAFETY: the lowerer that made this global gave its shape.
        Ok(unsafe { self.machine.handles_in_global(global, shape) })
    }
}
