//! What an editor shows about a program, read from the typed tree. It works on a refused program too, as far as
//! the checker got.

mod hover;
mod owners;

use ephapax_runtime::source::{SourceFile, Span};

pub use hover::type_at;
pub use owners::{Role, owners};

use crate::typed::{Body, Definition, Function, Program};

/// The checked functions of a file.
fn bodies<'a>(program: &'a Program, file: &SourceFile) -> impl Iterator<Item = (&'a Function, &'a Body)> {
    let whole = Span::new(file.start, file.end());
    program.functions.iter().filter_map(move |function| match &function.definition {
        Definition::Body(body) if covers(whole, function.span.start) => Some((function, &**body)),
        _ => None,
    })
}

fn covers(span: Span, offset: u32) -> bool {
    (span.start..span.end).contains(&offset)
}

#[cfg(test)]
mod tests;
