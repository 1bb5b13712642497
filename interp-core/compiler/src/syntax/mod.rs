//! From text to the syntax tree: the `lexer` makes tokens, and the `parser` makes an [`ast::File`] of them.
//!
//! A tree that came with errors, or that was interrupted, lacks the parts that could not be read, so it should not
//! be checked.

pub(crate) mod ast;
mod lexer;
mod literal;
mod names;
mod parser;
#[cfg(test)]
mod tests;
mod token;

use alloc::string::String;

use ephapax_runtime::source::{SourceFile, SourceMap};
pub use literal::offsets_in_string;

pub(crate) use lexer::PLAIN_DOLLAR;
pub use names::is_name;
pub(crate) use names::{Names, Symbol};
pub(crate) use parser::MAX_NESTING;

use self::{lexer::Lexer, parser::Parser, token::TokenKind};
use crate::diagnostic::{Code, Diagnostics};

/// Parses a module.
pub(crate) fn parse(
    file: &SourceFile,
    max_nesting: u16,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
    interrupted: &mut dyn FnMut() -> bool,
) -> ast::File {
    let mut parser = Parser::new(file, names, diagnostics, interrupted);
    parser.max_nesting = max_nesting;
    parser.module();
    parser.file
}

/// Parses one input of a session: declarations, `let`s and expressions in any order. Its `let`s are statements, not
/// constants.
pub(crate) fn parse_input(
    file: &SourceFile,
    max_nesting: u16,
    names: &mut Names,
    diagnostics: &mut Diagnostics,
    interrupted: &mut dyn FnMut() -> bool,
) -> ast::File {
    let mut parser = Parser::new(file, names, diagnostics, interrupted);
    parser.max_nesting = max_nesting;
    parser.input();
    parser.file
}

/// Whether `text` is only the start of an input, so that a prompt should read another line.
pub fn is_incomplete(text: &str) -> bool {
    let (mut sources, mut names, mut diagnostics) = <(SourceMap, Names, Diagnostics)>::default();
    let file = sources.add("", text.as_bytes());
    let mut never = || false;
    let mut parser = Parser::new(&sources[file], &mut names, &mut diagnostics, &mut never);
    parser.input();
    let ends_early = parser.ends_early;
    // These errors leave the extent of the input clear. If it ended at one, its other lines would run on their own.
    let is_about_layout = |code| matches!(code, Code::MisleadingLayout | Code::CommentTouchesOperand);
    let about_layout = diagnostics.sorted().iter().filter(|error| is_about_layout(error.code)).count();
    ends_early && diagnostics.error_count() == about_layout + 1
}

/// The name on the `module` line of a file, with `/` between its segments. The rest of the file is not parsed.
pub fn declared_module(bytes: &[u8]) -> Option<String> {
    let (mut sources, mut names, mut diagnostics) = <(SourceMap, Names, Diagnostics)>::default();
    let file = sources.add("", bytes);
    let mut lexer = Lexer::new(&sources[file], &mut names, &mut diagnostics);
    if lexer.token().kind != TokenKind::Module {
        return None;
    }
    let mut path = String::new();
    loop {
        let segment = Some(lexer.token()).filter(|token| token.kind.is_any_word())?;
        path.push_str(sources.text(segment.span));
        if !matches!(lexer.token().kind, TokenKind::Slash | TokenKind::Dot) {
            return Some(path);
        }
        path.push('/');
    }
}
