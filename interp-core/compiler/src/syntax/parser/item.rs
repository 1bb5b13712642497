//! Files, the inputs of a session, and their declarations.

use alloc::{string::String, vec::Vec};

use super::{
    Parsed, Parser,
    body::ParsedStatement,
    layout::{BodyExtent, BodyRole, Layout},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    syntax::{
        Symbol,
        ast::{Attribute, AttributeArgument, Function, Import, Item, ItemKind, ModulePath, Name, Statement},
        token::TokenKind,
    },
};

impl Parser<'_> {
    pub fn module(&mut self) {
        self.top_level(Self::at_constant_after_open_body, |parser| {
            parser.bound_words = 0;
            parser.declaration()
        });
    }

    /// Whether a constant starts here that could pass for a `let` of the function before it.
    fn at_constant_after_open_body(&self) -> bool {
        let last = self.file.items.last().map(|item| &item.kind);
        self.is(TokenKind::Let)
            && self.previous().kind != TokenKind::CloseBrace
            && matches!(last, Some(ItemKind::Function(Function { body: Some(_), .. })))
    }

    pub fn input(&mut self) {
        self.top_level(Self::at_statement, |parser| {
            if let Some(expr) = parser.file.result.take() {
                parser.file.statements.push(Statement::Expr { expr, semicolon: false });
            }
            if parser.at_declaration() { parser.declaration() } else { parser.input_statement() }
        });
    }

    /// Parses `part`s until the end. After an error it resumes at a line that starts a declaration. The column
    /// of a part matters only if it `is_statement`.
    fn top_level(&mut self, is_statement: fn(&Self) -> bool, part: fn(&mut Self) -> Parsed<()>) {
        let mut column_at = 0;
        loop {
            while self.eat(TokenKind::Semicolon) {}
            if self.is(TokenKind::EndOfFile) || self.given_up {
                return;
            }
            let (first, indent) = (self.at, self.peek().indent);
            (self.layout, self.depth) = (Layout::BRACES, 0);
            if is_statement(self) {
                self.check_statement_column(&mut column_at);
            } else if self.peek().starts_line {
                column_at = first;
            }
            if self.at_declaration() {
                self.foreign_word = None;
            }
            if part(self).and_then(|()| self.end_of_part()).is_ok() {
                continue;
            }
            self.at = self.at.max(first + 1);
            while !self.is(TokenKind::EndOfFile) {
                let leads = self.peek().starts_line && self.peek().indent <= indent;
                if leads && (self.at_declaration() || self.is(TokenKind::Let)) {
                    break;
                }
                self.advance();
            }
        }
    }

    fn end_of_part(&mut self) -> Parsed<()> {
        let ends = matches!(self.kind(), TokenKind::Semicolon | TokenKind::EndOfFile | TokenKind::Let);
        if ends || self.is_separated() || self.at_declaration() { Ok(()) } else { Err(self.unexpected("a line break")) }
    }

    fn input_statement(&mut self) -> Parsed<()> {
        let first_at = self.at;
        let expr = match self.statement()? {
            ParsedStatement::Expr(expr) => expr,
            // The name of a `let … in` is not a binding of the session.
            first if self.is(TokenKind::In) => {
                self.layout = Layout { extent: BodyExtent::Inline, semicolon_ends: false, ..Layout::BRACES };
                self.statements_after(first, first_at)?
            }
            ParsedStatement::Let(binding) => {
                self.file.statements.push(binding);
                return Ok(());
            }
        };
        match self.eat(TokenKind::Semicolon) {
            true => self.file.statements.push(Statement::Expr { expr, semicolon: true }),
            false => self.file.result = Some(expr),
        }
        Ok(())
    }

    fn declaration(&mut self) -> Parsed<()> {
        if self.is(TokenKind::Pub) && self.ahead(1).kind == TokenKind::Extern {
            self.advance();
        }
        match self.kind() {
            TokenKind::Module => self.module_line(),
            TokenKind::Import => self.import(),
            TokenKind::Extern => self.extern_block(),
            _ => self.item(None),
        }
    }

    fn module_line(&mut self) -> Parsed<()> {
        let is_first = self.at == 0;
        let keyword = self.advance();
        self.module_path()?;
        if !is_first {
            return Err(self.stop(Diagnostic::new(Code::Syntax, keyword, "the `module` line must come first")));
        }
        Ok(())
    }

    fn module_path(&mut self) -> Parsed<ModulePath> {
        let start = self.start();
        let mut text = String::new();
        loop {
            let last = self.any_word("the name of a module")?;
            text.push_str(self.text(last.span));
            if !self.eat(TokenKind::Slash) && !self.eat(TokenKind::Dot) {
                return Ok(ModulePath { text, last, span: self.since(start) });
            }
            text.push('/');
        }
    }

    fn import(&mut self) -> Parsed<()> {
        self.advance();
        let mut import = Import { path: self.module_path()?, only: None, alias: None };
        while !self.peek().starts_line {
            if import.only.is_none() && self.is(TokenKind::OpenParen) {
                import.only = Some(self.delimited(TokenKind::CloseParen, |parser| parser.name("a name"))?);
            } else if import.alias.is_none() && self.eat_word(Symbol::AS) {
                import.alias = Some(self.name("a name for the module")?);
            } else {
                break;
            }
        }
        self.file.imports.push(import);
        Ok(())
    }

    fn extern_block(&mut self) -> Parsed<()> {
        self.advance();
        let namespace = self.string("a namespace in quotes, such as \"host\"")?;
        let open = self.peek().span;
        self.expect(TokenKind::OpenBrace, "`{`")?;
        while !self.eat(TokenKind::CloseBrace) {
            if !self.at_declaration() {
                return Err(self.unclosed_extern(open));
            }
            self.item(Some(&namespace))?;
            while self.eat(TokenKind::Semicolon) || self.eat(TokenKind::Comma) {}
        }
        Ok(())
    }

    fn item(&mut self, namespace: Option<&str>) -> Parsed<()> {
        let indent = self.peek().indent;
        let mut attributes = self.attributes()?;
        let public = self.eat(TokenKind::Pub);
        attributes.append(&mut self.attributes()?);
        let is_builtin = attributes.iter().any(|attribute| self.text(attribute.name.span) == "builtin");
        let bodiless = is_builtin || namespace.is_some();
        self.layout = Layout { semicolon_ends: false, margin: indent.saturating_add(1), ..Layout::BRACES };
        let (name, kind) = match self.kind() {
            TokenKind::Fn => self.function(bodiless, indent)?,
            TokenKind::Let if !bodiless => self.constant_declaration(indent)?,
            TokenKind::Type | TokenKind::Data | TokenKind::Word if self.at_declaration() => {
                let (name, declaration) = self.type_declaration(bodiless)?;
                (name, ItemKind::Type(declaration))
            }
            _ => return Err(self.not_a_declaration()),
        };
        self.file.items.push(Item { name, kind, public, namespace: namespace.map(String::from), attributes });
        Ok(())
    }

    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat(TokenKind::At) {
            let name = self.any_word("the name of an attribute")?;
            self.refuse_attribute(name);
            let arguments = match self.kind() {
                TokenKind::OpenParen => self.delimited(TokenKind::CloseParen, Self::attribute_argument)?,
                _ => Vec::new(),
            };
            attributes.push(Attribute { name, arguments });
        }
        Ok(attributes)
    }

    fn attribute_argument(&mut self) -> Parsed<AttributeArgument> {
        let key = self.kind().is_any_word().then(|| self.take_name());
        if let Some(name) = key
            && !self.eat(TokenKind::Equals)
        {
            return Ok(AttributeArgument::Name(name));
        }
        let span = self.peek().span;
        Ok(AttributeArgument::Text { key, text: self.string("a string")?, span })
    }

    fn function(&mut self, bodiless: bool, indent: u16) -> Parsed<(Name, ItemKind)> {
        self.advance();
        let name = self.name("the name of the function")?;
        let type_params = self.type_params()?;
        if !self.is(TokenKind::OpenParen) {
            return Err(self.unexpected("`(`"));
        }
        let params = self.delimited(TokenKind::CloseParen, Self::parameter)?;
        if let Some(untyped) = params.iter().find(|param| param.ty.is_none()) {
            let error =
                Diagnostic::new(Code::Syntax, self.file.patterns[untyped.pattern].span, "this parameter needs a type");
            self.diagnostics.push(error.hint("a top-level function states its types, as in `fn double(n: I32): I32`"));
        }
        let result = self.result_type()?;
        let body = match self.kind() {
            TokenKind::Equals | TokenKind::OpenBrace if bodiless => {
                let error = Diagnostic::new(Code::Syntax, self.peek().span, "an `extern` function has no body");
                return Err(self.stop(error.hint("the host supplies it")));
            }
            _ if bodiless => None,
            TokenKind::OpenBrace => Some(self.block()?),
            _ if self.eat(TokenKind::Equals) => Some(self.body(BodyRole::Function, indent)?),
            _ => return Err(self.unexpected("`=` or `{` and the body of the function")),
        };
        Ok((name, ItemKind::Function(Function { type_params, params, result, body })))
    }

    fn constant_declaration(&mut self, indent: u16) -> Parsed<(Name, ItemKind)> {
        let start = self.advance().start;
        if self.eat(TokenKind::Bang) {
            let error = Diagnostic::new(Code::Ownership, self.since(start), "a constant cannot be bound by `let!`");
            return Err(self.stop(error.hint("a constant is shared by all its uses; `let!` belongs inside a function")));
        }
        self.refuse_mutable()?;
        let name = self.name("the name of the constant")?;
        let ty = self.annotation()?;
        self.expect(TokenKind::Equals, "`=`")?;
        Ok((name, ItemKind::Constant { ty, value: self.body(BodyRole::LetValue, indent)? }))
    }
}
