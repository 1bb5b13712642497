//! What compiled code imports: the methods of the machine's [`Bridge`], on the pointer that it was entered with.

use interp_core::{bytecode::ShapeId, machine::Bridge};

macro_rules! export {
    ($($name:ident)*) => {$(
        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name(bridge: &mut Bridge, pc: u32, frame: u64, budget: i64) -> i64 {
            bridge.$name(pc, frame, budget)
        }
    )*};
}

export!(step settle admit interpret);

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn destroy(bridge: &mut Bridge, cell: u32) {
    bridge.destroy(cell);
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
#[allow(clippy::too_many_arguments, reason = "wasm passes only numbers")]
extern "C" fn builtin(
    bridge: &mut Bridge,
    id: u32,
    a: u64,
    b: u64,
    c: u64,
    shape: u32,
    pc: u32,
    frame: u64,
    budget: i64,
) -> u64 {
    bridge.builtin(id, ShapeId(shape), [a, b, c], pc, frame, budget)
}
