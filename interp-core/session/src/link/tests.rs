use alloc::{format, string::String, vec};

use ephapax_runtime::bytecode::Linearity;

use crate::{
    Compile, Environment, File, Goal, HostFunction, HostType, Interrupt, Io, Request, Response, Session, Stream,
};

struct Silent;

impl Io for Silent {
    fn write(&mut self, _: Stream, _: &[u8]) {}

    fn interrupted(&mut self) -> Option<Interrupt> {
        None
    }
}

/// The error for a program with these declarations, in a host that has the type `File` and this `f`.
fn refusal(declarations: &str, signature: &str) -> String {
    let source = format!("{declarations}\nfn main() {{ let _ = f() }}");
    let environment = Environment {
        functions: vec![HostFunction { name: "f".into(), signature: signature.into(), doc: "".into() }],
        types: vec![HostType {
            name: "File".into(),
            linearity: Linearity::Unrestricted,
            definition: None,
            doc: "".into(),
        }],
        ..Environment::default()
    };
    let file = File { name: "main.eph".into(), bytes: source.into() };
    let request = Request::Compile(Compile { file, goal: Goal::Function("main".into()), environment });
    match Session::default().handle(request, &mut Silent) {
        Response::Done(outcome) => outcome.error.unwrap().text,
        other => panic!("{other:?}"),
    }
}

#[test]
fn signatures_that_look_alike_are_told_apart() {
    for (types, result, explanation) in [
        ("type Order = { id: I32 }", "Order", "this is `fn() -> { id: I32 }`"),
        ("type Order = { id: I32 }", "[Order]", "spells out the fields or constructors of the program's `Order`"),
        ("type Id = I64", "Id", "this is `fn() -> I64`"),
        ("", "List<i32>", "this is `fn() -> [I32]`"),
        ("type File = { size: I32 }", "File", "its `File` is a handle"),
        ("extern \"host\" { type Socket }", "Option<Socket>", "it registers no type `Socket`"),
        ("extern \"host\" { affine type File }", "File", "`type File`, and the program `affine type File`"),
        ("type Option<T> = No | Yes(T)", "Option<I32>", "-> <No | Yes(I32)>`"),
        ("type Item = { @json(\"unit-price\") price: I32 }", "Item", "-> { \"unit-price\": I32 }`"),
        ("@json(tag = \"type\") type E = Stop | @json(\"go\") Go { x: I32 }", "E", "-> <type: Stop | go { x: I32 }>`"),
        ("type Tree = Leaf | Node([Tree])", "Tree", "Node([<Leaf | Node("),
    ] {
        let declarations = format!("{types}\nextern \"host\" {{ fn f(): {result} }}");
        let text = refusal(&declarations, &format!("fn() -> {result}"));
        assert!(text.contains("E502") && text.contains(explanation), "{text}");
    }
}
