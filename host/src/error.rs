//! What can go wrong, by whose fault it is.

use std::{any::Any, io};

use ephapax_session::{Failure, FailureKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program did not pass the checks, or the call does not fit it. Nothing ran.
    #[error("{}", .0.text.trim_end())]
    Refused(Box<Failure>),
    /// The program hit a runtime error or a limit.
    #[error("{}", .0.text.trim_end())]
    Trap(Box<Failure>),
    /// A Rust value does not convert to or from JSON, or would not arrive exactly.
    #[error("cannot convert a Rust value: {0}")]
    Conversion(serde_json::Error),
    /// A source file could not be read.
    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: io::Error },
    /// Bytes are not a saved program that this release can read.
    #[error("cannot load the saved program: {0}")]
    Saved(String),
    /// A run or a session could not be saved. It has ended, and its resources have been dropped.
    #[error("cannot suspend: {0}")]
    Suspend(String),
    /// Bytes are no suspended run, or it cannot be brought back here. Nothing of it has happened.
    #[error("cannot resume: {0}")]
    Resume(String),
    /// A method of a [`Run`](crate::Run) was called at a time when it means nothing.
    #[error("{0}")]
    Misuse(&'static str),
    /// The writer of streamed output failed, which ended the run.
    #[error("cannot write the output: {0}")]
    Write(io::Error),
    /// The implementation failed, or the system refused it memory or a thread. The program is not at fault.
    #[error("{0}")]
    Backend(String),
}

impl Error {
    /// The message, diagnostics and trace, if the program is at fault.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Error::Refused(failure) | Error::Trap(failure) => Some(failure),
            _ => None,
        }
    }

    /// Which limit was hit, or what else the program did wrong.
    pub fn kind(&self) -> Option<FailureKind> {
        self.failure().map(|failure| failure.kind)
    }

    /// Separates the program's faults, which belong in a report, from other errors.
    pub fn into_failure(self) -> Result<Failure> {
        match self {
            Error::Refused(failure) | Error::Trap(failure) => Ok(*failure),
            other => Err(other),
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        if failure.kind.is_refusal() { Error::Refused(failure.into()) } else { Error::Trap(failure.into()) }
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
