//! Runs untrusted programs in Ephapax, a small functional language with linear types, inside a wasmtime sandbox.
//!
//! ```
//! use ephapax::Sandbox;
//!
//! fn main() -> ephapax::Result<()> {
//!     let source = "fn total(prices: [I64]): I64 = List.fold(prices, 0, fn(sum, price) => sum + price)";
//!     let program = Sandbox::new().compile(source)?;
//!     // Each call gets a fresh instance, with bounds on its fuel, memory, depth, output and time.
//!     let total: i64 = program.call("total", ([250, 1000],))?;
//!     assert_eq!(total, 1250);
//!     Ok(())
//! }
//! ```
//!
//! | | |
//! |---|---|
//! | [`Sandbox`] | the [`Backend`], the [`Limits`] and the [`Host`] functions; it compiles programs |
//! | [`Program`] | compiled once, and shared between threads |
//! | [`Instance`] | one request's own memory, with what it was granted; it calls functions, blocking or async |
//! | [`Session`] | definitions and bindings that accumulate, as in the REPL |
//! | [`Run`] | a run that you take step by step, or that may become a [`Suspended`] one |

mod arguments;
mod cancel;
mod clock;
mod compiled;
mod description;
mod driver;
mod error;
mod exact;
mod externs;
mod fork;
mod instance;
mod limits;
pub mod parity;
mod program;
pub mod record;
mod run;
mod sandbox;
mod session;
mod source;
mod standalone;
mod suspended;

// What is hidden serves the command and the tests, and may change in any release.
#[doc(hidden)]
pub mod backend;
#[doc(hidden)]
#[cfg(feature = "cli")]
pub mod generate;

pub use arguments::Arguments;
#[doc(inline)]
pub use backend::Backend;
pub use cancel::Canceller;
pub use description::{Description, FunctionDescription, ValueDescription};
pub use ephapax_runtime::bytecode::Linearity;
#[doc(hidden)]
pub use ephapax_session::{Delivery, Task};
pub use ephapax_session::{
    Failure, FailureKind, Interactive, Label, Outcome, Place, Problem, Report, TraceLine, Usage, record::PendingCall,
};
pub use error::{Error, Result};
pub use exact::Decimal;
pub use externs::{
    Answer, Borrowed, Call, Closure, Context, Data, Function, Handles, Host, Owned, Param, Resource, Returned, Untyped,
    Value,
};
pub use instance::Instance;
pub use limits::Limits;
pub use program::Program;
pub use run::{Progress, Run, RunOwner, StartedCall, Step};
pub use sandbox::Sandbox;
pub use session::Session;
pub use source::Source;
pub use standalone::Standalone;
pub use suspended::Suspended;

/// The language and the names of its library on one page, for a model's prompt. Add [`Host::declarations`] after it.
pub const GUIDE: &str = include_str!("guide.md");
