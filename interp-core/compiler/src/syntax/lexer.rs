//! From text to tokens.
//!
//! Line breaks and comments make no tokens. Instead each token records whether it starts its line and how far that line
//! is indented, which is all that the parser's layout rules need:
//!
//! ```text
//! let x =       `let` (starts a line, indent 0), `x`, `=`
//!   f(1)        `f` (starts a line, indent 2), `(`, `1`, `)`
//! ```
//!
//! A string stops at `${` and goes on after the matching `}`, so the tokens of its expressions are ordinary ones:
//! `"a${n}b"` is `"a${`, `n` and `}b"`.

use alloc::{format, vec::Vec};

use ephapax_runtime::source::{SourceFile, Span};

use super::{
    Names, Symbol,
    token::{Token, TokenKind},
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    interrupt::InterruptPoller,
};

pub const INTERPOLATION: &str = "any string in double quotes may hold values, as in \"total ${price * n}\"";
pub const PLAIN_DOLLAR: &str = "in a string, `${` starts an expression; for the text `${`, write `\\${`";

/// The column after a character that starts at `column`. A tab moves to the next multiple of four.
pub fn next_column(column: u16, character: char) -> u16 {
    const TAB_WIDTH: u16 = 4;
    if character == '\t' { (column - column % TAB_WIDTH).saturating_add(TAB_WIDTH) } else { column.saturating_add(1) }
}

/// A `${` whose `}` is still to come.
struct OpenInterpolation {
    /// The offsets of its string's quote, and of the `${`.
    quote: usize,
    start: usize,
    /// The indentation of the line on which its string began.
    indent: u16,
    /// How many `{` inside it are open.
    braces: u32,
}

