//! The compiled back end: a program's bytecode is translated to wasm, which runs beside the evaluator and shares its
//! memory, heap and built-ins. `docs/compiled.md` describes it.
//!
//! | | |
//! |---|---|
//! | `translate` | bytecode to a wasm module that imports from the guest |
//! | `connection`, `cache` | that module in wasmtime, as [`Backend::Compiled`](crate::Backend::Compiled) |
//! | `standalone` | that module linked with what it needs of a small runtime, as a WASI command |

mod cache;
mod connection;
pub(crate) mod standalone;
mod translate;

pub(crate) use connection::Compiling;
pub(crate) use translate::{ENTER, HELPERS};
