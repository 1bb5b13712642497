//! The words and signs of the language.

use ephapax_runtime::source::Span;

use super::Symbol;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Whether a line break stands before it.
    pub starts_line: bool,
    /// The indentation of the line that it stands on.
    pub indent: u16,
    /// Of a word, reserved or not.
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TokenKind {
    Fn,
    Let,
    In,
    If,
    Then,
    Else,
    Match,
    Case,
    Region,
    Return,
    True,
    False,
    Pub,
    Module,
    Import,
    Extern,
    Data,
    Type,
    /// A word that is not reserved.
    Word,
    Number,
    /// A string without `${`.
    String,
    /// `"text${`, `}text${` and `}text"`: the parts of a string around its expressions.
    StringHead,
    StringMiddle,
    StringTail,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Semicolon,
    Colon,
    Dot,
    DotDot,
    Equals,
    Arrow,
    FatArrow,
    Bar,
    /// `|>`.
    Pipe,
    Ampersand,
    Bang,
    Question,
    At,
    OrOr,
    AndAnd,
    EqualEqual,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Plus,
    Minus,
    PlusPlus,
    Star,
    Slash,
    Percent,
    /// `+=` and its like, which only lead to an error.
    Update,
    /// Text that the lexer has refused.
    Invalid,
    EndOfFile,
}

impl TokenKind {
    /// The reserved words, in the order of their symbols.
    const RESERVED: [Self; 18] = {
        use TokenKind::*;
        [Fn, Let, In, If, Then, Else, Match, Case, Region, Return, True, False, Pub, Module, Import, Extern, Data, Type]
    };

    pub fn of_word(symbol: Symbol) -> Self {
        Self::RESERVED.get(symbol.index()).copied().unwrap_or(Self::Word)
    }

    pub fn is_reserved(self) -> bool {
        self < Self::Word
    }

    pub fn is_any_word(self) -> bool {
        self <= Self::Word
    }

    pub fn starts_expression(self) -> bool {
        use TokenKind::*;
        matches!(self, Fn | Let | If | Match | Case | Region | Return | True | False | Word | Number | String)
            || matches!(self, StringHead | OpenParen | OpenBracket | OpenBrace | Minus | Bang | Ampersand)
    }
}

impl Token {
    pub fn is_word(&self, symbol: Symbol) -> bool {
        self.kind == TokenKind::Word && self.symbol == symbol
    }

    /// Whether nothing stands between this token and `next`.
    pub fn touches(&self, next: &Self) -> bool {
        self.span.end == next.span.start
    }
}
