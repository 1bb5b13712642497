//! The tokens of JSON.
//!
//! [`Lexer::token`] and [`Lexer::key`] know the whole grammar, and give every syntax error. Beside them are shortcuts
//! for the forms that most text is made of: `"sku":` is a `plain_key`, `"PT"` a `plain_string` and `1250` a
//! `short_integer`. These allocate nothing and are small enough to inline. On anything else, such as `"a\n"` or `12.5`,
//! they read nothing and give `None`, and the caller falls back on the general method.

use alloc::{boxed::Box, format, string::String};
use core::mem;

use super::BARE_FLOATS;
use crate::{
    execution::{CHUNK, Context, Fallible, TextBuilder, Trap, VACANT},
    values::{
        LONGEST_NUMBER,
        cost::parse_float,
        scan::{leading_digits, same_bytes, unescaped_in, word_at},
    },
};

pub(super) enum ReadError {
    Trap(Box<Trap>),
    /// The text is not JSON. The lexer stands where that showed.
    Syntax(&'static str),
    /// The text does not fit the type.
    Mismatch(String),
}

impl From<Box<Trap>> for ReadError {
    fn from(trap: Box<Trap>) -> Self {
        ReadError::Trap(trap)
    }
}

impl ReadError {
    /// Whether the reader must free what it has made. After a trap the heap is left to its recovery.
    pub(super) fn is_recoverable(&self) -> bool {
        !matches!(self, ReadError::Trap(_))
    }
}

pub(super) type ReadResult<T> = Result<T, ReadError>;

/// The start of a value.
#[derive(Clone, Copy)]
pub(super) enum Token<'text> {
    Null,
    Bool(bool),
    /// Its text, and whether that has only digits and a sign.
    Number(&'text str, bool),
    /// A string on the heap, which the receiver owns.
    Text(u64),
    Array,
    Object,
}

/// The fuel for a key or a value that a shortcut reads.
const SHORTCUT: u32 = 6;

/// The value of a number that no type describes.
pub(super) fn finite_float(cx: &mut Context, text: &str) -> ReadResult<f64> {
    cx.charge(20)?;
    parse_float(cx, text)?.filter(|float: &f64| float.is_finite()).ok_or(ReadError::Syntax("a number is too large"))
}

pub(super) struct Lexer<'text> {
    text: &'text str,
    at: usize,
}

impl<'text> Lexer<'text> {
    pub(super) fn new(text: &'text str) -> Self {
        Lexer { text: text.strip_prefix('\u{feff}').unwrap_or(text), at: 0 }
    }

    /// A message with the lexer's place. Columns count characters.
    pub(super) fn locate(&self, cx: &mut Context, problem: &str) -> Result<String, Box<Trap>> {
        let (mut line, mut column) = (1u32, 1u32);
        for chunk in self.text.as_bytes()[..self.at].chunks(CHUNK as usize) {
            cx.charge(chunk.len() as u32)?;
            for &byte in chunk {
                (line, column) =
                    if byte == b'\n' { (line + 1, 1) } else { (line, column + u32::from(byte as i8 >= -64)) };
            }
        }
        let found =
            if self.at == self.text.len() && problem.starts_with("expected") { ", but the text ends" } else { "" };
        Ok(format!("{problem}{found} at line {line}, column {column}"))
    }

