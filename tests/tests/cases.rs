//! Runs every program that states its result, on every backend: the cases, the examples, the benchmark programs and
//! the blocks of the manual. `cargo test --test cases -- limits/` runs those whose names have `limits/`.

use std::thread;

use anyhow::{Result, ensure};
use ephapax::FailureKind;
use ephapax_session::{Compile, File, Goal, Request, Response, Session};
use ephapax_tests::{
    awkward,
    case::{Case, files, is_full_run},
};
use libtest_mimic::{Arguments, Trial};

/// Unless the run is a full one, a benchmark program gets only this much fuel.
const BENCHMARK_FUEL: u64 = 5_000_000;

fn main() -> Result<()> {
    let mut cases = Vec::new();
    for folder in ["tests/cases", "examples", "bench/memory"] {
        cases.extend(Case::in_folder(folder)?);
    }
    for page in ["README.md", "docs", "examples", "host/src/guide.md"].into_iter().flat_map(|path| files(path, "md")) {
        cases.extend(Case::in_page(&page)?);
    }
    let mut trials: Vec<Trial> = cases.into_iter().map(|case| trial(case.name.clone(), move || case.check())).collect();
    for case in Case::in_folder("bench/programs")? {
        trials.push(trial(case.name.clone(), move || check_benchmark(case)));
    }
    for (name, text) in awkward::sources() {
        trials.push(trial(format!("awkward/{name}"), move || {
            compile_on_this_thread(&text)?;
            Case::from_text(name, &text)?.check()
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// A test on a thread with Rust's default stack of 2 MiB.
fn trial(name: String, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name.clone(), move || {
        let result = thread::Builder::new().name(name).stack_size(2 << 20).spawn(test)?.join();
        result.map_err(|_| "it panicked")?.map_err(|error| format!("{error:#}").into())
    })
}

fn check_benchmark(mut case: Case) -> Result<()> {
    case.limits.fuel = (!is_full_run()).then_some(BENCHMARK_FUEL);
    case.check_with(|report| match &report.outcome.error {
        Some(failure) if failure.kind == FailureKind::Fuel => Ok(()),
        _ => case.verify(report),
    })
}

/// The library compiles on a large stack of its own. The core must not need that.
fn compile_on_this_thread(text: &[u8]) -> Result<()> {
    let file = File { name: "main.eph".into(), bytes: text.into() };
    let request =
        Request::Compile(Compile { file, goal: Goal::Function("main".into()), environment: Default::default() });
    let response = Session::default().handle(request, &mut ephapax::backend::HostIo::default());
    ensure!(matches!(response, Response::Compiled(_) | Response::Done(_)), "the core gave {response:?}");
    Ok(())
}
