//! A host describes its functions and types once, and programs use them with no `extern` block.

use ephapax::{Answer, Data, Function, Host, Linearity, Sandbox, Untyped};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::sandboxes;

#[derive(Serialize, Deserialize)]
struct Item {
    id: i64,
    tags: Vec<String>,
}

impl Data for Item {
    const TYPE: &str = "{ id: I64, tags: [String] }";
    const NAME: Option<&str> = Some("Item");
    const DOC: &str = "A thing for sale.";
}

#[derive(Serialize, Deserialize)]
struct Point {
    x: f64,
}

impl Data for Point {
    const TYPE: &str = "{ x: F64 }";
}

fn shop() -> Host {
    let fetch = Function::new("fetch").params(["id"]).doc("One item.\r\nIt may be slow.");
    Host::new()
        .function(fetch, |id: i64| Item { id, tags: vec!["new".into()] })
        .function(Function::new("count_tags").params(["type"]), |item: Item| item.tags.len() as i32)
        .function("locate", |city: String| (!city.is_empty()).then_some(Point { x: 1.5 }))
        .function("distance", |a: Point, b: Point| a.x - b.x)
        .function("not-a-name", || 1)
}

fn value_of(sandbox: &Sandbox, source: &str) -> String {
    let outcome = sandbox.prepare(source, "main").unwrap().run().unwrap().outcome;
    outcome.value.unwrap_or_else(|| panic!("{:?}", outcome.error))
}

#[test]
fn they_print_as_source() {
    let expected = r#"/// A thing for sale.
type Item = { id: I64, tags: [String] }
type LocateResult = { x: F64 }

extern "host" {
  /// One item.
  /// It may be slow.
  fn fetch(id: I64): Item
  fn count_tags(type_: Item): I32
  fn locate(arg1: String): Option<LocateResult>
  fn distance(arg1: LocateResult, arg2: LocateResult): F64
  // "not-a-name" cannot be called, since that is not a name in Ephapax
}
"#;
    assert_eq!(shop().declarations(), expected);
}

