//! `ephapax parity`.

mod files;
mod generated;
mod summary;

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    thread,
};

use anyhow::{Result, ensure};
use ephapax::{Backend, Limits, Sandbox, parity::Parity};
use indicatif::{ProgressBar, ProgressStyle};
use summary::{Finding, Summary};

use crate::{
    options::{LimitOptions, backend_parser, threads},
    terminal::{self, Status},
};

#[derive(clap::Args)]
#[command(after_help = "Here the default of --fuel is 1000000000, so that an endless program ends.")]
pub struct Args {
    /// The backends to compare, each with the first [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = backend_parser())]
    backends: Vec<Backend>,
    /// Run this function in place of `main`; each ARG is JSON
    #[arg(long, value_name = "NAME")]
    call: Option<String>,
    /// Run this many random programs, each with limits of its own, in place of files
    #[arg(long, value_name = "N", conflicts_with_all = ["paths", "call", "depth", "memory", "fuel", "output"])]
    generate: Option<u64>,
    /// With --generate: which series of programs
    #[arg(long, value_name = "S", requires = "generate", default_value_t)]
    seed: u64,
    /// With --generate: the number of the first program, to run one again or to go on with a series
    #[arg(long, value_name = "N", requires = "generate", default_value_t)]
    from: u64,
    /// With --generate: where failing programs are written, once shrunk
    #[arg(long, value_name = "FOLDER", requires = "generate", default_value = ".")]
    cases: PathBuf,
    /// How many programs run at a time [default: all cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print one JSON summary in place of the usual output
    #[arg(long)]
    json: bool,
    /// Programs, and folders to search for them
    #[arg(value_name = "PATH", required_unless_present = "generate")]
    paths: Vec<PathBuf>,
    /// Arguments for each program
    #[arg(value_name = "ARG", last = true)]
    args: Vec<String>,
    #[command(flatten)]
    limits: LimitOptions,
}

pub fn run(args: Args) -> Result<Status> {
    let backends = if args.backends.is_empty() { Backend::ALL } else { &args.backends };
    ensure!(backends.iter().any(|backend| *backend != backends[0]), "--backends needs at least two different backends");
    let limits = args.limits.get(true);
    let limits = Limits { fuel: limits.fuel.or(Limits::default().fuel), ..limits };
    let parity = Parity::new(Sandbox::new().limits(limits)).backends(backends[0], &backends[1..]);
    let summary = Summary::new(backends, args.generate.map(|_| args.seed));
    let summary = match args.generate {
        Some(count) => {
            let series = generated::Series::new(parity, args.seed, limits.time, &args.cases);
            in_parallel(count, args.jobs, summary, |index| series.check(args.from.wrapping_add(index)))?
        }
        None => {
            let files = files::Files::find(parity, &args)?;
            in_parallel(files.count(), args.jobs, summary, |index| files.check(index))?
        }
    };
    let text = if args.json { serde_json::to_string(&summary)? + "\n" } else { summary.to_string() };
    Ok(terminal::status_after(terminal::print(text.as_bytes()), summary.status())?)
}

fn in_parallel(
    count: u64,
    jobs: Option<NonZeroUsize>,
    summary: Summary,
    check: impl Fn(u64) -> Finding + Sync,
) -> Result<Summary> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} programs, {eta} left {msg}")?;
    let (progress, summary, next) = (ProgressBar::new(count).with_style(style), Mutex::new(summary), AtomicU64::new(0));
    let work = || {
        for index in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|index| *index < count)
        {
            let finding = check(index);
            let mut summary = summary.lock().expect("adding to the summary does not panic");
            summary.add(index, finding);
            if summary.agreed() < summary.programs {
                progress.set_message(format!("({} do not agree)", summary.programs - summary.agreed()));
            }
            progress.inc(1);
        }
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        (1..count.min(threads(jobs) as u64))
            .take_while(|_| thread::Builder::new().spawn_scoped(scope, work).is_ok())
            .for_each(drop);
        work();
    });
    progress.finish_and_clear();
    Ok(summary.into_inner().expect("adding to the summary does not panic"))
}
