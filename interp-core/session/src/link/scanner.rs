//! The tokens of a host's notation.

use super::notation::is_in_word;

/// The text that has yet to be read. Each method skips spaces first, and reads nothing if what it wants is not next.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(pub &'a str);

impl<'a> Scanner<'a> {
    pub fn is_at_end(self) -> bool {
        self.0.trim().is_empty()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    /// It may be empty.
    pub fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        self.0 = text.trim_start_matches(is_in_word);
        &text[..text.len() - self.0.len()]
    }

    /// A word, or a string with its quotes and escapes.
    pub fn name(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let Some(inside) = text.strip_prefix('"') else { return Some(self.word()).filter(|word| !word.is_empty()) };
        let mut letters = inside.chars();
        loop {
            match letters.next()? {
                '"' => break,
                '\\' => _ = letters.next(),
                _ => {}
            }
        }
        self.0 = letters.as_str();
        Some(&text[..text.len() - self.0.len()])
    }

    /// A name and the colon after it.
    pub fn label(&mut self) -> Option<&'a str> {
        let mut ahead = *self;
        ahead.name().filter(|_| ahead.eat(":")).inspect(|_| *self = ahead)
    }
}
