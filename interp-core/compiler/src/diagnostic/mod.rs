//! Errors and warnings about a program's source.
//!
//! Each stage pushes a [`Diagnostic`] and goes on, so that one run shows several. `render` turns them into text:
//!
//! ```text
//! error[E200]: unknown name `totl`      the code and the title
//!  --> main.eph:1:35
//!   |
//! 1 | fn main(): I32 = let total = 1 in totl
//!   |                                   ^^^^ not in scope      a label
//!   = hint: did you mean `total`?
//! ```

mod code;
mod render;
#[cfg(test)]
mod tests;

use alloc::{string::String, vec::Vec};

pub use code::Code;
pub use ephapax_runtime::source::snippet::{Label, Style};
use ephapax_runtime::{collections::sort_by_key, source::Span};
pub use render::{render, render_all};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: Code,
    /// One line, in lower case, without a full stop.
    pub title: String,
    /// The first is the place of the fault.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, title: impl Into<String>) -> Self {
        Self { code, title: title.into(), labels: alloc::vec![Label { span, text: String::new() }], hint: None }
    }

    /// Sets the words under the place of the fault.
    #[must_use]
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.labels[0].text = text.into();
        self
    }

    /// Points at another place.
    #[must_use]
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    #[must_use]
    pub fn hint(mut self, text: impl Into<String>) -> Self {
        self.hint = Some(text.into());
        self
    }

    pub fn severity(&self) -> Severity {
        self.code.severity()
    }

    pub fn span(&self) -> Span {
        self.labels.first().map(|label| label.span).unwrap_or_default()
    }
}

/// How many errors are kept, and how many warnings. The rest are only counted.
pub const MAX_KEPT: usize = 20;

/// What the stages of the front end found, in the order in which they found it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    errors: u32,
    warnings: u32,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let count = match diagnostic.severity() {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        if *count as usize <= MAX_KEPT {
            self.kept.push(diagnostic);
        }
    }

    pub fn error_count(&self) -> usize {
        self.errors as usize
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether further errors would go unseen, so that a stage may as well stop.
    pub fn is_full(&self) -> bool {
        self.error_count() > MAX_KEPT
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// The errors and then the warnings, each in source order.
    pub fn sorted(&self) -> Vec<&Diagnostic> {
        let mut sorted: Vec<&Diagnostic> = self.kept.iter().collect();
        sort_by_key(&mut sorted, |diagnostic| (diagnostic.severity() == Severity::Warning, diagnostic.span().start));
        sorted
    }
}
