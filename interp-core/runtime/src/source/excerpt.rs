//! The part of a source line or of a message that is shown: bounded, and in a diagnostic made safe for a terminal.

use alloc::string::String;

use unicode_width::UnicodeWidthStr;

use crate::source::{SourceFile, Span};

/// A line with more characters is shown only around the label.
const LONGEST_LINE: usize = 140;
/// How many characters of a long line are shown before the label, in it, and after it.
const CONTEXT: usize = 40;
/// How many characters of a title, a label or a hint are shown. Names in them come from the source.
const LONGEST_MESSAGE: usize = 600;
/// How many bytes of a runtime error's message are kept. A program chooses the text of a panic.
pub const LONGEST_RUNTIME_MESSAGE: usize = 4000;

pub struct Excerpt {
    pub text: String,
    /// The columns before the marked part, and those in it.
    pub before: usize,
    pub width: usize,
}

impl Excerpt {
    /// Marks what `span` covers of its first line.
    pub fn around(file: &SourceFile, span: Span) -> Self {
        let (_, line_start, line) = file.line_at(span.start);
        let (before, rest) = line.split_at(line.floor_char_boundary((span.start - line_start) as usize));
        let (marked, after) = rest.split_at(rest.ceil_char_boundary(span.end.saturating_sub(span.start) as usize));
        let kept = if line.chars().nth(LONGEST_LINE).is_some() { CONTEXT } else { LONGEST_LINE };
        let before = match before.char_indices().nth_back(kept) {
            Some((cut, _)) => String::from("...") + &visible(&before[cut..]),
            None => visible(before),
        };
        let (marked, after) = (shortened(marked, kept), shortened(after, kept));
        Self { before: columns(&before), width: columns(&marked).max(1), text: before + &marked + &after }
    }
}

fn columns(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { unicode_columns(text) }
}

/// How wide a terminal shows the text. A standalone module whose source is ASCII is cut here, to leave out the tables.
#[inline(never)]
pub fn unicode_columns(text: &str) -> usize {
    text.width()
}

/// A message as one line of bounded length that cannot steer a terminal.
pub fn harmless(message: &str) -> String {
    shortened(message, LONGEST_MESSAGE)
}

/// What is kept of the text of a runtime error.
pub fn runtime_message(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_RUNTIME_MESSAGE)];
    [kept, if kept.len() < text.len() { "…" } else { "" }].concat()
}

fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => visible(&text[..cut]) + "...",
        None => visible(text),
    }
}

fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' => shown += "    ",
            // Unicode has a picture for each of these.
            '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + letter as u32)),
            // Other controls, line separators, and marks that change the direction of text.
            '\x7f'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                shown.push(char::REPLACEMENT_CHARACTER);
            }
            _ => shown.push(letter),
        }
    }
    shown
}
