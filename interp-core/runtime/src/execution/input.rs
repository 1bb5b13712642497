//! The program's arguments and standard input.
//!
//! Input is read in parts whose bounds depend on the text alone, so fuel and memory do not depend on how the host
//! cuts it into chunks. The library joins the parts on the heap, where a long line counts against the limit.

use alloc::{string::String, vec::Vec};

use super::{Fallible, Stop, Trap};

/// The most bytes in a part.
const PART: usize = 1 << 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub struct Input {
    /// The program's path and then its arguments, or nothing. `None` while constants are computed for all runs.
    args: Option<Vec<String>>,
    buffer: Vec<u8>,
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
        self.buffer.drain(..core::mem::take(&mut self.start));
        self.buffer.extend_from_slice(chunk);
        self.ended |= chunk.is_empty();
    }

    /// Reads a part. With `by_line` it stops at a line break, which it reads and leaves out.
    pub(crate) fn read_part(&mut self, by_line: bool) -> Result<&str, Stop> {
        self.skip_byte_order_mark()?;
        let unread = &self.buffer[self.start..];
        let window = &unread[..unread.len().min(PART)];
        let line_break = if by_line { memchr::memchr(b'\n', &window[self.searched..]) } else { None };
        let (part, length, ending) = match line_break.map(|at| at + self.searched) {
            Some(at) => (window[..at].strip_suffix(b"\r").unwrap_or(&window[..at]), at + 1, Ending::LineBreak),
            None if unread.len() > PART => {
                // Leave the last character for the next part: it may be cut short, or be half of a CRLF.
                let last = (PART - 4..PART).rfind(|&at| window[at] & 0xc0 != 0x80).unwrap_or(PART);
                (&window[..last], last, Ending::More)
            }
            None if self.ended => (window, window.len(), Ending::End),
            None => {
                self.searched = if by_line { window.len() } else { 0 };
                return Err(Stop::NeedInput);
            }
        };
        let breaks_in = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
        let text = core::str::from_utf8(part).map_err(|error| {
            Trap::InvalidInput { line: self.lines_read + breaks_in(&part[..error.valid_up_to()]) + 1 }.boxed()
        })?;
        self.lines_read += if by_line { line_break.is_some().into() } else { breaks_in(part) };
        (self.start, self.searched, self.ending) = (self.start + length, 0, ending);
        Ok(text)
    }

    fn skip_byte_order_mark(&mut self) -> Result<(), Stop> {
        if !self.begun {
            if self.buffer.starts_with(BYTE_ORDER_MARK) {
                self.start = BYTE_ORDER_MARK.len();
            } else if !self.ended && BYTE_ORDER_MARK.starts_with(&self.buffer) {
                return Err(Stop::NeedInput);
            }
            self.begun = true;
        }
        Ok(())
    }
}
