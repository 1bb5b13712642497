//! The jobs of the whole process, in the order that they came, and the threads that work on them.
//!
//! Each program has at most one job here, and each job is of a bounded size, so none can crowd out the others. A thread
//! starts when there is work and ends when there is none, and nothing ever joins it.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, Weak},
    thread,
};

use super::{Modules, compile::compile};
use crate::{
    backend::wasm::cranelift,
    fork::{self, PerProcess, locked},
};

const MOST_JOBS: usize = 256;
const MOST_BYTES: usize = 64 << 20;
/// Room for the translator's wasm stack, whatever the default is.
const STACK: usize = 4 << 20;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<(Weak<Modules>, Vec<u8>)>,
    threads: usize,
}

fn with_queue<T>(work: impl FnOnce(&mut Queue) -> T) -> T {
    static QUEUE: PerProcess<Mutex<Queue>> = PerProcess::new();
    locked(QUEUE.get_or_init(Mutex::default), work)
}

/// Says whether the job was taken. If so, `owner` is told when it ends.
pub fn submit(owner: Weak<Modules>, job: &[u8]) -> bool {
    if job.len() > MOST_BYTES {
        return false;
    }
    let job = job.to_vec();
    with_queue(|queue| {
        queue.jobs.retain(|(owner, _)| owner.strong_count() > 0);
        let bytes: usize = queue.jobs.iter().map(|(_, job)| job.len()).sum();
        if queue.jobs.len() >= MOST_JOBS || bytes + job.len() > MOST_BYTES {
            return false;
        }
        if queue.threads == 0 || queue.threads < cranelift::threads() {
            let builder = thread::Builder::new().name("ephapax-compile".into()).stack_size(STACK);
            queue.threads += usize::from(builder.spawn(fork::thread_body(work)).is_ok());
        }
        queue.jobs.extend((queue.threads > 0).then_some((owner, job)));
        queue.threads > 0
    })
}

fn work() {
    let next = |queue: &mut Queue| {
        let job = queue.jobs.pop_front();
        queue.threads -= usize::from(job.is_none());
        job
    };
    while let Some((owner, job)) = with_queue(next) {
        let result = catch_unwind(AssertUnwindSafe(|| compile(&owner, job)));
        if let Some(owner) = owner.upgrade() {
            owner.finish(
                result
                    .map_or_else(|_| Err("the compiler crashed".into()), |it| it.map_err(|error| format!("{error:#}"))),
            );
        }
    }
}
