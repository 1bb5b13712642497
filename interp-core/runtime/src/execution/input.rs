//! The program's arguments and standard input.
//!
//! Input is read in parts whose bounds depend on the text alone, so fuel and memory do not depend on how the host
//! cuts it into chunks. The library joins the parts on the heap, where a long line counts against the limit.
//!
//! Each chunk is checked for UTF-8 as a whole, which is far quicker than line by line. A flaw is reported only when a
//! read reaches it.

use alloc::{string::String, vec::Vec};
use core::{mem, ops::Range};

use super::{Context, Fallible, Stop, TextRef, Trap};

/// The most bytes in a part.
const PART: usize = 1 << 16;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Default)]
pub struct Input {
    /// The program's path and then its arguments, or nothing. `None` while constants are computed for all runs.
    args: Option<Vec<String>>,
    text: String,
    /// What came after `text`: the start of a character, or else bytes that are not UTF-8.
    rest: Vec<u8>,
    /// Whether no more bytes could make `rest` UTF-8.
    flawed: bool,
    /// Where the unread bytes start.
    start: usize,
    /// How many of the unread bytes are known to hold no line break.
    searched: usize,
    lines_read: u64,
    begun: bool,
    ended: bool,
    pub(crate) ending: Ending,
}

/// What followed the part that was read last. The library knows these numbers.
#[derive(Clone, Copy, Default)]
pub(crate) enum Ending {
    #[default]
    LineBreak = 0,
    More = 1,
    End = 2,
}

impl Input {
    pub fn new(args: Option<Vec<String>>) -> Self {
        Input { args, ..Input::default() }
    }

    /// What `Argv` sees. A constant that asks is stopped, and left to each run.
    pub fn args(&self) -> Fallible<&[String]> {
        self.args.as_deref().ok_or_else(|| Trap::Unreachable.boxed())
    }

    /// Answers [`Stop::NeedInput`] with any bytes. An empty chunk ends the input.
    pub fn supply(&mut self, chunk: &[u8]) {
        self.text.drain(..mem::take(&mut self.start));
        self.ended |= chunk.is_empty();
        let mut joined = mem::take(&mut self.rest);
        let bytes = if joined.is_empty() {
            chunk
        } else {
            joined.extend_from_slice(chunk);
            &joined
        };
        match str::from_utf8(bytes) {
            Ok(text) => self.text.push_str(text),
            Err(error) => {
                let (text, rest) = bytes.split_at(error.valid_up_to());
                self.text.push_str(str::from_utf8(text).unwrap_or_default());
                (self.rest, self.flawed) = (rest.into(), self.ended || error.error_len().is_some());
            }
        }
        if !self.text.is_empty() && !mem::replace(&mut self.begun, true) && self.text.starts_with(BYTE_ORDER_MARK) {
            self.start = BYTE_ORDER_MARK.len_utf8();
        }
    }

    /// Reads a part, and says where in `text` it is. With `by_line` it stops at a line break, which it reads and leaves out.
    #[inline(always)]
    fn read_part(&mut self, by_line: bool) -> Result<Range<usize>, Stop> {
        let (text, start) = (TextRef::new(&self.text), self.start);
        let window = start + self.searched..if by_line { text.len().min(start + PART) } else { start };
        let Some(at) = TextRef::position(window, |at| text.lanes(at).equal(b'\n'), |_| true) else {
            return self.read_unbroken_part(by_line);
        };
        (self.start, self.searched, self.ending) = (at + 1, 0, Ending::LineBreak);
        self.lines_read += 1;
        Ok(start..at - usize::from(text.as_bytes()[start..at].last() == Some(&b'\r')))
    }

    #[inline(never)]
    fn read_unbroken_part(&mut self, by_line: bool) -> Result<Range<usize>, Stop> {
        let (unread, start) = (&self.text[self.start..], self.start);
        let breaks_in = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        let (length, ending) = if unread.len() > PART {
            // Leave the last character for the next part: it may be cut short, or be half of a CRLF.
            (unread.floor_char_boundary(PART - 1), Ending::More)
        } else if self.flawed {
            return Err(Trap::InvalidInput { line: self.lines_read + breaks_in(unread) + 1 }.boxed().into());
        } else if self.ended {
            (unread.len(), Ending::End)
        } else {
            self.searched = if by_line { unread.len() } else { 0 };
            return Err(Stop::NeedInput);
        };
        self.lines_read += breaks_in(&unread[..length]);
        (self.start, self.searched, self.ending) = (start + length, 0, ending);
        Ok(start..self.start)
    }
}

impl Context<'_> {
    /// Reads a part of the input. With `by_line` it stops at a line break, which it reads and leaves out.
    #[inline(always)]
    pub(crate) fn read_part(&mut self, by_line: bool) -> Result<u64, Stop> {
        let part = self.input.read_part(by_line)?;
        self.charge(8 + part.len() as u32 / 4)?;
        // The text is borrowed from the input while the rest of the context makes the string.
        let text = mem::take(&mut self.input.text);
        let string = self.copy_part(TextRef::new(&text), part);
        self.input.text = text;
        Ok(string?)
    }
}
