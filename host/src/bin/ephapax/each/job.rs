//! One thread of `--each`: it makes the calls of a batch, and writes what is to be printed for them.

use std::{
    io::Write,
    mem,
    time::{Duration, Instant},
};

use crossbeam_channel::Sender;
use ephapax::{Delivery, Error, FailureKind, Instance, Report, Task};

use super::lines::Batch;

/// A job hands over what it has once it is this large or this old.
const LARGEST_ANSWER: usize = 1 << 16;
const OLDEST_ANSWER: Duration = Duration::from_millis(20);

/// What to print for some lines.
#[derive(Default)]
pub struct Answer {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub calls: u64,
    pub failed: u64,
    /// Whether a line that is a JSON array was not taken as an argument.
    pub refused_array: bool,
    pub ends_batch: bool,
}

pub struct Job {
    /// The lines have one owner, so they share it. It forgets each call before the next.
    pub instance: Instance,
    pub function: String,
    /// Whether to print results in place of reports.
    pub results: bool,
}

#[derive(serde::Serialize)]
struct NumberedReport<'a> {
    line: u64,
    #[serde(flatten)]
    report: &'a Report,
}

impl Job {
    /// Sends the answers of a batch, and says whether they are still wanted.
    pub fn serve(&mut self, batch: &Batch, answers: &Sender<Result<Answer, Error>>) -> bool {
        let (mut answer, mut since) = (Answer::default(), Instant::now());
        for (number, line) in batch.lines() {
            let is_array = line.as_ref().is_ok_and(|line| line.starts_with('['));
            let report = line.map_or_else(|failure| Ok(failure.into()), |line| self.call(line));
            if let Err(error) = report.and_then(|report| self.write(number, is_array, &report, &mut answer)) {
                _ = answers.send(Ok(answer)).and_then(|()| answers.send(Err(error)));
                return false;
            }
            if answer.stdout.len() + answer.stderr.len() >= LARGEST_ANSWER || since.elapsed() >= OLDEST_ANSWER {
                if answers.send(Ok(mem::take(&mut answer))).is_err() {
                    return false;
                }
                since = Instant::now();
            }
        }
        answers.send(Ok(Answer { ends_batch: true, ..answer })).is_ok()
    }

    fn call(&mut self, line: &str) -> Result<Report, Error> {
        self.instance.forget();
        let task = Task::Call { name: self.function.clone(), args: vec![line.into()] };
        self.instance.execute(task, if self.results { Delivery::Json } else { Delivery::Report })
    }

    fn write(&self, line: u64, is_array: bool, report: &Report, answer: &mut Answer) -> Result<(), Error> {
        let failure = report.outcome.error.as_ref();
        answer.calls += 1;
        answer.failed += u64::from(failure.is_some());
        answer.refused_array |= is_array && failure.is_some_and(|failure| failure.kind == FailureKind::Arguments);
        if !self.results {
            let written = serde_json::to_writer(&mut answer.stdout, &NumberedReport { line, report });
            answer.stdout.push(b'\n');
            return written.map_err(|error| Error::Backend(error.to_string()));
        }
        // Standard output holds only results, and what the call printed must not be lost.
        for printed in [&report.stdout, &report.stderr].into_iter().filter(|printed| !printed.is_empty()) {
            _ = writeln!(answer.stderr, "{}", printed.strip_suffix('\n').unwrap_or(printed));
        }
        match (failure, &report.outcome.result) {
            (Some(failure), _) => _ = write!(answer.stderr, "line {line}: {}", failure.text),
            (None, Some(result)) if !result.contains('\n') => _ = writeln!(answer.stdout, "{result}"),
            (None, _) => return Err(Error::Backend("the guest gave no line of JSON as the result".into())),
        }
        Ok(())
    }
}
