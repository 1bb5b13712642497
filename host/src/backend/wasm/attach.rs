//! Puts a compiled module beside a guest, in the same store and behind the same walls.

use ephapax_translator::{ENTER, HELPERS};
use wasmtime::{Engine, Extern, Module, Ref, format_err};

use super::{Guest, POLL_PAGE};
use crate::{Error, Result, fork};

const TABLE: &str = "__indirect_function_table";

impl Guest {
    pub(crate) fn engine(&self) -> &Engine {
        self.store.engine()
    }

    /// Has the guest reserve the region for runs with this memory limit, and gives its address if there is room.
    pub(crate) fn region(&mut self, memory: u64) -> Result<Option<u32>> {
        self.store.data_mut().limiter.allow_memory(memory);
        let store = &mut *self.store;
        let call = || self.instance.get_typed_func::<u64, u32>(&mut *store, "region")?.call(store, memory);
        let address = fork::critical_section(call).map_err(cannot_attach)?;
        Ok(Some(address).filter(|&address| address != 0))
    }

    /// Has the guest's runs use `module`, which must be the translation of the program that it holds.
    pub(crate) fn attach(&mut self, module: &Module) -> Result<()> {
        fork::critical_section(|| self.try_attach(module)).map_err(cannot_attach)
    }

    fn try_attach(&mut self, module: &Module) -> wasmtime::Result<()> {
        let (guest, store) = (self.instance, &mut *self.store);
        let lacks = |name: &str| format_err!("there is no export `{name}`");
        let export = |name: &str| guest.get_export(&mut *store, name).ok_or_else(|| lacks(name));
        let imports: Vec<Extern> =
            HELPERS.into_iter().chain(["memory", TABLE, POLL_PAGE]).map(export).collect::<Result<_, _>>()?;
        // The pool may be full, or the program may have too many functions for a table. Then the evaluator runs it.
        let Ok(instance) = wasmtime::Instance::new(&mut *store, module, &imports) else { return Ok(()) };
        let enter = instance.get_func(&mut *store, ENTER).ok_or_else(|| lacks(ENTER))?;
        let table = guest.get_table(&mut *store, TABLE).ok_or_else(|| lacks(TABLE))?;
        let attach = self.attached.insert(guest.get_typed_func(&mut *store, "attach")?);
        let row = attach.call(&mut *store, ())?;
        table.set(store, row.into(), Ref::Func(Some(enter)))
    }
}

fn cannot_attach(error: wasmtime::Error) -> Error {
    Error::Backend(format!("cannot attach compiled code: {error:#}"))
}
