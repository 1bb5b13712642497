//! Calls of `extern` functions. `docs/compiled.md` gives the interface.

use alloc::{string::String, vec, vec::Vec};
use core::cell::Cell;

use ephapax_runtime::{
    bytecode::{Extern, ShapeId},
    execution::{Context, Fallible, Trap},
    machine::Machine,
    program::{Linked, Passing, Program, StandardExtern},
    transfer,
    values::json::{Boundary, to_json},
};

use crate::system::System;

#[link(wasm_import_module = "ephapax")]
unsafe extern "C" {
    /// The linker writes this. There is a slot for each parameter; for text, its address and its length.
    safe fn call_extern(index: u32, slots: *const u64) -> u64;
}

struct Reply(Cell<Vec<u8>>);

// SAFETY: the module's memory is not shared, so it has one thread.
unsafe impl Sync for Reply {}

static REPLY: Reply = Reply(Cell::new(Vec::new()));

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
pub fn serve_extern(program: &Program, index: u32, machine: &mut Machine, system: &mut System) -> Fallible<()> {
    let (declared, args) = (&program.image.externs[index as usize], machine.extern_args());
    let cx = &mut machine.context(&program.image, system);
    let result = match program.links[index as usize] {
        Some(Linked::Standard(which)) => call_standard(cx, which, declared, &args)?,
        _ => call_import(cx, index, declared, args)?,
    };
    machine.answer(result);
    Ok(())
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn call_standard(cx: &mut Context, which: StandardExtern, declared: &Extern, args: &[u64]) -> Fallible<u64> {
    transfer::standard_extern(cx, which, declared, args)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn call_import(cx: &mut Context, index: u32, declared: &Extern, mut slots: Vec<u64>) -> Fallible<u64> {
    let mut texts = Vec::new();
    for (param, slot) in declared.params.iter().zip(&mut slots) {
        let text = match Passing::of(cx.shape(param.shape)) {
            Passing::Text => cx.export_string(*slot)?,
            Passing::Json => write_json(cx, param.shape, *slot, declared)?,
            _ => continue,
        };
        *slot = (text.len() as u64) << 32 | text.as_ptr().expose_provenance() as u64;
        texts.push(text);
    }
    let result = call_extern(index, slots.as_ptr());
    // An import uses little fuel for its time, so the machine's own polls would come late.
    if cx.io.interrupted() {
        return Err(Trap::TimeLimit.boxed());
    }
    let not_text =
        |_| Trap::Host(["host function `", &declared.name, "` gave text that is not UTF-8"].concat()).boxed();
    let reply = String::from_utf8(REPLY.0.take()).map_err(not_text)?;
    match Passing::of(cx.shape(declared.result)) {
        Passing::Text => cx.new_string(&reply),
        Passing::Json => read_json(cx, declared, &reply),
        _ => Ok(result),
    }
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn write_json(cx: &mut Context, shape: ShapeId, value: u64, declared: &Extern) -> Fallible<String> {
    to_json(cx, shape, value, Boundary::Extern, &declared.name)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn read_json(cx: &mut Context, declared: &Extern, json: &str) -> Fallible<u64> {
    transfer::host_result(cx, declared, json)
}
