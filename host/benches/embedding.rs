//! What the library costs a service, beside bare wasmtime: `cargo bench --bench embedding`.
//!
//! Each figure is the best of several rounds, and includes tearing down. If `MONTY_PYTHON` names a Python that has
//! `pydantic-monty`, a fresh Monty session is measured too.

use std::{
    env,
    hint::black_box,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use ephapax::{Backend, Host, Program, Sandbox, backend::wasm::GUEST};
use serde::de::IgnoredAny;
use serde_json::json;
use wasmtime::{Config, Engine, Linker, Module, PoolingAllocationConfig, Store};

const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(100);
const ARTICLES: u32 = 150_000;
const HOST_CALLS: i32 = 1000;

const SOURCE: &str = r#"
extern "host" { fn next(n: I32): I32 }
fn add(a: I32, b: I32): I32 = a + b
fn count_to(n: I32, at: I32): I32 = if at == n then at else count_to(n, next(at))
"#;

/// Microseconds for one run of `work`.
fn measure<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        let (started, mut runs) = (Instant::now(), 0);
        while started.elapsed() < ROUND {
            black_box(work()?);
            runs += 1;
        }
        best = best.min(started.elapsed().as_secs_f64() * 1e6 / f64::from(runs));
    }
    Ok(best)
}

/// A store and an instance of the guest, with no limits and no call.
fn bare(config: &Config) -> Result<f64> {
    let engine = Engine::new(config)?;
    let module = Module::new(&engine, GUEST)?;
    let mut linker = Linker::new(&engine);
    linker.define_unknown_imports_as_traps(&module)?;
    let guest = linker.instantiate_pre(&module)?;
    measure(|| Ok(guest.instantiate(Store::new(&engine, ()))?))
}

/// A program of 1 MB, and a function that looks up a record in a table of 10 MB.
fn large_program(sandbox: &Sandbox) -> Result<Program> {
    let mut source = String::from(
        "type Article = { name: String, cents: I64 }
         fn price(sku: String, articles: Map<String, Article>): Option<Article> = Map.get(articles, sku)\n",
    );
    for n in (0..).take_while(|n| n * 120 < 1 << 20) {
        source += &format!(
            "{:<119}\n",
            format!(
                "fn rule{n}(xs: [I64]): I64 = List.fold(xs, {n}, fn(sum, x) => if x > {n} then sum + x * 3 else sum - x / 7)"
            )
        );
    }
    let article = |n| (sku(n), json!({ "name": format!("the article that has the number {n}"), "cents": n }));
    let articles: serde_json::Map<_, _> = (0..ARTICLES).map(article).collect();
    let json = serde_json::to_string(&articles)?;
    ensure!(source.len() >= 1 << 20 && json.len() >= 10 << 20);
    Ok(sandbox.compile(source)?.with_json_data("price", vec![json])?)
}

fn sku(n: u32) -> String {
    format!("SKU-{n:07}")
}

fn monty(python: &str) -> Result<f64> {
    let output = Command::new(python).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/monty_session.py")).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

fn row(name: &str, microseconds: f64) {
    println!("| {name} | {microseconds:.2} |");
}

fn main() -> Result<()> {
    println!("| | µs |\n|---|--:|");
    row("bare wasmtime instantiation of the guest, default settings", bare(&Config::new())?);
    row("the same, pooled", bare(Config::new().allocation_strategy(PoolingAllocationConfig::new()))?);
    if let Ok(python) = env::var("MONTY_PYTHON") {
        row("fresh Monty session and a small call", monty(&python)?);
    }
    for &backend in Backend::ALL {
        let sandbox = Sandbox::new().backend(backend).host(Host::new().function("next", |n: i32| n + 1));
        let program = sandbox.compile(SOURCE)?;
        let mut warm = program.instance();
        ensure!(warm.call::<i32>("count_to", (HOST_CALLS, 0))? == HOST_CALLS);
        row(&format!("{backend}: compile three lines"), measure(|| Ok(sandbox.compile(SOURCE)?))?);
        row(
            &format!("{backend}: fresh instance and a small call"),
            measure(|| Ok(program.call::<i32>("add", (1, 2))?))?,
        );
        let (large, mut n) = (large_program(&sandbox)?, 0);
        let look_up = || {
            n = (n + 7919) % ARTICLES;
            large.call::<Option<IgnoredAny>>("price", (sku(n),))?.context("the article is missing")
        };
        row(&format!("{backend}: the same, in a 1 MB program with a 10 MB table"), measure(look_up)?);
        if backend == Backend::Wasm {
            let saved = large.save();
            row("wasm: load that program from its saved bytes", measure(|| Ok(sandbox.load(&saved)?))?);
        }
        row(&format!("{backend}: call on a warm instance"), measure(|| Ok(warm.call::<i32>("add", (1, 2))?))?);
        let calls = measure(|| Ok(warm.call::<i32>("count_to", (HOST_CALLS, 0))?))?;
        row(&format!("{backend}: host call"), calls / f64::from(HOST_CALLS));
    }
    Ok(())
}
