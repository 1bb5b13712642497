//! Programs as WASI commands: the wasm of `ephapax_translator`, linked with what it needs of a small runtime.

pub(crate) mod standalone;
