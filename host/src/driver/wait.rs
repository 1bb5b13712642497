//! Waiting under a deadline and a run's canceller, on any executor or on none.

use std::{future::poll_fn, pin::pin, task::Poll, time::Instant};

use crate::{backend::HostIo, clock::Alarm};

/// Waits for a future, unless the run is cancelled or the deadline comes first.
pub async fn wait_until<T>(deadline: Option<Instant>, io: &mut HostIo, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    let mut alarm = None;
    poll_fn(move |context| {
        if let Poll::Ready(value) = future.as_mut().poll(context) {
            return Poll::Ready(Some(value));
        }
        io.flush();
        io.canceller.iter().for_each(|canceller| canceller.wake_on_cancel(context.waker()));
        drop(alarm.take());
        alarm = deadline.map(|deadline| Alarm::set(deadline, context.waker()));
        let must_stop = io.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if must_stop { Poll::Ready(None) } else { Poll::Pending }
    })
    .await
}
