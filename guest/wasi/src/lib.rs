//! The machine without the front end, as a WASI command. `ephapax compile` links it with a program.
//!
//! Whatever only some programs need is behind an exported function that is never inlined. The linker cuts there:
//! see `host/src/compiled/standalone/shake.rs`.

#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(unsafe_code)]

extern crate alloc;

#[path = "../../src/bridge.rs"]
mod bridge;
mod externs;
mod system;

use alloc::{boxed::Box, vec::Vec};
use core::{
    arch::wasm32,
    mem::{self, MaybeUninit},
    panic::PanicInfo,
    slice,
};

use ephapax_runtime::{
    bytecode::{Shape, ShapeId},
    execution::{Context, Fallible, Trap},
    heap::Heap,
    machine::{Enter, Limits, Machine, Status},
    outcome::{Failure, Interrupt, explain},
    program::Standalone,
    transfer::{self, Delivery},
};
use system::{INTERNAL_FAULT, PROGRAM_FAULT, System};

const INPUT_CHUNK: usize = 1 << 16;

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

/// The body of `_start`.
///
/// # Safety
/// There must be `length` bytes at `data` that never change, and `words` aligned words at `region` that nothing
/// else uses.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
unsafe extern "C" fn run(data: *const u8, length: usize, region: *mut MaybeUninit<u64>, words: usize, enter: Enter) {
    // SAFETY: the caller promises it.
    let (data, region) = unsafe { (slice::from_raw_parts(data, length), slice::from_raw_parts_mut(region, words)) };
    let Ok(standalone) = postcard::from_bytes::<Standalone>(data) else { damaged() };
    let mut system = System::new(standalone.time);
    let mut machine = Machine::compact(Heap::lent(standalone.limits.memory, region).unwrap_or_else(|| damaged()));
    machine.compiled = Some(enter);
    let failure = run_main(&standalone, &mut machine, &mut system);
    machine.flush(&mut system);
    if let Some(failure) = failure {
        system.fail(&failure.text, PROGRAM_FAULT);
    }
    mem::forget((standalone, machine));
}

fn damaged() -> ! {
    System::new(None).fail("error: the module is damaged\n", INTERNAL_FAULT)
}

fn run_main(standalone: &Standalone, machine: &mut Machine, system: &mut System) -> Option<Failure> {
    let Standalone { program, sources, limits, .. } = standalone;
    let (image, main) = (&program.image, &program.entries[0]);
    // SAFETY: translating the image verified it.
    unsafe { machine.load_verified(image) };
    machine.begin(Limits { depth: limits.depth, fuel: limits.fuel, output: limits.output });
    machine.input.args = system::arguments();
    machine.start(main, &[]);
    let mut chunk = Vec::new();
    let explained = |trap: Box<Trap>| explain::trap(&trap, Interrupt::TimeLimit);
    let trap = loop {
        let served = match machine.run(image, system) {
            Status::Done(_) if matches!(image.shapes[main.result.index()], Shape::Unit) => return None,
            Status::Done(value) => {
                let delivered = deliver_result(&mut machine.context(image, system), value, main.result);
                return delivered.unwrap_or_else(|trap| Some(explained(trap)));
            }
            Status::Trapped(trap) => Err(trap),
            Status::NeedInput => {
                chunk.resize(INPUT_CHUNK, 0);
                system.read(&mut chunk).map(|length| machine.input.supply(&chunk[..length]))
            }
            Status::Extern(index) => externs::serve_extern(program, index, machine, system),
            Status::Slice | Status::Mark => Ok(()),
        };
        if let Err(trap) = served {
            break trap;
        }
    };
    let mut failure = explained(trap);
    explain::add_trace(&mut failure, machine.trace(&image.debug), sources, program.style);
    Some(failure)
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn deliver_result(cx: &mut Context, value: u64, shape: ShapeId) -> Fallible<Option<Failure>> {
    Ok(transfer::deliver(cx, value, shape, transfer::Giver::Main, Delivery::Print)?.error)
}
