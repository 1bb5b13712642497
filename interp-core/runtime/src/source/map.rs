//! The text of every file, and the way from an offset to a line and a column.

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::{cell::OnceCell, fmt};

use serde::{Deserialize, Serialize};

use super::Span;
use crate::collections::{HashSet, index_type};

index_type!(FileId => SourceFile);

/// The size of the largest file that is read.
pub const MAX_SOURCE_BYTES: usize = 32 << 20;

/// All the files of a program or a session must fit 32-bit offsets, with room for the refusals of those that do not.
const MAX_TOTAL_BYTES: usize = 1 << 31;

/// Why a file cannot be parsed at all. The parser reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The span of the first byte that is not UTF-8, and that byte.
    NotUtf8(Span, u8),
    TooLarge,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    /// Without a byte-order mark, and with every CRLF turned into LF. A CR that is left also ends a line.
    pub text: Cow<'static, str>,
    /// The offset of the first byte of `text`.
    pub start: u32,
    #[serde(skip)]
    pub flaw: Option<Flaw>,
    /// Where each line starts in `text`. Most runs never ask.
    #[serde(skip)]
    line_starts: OnceCell<Vec<u32>>,
}

/// A place as people name it. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl SourceFile {
    /// The offset just past the text. It still belongs to this file.
    pub fn end(&self) -> u32 {
        self.start + self.text.len() as u32
    }

    /// The offset of the character at this line and column.
    pub fn offset_of(&self, line: u32, column: u32) -> Option<u32> {
        let start = *self.line_starts().get(line.checked_sub(1)? as usize)?;
        let (_, start, text) = self.line_at(self.start + start);
        let (within, _) = text.char_indices().nth(column.checked_sub(1)? as usize)?;
        Some(start + within as u32)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = memchr::memchr2_iter(b'\n', b'\r', self.text.as_bytes()).map(|at| at as u32 + 1);
            core::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The number of the line that holds `offset`, the offset of its start, and its text without the line break.
    pub fn line_at(&self, offset: u32) -> (u32, u32, &str) {
        let starts = self.line_starts();
        let number = starts.partition_point(|&start| start <= offset - self.start);
        let start = starts[number - 1];
        let end = starts.get(number).map_or(self.text.len(), |&next| next as usize - 1);
        (number as u32, self.start + start, &self.text[start as usize..end])
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

impl SourceMap {
    /// Adds a file as it was saved. Bytes that are not UTF-8, or too many of them, are noted as its [`Flaw`].
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> FileId {
        let start = self.next_start();
        if bytes.len() > MAX_SOURCE_BYTES || start as usize + bytes.len() > MAX_TOTAL_BYTES {
            return self.push(name, Cow::Borrowed(""), Some(Flaw::TooLarge));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut text = String::with_capacity(bytes.len());
        let mut flaw = None;
        // Checking it whole is many times as quick.
        let (valid, rest) = str::from_utf8(bytes).map_or(("", bytes), |valid| (valid, &[]));
        push_without_crlf(&mut text, valid);
        for chunk in rest.utf8_chunks() {
            push_without_crlf(&mut text, chunk.valid());
            if let Some(&byte) = chunk.invalid().first() {
                let at = start + text.len() as u32;
                flaw.get_or_insert(Flaw::NotUtf8(Span::new(at, at + 1), byte));
                text.push('?');
            }
        }
        self.push(name, Cow::Owned(text), flaw)
    }

    /// Adds a file of the standard library, without copying it.
    pub fn add_static(&mut self, name: &str, text: &'static str) -> FileId {
        match memchr::memchr(b'\r', text.as_bytes()) {
            Some(_) => self.add(name, text.as_bytes()),
            None => self.push(name, Cow::Borrowed(text), None),
        }
    }

    fn next_start(&self) -> u32 {
        self.files.last().map_or(0, SourceFile::end) + 1
    }

    fn push(&mut self, name: &str, text: Cow<'static, str>, flaw: Option<Flaw>) -> FileId {
        let start = self.next_start();
        self.files.push(SourceFile { name: name.into(), text, start, flaw, line_starts: OnceCell::new() });
        FileId::new(self.files.len() - 1)
    }

    /// Finds where lines start now, so that no copy of this map has to.
    pub fn index_lines(&self) {
        self.files.iter().for_each(|file| _ = file.line_starts());
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// Forgets the files that were added since there were `count`.
    pub fn truncate(&mut self, count: usize) {
        self.files.truncate(count);
    }

    /// The first file that has this name.
    pub fn named(&self, name: &str) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.name == name)
    }

    /// Forgets the files in which none of `spans` starts. The rest keep their offsets, but not their ids.
    pub fn keep_files_of(&mut self, spans: impl Iterator<Item = Span>) {
        let kept: HashSet<u32> = spans.filter_map(|span| Some(self.file_of(span)?.start)).collect();
        self.files.retain(|file| kept.contains(&file.start));
    }

    /// The file in which `span` starts.
    pub fn file_of(&self, span: Span) -> Option<&SourceFile> {
        let index = self.files.partition_point(|file| file.start <= span.start).checked_sub(1)?;
        Some(&self.files[index]).filter(|file| span.start <= file.end())
    }

    /// The text that `span` covers, or nothing if it is nowhere.
    pub fn text(&self, span: Span) -> &str {
        let Some(file) = self.file_of(span) else { return "" };
        file.text.get((span.start - file.start) as usize..span.end.saturating_sub(file.start) as usize).unwrap_or("")
    }

    /// Where `span` starts.
    pub fn location(&self, span: Span) -> Option<Location> {
        let file = self.file_of(span)?;
        let (line, line_start, text) = file.line_at(span.start);
        let before = text.get(..(span.start - line_start) as usize)?;
        Some(Location { file: file.name.clone(), line, column: before.chars().count() as u32 + 1 })
    }
}

impl core::ops::Index<FileId> for SourceMap {
    type Output = SourceFile;
    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id]
    }
}

fn push_without_crlf(out: &mut String, text: &str) {
    let mut from = 0;
    for at in memchr::memchr_iter(b'\r', text.as_bytes()) {
        if text.as_bytes().get(at + 1) == Some(&b'\n') {
            out.push_str(&text[from..at]);
            from = at + 1;
        }
    }
    out.push_str(&text[from..]);
}
