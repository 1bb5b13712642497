//! Lets a host stop a long compilation.
//!
//! Asking the host may be a call out of the sandbox, so a stage does not ask at each token or expression. It counts them
//! with an [`InterruptPoller`], which asks about once a millisecond:
//!
//! ```text
//! for expr in body { if !poller.step(1) { break } … }
//! ```

/// About a millisecond of steps, where a step is a token or an expression.
const STEPS_BETWEEN_POLLS: usize = 16_384;

pub struct InterruptPoller<'a> {
    interrupted: &'a mut dyn FnMut() -> bool,
    between_polls: usize,
    since_poll: usize,
    stopped: bool,
}

impl<'a> InterruptPoller<'a> {
    pub fn new(interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        Self::every(STEPS_BETWEEN_POLLS, interrupted)
    }

    /// For a stage whose steps are of another size.
    pub fn every(between_polls: usize, interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        Self { interrupted, between_polls, since_poll: 0, stopped: false }
    }

    /// Call it for each piece of work. Once it gives `false`, the stage should return as soon as it can.
    #[inline]
    pub fn step(&mut self, steps: usize) -> bool {
        self.since_poll = self.since_poll.saturating_add(steps);
        if self.since_poll >= self.between_polls {
            self.since_poll = 0;
            self.stopped = self.stopped || (self.interrupted)();
        }
        !self.stopped
    }

    /// Once this holds, what the stage has made and reported means nothing.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }
}
