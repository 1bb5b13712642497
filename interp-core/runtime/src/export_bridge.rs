//! What compiled code imports from the guest, and from the run-time library of standalone modules.

/// Exports the methods of [`Bridge`](crate::machine::Bridge) from a wasm module. Compiled code calls them on the
/// pointer that it was entered with. Use it once in a module.
#[macro_export]
macro_rules! export_bridge {
    () => {
        $crate::export_bridge!(step settle admit interpret fail);

        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        extern "C" fn destroy(bridge: &mut $crate::machine::Bridge, cell: u32) {
            bridge.destroy(cell);
        }
    };
    ($($name:ident)+) => {$(
        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name(bridge: &mut $crate::machine::Bridge, pc: u32, frame: u64, budget: i64) -> i64 {
            bridge.$name(pc, frame, budget)
        }
    )+};
}
