//! Patterns.

use alloc::{boxed::Box, vec, vec::Vec};

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{Literal, Name, Path, Pattern, PatternId, PatternKind},
    token::Kind,
};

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
        if self.is(Kind::Bar) {
            let mut alternatives = vec![pattern];
            while self.eat(Kind::Bar) {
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
            Kind::Number | Kind::Minus | Kind::String | Kind::True | Kind::False => {
                PatternKind::Literal(self.literal()?)
            }
            Kind::OpenParen => {
                let items = self.delimited(Kind::CloseParen, Self::pattern)?;
                match items[..] {
                    [] => PatternKind::Literal(Literal::Unit),
                    [only] => return Ok(only),
                    _ => PatternKind::Tuple(items),
                }
            }
            Kind::OpenBracket => self.list_pattern()?,
            Kind::OpenBrace => self.record_pattern(None)?,
            _ if self.eat_word(Symbol::UNDERSCORE) => PatternKind::Wildcard,
            _ => self.named_pattern()?,
        };
        Ok(self.add_pattern(kind, start))
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind> {
        let path = self.path("a pattern")?;
        Ok(match self.kind() {
            Kind::OpenParen => PatternKind::Constructor(path, self.delimited(Kind::CloseParen, Self::pattern)?),
            Kind::OpenBrace if self.names.is_capitalised(path.name.symbol) => {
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

    /// Takes a `..`, which must be the last thing before `close`.
    fn eat_rest(&mut self, close: Kind) -> Parsed<bool> {
        if !self.eat(Kind::DotDot) {
            return Ok(false);
        }
        self.eat(Kind::Comma);
        if self.is(close) { Ok(true) } else { Err(self.something_after_rest(close)) }
    }

    fn list_pattern(&mut self) -> Parsed<PatternKind> {
        let items = self.delimited(Kind::CloseBracket, |parser| match parser.eat_rest(Kind::CloseBracket)? {
            true => Ok(None),
            false => parser.pattern().map(Some),
        })?;
        Ok(PatternKind::List { open: items.last() == Some(&None), items: items.into_iter().flatten().collect() })
    }

    fn record_pattern(&mut self, name: Option<Box<Path>>) -> Parsed<PatternKind> {
        let fields = self.delimited(Kind::CloseBrace, |parser| match parser.eat_rest(Kind::CloseBrace)? {
            true => Ok(None),
            false => parser.field_pattern().map(Some),
        })?;
        Ok(PatternKind::Record { name, fields: fields.into_iter().flatten().collect() })
    }

    fn field_pattern(&mut self) -> Parsed<(Name, PatternId)> {
        if matches!(self.ahead(1).kind, Kind::Equals | Kind::Colon) {
            let name = self.any_word("the name of a field")?;
            self.advance();
            return Ok((name, self.pattern()?));
        }
        let name = self.name("the name of a field")?;
        let binding = self.binding_of(name);
        Ok((name, self.add_pattern(binding, name.span.start)))
    }
}
