//! The tokens of JSON.

use alloc::{boxed::Box, format, string::String};

use crate::{
    execution::{CHUNK, Context, TextBuilder, Trap},
    values::LONGEST_NUMBER,
};

pub(super) enum Fault {
    Trap(Box<Trap>),
    /// The text is not JSON. The lexer stands where that showed.
    Syntax(&'static str),
    /// The text does not fit the type.
    Mismatch(String),
}

impl From<Box<Trap>> for Fault {
    fn from(trap: Box<Trap>) -> Self {
        Fault::Trap(trap)
    }
}

pub(super) type Reading<T> = Result<T, Fault>;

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
    fn skip(&mut self, cx: &mut Context, test: impl Fn(u8) -> bool) -> Reading<bool> {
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
    pub(super) fn peek(&mut self, cx: &mut Context) -> Reading<Option<u8>> {
        if self.byte().is_some_and(|byte| byte <= b' ') {
            self.skip_blanks(cx)?;
        }
        Ok(self.byte())
    }

    fn skip_blanks(&mut self, cx: &mut Context) -> Reading<bool> {
        self.skip(cx, |byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))
    }

    pub(super) fn finish(&mut self, cx: &mut Context) -> Reading<()> {
        self.peek(cx)?.map_or(Ok(()), |_| Err(Fault::Syntax("expected nothing after the value")))
    }

    /// In an array or an object, reads the comma before another member, or the closing bracket after the last.
    #[inline(always)]
    pub(super) fn has_member(&mut self, cx: &mut Context, close: u8, first: bool) -> Reading<bool> {
        self.peek(cx)?;
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            Err(Fault::Syntax(if close == b']' { "expected `,` or `]`" } else { "expected `,` or `}`" }))
        }
    }

    /// Reads a key and its colon.
    pub(super) fn key(&mut self, cx: &mut Context) -> Reading<u64> {
        self.peek(cx)?;
        if !self.eat(b'"') {
            return Err(Fault::Syntax("expected a key in double quotes"));
        }
        let key = self.string(cx)?;
        self.peek(cx)?;
        if !self.eat(b':') {
            cx.memory().drop(key);
            return Err(Fault::Syntax("expected `:`"));
        }
        Ok(key)
    }

    #[inline]
    pub(super) fn token(&mut self, cx: &mut Context) -> Reading<Token<'text>> {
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
            return Err(Fault::Syntax("expected a value"));
        }
        self.at += word.len();
        Ok(token)
    }

    fn digits(&mut self, cx: &mut Context) -> Reading<()> {
        if self.skip(cx, |byte| byte.is_ascii_digit())? { Ok(()) } else { Err(Fault::Syntax("expected a digit")) }
    }

    fn number(&mut self, cx: &mut Context) -> Reading<Token<'text>> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits(cx)?;
        } else if self.byte().is_some_and(|byte| byte.is_ascii_digit()) {
            return Err(Fault::Syntax("a number cannot start with 0"));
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
            return Err(Fault::Syntax("a number is too long"));
        }
        Ok(Token::Number(&self.text[start..self.at], self.at == whole))
    }

    /// The text up to the next quote, escape or control character.
    #[inline(always)]
    fn verbatim(&mut self, cx: &mut Context) -> Reading<&'text str> {
        let start = self.at;
        self.skip(cx, |byte| byte >= b' ' && byte != b'"' && byte != b'\\')?;
        Ok(&self.text[start..self.at])
    }

    /// Reads a string from after its opening quote.
    fn string(&mut self, cx: &mut Context) -> Reading<u64> {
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
                    return Err(Fault::Syntax(problem));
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
