//! Measures how well a model writes scripts from the guide alone.
//!
//! `cargo bench --bench guide` prints a prompt: the guide, a host's declarations and 30 tasks. Have a model that knows nothing
//! else of Ephapax write `NAME.eph` for each. `cargo bench --bench guide -- FOLDER` then judges those, and prints the
//! messages that the model gets for its second try.

mod shop;

use std::{env, path::Path};

use anyhow::{Result, ensure};
use ephapax::{Sandbox, Source};
use serde::Deserialize;
use serde_json::Value;
use shop::Effects;

#[derive(Deserialize)]
struct Task {
    name: String,
    signature: String,
    task: String,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    args: Vec<Value>,
    result: Value,
    effects: Vec<String>,
}

/// Whether two values are equal, with `3` as `3.0`.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => a == b,
    }
}

/// A wrong answer is not shown what is right.
fn judge(sandbox: &Sandbox, task: &Task, folder: &Path) -> Result<()> {
    let program = sandbox.compile(Source::read(folder.join(&task.name).with_extension("eph"))?)?;
    for case in &task.cases {
        let effects: &'static Effects = Box::leak(Box::default());
        let result: Value = program.instance().context(effects).call("run", &case.args[..])?;
        let effects = effects.0.lock().expect("nothing panics under this lock");
        ensure!(
            is_same(&result, &case.result) && *effects == case.effects,
            "it ran, but was wrong: {result}, {effects:?}"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let tasks: Vec<Task> = serde_json::from_str(include_str!("tasks.json"))?;
    let Some(folder) = env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        println!("{}\n## The host\n\n```\n{}```\n\n## Tasks\n", ephapax::GUIDE, shop::tools().declarations());
        tasks.iter().for_each(|task| println!("- `{}.eph`, with `{}`: {}", task.name, task.signature, task.task));
        return Ok(());
    };
    let sandbox = Sandbox::new().host(shop::tools());
    let faults = tasks.iter().filter_map(|task| Some((&task.name, judge(&sandbox, task, folder.as_ref()).err()?)));
    let failed = faults.inspect(|(name, fault)| println!("## {name}.eph\n{fault}\n")).count();
    println!("{} of {} are accepted and right", tasks.len() - failed, tasks.len());
    Ok(())
}
