//! Rust values to and from the JSON that carries them, such that each arrives exactly or is an error.
//!
//! Left to itself, `serde_json` writes `Some(f64::INFINITY)` and `Some(None)` as `null`, which reads back as `None`,
//! and it rounds `9007199254740993` to fit an `f64`. The adapters here stand between it and the Rust type, pass on all
//! that is safe, and refuse the rest. The evaluator does the same for the program's types: see [`Boundary`].

mod decimal;
mod read;
mod write;

pub use decimal::Decimal;
pub use ephapax_runtime::transfer::Boundary;
pub use read::from_json;
pub use write::{to_json, write_json};
