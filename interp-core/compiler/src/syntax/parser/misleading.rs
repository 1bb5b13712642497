//! Refuses layout that shows one reading where the grammar would take another.
//!
//! ```text
//! if ok then println("yes")
//! else println("no")
//!      println("sorry")      looks like part of the `else` branch, but would always run
//! ```
//!
//! The parser calls a check wherever it decides what a new line belongs to. A check reports, and parsing goes on with
//! the grammar's reading. So one run finds every such line, and a prompt still knows where an input ends.

use alloc::format;

use ephapax_runtime::source::Span;

use super::Parser;
use crate::{
    diagnostic::{Code, Diagnostic},
    syntax::{
        Symbol,
        ast::{ExprId, ExprKind},
        lexer::next_column,
        token::{Token, TokenKind},
    },
};

const SEVERAL_LINES: &str = "a body of several lines stands in braces, or starts on a line of its own";

impl Parser<'_> {
    /// Call it before each statement but the first of a body. `above` is the position of the statement that set the
    /// body's column, and moves to this one if it starts a line.
    pub(super) fn check_statement_column(&mut self, above: &mut usize) {
        let token = *self.peek();
        if !token.starts_line {
            return;
        }
        let above = self.tokens[core::mem::replace(above, self.at)];
        if !self.starts_left_of(&above, token.indent) {
            return;
        }
        let how_to_continue = match token.kind {
            TokenKind::Minus => "to subtract, put a space after the `-`",
            TokenKind::OpenParen | TokenKind::OpenBracket => {
                "to call or index, move the bracket to the end of the line above"
            }
            _ if self.previous().kind == TokenKind::Return => "a returned value starts on the line of its `return`",
            _ => SEVERAL_LINES,
        };
        let title = "this line is indented under a statement that it does not continue";
        let error = misleading(token.span, title).label("a new statement starts here");
        let hint = format!("{how_to_continue}; a new statement lines up with the one before it");
        self.diagnostics.push(error.also(above.span, "the statement before it starts here").hint(hint));
    }

    fn starts_left_of(&self, token: &Token, column: u16) -> bool {
        if token.starts_line || token.indent >= column {
            return token.indent < column;
        }
        // Looking back no further than `column` keeps the time linear on long lines.
        let before = &self.source.text[..(token.span.start - self.source.start) as usize];
        let on_line = before.chars().rev().take(column.into()).take_while(|&it| it != '\n' && it != '\r');
        let length: usize = on_line.map(char::len_utf8).sum();
        before[before.len() - length..].chars().fold(0, next_column) < column
    }

    /// Call it when the `let` at `start` is about to take the current statement as what follows it.
    pub(super) fn check_line_after_let(&mut self, start: u32) {
        let token = *self.peek();
        if token.starts_line && token.indent < self.layout.let_margin {
            (self.layout.let_margin, self.layout.outer_column) = (0, None);
            let error = misleading(token.span, "a `let` would take this line into a body that it stands outside of")
                .also(Span::new(start, start + "let".len() as u32), "this needs an expression after it")
                .hint("indent the line if it belongs with the `let`; otherwise put the body in braces");
            self.diagnostics.push(error);
        }
    }

    /// Call it when a body goes on after an expression, which could have been its end.
    pub(super) fn check_line_after_expression(&mut self) {
        let token = *self.peek();
        if token.starts_line && self.layout.outer_column.take_if(|column| *column == token.indent).is_some() {
            let error = misleading(token.span, "this line would join the body above it, which is not indented")
                .label("it lines up with the statements outside that body")
                .hint("indent the lines that belong to the body, or put them in braces");
            self.diagnostics.push(error);
        }
    }

    /// Call it before taking an operator or an opening bracket that extends the expression before it.
    #[inline]
    pub(super) fn check_continuation(&mut self) {
        if self.peek().starts_line {
            self.check_continued_line();
        }
    }

    #[inline(never)]
    fn check_continued_line(&mut self) {
        let token = *self.peek();
        let how_to_join = match token.kind {
            // No new item can start in a condition, so there is no other reading.
            _ if self.layout.in_head => None,
            TokenKind::OpenParen => Some("to call, move the `(` to the end of the line above"),
            TokenKind::OpenBracket => Some("to index, move the `[` to the end of the line above"),
            _ => self.at_sign().then_some("to subtract, put a space after the `-`"),
        };
        let error = match how_to_join {
            Some(how_to_join) => misleading(token.span, "this line would join the one above it")
                .label("inside brackets, a line break ends nothing")
                .hint(format!("if a new item starts here, write a comma before it; {how_to_join}")),
            None if token.indent < self.layout.clear_operator_margin => {
                misleading(token.span, "this operator could apply to the `else` branch or to the whole `if`")
                    .hint("indent it past the `else` to continue the branch, or put the whole `if` in parentheses")
            }
            None => return,
        };
        self.diagnostics.push(error);
    }

    /// Call it when the `;` at `span` carries the current body on to another statement.
    pub(super) fn check_semicolon(&mut self, span: Span) {
        if core::mem::take(&mut self.layout.refuses_semicolon) {
            self.layout.outer_column = None;
            let error = misleading(span, "this `;` would belong to the `else` branch")
                .label("what follows it would run only when the condition is false")
                .hint("put the branch in parentheses if that is meant, and otherwise the whole `if`");
            self.diagnostics.push(error);
        }
    }

    /// Whether a statement, and no arm, starts a line here that is indented past `indent`. After a body that has
    /// ended, it was meant as more of that body.
    pub(super) fn at_line_under(&self, indent: u16) -> bool {
        let token = self.peek();
        token.starts_line
            && token.indent > indent
            && !token.is_word(Symbol::END)
            && self.at_statement()
            && !self.at_arm()
    }

    /// Whether what could be a pattern leads from here to an arrow or a guard.
    fn at_arm(&self) -> bool {
        use TokenKind::*;
        let mut depth = 0_usize;
        for (count, pair) in self.tokens[self.at - 1..].windows(2).enumerate() {
            let (before, token) = (pair[0], pair[1]);
            match token.kind {
                Arrow | FatArrow | If if depth == 0 => return count > 0,
                Bar => {}
                _ if depth == 0 && count > 0 && token.starts_line && before.kind != Bar => return false,
                OpenParen | OpenBracket | OpenBrace => depth += 1,
                CloseParen | CloseBracket | CloseBrace if depth > 0 => depth -= 1,
                Word | Number | String | True | False | Minus | Dot => {}
                _ if depth > 0 => {}
                _ => return false,
            }
        }
        false
    }

    /// The error for [`Self::at_line_under`] an arm or a `then` branch, where no other statement can stand.
    #[cold]
    pub(super) fn line_under_body(&self) -> Diagnostic {
        misleading(self.peek().span, "this line is indented under a body that has ended").hint(SEVERAL_LINES)
    }

    /// Whether a branch only gives a value or returns. If it may act instead, the lines after its `if` could be meant
    /// to run in both cases.
    pub(super) fn is_early_exit(&self, branch: ExprId) -> bool {
        let name_of = |callee: ExprId| match self.file.exprs[callee].kind {
            ExprKind::Name(symbol) => Some(symbol),
            ExprKind::Field(_, name) => Some(name.symbol),
            _ => None,
        };
        match self.file.exprs[branch].kind {
            ExprKind::Call(callee, _) | ExprKind::Pipe(callee, _) => {
                name_of(callee).is_some_and(|name| self.names.is_capitalised(name) || &self.names[name] == "panic")
            }
            ExprKind::Block { result, .. } => result.is_some_and(|last| self.is_early_exit(last)),
            ExprKind::If { .. } | ExprKind::Match { .. } | ExprKind::Region(..) | ExprKind::Try(_) => false,
            _ => true,
        }
    }
}

fn misleading(span: Span, title: &str) -> Diagnostic {
    Diagnostic::new(Code::MisleadingLayout, span, title)
}