    pub(super) fn text(&self) -> &'text str {
        self.text
    }

    pub(super) fn position(&self) -> u32 {
        self.at as u32
    }

    /// Goes to a [`position`](Self::position) that it has had.
    pub(super) fn jump(&mut self, position: u32) {
        self.at = position as usize;
    }

    #[inline(always)]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte);
        // Not `+= usize::from(found)`: optimising, Rust 1.95 loses that addition when the caller branches on `found`.
        if found {
            self.at += 1;
        }
        found
    }

    /// Skips bytes while they pass a test, and says whether there were any.
    #[inline(always)]
    fn skip(&mut self, cx: &mut Context, test: impl Fn(u8) -> bool) -> Fallible<bool> {
        let start = self.at;
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            let count = rest[..rest.len().min(CHUNK as usize)].iter().take_while(|&&byte| test(byte)).count();
            self.at += count;
            cx.charge(count as u32)?;
            if count < CHUNK as usize {
                return Ok(self.at > start);
            }
        }
    }

    /// The next byte that is not blank.
    #[inline(always)]
    pub(super) fn peek(&mut self, cx: &mut Context) -> Fallible<Option<u8>> {
        let mut next = self.byte();
        // One space after a comma or a colon is too common to be worth a call.
        if next == Some(b' ') {
            self.at += 1;
            next = self.byte();
        }
        if next.is_some_and(|byte| byte <= b' ') {
            self.skip_blanks(cx)?;
            next = self.byte();
        }
        Ok(next)
    }

    #[inline(never)]
    fn skip_blanks(&mut self, cx: &mut Context) -> Fallible<()> {
        self.skip(cx, |byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t')).map(drop)
    }

    pub(super) fn finish(&mut self, cx: &mut Context) -> ReadResult<()> {
        self.peek(cx)?.map_or(Ok(()), |_| Err(ReadError::Syntax("expected nothing after the value")))
    }

    /// Reads this opening bracket, if it comes next.
    #[inline(always)]
    pub(super) fn opens(&mut self, cx: &mut Context, bracket: u8) -> Fallible<bool> {
        cx.charge(SHORTCUT)?;
        self.peek(cx)?;
        Ok(self.eat(bracket))
    }

    /// In an array or an object, reads the comma before another member, or the closing bracket after the last.
    #[inline(always)]
    pub(super) fn has_member(&mut self, cx: &mut Context, close: u8, first: bool) -> ReadResult<bool> {
        let next = self.peek(cx)?;
        if next == Some(close) {
            self.at += 1;
            Ok(false)
        } else if first {
            Ok(true)
        } else if next == Some(b',') {
            self.at += 1;
            Ok(true)
        } else {
            Err(ReadError::Syntax(if close == b']' { "expected `,` or `]`" } else { "expected `,` or `}`" }))
        }
    }

    /// Where the string that comes next has its closing quote, if there is one and it has no escapes.
    #[inline(always)]
    fn end_of_plain_string(&mut self, cx: &mut Context) -> Fallible<Option<usize>> {
        if self.peek(cx)? != Some(b'"') {
            return Ok(None);
        }
        cx.charge(SHORTCUT)?;
        let end = end_of_verbatim(cx, self.text.as_bytes(), self.at + 1)?;
        Ok((self.text.as_bytes().get(end) == Some(&b'"')).then_some(end))
    }

    /// Reads a string that has no escapes.
    #[inline(always)]
    pub(super) fn plain_string(&mut self, cx: &mut Context) -> Fallible<Option<&'text str>> {
        let Some(end) = self.end_of_plain_string(cx)? else { return Ok(None) };
        Ok(self.text.get(mem::replace(&mut self.at, end + 1) + 1..end))
    }

    /// Reads a key that has no escapes, and the colon right after it.
    #[inline(always)]
    pub(super) fn plain_key(&mut self, cx: &mut Context) -> Fallible<Option<&'text str>> {
        let end = self.end_of_plain_string(cx)?.filter(|end| self.text.as_bytes().get(end + 1) == Some(&b':'));
        Ok(end.and_then(|end| self.text.get(mem::replace(&mut self.at, end + 2) + 1..end)))
    }

    /// Reads just this key and its colon, if they come next. The name must need no escapes.
    #[inline(always)]
    pub(super) fn known_key(&mut self, cx: &mut Context, name: &str) -> Fallible<bool> {
        cx.charge(SHORTCUT + name.len() as u32 / 16)?;
        self.peek(cx)?;
        let end = self.at + name.len() + 3;
        let Some([b'"', key @ .., b'"', b':']) = self.text.as_bytes().get(self.at..end) else { return Ok(false) };
        let found = same_bytes(key, name.as_bytes());
        if found {
            self.at = end;
        }
        Ok(found)
    }

    /// Reads an integer of fewer than 16 digits that is no farther from zero than `bound`.
    #[inline(always)]
    pub(super) fn short_integer(&mut self, cx: &mut Context, bound: i64) -> Fallible<Option<u64>> {
        const POWERS_OF_TEN: [u32; 8] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000];
        let negative = match self.peek(cx)? {
            Some(b'0'..=b'9') => false,
            Some(b'-') => true,
            _ => return Ok(None),
        };
        let (bytes, start) = (self.text.as_bytes(), self.at + usize::from(negative));
        let word = word_at(bytes, start);
        let (mut count, mut number) = leading_digits(word);
        if count == 8 {
            let (more, rest) = leading_digits(word_at(bytes, start + 8));
            let Some(&scale) = POWERS_OF_TEN.get(more) else { return Ok(None) };
            (count, number) = (8 + more, number * u64::from(scale) + rest);
        }
        // `01` is an error, and what `-0` means is for the caller to say.
        let has_leading_zero = word as u8 == b'0' && (count > 1 || negative);
        let goes_on = matches!(bytes.get(start + count), Some(b'.' | b'e' | b'E'));
        if count == 0 || has_leading_zero || goes_on || number as i64 > bound {
            return Ok(None);
        }
        cx.charge(SHORTCUT)?;
        self.at = start + count;
        Ok(Some(if negative { number.wrapping_neg() } else { number }))
    }

    /// Reads a key and its colon, and lends the key to `take`.
    #[inline(always)]
    pub(super) fn with_key<T>(
        &mut self,
        cx: &mut Context,
        take: impl FnOnce(&mut Context, &str) -> Fallible<T>,
    ) -> ReadResult<T> {
        let (memory, plain) = (cx.memory(), self.plain_key(cx)?);
        let escaped = if plain.is_none() { self.key(cx)? } else { VACANT };
        let taken = take(cx, plain.unwrap_or_else(|| memory.str(&escaped)))?;
        memory.drop(escaped);
        Ok(taken)
    }

    /// Reads a key and its colon.
    pub(super) fn key(&mut self, cx: &mut Context) -> ReadResult<u64> {
        cx.charge(4)?;
        self.peek(cx)?;
        if !self.eat(b'"') {
            return Err(ReadError::Syntax("expected a key in double quotes"));
        }
        let key = self.string(cx)?;
        self.peek(cx)?;
        if !self.eat(b':') {
            cx.memory().drop(key);
            return Err(ReadError::Syntax("expected `:`"));
        }
        Ok(key)
    }

    #[inline(always)]
    pub(super) fn token(&mut self, cx: &mut Context) -> ReadResult<Token<'text>> {
        cx.charge(12)?;
        let (word, token) = match self.peek(cx)? {
            Some(b'"') => {
                self.at += 1;
                return self.string(cx).map(Token::Text);
            }
            Some(b'-' | b'0'..=b'9') => return self.number(cx),
            Some(b'[') => ("[", Token::Array),
            Some(b'{') => ("{", Token::Object),
            Some(b't') => ("true", Token::Bool(true)),
            Some(b'f') => ("false", Token::Bool(false)),
            _ => ("null", Token::Null),
        };
        if word.len() > 1 && !self.text.as_bytes()[self.at..].starts_with(word.as_bytes()) {
            return Err(ReadError::Syntax("expected a value"));
        }
        self.at += word.len();
        Ok(token)
    }

    /// Reads one of the [`BARE_FLOATS`] as a number, if it comes next.
    pub(super) fn bare_float(&mut self, cx: &mut Context) -> ReadResult<Option<Token<'text>>> {
        self.peek(cx)?;
        let word = BARE_FLOATS.into_iter().find(|word| self.text[self.at..].starts_with(word));
        self.at += word.map_or(0, str::len);
        Ok(word.map(|word| Token::Number(word, false)))
    }

    fn digits(&mut self, cx: &mut Context) -> ReadResult<()> {
        if self.skip(cx, |byte| byte.is_ascii_digit())? { Ok(()) } else { Err(ReadError::Syntax("expected a digit")) }
    }

    fn number(&mut self, cx: &mut Context) -> ReadResult<Token<'text>> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits(cx)?;
        } else if self.byte().is_some_and(|byte| byte.is_ascii_digit()) {
            return Err(ReadError::Syntax("a number cannot start with 0"));
        }
        let whole = self.at;
        if self.eat(b'.') {
            self.digits(cx)?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _ = self.eat(b'+') || self.eat(b'-');
            self.digits(cx)?;
        }
        if self.at - start > LONGEST_NUMBER {
            return Err(ReadError::Syntax("a number is too long"));
        }
        Ok(Token::Number(&self.text[start..self.at], self.at == whole))
    }

    #[inline(always)]
    fn verbatim(&mut self, cx: &mut Context) -> Fallible<&'text str> {
        let start = self.at;
        self.at = end_of_verbatim(cx, self.text.as_bytes(), start)?;
        Ok(&self.text[start..self.at])
    }

    /// Reads a string from after its opening quote.
    fn string(&mut self, cx: &mut Context) -> ReadResult<u64> {
        let start = self.verbatim(cx)?;
        if self.eat(b'"') {
            return Ok(cx.new_string(start)?);
        }
        let mut builder = TextBuilder::new(cx, start.len() as u64 + 8)?;
        builder.push(cx, start)?;
        while !self.eat(b'"') {
            match self.escape() {
                Ok(character) => builder.push(cx, character.encode_utf8(&mut [0; 4]))?,
                Err(problem) => {
                    cx.memory().drop(builder.finish(cx));
                    return Err(ReadError::Syntax(problem));
                }
            }
            let run = self.verbatim(cx)?;
            builder.push(cx, run)?;
        }
        Ok(builder.finish(cx))
    }

    fn escape(&mut self) -> Result<char, &'static str> {
        if !self.eat(b'\\') {
            return Err(self.byte().map_or("expected `\"`", |_| "a control character in a string must be escaped"));
        }
        if self.eat(b'u') {
            let first = self.code_unit()?;
            let paired = (0xd800..0xdc00).contains(&first) && self.eat(b'\\') && self.eat(b'u');
            let units = [first, if paired { self.code_unit()? } else { 0 }];
            return char::decode_utf16(units).next().and_then(Result::ok).ok_or("half of a surrogate pair");
        }
        let known = br#""\/bfnrt"#.iter().position(|&name| self.eat(name));
        known.map(|index| b"\"\\/\x08\x0c\n\r\t"[index].into()).ok_or("expected an escape")
    }

    fn code_unit(&mut self) -> Result<u16, &'static str> {
        (0..4).try_fold(0, |unit, _| {
            let digit = self.byte().and_then(|byte| char::from(byte).to_digit(16)).ok_or("expected a hex digit")?;
            self.at += 1;
            Ok(unit << 4 | digit as u16)
        })
    }
}

/// Where the next quote, escape or control character is, or else the end of the text.
#[inline(always)]
fn end_of_verbatim(cx: &mut Context, text: &[u8], mut at: usize) -> Fallible<usize> {
    // The first word stands outside the loop, so that a short string passes no loop head.
    let mut length = unescaped_in(word_at(text, at));
    while length == 8 {
        cx.charge(2)?;
        at += 8;
        length = unescaped_in(word_at(text, at));
    }
    Ok(at + length)
}
