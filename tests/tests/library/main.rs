//! The Rust library, as an embedder uses it, on every backend.

mod asynchronous;
mod bad_guest;
mod calls;
mod declarations;
mod describing;
mod formats;
mod fuel;
mod host_functions;
mod ledger;
mod limits;
mod modules;
mod regexes;
mod saved;
mod session_memory;
mod sessions;
mod sharing;
mod snapshots;
mod tasks;
mod values;

use std::time::Duration;

use ephapax::{Limits, Sandbox};

/// Long enough for a busy machine. It ends a test that would otherwise hang.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

fn roomy() -> Limits {
    Limits { time: PATIENCE, ..Limits::generous() }
}

fn sandboxes() -> impl Iterator<Item = Sandbox> {
    let limits = Limits { time: PATIENCE, ..Limits::default() };
    ephapax_tests::case::backends().iter().map(move |&backend| Sandbox::new().backend(backend).limits(limits))
}
