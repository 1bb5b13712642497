//! What compiled code imports from the guest, and from the run-time library of standalone modules.

/// Exports the methods of [`Bridge`](crate::machine::Bridge) from a wasm module. Compiled code calls them on the
/// pointer that it was entered with. Use it once in a module.
#[macro_export]
macro_rules! export_bridge {
    () => {
        $crate::export_bridge!(step leave check_call call_missing call_too_deep fail fallback);

        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn destroy(bridge: &mut $crate::machine::Bridge, cell: u32) {
            // SAFETY: only compiled code imports this.
            unsafe { bridge.destroy(cell) }
        }
    };
    ($($name:ident)+) => {$(
        // SAFETY: no other symbol of the module has this name.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(bridge: &mut $crate::machine::Bridge, pc: u32, frame: u64, budget: i64) -> i64 {
            // SAFETY: only compiled code imports this.
            unsafe { bridge.$name(pc, frame, budget) }
        }
    )+};
}
