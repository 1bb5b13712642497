//! Where the text of a value goes.

use alloc::string::String;
use core::fmt::{Arguments, Write};

use crate::{
    execution::{Context, Fallible, Stream, TextBuilder, pieces},
    heap::append_text,
};

/// Text is gathered here, and passed on once there is this much.
const GATHER: usize = 4096;

pub(super) enum Destination {
    Output(Stream),
    /// A string on the heap, which is begun only if the text is long.
    Heap(Option<TextBuilder>),
    /// The text is only gathered, and only the first bytes matter.
    Excerpt(usize),
}

pub(super) struct Pen {
    pub(super) text: String,
    destination: Destination,
}

impl Pen {
    pub(super) fn new(destination: Destination) -> Self {
        Pen { text: String::with_capacity(120), destination }
    }

    #[inline]
    pub(super) fn put(&mut self, text: &str) {
        append_text(&mut self.text, text);
    }

    pub(super) fn put_integer(&mut self, number: u64) {
        self.put(itoa::Buffer::new().format(number as i64));
    }

    pub(super) fn put_formatted(&mut self, cx: &mut Context, text: Arguments) -> Fallible<()> {
        // Writing to a `String` cannot fail.
        let _ = self.text.write_fmt(text);
        cx.charge(100)
    }

    /// Writes text in quotes. `escape` writes the control characters that have no common short form.
    pub(super) fn put_quoted(&mut self, cx: &mut Context, text: &str, escape: fn(&mut String, u8)) -> Fallible<()> {
        self.put("\"");
        for mut piece in pieces(text) {
            cx.charge(piece.len() as u32)?;
            while let Some(at) = piece.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
                self.put(&piece[..at]);
                match piece.as_bytes()[at] {
                    b'\n' => self.put("\\n"),
                    b'\r' => self.put("\\r"),
                    b'\t' => self.put("\\t"),
                    b'"' => self.put("\\\""),
                    b'\\' => self.put("\\\\"),
                    other => escape(&mut self.text, other),
                }
                cx.charge(8)?;
                piece = &piece[at + 1..];
            }
            self.put(piece);
            if !self.wants_more(cx)? {
                break;
            }
        }
        self.put("\"");
        Ok(())
    }

    /// Passes on what has gathered, if that is much, and says whether more text would be of any use.
    #[inline]
    pub(super) fn wants_more(&mut self, cx: &mut Context) -> Fallible<bool> {
        if let Destination::Excerpt(length) = self.destination {
            return Ok(self.text.len() <= length);
        }
        if self.text.len() >= GATHER {
            self.pass_on(cx)?;
        }
        Ok(true)
    }

    pub(super) fn pass_on(&mut self, cx: &mut Context) -> Fallible<()> {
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
