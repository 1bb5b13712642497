//! One thread of `--each`: it makes the calls of a batch, and writes what is to be printed for them.
//!
//! A message to the sandbox costs about as much as a small call. So after a streak of *quick* calls, which succeed on
//! little fuel and print nothing, the next lines go in one message: as many as the streak is long. The first of them
//! that is not quick ends the streak, and is called again alone. So a streak wastes at most one quick call.

use std::{
    io::Write,
    mem,
    time::{Duration, Instant},
};

use crossbeam_channel::Sender;
use ephapax::{Delivery, Error, Failure, FailureKind, Instance, Outcome, Report, Task};

use super::lines::{Batch, Line};

/// A job hands over what it has once it is this large or this old.
const LARGEST_ANSWER: usize = 1 << 16;
const OLDEST_ANSWER: Duration = Duration::from_millis(20);

const QUICK_FUEL: u64 = 20_000;
const SHORTEST_STREAK: usize = 16;
const MOST_IN_A_MESSAGE: usize = 128;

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
    /// How many of the last calls were quick.
    pub streak: usize,
}

#[derive(serde::Serialize)]
struct NumberedReport<'a> {
    line: u64,
    #[serde(flatten)]
    report: &'a Report,
}

/// Whether the line as a whole is an array, where the function takes none.
fn refuses_array(Failure { kind, message, .. }: &Failure) -> bool {
    *kind == FailureKind::Arguments && message.starts_with("argument 1: ") && message.ends_with("found an array")
}

fn is_quick(Report { outcome, stdout, stderr }: &Report) -> bool {
    outcome.error.is_none() && outcome.usage.fuel <= QUICK_FUEL && stdout.is_empty() && stderr.is_empty()
}

impl Job {
    /// Sends the answers of a batch, and says whether they are still wanted.
    pub fn serve(&mut self, batch: &Batch, answers: &Sender<Result<Answer, Error>>) -> bool {
        let (mut answer, mut since) = (Answer::default(), Instant::now());
        let lines: Vec<Line> = batch.lines().collect();
        let mut rest = &lines[..];
        while !rest.is_empty() {
            if let Err(error) = self.answer_next(&mut rest, &mut answer) {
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

    /// Answers the first few lines, and takes them off.
    fn answer_next(&mut self, lines: &mut &[Line], answer: &mut Answer) -> Result<(), Error> {
        let together = if self.streak < SHORTEST_STREAK { 0 } else { self.streak.min(MOST_IN_A_MESSAGE) };
        let texts: Vec<&str> = lines.iter().take(together).map_while(|(_, text)| text.as_ref().ok().copied()).collect();
        let quick = if texts.is_empty() { Vec::new() } else { self.call_together(&texts) };
        let is_cut_short = quick.len() < texts.len();
        self.streak = if is_cut_short { 0 } else { self.streak + quick.len() };
        for outcome in quick.into_iter().take(texts.len()) {
            let Some((number, _)) = lines.split_off_first() else { break };
            self.write(*number, &Report { outcome, ..Report::default() }, answer)?;
        }
        if texts.is_empty()
            && let Some((number, text)) = lines.split_off_first()
        {
            let report =
                text.as_ref().map_or_else(|failure| Ok(Failure::clone(failure).into()), |text| self.call(text))?;
            self.streak = if is_quick(&report) { self.streak + 1 } else { 0 };
            self.write(*number, &report, answer)?;
        }
        Ok(())
    }

    /// After an error, such as the second wall's, each line is called alone and gets its own.
    fn call_together(&mut self, texts: &[&str]) -> Vec<Outcome> {
        self.instance.execute_batch(&self.function, texts.join("\n"), QUICK_FUEL, self.delivery()).unwrap_or_default()
    }

    fn call(&mut self, text: &str) -> Result<Report, Error> {
        self.instance.forget();
        self.instance.execute(Task::Call { name: self.function.clone(), args: vec![text.into()] }, self.delivery())
    }

    fn delivery(&self) -> Delivery {
        if self.results { Delivery::Json } else { Delivery::Report }
    }

    fn write(&self, line: u64, report: &Report, answer: &mut Answer) -> Result<(), Error> {
        let failure = report.outcome.error.as_ref();
        answer.calls += 1;
        answer.failed += u64::from(failure.is_some());
        answer.refused_array |= failure.is_some_and(refuses_array);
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
            (None, Some(result)) if !result.contains('\n') => {
                answer.stdout.extend_from_slice(result.as_bytes());
                answer.stdout.push(b'\n');
            }
            (None, _) => return Err(Error::Backend("the guest gave no line of JSON as the result".into())),
        }
        Ok(())
    }
}
