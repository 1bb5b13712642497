//! What the command prints, and its exit status.

use std::{
    env,
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    process::ExitCode,
};

use ephapax::{Error, Outcome, Problem, Report};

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
    let status = match error.downcast_ref() {
        // The reader has seen enough, as `head` has.
        Some(Error::Write(cause)) if cause.kind() == ErrorKind::BrokenPipe => return Status::Success,
        Some(Error::Refused(failure) | Error::Trap(failure)) => {
            eprint(&failure.text);
            return Status::ProgramFault;
        }
        Some(Error::Backend(_)) => Status::Internal,
        _ => Status::Usage,
    };
    eprint(&format!("error: {error:#}\n"));
    status
}

pub fn wants_colour() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    io::stderr().is_terminal() && !is_set("NO_COLOR") && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(Error::Write)
}

/// Unlike `eprint!`, it does not panic if standard error is closed.
pub fn eprint(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn warn(warnings: &[Problem]) {
    warnings.iter().for_each(|warning| eprint(&warning.text));
}

/// Prints a report as one line of JSON.
fn print_report(report: &Report) -> Result<(), Error> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer(&mut stdout, report).map_err(io::Error::from);
    written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()).map_err(Error::Write)
}

/// Prints how a run ended: its report if `json`, else its error if it has one.
pub fn conclude(report: &Report, json: bool) -> Result<Status, Error> {
    if json {
        print_report(report)?;
    } else if let Some(failure) = &report.outcome.error {
        eprint(&failure.text);
    }
    Ok(Status::from(&report.outcome))
}
