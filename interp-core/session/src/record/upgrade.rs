//! Opens what was saved before strings could have `${…}` in them.

use alloc::{string::String, vec::Vec};

use super::{Ending, Record, Text};

/// Rewrites source in which `${` was plain text, so that it means the same now.
///
/// It needs no lexer: outside strings, `${` could stand only in a comment, where a backslash does no harm.
pub fn escape_interpolation(source: &mut Vec<u8>) {
    let mut escaped = Vec::with_capacity(source.len());
    for (at, &byte) in source.iter().enumerate() {
        escaped.extend(source[at..].starts_with(b"${").then_some(b'\\'));
        escaped.push(byte);
    }
    *source = escaped;
}

fn without_escapes(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    for (at, &byte) in text.iter().enumerate() {
        while text[at..].starts_with(b"${") && plain.pop_if(|last| *last == b'\\').is_some() {}
        plain.push(byte);
    }
    plain
}

impl Record {
    pub(super) fn upgrade_from_version_1(&mut self) {
        for source in self.script.modules.values_mut().chain([&mut self.script.source]) {
            escape_interpolation(&mut source.text.0);
        }
        self.outcome.plain_dollars = true;
    }
}

impl Ending {
    /// The ending without the backslashes before each `${`. `show` now writes one there, and nothing tells which
    /// parts of a text came from `show`.
    pub(super) fn without_dollar_escapes(&self) -> Ending {
        let mut ending = self.clone();
        for Text(bytes) in [&mut ending.stdout, &mut ending.stderr] {
            *bytes = without_escapes(bytes);
        }
        let message = ending.error.as_mut().map(|error| &mut error.message);
        for text in [ending.value.as_mut(), ending.result.as_mut(), message].into_iter().flatten() {
            *text = String::from_utf8_lossy(&without_escapes(text.as_bytes())).into_owned();
        }
        ending
    }
}
