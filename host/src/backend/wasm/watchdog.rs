//! The second wall's limit on time: the clock's thread stops a guest that does not stop itself.
//!
//! A running guest keeps writing 1 to its [poll page](super::polls). Once its time is up or it is cancelled, each tick
//! of the clock takes that 1 away. If it is back at more ticks than the guest's grace allows, the page becomes
//! read-only, and the guest traps. Ticks are counted, not timed, so that a guest whose thread had no CPU, or was waiting
//! for a writer, still gets its turn to stop.

#![allow(unsafe_code)]

use std::{
    cell::RefCell,
    mem, ptr,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Instant,
};

use ephapax_session::{Interrupt, Request, Response};
use region::Protection;

use super::Guest;
use crate::{
    Canceller,
    backend::io::reason_to_stop,
    clock,
    fork::{self, PerProcess},
};

impl Guest {
    /// Hands a request to the guest, and stops it if it goes on past its time or a cancellation.
    pub(super) fn call_watched(&mut self, request: Request) -> wasmtime::Result<Response> {
        let state = self.store.data();
        if !state.io.can_interrupt() {
            return self.call(request);
        }
        // The watch ends in this function, also in a panic, and so before the store frees the page.
        let mut watch = Watch::start(Watched {
            page: self.poll_page.data_ptr(&*self.store).expose_provenance(),
            deadline: state.io.deadline,
            canceller: state.io.canceller.clone(),
            ticks_of_grace: state.limiter.ticks_of_grace(&request),
            stopped: None,
        });
        let response = self.call(request);
        match watch.end() {
            Some(reason) if response.is_err() => Err(self.store.data_mut().limiter.stop(reason.into())),
            _ => response,
        }
    }
}

/// What a thread is running. Each thread has its own, so that calls share no lock.
type Slot = Mutex<Option<Watched>>;

static SLOTS: PerProcess<Mutex<Vec<Weak<Slot>>>> = PerProcess::new();

thread_local! {
    /// With the generation of the process that registered it.
    static OWN_SLOT: RefCell<Option<(usize, Arc<Slot>)>> = const { RefCell::new(None) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Watched {
    /// The address of the poll page, which cannot grow and so never moves.
    page: usize,
    deadline: Option<Instant>,
    canceller: Option<Canceller>,
    ticks_of_grace: u32,
    stopped: Option<Interrupt>,
}

impl Watched {
    fn word(&self) -> *mut u32 {
        ptr::with_exposed_provenance_mut(self.page)
    }

    fn tick(&mut self) {
        let reason = reason_to_stop(self.canceller.as_ref(), self.deadline);
        // SAFETY: the page lives while it is watched, is aligned, and is writable until the guest is stopped. Only wasm
        // code touches it besides.
        let has_polled = || unsafe { AtomicU32::from_ptr(self.word()) }.swap(0, Relaxed) != 0;
        if reason.is_none() || self.stopped.is_some() || !has_polled() {
            return;
        }
        match self.ticks_of_grace.checked_sub(1) {
            Some(left) => self.ticks_of_grace = left,
            None => self.stopped = reason.filter(|_| self.protect(Protection::READ)),
        }
    }

    fn protect(&self, protection: Protection) -> bool {
        // SAFETY: the page lives while it is watched. Only polls write to it, and wasmtime makes their fault a trap.
        unsafe { region::protect(self.word(), size_of::<u32>(), protection) }.is_ok()
    }
}

/// Watches a guest until it is ended or dropped.
struct Watch {
    slot: Arc<Slot>,
    generation: usize,
    /// A guest whose writer has started this one.
    outer: Option<Watched>,
    has_ended: bool,
    _ticking: clock::Ticking,
}

impl Watch {
    fn start(watched: Watched) -> Self {
        clock::on_tick(tick);
        let generation = fork::generation();
        // A thread that is ending may have lost its slot already.
        let slot = OWN_SLOT.try_with(|own| own_slot(&mut own.borrow_mut(), generation)).unwrap_or_else(|_| new_slot());
        let outer = lock(&slot).replace(watched);
        Watch { slot, generation, outer, has_ended: false, _ticking: clock::keep_ticking() }
    }

    /// Says why the guest was stopped, if it was.
    fn end(&mut self) -> Option<Interrupt> {
        // The slots of a parent process may be locked for ever.
        if mem::replace(&mut self.has_ended, true) || self.generation != fork::generation() {
            return None;
        }
        let watched = mem::replace(&mut *lock(&self.slot), self.outer.take())?;
        // Wasmtime's pool expects the page back as it gave it.
        watched.stopped.inspect(|_| _ = watched.protect(Protection::READ_WRITE))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.end();
    }
}

fn own_slot(own: &mut Option<(usize, Arc<Slot>)>, generation: usize) -> Arc<Slot> {
    own.take_if(|(registered, _)| *registered != generation);
    Arc::clone(&own.get_or_insert_with(|| (generation, new_slot())).1)
}

fn new_slot() -> Arc<Slot> {
    let slot = Arc::default();
    lock(SLOTS.get_or_init(Mutex::default)).push(Arc::downgrade(&slot));
    slot
}

fn tick() {
    let tick = |slot: Arc<Slot>| lock(&slot).iter_mut().for_each(Watched::tick);
    lock(SLOTS.get_or_init(Mutex::default)).retain(|slot| slot.upgrade().map(tick).is_some());
}
