//! What tool calls cost: twenty slow ones side by side, and resuming a run after few calls and after many.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use ephapax::{Answer, Host, Progress, Sandbox, Suspended};

const SOURCE: &str = "
fn slow(count: I32): I32 = List.sum(Task.map(List.range(0, count), nap))
fn long(count: I32): Bool = approve(List.fold(List.range(0, count), 0, fn(n, id) => n + String.len(fetch(id))))";

const REPEATS: usize = 5;

/// In milliseconds.
fn median(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let timed = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = (0..REPEATS).map(timed).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[REPEATS / 2].as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    let host = Host::new()
        .blocking_function("nap", |n: i32| {
            move || {
                thread::sleep(Duration::from_millis(300));
                n
            }
        })
        .function("fetch", |id: i32| format!("the item with the number {id}"))
        .function("approve", |_: i32| Answer::<bool>::Later(String::new()));
    let sandbox = Sandbox::new().host(host);
    let program = sandbox.compile(SOURCE)?;
    println!("| step | bytes | ms |\n|---|--:|--:|");
    println!(
        "| twenty 300 ms calls side by side | | {:.0} |",
        median(|| Ok(program.call::<i32>("slow", (20,)).map(drop)?))?
    );
    for count in [10, 10_000, 100_000] {
        let Progress::Suspended(suspended) = program.instance().start("long", (count,))?.finish()? else {
            bail!("the run was not suspended");
        };
        let bytes = suspended.to_bytes();
        let time = median(|| Ok(sandbox.resume(&Suspended::from_bytes(&bytes)?).map(drop)?))?;
        println!("| read, compile and resume after {count} calls | {} | {time:.1} |", bytes.len());
    }
    Ok(())
}
