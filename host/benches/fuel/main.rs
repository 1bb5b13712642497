//! What a unit of fuel buys in each built-in on its worst inputs: `cargo bench --bench fuel [-- NAME]`.
//!
//! The evaluator looks at the clock after a fixed amount of fuel, so a built-in that pays too little makes it late.
//! Each figure is nanoseconds of the process's CPU time for one unit.
//!
//! Under `cargo test` nothing is timed. It only checks that every built-in has a program that calls it.

mod cases;

use std::{
    env,
    io::{self, Read},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use cases::Case;
use cpu_time::ProcessTime;
use ephapax::{Backend, Host, Limits, Sandbox};
use ephapax_runtime::bytecode::{Builtin, Callee, Function, Instr};
use ephapax_session::{Compile, Environment, File, Goal, Interrupt, Io, Reply, Request, Response, Session, Stream};

/// A run goes on in batches of doubling size until it has taken this long.
const LONG_ENOUGH: Duration = Duration::from_millis(20);
const INPUT_BYTES: u64 = 32 << 20;

fn name(case: &Case) -> &'static str {
    case.builtin.map_or("(none)", |builtin| builtin.signature().name)
}

/// Compiling prints nothing.
struct NoIo;

impl Io for NoIo {
    fn write(&mut self, _: Stream, _: &[u8]) {}

    fn interrupted(&mut self) -> Option<Interrupt> {
        None
    }
}

/// Fails unless the program compiles, and the optimiser has left every call of its built-in in it.
fn check(case: &Case) -> Result<()> {
    let file = File { name: "case.eph".into(), bytes: case.source().into() };
    let request = Request::Compile(Compile { file, goal: Goal::Standalone, environment: Environment::default() });
    let mut session = Session::default();
    let mut response = session.handle(request, &mut NoIo);
    if matches!(response, Response::Paused(_)) {
        let zones = File { name: ephapax_zones::MODULE.into(), bytes: ephapax_zones::database().into() };
        response = session.handle(Request::Reply(Reply::Modules(vec![Some(zones)])), &mut NoIo);
    }
    ensure!(matches!(response, Response::Compiled(_)), "{response:?}");
    let calls = Function::all(&session.machine().program().image.code, Callee(0))
        .flat_map(Function::instructions)
        .filter(|it| matches!(it.instr(), Instr::Builtin { builtin, .. } if Some(Builtin::from_id(builtin)) == case.builtin))
        .count();
    ensure!(case.builtin.is_none() || calls >= case.copies, "the program has only {calls} calls");
    Ok(())
}

/// The time from the program's first call of `again` to its last, and the fuel of the whole run.
fn run(case: &Case, backend: Backend, long_enough: Duration) -> Result<(Duration, u64)> {
    let clock = Arc::new(Mutex::new((None, Duration::ZERO)));
    let shared = Arc::clone(&clock);
    let again = move || {
        let (started, elapsed) = &mut *shared.lock().expect("nothing panics under this lock");
        *elapsed = started.get_or_insert_with(ProcessTime::now).elapsed();
        *elapsed < long_enough
    };
    let limits = Limits { memory: 1 << 30, ..Limits::generous() };
    let sandbox = Sandbox::new().backend(backend).limits(limits).host(Host::new().function("again", again));
    // A real pipe, so that each write costs its system call.
    let (mut printed, pipe) = io::pipe()?;
    thread::spawn(move || io::copy(&mut printed, &mut io::sink()));
    let instance = sandbox.prepare(case.source(), "main")?.argv(["argument"; 100]).stdin(input(case));
    let outcome = instance.stdout(pipe.try_clone()?).stderr(pipe).run()?.outcome;
    ensure!(outcome.error.is_none(), "{:?}", outcome.error);
    let elapsed = clock.lock().expect("nothing panics under this lock").1;
    Ok((elapsed, outcome.usage.fuel))
}

fn input(case: &Case) -> impl Read + use<> {
    io::Cursor::new(case.stdin.repeat(INPUT_BYTES as usize / case.stdin.len().max(1)))
}

fn measure(case: &Case, backend: Backend, setup_fuel: u64) -> Result<f64> {
    let (time, fuel) = run(case, backend, LONG_ENOUGH)?;
    Ok(time.as_nanos() as f64 / (fuel - setup_fuel) as f64)
}

fn main() -> Result<()> {
    let cases = cases::all();
    for &builtin in Builtin::ALL {
        let is_covered = cases.iter().any(|case| case.builtin == Some(builtin));
        ensure!(is_covered, "{builtin:?} has no worst-case program in host/benches/fuel/cases.rs");
    }
    let fault = |case| check(case).err().map(|error| format!("{}, {}: {error}", name(case), case.input));
    let faults: Vec<String> = cases.iter().filter_map(fault).collect();
    ensure!(faults.is_empty(), "{faults:#?}");
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let wanted = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("| built-in | input | native | wasm |\n|---|---|--:|--:|");
    for case in cases.iter().filter(|case| case.builtin.is_none() || name(case).contains(&wanted)) {
        let (_, setup_fuel) = run(case, Backend::Native, Duration::ZERO)?;
        let [native, wasm] = [Backend::Native, Backend::Wasm].map(|backend| measure(case, backend, setup_fuel));
        println!("| `{}` | {} | {:.1} | {:.1} |", name(case), case.input, native?, wasm?);
    }
    Ok(())
}
