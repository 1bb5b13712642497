//! The modules that have been compiled for one program, or for one guest that shares its program with no other.

use std::{
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::*},
    },
    thread::{self, Thread},
    time::Duration,
};

use ephapax_runtime::machine::{HOT_FUEL, JitState};
use ephapax_session::Exported;
use wasmtime::Engine;

use super::{CompiledModule, queue};
use crate::fork::{self, locked};

/// What one program or session may have compiled in its life. The evaluator runs whatever is hot after that.
const MOST_JOBS: usize = 200;
const MOST_WASM: usize = 2 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A module serves only the engine that compiled it, and a program's first guests have another than its later ones.
pub struct ProgramModules {
    program: Arc<Exported>,
    by_engine: Mutex<Vec<Arc<Modules>>>,
}

impl ProgramModules {
    pub fn new(program: Arc<Exported>) -> Self {
        ProgramModules { program, by_engine: Mutex::default() }
    }

    pub(super) fn for_engine(&self, engine: &Engine) -> Arc<Modules> {
        locked(&self.by_engine, |all| {
            all.iter().find(|it| Engine::same(&it.engine, engine)).cloned().unwrap_or_else(|| {
                all.push(Arc::new(Modules::new(engine, Some(Arc::clone(&self.program)), Spent::default())));
                Arc::clone(&all[all.len() - 1])
            })
        })
    }
}

pub struct Modules {
    pub(super) engine: Engine,
    /// A job for other code than this is refused, so that no guest can plant code in another.
    pub(super) program: Option<Arc<Exported>>,
    /// Each run starts by asking for these, so they take no lock.
    ready: AtomicUsize,
    activity: AtomicUsize,
    /// What calls have used since one was last probed, and how much brings on the next probe.
    fuel: AtomicU64,
    probe_at: AtomicU64,
    state: Mutex<State>,
}

/// Besides these, the activity may be that of [`busy`].
const IDLE: usize = 0;
const CLOSED: usize = 1;

/// A `fork` leaves the thread that compiles behind, so in the child its job counts as not made.
fn busy() -> usize {
    2 + fork::generation()
}

#[derive(Default)]
struct State {
    modules: Vec<Arc<CompiledModule>>,
    spent: Spent,
    waiting: Vec<Thread>,
    fault: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    jobs: usize,
    wasm: usize,
}

impl Spent {
    fn activity(self) -> usize {
        if self.jobs < MOST_JOBS && self.wasm < MOST_WASM { IDLE } else { CLOSED }
    }
}

impl Modules {
    fn new(engine: &Engine, program: Option<Arc<Exported>>, spent: Spent) -> Self {
        let (activity, state) = (spent.activity().into(), Mutex::new(State { spent, ..State::default() }));
        let (ready, fuel, probe_at) = (0.into(), 0.into(), HOT_FUEL.into());
        Modules { engine: engine.clone(), program, ready, activity, fuel, probe_at, state }
    }

    /// None yet, for one guest. A store never frees a module, so what the guest had `before` still counts.
    pub fn private(engine: &Engine, before: Option<&Modules>) -> Arc<Self> {
        let spent = before.map(|before| locked(&before.state, |state| state.spent));
        Arc::new(Self::new(engine, None, spent.unwrap_or_default()))
    }

    /// Queues a job, unless one is under way. If the queue is full, the code stays hot and is asked for again.
    pub fn request(self: &Arc<Self>, job: &[u8]) {
        let activity = self.activity.load(Acquire);
        if activity == CLOSED || activity == busy() {
            return;
        }
        if self.activity.compare_exchange(activity, busy(), AcqRel, Acquire).is_ok() {
            locked(&self.state, |state| state.spent.jobs += 1);
            if !queue::submit(Arc::downgrade(self), job) {
                locked(&self.state, |state| state.spent.jobs -= 1);
                self.finish(Ok(None));
            }
        }
    }

    /// Ends the job, with its module if it has one. An error is a fault of the implementation.
    pub(super) fn finish(&self, result: Result<Option<Arc<CompiledModule>>, String>) {
        let waiting = locked(&self.state, |state| {
            match result {
                Ok(module) => {
                    let module = module.filter(|new| !state.modules.iter().any(|old| Arc::ptr_eq(old, new)));
                    state.spent.wasm += module.as_ref().map_or(0, |module| module.wasm_bytes);
                    state.modules.extend(module);
                }
                Err(fault) => (state.fault, state.spent.jobs) = (Some(fault), MOST_JOBS),
            }
            // Code that stays hot after many jobs probably cannot be compiled.
            self.probe_at.store(HOT_FUEL * (state.spent.jobs as u64).pow(2).max(1), Relaxed);
            self.ready.store(state.modules.len(), Release);
            self.activity.store(state.spent.activity(), Release);
            mem::take(&mut state.waiting)
        });
        waiting.iter().for_each(Thread::unpark);
    }

    /// Blocks until no job is under way. Only a run that waits is told of a fault: any other just goes on evaluating.
    pub fn wait(&self, give_up: impl Fn() -> bool) -> Result<(), String> {
        let is_busy = || self.activity.load(Acquire) == busy();
        locked(&self.state, |state| state.waiting.extend(is_busy().then(thread::current)));
        while is_busy() && !give_up() {
            thread::park_timeout(POLL_INTERVAL);
        }
        locked(&self.state, |state| state.fault.clone()).map_or(Ok(()), Err)
    }

    /// Call it before [`after`](Self::after), so that a job is not seen to end without its module.
    pub fn state(&self) -> JitState {
        let probe_at = self.probe_at.load(Relaxed);
        match self.activity.load(Acquire) {
            CLOSED => JitState::Closed,
            activity if activity == busy() => JitState::Busy,
            _ if self.fuel.load(Relaxed) >= probe_at && self.fuel.swap(0, Relaxed) >= probe_at => JitState::Probe,
            _ => JitState::Idle,
        }
    }

    /// Those after the first `count`, oldest first.
    pub fn after(&self, count: usize) -> Vec<Arc<CompiledModule>> {
        if self.ready.load(Acquire) <= count {
            return Vec::new();
        }
        locked(&self.state, |state| state.modules[count..].to_vec())
    }

    /// A guest that is reset forgets its samples, so the host adds up the calls for it.
    pub(super) fn count_fuel(&self, fuel: u64) {
        self.fuel.fetch_add(fuel.min(HOT_FUEL), Relaxed);
    }
}
