//! A recursive-descent parser for both spellings.
//!
//! It recurses only on nesting. `a + b + c`, a run of `let`s and a run of `else if`s are loops that each make one flat
//! node, so length never costs stack. `layout` decides where statements and bodies end, and `misleading` refuses
//! indentation that says otherwise. After an error, which `mistakes` words, parsing resumes at the next statement or
//! declaration in the same column.

mod body;
mod control;
mod data;
mod expr;
mod item;
mod layout;
mod misleading;
mod mistakes;
mod pattern;
mod primary;
mod string;
mod types;

use alloc::vec::Vec;

use ephapax_runtime::source::{SourceFile, Span};

use self::layout::Layout;
use super::{
    Names, Symbol,
    ast::{Expr, ExprId, ExprKind, File, Name, Path, Statement},
    lexer::Lexer,
    token::{Token, TokenKind},
};
use crate::{diagnostic::Diagnostics, interrupt::InterruptPoller};

/// How deep brackets, bodies, patterns and types may nest, and how tall the tree of an expression may grow.
///
/// It lets 512 levels of source have two nodes each, as `if c { let x = 1; … }` has. Every later stage recurses this
/// deep.
pub const MAX_NESTING: u16 = 1100;

/// An error has been reported. Parsing resumes at a later statement or declaration.
struct Reported;

type Parsed<T> = Result<T, Reported>;

pub struct Parser<'a> {
    poller: InterruptPoller<'a>,
    source: &'a SourceFile,
    names: &'a Names,
    diagnostics: &'a mut Diagnostics,
    /// The last is the end of the file, and is never passed.
    tokens: Vec<Token>,
    at: usize,
    layout: Layout,
    depth: u16,
    /// At most [`MAX_NESTING`].
    pub max_nesting: u16,
    /// The height of each expression's tree.
    heights: Vec<u16>,
    type_heights: Vec<u16>,
    /// The words with a special meaning that the current declaration uses as names, one bit for each symbol.
    bound_words: u64,
    /// The position of the latest `for`, `while`, `handle` or the like, which may explain an error after it.
    foreign_word: Option<usize>,
    /// The position of the first token of some later line. It saves looking for it again.
    next_line: usize,
    /// Whether there is nothing more to gain from reading on.
    given_up: bool,
    /// If so, a CR inside a string is a line break too, and not the character itself.
    has_cr_line_ends: bool,
    pub file: File,
    /// Whether the text ends in the middle of something.
    pub ends_early: bool,
}

