//! The native stack: a large one for requests that compile, and a share of the caller's for compiled code.

use std::{ops::Range, panic::resume_unwind, thread};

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

/// What is kept for built-ins, the embedder's writers, and attaching a module.
const RESERVED: usize = 64 << 10;
/// Compiled code counts its frames by a guess at their size, so it gets only one part in this many of the rest.
const SAFETY_FACTOR: usize = 8;
/// Deeper calls start again from the evaluator, at little cost, so more would gain nothing.
const MOST_COMPILED: usize = 192 << 10;
/// What is taken to be free where the system does not tell, as on the stack of a coroutine.
const ASSUMED: usize = 128 << 10;

/// The bytes of this thread's stack that compiled code may use.
pub fn room_for_compiled_code() -> u32 {
    thread_local! {
        static BOUNDS: Range<usize> = fork::critical_section(bounds).unwrap_or_default();
    }
    let marker = 0u8;
    let here = (&raw const marker).addr();
    let free = BOUNDS.with(|bounds| if bounds.contains(&here) { here - bounds.start } else { ASSUMED });
    (free.saturating_sub(RESERVED) / SAFETY_FACTOR).min(MOST_COMPILED) as u32
}

/// The addresses of this thread's stack.
#[allow(unsafe_code)]
fn bounds() -> Option<Range<usize>> {
    std::cfg_select! {
        target_os = "linux" => {
            let mut attributes = std::mem::MaybeUninit::uninit();
            let (mut start, mut size) = (std::ptr::null_mut(), 0);
            // SAFETY: the attributes are read and destroyed only if the first call has filled them.
            unsafe {
                (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
            Some(start.addr()..start.addr() + size)
        }
        target_os = "macos" => {
            // SAFETY: both only read the description of the calling thread.
            let (end, size) = unsafe {
                let thread = libc::pthread_self();
                (libc::pthread_get_stackaddr_np(thread).addr(), libc::pthread_get_stacksize_np(thread))
            };
            Some(end - size..end)
        }
        _ => { None }
    }
}
