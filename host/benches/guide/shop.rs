//! The tools that the tasks use, over the data in `shop.json`.

use std::{
    future,
    sync::{LazyLock, Mutex},
};

use ephapax::{Answer, Borrowed, Context, Function, Host, Owned, Resource, Untyped};
use serde_json::{Value, json};

static SHOP: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(include_str!("shop.json")).expect("it is JSON"));

const PAGE: usize = 2;

/// What a run has done to the world.
#[derive(Default)]
pub struct Effects(pub Mutex<Vec<String>>);

type Log = Context<&'static Effects>;

fn note(log: &Log, effect: String) {
    log.0.lock().expect("nothing panics under this lock").push(effect);
}

struct Transaction;

impl Resource for Transaction {
    const NAME: &str = "Transaction";
}

fn rows(table: &str) -> impl Iterator<Item = &'static Value> + use<> {
    SHOP[table].as_array().into_iter().flatten()
}

fn found(value: Option<&Value>, error: &str) -> Value {
    value.map_or_else(|| json!({ "Err": error }), |value| json!({ "Ok": value }))
}

/// Adds a tool that only reads. `params` are names and types.
fn query(host: Host, [name, doc, result]: [&str; 3], params: &[(&str, &str)], answer: fn(&[Value]) -> Value) -> Host {
    let function = Function::new(name).params(params.iter().map(|(name, _)| *name)).doc(doc);
    host.dynamic_function(function, (params.iter().map(|(_, ty)| *ty), result), move |call| {
        let args = (0..call.args().len()).map(|index| call.arg(index)).collect::<anyhow::Result<Vec<Value>>>()?;
        Ok(future::ready(Untyped::of(&answer(&args)).map(Answer::Now)))
    })
}

pub fn tools() -> Host {
    let host = Host::new()
        .named_type(
            "Product",
            "{ id: I64, name: String, price: Decimal, stock: I32, tags: [String], status: <active | discontinued> }",
            "",
        )
        .named_type(
            "Customer",
            "{ id: I64, name: String, email: String, country: String, joined: Date, tier: Option<String> }",
            "",
        )
        .named_type("Payment", "<type: card { last4: String } | invoice { due: Date } | cash>", "")
        .named_type(
            "Order",
            "{ id: I64, placed: Time, lines: [{ product_id: I64, quantity: I32 }], payment: Payment }",
            "",
        )
        .named_type(
            "Page",
            "{ orders: [Order], next: Option<I32> }",
            "`next` is the number of the next page, if there is one.",
        );

    let about = [
        "search",
        "The ids of the products whose names have this text, in any case. There are under 100 in all.",
        "[I64]",
    ];
    let host = query(host, about, &[("query", "String"), ("limit", "I32")], |args| {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_lowercase();
        let matching = rows("products").filter(|product| text(&product["name"]).contains(&text(&args[0])));
        matching.take(args[1].as_u64().unwrap_or(0) as usize).map(|product| product["id"].clone()).collect()
    });
    let host = query(host, ["product", "Prices are in euros.", "Option<Product>"], &[("id", "I64")], |args| {
        json!(rows("products").find(|product| product["id"] == args[0]))
    });
    let host = query(host, ["customer", "", "Result<Customer, String>"], &[("id", "I64")], |args| {
        found(rows("customers").find(|customer| customer["id"] == args[0]), "no such customer")
    });
    let about = ["orders", "A customer's orders, oldest first. Pages count from 0.", "Page"];
    let host = query(host, about, &[("customer_id", "I64"), ("page", "I32")], |args| {
        let own: Vec<_> = rows("orders").filter(|order| order["customer_id"] == args[0]).collect();
        let page = args[1].as_u64().unwrap_or(0) as usize;
        let next = Some(page + 1).filter(|next| next * PAGE < own.len());
        json!({ "orders": own.chunks(PAGE).nth(page).unwrap_or_default(), "next": next })
    });
    let host =
        query(host, ["rate", "What one euro buys.", "Result<Decimal, String>"], &[("currency", "String")], |args| {
            found(SHOP["rates"].get(args[0].as_str().unwrap_or_default()), "unknown currency")
        });
    let host = query(host, ["read_file", "", "Result<String, String>"], &[("path", "String")], |args| {
        found(SHOP["files"].get(args[0].as_str().unwrap_or_default()), "no such file")
    });

    let named = |name: &str, params: &[&str]| Function::new(name).params(params.iter().copied());
    host.function("begin", || Owned(Transaction))
        .function(
            named("put", &["t", "key", "value"]),
            |log: Log, _: Borrowed<Transaction>, key: String, value: String| {
                note(&log, format!("put {key} {value}"));
            },
        )
        .function(named("commit", &["t"]), |log: Log, _: Owned<Transaction>| note(&log, "commit".into()))
        .function(named("rollback", &["t"]), |log: Log, _: Owned<Transaction>| note(&log, "rollback".into()))
        .function(named("send_email", &["to", "subject"]), |log: Log, to: String, subject: String| {
            note(&log, format!("email {to} {subject}"));
        })
}
