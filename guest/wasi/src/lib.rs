//! The machine without the front end, as a WASI command. `ephapax compile` links it with a program.
//!
//! Whatever only some programs need is behind an exported function that is never inlined. The linker cuts there:
//! see `host/src/compiled/standalone/shake.rs`.

#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(unsafe_code)]

extern crate alloc;

mod externs;
mod system;

ephapax_runtime::export_bridge!();

use alloc::{boxed::Box, vec::Vec};
use core::{
    arch::wasm32,
    mem::{self, MaybeUninit},
    panic::PanicInfo,
    slice,
};

use ephapax_runtime::{
    bytecode::Shape,
    execution::{Fallible, Trap},
    heap::Heap,
    machine::{Enter, Machine, Status},
    outcome::{Failure, Interrupt, explain},
    program::Standalone,
    source::SourceMap,
    transfer::{Delivery, RunKind},
};
use system::{INTERNAL_FAULT, PROGRAM_FAULT, System};

const INPUT_CHUNK: usize = 1 << 16;
/// Stock runtimes allow 512 KiB of wasm stack or more.
const COMPILED_STACK: u32 = 256 << 10;

#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

/// It ignores the message, so the optimiser drops the code that would format one.
#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    wasm32::unreachable()
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn address_of_builtin_table() -> *const () {
    ephapax_runtime::builtin_table_address()
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn address_of_unicode_width() -> *const () {
    ephapax_runtime::source::unicode_columns as *const ()
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn address_of_change_list() -> *const () {
    ephapax_runtime::execution::change_list_address()
}

/// The body of `_start`.
///
/// # Safety
/// There must be `length` bytes at `data` that never change, and `words` aligned words at `region` that nothing
/// else uses. The data must hold a well-typed program, and `enter` must be its translation.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
unsafe extern "C" fn run(data: *const u8, length: usize, region: *mut MaybeUninit<u64>, words: usize, enter: Enter) {
    // SAFETY: the caller promises it.
    let (data, region) = unsafe { (slice::from_raw_parts(data, length), slice::from_raw_parts_mut(region, words)) };
    let Ok(Standalone { program, sources, limits, time }) = postcard::from_bytes(data) else { damaged() };
    let mut system = System::new(time);
    let heap = Heap::lent(limits.memory, region).unwrap_or_else(|| damaged());
    // SAFETY: the caller promises the program, and translating the image verified it.
    let mut machine = unsafe { Machine::standalone(program, heap, limits, system::arguments()) };
    // SAFETY: the caller promises the translation.
    let failure = unsafe { run_main(&mut machine, enter, &sources, &mut system) };
    machine.flush(&mut system);
    if let Some(failure) = failure {
        system.fail(&failure.text, PROGRAM_FAULT);
    }
    mem::forget((sources, machine));
}

fn damaged() -> ! {
    System::new(None).fail("error: the module is damaged\n", INTERNAL_FAULT)
}

/// # Safety
/// `enter` must be the translation of the machine's program.
unsafe fn run_main(machine: &mut Machine, enter: Enter, sources: &SourceMap, system: &mut System) -> Option<Failure> {
    let program = machine.program();
    let gives_unit = matches!(program.image.shapes[program.entries[0].result.index()], Shape::Unit);
    let mut chunk = Vec::new();
    let explained = |trap: Box<Trap>| explain::trap(&trap, Interrupt::TimeLimit);
    let trap = loop {
        // SAFETY: the caller promises it.
        let served = match unsafe { machine.run_translation(enter, COMPILED_STACK, system) } {
            Status::Done if gives_unit => return None,
            Status::Done => return deliver_result(machine, system).unwrap_or_else(|trap| Some(explained(trap))),
            status if machine.may_compact(&status) => compact_heap(machine, &status, system),
            Status::Trapped(trap) => Err(trap),
            Status::NeedInput => {
                chunk.resize(INPUT_CHUNK, 0);
                system.read(&mut chunk).map(|length| machine.supply_input(&chunk[..length]))
            }
            Status::Extern => externs::serve_extern(machine, system),
            Status::Slice | Status::Mark => Ok(()),
        };
        if let Err(trap) = served {
            break trap;
        }
    };
    let mut failure = explained(trap);
    explain::add_trace(&mut failure, machine.trace(), sources, machine.program().style);
    Some(failure)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn compact_heap(machine: &mut Machine, status: &Status, system: &mut System) -> Fallible<()> {
    machine.compact(status, system)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn deliver_result(machine: &mut Machine, system: &mut System) -> Fallible<Option<Failure>> {
    Ok(machine.deliver(RunKind::Main, Delivery::Print, system)?.error)
}
