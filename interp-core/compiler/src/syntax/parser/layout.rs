//! Where a statement ends, and which statements a body without braces takes.
//!
//! The parser carries one [`Layout`], which each bracket and body replaces and then restores. A body that starts on a
//! line of its own sets a margin, and ends at the first line left of it:
//!
//! ```text
//! if ok then a else
//!   b      the `else` branch starts here, so the margin is 2
//!   c      at the margin: its second statement
//! d        left of the margin: the branch has ended
//! ```

use super::Parser;
use crate::syntax::{Symbol, token::TokenKind};

/// How far a body reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyExtent {
    /// To the closing brace.
    Braces,
    /// It began on a line of its own, and takes the lines that start at its margin or further right.
    Lines {
        /// Whether the margin sets it apart from the statement that it belongs to.
        indented: bool,
    },
    /// It began on the line of its keyword, and only a `;` or a `let` carries it further.
    Inline,
}

/// What a body without braces belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyRole {
    Function,
    Closure,
    LetValue,
    In,
    Then,
    Else {
        /// Whether the branch before it only gives a value or returns, as in `if n < 0 then None else`. Such an `else`
        /// may take the rest of its block without indenting it.
        after_early_exit: bool,
    },
    Region,
    /// An arm of a `match` in braces.
    BracedArm,
    /// An arm between `of` and `end`.
    Arm,
}

/// What the surroundings of the current token say about line breaks and semicolons.
#[derive(Clone, Copy)]
pub struct Layout {
    pub extent: BodyExtent,
    /// False directly inside brackets.
    pub lines_matter: bool,
    /// Directly inside braces and in the right side of a `let`, a `;` ends a body without braces.
    pub semicolon_ends: bool,
    /// In a one-line `else` branch, until a `;` in it has been refused.
    pub refuses_semicolon: bool,
    /// In a condition or the subject of a `match`, where a `{` starts what follows.
    pub in_head: bool,
    /// Between `of` and `end`: the indentation of the line on which that `match` began.
    pub open_match: Option<u16>,
    /// A line further left ends the bodies up to the innermost one of extent [`BodyExtent::Lines`].
    pub margin: u16,
    /// An operator that leads a line further left applies to the whole `if` or `region` around it.
    pub operator_margin: u16,
    /// An operator that leads a line further left is not clearly inside the `else` branch that would take it.
    pub clear_operator_margin: u16,
    /// A line further left is outside the body, so a `let` of the body may not take it.
    pub let_margin: u16,
    /// In a body that no keyword or bracket will close: the column of the line that its `if`, `fn` or `let` is on.
    /// A statement that starts there looks like the next one of the block around.
    pub outer_column: Option<u16>,
    /// An `else` that leads a line further left belongs to an outer `if`.
    pub else_margin: u16,
}

impl Layout {
    pub const BRACES: Self = Self {
        extent: BodyExtent::Braces,
        lines_matter: true,
        semicolon_ends: true,
        refuses_semicolon: false,
        in_head: false,
        open_match: None,
        margin: 0,
        operator_margin: 0,
        clear_operator_margin: 0,
        let_margin: 0,
        outer_column: None,
        else_margin: 0,
    };
    pub const BRACKETS: Self =
        Self { extent: BodyExtent::Inline, lines_matter: false, semicolon_ends: false, ..Self::BRACES };
    pub const HEAD: Self = Self { in_head: true, ..Self::BRACKETS };
}

/// What follows a statement.
#[derive(Clone, Copy)]
pub struct Separator {
    pub semicolon: bool,
    /// Whether another statement of the same body follows.
    pub continues: bool,
}

