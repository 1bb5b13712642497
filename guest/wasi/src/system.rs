//! All that a standalone module uses of WASI preview 1: its arguments, three streams, a clock and its exit status.

use alloc::{string::String, vec, vec::Vec};

use ephapax_runtime::{
    execution::{Fallible, Io, Stream, Trap},
    outcome::{Interrupt, explain},
};

/// An address and a length.
#[repr(C)]
struct IoVec(*const u8, usize);

/// What `poll_oneoff` waits for: a word of the caller's own, the kind of event, a stream or a clock, and then a
/// clock's nanoseconds, precision and flags.
type Subscription = [u64; 6];
/// What `poll_oneoff` found. It starts with the caller's word.
type Event = [u64; 4];

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    safe fn args_sizes_get(count: &mut usize, length: &mut usize) -> u32;
    fn args_get(starts: *mut *mut u8, text: *mut u8) -> u32;
    fn fd_read(file: u32, buffers: &IoVec, count: usize, read: &mut usize) -> u32;
    fn fd_write(file: u32, buffers: &IoVec, count: usize, written: &mut usize) -> u32;
    fn poll_oneoff(wanted: &[Subscription; 2], events: &mut [Event; 2], count: usize, found: &mut usize) -> u32;
    safe fn clock_time_get(clock: u32, precision: u64, nanoseconds: &mut u64) -> u32;
    safe fn proc_exit(status: u32) -> !;
}

const STDIN: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;

const MONOTONIC: u32 = 1;
const PROCESS_CPU_TIME: u32 = 2;

const CLOCK_EVENT: u64 = 0;
const READ_EVENT: u64 = 1;
const WRITE_EVENT: u64 = 2;

const SUCCESS: u32 = 0;
const AGAIN: u32 = 6;
const INTERRUPTED: u32 = 27;
const IO_ERROR: u32 = 29;
const BROKEN_PIPE: u32 = 64;
const TIMED_OUT: u32 = 73;

/// The exit statuses of `ephapax run`.
pub const PROGRAM_FAULT: u32 = 1;
const UNWRITABLE: u32 = 2;
pub const INTERNAL_FAULT: u32 = 3;

const MILLISECOND: u64 = 1_000_000;
/// How long a stream may take to get ready even after the time limit, so that the error can still be printed.
const GRACE: u64 = 20 * MILLISECOND;
/// How long a stream must go on failing before its reader counts as gone.
const SECOND_TRY: u64 = 100 * MILLISECOND;

pub struct System {
    deadline: Option<u64>,
}

impl System {
    pub fn new(time_limit: Option<u64>) -> Self {
        System { deadline: time_limit.map(|limit| now().saturating_add(limit)) }
    }

    /// Prints on standard error if it can, and ends the process.
    pub fn fail(&self, message: &str, status: u32) -> ! {
        let _ = self.write_all(STDERR, message.as_bytes());
        proc_exit(status)
    }

    /// Reads some of standard input, and none only at its end.
    pub fn read(&self, into: &mut [u8]) -> Fallible<usize> {
        self.transfer(STDIN, &IoVec(into.as_mut_ptr(), into.len())).map_err(|error| match error {
            TIMED_OUT => Trap::TimeLimit.boxed(),
            _ => Trap::Host("cannot read the input".into()).boxed(),
        })
    }

    fn write_all(&self, file: u32, mut bytes: &[u8]) -> Result<(), u32> {
        while !bytes.is_empty() {
            bytes = &bytes[self.transfer(file, &IoVec(bytes.as_ptr(), bytes.len()))?..];
        }
        Ok(())
    }

