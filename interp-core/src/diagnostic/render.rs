//! Diagnostics as text.

use alloc::{format, string::String};

use serde::{Deserialize, Serialize};

use super::{Diagnostic, Diagnostics};
use crate::source::{SourceMap, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Plain,
    /// With the escape sequences of a terminal.
    Coloured,
}

/// One diagnostic. The text ends with a line break.
pub fn render(diagnostic: &Diagnostic, sources: &SourceMap, style: Style) -> String {
    format!("error[{}]: {}\n{}", diagnostic.code, diagnostic.title, render_place(diagnostic.span(), sources, style))
}

/// The errors and then the warnings, with a blank line between them.
pub fn render_all(diagnostics: &Diagnostics, sources: &SourceMap, style: Style) -> String {
    diagnostics.sorted().into_iter().map(|diagnostic| render(diagnostic, sources, style)).collect()
}

/// `FILE:LINE:COLUMN` and the marked source line, to stand under a runtime error. Empty if `span` is nowhere.
pub fn render_place(span: Span, sources: &SourceMap, _style: Style) -> String {
    sources.location(span).map(|location| format!(" --> {location}\n")).unwrap_or_default()
}
