//! Any text as JSON: for `Json.parse`, which must agree with serde_json, and as the argument of a call.

#![no_main]

use std::cell::RefCell;

use ephapax_fuzz::{compile, run};
use ephapax_session::{Environment, Goal, Session, Task};
use serde_json::Value;

thread_local! {
    static SESSION: RefCell<Session> =
        compile(include_bytes!("json.eph"), Goal::Library, Environment::default()).expect("it is sound").into();
}

/// The result as JSON, unless the argument does not fit or a limit is hit.
fn call(name: &str, argument: &str) -> Option<String> {
    let task = Task::Call { name: name.into(), args: vec![argument.into()] };
    SESSION.with_borrow_mut(|session| run(session, task)).result
}

/// Equal, with numbers taken as floats: the two readers keep different ranges of integers exact.
fn alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| alike(a, b))
        }
        _ => a == b,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["any", "order", "shapes", "counts"] {
        if let Some(result) = call(name, text) {
            assert!(call(name, &result).is_none_or(|again| again == result), "{result} does not read back");
        }
    }
    let Some(result) = call("parse", &Value::from(text).to_string()) else { return };
    let ours: Option<String> = serde_json::from_str(&result).expect("a result is JSON");
    match (ours, serde_json::from_str::<Value>(text.strip_prefix('\u{feff}').unwrap_or(text))) {
        (Some(ours), Ok(theirs)) => assert!(alike(&serde_json::from_str(&ours).expect("it writes JSON"), &theirs)),
        (Some(_), Err(error)) => assert!(error.to_string().starts_with("recursion limit"), "accepted despite {error}"),
        (None, theirs) => assert!(theirs.is_err(), "valid JSON is refused"),
    }
});
