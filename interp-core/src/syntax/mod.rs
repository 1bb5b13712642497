//! From text to the syntax tree.
//!
//! A tree that came with errors lacks the parts that could not be read, so it should not be checked.

pub mod ast;
mod names;

use alloc::string::String;

pub use names::{Names, Symbol};

use crate::{diagnostic::Diagnostics, source::SourceFile};

/// Parses a module.
pub fn parse(_file: &SourceFile, _names: &mut Names, _diagnostics: &mut Diagnostics) -> ast::File {
    unimplemented!()
}

/// Parses one input of a session: declarations, `let`s and expressions in any order. Its `let`s are statements, not
/// constants.
pub fn parse_input(_file: &SourceFile, _names: &mut Names, _diagnostics: &mut Diagnostics) -> ast::File {
    unimplemented!()
}

/// Whether `text` is only the start of an input, so that a prompt should read another line.
pub fn is_incomplete(_text: &str) -> bool {
    unimplemented!()
}

/// The name on the `module` line of a file, with `/` between its segments. The rest of the file is not parsed.
pub fn declared_module(_bytes: &[u8]) -> Option<String> {
    unimplemented!()
}

/// The text of a run of `///` lines, without the slashes.
pub fn doc_text(comment: &str) -> String {
    let mut text = String::new();
    for line in comment.lines().filter_map(|line| line.trim_start().strip_prefix("///")) {
        text.push_str(line.strip_prefix(' ').unwrap_or(line));
        text.push('\n');
    }
    text.truncate(text.trim_end().len());
    text
}
