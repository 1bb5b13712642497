//! The little that runs need of an executor, so that they work on any, or on none.

use std::{
    future::poll_fn,
    panic::resume_unwind,
    pin::pin,
    sync::{Arc, Mutex, PoisonError, mpsc},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
};

use interp_core::session::Interrupt;

use crate::{Error, Result, backend::Surroundings, clock::Alarm};

/// Room for the front end's deepest recursion, natively and in wasmtime, in any profile.
const COMPILER_STACK: usize = 16 << 20;

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

/// Lets the executor run its other tasks.
pub async fn yield_now() {
    let mut yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

/// Waits for a future, unless the run is cancelled or its time runs out first.
pub async fn unless_interrupted<T>(
    surroundings: &mut Surroundings,
    future: impl Future<Output = T>,
) -> Result<T, Interrupt> {
    let mut future = pin!(future);
    let mut alarm = None;
    poll_fn(move |context| {
        if let Poll::Ready(value) = future.as_mut().poll(context) {
            return Poll::Ready(Ok(value));
        }
        surroundings.flush();
        surroundings.canceller.iter().for_each(|canceller| canceller.wake_on_cancel(context.waker()));
        drop(alarm.take());
        alarm = surroundings.deadline.map(|deadline| Alarm::set(deadline, context.waker()));
        surroundings.reason_to_stop().map_or(Poll::Pending, |reason| Poll::Ready(Err(reason)))
    })
    .await
}

/// Runs blocking work on a thread of its own, which is left behind if the future is dropped.
pub async fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> std::io::Result<T> {
    let (sender, receiver) = mpsc::sync_channel(1);
    let waker = Arc::new(Mutex::new(Waker::noop().clone()));
    let waiting = Arc::clone(&waker);
    thread::Builder::new().name("ephapax-input".into()).spawn(move || {
        let _ = sender.send(work());
        waiting.lock().unwrap_or_else(PoisonError::into_inner).wake_by_ref();
    })?;
    poll_fn(move |context| {
        waker.lock().unwrap_or_else(PoisonError::into_inner).clone_from(context.waker());
        receiver.try_recv().map_or(Poll::Pending, |value| Poll::Ready(Ok(value)))
    })
    .await
}

/// Runs work that recurses on source nesting. The caller's stack may be small, and overflowing it aborts the process.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("ephapax-compiler".into()).stack_size(COMPILER_STACK);
        let spawned = builder.spawn_scoped(scope, work);
        let handle =
            spawned.map_err(|error| Error::Backend(format!("cannot start a thread to compile on: {error}")))?;
        handle.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