pub struct Lexer<'a> {
    text: &'a str,
    /// The offset of `text` in the source map.
    base: u32,
    at: usize,
    names: &'a mut Names,
    diagnostics: &'a mut Diagnostics,
    starts_line: bool,
    indent: u16,
    previous: TokenKind,
    interpolations: Vec<OpenInterpolation>,
    /// Whether the text ends inside a string or a comment.
    pub ends_early: bool,
    /// Whether a CR has ended a line outside any string.
    pub has_cr_line_ends: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(file: &'a SourceFile, names: &'a mut Names, diagnostics: &'a mut Diagnostics) -> Self {
        let mut lexer = Self {
            text: &file.text,
            base: file.start,
            at: 0,
            names,
            diagnostics,
            starts_line: true,
            indent: 0,
            previous: TokenKind::Invalid,
            interpolations: Vec::new(),
            ends_early: false,
            has_cr_line_ends: false,
        };
        lexer.start_line(0);
        lexer
    }

    /// All the remaining tokens. The last is the end of the file, which comes early if `poller` stops.
    pub fn tokens(&mut self, poller: &mut InterruptPoller) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(self.text.len() / 4 + 1);
        while self.previous != TokenKind::EndOfFile {
            if !poller.step(1) {
                self.at = self.text.len();
            }
            tokens.push(self.token());
        }
        tokens
    }

    pub fn token(&mut self) -> Token {
        self.skip_blanks();
        let start = self.at;
        let mut symbol = Symbol::default();
        let kind = match self.byte(0) {
            0 if start == self.text.len() => TokenKind::EndOfFile,
            b'0'..=b'9' => self.number(),
            b'"' => self.string(start, [TokenKind::String, TokenKind::StringHead]),
            b'{' | b'}' if !self.interpolations.is_empty() => self.brace_in_string(),
            _ if self.word() => {
                symbol = self.names.intern(&self.text[start..self.at]);
                TokenKind::of_word(symbol)
            }
            _ => self.sign(),
        };
        let span = self.span_from(start);
        self.previous = kind;
        Token { kind, starts_line: core::mem::take(&mut self.starts_line), indent: self.indent, symbol, span }
    }

    /// The byte `ahead` of the current one, or 0 past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let rest = self.text.as_bytes().get(self.at..).unwrap_or_default();
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.base + start as u32, self.base + self.at as u32)
    }

    fn start_line(&mut self, at: usize) {
        self.starts_line = true;
        self.at = at;
        self.skip_while(|byte| byte == b' ');
        self.indent = u16::try_from(self.at - at).unwrap_or(u16::MAX);
        loop {
            match self.byte(0) {
                blank @ (b' ' | b'\t') => self.indent = next_column(self.indent, blank.into()),
                b'#' => return self.skip_line(),
                _ => return,
            }
            self.at += 1;
        }
    }

    fn skip_line(&mut self) {
        self.at =
            memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[self.at..]).map_or(self.text.len(), |n| self.at + n);
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.byte(0) {
                b' ' | b'\t' | b'\x0c' => self.at += 1,
                b'\n' => self.start_line(self.at + 1),
                b'\r' => {
                    self.has_cr_line_ends = true;
                    self.start_line(self.at + 1);
                }
                b'/' if self.byte(1) == b'/' => self.skip_line(),
                b'/' if self.byte(1) == b'*' => self.block_comment(),
                b'-' if self.byte(1) == b'-' => self.dash_comment(),
                _ => return,
            }
        }
    }

    fn dash_comment(&mut self) {
        use TokenKind::*;
        let start = self.at;
        self.at += 2;
        let after_operand = !self.starts_line
            && matches!(
                self.previous,
                Word | Number | String | StringTail | True | False | CloseParen | CloseBracket | Question
            );
        let touches_left = || !self.text.as_bytes()[start - 1].is_ascii_whitespace();
        let touches_right = is_word_byte(self.byte(0)) || self.byte(0) == b'(';
        if after_operand && (touches_left() || touches_right) {
            let error =
                Diagnostic::new(Code::CommentTouchesOperand, self.span_from(start), "`--` starts a comment here")
                    .label("the rest of the line would be ignored")
                    .hint("to subtract a negative write `a - -b`; for a comment, put spaces around `--`");
            self.diagnostics.push(error);
        }
        self.skip_line();
    }

    fn block_comment(&mut self) {
        let start = self.at;
        let mut depth = 0_u32;
        while self.at < self.text.len() {
            match (self.byte(0), self.byte(1)) {
                (b'/', b'*') => (depth, self.at) = (depth + 1, self.at + 2),
                (b'*', b'/') if depth == 1 => return self.at += 2,
                (b'*', b'/') => (depth, self.at) = (depth - 1, self.at + 2),
                // A comment that leads a line lends its indentation to the code after it.
                (b'\n' | b'\r', _) => (self.starts_line, self.at) = (true, self.at + 1),
                _ => self.at += 1,
            }
        }
        self.never_closed(start, 2, "this comment is never closed", "end it with `*/`; comments of this kind nest");
    }

    fn never_closed(&mut self, start: usize, length: u32, title: &str, hint: &str) {
        let start = self.base + start as u32;
        self.diagnostics.push(Diagnostic::new(Code::Syntax, Span::new(start, start + length), title).hint(hint));
        self.ends_early = true;
    }

    /// Takes a word, if one starts here.
    fn word(&mut self) -> bool {
        let start = self.at;
        self.skip_while(is_word_byte);
        if !self.byte(0).is_ascii() {
            for letter in self.text[self.at..].chars() {
                let allowed =
                    if self.at == start { unicode_ident::is_xid_start } else { unicode_ident::is_xid_continue };
                if !allowed(letter) {
                    break;
                }
                self.at += letter.len_utf8();
            }
        }
        self.at > start
    }

    /// Takes all that could belong to a number. The parser reads its value.
    fn number(&mut self) -> TokenKind {
        let is_decimal = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        // After a dot it is a position, so that `t.0.1` is two of them.
        if self.previous != TokenKind::Dot {
            self.skip_while(is_decimal);
            if self.byte(0) == b'.' && self.byte(1).is_ascii_digit() {
                self.at += 1;
                self.skip_while(is_decimal);
            }
            if matches!((self.byte(0), self.byte(1), self.byte(2)), (b'e' | b'E', b'+' | b'-', b'0'..=b'9')) {
                self.at += 2;
            }
        }
        self.skip_while(is_word_byte);
        TokenKind::Number
    }

    /// Takes text from the current `"` or `}`, in the string that began at `quote`. It is a token of the kind `closed`
    /// if it ends at a quote, and of the kind `open` if at a `${`.
    fn string(&mut self, quote: usize, [closed, open]: [TokenKind; 2]) -> TokenKind {
        let bytes = self.text.as_bytes();
        self.at += 1;
        while let Some(found) = bytes.get(self.at..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'$', rest)) {
            self.at += found + 1;
            match (bytes[self.at - 1], self.byte(0)) {
                (b'"', _) => return closed,
                (b'$', b'{') => {
                    let (start, indent) = (self.at - 1, self.indent);
                    self.interpolations.push(OpenInterpolation { quote, start, indent, braces: 0 });
                    self.at += 1;
                    return open;
                }
                (b'$', _) => {}
                _ => self.at += 1,
            }
        }
        self.at = bytes.len();
        match self.interpolations.first() {
            // The quote that seemed to begin this string was most likely meant to end that one.
            Some(outer) => self.never_closed(outer.start, 2, "this `${` is never closed", PLAIN_DOLLAR),
            None => {
                let hint = "end it with `\"`; a quote inside is written `\\\"`";
                self.never_closed(quote, 1, "this string is never closed", hint);
            }
        }
        TokenKind::Invalid
    }

    /// A brace inside `${…}`, or the one that ends it.
    fn brace_in_string(&mut self) -> TokenKind {
        let opens = self.byte(0) == b'{';
        if let Some(ended) = self.interpolations.pop_if(|open| !opens && open.braces == 0) {
            self.indent = ended.indent;
            return self.string(ended.quote, [TokenKind::StringTail, TokenKind::StringMiddle]);
        }
        if let Some(open) = self.interpolations.last_mut() {
            open.braces = if opens { open.braces + 1 } else { open.braces - 1 };
        }
        self.sign()
    }

    fn sign(&mut self) -> TokenKind {
        use TokenKind::*;
        let (kind, length) = match (self.byte(0), self.byte(1)) {
            (b'(', _) => (OpenParen, 1),
            (b')', _) => (CloseParen, 1),
            (b'[', _) => (OpenBracket, 1),
            (b']', _) => (CloseBracket, 1),
            (b'{', _) => (OpenBrace, 1),
            (b'}', _) => (CloseBrace, 1),
            (b',', _) => (Comma, 1),
            (b';', _) => (Semicolon, 1),
            (b':', _) => (Colon, 1),
            (b'.', b'.') => (DotDot, 2),
            (b'.', _) => (Dot, 1),
            (b'=', b'=') => (EqualEqual, 2),
            (b'=', b'>') => (FatArrow, 2),
            (b'=', _) => (Equals, 1),
            (b'+' | b'-' | b'*' | b'/' | b'%', b'=') => (Update, 2),
            (b'-', b'>') => (Arrow, 2),
            (b'-', _) => (Minus, 1),
            (b'|', b'|') => (OrOr, 2),
            (b'|', b'>') => (Pipe, 2),
            (b'|', _) => (Bar, 1),
            (b'&', b'&') => (AndAnd, 2),
            (b'&', _) => (Ampersand, 1),
            (b'!', b'=') => (NotEqual, 2),
            (b'!', _) => (Bang, 1),
            (b'?', _) => (Question, 1),
            (b'@', _) => (At, 1),
            (b'<', b'=') => (LessEqual, 2),
            (b'<', _) => (Less, 1),
            (b'>', b'=') => (GreaterEqual, 2),
            (b'>', _) => (Greater, 1),
            (b'+', b'+') if self.byte(2) == b'=' => (Update, 3),
            (b'+', b'+') => (PlusPlus, 2),
            (b'+', _) => (Plus, 1),
            (b'*', _) => (Star, 1),
            (b'/', _) => (Slash, 1),
            (b'%', _) => (Percent, 1),
            _ => return self.stray_character(),
        };
        self.at += length;
        kind
    }

    /// Reports a character that starts no token, and skips the rest of its line.
    #[cold]
    fn stray_character(&mut self) -> TokenKind {
        let start = self.at;
        let stray = self.text[start..].chars().next().unwrap_or_default();
        self.at += stray.len_utf8();
        let title = match stray.is_ascii_graphic() {
            true => format!("unexpected character `{stray}`"),
            false => format!("unexpected character U+{:04X}", stray as u32),
        };
        let mut error = Diagnostic::new(Code::Syntax, self.span_from(start), title);
        error.hint = match stray {
            '\\' if !self.interpolations.is_empty() => {
                Some("inside `${…}` quotes need no backslash, as in \"${f(\"a\")}\"; for the text `${`, write `\\${`")
            }
            _ if !self.interpolations.is_empty() => Some(PLAIN_DOLLAR),
            '`' => Some(INTERPOLATION),
            '$' if matches!(self.byte(0), b'"' | b'{') => Some(INTERPOLATION),
            '\'' | '‘' | '’' | '“' | '”' => Some("text stands between straight double quotes, as in \"a\""),
            '#' => Some("`#` starts a comment only at the start of a line; write `//` here"),
            '^' | '~' => Some("operations on bits are functions, such as `I32.xor`; a power is `F64.pow(x, y)`"),
            '\\' => Some("a closure is written `fn(x) => x + 1`"),
            '\0' => Some("the file may be UTF-16, or not text at all; save it as UTF-8"),
            '\u{200b}' | '\u{feff}' => Some("this character is invisible; delete it"),
            _ if stray.is_whitespace() => Some("it looks like a space but is not one; type a plain space"),
            _ => None,
        }
        .map(Into::into);
        self.diagnostics.push(error);
        self.skip_line();
        self.interpolations.clear();
        if self.diagnostics.is_full() {
            self.at = self.text.len();
        }
        TokenKind::Invalid
    }
}

fn is_word_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}
