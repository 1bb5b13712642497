//! What compiled code imports: the methods of the machine's [`Bridge`], on the pointer that it was entered with.

use ephapax_runtime::machine::Bridge;

macro_rules! export {
    ($($name:ident)*) => {$(
        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name(bridge: &mut Bridge, pc: u32, frame: u64, budget: i64) -> i64 {
            bridge.$name(pc, frame, budget)
        }
    )*};
}

export!(step settle admit interpret fail);

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
extern "C" fn destroy(bridge: &mut Bridge, cell: u32) {
    bridge.destroy(cell);
}
