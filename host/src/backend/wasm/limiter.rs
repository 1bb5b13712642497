//! The second wall. The evaluator keeps the limits itself; these hold even if it does not.
//!
//! For example, a run with an output limit of 100 bytes ends itself as it prints the 101st. If a bug let it go on, the
//! guest's `write` would trap here instead, and the host would report the same limit and discard the guest.

use ephapax_session::{Failure, FailureKind, Goal, Request};
use wasmtime::{ResourceLimiter, format_err};

/// What any guest may hold: its own stack, the library, and a program of some thousands of lines.
const OVERHEAD: u64 = 32 << 20;
/// A message is held as it came, decoded, and perhaps as an error's text.
const COPIES_OF_A_MESSAGE: u64 = 8;
/// A program is held as it came and decoded, where a byte of code becomes two words, with room to grow.
const COPIES_OF_A_PROGRAM: u64 = 24;
const MAX_TABLE_ELEMENTS: usize = 20_000;
const GRACE: u32 = 3;
/// Longer for an interactive session, whose bindings are lost with the guest.
const INTERACTIVE_GRACE: u32 = 500;

/// What one guest may use, as wasmtime and the imports enforce it. Allowances of memory only grow, as wasm memory does.
#[derive(Clone, Default)]
pub struct GuestLimiter {
    program_memory: u64,
    compiler_memory: u64,
    message_memory: u64,
    output_left: u64,
    interactive: bool,
    compiling: bool,
    /// The limit that stopped the guest.
    pub hit: Option<Failure>,
}

impl GuestLimiter {
    /// Call this before the guest gets a request of `length` bytes. It raises the allowances to what the request needs.
    pub fn allow_request(&mut self, request: &Request, length: usize, compiler_memory: u64) {
        self.interactive = self.is_interactive(request);
        self.hit = None;
        self.compiling = request.compiles();
        if self.compiling {
            self.compiler_memory = self.compiler_memory.max(compiler_memory);
        } else {
            self.message_memory = self.message_memory.max(length as u64 * COPIES_OF_A_MESSAGE);
        }
        match request {
            Request::Run(run) => {
                self.allow_memory(run.limits.memory);
                self.output_left = run.limits.output.unwrap_or(u64::MAX);
            }
            Request::Batch(batch) => {
                self.allow_memory(batch.limits.memory);
                self.output_left = 0;
            }
            _ => {}
        }
    }

    /// Call this before the guest loads a program of `length` bytes, for runs with this memory limit.
    pub fn allow_program(&mut self, length: usize, memory: u64) {
        self.compiler_memory = self.compiler_memory.max(length as u64 * COPIES_OF_A_PROGRAM);
        self.allow_memory(memory);
    }

    /// Call this before the guest reserves the region for runs with this memory limit.
    fn allow_memory(&mut self, memory: u64) {
        // The value's text and JSON are copied out of the program's memory, and then into the response.
        self.program_memory = self.program_memory.max(memory.saturating_mul(5));
    }

    pub fn charge_output(&mut self, length: u32) -> wasmtime::Result<()> {
        self.output_left = self.output_left.checked_sub(length.into()).ok_or_else(|| self.stop(FailureKind::Output))?;
        Ok(())
    }

    /// How many ticks of the clock the guest gets to stop by itself, while it handles this request.
    pub fn ticks_of_grace(&self, request: &Request) -> u32 {
        if self.is_interactive(request) { INTERACTIVE_GRACE } else { GRACE }
    }

    fn is_interactive(&self, request: &Request) -> bool {
        if let Request::Compile(compile) = request { compile.goal == Goal::Interactive } else { self.interactive }
    }

    /// Notes the limit that stopped the guest.
    pub fn stop(&mut self, limit: FailureKind) -> wasmtime::Error {
        let failure = Failure::limit(limit);
        self.hit = Some(match limit {
            FailureKind::Memory if self.compiling => Failure::new(limit, failure.message + " while compiling"),
            _ => failure,
        });
        format_err!("the guest passed a limit")
    }
}

impl ResourceLimiter for GuestLimiter {
    fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        let ceiling =
            self.program_memory.saturating_add(OVERHEAD + self.message_memory).saturating_add(self.compiler_memory);
        if desired as u64 > ceiling { Err(self.stop(FailureKind::Memory)) } else { Ok(true) }
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        // The guest may cope with this. If it crashes instead, this was the cause.
        self.hit = Some(Failure::limit(FailureKind::Memory));
        Ok(())
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    /// The guest's, and its poll page.
    fn memories(&self) -> usize {
        2
    }

    fn tables(&self) -> usize {
        1
    }
}
