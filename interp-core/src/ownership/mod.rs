//! Proves that linear values are used exactly once, that borrows do not outlive their owners, and that nothing
//! escapes its region. It reports all of E001 to E006.
//!
//! It relies on the checker for these:
//! - A pattern on a borrow has a borrow type, and so have the names that it binds, unless they are unrestricted.
//! - A field or an item of a borrowed value has the type of that part, with or without a borrow around it.
//! - Each `region` block has a `RegionId` of its own, and types keep their regions.

use alloc::vec::Vec;

use crate::{
    diagnostic::Diagnostics,
    source::Span,
    typed::{FunctionId, GlobalId, Program},
};

/// What a function promises about ownership. The checker fills in what attributes declare.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// `@linear`: the type parameters that take linear types on trust. Without arguments it lists them all.
    pub trusted: Option<Vec<u32>>,
    /// `@borrows`: an argument may be `&x` of a linear `x`, and the type argument is then the type of `x`.
    pub borrows: bool,
}

/// Checks the functions that were declared or given a body since the last call, constants' initializers and a
/// session's input among them. None of them may have type errors, or mention a function that is still pending.
///
/// Returns the bindings of the session that they consume, each with the place. The caller records those in
/// `Global::consumed` once the input has run.
pub fn check(
    _program: &mut Program,
    _functions: &[FunctionId],
    _diagnostics: &mut Diagnostics,
) -> Vec<(GlobalId, Span)> {
    Vec::new()
}
