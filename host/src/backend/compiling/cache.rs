//! Compiles a program on a thread of its own, once for all its instances.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, OnceLock, PoisonError},
    thread,
    time::Duration,
};

use ephapax_runtime::bytecode::Callee;
use ephapax_session::Program;
use ephapax_translator::{Budget, translate};
use wasmtime::{Engine, Module};

use crate::{
    backend::wasm::cranelift,
    fork::{self, ForkSafe},
};

/// Cranelift takes about half a second for this much code. The stack is a quarter of what the guest may use.
const BUDGET: Budget = Budget { code: 400_000, function: 80_000, stack: 384 << 10 };
const PROGRAMS_KEPT: usize = 32;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// An error is a fault of the implementation.
type CompileResult = Result<Arc<ForkSafe<Module>>, String>;

struct CachedModule {
    engine: Engine,
    code: Vec<u32>,
    entries: Vec<Callee>,
    region: u32,
    /// Of the process whose thread compiles it.
    generation: usize,
    compiled: OnceLock<CompileResult>,
    /// Only for waiting. A child of `fork` may inherit it locked, and reads a finished entry without it.
    waiting: Mutex<()>,
    done: Condvar,
}

impl CachedModule {
    /// Whether a `fork` left its thread behind.
    fn is_abandoned(&self) -> bool {
        self.generation != fork::generation() && self.compiled.get().is_none()
    }
}

/// Most recently used first.
static ENTRIES: Mutex<VecDeque<Arc<CachedModule>>> = Mutex::new(VecDeque::new());

/// The module for a program, or `None` if the caller should give up before it is ready.
/// Guests that loaded the same code have their `region` at the same address.
pub fn module(engine: &Engine, program: Program, region: u32, give_up: impl Fn() -> bool) -> Option<CompileResult> {
    let entry = fork::critical_section(|| find_or_start(engine, program, region))?;
    while entry.compiled.get().is_none() && !give_up() {
        let waiting = entry.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        drop(entry.done.wait_timeout(waiting, POLL_INTERVAL));
    }
    entry.compiled.get().cloned()
}

fn find_or_start(engine: &Engine, program: Program, region: u32) -> Option<Arc<CachedModule>> {
    let mut entries = ENTRIES.lock().unwrap_or_else(PoisonError::into_inner);
    entries.retain(|entry| !entry.is_abandoned());
    let wanted = (region, &entries_of(&program), &program.image.code);
    let known = entries
        .iter()
        .position(|entry| Engine::same(&entry.engine, engine) && (entry.region, &entry.entries, &entry.code) == wanted);
    let entry = known.and_then(|index| entries.remove(index)).or_else(|| start(engine, program, region))?;
    entries.push_front(Arc::clone(&entry));
    entries.truncate(PROGRAMS_KEPT);
    Some(entry)
}

fn entries_of(program: &Program) -> Vec<Callee> {
    program.entries.iter().map(|entry| entry.callee).collect()
}

fn start(engine: &Engine, program: Program, region: u32) -> Option<Arc<CachedModule>> {
    let entry = CachedModule {
        engine: engine.clone(),
        code: program.image.code.clone(),
        entries: entries_of(&program),
        region,
        generation: fork::generation(),
        compiled: OnceLock::new(),
        waiting: Mutex::default(),
        done: Condvar::new(),
    };
    let entry = Arc::new(entry);
    let shared = Arc::clone(&entry);
    let work = move || {
        let attempt = std::panic::AssertUnwindSafe(|| compile(&shared.engine, program, shared.region));
        let compiled = std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err("the compiler crashed".into()));
        shared.compiled.get_or_init(|| compiled);
        shared.done.notify_all();
    };
    thread::Builder::new().name("ephapax-compile".into()).spawn(fork::thread_body(work)).ok().map(|_| entry)
}

fn compile(engine: &Engine, program: Program, region: u32) -> CompileResult {
    let wasm =
        translate(&program.image, &entries_of(&program), region, BUDGET).ok_or("the guest's bytecode is invalid")?;
    let module = cranelift::compile(engine, &wasm).map_err(|error| format!("{error:#}"))?;
    Ok(Arc::new(ForkSafe::new(module)))
}
