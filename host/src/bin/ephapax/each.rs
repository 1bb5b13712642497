//! `--each`: one isolated call for each line of JSON, in parallel, with the reports in order.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal, Read},
    num::NonZeroUsize,
    path::Path,
    sync::{Arc, RwLock},
    thread,
};

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded};
use ephapax::{Error, Failure, FailureKind, Limits, Program, Report, Source};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    options::{Options, threads},
    streams,
    terminal::{self, Status},
};

/// How many lines each job may be ahead of the printed reports. This bounds the memory.
const AHEAD: usize = 32;
/// Reports are printed once this many bytes wait, and whenever the next one is not ready.
const OUTPUT_BUFFER: usize = 1 << 16;

/// A line, or why it cannot be an argument.
type Line = Result<String, Failure>;
/// A report as a line of JSON, and whether the call succeeded.
type Answer = Result<(Vec<u8>, bool), Error>;

pub fn run(
    options: &Options,
    source: Source,
    function: &str,
    lines: &Path,
    jobs: Option<NonZeroUsize>,
) -> Result<Status> {
    let name = lines.display().to_string();
    let input: Box<dyn Read + Send> = match name.as_str() {
        "-" => Box::new(streams::stdin()),
        _ => Box::new(File::open(lines).map_err(|cause| Error::Read { path: name.clone(), cause })?),
    };
    let mut limits = options.limits.get(true);
    // Reports come in order, so one call that never ended would hold up all the later ones.
    limits.time = limits.time.or(Limits::default().time);
    let program = options.sandbox(true).limits(limits).compile_function(source, function)?;
    terminal::warn(program.warnings());
    let caller = Arc::new(Caller { program, function: function.into(), alone: RwLock::new(()) });

    // Each line's answer has a channel of its own, and `answers` holds those in the order of the lines.
    let jobs = threads(jobs);
    let (work, queue) = bounded::<(Line, Sender<Answer>)>(jobs * AHEAD);
    let (expect, answers) = bounded(jobs * AHEAD);
    for _ in 0..jobs {
        let (queue, caller) = (queue.clone(), Arc::clone(&caller));
        thread::Builder::new()
            .spawn(move || queue.iter().all(|(line, reply)| reply.send(caller.answer(line)).is_ok()))?;
    }
    let reader = thread::Builder::new().spawn(move || {
        let mut input = BufReader::with_capacity(1 << 16, input);
        while let Some(line) = read_line(&mut input, limits.memory)? {
            let (reply, answer) = bounded(1);
            if expect.send(answer).is_err() || work.send((line, reply)).is_err() {
                break;
            }
        }
        Ok(())
    })?;

    let status = print_in_order(&answers)?;
    reader.join().map_err(|_| crashed())?.map_err(|cause| Error::Read { path: name, cause })?;
    Ok(status)
}

struct Caller {
    program: Program,
    function: String,
    /// Taken for writing by a call that must run alone.
    alone: RwLock<()>,
}

impl Caller {
    fn answer(&self, line: Line) -> Answer {
        let report = line.map_or_else(|failure| Ok(failure.into()), |line| self.call(line))?;
        let mut json = serde_json::to_vec(&report).map_err(|error| Error::Backend(error.to_string()))?;
        json.push(b'\n');
        Ok((json, report.outcome.error.is_none()))
    }

    fn call(&self, argument: String) -> Result<Report, Error> {
        let call = || self.program.instance().call_json(&self.function, vec![argument.clone()]);
        let beside_others = self.alone.read().map(|_shared| call()).map_err(|_| crashed())?;
        match beside_others {
            // A limited address space may have no room for one more instance.
            Err(Error::Backend(_)) => self.alone.write().map(|_alone| call()).map_err(|_| crashed())?,
            report => report,
        }
    }
}

fn crashed() -> Error {
    Error::Backend("a thread of --each crashed".into())
}

/// The next line that is not blank.
fn read_line(input: &mut impl BufRead, longest: u64) -> io::Result<Option<Line>> {
    loop {
        let mut bytes = Vec::new();
        if input.take(longest + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() as u64 > longest && !bytes.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            return Ok(Some(Err(Failure::limit(FailureKind::Memory))));
        }
        let Ok(line) = str::from_utf8(&bytes) else {
            return Ok(Some(Err(Failure::new(FailureKind::Arguments, "the line is not UTF-8".into()))));
        };
        let line = line.trim_start_matches('\u{feff}').trim_ascii();
        if !line.is_empty() {
            return Ok(Some(Ok(line.into())));
        }
    }
}

fn print_in_order(answers: &Receiver<Receiver<Answer>>) -> Result<Status> {
    // On a terminal the reports themselves show the progress.
    let progress = if io::stdout().is_terminal() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    progress.set_style(ProgressStyle::with_template("{spinner} {human_pos} calls, {per_sec:0} {msg}")?);
    let mut waiting = Vec::new();
    let mut failed = 0u64;
    while let Some(answer) = receive(answers, &mut waiting)? {
        let answer = receive(&answer, &mut waiting)?.unwrap_or_else(|| Err(crashed()));
        let (report, succeeded) = answer.or_else(|error| terminal::print(&waiting).and(Err(error)))?;
        waiting.extend(report);
        progress.inc(1);
        if !succeeded {
            failed += 1;
            progress.set_message(format!("({failed} failed)"));
        }
    }
    progress.finish_and_clear();
    Ok(if failed == 0 { Status::Success } else { Status::ProgramFault })
}

/// Takes the next item, if one will come. Before it waits, it prints the reports that are waiting.
fn receive<T>(channel: &Receiver<T>, waiting: &mut Vec<u8>) -> Result<Option<T>, Error> {
    if channel.is_empty() || waiting.len() >= OUTPUT_BUFFER {
        terminal::print(waiting)?;
        waiting.clear();
    }
    Ok(channel.recv().ok())
}
