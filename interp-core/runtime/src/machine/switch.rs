//! Moves a run between the dispatch loop and compiled code.
//!
//! The dispatch loop knows nothing of compiled code. It is given a small budget, a *stride*, and so comes back at a loop
//! head or at the start of a function. That is a *visit*: the run enters compiled code if there is any for this place,
//! and otherwise the place counts as a sample of what is hot.
//!
//! A visit costs as much as some tens of instructions, so visits are paid from a *credit*, to which the fuel used in
//! compiled code adds. While there is credit, the stride is zero. Once it is gone, a long stride earns a few more visits.
//! So a function that is too large to compile reaches its compiled callees at once, while a loop that calls the host at
//! every turn is mostly left to the dispatch loop.

use core::convert::Infallible;

use super::{Bridge, Enter, Status, cpu::Exit, run::Running};
use crate::bytecode::Callee;

/// What a visit costs, in fuel. A unit is about one call or one turn of a loop.
const VISIT_COST: u64 = 16;
/// The credit of a new run and after a long stride, and the most that can be saved up.
const FRESH_CREDIT: u64 = 10 * VISIT_COST;
const MOST_CREDIT: u64 = 200 * VISIT_COST;
/// It is prime, so that samples do not keep step with a loop.
pub(super) const LONG_STRIDE: u64 = 3989;

/// When the next visit is due. It lasts through a run's pauses.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    credit: u64,
    /// The fuel that the run will have used by then.
    end: u64,
}

impl Default for Stride {
    fn default() -> Self {
        Stride { credit: FRESH_CREDIT, end: 0 }
    }
}

impl Stride {
    /// Pays for a visit in which compiled code used this much fuel, and gives the length of the next stride.
    fn after_visit(&mut self, gain: u64) -> u64 {
        let left = (self.credit + gain).min(MOST_CREDIT).checked_sub(VISIT_COST);
        self.credit = left.unwrap_or(FRESH_CREDIT);
        if left.is_some() { 0 } else { LONG_STRIDE }
    }
}

#[derive(Clone, Copy)]
pub(super) struct CompiledCode {
    pub enter: Enter,
    /// The bytes of native stack that it may use.
    pub stack: u32,
}

/// Supplies compiled code, and learns where there is none. Places are offsets in the code.
pub(super) trait Tier {
    /// The code to try at a visit, once the run has used this much fuel.
    fn code(&mut self, spent: u64) -> Option<CompiledCode>;

    /// The fuel until the next visit, where the last visits suggest `stride`.
    fn stride(&self, stride: u64, _spent: u64) -> u64 {
        stride
    }

    /// The dispatch loop has used this much more fuel.
    fn evaluated(&mut self, _fuel: u64) {}

    /// Compiled code has used this much more fuel.
    fn ran_compiled(&mut self, _fuel: u64) {}

    /// A visit found no code for this place.
    fn missed(&mut self, _place: u32, _cost: u64) {}

    /// A visit entered compiled code at this place. It may have left again, to call a function that it lacks.
    fn entered(&mut self, _place: u32, _lacking: Option<u32>, _cost: u64) {}
}

impl Tier for CompiledCode {
    fn code(&mut self, _: u64) -> Option<CompiledCode> {
        Some(*self)
    }
}

impl Running<'_> {
    /// As [`run`](Self::run), with compiled code wherever `tier` has some.
    pub fn run_switching(&mut self, called: Option<Callee>, tier: &mut impl Tier) -> Status {
        let Err(status) = self.alternate(called, tier);
        self.cx.meter.visit_after(u64::MAX);
        status
    }

    fn alternate(&mut self, called: Option<Callee>, tier: &mut impl Tier) -> Result<Infallible, Status> {
        if let Some(callee) = called {
            *self.stride = Stride::default();
            self.open(callee);
            self.check_call()?;
            self.visit(tier)?;
        }
        loop {
            let before = self.cx.meter.spent();
            self.cx.meter.visit_after(self.stride.end.saturating_sub(before));
            let stopped = self.evaluate_until_visit();
            tier.evaluated(self.cx.meter.spent() - before);
            stopped?;
            self.visit(tier)?;
        }
    }

    fn evaluate_until_visit(&mut self) -> Result<(), Status> {
        loop {
            let exit = self.dispatch();
            let is_at_entry = matches!(exit, Exit::Entered | Exit::OutOfBudget);
            self.handle_exit(Err(exit))?;
            if is_at_entry && self.cx.meter.visit_is_due() {
                return Ok(());
            }
        }
    }

    fn visit(&mut self, tier: &mut impl Tier) -> Result<(), Status> {
        let (place, before) = (self.place(), self.cx.meter.spent());
        let stay = match tier.code(before) {
            Some(code) => {
                self.cx.meter.visit_after(u64::MAX);
                Bridge::enter(self, code)
            }
            None => Ok(None),
        };
        let after = self.cx.meter.spent();
        tier.ran_compiled(after - before);
        let stride = self.stride.after_visit(after - before);
        // This holds if the run has paused.
        self.stride.end = after + stride;
        match stay? {
            Some(stay) => tier.entered(place, stay.lacks_callee.then(|| self.place()), VISIT_COST),
            None => tier.missed(place, VISIT_COST),
        }
        self.stride.end = after.saturating_add(tier.stride(stride, after));
        Ok(())
    }

    fn place(&self) -> u32 {
        self.cpu.pc.bytes_after(self.cpu.shared.code) as u32 / 4
    }
}
