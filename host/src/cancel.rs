//! Stopping a run from another thread.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::Waker,
};

/// Stops the runs of one [`Instance`](crate::Instance) or [`Session`](crate::Session), from any thread.
///
/// ```
/// use ephapax::{FailureKind, Limits, Sandbox};
///
/// let sandbox = Sandbox::new().limits(Limits { fuel: None, time: None, ..Limits::default() });
/// let mut instance = sandbox.compile("fn spin(): I32 = spin()")?.instance();
/// let canceller = instance.canceller();
/// std::thread::spawn(move || canceller.cancel());
/// let error = instance.call::<i32>("spin", ()).unwrap_err();
/// assert_eq!(error.kind(), Some(FailureKind::Cancelled));
/// # Ok::<(), ephapax::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    paused_run: Mutex<Option<Waker>>,
}

impl Canceller {
    /// Ends the current run with a runtime error or, if there is none, the next one. Later runs are not affected.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, SeqCst);
        let paused_run = self.0.paused_run.lock().unwrap_or_else(PoisonError::into_inner).take();
        paused_run.into_iter().for_each(Waker::wake);
    }

    /// Withdraws a cancellation that no run has met.
    pub fn reset(&self) {
        self.0.cancelled.store(false, SeqCst);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(SeqCst)
    }

    pub(crate) fn wake_on_cancel(&self, waker: &Waker) {
        *self.0.paused_run.lock().unwrap_or_else(PoisonError::into_inner) = Some(waker.clone());
    }
}
