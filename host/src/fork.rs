//! Keeps the library working in the child of a `fork`, as in a prefork server.
//!
//! A child has its parent's memory, but only the thread that forked. That breaks two things, and each has a remedy:
//!
//! - A lock that another thread held stays locked for ever. So work that takes a process-wide lock, of ours or of
//!   wasmtime's, runs in a [`critical_section`], and `fork` waits until no thread is in one.
//! - Background threads are gone. So whatever owns one is a [`PerProcess`], which the child makes anew.
//!
//! For example, thread A is taking a memory from wasmtime's pool when thread B forks. B waits until A has it, and
//! thread C, which wants one too, waits for the fork. The child finds the pool unlocked, and its first run starts a
//! clock thread of its own.

use std::{
    cell::Cell,
    ops::{Deref, DerefMut},
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

/// How many [`Guard`]s live. These are counters and not a lock, since a child can safely reset a counter.
static GUARDS: AtomicUsize = AtomicUsize::new(0);
/// How many threads are in `fork`.
static FORKING: AtomicUsize = AtomicUsize::new(0);
static GENERATION: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IN_SECTION: Cell<bool> = const { Cell::new(false) };
}

/// A number that is greater in a child than in its parent. State that was stamped with another one is inherited.
pub fn generation() -> usize {
    GENERATION.load(SeqCst)
}

/// Runs work during which the process must not fork. Sections may nest.
///
/// The work must not run a program or the embedder's code, nor wait for a thread that may enter a section.
pub fn critical_section<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IN_SECTION.set(self.0);
        }
    }
    let _guard = Guard::new();
    let _restore = Restore(IN_SECTION.replace(true));
    work()
}

/// Runs work under a lock that a child must not inherit held.
pub fn locked<T, R>(mutex: &Mutex<T>, work: impl FnOnce(&mut T) -> R) -> R {
    critical_section(|| work(&mut mutex.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Wraps the body of a thread that is about to be spawned. The standard library takes a process-wide lock as a thread
/// starts and ends, so `fork` must wait for those moments too.
pub fn thread_body<T>(body: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    thread_local! {
        /// Dropped after the standard library has finished with the thread.
        static ENDING: Cell<Option<Guard>> = const { Cell::new(None) };
    }
    let starting = Guard::new();
    move || {
        drop(starting);
        let result = body();
        ENDING.set(Some(Guard::new()));
        result
    }
}

/// Makes `fork` wait while it lives.
struct Guard(());

impl Guard {
    fn new() -> Self {
        #[cfg(unix)]
        register_handlers();
        loop {
            GUARDS.fetch_add(1, SeqCst);
            // A fork goes first, unless it is waiting for this very thread.
            if FORKING.load(SeqCst) == 0 || IN_SECTION.get() {
                return Guard(());
            }
            GUARDS.fetch_sub(1, SeqCst);
            wait_for_zero(&FORKING);
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

fn wait_for_zero(counter: &AtomicUsize) {
    while counter.load(SeqCst) != 0 {
        thread::sleep(Duration::from_micros(100));
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn register_handlers() {
    use std::sync::atomic::AtomicBool;

    extern "C" fn before() {
        FORKING.fetch_add(1, SeqCst);
        wait_for_zero(&GUARDS);
    }
    extern "C" fn in_parent() {
        FORKING.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        // A thread that was backing off in `Guard::new` may be counted.
        GUARDS.store(0, SeqCst);
        FORKING.store(0, SeqCst);
        GENERATION.fetch_add(1, SeqCst);
    }

    // Not a `Once`, which a fork could catch half done. It does no harm if threads race and each registers.
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    if !REGISTERED.load(SeqCst) {
        // SAFETY: the handlers cannot unwind, and the child's only writes atomics, which is async-signal-safe.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        REGISTERED.fetch_or(status == 0, SeqCst);
    }
}

/// Holds a value whose `Drop` takes a process-wide lock, as wasmtime's stores and modules do.
pub struct ForkSafe<T>(Option<T>);

impl<T> ForkSafe<T> {
    pub fn new(value: T) -> Self {
        ForkSafe(Some(value))
    }
}

impl<T> Deref for ForkSafe<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl<T> DerefMut for ForkSafe<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("only `drop` takes it")
    }
}

impl<T> Drop for ForkSafe<T> {
    fn drop(&mut self) {
        critical_section(|| self.0 = None);
    }
}

/// A value that each process makes at its first use. A child never touches its parent's, not even to drop it.
pub struct PerProcess<T>(OnceLock<Box<Stamped<T>>>);

struct Stamped<T> {
    generation: usize,
    value: T,
    descendant: PerProcess<T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        PerProcess(OnceLock::new())
    }

    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        let stamp = || Box::new(Stamped { generation: generation(), value: make(), descendant: PerProcess::new() });
        let stamped = self.0.get().unwrap_or_else(|| critical_section(|| self.0.get_or_init(stamp)));
        if stamped.generation == generation() { &stamped.value } else { stamped.descendant.get_or_init(make) }
    }
}