impl Parser<'_> {
    /// Starts a body without braces at the current token, and returns the layout to restore after it. `owner_indent`
    /// is that of the line on which its `if`, `fn`, `let`, `region` or pattern begins.
    #[inline(never)]
    pub(super) fn open_body(&mut self, role: BodyRole, owner_indent: u16) -> Layout {
        let outer = self.layout;
        let first = *self.peek();
        let has_braces = first.kind == TokenKind::OpenBrace;
        let keyword_indent = self.previous().indent;
        let layout = &mut self.layout;
        layout.semicolon_ends = match role {
            BodyRole::LetValue => true,
            BodyRole::Then | BodyRole::Else { .. } if has_braces => true,
            // An `else` or an `end` must follow, so a `;` could not end the statement anyway.
            BodyRole::Then | BodyRole::Arm => false,
            _ => outer.semicolon_ends,
        };
        layout.refuses_semicolon = match role {
            BodyRole::Else { .. } => !first.starts_line,
            BodyRole::In | BodyRole::Region => !first.starts_line && outer.refuses_semicolon,
            _ => false,
        };
        let past_owner = owner_indent.saturating_add(1);
        layout.let_margin = match (role, first.starts_line) {
            (BodyRole::In, false) => outer.let_margin,
            (BodyRole::In, true) => first.indent.min(outer.let_margin),
            (BodyRole::Function, true) => first.indent.min(past_owner),
            (_, true) => first.indent,
            (_, false) => past_owner,
        };
        layout.outer_column = match role {
            BodyRole::In => outer.outer_column,
            BodyRole::Else { after_early_exit: false } | BodyRole::Closure | BodyRole::LetValue => {
                outer.lines_matter.then_some(owner_indent)
            }
            _ => None,
        };
        if let BodyRole::Else { .. } = role {
            let has_own_column = first.starts_line && first.indent != owner_indent;
            layout.operator_margin = if has_own_column { first.indent } else { past_owner.max(outer.operator_margin) };
            layout.clear_operator_margin = keyword_indent.saturating_add(1);
        }
        layout.extent = BodyExtent::Inline;
        if first.starts_line {
            let indented = first.indent > keyword_indent || role == BodyRole::In && outer.extent != BodyExtent::Inline;
            layout.extent = BodyExtent::Lines { indented };
            layout.lines_matter = true;
            layout.margin = first.indent;
            layout.clear_operator_margin = 0;
            match role {
                // An operator in this column lines up with both the branch and the `if`, so it is taken and refused.
                BodyRole::Else { .. } if first.indent == owner_indent => {
                    layout.operator_margin = first.indent.max(outer.operator_margin);
                    layout.clear_operator_margin = past_owner;
                }
                BodyRole::Region if indented => layout.operator_margin = first.indent,
                BodyRole::Then if indented => layout.else_margin = first.indent,
                _ => {}
            }
        }
        outer
    }

    /// Whether a line break that could end a statement stands before the current token.
    pub(super) fn after_line_break(&self) -> bool {
        self.layout.lines_matter && self.peek().starts_line
    }

    /// Whether the current token, an operator or a dot, belongs to the expression before it.
    pub(super) fn operator_continues(&self) -> bool {
        let token = self.peek();
        !token.starts_line
            || token.indent >= self.layout.operator_margin && !(self.layout.lines_matter && self.at_sign())
    }

    /// Whether the current token is the `-` of `-x`, rather than that of `- x`.
    pub(super) fn at_sign(&self) -> bool {
        self.is(TokenKind::Minus) && self.peek().touches(self.ahead(1))
    }

    /// Takes the `;` after a statement, if that belongs to the current body.
    pub(super) fn separator(&mut self) -> Separator {
        let own_semicolon = self.is(TokenKind::Semicolon).then(|| self.peek().span);
        if own_semicolon.is_some() {
            if !self.takes_semicolon() {
                return Separator { semicolon: false, continues: false };
            }
            while self.eat(TokenKind::Semicolon) {}
        }
        // An inner body may have ended in the `;`.
        let semicolon = self.previous().kind == TokenKind::Semicolon;
        let next = self.peek();
        let within_margin = next.indent >= self.layout.margin;
        let reaches = match self.layout.extent {
            BodyExtent::Braces => self.is_separated(),
            BodyExtent::Lines { .. } if next.starts_line => within_margin,
            BodyExtent::Lines { .. } | BodyExtent::Inline => semicolon && (!next.starts_line || within_margin),
        };
        let continues = reaches && self.at_statement();
        if let Some(span) = own_semicolon.filter(|_| continues) {
            self.check_semicolon(span);
        }
        Separator { semicolon, continues }
    }

    /// Whether something sets the current token apart from the statement before it.
    pub(super) fn is_separated(&self) -> bool {
        self.peek().starts_line || matches!(self.previous().kind, TokenKind::Semicolon | TokenKind::CloseBrace)
    }

    fn takes_semicolon(&mut self) -> bool {
        match self.layout.extent {
            BodyExtent::Braces => true,
            _ if !self.layout.semicolon_ends => true,
            // The lines of a body stay whole and together, whatever they end in.
            BodyExtent::Lines { indented: true }
                if !self.ahead(1).starts_line && self.ahead(1).kind.starts_expression() =>
            {
                true
            }
            BodyExtent::Lines { indented: true } => {
                self.next_line = self.next_line.max(self.at + 1);
                while self.tokens.get(self.next_line).is_some_and(|token| !token.starts_line) {
                    self.next_line += 1;
                }
                let next = self.tokens.get(self.next_line);
                next.is_some_and(|token| token.indent >= self.layout.margin && token.kind.starts_expression())
            }
            _ => false,
        }
    }

    /// Whether a statement starts at the current token, rather than a declaration or the next part of a `match`.
    pub(super) fn at_statement(&self) -> bool {
        let token = self.peek();
        match (token.kind, self.layout.open_match) {
            (TokenKind::Word, Some(indent)) if token.symbol == Symbol::END => self.end_is_a_name(indent),
            (TokenKind::Word, Some(_)) if self.at_case_arm() => false,
            (TokenKind::Word, _) if token.symbol == Symbol::WITH && self.at_record(0) => false,
            (TokenKind::Fn | TokenKind::Word, _) => !self.at_declaration(),
            (kind, _) => kind.starts_expression(),
        }
    }

    /// Tells `end` the function or variable from the `end` of the `match` that began on a line with this indentation.
    fn end_is_a_name(&self, match_indent: u16) -> bool {
        let (end, next) = (self.peek(), self.ahead(1));
        let inside_arm = !end.starts_line || end.indent > match_indent && end.indent >= self.layout.margin;
        next.kind == TokenKind::OpenParen && end.touches(next) || self.is_bound(Symbol::END) && inside_arm
    }

    /// Whether `inl(…) ->` or `inr(…) ->` starts here. Such an arm needs no `|` before it.
    pub(super) fn at_case_arm(&self) -> bool {
        /// Bounds the time spent on a long `inl(…)` that is an expression.
        const LONGEST_PATTERN: usize = 200;
        if !(self.peek().is_word(Symbol::INL) || self.peek().is_word(Symbol::INR)) {
            return false;
        }
        let mut depth = 0;
        for count in 1..LONGEST_PATTERN {
            match self.ahead(count).kind {
                TokenKind::OpenParen => depth += 1,
                TokenKind::CloseParen if depth > 0 => depth -= 1,
                kind if depth == 0 => return matches!(kind, TokenKind::Arrow | TokenKind::FatArrow),
                _ => {}
            }
        }
        false
    }

    /// Whether a declaration other than a constant starts here.
    pub(super) fn at_declaration(&self) -> bool {
        match self.kind() {
            TokenKind::Pub
            | TokenKind::Module
            | TokenKind::Import
            | TokenKind::Extern
            | TokenKind::Data
            | TokenKind::Type
            | TokenKind::At => true,
            TokenKind::Fn => self.ahead(1).kind.is_any_word(),
            TokenKind::Word => {
                matches!(self.peek().symbol, Symbol::LINEAR | Symbol::AFFINE)
                    && matches!(self.ahead(1).kind, TokenKind::Type | TokenKind::Data)
                    && !self.ahead(1).starts_line
            }
            _ => false,
        }
    }
}
