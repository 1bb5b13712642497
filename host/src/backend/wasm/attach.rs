//! Puts compiled modules beside a guest, in the same store and behind the same walls.
//!
//! The guest calls one row of its table, which holds the `enter` of its newest module. That passes a place which it does
//! not have to the module before it. All this happens inside the guest's imports, and so in the middle of a run.

use std::sync::Arc;

use ephapax_runtime::machine::{JitState, JitStatus, Schedule};
use ephapax_translator::{ENTER, FALLBACK, HELPERS};
use wasmtime::{Caller, Engine, Extern, Func, Instance, Module, Ref, TypedFunc, format_err};

use super::{Guest, POLL_PAGE, StoreData, message::guest_bytes};
use crate::{
    Error, Result,
    backend::{
        compiling::{CompiledModule, Modules},
        stack::room_for_compiled_code,
    },
    fork,
};

const TABLE: &str = "__indirect_function_table";

/// The compiled code of a guest.
pub(super) struct Attachments {
    guest: Instance,
    tier: TypedFunc<(u32, u64), u32>,
    row: u32,
    /// Where its modules come from. One that shares no program has none until its first job.
    source: Option<Arc<Modules>>,
    /// How many of those are attached, and the `enter` of the last.
    count: usize,
    newest: Option<Func>,
    /// The store holds on to those that were detached too.
    held: Vec<Arc<CompiledModule>>,
    has_detached: bool,
}

impl Guest {
    pub(crate) fn engine(&self) -> &Engine {
        self.store.engine()
    }

    /// Lets the guest ask for compiled code. `shared` must be the modules of the program that it holds.
    pub(crate) fn attach_from(&mut self, shared: Option<Arc<Modules>>) -> Result<()> {
        let guest = self.instance;
        let tier = fork::critical_section(|| guest.get_typed_func(&mut *self.store, "tier")).map_err(cannot_tier)?;
        let (newest, held) = (None, Vec::new());
        self.store.data_mut().attachments =
            Some(Attachments { guest, tier, row: 0, source: shared, count: 0, newest, held, has_detached: false });
        Ok(())
    }

    /// Tells the guest when to ask. Call it after [`attach_from`](Self::attach_from), and after each reset.
    pub(crate) fn tier(&mut self, schedule: Schedule) -> Result<()> {
        let mut attachments = self.store.data_mut().attachments.take().ok_or_else(|| cannot_tier(not_tiered()))?;
        attachments.row = attachments.tier.call(&mut *self.store, schedule.to_numbers()).map_err(cannot_tier)?;
        self.store.data_mut().attachments = Some(attachments);
        Ok(())
    }

    /// Whether all its modules are still those that it was given to share.
    pub(crate) fn keeps_its_modules(&self) -> bool {
        self.store.data().attachments.as_ref().is_some_and(|it| !it.has_detached)
    }

    pub(crate) fn compiled_fuel(&mut self) -> Result<u64> {
        let store = &mut *self.store;
        let call = || self.instance.get_typed_func::<(), u64>(&mut *store, "compiled_fuel")?.call(store, ());
        fork::critical_section(call).map_err(cannot_tier)
    }
}

fn cannot_tier(error: wasmtime::Error) -> Error {
    Error::Backend(format!("the guest cannot take compiled code: {error:#}"))
}

fn not_tiered() -> wasmtime::Error {
    format_err!("the guest was not told to ask for compiled code")
}

/// The import `compile`.
pub fn compile(mut caller: Caller<'_, StoreData>, address: u32, length: u32) -> wasmtime::Result<()> {
    let (engine, memory) = (caller.engine().clone(), caller.data().memory.ok_or_else(not_tiered)?);
    let (memory, state) = memory.data_and_store_mut(&mut caller);
    let attachments = state.attachments.as_mut().ok_or_else(not_tiered)?;
    let job = guest_bytes(memory, address, length).map_err(wasmtime::Error::msg)?;
    if job.is_empty() {
        attachments.source = Some(Modules::private(&engine, attachments.source.as_deref()));
        (attachments.count, attachments.newest, attachments.has_detached) = (0, None, true);
    } else if room_for_compiled_code() > 0 {
        attachments.source.get_or_insert_with(|| Modules::private(&engine, None)).request(job);
    }
    Ok(())
}

/// The import `attach`.
pub fn attach(mut caller: Caller<'_, StoreData>, wait: u32) -> wasmtime::Result<u32> {
    let StoreData { attachments, io, .. } = caller.data();
    let Attachments { source: Some(source), count, .. } = attachments.as_ref().ok_or_else(not_tiered)? else {
        return Ok(JitStatus::default().to_number());
    };
    if wait != 0 {
        // If there is a reason to stop, the evaluator finds it at its next poll, and reports it as usual.
        source
            .wait(|| io.reason_to_stop().is_some())
            .map_err(|fault| format_err!("cannot compile to wasm: {fault}"))?;
    }
    let (mut state, mut modules, ready) = (source.state(), *count as u32, source.after(*count));
    for module in ready {
        // The thread or the system may have no room for it. Then the evaluator goes on, and tries at its next run.
        if room_for_compiled_code() == 0 || !fork::critical_section(|| try_attach(&mut caller, module))? {
            state = JitState::Closed;
            break;
        }
        modules += 1;
    }
    Ok(JitStatus { modules, state }.to_number())
}

/// Its frame must not weigh on a run that only asks.
#[inline(never)]
fn try_attach(caller: &mut Caller<'_, StoreData>, compiled: Arc<CompiledModule>) -> wasmtime::Result<bool> {
    let &Attachments { guest, row, newest, .. } = caller.data().attachments.as_ref().ok_or_else(not_tiered)?;
    let lacks = |name: &str| format_err!("there is no export `{name}`");
    let import = |name: &str| match newest {
        Some(enter) if name == FALLBACK => Ok(enter.into()),
        _ => guest.get_export(&mut *caller, name).ok_or_else(|| lacks(name)),
    };
    let imports: Vec<Extern> =
        HELPERS.into_iter().chain(["memory", TABLE, POLL_PAGE]).map(import).collect::<Result<_, _>>()?;
    let module: &Module = &compiled.module;
    let Ok(instance) = Instance::new(&mut *caller, module, &imports) else { return Ok(false) };
    let enter = instance.get_func(&mut *caller, ENTER).ok_or_else(|| lacks(ENTER))?;
    let table = guest.get_table(&mut *caller, TABLE).ok_or_else(|| lacks(TABLE))?;
    table.set(&mut *caller, row.into(), Ref::Func(Some(enter)))?;
    let attachments = caller.data_mut().attachments.as_mut().ok_or_else(not_tiered)?;
    (attachments.count, attachments.newest) = (attachments.count + 1, Some(enter));
    attachments.held.push(compiled);
    Ok(true)
}
