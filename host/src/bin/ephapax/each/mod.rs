//! `--each`: one call for each line of JSON, in parallel, with the answers in order.
//!
//! A reader cuts the input into batches, jobs take those from a queue, and this thread prints. Each batch has a channel
//! of its own for its answers, and a second queue holds those channels in the order of the input. A batch is as many
//! lines as take a few milliseconds: hundreds of quick calls, so that the queues cost little, or a single slow one,
//! so that every job has work.

mod job;
mod lines;

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    num::NonZeroUsize,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use ephapax::{Error, Limits, Program, Source};
use indicatif::{ProgressBar, ProgressStyle};
use job::{Answer, Job};
use lines::{Batch, Lines};

use crate::{
    options::{Options, threads},
    streams,
    terminal::{self, Status},
};

/// How many batches each job may be ahead of what is printed, and how many answers of each. This bounds the memory.
const BATCHES_AHEAD: usize = 4;
const ANSWERS_AHEAD: usize = 4;
const BATCH_TIME: Duration = Duration::from_millis(4);
const MOST_LINES: usize = 512;

const ONE_ON_EACH_LINE: &str = "--each takes one JSON value on each line";

/// What the command line says of the batch.
pub struct Each<'a> {
    pub function: &'a str,
    pub lines: &'a Path,
    /// The function's further arguments, as JSON.
    pub data: Vec<String>,
    pub jobs: Option<NonZeroUsize>,
    pub results: bool,
}

type Answers = Receiver<Result<Answer, Error>>;
type Work = (Batch, Sender<Result<Answer, Error>>);

pub fn run(options: &Options, source: Source, each: Each) -> Result<Status> {
    let name = each.lines.display().to_string();
    let input: Box<dyn Read + Send> = match name.as_str() {
        "-" => Box::new(streams::stdin()),
        _ => Box::new(File::open(each.lines).map_err(|cause| Error::Read { path: name.clone(), cause })?),
    };
    let mut limits = options.limits.get(true);
    // Answers come in order, so one call that never ended would hold up all the later ones.
    limits.time = limits.time.or(Limits::default().time);
    let mut program = options.sandbox(true).limits(limits).compile_function(source, each.function)?;
    terminal::warn(program.warnings());
    if !each.data.is_empty() {
        program = program.with_json_data(each.function, each.data)?;
    }

    let jobs = threads(each.jobs);
    let batch_size = Arc::new(AtomicUsize::new(1));
    let (work, queue) = bounded(jobs * BATCHES_AHEAD);
    let (expect, in_order) = bounded(jobs * BATCHES_AHEAD);
    for job in make_jobs(&program, jobs, each.function, each.results)? {
        let (queue, batch_size) = (queue.clone(), Arc::clone(&batch_size));
        thread::Builder::new().spawn(move || work_through(job, &queue, &batch_size))?;
    }
    drop(queue);
    let (lines, path) = (Lines::new(input, limits.memory), name.clone());
    let reader = thread::Builder::new().spawn(move || read(lines, &path, &batch_size, &work, &expect))?;

    let total = print_in_order(&in_order)?;
    reader.join().map_err(|_| crashed())??;
    ensure!(!(total.calls == 1 && total.refused_array), holds_one_array(&name));
    Ok(if total.failed == 0 { Status::Success } else { Status::ProgramFault })
}

/// As many jobs as there is room for, since a limited address space may not hold them all.
fn make_jobs(program: &Program, count: usize, function: &str, results: bool) -> Result<Vec<Job>, Error> {
    let make = || {
        let mut instance = program.instance();
        instance.connect().map(|()| Job { instance, function: function.into(), results, streak: 0 })
    };
    Ok([make()?].into_iter().chain((1..count).map_while(|_| make().ok())).collect())
}

fn work_through(mut job: Job, queue: &Receiver<Work>, batch_size: &AtomicUsize) {
    for (batch, answers) in queue {
        let started = Instant::now();
        if !job.serve(&batch, &answers) {
            return;
        }
        let growth = BATCH_TIME.div_duration_f64(started.elapsed()).min(4.0);
        batch_size.store(((batch.len() as f64 * growth) as usize).clamp(1, MOST_LINES), Relaxed);
    }
}

/// Hands out the lines.
fn read(
    mut lines: Lines<impl Read>,
    path: &str,
    batch_size: &AtomicUsize,
    work: &Sender<Work>,
    expect: &Sender<Answers>,
) -> Result<()> {
    let mut has_begun = false;
    loop {
        // The first value is looked at alone, since it tells how the file is laid out.
        let most = if has_begun { batch_size.load(Relaxed) } else { 1 };
        let batch = lines.next_batch(most).map_err(|cause| Error::Read { path: path.into(), cause })?;
        let Some(batch) = batch else { return Ok(()) };
        if !has_begun && let Some((_, first)) = batch.lines().next() {
            has_begun = true;
            if let Some(first) = first.ok().filter(|first| lines.starts_value_over_lines(first)) {
                return Err(if first.starts_with('[') { holds_one_array(path) } else { is_pretty_printed(path) });
            }
        }
        let (reply, answers) = bounded(ANSWERS_AHEAD);
        if expect.send(answers).is_err() || work.send((batch, reply)).is_err() {
            return Ok(());
        }
    }
}

fn holds_one_array(path: &str) -> anyhow::Error {
    anyhow!("{} holds one JSON array, and {ONE_ON_EACH_LINE}. `jq -c '.[]'` writes its items so", shown(path))
}

fn is_pretty_printed(path: &str) -> anyhow::Error {
    anyhow!("{} holds pretty-printed JSON, and {ONE_ON_EACH_LINE}. `jq -c .` writes it so", shown(path))
}

fn shown(path: &str) -> &str {
    if path == "-" { "the input" } else { path }
}

fn crashed() -> Error {
    Error::Backend("a thread of --each crashed".into())
}

/// Prints every answer, and gives their totals.
fn print_in_order(in_order: &Receiver<Answers>) -> Result<Answer> {
    // On a terminal the answers themselves show the progress.
    let progress = if io::stdout().is_terminal() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    progress.set_style(ProgressStyle::with_template("{spinner} {human_pos} calls, {per_sec:0} {msg}")?);
    let mut total = Answer::default();
    let mut answers = in_order.recv();
    while let Ok(batch) = &answers {
        let answer = batch.recv().map_err(|_| crashed())??;
        terminal::print(&answer.stdout)?;
        if !answer.stderr.is_empty() {
            progress.suspend(|| terminal::eprint(&String::from_utf8_lossy(&answer.stderr)));
        }
        total.calls += answer.calls;
        total.failed += answer.failed;
        total.refused_array |= answer.refused_array;
        progress.inc(answer.calls);
        if answer.failed > 0 {
            progress.set_message(format!("({} failed)", total.failed));
        }
        if answer.ends_batch {
            answers = in_order.recv();
        }
    }
    progress.finish_and_clear();
    Ok(total)
}
