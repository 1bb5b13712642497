//! Types.

use alloc::{boxed::Box, vec::Vec};

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{Path, Type, TypeId, TypeKind},
    token::TokenKind,
};

impl Parser<'_> {
    fn add_type(&mut self, kind: TypeKind, start: u32) -> Parsed<TypeId> {
        let height = |ty: &TypeId| self.type_heights[ty.index()];
        let tallest = match &kind {
            TypeKind::Unit | TypeKind::RegionString(_) => None,
            TypeKind::Named(_, parts) | TypeKind::Tuple(parts) => parts.iter().map(height).max(),
            TypeKind::Function(params, result) => params.iter().chain([result]).map(height).max(),
            TypeKind::Sum(left, right) => Some(height(left).max(height(right))),
            TypeKind::List(part) | TypeKind::Linear(part) | TypeKind::Borrow { target: part, .. } => Some(height(part)),
        };
        let (tallest, span) = (tallest.unwrap_or(0), self.since(start));
        if self.depth + tallest > self.max_nesting {
            return Err(self.too_deep(span));
        }
        self.type_heights.push(tallest + 1);
        self.file.types.push(Type { kind, span });
        Ok(TypeId::new(self.file.types.len() - 1))
    }

    /// `: T`, if it is there.
    pub(super) fn annotation(&mut self) -> Parsed<Option<TypeId>> {
        if self.eat(TokenKind::Colon) { self.ty().map(Some) } else { Ok(None) }
    }

    /// `-> T` or `: T`, if it is there.
    pub(super) fn result_type(&mut self) -> Parsed<Option<TypeId>> {
        if self.eat(TokenKind::Arrow) { self.ty().map(Some) } else { self.annotation() }
    }

    /// The one name after `as`.
    pub(super) fn type_name(&mut self) -> Parsed<TypeId> {
        let name = self.name("a number type")?;
        self.add_type(TypeKind::Named(Path { qualifiers: Box::default(), name }, Vec::new()), name.span.start)
    }

    /// The `T` of `[T]`.
    pub(super) fn bracketed_type(&mut self) -> Parsed<TypeId> {
        self.advance();
        let inner = self.ty()?;
        self.expect(TokenKind::CloseBracket, "`]`")?;
        Ok(inner)
    }

    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        let start = self.start();
        let mut params = Vec::new();
        let mut last = self.sum_type()?;
        while self.eat(TokenKind::Arrow) {
            params.push(last);
            last = self.sum_type()?;
        }
        if params.is_empty() { Ok(last) } else { self.add_type(TypeKind::Function(params, last), start) }
    }

    fn sum_type(&mut self) -> Parsed<TypeId> {
        let start = self.start();
        let mut sum = self.single_type()?;
        while self.eat(TokenKind::Plus) {
            let right = self.single_type()?;
            sum = self.add_type(TypeKind::Sum(sum, right), start)?;
        }
        Ok(sum)
    }

    fn single_type(&mut self) -> Parsed<TypeId> {
        self.descend()?;
        let start = self.start();
        let mut ty = self.unmarked_type()?;
        if !self.peek().starts_line && self.eat_before_equals(TokenKind::Bang, TokenKind::NotEqual) {
            ty = self.add_type(TypeKind::Linear(ty), start)?;
        }
        self.depth -= 1;
        Ok(ty)
    }

    /// A type without its `!`.
    fn unmarked_type(&mut self) -> Parsed<TypeId> {
        let start = self.start();
        let kind = match self.kind() {
            TokenKind::OpenParen => {
                let items = self.delimited(TokenKind::CloseParen, Self::ty)?;
                match items[..] {
                    [] => TypeKind::Unit,
                    [only] => return Ok(only),
                    _ => TypeKind::Tuple(items),
                }
            }
            TokenKind::OpenBracket => TypeKind::List(self.bracketed_type()?),
            TokenKind::Fn => self.function_type()?,
            _ if self.eat(TokenKind::Ampersand) => {
                TypeKind::Borrow { mutable: self.eat_word(Symbol::MUT), target: self.single_type()? }
            }
            _ => self.named_type()?,
        };
        self.add_type(kind, start)
    }

    /// `fn(A, B) -> C`. Without the arrow it gives `()`.
    fn function_type(&mut self) -> Parsed<TypeKind> {
        let start = self.advance().start;
        if !self.is(TokenKind::OpenParen) {
            return Err(self.unexpected("`(`"));
        }
        let mut params = self.delimited(TokenKind::CloseParen, Self::ty)?;
        if params.is_empty() {
            params.push(self.add_type(TypeKind::Unit, start)?);
        }
        let result = if self.eat(TokenKind::Arrow) { self.ty()? } else { self.add_type(TypeKind::Unit, start)? };
        Ok(TypeKind::Function(params, result))
    }

    fn named_type(&mut self) -> Parsed<TypeKind> {
        let path = self.path("a type")?;
        let arguments = match self.kind() {
            _ if self.after_line_break() => Vec::new(),
            TokenKind::OpenParen => self.delimited(TokenKind::CloseParen, Self::ty)?,
            TokenKind::Less => self.delimited(TokenKind::Greater, Self::ty)?,
            TokenKind::At if path.name.symbol == Symbol::STRING => {
                self.advance();
                return Ok(TypeKind::RegionString(self.name("the name of a region")?));
            }
            _ => Vec::new(),
        };
        Ok(TypeKind::Named(path, arguments))
    }
}
