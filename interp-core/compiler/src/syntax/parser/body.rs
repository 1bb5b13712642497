//! Runs of statements, with and without braces.

use alloc::vec::Vec;

use super::{
    Parsed, Parser, Reported,
    layout::{BodyExtent, BodyRole, Layout, Separator},
};
use crate::syntax::{
    Symbol,
    ast::{ExprId, ExprKind, Statement},
    token::TokenKind,
};

/// A statement, before what follows it is known.
#[derive(Clone, Copy)]
pub enum ParsedStatement {
    Let(Statement),
    Expr(ExprId),
}

/// A body so far. The bodies after its `in`s join it, so that a run of `let … in` stays flat.
struct PartialBody {
    statements: Vec<Statement>,
    result: Option<ExprId>,
    open: Vec<OpenIn>,
    /// The position of the token that sets the column: the latest statement that starts a line, or else the first.
    column_at: usize,
}

/// A `let … in` whose body has not ended.
struct OpenIn {
    outer: Layout,
    outer_column_at: usize,
    /// The position of the `let` among the statements, and in the source.
    index: usize,
    start: u32,
}

impl Parser<'_> {
    /// A body without braces, after its keyword. See [`Self::open_body`].
    pub(super) fn body(&mut self, role: BodyRole, owner_indent: u16) -> Parsed<ExprId> {
        let outer = self.open_body(role, owner_indent);
        let body = self.statements()?;
        self.layout = outer;
        Ok(body)
    }

    /// `{ … }` where a block is due. It may also hold `p with x = 1`.
    pub(super) fn block(&mut self) -> Parsed<ExprId> {
        let open = self.peek().span;
        self.expect(TokenKind::OpenBrace, "`{`")?;
        let outer = core::mem::replace(&mut self.layout, Layout::BRACES);
        while self.eat(TokenKind::Semicolon) {}
        let inner = match self.is(TokenKind::CloseBrace) {
            true => self.add(ExprKind::Block { statements: Vec::new(), result: None }, open.start)?,
            false => self.statements()?,
        };
        self.layout = outer;
        if self.peek().is_word(Symbol::WITH) {
            return self.record_fields(open, None, Some(inner));
        }
        if !self.eat(TokenKind::CloseBrace) {
            return Err(self.unclosed_block(open));
        }
        let span = self.since(open.start);
        let inner_expr = &mut self.file.exprs[inner];
        if matches!(inner_expr.kind, ExprKind::Block { .. }) {
            inner_expr.span = span;
        }
        Ok(inner)
    }

    /// The statements that the current layout takes. A lone expression needs no block around it.
    pub(super) fn statements(&mut self) -> Parsed<ExprId> {
        let first_at = self.at;
        let first = self.statement_or_skip()?;
        match first {
            ParsedStatement::Expr(only) if self.layout.extent == BodyExtent::Inline && !self.near_semicolon() => {
                Ok(only)
            }
            _ => self.statements_after(first, first_at),
        }
    }

    fn near_semicolon(&self) -> bool {
        self.is(TokenKind::Semicolon) || self.previous().kind == TokenKind::Semicolon
    }

    /// The rest of a body whose first statement began at the token `first_at`.
    #[inline(never)]
    pub(super) fn statements_after(&mut self, first: ParsedStatement, first_at: usize) -> Parsed<ExprId> {
        let mut body = PartialBody { statements: Vec::new(), result: None, open: Vec::new(), column_at: first_at };
        let start = self.tokens[first_at].span.start;
        let (mut statement, mut statement_start) = (first, start);
        while self.add_statement(&mut body, statement, statement_start)? {
            statement_start = self.start();
            statement = self.statement_or_skip()?;
        }
        match body.result {
            Some(only) if body.statements.is_empty() => Ok(only),
            result => self.add(ExprKind::Block { statements: body.statements, result }, start),
        }
    }

    /// Adds a statement to `body`, takes what separates it from the next, and tells whether there is one.
    #[inline(never)]
    fn add_statement(&mut self, body: &mut PartialBody, statement: ParsedStatement, start: u32) -> Parsed<bool> {
        let mut last = match statement {
            ParsedStatement::Expr(expr) => Some(expr),
            ParsedStatement::Let(binding) => {
                body.statements.push(binding);
                if self.eat(TokenKind::In) {
                    let outer = self.open_body(BodyRole::In, self.previous().indent);
                    let outer_column_at = core::mem::replace(&mut body.column_at, self.at);
                    body.open.push(OpenIn { outer, outer_column_at, index: body.statements.len() - 1, start });
                    return Ok(true);
                }
                // A `let` lacks the expression after it, so the body goes on.
                while self.eat(TokenKind::Semicolon) {}
                if self.is_separated() && self.at_statement() {
                    self.check_line_after_let(start);
                    self.check_statement_column(&mut body.column_at);
                    return Ok(true);
                }
                None
            }
        };
        let mut ended = None;
        let separator = loop {
            let separator = self.separator();
            let Some(open) = body.open.pop_if(|_| !separator.continues) else { break separator };
            (self.layout, body.column_at) = (open.outer, open.outer_column_at);
            ended = Some(open);
        };
        if separator.continues {
            self.check_line_after_expression();
            self.check_statement_column(&mut body.column_at);
        }
        if let (Some(open), true) = (ended, separator.continues) {
            // The names of a `let … in` are not in scope in the statements after it.
            let statements = body.statements.split_off(open.index);
            last = Some(self.add(ExprKind::Block { statements, result: last }, open.start)?);
        }
        match (last, separator) {
            (_, Separator { semicolon: false, continues: false }) => body.result = last,
            (Some(expr), Separator { semicolon, .. }) => body.statements.push(Statement::Expr { expr, semicolon }),
            (None, _) => {}
        }
        Ok(separator.continues)
    }

    /// The next statement that has no error. After an error it resumes at a line in the same column.
    fn statement_or_skip(&mut self) -> Parsed<ParsedStatement> {
        let (layout, depth) = (self.layout, self.depth);
        loop {
            let first = self.at;
            match self.statement() {
                Ok(statement) => return Ok(statement),
                Err(Reported) => (self.layout, self.depth) = (layout, depth),
            }
            self.skip_statement(first)?;
        }
    }

    pub(super) fn statement(&mut self) -> Parsed<ParsedStatement> {
        if self.is(TokenKind::Let) {
            return self.binding().map(ParsedStatement::Let);
        }
        let expr = self.expression()?;
        if self.layout.extent != BodyExtent::Inline && self.at_stray_operand() {
            return Err(self.unexpected("an operator, `;` or a line break"));
        }
        Ok(ParsedStatement::Expr(expr))
    }

    /// Whether another operand follows a whole expression on its line.
    fn at_stray_operand(&self) -> bool {
        let token = self.peek();
        let is_keyword = token.is_word(Symbol::WITH) || token.is_word(Symbol::OF) || token.is_word(Symbol::END);
        !self.is_separated() && !is_keyword && !self.layout.in_head && self.at_statement()
    }

    /// `let p: T = e`, without what follows.
    #[inline(never)]
    fn binding(&mut self) -> Parsed<Statement> {
        self.descend()?;
        let indent = self.peek().indent;
        self.advance();
        let exactly_once = self.eat(TokenKind::Bang);
        self.refuse_mutable()?;
        let pattern = self.pattern()?;
        let ty = self.annotation()?;
        self.expect(TokenKind::Equals, "`=`")?;
        let value = self.body(BodyRole::LetValue, indent)?;
        self.depth -= 1;
        Ok(Statement::Let { exactly_once, pattern, ty, value })
    }

    #[cold]
    fn skip_statement(&mut self, first: usize) -> Parsed<()> {
        let first_token = self.tokens[first];
        if self.given_up || !first_token.starts_line || self.layout.extent == BodyExtent::Inline {
            return Err(Reported);
        }
        loop {
            let token = *self.peek();
            if token.kind == TokenKind::EndOfFile || token.starts_line && token.indent < first_token.indent {
                return Err(Reported);
            }
            if token.starts_line && token.indent == first_token.indent && self.at > first {
                if self.at_declaration() {
                    return Err(Reported);
                }
                if self.at_statement() && !token.is_word(Symbol::END) && !token.is_word(Symbol::WITH) {
                    return Ok(());
                }
            }
            self.advance();
        }
    }
}
