//! Turns one job into machine code, or finds that it was done lately.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use ephapax_runtime::machine::Job;
use ephapax_session::{Exported, Portable};
use wasmtime::{Engine, Module, Result};

use super::Modules;
use crate::{
    backend::wasm::{cranelift, translator},
    fork::{ForkSafe, locked},
};

const JOBS_KEPT: usize = 32;
const LARGEST_KEPT: usize = 1 << 20;
/// The bytes of wasm that all live modules were made from. A small one counts for more, as each needs its own mappings.
static LIVE: AtomicUsize = AtomicUsize::new(0);
const MOST_LIVE: usize = 64 << 20;
const SMALLEST_MODULE: usize = 8 << 10;

pub struct CompiledModule {
    pub module: ForkSafe<Module>,
    pub(super) wasm_bytes: usize,
}

impl CompiledModule {
    fn new(module: Module, wasm_bytes: usize) -> Arc<Self> {
        let wasm_bytes = wasm_bytes.max(SMALLEST_MODULE);
        LIVE.fetch_add(wasm_bytes, Relaxed);
        Arc::new(CompiledModule { module: ForkSafe::new(module), wasm_bytes })
    }
}

impl Drop for CompiledModule {
    fn drop(&mut self) {
        LIVE.fetch_sub(self.wasm_bytes, Relaxed);
    }
}

/// Jobs and their modules, the last used first.
static RECENT: Mutex<VecDeque<(Vec<u8>, Arc<CompiledModule>)>> = Mutex::new(VecDeque::new());

/// Gives `None` if there is nothing to compile, no room for more code, or no `owner` any more.
pub fn compile(owner: &Weak<Modules>, job: Vec<u8>) -> Result<Option<Arc<CompiledModule>>> {
    let Some((engine, program)) = owner.upgrade().map(|it| (it.engine.clone(), it.program.clone())) else {
        return Ok(None);
    };
    if program.is_some_and(|program| !is_job_for(&job, &program)) {
        return Ok(None);
    }
    let module = match take_recent(&engine, &job) {
        Some(module) => module,
        None if LIVE.load(Relaxed) > MOST_LIVE => return Ok(None),
        None => match translator::translate(&job)?.filter(|_| owner.strong_count() > 0) {
            Some(wasm) => CompiledModule::new(cranelift::compile(&engine, &wasm)?, wasm.len()),
            None => return Ok(None),
        },
    };
    if job.len() <= LARGEST_KEPT {
        locked(&RECENT, |recent| {
            recent.push_front((job, Arc::clone(&module)));
            recent.truncate(JOBS_KEPT);
        });
    }
    Ok(Some(module))
}

fn is_job_for(job: &[u8], program: &Exported) -> bool {
    let (words, program) = (Job::words_of(job), Portable::read(&program.0));
    Job::read(&words).zip(program.ok()).is_some_and(|(job, portable)| job.code == portable.program.image.code)
}

fn take_recent(engine: &Engine, job: &[u8]) -> Option<Arc<CompiledModule>> {
    locked(&RECENT, |recent| {
        let index = recent.iter().position(|(known, it)| known == job && Engine::same(it.module.engine(), engine))?;
        recent.remove(index).map(|(_, module)| module)
    })
}
