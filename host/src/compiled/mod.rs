//! The compiled backend's compiler: a program's bytecode is translated to wasm, which runs beside the evaluator and
//! shares its memory, heap and built-ins. `docs/compiled.md` describes it.
//!
//! | | |
//! |---|---|
//! | `translate` | bytecode to a wasm module that imports from the guest |
//! | `standalone` | that module linked with what it needs of a small runtime, as a WASI command |

pub(crate) mod standalone;
mod translate;

pub(crate) use translate::{Budget, ENTER, HELPERS, translate};
