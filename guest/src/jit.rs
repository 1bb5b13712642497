//! The host's compiler, and what the code that it makes imports.

use ephapax_runtime::machine::{Bridge, DECLINED, Enter, Jit, JitStatus, Schedule};

use crate::SESSION;

ephapax_runtime::export_bridge!();

#[link(wasm_import_module = "ephapax")]
unsafe extern "C" {
    safe fn compile(address: *const u32, length: usize);
    safe fn attach(wait: u32) -> u32;
    safe fn stack() -> u32;
}

struct HostJit;

impl Jit for HostJit {
    fn compile(&self, job: &[u32]) {
        compile(job.as_ptr(), size_of_val(job));
    }

    fn attach(&self, wait: bool) -> JitStatus {
        JitStatus::from_number(attach(wait.into()))
    }

    fn stack(&self) -> u32 {
        stack()
    }

    fn enter(&self) -> Enter {
        /// Only holds a row of the table. Its body differs from that of `fallback`, so that the two are never merged.
        extern "C" fn nothing_compiled(_: &mut Bridge, _: u32, _: u64, _: i64) -> i64 {
            std::hint::black_box(DECLINED)
        }
        // The optimiser must not learn which function this is, since the host replaces it.
        std::hint::black_box::<Enter>(nothing_compiled)
    }
}

/// # Safety
/// As for [`Session::tier`](ephapax_session::Session::tier). A host that breaks this harms only this instance.
// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tier(schedule: u32, fuel: u64) -> Enter {
    // SAFETY: the caller promises it.
    SESSION.with_borrow_mut(|session| unsafe { session.tier(&HostJit, Schedule::from_numbers(schedule, fuel)) });
    HostJit.enter()
}

// SAFETY: no other symbol of the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn compiled_fuel() -> u64 {
    SESSION.with_borrow(|session| session.machine().compiled_fuel())
}
