//! All that a standalone module uses of WASI preview 1: its arguments, three streams, a clock and its exit status.

use ephapax_runtime::execution::{Fallible, Io, Stream, Trap};

/// An address and a length.
#[repr(C)]
struct Buffer(*const u8, usize);

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    safe fn args_sizes_get(count: &mut usize, length: &mut usize) -> u32;
    fn args_get(starts: *mut *mut u8, text: *mut u8) -> u32;
    fn fd_read(file: u32, buffers: &Buffer, count: usize, read: &mut usize) -> u32;
    fn fd_write(file: u32, buffers: &Buffer, count: usize, written: &mut usize) -> u32;
    safe fn clock_time_get(clock: u32, precision: u64, nanoseconds: &mut u64) -> u32;
    safe fn proc_exit(status: u32) -> !;
}

const STDIN: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;
const MONOTONIC: u32 = 1;

const SUCCESS: u32 = 0;
const AGAIN: u32 = 6;
const INTERRUPTED: u32 = 27;
const BROKEN_PIPE: u32 = 64;

/// The exit status of `ephapax run` when it cannot write.
const UNWRITABLE: u32 = 2;

pub struct System {
    deadline: Option<u64>,
}

impl System {
    pub fn new(time_limit: Option<u64>) -> Self {
        System { deadline: time_limit.map(|limit| now().saturating_add(limit)) }
    }
}

impl Io for System {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match write(if stream == Stream::Stdout { STDOUT } else { STDERR }, bytes) {
            SUCCESS => {}
            // The reader has seen enough, as `head` has.
            BROKEN_PIPE => proc_exit(0),
            _ => fail("error: cannot write the output\n", UNWRITABLE),
        }
    }

    fn interrupted(&mut self) -> bool {
        self.deadline.is_some_and(|deadline| now() >= deadline)
    }
}

fn now() -> u64 {
    let mut nanoseconds = 0;
    clock_time_get(MONOTONIC, 1_000_000, &mut nanoseconds);
    nanoseconds
}

fn write(file: u32, mut bytes: &[u8]) -> u32 {
    while !bytes.is_empty() {
        let mut written = 0;
        // SAFETY: the one buffer is `bytes`.
        match unsafe { fd_write(file, &Buffer(bytes.as_ptr(), bytes.len()), 1, &mut written) } {
            SUCCESS => bytes = &bytes[written..],
            AGAIN | INTERRUPTED => {}
            error => return error,
        }
    }
    SUCCESS
}

pub fn fail(message: &str, status: u32) -> ! {
    write(STDERR, message.as_bytes());
    proc_exit(status)
}

/// Reads some of standard input, and none only at its end.
pub fn read(into: &mut [u8]) -> Fallible<usize> {
    loop {
        let mut length = 0;
        // SAFETY: the buffer is the slice, which may be written.
        match unsafe { fd_read(STDIN, &Buffer(into.as_mut_ptr(), into.len()), 1, &mut length) } {
            SUCCESS => return Ok(length),
            AGAIN | INTERRUPTED => {}
            _ => return Err(Trap::Host("cannot read the input".into()).boxed()),
        }
    }
}

pub fn arguments() -> Vec<String> {
    let (mut count, mut length) = (0, 0);
    args_sizes_get(&mut count, &mut length);
    let (mut starts, mut text) = (vec![std::ptr::null_mut(); count], vec![0; length]);
    // SAFETY: both have the sizes that WASI asked for.
    unsafe { args_get(starts.as_mut_ptr(), text.as_mut_ptr()) };
    text.split(|&byte| byte == 0).take(count).map(|argument| String::from_utf8_lossy(argument).into_owned()).collect()
}
