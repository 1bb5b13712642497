//! `if`, `match`, `case` and closures.

use alloc::vec::Vec;

use ephapax_runtime::source::Span;

use super::{
    Parsed, Parser,
    body::ParsedStatement,
    layout::{BodyRole, Layout},
};
use crate::syntax::{
    Symbol,
    ast::{Arm, ExprId, ExprKind, Parameter},
    token::TokenKind,
};

/// An `else` whose body began with `if` on a line of its own. That `if` joins the chain, unless more follows it.
struct OpenElse {
    outer: Layout,
    /// The position of the `if` among the arms, and among the tokens.
    index: usize,
    at: usize,
}

impl Parser<'_> {
    /// A condition, a guard or the subject of a `match`. A line cannot end there.
    fn head(&mut self) -> Parsed<ExprId> {
        let outer = core::mem::replace(&mut self.layout, Layout::HEAD);
        let head = self.expression()?;
        self.layout = outer;
        Ok(head)
    }

    #[inline(never)]
    pub(super) fn conditional(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let mut arms = Vec::new();
        let mut open = Vec::new();
        let otherwise = loop {
            let indent = self.peek().indent;
            let keyword = self.advance();
            if self.is(TokenKind::Let) {
                self.refuse_if_let()?;
            }
            let condition = self.head()?;
            let has_then = self.eat(TokenKind::Then);
            let has_braces = self.is(TokenKind::OpenBrace);
            let branch = match (has_then, has_braces) {
                (true, _) => self.body(BodyRole::Then, indent)?,
                (false, true) => self.block()?,
                (false, false) => return Err(self.unexpected("`then` or `{`")),
            };
            arms.push((condition, branch));
            let is_outer_else = self.peek().starts_line && self.peek().indent < self.layout.else_margin;
            if has_braces && (is_outer_else || !self.is(TokenKind::Else)) {
                break None;
            }
            if !self.eat(TokenKind::Else) {
                return Err(self.missing_else(keyword, indent));
            }
            let role = BodyRole::Else { after_early_exit: self.is_early_exit(branch) };
            match self.kind() {
                TokenKind::If if self.peek().starts_line => {
                    open.push(OpenElse { index: arms.len(), at: self.at, outer: self.open_body(role, indent) });
                }
                TokenKind::If => {}
                TokenKind::OpenBrace if !has_then => break Some(self.block()?),
                _ => break Some(self.body(role, indent)?),
            }
        };
        self.close_conditional(arms, otherwise, open, start)
    }

    #[inline(never)]
    fn close_conditional(
        &mut self,
        mut arms: Vec<(ExprId, ExprId)>,
        mut otherwise: Option<ExprId>,
        mut open: Vec<OpenElse>,
        start: u32,
    ) -> Parsed<ExprId> {
        while let Some(OpenElse { outer, index, at }) = open.pop() {
            if self.binary_operator().is_some() || self.at_pipe() || self.separator().continues {
                let start = self.tokens[at].span.start;
                let inner = self.add(ExprKind::If { arms: arms.split_off(index), otherwise }, start)?;
                self.descend()?;
                let first = self.operators_after(inner, start)?;
                otherwise = Some(self.statements_after(ParsedStatement::Expr(first), at)?);
                self.depth -= 1;
            }
            self.layout = outer;
        }
        self.add(ExprKind::If { arms, otherwise }, start)
    }

    /// `match` or `case`, with arms in braces or between `of` and `end`.
    #[inline(never)]
    pub(super) fn matching(&mut self) -> Parsed<ExprId> {
        let indent = self.peek().indent;
        let keyword = self.advance();
        let subject = self.head()?;
        let outer = self.layout;
        let arms = if self.is(TokenKind::OpenBrace) {
            self.layout = Layout::BRACES;
            self.arms_in_braces()?
        } else if self.eat_word(Symbol::OF) {
            self.layout = Layout { open_match: Some(indent), lines_matter: outer.lines_matter, ..Layout::BRACES };
            self.arms_until_end(keyword)?
        } else {
            return Err(self.unexpected("`of` or `{`"));
        };
        self.layout = outer;
        self.add(ExprKind::Match { subject, arms }, keyword.start)
    }

    fn arms_in_braces(&mut self) -> Parsed<Vec<Arm>> {
        let open = self.advance();
        let mut arms = Vec::new();
        while !self.eat(TokenKind::CloseBrace) {
            arms.push(self.arm(BodyRole::BracedArm)?);
            let separated = self.eat(TokenKind::Comma) || self.eat(TokenKind::Semicolon) || self.is_separated();
            if self.is(TokenKind::EndOfFile) || self.at_declaration() || !separated && !self.is(TokenKind::CloseBrace) {
                return Err(self.unclosed(open, TokenKind::CloseBrace));
            }
        }
        Ok(arms)
    }

    fn arms_until_end(&mut self, keyword: Span) -> Parsed<Vec<Arm>> {
        let mut arms = Vec::new();
        loop {
            arms.push(self.arm(BodyRole::Arm)?);
            self.eat(TokenKind::Comma);
            if self.eat_word(Symbol::END) {
                return Ok(arms);
            }
            if !self.is(TokenKind::Bar) && !self.at_case_arm() {
                return Err(self.missing_end(keyword));
            }
        }
    }

    fn arm(&mut self, role: BodyRole) -> Parsed<Arm> {
        let indent = self.peek().indent;
        self.eat(TokenKind::Bar);
        let pattern = self.pattern()?;
        let guard = if self.eat(TokenKind::If) { Some(self.head()?) } else { None };
        if !self.eat(TokenKind::Arrow) {
            self.expect(TokenKind::FatArrow, "`=>`")?;
        }
        let body = self.body(role, indent)?;
        if self.at_line_under(indent) {
            return Err(self.stop(self.line_under_body()));
        }
        Ok(Arm { pattern, guard, body })
    }

    #[inline(never)]
    pub(super) fn lambda(&mut self) -> Parsed<ExprId> {
        let indent = self.peek().indent;
        let start = self.advance().start;
        if !self.is(TokenKind::OpenParen) {
            return Err(self.named_lambda());
        }
        let params = self.delimited(TokenKind::CloseParen, Self::parameter)?;
        let has_result = self.is(TokenKind::Colon) || self.is(TokenKind::Arrow) && self.arrow_gives_type();
        let result = if has_result { self.result_type()? } else { None };
        let body = match self.kind() {
            TokenKind::OpenBrace => self.block()?,
            TokenKind::Arrow | TokenKind::FatArrow | TokenKind::Equals => {
                self.advance();
                self.body(BodyRole::Closure, indent)?
            }
            _ => return Err(self.unexpected("`=>`, `->` or `{`")),
        };
        self.add(ExprKind::Lambda { params, result, body }, start)
    }

    pub(super) fn parameter(&mut self) -> Parsed<Parameter> {
        self.refuse_mutable()?;
        Ok(Parameter { pattern: self.pattern()?, ty: self.annotation()? })
    }

    /// Tells `fn(x) -> U { e }` from `fn(x) -> e`: whether what could be a type, and then a block, follow the arrow.
    fn arrow_gives_type(&self) -> bool {
        use TokenKind::*;
        /// Bounds the time spent on a long body that only looks like a type.
        const LONGEST_TYPE: usize = 400;
        let mut depth = 0;
        let mut in_function_type = false;
        for count in 1..LONGEST_TYPE {
            let (before, token) = (self.ahead(count - 1), self.ahead(count));
            match token.kind {
                OpenBrace => {
                    let after_type = matches!(before.kind, Word | CloseParen | CloseBracket | Greater | Bang);
                    let could_be_statement = token.starts_line && !self.is_base_type(before.span);
                    return depth == 0
                        && after_type
                        && !in_function_type
                        && !could_be_statement
                        && !self.at_record(count);
                }
                _ if depth == 0 && token.starts_line && count > 1 => return false,
                // `fn(y)` starts another closure, and `fn(I32)` a type.
                Fn if self.is_variable(count + 2) => return false,
                Fn | Arrow if depth == 0 => in_function_type = token.kind == Fn,
                OpenParen | OpenBracket | Less => depth += 1,
                CloseParen | CloseBracket | Greater if depth > 0 => depth -= 1,
                Comma if depth > 0 => {}
                Word | Dot | Fn | Arrow | Ampersand | Bang | At | Plus => {}
                _ => return false,
            }
        }
        false
    }

    fn is_variable(&self, ahead: usize) -> bool {
        let token = self.ahead(ahead);
        let is_module = self.ahead(ahead + 1).kind == TokenKind::Dot;
        token.kind == TokenKind::Word
            && !self.names.is_capitalised(token.symbol)
            && !self.is_base_type(token.span)
            && !is_module
    }

    fn is_base_type(&self, word: Span) -> bool {
        ["i32", "i64", "f32", "f64", "bool"].iter().any(|base| self.text(word).eq_ignore_ascii_case(base))
    }
}
