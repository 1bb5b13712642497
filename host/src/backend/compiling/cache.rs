//! Compiles a program on a thread of its own, once for all its instances.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::Duration,
};

use ephapax_session::Program;
use wasmtime::{Engine, Module};

use ephapax_translator::{Budget, translate};

/// Cranelift takes about half a second for this much code. The stack is a quarter of what the guest may use.
const BUDGET: Budget = Budget { code: 400_000, function: 80_000, stack: 384 << 10 };
const PROGRAMS_KEPT: usize = 32;
const PATIENCE: Duration = Duration::from_millis(1);

/// An error is a fault of the implementation.
type Compiled = Result<Module, String>;

struct Entry {
    engine: Engine,
    code: Vec<u8>,
    region: u32,
    compiled: Mutex<Option<Compiled>>,
    done: Condvar,
}

/// Most recently used first.
static ENTRIES: Mutex<VecDeque<Arc<Entry>>> = Mutex::new(VecDeque::new());

/// The module for an exported program's `code`, or `None` if the caller should give up before it is ready.
/// Guests that loaded the same code have their `region` at the same address.
pub fn module(engine: &Engine, code: &[u8], region: u32, give_up: impl Fn() -> bool) -> Option<Compiled> {
    let entry = find_or_start(engine, code, region)?;
    let mut compiled = entry.compiled.lock().unwrap_or_else(PoisonError::into_inner);
    while compiled.is_none() && !give_up() {
        compiled = entry.done.wait_timeout(compiled, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
    }
    compiled.clone()
}

fn find_or_start(engine: &Engine, code: &[u8], region: u32) -> Option<Arc<Entry>> {
    let mut entries = ENTRIES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = entries
        .iter()
        .position(|entry| Engine::same(&entry.engine, engine) && entry.region == region && entry.code == code);
    let entry = known.and_then(|index| entries.remove(index)).or_else(|| start(engine, code, region))?;
    entries.push_front(Arc::clone(&entry));
    entries.truncate(PROGRAMS_KEPT);
    Some(entry)
}

fn start(engine: &Engine, code: &[u8], region: u32) -> Option<Arc<Entry>> {
    let entry =
        Entry { engine: engine.clone(), code: code.into(), region, compiled: Mutex::default(), done: Condvar::new() };
    let entry = Arc::new(entry);
    let shared = Arc::clone(&entry);
    let work = move || {
        let attempt = std::panic::AssertUnwindSafe(|| compile(&shared.engine, &shared.code, shared.region));
        let compiled = std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err("the compiler crashed".into()));
        *shared.compiled.lock().unwrap_or_else(PoisonError::into_inner) = Some(compiled);
        shared.done.notify_all();
    };
    thread::Builder::new().name("ephapax-compile".into()).spawn(work).ok().map(|_| entry)
}

fn compile(engine: &Engine, code: &[u8], region: u32) -> Compiled {
    let program = Program::import(code)?;
    let entries: Vec<_> = program.entries.iter().map(|entry| entry.callee).collect();
    let wasm = translate(&program.image, &entries, region, BUDGET).ok_or("the guest's bytecode is invalid")?;
    Module::new(engine, wasm).map_err(|error| format!("{error:#}"))
}
