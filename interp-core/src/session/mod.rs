//! The one interface of every backend: a session takes a [`Request`] and gives a [`Response`].
//!
//! All policy lives here (what a value prints, the text of errors, the report), so a backend only carries messages.

mod outcome;
mod protocol;
mod report;

pub use outcome::*;
pub use protocol::*;
pub use report::*;
