//! What a program offers to its host, as JSON: each function's name, doc comment, parameters and result.
//!
//! The JSON is joined from pieces of text, since a tree of values would add a serialiser to the guest.

mod schema;

use alloc::{format, string::String, vec::Vec};

use ephapax_compiler::{
    check::Checker,
    typed::{Definition, Function, PatternKind, TypeId},
};
use ephapax_runtime::bytecode::ShapeId;

use super::{Failure, Program, SessionIo};

fn string(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

fn object<Key: AsRef<str>>(members: impl IntoIterator<Item = (Key, String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(key, value)| format!("{}:{value}", string(key.as_ref()))).collect();
    format!("{{{}}}", members.join(","))
}

/// For a program whose entries are the checker's callables.
pub fn describe(checker: &Checker, program: &Program, io: &mut SessionIo) -> Result<String, Failure> {
    let mut typed = |ty: TypeId, shape: ShapeId| match io.should_stop() {
        true => Err(io.interruption()),
        false => {
            Ok([("type", string(&checker.show_type(ty))), ("schema", schema::schema(&program.image.shapes, shape))])
        }
    };
    let mut functions = Vec::new();
    for function in checker.callables().into_iter().map(|id| &checker.program.functions[id]) {
        let Some(entry) = program.find_entry(&function.name).map(|index| &program.entries[index]) else { continue };
        let mut parameters = Vec::new();
        for (index, (&ty, &shape)) in function.params.iter().zip(&entry.params).enumerate() {
            parameters.push(object(
                [("name", string(&parameter_name(function, index)))].into_iter().chain(typed(ty, shape)?),
            ));
        }
        functions.push(object([
            ("name", string(&function.name)),
            ("doc", string(&checker.doc_comment(function.span))),
            ("parameters", array(parameters)),
            ("result", object(typed(function.result, entry.result)?)),
        ]));
    }
    Ok(object([("functions", array(functions))]))
}

/// A parameter that is a pattern is named by its place.
fn parameter_name(function: &Function, index: usize) -> String {
    if let Definition::Body(body) = &function.definition
        && let Some(PatternKind::Bind(local)) = body.params.get(index).map(|&param| &body.patterns[param].kind)
    {
        return body.locals[*local].name.clone();
    }
    format!("arg{}", index + 1)
}
