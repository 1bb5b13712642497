//! One [`Session`] behind a wasm32 interface. Wasmtime and browsers load this same module.
//!
//! | export | |
//! |---|---|
//! | `memory` | |
//! | `reserve(length) -> address` | makes room for a request, which the host then writes there |
//! | `handle() -> address` | handles it; at the address are the response's length (4 bytes, little-endian) and bytes |
//! | `region(memory) -> address` | reserves the region for runs with this memory limit; 0 means no room |
//! | `attach() -> row` | runs now enter compiled code, which the host puts in this row of the exported table |
//! | `step`, `settle`, `admit`, `interpret`, `fail`, `destroy` | for that code to import, with the table |
//!
//! | import from `ephapax` | |
//! |---|---|
//! | `write(stream, address, length)` | the program's output: 1 is stdout and 2 stderr; 3 explains a crash |
//! | `interrupted() -> reason` | 0 to go on, 1 for the time limit, 2 to cancel |
//!
//! Requests and responses are those of `ephapax_session`, in postcard. After a wasm trap, discard the instance.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code)]

mod bridge;

use std::cell::RefCell;

use ephapax_runtime::machine::{Bridge, DECLINED, Enter, Machine};
use ephapax_session::{Interrupt, Io, Response, Session, Stream};

#[link(wasm_import_module = "ephapax")]
unsafe extern "C" {
    safe fn write(stream: u32, address: *const u8, length: usize);
    safe fn interrupted() -> u32;
}

const CRASH_STREAM: u32 = 3;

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
    /// Holds a request, and then its response.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        message.clear();
        message.resize(length, 0);
        message.as_mut_ptr()
    })
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn handle() -> *const u8 {
    if cfg!(debug_assertions) {
        std::panic::set_hook(Box::new(|panic| {
            let text = panic.to_string();
            write(CRASH_STREAM, text.as_ptr(), text.len());
        }));
    }
    MESSAGE.with_borrow_mut(|message| {
        let response = match postcard::from_bytes(message) {
            Ok(request) => SESSION.with_borrow_mut(|session| session.handle(request, &mut Imports)),
            Err(_) => Response::Invalid("the request is damaged".into()),
        };
        message.clear();
        message.extend([0; 4]);
        *message = postcard::to_extend(&response, std::mem::take(message)).expect("a vector takes any message");
        let length = message.len() as u32 - 4;
        message[..4].copy_from_slice(&length.to_le_bytes());
        message.as_ptr()
    })
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn region(memory: u64) -> usize {
    SESSION.with_borrow_mut(|session| session.reserve(memory).map_or(0, Machine::region))
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn attach() -> Enter {
    /// Only holds a row of the table.
    extern "C" fn nothing_compiled(_: &mut Bridge, _: u32, _: u64, _: i64) -> i64 {
        DECLINED
    }
    // The optimiser must not learn which function this is, since the host replaces it.
    let enter = std::hint::black_box::<Enter>(nothing_compiled);
    SESSION.with_borrow_mut(|session| session.compiled = Some(enter));
    enter
}
