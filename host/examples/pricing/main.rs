//! A pricing service. Each customer wrote a script, and each order runs in a fresh instance of its customer's.
//!
//! `cargo run --release --example pricing [ORDERS.jsonl]` prices the file's orders, or 100,000 made-up ones.
//! Of the scripts in `rules`, one is refused and one misbehaves; neither disturbs the others.

use std::{collections::BTreeMap, env, fs, num::NonZero, path::Path, thread, time::Instant};

use anyhow::{Context, Result};
use ephapax::{Limits, Program, Sandbox, Source};
use serde::Deserialize;
use serde_json::{Value, json};

/// What a script's `price` function must give.
#[derive(Deserialize)]
struct Quote {
    cents: i64,
}

/// For each customer and outcome, the number of orders and their total price.
type Tally = BTreeMap<(String, String), (u64, i64)>;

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

fn price(programs: &BTreeMap<String, Program>, order: &Value) -> Result<Quote> {
    let program = order["customer"].as_str().and_then(|name| programs.get(name)).context("no valid rules")?;
    Ok(program.call("price", (order,))?)
}

fn price_all(programs: &BTreeMap<String, Program>, orders: &[Value]) -> Tally {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let quotes: Vec<Result<Quote>> = thread::scope(|scope| {
        let workers: Vec<_> = orders
            .chunks(orders.len().div_ceil(threads).max(1))
            .map(|share| scope.spawn(|| share.iter().map(|order| price(programs, order)).collect::<Vec<_>>()))
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no script can make a call panic")).collect()
    });

    let mut tally = Tally::new();
    for (order, quote) in orders.iter().zip(quotes) {
        let (outcome, cents) = match quote {
            Ok(quote) => ("priced".into(), quote.cents),
            // The lines after the first are the trace.
            Err(error) => (error.to_string().lines().take(1).collect(), 0),
        };
        let (count, total) = tally.entry((order["customer"].as_str().unwrap_or("?").into(), outcome)).or_default();
        (*count, *total) = (*count + 1, total.saturating_add(cents));
    }
    tally
}

fn sample_order(id: u32) -> Value {
    let customer = ["bakery", "wholesale", "bakery", "careless", "unfinished"][id as usize % 5];
    let line =
        |n| json!({ "sku": format!("item-{}", (id + n) % 12), "count": (id * 7 + n) % 24, "cents": 150 + n * 40 });
    let lines: Vec<_> = (0..=id % 3).map(line).collect();
    json!({ "id": id, "customer": customer, "coupon": id.is_multiple_of(7).then_some("SPRING"), "lines": lines })
}

fn main() -> Result<()> {
    let orders: Vec<Value> = match env::args().nth(1) {
        Some(path) => {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'))
                .into_iter()
                .collect::<Result<_, _>>()?
        }
        None => (0..100_000).map(sample_order).collect(),
    };
    let programs = load_rules()?;
    let start = Instant::now();
    for ((customer, outcome), (count, cents)) in price_all(&programs, &orders) {
        println!("{customer:<11}{count:>7} orders{cents:>12} cents  {outcome}");
    }
    println!("{} orders in {:.2?}", orders.len(), start.elapsed());
    Ok(())
}

#[test]
fn each_order_gets_its_own_customers_price_or_error() -> Result<()> {
    let order = |customer, count| json!({ "customer": customer, "coupon": "SPRING", "lines": [{ "sku": "item-1", "count": count, "cents": 100 }] });
    let orders =
        [("bakery", 13), ("careless", 0), ("careless", 7), ("wholesale", 20), ("unfinished", 1), ("bakery", 1)];
    let tally = price_all(&load_rules()?, &orders.map(|(customer, count)| order(customer, count)));
    let rows: Vec<_> = tally.iter().map(|((customer, outcome), &totals)| (&**customer, &**outcome, totals)).collect();
    let expected = [
        ("bakery", "priced", (2, 1080 + 90)),
        ("careless", "Runtime error: Division by zero", (1, 0)),
        ("careless", "Runtime error: fuel exhausted", (1, 0)),
        ("unfinished", "no valid rules", (1, 0)),
        ("wholesale", "priced", (1, 1600 + 500)),
    ];
    assert_eq!(rows, expected);
    Ok(())
}
