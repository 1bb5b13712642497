//! Reads the REPL's inputs from a pipe or a file.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};

use super::{indentation, is_incomplete};
use crate::{streams, terminal};

pub struct Pipe(BufReader<Box<dyn Read>>);

impl Pipe {
    pub fn new() -> Self {
        Pipe(BufReader::with_capacity(1 << 20, Box::new(streams::stdin())))
    }

    /// The next input, which may span lines.
    pub fn read(&mut self) -> Result<Option<String>> {
        let mut input = String::new();
        loop {
            let mut line = Vec::new();
            if self.0.read_until(b'\n', &mut line).context("cannot read the input")? == 0 {
                return Ok(Some(input).filter(|input| !input.is_empty()));
            }
            let Ok(line) = str::from_utf8(&line) else {
                terminal::eprint("error: a line of the input is not UTF-8\n");
                return Ok(Some(String::new()));
            };
            input += line.trim_start_matches('\u{feff}');
            if input.trim().is_empty() || !(self.next_line_continues(&input) || is_incomplete(&input)) {
                return Ok(Some(input));
            }
        }
    }

    /// Whether a line that has already arrived belongs to this input. Waiting for one could wait for ever, since the
    /// writer may want the answer first.
    fn next_line_continues(&self, input: &str) -> bool {
        let next = self.0.buffer().split(|&byte| byte == b'\n').next().unwrap_or_default();
        let next = String::from_utf8_lossy(next);
        let text = next.trim_start();
        let goes_on = ["|", "else ", "then "].iter().any(|start| text.starts_with(start));
        !input.trim_start().starts_with(':') && !text.is_empty() && (goes_on || indentation(&next) > indentation(input))
    }
}
