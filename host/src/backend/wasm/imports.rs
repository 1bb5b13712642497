//! The functions that a guest may call.

use ephapax_session::{Io, Stream};
use wasmtime::{Caller, Engine, Linker, format_err};

use super::{StoreData, attach, message::guest_bytes};
use crate::backend::stack::room_for_compiled_code;

/// How much is kept of what a crashing guest says.
const CRASH_TEXT_MAX: usize = 2000;

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<StoreData>> {
    let mut linker = Linker::new(engine);
    linker.func_wrap("ephapax", "write", write)?;
    linker.func_wrap("ephapax", "interrupted", |mut caller: Caller<'_, StoreData>| {
        caller.data_mut().io.interrupted().map_or(0, |reason| reason as u32)
    })?;
    linker.func_wrap("ephapax", "compile", attach::compile)?;
    linker.func_wrap("ephapax", "attach", attach::attach)?;
    linker.func_wrap("ephapax", "stack", room_for_compiled_code)?;
    Ok(linker)
}

fn write(mut caller: Caller<'_, StoreData>, stream: u32, address: u32, length: u32) -> wasmtime::Result<()> {
    let memory = caller.data().memory.ok_or_else(|| format_err!("the guest wrote before it was asked to run"))?;
    let (memory, state) = memory.data_and_store_mut(&mut caller);
    let bytes = guest_bytes(memory, address, length).map_err(wasmtime::Error::msg)?;
    let stream = match stream {
        1 => Stream::Stdout,
        2 => Stream::Stderr,
        3 => {
            state.crash = String::from_utf8_lossy(&bytes[..bytes.len().min(CRASH_TEXT_MAX)]).into_owned();
            return Ok(());
        }
        _ => return Err(format_err!("the guest wrote to stream {stream}, which does not exist")),
    };
    state.limiter.charge_output(length)?;
    state.io.write(stream, bytes);
    Ok(())
}
