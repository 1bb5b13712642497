//! The ways in which code gets into a machine.
//!
//! The verifier checks registers, operands and branches, but no types: code that indexes a number reads outside the
//! region. So a program must be *well typed*, which means that the compiler of this build made it from a checked
//! source, and that nothing has changed it since.

#![allow(unsafe_code)]

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::{Enter, Jit, Machine, Schedule, Status, Tiering, dispatch, switch::CompiledCode};
use crate::{
    bytecode::{Invalid, ShapeId},
    execution::Io,
    heap::Heap,
    program::{Limits, Portable, Program},
    source::SourceMap,
    values::collect_handles,
};

impl Machine {
    /// Ends the run, lets `edit` change the program, and verifies what is new in it.
    ///
    /// # Safety
    /// `edit` must leave the program well typed. It may add to the image's tables, or cut them back to what they were
    /// before a run that failed.
    pub unsafe fn edit_program<T>(&mut self, edit: impl FnOnce(&mut Program) -> T) -> Result<T, Invalid> {
        self.recover();
        let result = edit(&mut self.program);
        self.closures.follow(self.program.image.code.len());
        self.tiering.iter_mut().for_each(|tiering| tiering.follow(self.program.image.code.len()));
        self.code.load(&self.program.image).inspect_err(|_| *self = Machine::default())?;
        self.load_tables();
        Ok(result)
    }

    /// A machine that holds an exported program and its constants, with this memory limit; and the program's sources.
    ///
    /// # Safety
    /// [`Machine::export`] must have made these bytes of a well-typed program.
    pub unsafe fn load(exported: &[u8], memory: u64) -> Result<(Self, SourceMap), String> {
        let Portable { program, sources, constants, cells } = Portable::read(exported)?;
        let heap = Heap::with_frozen(cells, memory.min(Limits::MAX_MEMORY)).ok_or_else(|| Limits::no_room(memory))?;
        let mut machine = Machine { memory: Some(memory), ..Self::with_dispatch(heap, dispatch::run_fast) };
        // SAFETY: the caller promises it.
        unsafe { machine.edit_program(|empty| *empty = program.into_owned()) }.map_err(|fault| format!("{fault}"))?;
        constants.into_iter().for_each(|(global, value)| machine.globals.fill_for_good(global, value));
        Ok((machine, sources.into_owned()))
    }

    /// A machine that has started the program's first entry, which takes no arguments. It is for a build in which
    /// size matters more than the speed of what is not compiled, so it has no verifier and a small dispatch loop.
    ///
    /// # Safety
    /// The program must be well typed and verified.
    pub unsafe fn standalone(program: Program, heap: Heap, limits: Limits, argv: Vec<String>) -> Self {
        let mut machine = Self::with_dispatch(heap, dispatch::run_compact);
        // SAFETY: the caller promises it.
        unsafe { machine.code.load_verified(&program.image) };
        machine.program = program;
        machine.load_tables();
        machine.open(limits, Some(argv));
        machine.call_entry(0, Vec::new());
        machine
    }

    /// As [`run`](Self::run), for a program that was compiled ahead, and may use this many bytes of native stack.
    ///
    /// # Safety
    /// `enter` must be the translation of this program.
    pub unsafe fn run_translation(&mut self, enter: Enter, stack: u32, io: &mut dyn Io) -> Status {
        self.run_with(io, |running, called| running.run_switching(called, &mut CompiledCode { enter, stack }))
    }

    /// Has runs ask the host for compiled code, and enter it.
    ///
    /// # Safety
    /// `jit` must attach only translations of jobs for this machine's code, and detach them when it is told to.
    pub unsafe fn tier(&mut self, jit: &'static dyn Jit, schedule: Schedule) {
        self.tiering = Some(Box::new(Tiering::new(jit, schedule)));
    }

    /// The handles in a global's value.
    ///
    /// # Safety
    /// `shape` must be that of the global.
    pub unsafe fn handles_in_global(&self, index: u32, shape: ShapeId) -> Vec<u32> {
        let mut handles = Vec::new();
        if let Some(value) = self.globals.get(index) {
            collect_handles(&self.heap, &self.program.image.shapes, shape, value, &mut handles);
        }
        handles
    }

    pub(super) fn load_tables(&mut self) {
        self.globals.load(&self.program.image.globals);
        #[cfg(debug_assertions)]
        self.executed.resize(self.program.image.code.len(), Default::default());
    }
}