impl<'a> Parser<'a> {
    pub fn new(
        source: &'a SourceFile,
        names: &'a mut Names,
        diagnostics: &'a mut Diagnostics,
        interrupted: &'a mut dyn FnMut() -> bool,
    ) -> Self {
        if let Some(flaw) = source.flaw {
            diagnostics.push(mistakes::unreadable(source, flaw));
        }
        let mut ignored = Diagnostics::default();
        let mut lexer = Lexer::new(source, names, if source.flaw.is_some() { &mut ignored } else { diagnostics });
        let mut poller = InterruptPoller::new(interrupted);
        let tokens = lexer.tokens(&mut poller);
        let Lexer { ends_early, has_cr_line_ends, .. } = lexer;
        Self {
            poller,
            source,
            names,
            diagnostics,
            tokens,
            at: 0,
            layout: Layout::BRACES,
            depth: 0,
            max_nesting: MAX_NESTING,
            heights: Vec::new(),
            type_heights: Vec::new(),
            bound_words: 0,
            foreign_word: None,
            next_line: 0,
            given_up: source.flaw.is_some(),
            has_cr_line_ends,
            file: File::default(),
            ends_early,
        }
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.at]
    }

    fn kind(&self) -> TokenKind {
        self.peek().kind
    }

    fn ahead(&self, count: usize) -> &Token {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> &Token {
        &self.tokens[self.at.saturating_sub(1)]
    }

    fn is(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    fn advance(&mut self) -> Span {
        let span = self.peek().span;
        self.at += usize::from(!self.is(TokenKind::EndOfFile));
        span
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.is(kind);
        // Not `+= usize::from(found)`: optimising, Rust 1.95 loses that addition when the caller branches on `found`.
        if found {
            self.at += 1;
        }
        found
    }

    fn eat_word(&mut self, word: Symbol) -> bool {
        self.peek().is_word(word) && self.eat(TokenKind::Word)
    }

    /// Takes `kind`, also where the lexer joined it to a `=`, as in `let x: List<T>= …`.
    fn eat_before_equals(&mut self, kind: TokenKind, joined: TokenKind) -> bool {
        if !self.is(joined) {
            return self.eat(kind);
        }
        let token = &mut self.tokens[self.at];
        token.kind = TokenKind::Equals;
        token.span.start += 1;
        true
    }

    fn expect(&mut self, kind: TokenKind, expected: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    fn text(&self, span: Span) -> &'a str {
        &self.source.text[(span.start - self.source.start) as usize..(span.end - self.source.start) as usize]
    }

    fn start(&self) -> u32 {
        self.peek().span.start
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: u32) -> Span {
        Span::new(start, self.previous().span.end.max(start))
    }

    fn take_name(&mut self) -> Name {
        Name { symbol: self.peek().symbol, span: self.advance() }
    }

    fn name(&mut self, expected: &str) -> Parsed<Name> {
        if self.is(TokenKind::Word) { Ok(self.take_name()) } else { Err(self.not_a_name(expected)) }
    }

    /// A name where reserved words are allowed too.
    fn any_word(&mut self, expected: &str) -> Parsed<Name> {
        if self.kind().is_any_word() { Ok(self.take_name()) } else { Err(self.unexpected(expected)) }
    }

    fn path(&mut self, expected: &str) -> Parsed<Path> {
        let mut qualifiers = Vec::new();
        let mut name = self.name(expected)?;
        while self.eat(TokenKind::Dot) {
            qualifiers.push(core::mem::replace(&mut name, self.name("a name")?));
        }
        Ok(Path { qualifiers: qualifiers.into(), name })
    }

    /// Parses `open item, item, … close`, at `open`. A last comma is allowed.
    fn delimited<T>(&mut self, close: TokenKind, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let open = self.advance();
        let outer = core::mem::replace(&mut self.layout, Layout::BRACKETS);
        let mut items = Vec::new();
        let mut more = !self.eat(close);
        while more {
            items.push(item(self)?);
            more = self.after_item(open, close)?;
        }
        self.layout = outer;
        Ok(items)
    }

    /// Takes the comma or the closing bracket after an item, and tells whether another item follows.
    fn after_item(&mut self, open: Span, close: TokenKind) -> Parsed<bool> {
        let comma = self.eat(TokenKind::Comma);
        let closed = match close {
            TokenKind::Greater => self.eat_before_equals(close, TokenKind::GreaterEqual),
            _ => self.eat(close),
        };
        if closed || comma { Ok(!closed) } else { Err(self.unclosed(open, close)) }
    }

    /// Counts a step of work, and gives up if the host says so.
    fn count_step(&mut self) -> Parsed<()> {
        if self.poller.step(1) {
            return Ok(());
        }
        self.given_up = true;
        Err(Reported)
    }

    /// Goes one level deeper. The caller lowers `depth` again, unless it stops.
    fn descend(&mut self) -> Parsed<()> {
        self.count_step()?;
        self.depth += 1;
        if self.depth > self.max_nesting { Err(self.too_deep(self.peek().span)) } else { Ok(()) }
    }

    /// Adds an expression that runs from `start` to the last token taken.
    fn add(&mut self, kind: ExprKind, start: u32) -> Parsed<ExprId> {
        self.add_at(kind, self.since(start))
    }

    fn add_at(&mut self, kind: ExprKind, span: Span) -> Parsed<ExprId> {
        self.count_step()?;
        let mut tallest = 0;
        for_each_child(&kind, |child| tallest = tallest.max(self.heights[child.index()]));
        if tallest >= self.max_nesting {
            return Err(self.too_deep(span));
        }
        self.heights.push(tallest + 1);
        self.file.exprs.push(Expr { kind, span });
        Ok(ExprId::new(self.file.exprs.len() - 1))
    }

    fn word_bit(word: Symbol) -> u64 {
        1_u64.checked_shl(word.0).unwrap_or(0)
    }

    /// Whether the current declaration has given the name `word` to a value.
    fn is_bound(&self, word: Symbol) -> bool {
        self.bound_words & Self::word_bit(word) != 0
    }
}

fn for_each_child(kind: &ExprKind, mut visit: impl FnMut(ExprId)) {
    use ExprKind::*;
    match kind {
        Literal(_) | NoArgument | Name(_) => {}
        Inject { value: only, .. } | Lambda { body: only, .. } | Borrow { place: only, .. } => visit(*only),
        Field(only, _) | Projection(only, _) | Cast(only, _) | InRegion(_, only) | Region(_, only) => visit(*only),
        Negate(only) | Not(only) | Try(only) | Return(only) => visit(*only),
        Call(callee, arguments) | Pipe(callee, arguments) => arguments.iter().chain([callee]).copied().for_each(visit),
        Interpolation(items) | Tuple(items) | List(items) => items.iter().copied().for_each(visit),
        Record { base, fields, .. } => fields.iter().map(|field| field.1).chain(*base).for_each(visit),
        Index { list, index } => [*list, *index].into_iter().for_each(visit),
        Chain { first, links } => links.iter().map(|link| link.operand).chain([*first]).for_each(visit),
        Block { statements, result } => {
            let value = |statement: &Statement| match *statement {
                Statement::Let { value, .. } | Statement::Expr { expr: value, .. } => value,
            };
            statements.iter().map(value).chain(*result).for_each(visit);
        }
        If { arms, otherwise } => arms.iter().flat_map(|arm| [arm.0, arm.1]).chain(*otherwise).for_each(visit),
        Match { subject, arms } => {
            arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])).chain([*subject]).for_each(visit);
        }
    }
}
