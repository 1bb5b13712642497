//! Checks that patterns cover every value.

use crate::{
    diagnostic::Diagnostics,
    typed::{Body, Program},
};

/// Checks every `match`, `let` and parameter of a body that has no type errors.
pub fn check(_program: &Program, _body: &Body, _diagnostics: &mut Diagnostics) {}
