//! `type` and `data` declarations.

use alloc::{vec, vec::Vec};

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{Linearity, Name, TypeDeclaration, TypeDefinition, TypeId, TypeKind, Variant},
    token::TokenKind,
};

impl Parser<'_> {
    /// An `opaque` type has no right side.
    pub(super) fn type_declaration(&mut self, opaque: bool) -> Parsed<(Name, TypeDeclaration)> {
        let mut linearity = match () {
            () if self.eat_word(Symbol::LINEAR) => Linearity::Linear,
            () if self.eat_word(Symbol::AFFINE) => Linearity::Affine,
            () => Linearity::Unrestricted,
        };
        let is_data = self.is(TokenKind::Data);
        self.advance();
        let name = self.name("the name of the type")?;
        let marked = self.eat_before_equals(TokenKind::Bang, TokenKind::NotEqual);
        let type_params = match self.kind() {
            TokenKind::OpenParen => self.delimited(TokenKind::CloseParen, Self::type_param)?,
            _ => self.type_params()?,
        };
        if marked || self.eat_before_equals(TokenKind::Bang, TokenKind::NotEqual) {
            linearity = Linearity::Linear;
        }
        let definition = match opaque {
            true => TypeDefinition::Opaque,
            false => self.type_definition(name, is_data)?,
        };
        Ok((name, TypeDeclaration { linearity, type_params, definition }))
    }

    /// `<A, B>`, if it is there.
    pub(super) fn type_params(&mut self) -> Parsed<Vec<Name>> {
        if self.is(TokenKind::Less) { self.delimited(TokenKind::Greater, Self::type_param) } else { Ok(Vec::new()) }
    }

    fn type_param(&mut self) -> Parsed<Name> {
        let name = self.name("a type parameter")?;
        if self.is(TokenKind::Colon) { Err(self.bound_on_type_param()) } else { Ok(name) }
    }

    fn type_definition(&mut self, name: Name, is_data: bool) -> Parsed<TypeDefinition> {
        self.expect(TokenKind::Equals, "`=`")?;
        if self.peek().is_word(name.symbol) && self.ahead(1).kind == TokenKind::OpenBrace {
            self.advance();
        }
        if self.is(TokenKind::OpenBrace) {
            return self.record_type();
        }
        if self.eat(TokenKind::Bar) || is_data {
            let first = self.variant()?;
            return self.variants(first);
        }
        let starts_with_word = self.is(TokenKind::Word);
        let ty = self.ty()?;
        let first = match &self.file.types[ty].kind {
            TypeKind::Named(path, fields)
                if starts_with_word
                    && path.qualifiers.is_empty()
                    && (fields.is_empty() || self.previous().kind == TokenKind::CloseParen) =>
            {
                Variant { name: path.name, fields: fields.clone() }
            }
            _ => return Ok(TypeDefinition::Alias(ty)),
        };
        if self.is(TokenKind::Bar) || self.is(TokenKind::OpenBrace) || first.name.symbol == name.symbol {
            self.variants(first)
        } else if first.fields.is_empty() {
            Ok(TypeDefinition::Alias(ty))
        } else {
            Ok(TypeDefinition::ConstructorOrAlias(first, ty))
        }
    }

    fn variants(&mut self, first: Variant) -> Parsed<TypeDefinition> {
        let mut variants = vec![first];
        while self.eat(TokenKind::Bar) {
            variants.push(self.variant()?);
        }
        if self.is(TokenKind::OpenBrace) && !self.peek().starts_line {
            return Err(self.constructor_with_named_fields());
        }
        Ok(TypeDefinition::Sum(variants))
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let name = self.name("a constructor")?;
        let has_fields = self.is(TokenKind::OpenParen) && !self.peek().starts_line;
        Ok(Variant {
            name,
            fields: if has_fields { self.delimited(TokenKind::CloseParen, Self::ty)? } else { Vec::new() },
        })
    }

    fn record_type(&mut self) -> Parsed<TypeDefinition> {
        if self.ahead(1).kind == TokenKind::CloseBrace {
            self.advance();
            return Err(self.unexpected("at least one field"));
        }
        self.delimited(TokenKind::CloseBrace, Self::field_type).map(TypeDefinition::Record)
    }

    fn field_type(&mut self) -> Parsed<(Name, TypeId)> {
        let name = self.any_word("the name of a field")?;
        self.expect(TokenKind::Colon, "`:` and the type of the field")?;
        Ok((name, self.ty()?))
    }
}
