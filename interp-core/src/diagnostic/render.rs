//! Diagnostics as text.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    Diagnostic, Diagnostics, Label, MAX_KEPT, Severity,
    excerpt::{Excerpt, harmless},
};
use crate::source::{SourceFile, SourceMap, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Plain,
    /// With the escape sequences of a terminal.
    Coloured,
}

const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const BLUE: &str = "1;34";
const CYAN: &str = "1;36";
const BOLD: &str = "1";

/// One diagnostic. The text ends with a line break.
pub fn render(diagnostic: &Diagnostic, sources: &SourceMap, style: Style) -> String {
    let (word, colour) = match diagnostic.severity() {
        Severity::Error => ("error", RED),
        Severity::Warning => ("warning", YELLOW),
    };
    let mut page = Page { text: String::new(), style, gutter: 1 };
    page.paint(colour, &format!("{word}[{}]", diagnostic.code));
    page.paint(BOLD, &format!(": {}", harmless(&diagnostic.title)));
    page.text.push('\n');
    page.labels(&diagnostic.labels, colour, sources);
    if let Some(hint) = &diagnostic.hint {
        page.margin("", " = ");
        page.paint(CYAN, "hint");
        page.text += &format!(": {}\n", harmless(hint));
    }
    page.text
}

/// The errors and then the warnings, with a blank line between them.
pub fn render_all(diagnostics: &Diagnostics, sources: &SourceMap, style: Style) -> String {
    let mut parts: Vec<_> = diagnostics.sorted().into_iter().map(|each| render(each, sources, style)).collect();
    if diagnostics.is_full() {
        parts.push(format!("Only the first {MAX_KEPT} errors are shown.\n"));
    }
    parts.join("\n")
}

/// `FILE:LINE:COLUMN` and the marked source line, to stand under a runtime error. Empty if `span` is nowhere.
pub fn render_place(span: Span, sources: &SourceMap, style: Style) -> String {
    let mut page = Page { text: String::new(), style, gutter: 1 };
    page.labels(&[Label { span, text: String::new() }], RED, sources);
    page.text
}

struct Page {
    text: String,
    style: Style,
    /// The width of the line numbers.
    gutter: usize,
}

/// A label that was found in its file.
struct Mark<'a> {
    label: &'a Label,
    is_main: bool,
    file: &'a SourceFile,
    line: u32,
}

impl Page {
    fn paint(&mut self, colour: &str, text: &str) {
        match self.style {
            Style::Plain => self.text += text,
            Style::Coloured => self.text += &format!("\x1b[{colour}m{text}\x1b[0m"),
        }
    }

    fn margin(&mut self, number: &str, rule: &str) {
        self.paint(BLUE, &format!("{number:>width$}{rule}", width = self.gutter));
    }

    /// Shows the labels in source order, those in the file of the first before the rest.
    fn labels(&mut self, labels: &[Label], colour: &str, sources: &SourceMap) {
        let mut marks: Vec<Mark> = Vec::new();
        let main_file = labels.first().and_then(|label| sources.file_of(label.span)).map(|file| file.start);
        let order = |mark: &Mark| (Some(mark.file.start) != main_file, mark.label.span.start);
        for (index, label) in labels.iter().enumerate() {
            let Some(file) = sources.file_of(label.span) else { continue };
            let mark = Mark { label, is_main: index == 0, file, line: file.line_at(label.span.start).0 };
            self.gutter = self.gutter.max(mark.line.ilog10() as usize + 1);
            marks.insert(marks.partition_point(|earlier| order(earlier) <= order(&mark)), mark);
        }
        for in_file in marks.chunk_by(|a, b| a.file.start == b.file.start) {
            let main = in_file.iter().find(|mark| mark.is_main);
            let Some(location) = sources.location(main.unwrap_or(&in_file[0]).label.span) else { continue };
            self.margin("", if main.is_some() { "--> " } else { "::: " });
            self.text += &format!("{}\n", harmless(&format!("{location}")));
            self.margin("", " |");
            self.text.push('\n');
            self.lines(in_file, colour);
        }
    }

    fn lines(&mut self, marks: &[Mark], main_colour: &str) {
        let mut shown: Option<(u32, String)> = None;
        for mark in marks {
            let Excerpt { text, before, width } = Excerpt::around(mark.file, mark.label.span);
            if shown.as_ref().is_some_and(|(line, _)| line + 1 < mark.line) {
                self.paint(BLUE, "...");
                self.text.push('\n');
            }
            if shown.as_ref().is_none_or(|(line, earlier)| *line != mark.line || *earlier != text) {
                self.margin(&format!("{}", mark.line), " |");
                self.text += format!(" {text}").trim_end();
                self.text.push('\n');
            }
            let (sign, colour) = if mark.is_main { ("^", main_colour) } else { ("-", BLUE) };
            self.margin("", " |");
            self.text += &" ".repeat(before + 1);
            self.paint(colour, format!("{} {}", sign.repeat(width), harmless(&mark.label.text)).trim_end());
            self.text.push('\n');
            shown = Some((mark.line, text));
        }
    }
}
