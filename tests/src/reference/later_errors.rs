//! The runtime errors that a run may report in place of its first, because its loops were fused.
//!
//! A fused loop hands each item on as soon as it is made. So when it fails on an item, the code that reads the list has
//! already run on the items before, and may have failed there. A second run finds those errors: a library loop that
//! fails gives the list that it has built so far, and the run goes on. An error counts only if nothing was printed
//! since the first, and any error outside such a loop ends the search.

use ephapax_compiler::typed::{Definition, PatternKind};

use super::{
    Evaluator, Stop,
    value::{Code, Value},
};

/// Each error that the second run has met, with how much had been printed by then.
pub type Errors = Vec<(String, usize)>;

fn holds_list(value: &Value) -> bool {
    match value {
        Value::List(_) => true,
        Value::Tuple(parts) | Value::Variant(_, _, parts) => parts.iter().any(holds_list),
        _ => false,
    }
}

impl<'p> Evaluator<'p> {
    /// In the second run, what a call gives if it fails: the list so far, if it is a library loop that builds one.
    pub(super) fn built_so_far(&self, code: &Code, arguments: &[Value<'p>]) -> Option<Value<'p>> {
        let (Some(_), Code::Named(id, _)) = (&self.errors, code) else { return None };
        let function = &self.program.functions[*id];
        let (true, Definition::Body(body)) = (function.standard, &function.definition) else { return None };
        let at = body.params.iter().position(|&param| {
            matches!(body.patterns[param].kind, PatternKind::Bind(it) if matches!(&*body.locals[it].name, "out" | "acc"))
        })?;
        (function.params[at] == function.result && holds_list(&arguments[at])).then(|| arguments[at].clone())
    }

    pub(super) fn note_error(&mut self, stop: &Stop) {
        if let (Some(errors), Stop::Trap(message)) = (&mut self.errors, stop) {
            errors.push((message.clone(), self.stdout.len() + self.stderr.len()));
        }
    }

    pub(super) fn later_errors(self) -> Vec<String> {
        let errors = self.errors.unwrap_or_default();
        let printed = errors.first().map(|first| first.1);
        errors.into_iter().skip(1).filter(|error| Some(error.1) == printed).map(|error| error.0).collect()
    }
}
