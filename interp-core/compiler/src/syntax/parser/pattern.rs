//! Patterns.

use alloc::{boxed::Box, vec, vec::Vec};

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{Literal, Name, Path, Pattern, PatternId, PatternKind},
    token::TokenKind,
};

enum ListItem {
    One(PatternId),
    /// `..` or `..name`.
    Rest(Option<PatternId>),
}

impl Parser<'_> {
    pub(super) fn add_pattern(&mut self, kind: PatternKind, start: u32) -> PatternId {
        let span = self.since(start);
        self.file.patterns.push(Pattern { kind, span });
        PatternId::new(self.file.patterns.len() - 1)
    }

    pub(super) fn pattern(&mut self) -> Parsed<PatternId> {
        self.descend()?;
        let start = self.start();
        let mut pattern = self.single_pattern()?;
        if self.is(TokenKind::Bar) {
            let mut alternatives = vec![pattern];
            while self.eat(TokenKind::Bar) {
                alternatives.push(self.single_pattern()?);
            }
            pattern = self.add_pattern(PatternKind::Alternatives(alternatives), start);
        }
        self.depth -= 1;
        Ok(pattern)
    }

    fn single_pattern(&mut self) -> Parsed<PatternId> {
        let start = self.start();
        let kind = match self.kind() {
            TokenKind::Number
            | TokenKind::Minus
            | TokenKind::String
            | TokenKind::StringHead
            | TokenKind::True
            | TokenKind::False => PatternKind::Literal(self.literal()?),
            TokenKind::OpenParen => {
                let items = self.delimited(TokenKind::CloseParen, Self::pattern)?;
                match items[..] {
                    [] => PatternKind::Literal(Literal::Unit),
                    [only] => return Ok(only),
                    _ => PatternKind::Tuple(items),
                }
            }
            TokenKind::OpenBracket => self.list_pattern()?,
            TokenKind::OpenBrace => self.record_pattern(None)?,
            _ if self.eat_word(Symbol::UNDERSCORE) => PatternKind::Wildcard,
            _ => self.named_pattern()?,
        };
        Ok(self.add_pattern(kind, start))
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind> {
        let path = self.path("a pattern")?;
        Ok(match self.kind() {
            TokenKind::OpenParen => {
                PatternKind::Constructor(path, self.delimited(TokenKind::CloseParen, Self::pattern)?)
            }
            TokenKind::OpenBrace if self.names.is_capitalised(path.name.symbol) => {
                self.record_pattern(Some(Box::new(path)))?
            }
            _ if path.qualifiers.is_empty() => self.binding_of(path.name),
            _ => PatternKind::Constructor(path, Vec::new()),
        })
    }

    fn binding_of(&mut self, name: Name) -> PatternKind {
        self.bound_words |= Self::word_bit(name.symbol);
        PatternKind::Name(name.symbol)
    }

    /// Call it after a `..` and its name, which must be the last thing before `close`.
    fn end_after_rest(&mut self, close: TokenKind) -> Parsed<()> {
        self.eat(TokenKind::Comma);
        if self.is(close) { Ok(()) } else { Err(self.something_after_rest(close)) }
    }

    fn list_pattern(&mut self) -> Parsed<PatternKind> {
        let (mut items, mut open, mut rest) = (Vec::new(), false, None);
        for item in self.delimited(TokenKind::CloseBracket, Self::list_item)? {
            match item {
                ListItem::One(pattern) => items.push(pattern),
                ListItem::Rest(name) => (open, rest) = (true, name),
            }
        }
        Ok(PatternKind::List { items, open, rest })
    }

    fn list_item(&mut self) -> Parsed<ListItem> {
        if !self.eat(TokenKind::DotDot) {
            return self.pattern().map(ListItem::One);
        }
        let name = (!self.eat_word(Symbol::UNDERSCORE) && self.is(TokenKind::Word)).then(|| self.take_name());
        let rest = name.map(|name| {
            let binding = self.binding_of(name);
            self.add_pattern(binding, name.span.start)
        });
        self.end_after_rest(TokenKind::CloseBracket)?;
        Ok(ListItem::Rest(rest))
    }

    fn record_pattern(&mut self, name: Option<Box<Path>>) -> Parsed<PatternKind> {
        let fields = self.delimited(TokenKind::CloseBrace, |parser| match parser.eat(TokenKind::DotDot) {
            true => parser.end_after_rest(TokenKind::CloseBrace).map(|()| None),
            false => parser.field_pattern().map(Some),
        })?;
        Ok(PatternKind::Record { name, fields: fields.into_iter().flatten().collect() })
    }

    fn field_pattern(&mut self) -> Parsed<(Name, PatternId)> {
        if matches!(self.ahead(1).kind, TokenKind::Equals | TokenKind::Colon) {
            let name = self.any_word("the name of a field")?;
            self.advance();
            return Ok((name, self.pattern()?));
        }
        let name = self.name("the name of a field")?;
        let binding = self.binding_of(name);
        Ok((name, self.add_pattern(binding, name.span.start)))
    }
}
