//! The evaluator inside wasmtime. No pointer, length or message from the guest is trusted.

mod attach;
mod config;
pub(super) mod cranelift;
mod engine;
mod imports;
mod in_place;
mod limiter;
mod message;
mod polls;
mod snapshot;
pub(super) mod translator;
mod watchdog;

use std::{mem, sync::Arc};

pub use engine::GUEST;
use ephapax_session::{Exported, Request, Response};
use limiter::GuestLimiter;
use polls::POLL_PAGE;
use snapshot::Restorer;
pub use snapshot::Snapshot;
pub use translator::TRANSLATOR;
use wasmtime::{Instance, InstancePre, Memory, Store, TypedFunc, ensure, format_err};

use super::{Connection, HostIo, expect_ready};
use crate::{
    Error, Result,
    fork::{self, ForkSafe},
};

const USUAL_REQUEST: usize = 1000;

/// An instance of the guest, with a store of its own.
pub struct Guest {
    store: ForkSafe<Store<StoreData>>,
    module: ForkSafe<InstancePre<StoreData>>,
    instance: Instance,
    memory: Memory,
    poll_page: Memory,
    reserve: TypedFunc<u32, u32>,
    handle: TypedFunc<(), u32>,
    restorer: Option<Restorer>,
}

#[derive(Default)]
pub(crate) struct StoreData {
    /// The caller's, for the length of an exchange.
    io: HostIo,
    memory: Option<Memory>,
    limiter: GuestLimiter,
    crash: String,
    attachments: Option<attach::Attachments>,
}

impl Guest {
    /// Instantiates the embedded guest.
    pub fn new() -> Result<Self> {
        fork::critical_section(|| engine::with_guest(Self::instantiate))
    }

    /// Instantiates another module with the guest's interface, behind the same walls.
    pub fn from_wasm(wasm: &[u8]) -> Result<Self> {
        let guest = fork::critical_section(|| Self::instantiate(&engine::load_other(wasm)?));
        guest.map_err(|error| Error::Backend(format!("this is not a guest: {error:#}")))
    }

    fn instantiate(module: &InstancePre<StoreData>) -> wasmtime::Result<Self> {
        ensure!(!module.module().engine().is_pulley(), "wasmtime has no compiler for this CPU");
        let mut store = Store::new(module.module().engine(), StoreData::default());
        store.limiter(|state| &mut state.limiter);
        let instance = module.instantiate(&mut store)?;
        let mut memory =
            |name| instance.get_memory(&mut store, name).ok_or_else(|| format_err!("it exports no memory"));
        let (memory, poll_page) = (memory("memory")?, memory(POLL_PAGE)?);
        store.data_mut().memory = Some(memory);
        let reserve = instance.get_typed_func(&mut store, "reserve")?;
        let handle = instance.get_typed_func(&mut store, "handle")?;
        let (store, module) = (ForkSafe::new(store), ForkSafe::new(module.clone()));
        Ok(Guest { store, module, instance, memory, poll_page, reserve, handle, restorer: None })
    }

    fn call(&mut self, request: Request) -> wasmtime::Result<Response> {
        let bytes = postcard::to_extend(&request, Vec::with_capacity(USUAL_REQUEST))?;
        let StoreData { limiter, io, .. } = self.store.data_mut();
        limiter.allow_request(&request, bytes.len(), io.compiler_memory);
        drop(request);
        self.write_message(&bytes)?;
        drop(bytes);
        let address = self.handle.call(&mut *self.store, ())?;
        self.read_response(address)
    }

    fn call_load(&mut self, program: &Exported, memory: u64) -> wasmtime::Result<Response> {
        self.store.data_mut().limiter.allow_program(program.0.len(), memory);
        self.write_message(&program.0)?;
        let load = fork::critical_section(|| self.instance.get_typed_func::<u64, u32>(&mut *self.store, "load"))?;
        let address = load.call(&mut *self.store, memory)?;
        self.read_response(address)
    }

    fn write_message(&mut self, bytes: &[u8]) -> wasmtime::Result<()> {
        let address = self.reserve.call(&mut *self.store, bytes.len().try_into()?)? as usize;
        let is_writable = self.restorer.iter().all(|it| it.allows_write(address..address.saturating_add(bytes.len())));
        let is_written = is_writable && self.memory.write(&mut *self.store, address, bytes).is_ok();
        ensure!(is_written, "the guest gave an address outside the memory that it may write");
        Ok(())
    }

    fn read_response(&self, address: u32) -> wasmtime::Result<Response> {
        message::read_response(self.memory.data(&*self.store), address).map_err(wasmtime::Error::msg)
    }

    /// The limit that stopped the guest, or else the fault.
    fn explain(&mut self, error: wasmtime::Error) -> Error {
        let state = self.store.data_mut();
        match state.limiter.hit.take() {
            Some(limit) => limit.into(),
            None if state.crash.is_empty() => Error::Backend(format!("{error:#}")),
            None => Error::Backend(format!("the evaluator crashed: {}", state.crash)),
        }
    }
}

impl Connection for Guest {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        mem::swap(io, &mut self.store.data_mut().io);
        let response = self.call_watched(request);
        mem::swap(io, &mut self.store.data_mut().io);
        response.map_err(|error| self.explain(error))
    }

    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()> {
        expect_ready(self.call_load(program, memory).map_err(|error| self.explain(error))?)
    }

    fn reset(&mut self) -> bool {
        self.restore()
    }
}
