//! Steps a run to its end, and answers its pauses with the host's functions and the instance's input.
//!
//! It is written once, as a future. Blocking calls wait for it on their own thread.

use std::{pin::Pin, time::Instant};

use anyhow::anyhow;
use ephapax_session::{Outcome, Reply};
use futures_lite::{
    StreamExt,
    future::{poll_once, yield_now},
};
use futures_util::stream::FuturesUnordered;

use super::{Driver, step::Event, wait::wait_until};
use crate::{
    Result,
    externs::{CallResult, StartedCall},
};

/// The host calls that are out. Dropping it cancels them.
type Running = FuturesUnordered<Pin<Box<dyn Future<Output = (u64, CallResult)> + Send>>>;

/// What a run does when it needs a result that a host function will give later.
#[derive(Clone, Copy, PartialEq)]
pub enum OnLater {
    Fail,
    Return,
}

impl Driver {
    /// Gives no outcome if the run cannot go on, and has no call out. Unless it `may_block`, it reads input on a thread.
    pub(super) async fn drive(&mut self, may_block: bool, on_later: OnLater) -> Result<Option<Outcome>> {
        // Most runs have none, and an empty set is an allocation.
        let mut running: Option<Running> = None;
        loop {
            match self.step()? {
                Event::Done(outcome) => return Ok(Some(outcome)),
                Event::Call { number, function, args } => self.start_call(number, function, &args, &mut running).await,
                Event::Waiting(_) if let Some(running) = running.as_mut().filter(|it| !it.is_empty()) => {
                    self.finish_one(running).await;
                }
                Event::Waiting(_) if on_later == OnLater::Return => return Ok(None),
                Event::Waiting(number) => {
                    self.reply(number, Err(anyhow!("it will answer later, and this run cannot be suspended")));
                }
                Event::Input => {
                    let reply = self.input.next(&mut self.io, may_block).await;
                    self.answer(reply);
                }
                Event::Slice => {
                    self.collect_finished(&mut running).await;
                    yield_now().await;
                }
            }
        }
    }

    async fn start_call(&mut self, number: u64, function: u32, args: &str, running: &mut Option<Running>) {
        let limit = self.sandbox.host.max_concurrent_calls;
        if let Some(running) = running.as_mut().filter(|running| running.len() >= limit)
            && !self.finish_one(running).await
        {
            return;
        }
        match self.sandbox.host.start(function, args, &mut self.handles) {
            StartedCall::Finished(result) => _ = self.reply(number, result),
            StartedCall::Running(future) => {
                running.get_or_insert_default().push(Box::pin(async move { (number, future.await) }));
                // A future does nothing until it is polled.
                self.collect_finished(running).await;
            }
        }
    }

    async fn collect_finished(&mut self, running: &mut Option<Running>) {
        while let Some(running) = running
            && let Some(Some((number, result))) = poll_once(running.next()).await
        {
            self.reply(number, result);
        }
    }

    /// Waits for a call to end, and says whether one did. If none does in time, the run is interrupted.
    async fn finish_one(&mut self, running: &mut Running) -> bool {
        let deadline = self.wait_deadline();
        match wait_until(deadline, &mut self.io, running.next()).await.flatten() {
            Some((number, result)) => _ = self.reply(number, result),
            None if let Some(reason) = self.reason_to_stop_waiting(Instant::now()) => {
                self.answer(Reply::Interrupt(reason));
                return false;
            }
            None => {}
        }
        true
    }
}
