//! Bounds the work of lowering to a multiple of the program's size, and lets the host interrupt it.

use ephapax_runtime::source::Span;

use super::Refusal;
use crate::pace::Pace;

/// Units of work that any program gets. A unit is about one word touched.
const FREE_WORK: usize = 30_000_000;
/// What each expression of the source adds to that.
const WORK_PER_EXPRESSION: usize = 400;
/// What making a statement costs, which also bounds the memory that statements take.
pub const STATEMENT: usize = 20;
const POLL_EVERY: usize = 100_000;

pub struct Budget<'a> {
    left: u64,
    pace: Pace<'a>,
    /// The function that is being lowered.
    pub span: Span,
    refusal: Option<Refusal>,
}

impl<'a> Budget<'a> {
    pub fn new(interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        Budget {
            left: FREE_WORK as u64,
            pace: Pace::every(POLL_EVERY, interrupted),
            span: Span::default(),
            refusal: None,
        }
    }

    pub fn earn(&mut self, expressions: usize) {
        self.left += expressions as u64 * WORK_PER_EXPRESSION as u64;
    }

    pub fn spend(&mut self, work: usize) {
        match self.left.checked_sub(work as u64) {
            Some(left) => self.left = left,
            None => self.refuse("the code that this function expands to"),
        }
        if !self.pace.step(work) {
            self.refusal.get_or_insert(Refusal::Interrupted);
        }
    }

    pub fn refuse(&mut self, what: &'static str) {
        self.refusal.get_or_insert(Refusal::TooComplex { span: self.span, what });
    }

    /// Once this holds, a pass may stop short and leave nonsense, since [`Budget::check`] follows it.
    pub fn is_spent(&self) -> bool {
        self.refusal.is_some()
    }

    pub fn check(&self) -> Result<(), Refusal> {
        self.refusal.map_or(Ok(()), Err)
    }
}
