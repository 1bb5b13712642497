//! The functions of the standard library that are written in Rust. `table` declares each once.

mod io;
mod list;
mod number;
mod search;
mod sort;
mod table;
mod text;

pub(crate) use table::RUNS;

use crate::{
    bytecode::{Shape, ShapeId},
    runtime::{Context, Stop},
};

/// Runs a built-in on three slots, of which it ignores those it has no use for, and on the shape of its subject.
/// If it stops, it leaves a negative budget, and the reason with the meter.
///
/// Compiled code calls these too. Wasmtime passes the shape on the stack, where a narrower one would stall its load.
pub(crate) type Run = extern "C-unwind" fn(&mut Context, u64, u64, u64, shape: u64) -> u64;

pub struct Builtin {
    /// As the library declares it: `List.sort`, or bare in the prelude.
    pub name: &'static str,
    /// The number of arguments, at most 3. `fn f()` has none.
    pub arity: u8,
    /// Bit `i` says that it consumes argument `i`. It only reads the others. The caller owns the result.
    pub takes: u8,
    /// It has no effect, and traps only at a limit, so lowering may move it.
    pub pure: bool,
    /// It may stop with [`Stop::NeedInput`].
    pub reads_input: bool,
    pub subject: Subject,
}

/// Whose shape a built-in is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    None,
    Argument(u8),
    Result,
}

/// Every built-in, in the order of their ids.
pub fn all() -> &'static [Builtin] {
    table::TABLE
}

pub fn find(name: &str) -> Option<u32> {
    all().iter().position(|builtin| builtin.name == name).map(|id| id as u32)
}

/// A built-in that does the work of `id` on a subject of this shape, with less code and more speed; or else `id`.
pub fn specialise(id: u32, subject: &Shape) -> u32 {
    let suffix = match subject {
        Shape::String => "/text",
        Shape::I32 | Shape::I64 => "/integer",
        _ => return id,
    };
    let name = get(id).name.trim_start_matches("IO.");
    all().iter().position(|other| other.name.strip_suffix(suffix) == Some(name)).map_or(id, |other| other as u32)
}

pub fn get(id: u32) -> &'static Builtin {
    &table::TABLE[id as usize]
}

#[inline(always)]
pub(crate) fn call(cx: &mut Context, id: u32, shape: ShapeId, [a, b, c]: [u64; 3]) -> Result<u64, Stop> {
    let result = RUNS[id as usize](cx, a, b, c, shape.0.into());
    if cx.meter.budget < 0 { Err(cx.meter.take_stop()) } else { Ok(result) }
}
