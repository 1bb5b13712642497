//! What the command prints, and its exit status.

use std::{
    env,
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    process::ExitCode,
};

use ephapax::{Error, Failure, Outcome, Problem, Report};

use crate::streams;

/// What a shell expects of a process that Ctrl-C ended.
pub const INTERRUPTED_STATUS: i32 = 130;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    ProgramFault = 1,
    /// Wrong usage, or a file that cannot be read or written.
    Usage = 2,
    /// The backends disagree, or the implementation failed.
    Internal = 3,
}

impl From<&Outcome> for Status {
    fn from(outcome: &Outcome) -> Self {
        [Status::Success, Status::ProgramFault, Status::Usage][usize::from(outcome.exit_status())]
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        (status as u8).into()
    }
}

/// Reports an error that ends the command. One that is not the library's counts as wrong usage.
pub fn explain(error: &anyhow::Error) -> Status {
    if let Some(usage) = error.downcast_ref() {
        return explain_usage(usage);
    }
    let status = match error.downcast_ref() {
        Some(error) if reader_has_left(error) => return Status::Success,
        Some(Error::Refused(failure) | Error::Trap(failure)) => {
            eprint(&failure.text);
            return (&Outcome::from(Failure::clone(failure))).into();
        }
        Some(Error::Backend(_)) => Status::Internal,
        _ => Status::Usage,
    };
    eprint(&format!("error: {error:#}\n"));
    status
}

/// Clap gives help and the version as errors too.
fn explain_usage(usage: &clap::Error) -> Status {
    let text = |colour| if colour { usage.render().ansi().to_string() } else { usage.render().to_string() };
    if usage.use_stderr() {
        eprint(&text(wants_colour()));
        return Status::Usage;
    }
    let printed = print(text(shows_colour(io::stdout())).as_bytes());
    printed.map_or_else(|error| explain(&error.into()), |()| Status::Success)
}

/// Whether the reader of the output has seen enough, as `head` has. That is no failure.
fn reader_has_left(error: &Error) -> bool {
    matches!(error, Error::Write(cause) if cause.kind() == ErrorKind::BrokenPipe)
}

/// The status of a command that has printed its verdict. A reader that left early does not turn a failure into success.
pub fn status_after(printed: Result<(), Error>, verdict: Status) -> Result<Status, Error> {
    printed.map(|()| verdict).or_else(|error| if reader_has_left(&error) { Ok(verdict) } else { Err(error) })
}

/// Whether errors and warnings are in colour.
pub fn wants_colour() -> bool {
    shows_colour(io::stderr())
}

fn shows_colour(stream: impl IsTerminal) -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !is_set("NO_COLOR") && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = streams::stdout();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Error::Write)
}

/// Unlike `eprint!`, it does not panic if standard error is closed.
pub fn eprint(text: &str) {
    let _ = streams::stderr().write_all(text.as_bytes());
}

pub fn warn(warnings: &[Problem]) {
    warnings.iter().for_each(|warning| eprint(&warning.text));
}

/// Prints a report as one line of JSON.
fn print_report(report: &Report) -> Result<(), Error> {
    let mut stdout = BufWriter::new(streams::stdout());
    let written = serde_json::to_writer(&mut stdout, report).map_err(io::Error::from);
    written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()).map_err(Error::Write)
}

/// Prints how a run ended: its report if `json`, else its error if it has one.
pub fn conclude(report: &Report, json: bool) -> Result<Status, Error> {
    let status = Status::from(&report.outcome);
    if json {
        return status_after(print_report(report), status);
    }
    report.outcome.error.iter().for_each(|failure| eprint(&failure.text));
    Ok(status)
}