    /// Reads or writes once. A stream that is non-blocking is waited for when it asks for that, and under a time limit
    /// every stream is waited for first, since a call that blocks could not be ended.
    fn transfer(&self, file: u32, buffer: &IoVec) -> Result<usize, u32> {
        let mut must_wait = self.deadline.is_some();
        loop {
            if must_wait && !self.wait_for(file) {
                return Err(TIMED_OUT);
            }
            let mut length = 0;
            // SAFETY: both callers make the buffer from a slice, and `read` from one that may be written.
            let status = unsafe {
                match file {
                    STDIN => fd_read(file, buffer, 1, &mut length),
                    _ => fd_write(file, buffer, 1, &mut length),
                }
            };
            match status {
                SUCCESS => return Ok(length),
                AGAIN | INTERRUPTED if self.is_late() => return Err(TIMED_OUT),
                AGAIN | INTERRUPTED => must_wait = true,
                error => return Err(error),
            }
        }
    }

    /// False if the time limit comes first. A stream that cannot be polled, such as a regular file, counts as ready.
    fn wait_for(&self, file: u32) -> bool {
        let event = if file == STDIN { READ_EVENT } else { WRITE_EVENT };
        let left = self.deadline.map_or(0, |deadline| deadline.saturating_sub(now())).saturating_add(GRACE);
        let wanted = [[event, event, file.into(), 0, 0, 0], timer(left)];
        poll(&wanted, 1 + usize::from(self.deadline.is_some())) != Some(CLOCK_EVENT)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| now() >= deadline)
    }

    /// Wasmtime gives `IO_ERROR` for a broken pipe, and also for a non-blocking one that is full, after an unknown part
    /// of the bytes went out. Output is lost in the second case, which shows if a later write succeeds.
    fn reader_has_left(&self, error: u32) -> bool {
        if error != IO_ERROR || runs_under_node() {
            return error == BROKEN_PIPE;
        }
        poll(&[timer(SECOND_TRY); 2], 1);
        self.write_all(STDOUT, b"\n").is_err()
    }
}

impl Io for System {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match self.write_all(if stream == Stream::Stdout { STDOUT } else { STDERR }, bytes) {
            Ok(()) => {}
            Err(TIMED_OUT) => self.fail(&explain::trap(&Trap::TimeLimit, Interrupt::TimeLimit).text, PROGRAM_FAULT),
            // It has seen enough, as `head` has. The same on standard error would lose the result.
            Err(error) if stream == Stream::Stdout && self.reader_has_left(error) => proc_exit(0),
            Err(_) => self.fail("error: cannot write the output\n", UNWRITABLE),
        }
    }

    fn interrupted(&mut self) -> bool {
        self.is_late()
    }
}

/// WASI does not name its host, but Node serves the clock of CPU time, which wasmtime refuses. The linker asks too: see
/// `host/src/compiled/standalone/memory.rs`.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn runs_under_node() -> bool {
    clock_time_get(PROCESS_CPU_TIME, MILLISECOND, &mut 0) == SUCCESS
}

fn now() -> u64 {
    let mut nanoseconds = 0;
    clock_time_get(MONOTONIC, MILLISECOND, &mut nanoseconds);
    nanoseconds
}

fn timer(nanoseconds: u64) -> Subscription {
    [CLOCK_EVENT, CLOCK_EVENT, MONOTONIC.into(), nanoseconds, 0, 0]
}

/// Waits for one of the first `count` subscriptions, and gives its word if it alone is due.
fn poll(wanted: &[Subscription; 2], count: usize) -> Option<u64> {
    let (mut events, mut found) = ([Event::default(); 2], 0);
    // SAFETY: both arrays have room for the count.
    let status = unsafe { poll_oneoff(wanted, &mut events, count.min(2), &mut found) };
    (status == SUCCESS && found == 1).then_some(events[0][0])
}

pub fn arguments() -> Vec<String> {
    let (mut count, mut length) = (0, 0);
    args_sizes_get(&mut count, &mut length);
    let (mut starts, mut text) = (vec![core::ptr::null_mut(); count], vec![0; length]);
    // SAFETY: both have the sizes that WASI asked for.
    unsafe { args_get(starts.as_mut_ptr(), text.as_mut_ptr()) };
    text.split(|&byte| byte == 0).take(count).map(|argument| String::from_utf8_lossy(argument).into_owned()).collect()
}
