//! Bounds the work of lowering to a multiple of the program's size, and lets the host interrupt it.
//!
//! A short program can ask for a vast amount of code: if `f1<T>` calls `f2<(T, I32)>` and `f2<[T]>`, and so on down to
//! `f40`, there are 2^39 instances. So each function of the source grants some work, and each pass spends it. Once it
//! is gone, the passes stop early and the program is refused as too complex.

use ephapax_runtime::source::Span;

use super::Refusal;
use crate::interrupt::InterruptPoller;

/// Units of work that any program gets. A unit is about one word touched.
const FREE_WORK: usize = 30_000_000;
/// What each expression of the source adds to that.
const WORK_PER_EXPRESSION: usize = 400;
/// What making a statement costs, which also bounds the memory that statements take.
pub const STATEMENT: usize = 20;
const POLL_EVERY: usize = 100_000;

pub struct WorkBudget<'a> {
    left: u64,
    poller: InterruptPoller<'a>,
    /// The function that is being lowered.
    pub span: Span,
    refusal: Option<Refusal>,
}

impl<'a> WorkBudget<'a> {
    pub fn new(interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        WorkBudget {
            left: FREE_WORK as u64,
            poller: InterruptPoller::every(POLL_EVERY, interrupted),
            span: Span::default(),
            refusal: None,
        }
    }

    /// Call it once for each function of the source, before lowering it.
    pub fn grant(&mut self, expressions: usize) {
        self.left += expressions as u64 * WORK_PER_EXPRESSION as u64;
    }

    /// Call it wherever work is not already bounded by the statements that were paid for.
    pub fn spend(&mut self, work: usize) {
        match self.left.checked_sub(work as u64) {
            Some(left) => self.left = left,
            None => self.refuse("the code that this function expands to"),
        }
        if !self.poller.step(work) {
            self.refusal.get_or_insert(Refusal::Interrupted);
        }
    }

    pub fn refuse(&mut self, what: &'static str) {
        self.refusal.get_or_insert(Refusal::TooComplex { span: self.span, what });
    }

    /// Once this holds, a pass may stop short and leave nonsense, since [`WorkBudget::check`] follows it.
    pub fn is_spent(&self) -> bool {
        self.refusal.is_some()
    }

    pub fn check(&self) -> Result<(), Refusal> {
        self.refusal.map_or(Ok(()), Err)
    }
}
