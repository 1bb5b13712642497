//! Waiting under a run's time limit and its canceller, on any executor or on none.

use std::{future::poll_fn, pin::pin, task::Poll};

use ephapax_session::Interrupt;

use crate::{backend::HostIo, clock::Alarm};

/// Waits for a future, unless the run is cancelled or its time runs out first.
pub async fn unless_interrupted<T>(io: &mut HostIo, future: impl Future<Output = T>) -> Result<T, Interrupt> {
    let mut future = pin!(future);
    let mut alarm = None;
    poll_fn(move |context| {
        if let Poll::Ready(value) = future.as_mut().poll(context) {
            return Poll::Ready(Ok(value));
        }
        io.flush();
        io.canceller.iter().for_each(|canceller| canceller.wake_on_cancel(context.waker()));
        drop(alarm.take());
        alarm = io.deadline.map(|deadline| Alarm::set(deadline, context.waker()));
        io.reason_to_stop().map_or(Poll::Pending, |reason| Poll::Ready(Err(reason)))
    })
    .await
}
