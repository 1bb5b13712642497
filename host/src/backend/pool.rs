//! Sessions that hold one program and have run nothing, kept for its next instances.
//!
//! A program starts *cold*: each instance loads it. Once those loads have cost about as much as a snapshot would, it
//! becomes *warm*. A sandbox then starts from [the snapshot](super::wasm::Snapshot), and a session whose instance is
//! dropped is reset and kept. So a small program is warm after about ten calls, and a large one at its first.
//!
//! A warm program holds a file descriptor and address space, so a process has only so many. A newcomer takes the place
//! of one that has not been called for a while, or else stays cold.

use std::{
    mem,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use ephapax_session::Exported;

use super::{
    Backend, Connection,
    compiling::ProgramModules,
    wasm::{Guest, Snapshot},
};
use crate::{Result, fork::locked};

/// What a snapshot costs, and what a load costs besides its size, both in bytes of program.
const SNAPSHOT_COST: usize = 512 << 10;
const LOAD_COST: usize = 32 << 10;
const MOST_WARM: usize = 128;
const DISUSE: Duration = Duration::from_secs(1);
/// Each warm program may keep a few idle sessions, and more while the process has room for them.
const IDLE_EACH: usize = 8;
const IDLE_IN_ALL: usize = 512;

static WARM: Mutex<Vec<Weak<Pool>>> = Mutex::new(Vec::new());
static IDLE: AtomicUsize = AtomicUsize::new(0);

pub struct Pool {
    backend: Backend,
    pub exported: Arc<Exported>,
    /// The sessions have room for this memory limit.
    memory: u64,
    state: Mutex<PoolState>,
    modules: ProgramModules,
}

enum PoolState {
    Cold { spent: usize },
    Warm(Warm),
}

struct Warm {
    /// The native backend has none.
    snapshot: Option<Arc<Snapshot>>,
    idle: Vec<Box<dyn Connection>>,
    last_used: Instant,
}

impl Drop for Warm {
    fn drop(&mut self) {
        IDLE.fetch_sub(self.idle.len(), Relaxed);
    }
}

/// Where the next session comes from.
enum Supply {
    Idle(Box<dyn Connection>),
    Snapshot(Arc<Snapshot>),
    WarmUp,
    Load,
}

impl Pool {
    pub fn new(backend: Backend, exported: Exported, memory: u64) -> Arc<Self> {
        let (exported, state) = (Arc::new(exported), Mutex::new(PoolState::Cold { spent: 0 }));
        Arc::new(Pool { backend, modules: ProgramModules::new(Arc::clone(&exported)), exported, memory, state })
    }

    /// A session for runs with this memory limit. Nothing is left in it of any earlier run.
    pub fn take(self: &Arc<Self>, memory: u64) -> Result<Box<dyn Connection>> {
        let snapshot = match if memory <= self.memory { self.supply() } else { Supply::Load } {
            Supply::Idle(connection) => return Ok(connection),
            Supply::Snapshot(snapshot) => Some(snapshot),
            Supply::WarmUp => self.warm_up(),
            Supply::Load => None,
        };
        // A small address space may have no room for a guest of this kind.
        if let Some(guest) = snapshot.and_then(|snapshot| Guest::from_snapshot(&snapshot).ok()) {
            return self.backend.adopt(guest, Some(&self.modules));
        }
        let mut connection = self.backend.connect_for(Some(&self.modules))?;
        connection.load(&self.exported, memory)?;
        Ok(connection)
    }

    /// Takes back a session that is between runs.
    pub fn give_back(&self, mut connection: Box<dyn Connection>) {
        if !connection.reset() {
            return;
        }
        let _surplus = locked(&self.state, |state| match state {
            PoolState::Warm(warm) if warm.idle.len() < IDLE_EACH || IDLE.load(Relaxed) < IDLE_IN_ALL => {
                IDLE.fetch_add(1, Relaxed);
                warm.idle.push(connection);
                None
            }
            _ => Some(connection),
        });
    }

    fn supply(&self) -> Supply {
        locked(&self.state, |state| match state {
            PoolState::Cold { spent } => {
                *spent += LOAD_COST + self.exported.0.len();
                if *spent < SNAPSHOT_COST {
                    return Supply::Load;
                }
                *spent = 0;
                Supply::WarmUp
            }
            PoolState::Warm(warm) => {
                warm.last_used = Instant::now();
                match warm.idle.pop() {
                    Some(connection) => {
                        IDLE.fetch_sub(1, Relaxed);
                        Supply::Idle(connection)
                    }
                    None => warm.snapshot.clone().map_or(Supply::Load, Supply::Snapshot),
                }
            }
        })
    }

    /// Makes the program warm if there is a place for it, and gives its snapshot if one can be made.
    fn warm_up(self: &Arc<Self>) -> Option<Arc<Snapshot>> {
        if !locked(&WARM, |warm| self.claim_place(warm)) {
            return None;
        }
        let take_snapshot = || {
            let mut guest = Guest::new()?;
            guest.load(&self.exported, self.memory)?;
            guest.snapshot()
        };
        // If that fails the program stays cold, and tries again later.
        let snapshot = (self.backend != Backend::Native).then(take_snapshot).transpose().ok()?;
        let warm = Warm { snapshot: snapshot.clone(), idle: Vec::new(), last_used: Instant::now() };
        locked(&self.state, |state| mem::replace(state, PoolState::Warm(warm)));
        snapshot
    }

    fn claim_place(self: &Arc<Self>, warm: &mut Vec<Weak<Pool>>) -> bool {
        warm.retain(|pool| pool.strong_count() > 0 && pool.as_ptr() != Arc::as_ptr(self));
        if warm.len() >= MOST_WARM {
            let cooled = warm.iter().position(|pool| pool.upgrade().is_none_or(|pool| pool.cool_if_disused()));
            let Some(index) = cooled else { return false };
            warm.remove(index);
        }
        warm.push(Arc::downgrade(self));
        true
    }

    fn cool_if_disused(&self) -> bool {
        locked(&self.state, |state| {
            let is_disused = !matches!(state, PoolState::Warm(warm) if warm.last_used.elapsed() <= DISUSE);
            if is_disused {
                *state = PoolState::Cold { spent: 0 };
            }
            is_disused
        })
    }
}
