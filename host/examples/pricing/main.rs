//! A pricing service. Each customer wrote a script, and each order runs in a fresh instance of its customer's.
//!
//! `cargo run --release --example pricing [ORDERS.jsonl]` prices the file's orders, or 100,000 made-up ones.
//! Of the scripts in `rules`, one is refused and one misbehaves; neither disturbs the others.

use std::{collections::BTreeMap, env, fs, num::NonZero, path::Path, sync::Mutex, thread, time::Instant};

use anyhow::{Context, Result};
use ephapax::{Limits, Program, Sandbox, Source};
use serde::Deserialize;
use serde_json::{json, value::RawValue};

/// All that the service itself reads of an order.
#[derive(Deserialize)]
struct Order {
    customer: String,
}

/// What a script's `price` function must give.
#[derive(Deserialize)]
struct Quote {
    cents: i64,
}

/// For each outcome, the number of orders and their total price.
type Tally = BTreeMap<String, (u64, i64)>;

/// Compiles each `CUSTOMER.eph` once. A script that is refused is reported and left out.
fn load_rules() -> Result<BTreeMap<String, Program>> {
    let limits = Limits { fuel: Some(100_000), memory: 1 << 20, ..Limits::default() };
    let sandbox = Sandbox::new().limits(limits);
    let mut programs = BTreeMap::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/pricing/rules"))? {
        let entry = entry?;
        let file = entry.file_name().display().to_string();
        // Unlike `Source::read`, this does not let one customer import another's file.
        match sandbox.compile_function(Source::new(&file, fs::read(entry.path())?), "price") {
            Ok(program) => drop(programs.insert(file.trim_end_matches(".eph").to_owned(), program)),
            Err(error) => eprintln!("{error}\n"),
        }
    }
    Ok(programs)
}

/// The customer, and the price.
fn price(programs: &BTreeMap<String, Program>, line: &str) -> Result<(String, i64)> {
    let Order { customer } = serde_json::from_str(line).context("unreadable")?;
    let program = programs.get(&customer).with_context(|| format!("{customer}: no valid rules"))?;
    let order: &RawValue = serde_json::from_str(line)?;
    let quote: Quote = program.call("price", (order,)).with_context(|| customer.clone())?;
    Ok((customer, quote.cents))
}

fn price_all(programs: &BTreeMap<String, Program>, orders: &str) -> Tally {
    let lines = Mutex::new(orders.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty()));
    let next_line = || lines.lock().unwrap().next();
    let tally = Mutex::new(Tally::new());
    let work = || {
        while let Some(line) = next_line() {
            let (outcome, cents) = match price(programs, line) {
                Ok((customer, cents)) => (format!("{customer}: priced"), cents),
                // The lines after the first are the trace.
                Err(error) => (format!("{error:#}").lines().take(1).collect(), 0),
            };
            let mut tally = tally.lock().unwrap();
            let (count, total) = tally.entry(outcome).or_default();
            (*count, *total) = (*count + 1, total.saturating_add(cents));
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(work);
        }
    });
    tally.into_inner().unwrap()
}

fn sample_order(id: u32) -> String {
    let customer = ["bakery", "wholesale", "bakery", "careless", "unfinished"][id as usize % 5];
    let line = |n| json!({ "sku": format!("item-{}", (id + n) % 12), "count": (id * 7 + n) % 24, "cents": 150 + n });
    let lines: Vec<_> = (0..=id % 3).map(line).collect();
    let coupon = id.is_multiple_of(7).then_some("SPRING");
    format!("{}\n", json!({ "id": id, "customer": customer, "coupon": coupon, "lines": lines }))
}

fn main() -> Result<()> {
    let orders = match env::args().nth(1) {
        Some(path) => fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?,
        None => (0..100_000).map(sample_order).collect(),
    };
    let programs = load_rules()?;
    let start = Instant::now();
    for (outcome, (count, cents)) in price_all(&programs, &orders) {
        println!("{count:>7} orders{cents:>12} cents  {outcome}");
    }
    println!("in {:.2?}", start.elapsed());
    Ok(())
}

#[test]
fn each_order_gets_its_own_customers_price_or_error() -> Result<()> {
    let order = |(customer, count): (&str, i32)| {
        let line = json!({ "sku": "item-1", "count": count, "cents": 100 });
        json!({ "customer": customer, "coupon": "SPRING", "lines": [line] }).to_string()
    };
    let orders =
        [("bakery", 13), ("careless", 0), ("careless", 7), ("wholesale", 20), ("unfinished", 1), ("bakery", 1)];
    let tally = price_all(&load_rules()?, &format!("\u{feff}{}\n\n{{}}", orders.map(order).join("\r\n")));
    let expected = [
        ("bakery: priced", (2, 1080 + 90)),
        ("careless: Runtime error: Division by zero", (1, 0)),
        ("careless: Runtime error: fuel exhausted", (1, 0)),
        ("unfinished: no valid rules", (1, 0)),
        ("unreadable: missing field `customer` at line 1 column 2", (1, 0)),
        ("wholesale: priced", (1, 1600 + 500)),
    ];
    assert_eq!(tally, expected.map(|(outcome, totals)| (outcome.to_owned(), totals)).into());
    Ok(())
}
