//! JSON and CSV at sizes that no case has, and `Decimal`, sets and tags through the Rust binding.

use std::{collections::BTreeSet, io::Cursor};

use ephapax::{Data, Decimal, Host, Limits, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::sandboxes;

fn run(source: &str, input: String, memory: u64) -> Report {
    let sandbox = sandboxes().next().unwrap().limits(Limits { memory, ..Limits::default() });
    sandbox.compile(source).unwrap().instance().stdin(Cursor::new(input)).run().unwrap()
}

/// The fuel of a run that succeeds.
fn fuel(source: &str, input: String) -> u64 {
    let report = run(source, input, 256 << 20);
    assert_eq!(report.outcome.error, None);
    report.outcome.usage.fuel
}

const FOLD: &str = r#"
type Row = { id: I32, text: String }
fn main(): Result<(I32, I32), String> =
  Csv.fold((0, 0), fn(sums, row: Row) { assert_eq(row.id, sums.0); (sums.0 + 1, sums.1 + String.len(row.text)) })"#;

#[test]
fn csv_streams_in_constant_memory_wherever_its_parts_end() {
    // Rows of one length, after a header of each length, put every byte of a row at the end of a part.
    for padding in 0..24 {
        let rows: String = (0..9000).map(|id| format!("{id:05};\"é\"\"\r\n;\";\r\n;;\r\n")).collect();
        let text = format!("ID;Text;{}\r\n{rows}", "x".repeat(padding));
        assert_eq!(run(FOLD, text.clone(), 1 << 20).outcome.value.as_deref(), Some("Ok((9000, 54000))"));
        let error = run(FOLD, text + "x;;", 1 << 20).outcome.error.unwrap().message;
        assert!(error.contains("row 18002, column `ID`"), "{error}");
    }
    let peak = |rows| {
        let text = (0..rows).fold("id,text\n".into(), |text: String, id| text + &format!("{id:06},some long text\n"));
        run(FOLD, text, 4 << 20).outcome.usage.peak_memory
    };
    assert!(peak(100_000) <= peak(20_000) * 5 / 4);
}

#[test]
fn a_long_row_or_header_costs_linear_fuel() {
    let long_row = |length| fuel(FOLD, format!("id,text\n0,\"{}\"\n", "a\n".repeat(length)));
    assert!(long_row(2_000_000) < 15 * long_row(200_000));
    let long_header = |length: usize| {
        let rows: String = (0..length / 50).map(|id| format!("{id},{:50},\n", "a")).collect();
        fuel(FOLD, format!("id,text,{}\n{rows}", "x".repeat(length)))
    };
    assert!(long_header(1_500_000) < 20 * long_header(150_000));
}

#[test]
fn tags_that_come_last_cost_linear_fuel() {
    let source = r#"
        @json(tag = "type") type Chain = End | Link { next: Chain }
        fn main(): Result<(), String> { let _: Chain = Json.decode(IO.read_all())?; Ok(()) }"#;
    let nested = |depth| {
        let (open, close) = (r#"{"other":[{}],"next":"#.repeat(depth), r#","type":"Link"}"#.repeat(depth));
        fuel(source, format!(r#"{open}{{"type":"End"}}{close}"#))
    };
    assert!(nested(20_000) < 11 * nested(2_000));
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Event {
    Stop,
    Refund {
        #[serde(rename = "unit-price")]
        price: Decimal,
    },
}

impl Data for Event {
    const TYPE: &str = r#"<type: refund { "unit-price": Decimal } | stop>"#;
}

const LONG: &str = "1234567890.123456789012345678";

#[test]
fn no_digit_of_a_decimal_is_lost() {
    let source = r#"
        @json(tag = "type", rename_all = "lowercase") type Event = Stop | Refund { @json("unit-price") price: Decimal }
        extern "host" { fn echo(x: Decimal): Decimal  fn echo_events(x: [Event]): [Event]  fn echo_set(x: Set<I32>): Set<I32> }
        fn same(x: Decimal): Decimal = echo(x)
        fn events(x: [Event]): [Event] = echo_events(x)
        fn set(x: Set<I32>): Set<I32> = echo_set(x)
        fn whole(x: I64): I64 = x"#;
    let decimal = |text: &str| text.parse::<Decimal>().unwrap();
    for sandbox in sandboxes() {
        let host = Host::new().function("echo", |x: Decimal| x).function("echo_events", |x: Vec<Event>| x);
        let program = sandbox.host(host.function("echo_set", |x: BTreeSet<i32>| x)).compile(source).unwrap();
        for text in ["12.50", "-3", "0.000000000000000000000000001", "9007199254740993", LONG] {
            assert_eq!(program.call::<Decimal>("same", (decimal(text),)).unwrap().as_str(), text);
        }
        assert_eq!(program.call::<f64>("same", (0.1,)).unwrap(), 0.1);
        assert!(program.call::<f64>("same", (LONG,)).is_err());
        assert_eq!(program.call::<Json>("same", ("12.50",)).unwrap(), json!(12.5));
        assert_eq!(program.call::<Json>("same", (LONG,)).unwrap(), json!(LONG));
        let events = vec![Event::Stop, Event::Refund { price: decimal("0.1") }, Event::Refund { price: decimal(LONG) }];
        assert_eq!(program.call::<Vec<Event>>("events", (&events,)).unwrap(), events);
        assert_eq!(program.call::<Vec<i32>>("set", ([2, 1, 2],)).unwrap(), [1, 2]);
        assert_eq!(program.call::<i64>("whole", (3e2,)).unwrap(), 300);
        // Its shortest digits spell another integer.
        assert!(program.call::<i64>("whole", (2f64.powi(60),)).is_err());
    }
    assert!(format!("{LONG}9999").parse::<Decimal>().is_err());
}
