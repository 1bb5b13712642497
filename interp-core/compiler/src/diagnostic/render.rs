//! Diagnostics as text.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::source::{
    SourceMap, harmless,
    snippet::{BOLD, CYAN, Page, RED, Style, YELLOW},
};

use super::{Diagnostic, Diagnostics, MAX_KEPT, Severity};

/// One diagnostic. The text ends with a line break.
pub fn render(diagnostic: &Diagnostic, sources: &SourceMap, style: Style) -> String {
    let (word, colour) = match diagnostic.severity() {
        Severity::Error => ("error", RED),
        Severity::Warning => ("warning", YELLOW),
    };
    let mut page = Page::new(style);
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
