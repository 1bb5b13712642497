//! Where a statement ends, and which statements a body takes.

use super::Parser;
use crate::syntax::{Symbol, token::Kind};

/// How far a body reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// To the closing brace.
    Braces,
    /// It began on a line of its own, and takes the lines that start at its margin or further right.
    Lines {
        /// Whether the margin sets it apart from the statement that it belongs to.
        set_off: bool,
    },
    /// It began on the line of its keyword, and only a `;` or a `let` carries it further.
    Inline,
}

/// What a body without braces belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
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
    pub shape: Shape,
    /// False directly inside brackets.
    pub lines_matter: bool,
    /// Directly inside braces and in the right side of a `let`, a `;` ends a body without braces.
    pub semicolon_ends: bool,
    /// In a one-line `else` branch, until a `;` in it has been refused.
    pub semicolon_surprises: bool,
    /// In a condition or the subject of a `match`, where a `{` starts what follows.
    pub in_head: bool,
    /// Between `of` and `end`: the indentation of the line on which that `match` began.
    pub open_match: Option<u16>,
    /// A line further left ends the bodies up to the innermost one of shape [`Shape::Lines`].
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
        shape: Shape::Braces,
        lines_matter: true,
        semicolon_ends: true,
        semicolon_surprises: false,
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
        Self { shape: Shape::Inline, lines_matter: false, semicolon_ends: false, ..Self::BRACES };
    pub const HEAD: Self = Self { in_head: true, ..Self::BRACKETS };
}

/// What follows a statement.
#[derive(Clone, Copy)]
pub struct Separator {
    pub semicolon: bool,
    /// Whether another statement of the same body follows.
    pub goes_on: bool,
}

impl Parser<'_> {
    /// Starts a body without braces at the current token, and returns the layout to restore after it. `owner_indent`
    /// is that of the line on which its `if`, `fn`, `let`, `region` or pattern begins.
    #[inline(never)]
    pub(super) fn open_body(&mut self, role: Role, owner_indent: u16) -> Layout {
        let outer = self.layout;
        let first = *self.peek();
        let has_braces = first.kind == Kind::OpenBrace;
        let keyword_indent = self.previous().indent;
        let layout = &mut self.layout;
        layout.semicolon_ends = match role {
            Role::LetValue => true,
            Role::Then | Role::Else { .. } if has_braces => true,
            // An `else` or an `end` must follow, so a `;` could not end the statement anyway.
            Role::Then | Role::Arm => false,
            _ => outer.semicolon_ends,
        };
        layout.semicolon_surprises = match role {
            Role::Else { .. } => !first.starts_line,
            Role::In | Role::Region => !first.starts_line && outer.semicolon_surprises,
            _ => false,
        };
        let past_owner = owner_indent.saturating_add(1);
        layout.let_margin = match (role, first.starts_line) {
            (Role::In, false) => outer.let_margin,
            (Role::In, true) => first.indent.min(outer.let_margin),
            (Role::Function, true) => first.indent.min(past_owner),
            (_, true) => first.indent,
            (_, false) => past_owner,
        };
        layout.outer_column = match role {
            Role::In => outer.outer_column,
            Role::Else { after_early_exit: false } | Role::Closure | Role::LetValue => {
                outer.lines_matter.then_some(owner_indent)
            }
            _ => None,
        };
        if let Role::Else { .. } = role {
            let has_own_column = first.starts_line && first.indent != owner_indent;
            layout.operator_margin = if has_own_column { first.indent } else { past_owner.max(outer.operator_margin) };
            layout.clear_operator_margin = keyword_indent.saturating_add(1);
        }
        layout.shape = Shape::Inline;
        if first.starts_line {
            let set_off = first.indent > keyword_indent || role == Role::In && outer.shape != Shape::Inline;
            layout.shape = Shape::Lines { set_off };
            layout.lines_matter = true;
            layout.margin = first.indent;
            layout.clear_operator_margin = 0;
            match role {
                Role::Region if set_off => layout.operator_margin = first.indent,
                Role::Then if set_off => layout.else_margin = first.indent,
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
        self.is(Kind::Minus) && self.peek().touches(self.ahead(1))
    }

    /// Takes the `;` after a statement, if that belongs to the current body.
    pub(super) fn separator(&mut self) -> Separator {
        let own_semicolon = self.is(Kind::Semicolon).then(|| self.peek().span);
        if own_semicolon.is_some() {
            if !self.takes_semicolon() {
                return Separator { semicolon: false, goes_on: false };
            }
            while self.eat(Kind::Semicolon) {}
        }
        // An inner body may have ended in the `;`.
        let semicolon = self.previous().kind == Kind::Semicolon;
        let next = self.peek();
        let within_margin = next.indent >= self.layout.margin;
        let reaches = match self.layout.shape {
            Shape::Braces => self.is_separated(),
            Shape::Lines { .. } if next.starts_line => within_margin,
            Shape::Lines { .. } | Shape::Inline => semicolon && (!next.starts_line || within_margin),
        };
        let goes_on = reaches && self.at_statement();
        if let Some(span) = own_semicolon.filter(|_| goes_on) {
            self.check_semicolon(span);
        }
        Separator { semicolon, goes_on }
    }

    /// Whether something sets the current token apart from the statement before it.
    pub(super) fn is_separated(&self) -> bool {
        self.peek().starts_line || matches!(self.previous().kind, Kind::Semicolon | Kind::CloseBrace)
    }

    fn takes_semicolon(&mut self) -> bool {
        match self.layout.shape {
            Shape::Braces => true,
            _ if !self.layout.semicolon_ends => true,
            // The lines of a body stay whole and together, whatever they end in.
            Shape::Lines { set_off: true } if !self.ahead(1).starts_line && self.ahead(1).kind.starts_expression() => {
                true
            }
            Shape::Lines { set_off: true } => {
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
            (Kind::Word, Some(indent)) if token.symbol == Symbol::END => self.end_is_a_name(indent),
            (Kind::Word, Some(_)) if self.at_case_arm() => false,
            (Kind::Word, _) if token.symbol == Symbol::WITH && self.at_record(0) => false,
            (Kind::Fn | Kind::Word, _) => !self.at_declaration(),
            (kind, _) => kind.starts_expression(),
        }
    }

    /// Tells `end` the function or variable from the `end` of the `match` that began on a line with this indentation.
    fn end_is_a_name(&self, match_indent: u16) -> bool {
        let (end, next) = (self.peek(), self.ahead(1));
        let inside_arm = !end.starts_line || end.indent > match_indent && end.indent >= self.layout.margin;
        next.kind == Kind::OpenParen && end.touches(next) || self.is_bound(Symbol::END) && inside_arm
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
                Kind::OpenParen => depth += 1,
                Kind::CloseParen if depth > 0 => depth -= 1,
                kind if depth == 0 => return matches!(kind, Kind::Arrow | Kind::FatArrow),
                _ => {}
            }
        }
        false
    }

    /// Whether a declaration other than a constant starts here.
    pub(super) fn at_declaration(&self) -> bool {
        match self.kind() {
            Kind::Pub | Kind::Module | Kind::Import | Kind::Extern | Kind::Data | Kind::Type | Kind::At => true,
            Kind::Fn => self.ahead(1).kind.is_any_word(),
            Kind::Word => {
                matches!(self.peek().symbol, Symbol::LINEAR | Symbol::AFFINE)
                    && matches!(self.ahead(1).kind, Kind::Type | Kind::Data)
                    && !self.ahead(1).starts_line
            }
            _ => false,
        }
    }
}
