//! One [`Session`] behind a wasm32 interface. Wasmtime and browsers load this same module.
//!
//! | export | |
//! |---|---|
//! | `memory` | |
//! | `reserve(length) -> address` | makes room for a request, which the host then writes there |
//! | `handle() -> address` | handles it; at the address are the response's length (4 bytes, little-endian) and bytes |
//! | `replay() -> address` | as `handle`, for the messages of a [`Replayer`] |
//! | `journal() -> address` | as `handle`, for the same session with a journal: see [`Journalled`] |
//! | `load(memory) -> address` | as `handle`, where the message is an exported program and this is its memory limit |
//! | `layout() -> address` | gets ready for a snapshot; at the address are the bounds of one frozen and three blank ranges |
//! | `tier(schedule, fuel) -> row` | runs now ask for compiled code, which the host puts in this row of the exported table |
//! | `compiled_fuel() -> fuel` | how much its runs have used in that code |
//! | the methods of the machine's `Bridge` | for that code to import, with the table |
//!
//! | import from `ephapax` | |
//! |---|---|
//! | `write(stream, address, length)` | the program's output: 1 is stdout and 2 stderr; 3 explains a crash |
//! | `interrupted() -> reason` | 0 to go on, 1 for the time limit, 2 to cancel |
//! | `compile(address, length)`, `attach(wait) -> status`, `stack() -> bytes` | the methods of `Jit`, called only after `tier` |
//!
//! Requests and responses are those of `ephapax_session`, in postcard. After a wasm trap, discard the instance.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code)]

mod allocator;
mod jit;

use std::cell::RefCell;

use ephapax_session::{
    Interrupt, Io, Response, Session, Stream,
    record::{JournalResponse, Journalled, ReplayResponse, Replayer},
};
use serde::Serialize;

#[link(wasm_import_module = "ephapax")]
unsafe extern "C" {
    safe fn write(stream: u32, address: *const u8, length: usize);
    safe fn interrupted() -> u32;
}

const CRASH_STREAM: u32 = 3;
const DAMAGED: &str = "the request is damaged";
const SPARE_ROOM: usize = 256 << 10;

struct Imports;

impl Io for Imports {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        write(if stream == Stream::Stdout { 1 } else { 2 }, bytes.as_ptr(), bytes.len());
    }

    fn interrupted(&mut self) -> Option<Interrupt> {
        match interrupted() {
            0 => None,
            1 => Some(Interrupt::TimeLimit),
            _ => Some(Interrupt::Cancelled),
        }
    }
}

thread_local! {
    static SESSION: RefCell<Session> = RefCell::default();
    static REPLAYER: RefCell<Replayer> = RefCell::default();
    static JOURNALLED: RefCell<Journalled> = RefCell::default();
    /// Holds a request, and then its response.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        message.resize(length, 0);
        message.as_mut_ptr()
    })
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn handle() -> *const u8 {
    respond(|message| match postcard::from_bytes(message) {
        Ok(request) => SESSION.with_borrow_mut(|session| session.handle(request, &mut Imports)),
        Err(_) => Response::Invalid(DAMAGED.into()),
    })
}

// SAFETY: no other symbol of the module has this name.
#[cfg_attr(not(feature = "lean"), unsafe(no_mangle))]
pub extern "C" fn replay() -> *const u8 {
    respond(|message| match postcard::from_bytes(message) {
        Ok(request) => REPLAYER.with_borrow_mut(|replayer| replayer.handle(request, &mut Imports)),
        Err(_) => ReplayResponse::Invalid(DAMAGED.into()),
    })
}

// SAFETY: no other symbol of the module has this name.
#[cfg_attr(not(feature = "lean"), unsafe(no_mangle))]
pub extern "C" fn journal() -> *const u8 {
    respond(|message| match postcard::from_bytes(message) {
        Ok(request) => SESSION.with_borrow_mut(|session| {
            JOURNALLED.with_borrow_mut(|journalled| journalled.handle(session, request, &mut Imports))
        }),
        Err(_) => JournalResponse::Session(Response::Invalid(DAMAGED.into())),
    })
}

fn respond<T: Serialize>(serve: impl FnOnce(&[u8]) -> T) -> *const u8 {
    if cfg!(debug_assertions) {
        std::panic::set_hook(Box::new(|panic| {
            let text = panic.to_string();
            write(CRASH_STREAM, text.as_ptr(), text.len());
        }));
    }
    MESSAGE.with_borrow_mut(|message| {
        let response = serve(message);
        message.clear();
        message.extend([0; 4]);
        *message = postcard::to_extend(&response, std::mem::take(message)).expect("a vector takes any message");
        let length = message.len() as u32 - 4;
        message[..4].copy_from_slice(&length.to_le_bytes());
        message.as_ptr()
    })
}

/// # Safety
/// As for [`Session::load`]. A host that breaks this harms only this instance.
// SAFETY: no other symbol of the module has this name.
#[cfg_attr(not(feature = "lean"), unsafe(no_mangle))]
pub unsafe extern "C" fn load(memory: u64) -> *const u8 {
    // SAFETY: the caller promises it.
    respond(|exported| SESSION.with_borrow_mut(|session| unsafe { session.load(exported, memory) }))
}

// SAFETY: no other symbol of the module has this name.
#[cfg_attr(not(feature = "lean"), unsafe(no_mangle))]
pub extern "C" fn layout() -> *const u8 {
    unsafe extern "C" {
        /// The linker puts the stack first, and this after it.
        static __global_base: u8;
    }
    // A memory that grows cannot return to its snapshot, so the allocator gets room for ordinary calls now.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_ROOM)));
    SESSION.with_borrow(|session| session.sources().index_lines());
    let region = SESSION.with_borrow(|session| session.machine().region());
    MESSAGE.with_borrow_mut(|message| {
        message.resize(32, 0);
        let spare = message.spare_capacity_mut().as_ptr_range();
        let (stack, spare) = (0..(&raw const __global_base).addr(), spare.start.addr()..spare.end.addr());
        let bounds = [region.frozen, stack, spare, region.unused].map(|it| [it.start, it.end].map(usize::to_le_bytes));
        message.copy_from_slice(bounds.as_flattened().as_flattened());
        message.as_ptr()
    })
}
