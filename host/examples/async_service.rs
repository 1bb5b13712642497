//! Serves 200 requests at once on a single tokio thread. Each runs a customer's script in an instance of its own.
//!
//! Every script waits 50 ms for a "database", and one loops until its fuel is gone. No thread is blocked, so all the
//! others finish in little more than those 50 ms.
//!
//!     cargo run --example async_service

use std::time::{Duration, Instant};

use ephapax::{Context, Host, Limits, Program, Sandbox};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;

const SCRIPT: &str = r#"
extern "host" { fn unit_price(product: String): I64 }

type Order = { product: String, count: I64 }
type Quote = { cents: I64, note: String }

fn haggle(cents: I64): I64 = haggle(cents - 1)

fn quote(order: Order): Quote =
  let cents = unit_price(order.product) * order.count
  if order.count == 13 then { cents = haggle(cents), note = "never" }
  else if order.count >= 100 then { cents = cents * 9 / 10, note = "bulk discount" }
  else { cents = cents, note = "list price" }
"#;

#[derive(Serialize)]
struct Order {
    product: &'static str,
    count: i64,
}

#[derive(Deserialize)]
struct Quote {
    cents: i64,
    note: String,
}

/// Who is asking. Host functions see it, and the script cannot change it.
struct Customer {
    is_member: bool,
}

async fn unit_price(customer: Context<Customer>, product: String) -> anyhow::Result<i64> {
    tokio::time::sleep(Duration::from_millis(50)).await;
    anyhow::ensure!(product == "tea", "we do not sell {product}");
    Ok(if customer.is_member { 280 } else { 300 })
}

async fn serve(program: Program, customer: Customer, order: Order) -> String {
    let mut instance = program.instance().context(customer);
    let answer = match instance.call_async::<Quote>("quote", (&order,)).await {
        Ok(Quote { cents, note }) => format!("{cents} cents, {note}"),
        Err(error) => error.failure().map_or(error.to_string(), |failure| failure.message.clone()),
    };
    format!("{} x {}: {answer}", order.count, order.product)
}

/// Starts every request.
fn start() -> ephapax::Result<JoinSet<String>> {
    let host = Host::new().async_function("unit_price", unit_price);
    let limits = Limits { fuel: Some(20_000_000), time: Some(Duration::from_secs(60)), ..Limits::default() };
    let program = Sandbox::new().host(host).limits(limits).compile(SCRIPT)?;
    let request = |count| {
        let order = Order { product: if count == 7 { "coffee" } else { "tea" }, count };
        serve(program.clone(), Customer { is_member: count % 2 == 0 }, order)
    };
    Ok((1..=200).map(request).collect())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let mut requests = start()?;
    let started = Instant::now();
    while let Some(answer) = requests.join_next().await {
        println!("{:>4} ms  {}", started.elapsed().as_millis(), answer?);
    }
    Ok(())
}

#[tokio::test]
async fn a_request_fails_alone() {
    let answers = start().unwrap().join_all().await;
    assert_eq!(answers.iter().filter(|answer| answer.contains(" cents, ")).count(), 198);
    for expected in [
        "1 x tea: 300 cents, list price",
        "100 x tea: 25200 cents, bulk discount",
        "7 x coffee: host function `unit_price` failed: we do not sell coffee",
        "13 x tea: fuel exhausted",
    ] {
        assert!(answers.iter().any(|answer| answer == expected), "{expected}");
    }
}
