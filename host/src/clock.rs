//! One thread that advances wasmtime's epochs and wakes paused runs at their deadlines. It sleeps while nothing runs.

use std::{
    collections::BTreeMap,
    sync::{
        LazyLock, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    task::Waker,
    thread::{self, Thread},
    time::{Duration, Instant},
};

const TICK: Duration = Duration::from_millis(5);

static ON_TICK: OnceLock<fn()> = OnceLock::new();
static USERS: AtomicUsize = AtomicUsize::new(0);
static ASLEEP: AtomicBool = AtomicBool::new(false);
static ALARMS: Mutex<BTreeMap<(Instant, u64), Waker>> = Mutex::new(BTreeMap::new());
/// If the system has no thread to give, running programs still keep their own time.
static THREAD: LazyLock<Option<Thread>> = LazyLock::new(|| {
    let spawned = thread::Builder::new().name("ephapax-clock".into()).stack_size(1 << 18).spawn(tick_forever);
    spawned.ok().map(|handle| handle.thread().clone())
});

/// Names what each tick does besides waking runs. The first call counts.
pub fn on_tick(action: fn()) {
    ON_TICK.get_or_init(|| action);
}

fn tick_forever() {
    loop {
        thread::sleep(TICK);
        ON_TICK.get().into_iter().for_each(|on_tick| on_tick());
        let due: Vec<_> = alarms().extract_if(..(Instant::now(), 0), |_, _| true).collect();
        due.into_iter().for_each(|(_, waker)| waker.wake());
        ASLEEP.store(true, SeqCst);
        if USERS.load(SeqCst) == 0 {
            thread::park();
        }
        ASLEEP.store(false, SeqCst);
    }
}

fn alarms() -> std::sync::MutexGuard<'static, BTreeMap<(Instant, u64), Waker>> {
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The clock ticks while one of these lives.
pub struct Ticking(());

pub fn keep_ticking() -> Ticking {
    USERS.fetch_add(1, SeqCst);
    if let Some(thread) = THREAD.as_ref().filter(|_| ASLEEP.load(SeqCst)) {
        thread.unpark();
    }
    Ticking(())
}

impl Drop for Ticking {
    fn drop(&mut self) {
        USERS.fetch_sub(1, SeqCst);
    }
}

/// Wakes a task at a time, unless it is dropped first.
pub struct Alarm {
    key: (Instant, u64),
    _ticking: Ticking,
}

impl Alarm {
    pub fn set(time: Instant, waker: &Waker) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let key = (time, NEXT.fetch_add(1, SeqCst));
        alarms().insert(key, waker.clone());
        Alarm { key, _ticking: keep_ticking() }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        alarms().remove(&self.key);
    }
}
