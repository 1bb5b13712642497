//! Strings, and the expressions inside them.

use alloc::{string::String, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Parsed, Parser, layout::Layout};
use crate::syntax::{
    ast::{ExprId, ExprKind, Literal},
    literal,
    token::TokenKind,
};

impl Parser<'_> {
    /// A string that must be plain text, as in a pattern.
    pub(super) fn string(&mut self, expected: &str) -> Parsed<String> {
        match self.kind() {
            TokenKind::String => Ok(self.take_text()),
            TokenKind::StringHead => Err(self.misplaced_interpolation()),
            _ => Err(self.unexpected(expected)),
        }
    }

    /// Takes a string or a part of one, and gives the text that it means.
    fn take_text(&mut self) -> String {
        let closer = if self.at_text_before_expression() { "${" } else { "\"" };
        let token = self.advance();
        let span = Span::new(token.start + 1, token.end - closer.len() as u32);
        let text = self.text(span);
        let with_lf = self.has_cr_line_ends.then(|| text.replace('\r', "\n"));
        literal::string(with_lf.as_deref().unwrap_or(text), span).unwrap_or_else(|error| {
            self.diagnostics.push(error);
            String::new()
        })
    }

    fn at_text_before_expression(&self) -> bool {
        matches!(self.kind(), TokenKind::StringHead | TokenKind::StringMiddle)
    }

    #[inline(never)]
    pub(super) fn interpolation(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let outer = core::mem::replace(&mut self.layout, Layout::BRACKETS);
        let mut parts = Vec::new();
        while let Some(open) = self.text_part(&mut parts)? {
            parts.push(self.statements()?);
            if !matches!(self.kind(), TokenKind::StringMiddle | TokenKind::StringTail) {
                return Err(self.unclosed_interpolation(open));
            }
        }
        self.layout = outer;
        self.add(ExprKind::Interpolation(parts), start)
    }

    /// Adds the current text to `parts`, and gives the `${` after it, if the string does not end there.
    #[inline(never)]
    fn text_part(&mut self, parts: &mut Vec<ExprId>) -> Parsed<Option<Span>> {
        let (span, goes_on) = (self.peek().span, self.at_text_before_expression());
        let text = self.take_text();
        if !text.is_empty() {
            parts.push(self.add_at(ExprKind::Literal(Literal::String(text)), span)?);
        }
        Ok(goes_on.then(|| Span::new(span.end - 2, span.end)))
    }
}
