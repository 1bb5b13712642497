//! What a program says of its functions.

use serde_json::{Value, json};

use crate::sandboxes;

const SOURCE: &str = "\u{feff}extern \"elsewhere\" { fn rate(): F64 }\r
@json(tag = \"type\")\r
type Event = Stop | Refund { @json(\"unit-price\") price: Decimal, note: Option<String> }\r
type Tree = Leaf | Node(Tree, Bool) | Named { on: Date }\r
type Size = Small | Large\r
/// Not this one.\r
fn hidden<T>(x: T): T = x\r
// Nor this.\r
/// Adds up.\r
///   Twice.\r
@wrapping\r
fn total(events: [Event], (a, b): (F64, F64), sizes: Map<Size, Set<I64>>): Result<Tree, String> = Err(to_string(rate()))\r
fn callback(f: fn(I32) -> I32): () = () fn nothing(): Json = Json.Null";

#[test]
fn each_function_has_its_doc_and_its_schemas() {
    let (nothing, text, number) = (json!({ "type": "null" }), json!({ "type": "string" }), json!({ "type": "number" }));
    let single = |key: &str, value: Value| json!({ "type": "object", "properties": { key: value }, "required": [key], "additionalProperties": false });
    let pair = |a: &Value, b: &Value| json!({ "type": "array", "prefixItems": [a, b], "minItems": 2, "maxItems": 2 });
    let tree = json!({ "$ref": "#/$defs/Tree1" });
    let event = json!({ "anyOf": [
        { "type": "object", "properties": { "type": { "const": "Stop" } }, "required": ["type"] },
        { "type": "object", "required": ["type", "unit-price"], "properties": {
            "type": { "const": "Refund" },
            "unit-price": { "type": ["number", "string"], "format": "decimal" },
            "note": { "anyOf": [text, nothing] },
        } },
    ] });
    let sets = json!({ "type": "array", "items": { "type": "integer", "format": "int64" }, "format": "set" });
    let named =
        json!({ "type": "object", "properties": { "on": { "type": "string", "format": "date" } }, "required": ["on"] });
    let expected = json!({ "functions": [
        { "name": "total", "doc": "Adds up.\n  Twice.", "parameters": [
            { "name": "events", "type": "[Event]", "schema": { "type": "array", "items": event } },
            { "name": "arg2", "type": "(F64, F64)", "schema": pair(&number, &number) },
            { "name": "sizes", "type": "Map<Size, Set<I64>>", "schema":
                { "type": "object", "propertyNames": { "enum": ["Small", "Large"] }, "additionalProperties": sets } },
        ], "result": { "type": "Result<Tree, String>", "schema": {
            "anyOf": [single("Ok", tree.clone()), single("Err", text.clone())],
            "$defs": { "Tree1": { "anyOf": [
                { "const": "Leaf" }, single("Node", pair(&tree, &json!({ "type": "boolean" }))), single("Named", named),
            ] } },
        } } },
        { "name": "callback", "doc": "", "parameters": [{ "name": "f", "type": "I32 -> I32", "schema": false }],
          "result": { "type": "()", "schema": nothing } },
        { "name": "nothing", "doc": "", "parameters": [], "result": { "type": "Json", "schema": {} } },
    ] });
    for sandbox in sandboxes() {
        assert_eq!(serde_json::to_value(sandbox.describe(SOURCE).unwrap()).unwrap(), expected);
    }
}

#[test]
fn a_program_describes_only_what_its_calls_pass() {
    let source = "fn other(): I32 = 1  fn cost(sku: String, prices: Map<String, I64>): I64 = 0";
    let program = sandboxes().next().unwrap().compile_function(source, "cost").unwrap();
    let described = program.with_json_data("cost", vec!["{}".into()]).unwrap().describe().unwrap();
    let [cost] = &described.functions[..] else { panic!("{described:?}") };
    assert_eq!(cost.parameters.iter().map(|it| &it.name).collect::<Vec<_>>(), ["sku"]);
}

#[test]
fn a_schema_grows_no_faster_than_its_declarations() {
    let types: String = (0..300).map(|n| format!("type T{} = {{ a: [T{n}], b: Option<T{n}> }}\n", n + 1)).collect();
    let described = sandboxes().next().unwrap().describe(types + "type T0 = I32  fn f(x: T300): () = ()").unwrap();
    assert!(described.functions[0].parameters[0].schema.get().len() < 100_000);
}
