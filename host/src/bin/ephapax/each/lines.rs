//! Cuts the input of `--each` into batches of numbered lines.

use std::io::{self, BufRead, BufReader, Read};

use ephapax::{Failure, FailureKind};
use serde::de::IgnoredAny;

const BUFFER: usize = 1 << 18;
/// How many lines must go on with a value before the file counts as pretty-printed.
const LOOKAHEAD: usize = 8;

/// A line's number, with its text or with why it cannot be an argument.
pub type Line<'a> = (u64, Result<&'a str, Box<Failure>>);

/// Whole lines that follow each other.
pub struct Batch {
    first_number: u64,
    bytes: Vec<u8>,
    /// Where each line ends in `bytes`. One that is too long has no bytes.
    ends: Vec<usize>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Those that are not blank.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let texts = starts.zip(&self.ends).map(|(&start, &end)| match str::from_utf8(&self.bytes[start..end]) {
            Ok("") => Err(Failure::limit(FailureKind::Memory).into()),
            Ok(line) => Ok(line.trim_start_matches('\u{feff}').trim_ascii()),
            Err(_) => Err(Failure::new(FailureKind::Arguments, "the line is not UTF-8".into()).into()),
        });
        (self.first_number..).zip(texts).filter(|(_, text)| !matches!(text, Ok("")))
    }
}

pub struct Lines<R> {
    input: BufReader<R>,
    longest: u64,
    next_number: u64,
}

impl<R: Read> Lines<R> {
    /// A line of more than `longest` bytes is skipped, and fails.
    pub fn new(input: R, longest: u64) -> Self {
        Lines { input: BufReader::with_capacity(BUFFER, input), longest, next_number: 1 }
    }

    /// At most `most` lines. It waits only for the first, so that a slow stream is answered line by line.
    pub fn next_batch(&mut self, most: usize) -> io::Result<Option<Batch>> {
        let mut batch = Batch { first_number: self.next_number, bytes: Vec::new(), ends: Vec::new() };
        if (&mut self.input).take(self.longest + 1).read_until(b'\n', &mut batch.bytes)? == 0 {
            return Ok(None);
        }
        if batch.bytes.len() as u64 > self.longest && !batch.bytes.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            batch.bytes = Vec::new();
        }
        let (first, buffered) = (batch.bytes.len(), self.input.buffer());
        batch.ends.push(first);
        batch.ends.extend(memchr::memchr_iter(b'\n', buffered).take(most - 1).map(|at| first + at + 1));
        let taken = batch.ends.last().map_or(0, |end| end - first);
        batch.bytes.extend_from_slice(&buffered[..taken]);
        self.input.consume(taken);
        self.next_number += batch.len() as u64;
        Ok(Some(batch))
    }

    /// Whether `line`, which was read last, starts a JSON value that goes on in the next lines. It does not wait for
    /// those. A line that is only cut short is not such a start, since what follows it does not fit.
    pub fn starts_value_over_lines(&self, line: &str) -> bool {
        let parse = |text: &[u8]| serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>().next();
        let mut text = [line.as_bytes(), b"\n"].concat();
        if !matches!(parse(&text), Some(Err(error)) if error.is_eof()) {
            return false;
        }
        let following = self.input.buffer().split_inclusive(|&byte| byte == b'\n');
        let following: Vec<_> = following.filter(|next| !next.trim_ascii().is_empty()).take(LOOKAHEAD).collect();
        text.extend(following.concat());
        match parse(&text) {
            Some(Err(error)) if error.is_eof() => following.len() == LOOKAHEAD || matches!(line, "[" | "{" | "[{"),
            parsed => matches!(parsed, Some(Ok(_))),
        }
    }
}