#[test]
fn names_that_are_fit_only_for_json_are_renamed() {
    let event =
        r#"<kind: stop | "part-refund" { "unit-price": Decimal, unit_price: I32, "2fa": Bool, by: { type: String } }>"#;
    let host = Host::new().named_type("Event", event, "").dynamic_function("echo", (["Event"], "Event"), |call| {
        let json = Untyped::json(call.args()[0].get());
        Ok(async { Ok(Answer::Now(json)) })
    });
    let declared = r#"@json(tag = "kind")
type Event = @json("stop") Stop | @json("part-refund") PartRefund { @json("unit-price") unit_price: Decimal, @json("unit_price") unit_price_: I32, @json("2fa") n2fa: Bool, by: EventPartRefundBy }"#;
    assert!(host.declarations().contains(declared), "{}", host.declarations());
    let main = r#"fn main(): String = Json.encode(echo(PartRefund { unit_price: 1.50, unit_price_: 2, n2fa: true, by: { type = "x" } }))"#;
    let sandbox = sandboxes().next().unwrap().host(host.clone());
    for written in [String::new(), host.declarations()] {
        let json: String = sandbox.compile(written + main).unwrap().call("main", ()).unwrap();
        assert_eq!(json, r#"{"kind":"part-refund","unit-price":1.50,"unit_price":2,"2fa":true,"by":{"type":"x"}}"#);
    }
}

#[test]
fn a_program_may_write_all_some_or_none_of_them() {
    let main = r#"fn id_of(item: Item): I64 = item.id
        fn main(): (I64, I32, F64) =
          let made = { id = 2, tags = ["a", "b"] }
          (id_of(fetch(7)), count_tags(made), distance(Option.unwrap(locate("Oslo")), { x = 0.5 }))"#;
    let partial = "extern \"host\" { fn fetch(id: I64): Item }\n";
    for sandbox in sandboxes() {
        let sandbox = sandbox.host(shop());
        for written in ["", partial, &shop().declarations()] {
            assert_eq!(value_of(&sandbox, &format!("{written}{main}")), "(7i64, 2, 1)", "{written}");
        }
        assert_eq!(
            value_of(&sandbox, "fn fetch(): I32 = 1  fn main(): (I32, I64) = (fetch(), host.fetch(2).id)"),
            "(1, 2i64)"
        );
        let mut session = sandbox.session().unwrap();
        assert_eq!(session.eval("fetch(1) + 1").unwrap().outcome.status(), "refused");
        assert_eq!(session.eval("fetch(3).id").unwrap().outcome.value.as_deref(), Some("3i64"));
        assert_eq!(session.completions("count_").unwrap(), ["count_tags"]);
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let sandbox = sandboxes().next().unwrap().host(shop());
    let refusal = |source: &str| sandbox.compile(source).unwrap_err().to_string();
    assert!(refusal("fn f(): I64 = fech(1).id").contains("did you mean `fetch`?"));
    assert!(refusal("fn f(): I64 = fetch(\"1\").id").contains("I64"));
    let own = "type Item = { id: I32 }  extern \"host\" { fn fetch(id: I64): Item }  fn f(): I32 = fetch(1).id";
    assert!(refusal(own).contains("the host declares `fetch` differently"));
}

#[test]
fn a_faulty_declaration_troubles_only_programs_that_need_the_declarations() {
    let host = shop().named_type("Broken", "{ part: Missing }", "").handle_type("File", Linearity::Linear, "");
    let sandbox = sandboxes().next().unwrap().host(host);
    let written = r#"type Source = File(String)
        extern "host" { fn count_tags(item: Thing): I32 }  type Thing = { id: I64, tags: [String] }
        fn main(): (Source, I32) = (File("a"), count_tags({ id = 1, tags = [] }))"#;
    assert_eq!(value_of(&sandbox, written), r#"(File("a"), 0)"#);
    let refusal = sandbox.compile("fn f(): I64 = fetch(1).id").unwrap_err().to_string();
    assert!(refusal.contains("<host>") && refusal.contains("Missing"), "{refusal}");
}

#[test]
fn functions_and_types_can_be_made_at_run_time() {
    let host = Host::new()
        .named_type("Tree", "<Leaf | Node(Tree, I32, Tree)>", "")
        .named_type("Size", "<Small | Other>", "")
        .named_type("Colour", "<Red | Other>", "")
        .handle_type("Counter", Linearity::Linear, "")
        .dynamic_function("total", (vec!["I32"; 40], "I32"), |call| {
            let total = (0..call.args().len()).map(|index| call.arg::<i32>(index)).sum::<anyhow::Result<i32>>()?;
            Ok(async move { Untyped::of(&total).map(Answer::Now) })
        })
        .dynamic_function("grow", (["Colour"], "Tree"), |_| {
            Ok(async { Untyped::of(&json!({ "Node": ["Leaf", 4, "Leaf"] })).map(Answer::Now) })
        })
        .dynamic_function("open", (["I32"], "Counter"), |call| {
            let start: i32 = call.arg(0)?;
            let result = Untyped::with_handles(move |handles| Ok(handles.insert("Counter", start)?.to_string()));
            Ok(async { Ok(Answer::Now(result)) })
        })
        .dynamic_function("close", (["Counter"], "I32"), |call| {
            let handle = call.arg(0)?;
            let count: i32 = call.handles().take("Counter", handle)?;
            Ok(async move { Untyped::of(&count).map(Answer::Now) })
        });
    let main =
        format!("fn main(): (I32, Tree, I32) = (total({}), grow(Colour.Other), close(open(9)))", ["2"; 40].join(", "));
    let own_tree = "type Tree = Leaf | Node(Tree, I32, Tree)  extern \"host\" { fn grow(colour: Colour): Tree }\n";
    for sandbox in sandboxes() {
        for written in ["", own_tree] {
            assert_eq!(
                value_of(&sandbox.clone().host(host.clone()), &format!("{written}{main}")),
                "(80, Node(Leaf, 4, Leaf), 9)"
            );
        }
    }
}
