//! Decides when a list or a string is copied, and when the result shares its memory instead.
//!
//! A flat list is the quickest to read and to update, so a copy is best if it is rare, and quadratic if it is not.
//! Here a program *earns* a unit of copying with each unit of fuel that it spends on anything else. One that copies a
//! board of 10,000 cells and then reads them all can always afford the next copy, and its lists stay flat. One that
//! changes a cell of each version can afford a copy once in a few hundred steps, and shares in between. The same test
//! makes a rope flat again, so a list that is no longer shared soon has its old speed.
//!
//! Each power of two has its own account, so that many small copies cannot starve a large one, and an account saves up
//! only for a few copies. All this depends on fuel alone, and so is the same on every backend.

use super::Context;

/// A copy that costs no more fuel than this is always made: sharing would be no quicker.
pub(crate) const CHEAP_COPY: u32 = 128;
/// How many copies an account can save up for.
const BURST: u64 = 8;
const ACCOUNTS: usize = (u32::BITS - CHEAP_COPY.ilog2()) as usize;

#[derive(Default)]
pub(super) struct Allowance {
    /// The fuel that went into copies, and so earned nothing.
    copying: u64,
    /// The part of that which detached small slices from large texts.
    detaching: u64,
    /// How much of what was earned each account has used, or let lapse.
    used: [u64; ACCOUNTS],
}

impl Context<'_> {
    /// Whether to make a copy for `cost` fuel, out of a value that would cost `whole`. If so, make it in
    /// [`copying`](Self::copying).
    #[inline(always)]
    pub(crate) fn may_copy(&mut self, cost: u32, whole: u32) -> bool {
        cost <= CHEAP_COPY || self.withdraw(cost, whole)
    }

    #[inline(never)]
    fn withdraw(&mut self, cost: u32, whole: u32) -> bool {
        let earned = self.meter.spent() - self.meter.allowance.copying;
        let used = &mut self.meter.allowance.used[(cost / CHEAP_COPY).max(1).ilog2() as usize];
        let after = (*used).max(earned.saturating_sub(BURST * u64::from(whole))) + u64::from(cost);
        if after <= earned {
            *used = after;
        }
        after <= earned
    }

    /// Whether to copy a small slice, so that it does not keep a large text alive. All other fuel counts towards
    /// this, so making a text pays for slices that add up to its length.
    pub(super) fn may_detach(&mut self, cost: u32) -> bool {
        let (spent, detaching) = (self.meter.spent(), &mut self.meter.allowance.detaching);
        let affordable = 2 * *detaching + u64::from(cost) <= spent;
        *detaching += if affordable { cost.into() } else { 0 };
        affordable
    }

    /// Runs work that is linear in a value's size although the program asked for a small change. It earns nothing, or
    /// else each copy would pay for the next.
    #[inline(always)]
    pub(crate) fn copying<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let earned = self.meter.spent() - self.meter.allowance.copying;
        let result = work(self);
        self.meter.allowance.copying = self.meter.spent() - earned;
        result
    }
}
