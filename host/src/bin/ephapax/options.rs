//! The options that choose a backend and the limits.

use std::{num::NonZeroUsize, thread, time::Duration};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use ephapax::{Backend, Limits, Sandbox};

use crate::terminal::wants_colour;

/// A report is held in memory, so its output is bounded by an eighth of the memory limit, or by this if it is more.
const REPORT_OUTPUT: u64 = 8 << 20;
const MAX_JOBS: usize = 1024;

#[derive(Clone, clap::Args)]
pub struct Options {
    /// Where programs run: in wasmtime with hot code compiled (auto), none (wasm) or all of it (compiled); or in this process with no sandbox (native)
    #[arg(long, default_value_t, value_parser = backend_parser())]
    backend: Backend,
    /// The same as `--backend native`
    #[arg(long, conflicts_with = "backend")]
    interp: bool,
    /// Accepted for scripts written for the original implementation
    #[arg(long, hide = true)]
    unstable_core: bool,
    #[command(flatten)]
    pub limits: LimitOptions,
}

#[derive(Clone, clap::Args)]
pub struct LimitOptions {
    /// Live calls [default: 1000000]
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = "Limits")]
    depth: Option<u64>,
    /// Heap and frames together, such as 64MiB, 64M or a number of bytes; above 2047MiB it is that [default: 512MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    memory: Option<u64>,
    /// Steps of work [default: no limit]
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = "Limits")]
    fuel: Option<u64>,
    /// Bytes printed [default: no limit, except in a report]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = "Limits")]
    output: Option<u64>,
    /// Wall time, such as 2s or 500ms [default: no limit, except 5s for each line of --each]
    #[arg(long, value_name = "TIME", value_parser = parse_time, help_heading = "Limits")]
    timeout: Option<Duration>,
}

impl Options {
    pub fn backend(&self) -> Backend {
        if self.interp { Backend::Native } else { self.backend }
    }

    /// `json` tells whether runs end in reports.
    pub fn sandbox(&self, json: bool) -> Sandbox {
        Sandbox::new().backend(self.backend()).limits(self.limits.get(json)).colour(!json && wants_colour())
    }
}

impl LimitOptions {
    pub fn get(&self, json: bool) -> Limits {
        let defaults = Limits::generous();
        let memory = self.memory.unwrap_or(defaults.memory).min(Limits::MAX_MEMORY);
        Limits {
            depth: self.depth.map_or(defaults.depth, |depth| depth.try_into().unwrap_or(u32::MAX)),
            memory,
            fuel: self.fuel,
            output: self.output.or(json.then_some(REPORT_OUTPUT.max(memory / 8))),
            time: self.timeout,
        }
    }
}

/// The first of a program's arguments that reads as a limit, as `--timeout 2s` and `--fuel=9` do. One whose value is
/// no kind of number, as in `--output report.txt`, does not.
pub fn find_limit(args: &[String]) -> Option<&str> {
    let limits = LimitOptions::augment_args(clap::Command::default());
    args.iter().enumerate().find_map(|(index, arg)| {
        let next = args.get(index + 1).map_or("", String::as_str);
        let (option, value) = arg.split_once('=').unwrap_or((arg, next));
        let name = option.strip_prefix("--")?;
        let is_number = value.trim_start_matches(['+', '.']).starts_with(|first: char| first.is_ascii_digit());
        let is_missing = value.is_empty() || value.starts_with("--");
        let is_limit = limits.get_arguments().any(|limit| limit.get_long() == Some(name));
        (is_limit && (is_number || is_missing)).then_some(option)
    })
}

/// How many threads `--jobs` stands for.
pub fn threads(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(MAX_JOBS)
}

pub fn backend_parser() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::ALL.iter().map(|backend| backend.name())).try_map(|name| name.parse())
}

fn parse_count(text: &str) -> Result<u64, &'static str> {
    text.replace('_', "").parse().map_err(|_| "expected a whole number, such as 1000000 or 1_000_000")
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map_err(|_| "expected a size, such as 64MiB, 64M or a number of bytes")
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| humantime::parse_duration(text).ok()).ok_or("expected a time, such as 2s or 500ms")
}
