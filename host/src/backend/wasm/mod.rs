//! The evaluator inside wasmtime. No pointer, length or message from the guest is trusted.

mod attach;
mod config;
pub(super) mod cranelift;
mod engine;
mod imports;
mod limiter;
mod message;

use std::mem;

pub use engine::GUEST;
use ephapax_session::{Request, Response};
use limiter::GuestLimiter;
use wasmtime::{Instance, InstancePre, Memory, Store, TypedFunc, format_err};

use super::{Connection, HostIo};
use crate::{
    Error, Result, clock,
    fork::{self, ForkSafe},
};

/// An instance of the guest, with a store of its own.
pub struct Guest {
    store: ForkSafe<Store<StoreData>>,
    instance: Instance,
    memory: Memory,
    reserve: TypedFunc<u32, u32>,
    handle: TypedFunc<(), u32>,
}

#[derive(Default)]
pub(crate) struct StoreData {
    /// The caller's, for the length of an exchange.
    io: HostIo,
    memory: Option<Memory>,
    limiter: GuestLimiter,
    crash: String,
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
        clock::on_tick(engine::advance_epochs);
        let mut store = Store::new(module.module().engine(), StoreData::default());
        store.limiter(|state| &mut state.limiter);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            let state = store.data_mut();
            state.limiter.tick(state.io.reason_to_stop())
        });
        let instance = module.instantiate(&mut store)?;
        let memory = instance.get_memory(&mut store, "memory").ok_or_else(|| format_err!("it exports no memory"))?;
        store.data_mut().memory = Some(memory);
        let reserve = instance.get_typed_func(&mut store, "reserve")?;
        let handle = instance.get_typed_func(&mut store, "handle")?;
        Ok(Guest { store: ForkSafe::new(store), instance, memory, reserve, handle })
    }

    fn call(&mut self, request: Request) -> wasmtime::Result<Response> {
        let bytes = postcard::to_stdvec(&request)?;
        let StoreData { limiter, io, .. } = self.store.data_mut();
        limiter.allow_request(&request, bytes.len(), io.compiler_memory);
        drop(request);
        let address = self.reserve.call(&mut *self.store, bytes.len().try_into()?)?;
        self.memory
            .write(&mut *self.store, address as usize, &bytes)
            .map_err(|_| format_err!("the guest gave an address outside its memory"))?;
        drop(bytes);
        let address = self.handle.call(&mut *self.store, ())?;
        message::read_response(self.memory.data(&*self.store), address).map_err(wasmtime::Error::msg)
    }
}

impl Connection for Guest {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        let _ticking = io.can_interrupt().then(clock::keep_ticking);
        mem::swap(io, &mut self.store.data_mut().io);
        let response = self.call(request);
        let state = self.store.data_mut();
        mem::swap(io, &mut state.io);
        response.map_err(|error| match state.limiter.hit.take() {
            Some(limit) => limit.into(),
            None if state.crash.is_empty() => Error::Backend(format!("{error:#}")),
            None => Error::Backend(format!("the evaluator crashed: {}", state.crash)),
        })
    }
}
