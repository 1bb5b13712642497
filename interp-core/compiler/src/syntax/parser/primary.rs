//! Expressions that operators work on: literals, names, brackets and records.

use alloc::{boxed::Box, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    Parsed, Parser,
    layout::{BodyExtent, BodyRole, Layout},
};
use crate::syntax::{
    Symbol,
    ast::{ExprId, ExprKind, Literal, Name, Path},
    literal,
    token::TokenKind,
};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parsed<ExprId> {
        match self.kind() {
            TokenKind::Word => self.word(),
            TokenKind::Number | TokenKind::Minus | TokenKind::String | TokenKind::True | TokenKind::False => {
                self.constant()
            }
            TokenKind::StringHead => self.interpolation(),
            TokenKind::OpenParen => self.parenthesised(),
            TokenKind::OpenBracket => self.list(),
            TokenKind::OpenBrace if self.at_record(0) => self.record(None),
            TokenKind::OpenBrace => self.block(),
            TokenKind::If => self.conditional(),
            TokenKind::Match | TokenKind::Case => self.matching(),
            TokenKind::Fn => self.lambda(),
            TokenKind::Region => self.region(),
            TokenKind::Return => self.early_return(),
            TokenKind::Let => self.let_as_operand(),
            _ => Err(self.unexpected("an expression")),
        }
    }

    /// A number, a string, `true` or `false`.
    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        let start = self.start();
        let negative = self.eat(TokenKind::Minus);
        let token = *self.peek();
        let span = Span::new(start, token.span.end);
        let read = match token.kind {
            TokenKind::Number => literal::number(self.text(token.span), negative, span),
            _ if negative => return Err(self.unexpected("a number")),
            TokenKind::String | TokenKind::StringHead => return self.string("a string").map(Literal::String),
            kind => Ok(Literal::Bool(kind == TokenKind::True)),
        };
        self.advance();
        Ok(read.unwrap_or_else(|error| {
            self.diagnostics.push(error);
            Literal::Unit
        }))
    }

    #[inline(never)]
    fn constant(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let literal = self.literal()?;
        self.add(ExprKind::Literal(literal), start)
    }

    #[inline(never)]
    fn word(&mut self) -> Parsed<ExprId> {
        let (symbol, start) = (self.peek().symbol, self.start());
        match symbol {
            Symbol::INL | Symbol::INR if self.ahead(1).kind == TokenKind::OpenBracket && !self.is_bound(symbol) => {
                return self.injection();
            }
            Symbol::STRING if self.ahead(2).is_word(Symbol::NEW) && self.ahead(3).kind == TokenKind::At => {
                return self.region_string();
            }
            Symbol::FFI => return Err(self.raw_foreign_call()),
            Symbol::FOR | Symbol::WHILE | Symbol::LOOP | Symbol::PERFORM | Symbol::HANDLE if !self.is_bound(symbol) => {
                self.foreign_word = Some(self.at);
            }
            _ if self.at_named_record() => {
                let name = self.path("a type")?;
                return self.record(Some(Box::new(name)));
            }
            _ => {}
        }
        self.advance();
        self.add(ExprKind::Name(symbol), start)
    }

    /// `inl[B](e)` or `inr[A](e)`.
    #[inline(never)]
    fn injection(&mut self) -> Parsed<ExprId> {
        let side = self.take_name();
        let other = self.bracketed_type()?;
        let value = self.sole_argument()?;
        self.add(ExprKind::Inject { right: side.symbol == Symbol::INR, other, value }, side.span.start)
    }

    /// `String.new@r(e)`.
    #[inline(never)]
    fn region_string(&mut self) -> Parsed<ExprId> {
        let start = self.advance().start;
        self.expect(TokenKind::Dot, "`.`")?;
        self.at += 2;
        let region = self.name("the name of a region")?;
        let text = self.sole_argument()?;
        self.add(ExprKind::InRegion(region, text), start)
    }

    fn sole_argument(&mut self) -> Parsed<ExprId> {
        if self.is(TokenKind::OpenParen) { self.enclosed(TokenKind::CloseParen) } else { Err(self.unexpected("`(`")) }
    }

    /// One expression between the current token and `close`.
    pub(super) fn enclosed(&mut self, close: TokenKind) -> Parsed<ExprId> {
        self.advance();
        let outer = core::mem::replace(&mut self.layout, Layout::BRACKETS);
        let inner = self.statements()?;
        self.layout = outer;
        self.expect(close, if close == TokenKind::CloseParen { "`)`" } else { "`]`" })?;
        Ok(inner)
    }

    #[inline(never)]
    fn parenthesised(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let items = self.delimited(TokenKind::CloseParen, Self::statements)?;
        match items[..] {
            [] => self.add(ExprKind::Literal(Literal::Unit), start),
            [only] => Ok(only),
            _ => self.add(ExprKind::Tuple(items), start),
        }
    }

    #[inline(never)]
    fn list(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let items = self.delimited(TokenKind::CloseBracket, Self::expression)?;
        self.add(ExprKind::List(items), start)
    }

    fn let_as_operand(&mut self) -> Parsed<ExprId> {
        let outer = self.layout;
        self.layout.extent = BodyExtent::Inline;
        let body = self.statements()?;
        self.layout = outer;
        Ok(body)
    }

    #[inline(never)]
    fn region(&mut self) -> Parsed<ExprId> {
        let indent = self.peek().indent;
        let start = self.advance().start;
        let name = self.name("the name of the region")?;
        let body = match self.kind() {
            TokenKind::OpenBrace => self.block()?,
            _ if self.eat(TokenKind::Colon) => self.body(BodyRole::Region, indent)?,
            _ => return Err(self.unexpected("`{` or `:`")),
        };
        self.add(ExprKind::Region(name, body), start)
    }

    #[inline(never)]
    fn early_return(&mut self) -> Parsed<ExprId> {
        let start = self.advance().start;
        let value = match self.at_statement() && !self.after_line_break() {
            true => self.expression()?,
            false => self.add(ExprKind::Literal(Literal::Unit), start)?,
        };
        self.add(ExprKind::Return(value), start)
    }

    /// Whether the `{` that is `ahead` of the current token starts the fields of a record, not a block.
    pub(super) fn at_record(&self, ahead: usize) -> bool {
        self.ahead(ahead + 1).kind.is_any_word()
            && matches!(self.ahead(ahead + 2).kind, TokenKind::Colon | TokenKind::Equals | TokenKind::Comma)
    }

    /// Whether `Point { x: …`, `lib.Point { x }` or `lib.Event.Refund { x, …` starts here.
    fn at_named_record(&self) -> bool {
        let last = 2 * [1, 3].into_iter().take_while(|&at| self.ahead(at).kind == TokenKind::Dot).count();
        let (name, brace) = (self.ahead(last), self.ahead(last + 1));
        if brace.kind != TokenKind::OpenBrace
            || brace.starts_line
            || name.kind != TokenKind::Word
            || !self.names.is_capitalised(name.symbol)
        {
            return false;
        }
        match self.ahead(last + 3).kind {
            TokenKind::Equals if self.layout.in_head => false,
            // In `if READY { x }` the braces are the branch, unless the branch or the arms are still to come.
            TokenKind::CloseBrace if self.ahead(last + 2).kind == TokenKind::Word => {
                let next = self.ahead(last + 4);
                let ends_head = matches!(next.kind, TokenKind::Then | TokenKind::FatArrow)
                    || !next.starts_line && (next.kind == TokenKind::OpenBrace || next.is_word(Symbol::OF));
                !self.layout.in_head || ends_head
            }
            _ => self.at_record(last + 1),
        }
    }

    fn record(&mut self, name: Option<Box<Path>>) -> Parsed<ExprId> {
        let open = self.peek().span;
        self.record_fields(open, name, None)
    }

    /// The fields after the current `{` or `with`, and the closing brace.
    #[inline(never)]
    pub(super) fn record_fields(
        &mut self,
        open: Span,
        name: Option<Box<Path>>,
        base: Option<ExprId>,
    ) -> Parsed<ExprId> {
        self.advance();
        let outer = core::mem::replace(&mut self.layout, Layout::BRACKETS);
        let first = self.at;
        let mut fields = Vec::new();
        loop {
            fields.push(self.field()?);
            // `{ x = x + 1; … }` was meant as a block.
            let goes_on_as_block = self.is(TokenKind::Semicolon) || self.at_line_that_is_no_field();
            if goes_on_as_block
                && fields.len() == 1
                && base.is_none()
                && self.tokens[first + 1].kind == TokenKind::Equals
            {
                self.at = first + 1;
                return Err(self.assignment(self.tokens[first].span.start));
            }
            if !self.after_item(open, TokenKind::CloseBrace)? {
                break;
            }
        }
        self.layout = outer;
        let start = name.as_ref().map_or(open, |name| name.span()).start;
        self.add(ExprKind::Record { name, base, fields }, start)
    }

    fn at_line_that_is_no_field(&self) -> bool {
        let is_field = self.kind().is_any_word() && matches!(self.ahead(1).kind, TokenKind::Equals | TokenKind::Colon);
        self.peek().starts_line && !is_field && self.at_statement()
    }

    /// `x = e`, `x: e`, or `x` for `x = x`.
    fn field(&mut self) -> Parsed<(Name, ExprId)> {
        let is_plain_word = self.is(TokenKind::Word);
        let name = self.any_word("the name of a field")?;
        let value = match self.kind() {
            TokenKind::Equals | TokenKind::Colon => {
                self.advance();
                self.expression()?
            }
            TokenKind::Comma | TokenKind::CloseBrace if is_plain_word => {
                self.add_at(ExprKind::Name(name.symbol), name.span)?
            }
            _ => return Err(self.unexpected("`=` and the value of the field")),
        };
        Ok((name, value))
    }
}
