//! One thread that watches running guests and wakes paused runs at their deadlines. It sleeps while nothing runs.
//!
//! A guest that runs under a time limit holds a [`Ticking`], so that it is looked at every few milliseconds. A
//! run that waits for input or for a host function holds an [`Alarm`], which wakes it when its time is up.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    task::Waker,
    thread::{self, Thread},
    time::{Duration, Instant},
};

use crate::fork::{self, PerProcess};

const TICK: Duration = Duration::from_millis(5);

static ON_TICK: OnceLock<fn()> = OnceLock::new();

/// Names what each tick does besides waking runs. The first call counts.
pub fn on_tick(action: fn()) {
    ON_TICK.get_or_init(|| action);
}

#[derive(Default)]
struct Clock {
    /// If the system has no thread to give, running programs still keep their own time.
    thread: Option<Thread>,
    users: AtomicUsize,
    asleep: AtomicBool,
    alarms: Mutex<BTreeMap<(Instant, u64), Waker>>,
}

impl Clock {
    fn current() -> &'static Clock {
        static CLOCK: PerProcess<Clock> = PerProcess::new();
        CLOCK.get_or_init(|| {
            let builder = thread::Builder::new().name("ephapax-clock".into()).stack_size(1 << 18);
            let spawned = builder.spawn(fork::thread_body(|| Clock::current().tick_forever()));
            Clock { thread: spawned.ok().map(|handle| handle.thread().clone()), ..Clock::default() }
        })
    }

    fn tick_forever(&self) {
        loop {
            thread::sleep(TICK);
            ON_TICK.get().into_iter().for_each(|on_tick| on_tick());
            let due: Vec<_> = self.alarms().extract_if(..(Instant::now(), 0), |_, _| true).collect();
            due.into_iter().for_each(|(_, waker)| waker.wake());
            self.asleep.store(true, SeqCst);
            if self.users.load(SeqCst) == 0 {
                thread::park();
            }
            self.asleep.store(false, SeqCst);
        }
    }

    fn alarms(&self) -> MutexGuard<'_, BTreeMap<(Instant, u64), Waker>> {
        self.alarms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The clock ticks while one of these lives.
pub struct Ticking(&'static Clock);

pub fn keep_ticking() -> Ticking {
    let clock = Clock::current();
    clock.users.fetch_add(1, SeqCst);
    if let Some(thread) = clock.thread.as_ref().filter(|_| clock.asleep.load(SeqCst)) {
        thread.unpark();
    }
    Ticking(clock)
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, SeqCst);
    }
}

/// Wakes a task at a time, unless it is dropped first.
pub struct Alarm {
    key: (Instant, u64),
    ticking: Ticking,
    generation: usize,
}

impl Alarm {
    pub fn set(time: Instant, waker: &Waker) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (key, ticking) = ((time, NEXT.fetch_add(1, SeqCst)), keep_ticking());
        ticking.0.alarms().insert(key, waker.clone());
        Alarm { key, ticking, generation: fork::generation() }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // The alarms of a parent's clock may be locked for ever.
        if self.generation == fork::generation() {
            self.ticking.0.alarms().remove(&self.key);
        }
    }
}
