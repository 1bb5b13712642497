//! Just enough of WASI to run a standalone module on an engine with the default settings.
//!
//! Its streams are non-blocking, and ready only straight after a poll.

use wasmtime::{Caller, Engine, Linker, Module, Store, format_err};

#[derive(Debug, Default, PartialEq)]
pub struct Ending {
    pub stdout: String,
    pub stderr: String,
    pub status: u32,
}

pub struct World {
    /// Each with a zero byte after it.
    args: Vec<u8>,
    input: Vec<u8>,
    ending: Ending,
    /// None after a stream has said that it is not ready, until the module waits for it.
    ready: Option<bool>,
}

const AGAIN: u32 = 6;
const BAD_CLOCK: u32 = 8;

impl World {
    fn would_block(&mut self) -> bool {
        let ready = self.ready.expect("the module tried again without waiting");
        self.ready = ready.then_some(false);
        !ready
    }
}

pub fn memory<'a>(caller: &'a mut Caller<World>) -> (&'a mut [u8], &'a mut World) {
    caller.get_export("memory").unwrap().into_memory().unwrap().data_and_store_mut(caller)
}

fn load(memory: &[u8], at: u32) -> usize {
    u32::from_le_bytes(*memory[at as usize..].first_chunk().unwrap()) as usize
}

fn store(memory: &mut [u8], at: usize, bytes: &[u8]) {
    memory[at..][..bytes.len()].copy_from_slice(bytes);
}

fn store_count(memory: &mut [u8], at: u32, count: usize) -> u32 {
    store(memory, at as usize, &(count as u32).to_le_bytes());
    0
}

pub fn run(wasm: &[u8], argv: &[&str], input: &str, externs: impl FnOnce(&mut Linker<World>)) -> Ending {
    const WASI: &str = "wasi_snapshot_preview1";
    let engine = Engine::default();
    let mut linker = Linker::new(&engine);
    let count = argv.len();
    let sizes = move |mut caller: Caller<World>, count_at: u32, length_at: u32| {
        let (memory, world) = memory(&mut caller);
        store_count(memory, count_at, count) + store_count(memory, length_at, world.args.len())
    };
    let args = |mut caller: Caller<World>, _: u32, text: u32| {
        let (memory, world) = memory(&mut caller);
        store(memory, text as usize, &world.args);
        0
    };
    let read = |mut caller: Caller<World>, _: u32, buffer: u32, _: u32, count_at: u32| {
        let (memory, world) = memory(&mut caller);
        if world.would_block() {
            return AGAIN;
        }
        let bytes: Vec<u8> = world.input.drain(..world.input.len().min(5)).collect();
        store(memory, load(memory, buffer), &bytes);
        store_count(memory, count_at, bytes.len())
    };
    let write = |mut caller: Caller<World>, file: u32, buffer: u32, _: u32, count_at: u32| {
        let (memory, world) = memory(&mut caller);
        if world.would_block() {
            return AGAIN;
        }
        let bytes = &memory[load(memory, buffer)..][..load(memory, buffer + 4)];
        let stream = if file == 1 { &mut world.ending.stdout } else { &mut world.ending.stderr };
        stream.push_str(str::from_utf8(bytes).unwrap());
        store_count(memory, count_at, bytes.len())
    };
    let poll = |mut caller: Caller<World>, wanted: u32, events: u32, _: u32, count_at: u32| {
        let (memory, world) = memory(&mut caller);
        world.ready = Some(true);
        memory.copy_within(wanted as usize..wanted as usize + 8, events as usize);
        store_count(memory, count_at, 1)
    };
    let started = std::time::Instant::now();
    let clock = move |mut caller: Caller<World>, clock: u32, _: u64, at: u32| {
        if clock > 1 {
            return BAD_CLOCK;
        }
        store(memory(&mut caller).0, at as usize, &(started.elapsed().as_nanos() as u64).to_le_bytes());
        0
    };
    let exit = |mut caller: Caller<World>, status: u32| -> wasmtime::Result<()> {
        caller.data_mut().ending.status = status;
        Err(format_err!("exit"))
    };
    linker.func_wrap(WASI, "args_sizes_get", sizes).unwrap().func_wrap(WASI, "args_get", args).unwrap();
    linker.func_wrap(WASI, "fd_read", read).unwrap().func_wrap(WASI, "fd_write", write).unwrap();
    linker.func_wrap(WASI, "clock_time_get", clock).unwrap().func_wrap(WASI, "proc_exit", exit).unwrap();
    linker.func_wrap(WASI, "poll_oneoff", poll).unwrap();
    externs(&mut linker);

    let args = argv.iter().flat_map(|arg| arg.bytes().chain([0])).collect();
    let world = World { args, input: input.into(), ending: Ending::default(), ready: Some(false) };
    let mut store = Store::new(&engine, world);
    let instance = linker.instantiate(&mut store, &Module::new(&engine, wasm).unwrap()).unwrap();
    let memory = instance.get_memory(&mut store, "memory").unwrap();
    let pages = memory.size(&store);
    let result = instance.get_typed_func::<(), ()>(&mut store, "_start").unwrap().call(&mut store, ());
    assert_eq!(result.is_ok(), store.data().ending.status == 0, "{result:?}");
    assert_eq!(memory.size(&store) > pages, store.data().args.len() > 4 << 20, "only huge arguments grow the memory");
    store.into_data().ending
}
