//! Source lines with marks under them, as diagnostics and runtime errors show them.
//!
//! ```text
//!  --> rules.eph:2:13
//!   |
//! 2 |     total / count
//!   |             ^^^^^
//! ```

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{
    SourceFile, SourceMap, Span,
    excerpt::{Excerpt, harmless},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Plain,
    /// With the escape sequences of a terminal.
    Coloured,
}

pub const RED: &str = "1;31";
pub const YELLOW: &str = "1;33";
pub const BLUE: &str = "1;34";
pub const CYAN: &str = "1;36";
pub const BOLD: &str = "1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub span: Span,
    /// It may be empty.
    pub text: String,
}

/// `FILE:LINE:COLUMN` and the marked source line, to stand under a runtime error. Empty if `span` is nowhere.
pub fn render_place(span: Span, sources: &SourceMap, style: Style) -> String {
    let mut page = Page::new(style);
    page.labels(&[Label { span, text: String::new() }], RED, sources);
    page.text
}

/// The text of one message, as it is put together.
pub struct Page {
    pub text: String,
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
    pub fn new(style: Style) -> Self {
        Page { text: String::new(), style, gutter: 1 }
    }

    pub fn paint(&mut self, colour: &str, text: &str) {
        match self.style {
            Style::Plain => self.text += text,
            Style::Coloured => self.text += &format!("\x1b[{colour}m{text}\x1b[0m"),
        }
    }

    pub fn margin(&mut self, number: &str, rule: &str) {
        self.paint(BLUE, &format!("{number:>width$}{rule}", width = self.gutter));
    }

    /// Shows the labels in source order, those in the file of the first before the rest.
    pub fn labels(&mut self, labels: &[Label], colour: &str, sources: &SourceMap) {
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
