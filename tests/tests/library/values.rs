//! A value arrives exactly or is an error, as an argument, as a result, and to and from a host function.

use std::{collections::BTreeMap, fmt::Debug};

use ephapax::{Data, Host, Program};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};

use crate::sandboxes;

const IDENTITIES: &str = "
type Reading = { level: Option<F64> }
fn i64s(x: I64): I64 = x
fn f32s(x: F32): F32 = x
fn f64s(x: F64): F64 = x
fn text(x: String): String = x
fn json(x: Json): Json = x
fn maybe(x: Option<F64>): Option<F64> = x
fn nested(x: Option<Option<I32>>): Option<Option<I32>> = x
fn readings(x: [Result<Reading, ()>]): [Result<Reading, ()>] = x
fn by_number(x: Map<I64, F32>): Map<I64, F32> = x
fn some_none(): Option<Option<I32>> = Some(None)
fn some_unit(): [Option<()>] = [None, Some(())]
fn some_null(): Option<Json> = Some(Json.Null)
fn infinite(): Option<F64> = Some(1.0 / 0.0)";

#[derive(Debug, Serialize, Deserialize)]
struct Reading {
    level: Option<f64>,
}

impl Data for Reading {
    const TYPE: &str = "{ level: Option<F64> }";
}

/// Compares as text, which tells `-0.0` from `0.0`.
#[track_caller]
fn returns<T: Serialize + DeserializeOwned + Debug>(program: &Program, name: &str, value: T) {
    assert_eq!(format!("{:?}", program.call::<T>(name, (&value,)).unwrap()), format!("{value:?}"));
}

#[track_caller]
fn fails<T: Debug>(result: ephapax::Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn what_fits_arrives_exactly() {
    for sandbox in sandboxes() {
        let program = &sandbox.compile(IDENTITIES).unwrap();
        for float in [-0.0, 0.1, f64::MAX, 5e-324, 2f64.powi(60)] {
            returns(program, "maybe", Some(float));
        }
        // The digits of the last are rounded wrongly by way of an `f64`.
        for float in [-0.0, 0.1, f32::MAX, 1e-45, 7.038531e-26] {
            returns(program, "f32s", float);
            returns(program, "by_number", BTreeMap::from([(i64::MIN, float)]));
            assert_eq!(program.call::<f64>("f64s", (float,)).unwrap(), f64::from(float));
        }
        returns(program, "f32s", 0.1f64);
        returns(program, "i64s", i64::MAX as u64);
        returns(program, "i64s", i128::from(i64::MIN));
        returns(program, "text", '😀');
        returns(program, "nested", Some(Some(1)));
        returns(program, "nested", None::<Option<i32>>);
        returns(program, "json", json!([null, -0.0, i64::MIN, {"a": "inf"}]));
        returns(program, "readings", vec![Ok(Reading { level: Some(-0.0) }), Ok(Reading { level: None }), Err(())]);
        assert_eq!(program.call::<f64>("f64s", (1u64 << 63,)).unwrap(), 2f64.powi(63));
        assert_eq!(program.call::<f64>("i64s", (1i64 << 60,)).unwrap(), 2f64.powi(60));
    }
}

#[test]
fn an_argument_that_would_change_is_an_error() {
    for sandbox in sandboxes() {
        let program = sandbox.compile(IDENTITIES).unwrap();
        fails(program.call::<Json>("maybe", (Some(f64::INFINITY),)), "inf cannot pass");
        fails(program.call::<Json>("maybe", &[f32::NAN][..]), "NaN cannot pass");
        let deep = [Ok::<_, ()>(Reading { level: Some(f64::NEG_INFINITY) })];
        fails(program.call::<Json>("readings", (deep,)), "-inf cannot pass");
        fails(program.call::<Json>("nested", (Some(None::<i32>),)), "would arrive as `None`");
        fails(program.call::<Json>("maybe", (Some(()),)), "would arrive as `None`");
        fails(program.call::<Json>("i64s", (u64::MAX,)), "expected an I64");
        fails(program.call::<Json>("i64s", (i128::MIN,)), "expected an I64");
        fails(program.call::<Json>("f64s", ((1i64 << 53) + 1,)), "an F64 holds, found 9007199254740993");
        for float in [1.0 / 3.0, 1e-50, 1e50, 16_777_217.0] {
            fails(program.call::<Json>("f32s", (float,)), "an F32 holds");
        }
        fails(program.call::<Json>("json", (u64::MAX,)), "neither an I64 nor an F64");
        fails(program.call::<Json>("by_number", (BTreeMap::from([("1", 1.0), ("01", 2.0)]),)), "an integer as a key");
    }
}

#[test]
fn a_result_that_would_change_is_an_error() {
    for sandbox in sandboxes() {
        let program = sandbox.compile(IDENTITIES).unwrap();
        fails(program.call::<Json>("some_none", ()), "would arrive as `None`");
        fails(program.call::<Json>("some_unit", ()), "result[1]: `Some` of");
        fails(program.call::<Json>("some_null", ()), "would arrive as `None`");
        fails(program.call::<Json>("infinite", ()), "an infinity cannot pass");
        fails(program.call::<Option<f64>>("i64s", (i64::MAX,)), "a float holds exactly");
        fails(program.call::<f32>("f64s", (1e-50,)), "an f32 cannot hold 1e-50");
        fails(program.call::<f64>("text", ("inf",)), "invalid type");
        fails(program.call::<u64>("i64s", (-1,)), "expected u64");
        fails(program.call::<char>("text", ("ab",)), "expected a character");
        // A report is JSON text by request, and has the value's own text beside it.
        let outcome = program.instance().call_json("some_none", Vec::new()).unwrap().outcome;
        assert_eq!((outcome.result.as_deref(), outcome.value.as_deref()), (Some("null"), Some("Some(None)")));
    }
}

#[test]
fn host_functions_get_and_give_values_exactly() {
    let host = Host::new()
        .function("negate", |reading: Reading| Reading { level: reading.level.map(|level| -level) })
        .function("wrap", |inner: Option<i32>| Some(inner))
        .function("count", |nested: Option<Option<i32>>| nested.iter().count() as i32)
        .function("echo", |json: Json| json)
        .function("huge", || json!(u64::MAX));
    let source = r#"type Reading = { level: Option<F64> }
extern "host" {
  fn negate(r: Reading): Reading
  fn wrap(x: Option<I32>): Option<Option<I32>>
  fn count(x: Option<Option<I32>>): I32
  fn echo(j: Json): Json
  fn huge(): Json
}
fn floats(): String = show(List.map([1.0 / 0.0, 0.0 / 0.0, 0.0], fn(x) => negate({ level = Some(x) }).level))
fn wrapped(x: Option<I32>): String = show(wrap(x))
fn some_none(): I32 = count(Some(None))
fn infinite(): String = show(echo(Json.Float(1.0 / 0.0)))
fn rounded(): String = show(huge())"#;
    for sandbox in sandboxes() {
        let program = sandbox.host(host.clone()).compile(source).unwrap();
        assert_eq!(program.call::<String>("floats", ()).unwrap(), "[Some(-inf), Some(NaN), Some(-0)]");
        assert_eq!(program.call::<String>("wrapped", (Some(1),)).unwrap(), "Some(Some(1))");
        fails(program.call::<String>("wrapped", (None::<i32>,)), "would arrive as `None`");
        fails(program.call::<i32>("some_none", ()), "would arrive as `None`");
        fails(program.call::<String>("infinite", ()), "an infinity cannot pass");
        fails(program.call::<String>("rounded", ()), "neither an I64 nor an F64");
    }
}
