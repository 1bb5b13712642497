//! The functions of the standard library that are written in Rust. `table` has a line for each.

mod bytes;
mod calendar;
mod decimal;
mod digits;
mod encoding;
mod fast;
mod io;
mod list;
mod number;
pub(crate) mod regex;
mod search;
mod sort;
mod split;
mod table;
mod text;
mod width;

pub(crate) use table::RUNS;

use crate::{
    bytecode::ShapeId,
    execution::{Context, Stop},
};

/// Runs a built-in on three slots, of which it ignores those it has no use for, and on the shape of its subject.
/// If it stops, it leaves a negative budget, and the reason with the meter.
///
/// Compiled code calls these too. Wasmtime passes the shape on the stack, where a narrower one would stall its load.
pub(crate) type Run = extern "C-unwind" fn(&mut Context, u64, u64, u64, shape: u64) -> u64;

/// Lets the linker of standalone modules find the table of built-ins, whose rows are in the order of their ids.
#[inline(always)]
pub fn builtin_table_address() -> *const () {
    RUNS.as_ptr().cast()
}

#[inline(always)]
pub(crate) fn call(cx: &mut Context, id: u32, shape: ShapeId, [a, b, c]: [u64; 3]) -> Result<u64, Stop> {
    let result = RUNS[id as usize](cx, a, b, c, shape.0.into());
    if cx.meter.budget < 0 { Err(cx.meter.take_stop()) } else { Ok(result) }
}
