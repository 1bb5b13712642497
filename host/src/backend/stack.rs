//! The stack for requests that compile.

use std::{panic::resume_unwind, thread};

use crate::{Error, Result, fork};

/// Room for the front end's deepest recursion, natively and in wasmtime, in any profile.
const COMPILER_STACK: usize = 16 << 20;

/// Runs work that recurses on source nesting. The caller's stack may be small, and overflowing it aborts the process.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("ephapax-compiler".into()).stack_size(COMPILER_STACK);
        let spawned = builder.spawn_scoped(scope, fork::thread_body(work));
        let handle =
            spawned.map_err(|error| Error::Backend(format!("cannot start a thread to compile on: {error}")))?;
        handle.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
