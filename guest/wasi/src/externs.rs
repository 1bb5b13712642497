//! Calls of `extern` functions. `docs/compiled.md` gives the interface.

use alloc::{string::String, vec, vec::Vec};
use core::cell::Cell;

use ephapax_runtime::{
    execution::{Fallible, Trap},
    machine::{ExternCall, Machine},
    program::{ExternLink, Passing},
};

use crate::system::System;

#[link(wasm_import_module = "ephapax")]
unsafe extern "C" {
    /// The linker writes this. There is a slot for each parameter; for text, its address and its length.
    safe fn call_extern(index: u32, slots: *const u64) -> u64;
}

struct ReplyBuffer(Cell<Vec<u8>>);

// SAFETY: the module's memory is not shared, so it has one thread.
unsafe impl Sync for ReplyBuffer {}

static REPLY: ReplyBuffer = ReplyBuffer(Cell::new(Vec::new()));

/// Makes room for the text that an import gives as its result.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn reply(length: usize) -> *mut u8 {
    let mut bytes = vec![0; length];
    let address = bytes.as_mut_ptr();
    REPLY.0.set(bytes);
    address
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
pub fn serve_extern(machine: &mut Machine, system: &mut System) -> Fallible<()> {
    let call = machine.extern_call(system)?;
    if let Some(ExternLink::Standard(_)) = call.link() { call_standard(call) } else { call_import(call) }
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn call_standard(call: ExternCall) -> Fallible<()> {
    call.answer_standard()
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn call_import(mut call: ExternCall) -> Fallible<()> {
    let (passing, mut slots): (Vec<_>, Vec<_>) =
        call.arguments().map(|(shape, slot)| (Passing::of(shape), slot)).unzip();
    let mut texts = Vec::new();
    for (index, slot) in slots.iter_mut().enumerate() {
        let text = match passing[index] {
            Passing::Text => call.argument_text(index)?,
            Passing::Json => write_json(&mut call, index)?,
            _ => continue,
        };
        *slot = (text.len() as u64) << 32 | text.as_ptr().expose_provenance() as u64;
        texts.push(text);
    }
    let result = call_extern(call.index, slots.as_ptr());
    // An import uses little fuel for its time, so the machine's own polls would come late.
    if call.interrupted() {
        return Err(Trap::TimeLimit.boxed());
    }
    let name = &call.declared().name;
    let not_text = |_| Trap::Host(["host function `", name, "` gave text that is not UTF-8"].concat()).boxed();
    let reply = String::from_utf8(REPLY.0.take()).map_err(not_text)?;
    match Passing::of(call.result_shape()) {
        Passing::Text => call.answer_text(&reply),
        Passing::Json => read_json(call, &reply),
        _ => call.answer_scalar(result),
    }
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn write_json(call: &mut ExternCall, index: usize) -> Fallible<String> {
    call.argument_json(index)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn read_json(call: ExternCall, json: &str) -> Fallible<()> {
    call.answer_json(json)
}
