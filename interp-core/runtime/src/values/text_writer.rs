//! The buffer through which the text of a value is written.
//!
//! A value that shares its parts may have far more text than memory, so the text cannot be built first and counted
//! afterwards. It is gathered a few KiB at a time, and then flushed to where a limit counts it: `println(xs)` flushes to
//! the output, and `show(xs)` to a string on the heap. Short text, such as that of `show(1.5)`, is never flushed, and
//! becomes a string of just its size.

use alloc::string::String;
use core::fmt::{Arguments, Write};

use super::{cost, scan::unescaped_length};
use crate::{
    execution::{Context, Fallible, Stream, TextBuilder, pieces},
    heap::append_text,
};

/// Text is gathered here, and flushed once there is this much.
const BUFFER_SIZE: usize = 4096;

pub(super) enum Destination {
    Output(Stream),
    /// A string on the heap, which is begun only if the text is long.
    Heap(Option<TextBuilder>),
    /// The text is only gathered, and only the first bytes matter.
    Excerpt(usize),
}

pub(super) struct TextWriter {
    pub(super) text: String,
    destination: Destination,
}

impl TextWriter {
    pub(super) fn new(destination: Destination) -> Self {
        TextWriter { text: String::with_capacity(120), destination }
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        append_text(&mut self.text, text);
    }

    pub(super) fn push_integer(&mut self, number: u64) {
        self.push(itoa::Buffer::new().format(number as i64));
    }

    /// Writes `text`, which formats `float` in some way.
    pub(super) fn push_float(&mut self, cx: &mut Context, float: f64, text: Arguments) -> Fallible<()> {
        // Writing to a `String` cannot fail.
        let _ = self.text.write_fmt(text);
        cx.charge(cost::float_digits(float))
    }

    /// Writes text in quotes. `escape` writes the control characters that have no common short form.
    pub(super) fn push_quoted(&mut self, cx: &mut Context, text: &str, escape: fn(&mut String, u8)) -> Fallible<()> {
        self.push("\"");
        self.push_escaped(cx, text, escape)?;
        self.push("\"");
        Ok(())
    }

    /// Writes a string literal of the language, in which `${` needs a backslash too.
    pub(super) fn push_literal(&mut self, cx: &mut Context, text: &str) -> Fallible<()> {
        let escape: fn(&mut String, u8) = |text, control| {
            let _ = if control == 0 { text.write_str("\\0") } else { write!(text, "\\u{{{control:x}}}") };
        };
        self.push("\"");
        let mut start = 0;
        for piece in pieces(text) {
            let bytes = start..start + piece.len();
            for dollar in bytes.clone().filter(|&at| text.as_bytes()[at..].starts_with(b"${")) {
                self.push_escaped(cx, &text[start..dollar], escape)?;
                self.push("\\");
                cx.charge(8)?;
                start = dollar;
            }
            self.push_escaped(cx, &text[start..bytes.end], escape)?;
            start = bytes.end;
            if !self.wants_more(cx)? {
                break;
            }
        }
        self.push("\"");
        Ok(())
    }

    fn push_escaped(&mut self, cx: &mut Context, text: &str, escape: fn(&mut String, u8)) -> Fallible<()> {
        for mut piece in pieces(text) {
            cx.charge(piece.len() as u32)?;
            loop {
                let (plain, rest) = piece.split_at(unescaped_length(piece.as_bytes()));
                self.push(plain);
                let Some(&byte) = rest.as_bytes().first() else { break };
                match b"\n\r\t\"\\".iter().position(|&common| common == byte) {
                    Some(index) => self.text.extend(['\\', ['n', 'r', 't', '"', '\\'][index]]),
                    None => escape(&mut self.text, byte),
                }
                cx.charge(8)?;
                piece = &rest[1..];
            }
            if !self.wants_more(cx)? {
                break;
            }
        }
        Ok(())
    }

    /// Call this between the parts of a value, and stop if it says no. It flushes a full buffer.
    #[inline]
    pub(super) fn wants_more(&mut self, cx: &mut Context) -> Fallible<bool> {
        if let Destination::Excerpt(length) = self.destination {
            return Ok(self.text.len() <= length);
        }
        if self.text.len() >= BUFFER_SIZE {
            self.flush(cx)?;
        }
        Ok(true)
    }

    /// Text for the output needs this at its end.
    pub(super) fn flush(&mut self, cx: &mut Context) -> Fallible<()> {
        match &mut self.destination {
            Destination::Output(stream) => cx.write(*stream, &self.text)?,
            Destination::Heap(Some(builder)) => builder.push(cx, &self.text)?,
            Destination::Heap(unbegun) => unbegun.insert(TextBuilder::new(cx, 0)?).push(cx, &self.text)?,
            Destination::Excerpt(_) => return Ok(()),
        }
        self.text.clear();
        Ok(())
    }

    /// The string that was written to the heap.
    pub(super) fn into_string(self, cx: &mut Context) -> Fallible<u64> {
        let Destination::Heap(Some(mut builder)) = self.destination else { return cx.new_string(&self.text) };
        builder.push(cx, &self.text)?;
        Ok(builder.finish(cx))
    }

    /// As [`into_string`](Self::into_string), for the host. Long text had to fit on the heap first.
    pub(super) fn into_host_string(self, cx: &mut Context) -> Fallible<String> {
        if !matches!(self.destination, Destination::Heap(Some(_))) {
            return Ok(self.text);
        }
        let string = self.into_string(cx)?;
        let text = cx.export_string(string)?;
        cx.memory().drop(string);
        Ok(text)
    }
}
