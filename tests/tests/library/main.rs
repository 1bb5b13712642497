//! The Rust library, as an embedder uses it, on every backend.

mod asynchronous;
mod bad_guest;
mod calls;
mod host_functions;
mod ledger;
mod limits;
mod modules;
mod sessions;

use ephapax::Sandbox;

fn sandboxes() -> impl Iterator<Item = Sandbox> {
    ephapax_tests::case::backends().iter().map(|&backend| Sandbox::new().backend(backend))
}
