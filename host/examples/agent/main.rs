//! A script that searches, fetches 20 items side by side, and waits for an approval across a restart.
//!
//! ```sh
//! cargo run --example agent -- restock.json        # runs up to the approval, and saves the run there
//! cargo run --example agent -- restock.json yes    # goes on from there
//! ```

use std::{env, fs, path::Path, time::Duration};

use anyhow::{Context, Result};
use ephapax::{Answer, Data, Function, Host, Progress, Sandbox, Source, Suspended, Untyped};

#[derive(serde::Serialize, serde::Deserialize)]
struct Item {
    id: i64,
    stock: i32,
    cents: i64,
}

impl Data for Item {
    const TYPE: &str = "{ id: I64, stock: I32, cents: I64 }";
    const NAME: Option<&str> = Some("Item");
}

fn tools() -> Host {
    let search = Function::new("search").params(["query", "limit"]).doc("The ids of the items that match.");
    let fetch = Function::new("fetch").params(["id"]).doc("One item. It takes 300 ms.");
    let approve = Function::new("approve").params(["question"]).doc("Asks a person, who may take a day.");
    let order = Function::new("order").params(["ids"]).doc("Orders items, and gives the order's number.");
    Host::new()
        .function(search, |_: String, limit: i32| (1..=limit.into()).collect::<Vec<i64>>())
        .async_function(fetch, |id: i64| async move {
            tokio::time::sleep(Duration::from_millis(300)).await;
            Item { id, stock: (id % 7) as i32, cents: 100 * id }
        })
        .function(approve, Answer::<bool>::Later)
        .function(order, |ids: Vec<i64>| 7000 + ids.len() as i64)
}

/// Starts the script, or with a verdict goes on from the file. Gives what there is to say.
async fn advance(file: &Path, verdict: Option<bool>) -> Result<String> {
    let sandbox = Sandbox::new().host(tools());
    let mut run = match verdict {
        None => {
            let program = sandbox.compile(Source::new("restock.eph", include_str!("restock.eph")))?;
            program.instance().start("restock", ("tea",))?
        }
        Some(verdict) => {
            let suspended = Suspended::from_bytes(&fs::read(file)?)?;
            let mut run = sandbox.resume(&suspended)?;
            // To resume it a second time would order twice.
            fs::remove_file(file)?;
            suspended.pending().iter().try_for_each(|call| run.reply(call.number, Untyped::of(&verdict)))?;
            run
        }
    };
    Ok(match run.finish_async().await? {
        Progress::Suspended(suspended) => {
            fs::write(file, suspended.to_bytes())?;
            suspended.pending().into_iter().map(|call| call.ticket).collect()
        }
        Progress::Done(report) => match run.result::<Option<i64>>()? {
            Some(order) => format!("{}Placed order {order}.", report.stdout),
            None => format!("{}Ordered nothing.", report.stdout),
        },
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let file = env::args().nth(1).context("give a file for the run, and later `yes` or `no` after it")?;
    println!("{}", advance(file.as_ref(), env::args().nth(2).map(|verdict| verdict == "yes")).await?);
    Ok(())
}

#[tokio::test]
async fn it_orders_after_the_approval() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("restock.json");
    assert_eq!(advance(&file, None).await?, "Order them for 7200 cents?");
    assert_eq!(advance(&file, Some(true)).await?, "8 of 20 items are running out\nPlaced order 7008.");
    Ok(())
}
