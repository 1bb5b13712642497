//! `type` and `data` declarations.

use alloc::{vec, vec::Vec};

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{Field, Linearity, Name, TypeDeclaration, TypeDefinition, TypeKind, Variant, VariantFields},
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
        if self.is(TokenKind::OpenBrace) {
            return self.named_fields().map(TypeDefinition::Record);
        }
        // `type Point = Point { … }` is a record, unless other constructors follow.
        if self.peek().is_word(name.symbol) && self.ahead(1).kind == TokenKind::OpenBrace {
            let (name, fields) = (self.take_name(), self.named_fields()?);
            if !self.is(TokenKind::Bar) {
                return Ok(TypeDefinition::Record(fields));
            }
            return self.variants(Variant { attributes: Vec::new(), name, fields: VariantFields::Named(fields) });
        }
        let has_named_fields = !self.ahead(1).starts_line
            && matches!(
                (self.ahead(1).kind, self.ahead(3).kind),
                (TokenKind::OpenBrace, _) | (TokenKind::OpenParen, TokenKind::Colon)
            );
        if self.eat(TokenKind::Bar) || is_data || self.is(TokenKind::At) || has_named_fields {
            let first = self.variant()?;
            return self.variants(first);
        }
        let starts_with_word = self.is(TokenKind::Word);
        let ty = self.ty()?;
        let (constructor, fields) = match &self.file.types[ty].kind {
            TypeKind::Named(path, fields)
                if starts_with_word
                    && path.qualifiers.is_empty()
                    && (fields.is_empty() || self.previous().kind == TokenKind::CloseParen) =>
            {
                (path.name, fields.clone())
            }
            _ => return Ok(TypeDefinition::Alias(ty)),
        };
        let is_bare = fields.is_empty();
        let first = Variant { attributes: Vec::new(), name: constructor, fields: VariantFields::Positional(fields) };
        if self.is(TokenKind::Bar) || constructor.symbol == name.symbol {
            self.variants(first)
        } else if is_bare {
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
        Ok(TypeDefinition::Sum(variants))
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let attributes = self.attributes()?;
        let name = self.name("a constructor")?;
        let fields = match self.kind() {
            _ if self.peek().starts_line => VariantFields::Positional(Vec::new()),
            TokenKind::OpenParen if self.ahead(2).kind == TokenKind::Colon => {
                return Err(self.named_fields_in_parentheses(name));
            }
            TokenKind::OpenParen => VariantFields::Positional(self.delimited(TokenKind::CloseParen, Self::ty)?),
            TokenKind::OpenBrace if !self.names.is_capitalised(name.symbol) => {
                return Err(self.lower_case_constructor(name));
            }
            TokenKind::OpenBrace => VariantFields::Named(self.named_fields()?),
            _ => VariantFields::Positional(Vec::new()),
        };
        Ok(Variant { attributes, name, fields })
    }

    fn named_fields(&mut self) -> Parsed<Vec<Field>> {
        if self.ahead(1).kind == TokenKind::CloseBrace {
            self.advance();
            return Err(self.unexpected("at least one field"));
        }
        self.delimited(TokenKind::CloseBrace, Self::named_field)
    }

    fn named_field(&mut self) -> Parsed<Field> {
        let attributes = self.attributes()?;
        let name = self.any_word("the name of a field")?;
        self.expect(TokenKind::Colon, "`:` and the type of the field")?;
        Ok(Field { attributes, name, ty: self.ty()? })
    }
}
