//! Fuel, interruption and output.
//!
//! Four things are due after some fuel: the fuel limit, the end of a slice, a poll of the host, and a look for compiled code.
//! The *budget* is the fuel until the nearest of them, so hot code only subtracts and tests a sign. With a limit of
//! 250,000, the budget starts at 200,000 for the first poll, and is then renewed at 50,000.

use alloc::vec::Vec;

use super::{Fallible, Stop, TextRef, Trap, allowance::Allowance};
use crate::heap::{append_bytes, try_append_short};

/// The fuel between two polls: under a millisecond of ordinary work, and about 8 at worst.
const POLL_INTERVAL: u64 = 200_000;
/// Output is handed over in pieces of about this many bytes, and at each poll.
const OUTPUT_BUFFER: usize = 1 << 15;
/// The fuel for a change of stream. To keep the order, what was buffered goes out at once, however little it is.
const SYSTEM_CALL: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// All that a machine asks of its host without pausing.
pub trait Io {
    /// Takes printed text, which is UTF-8 and ends between characters.
    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// Whether to end the run with [`Trap::TimeLimit`]. It is asked about once a millisecond.
    fn interrupted(&mut self) -> bool;
}

/// Counts the fuel and the output of one run.
pub struct Meter {
    /// The fuel that may be spent before [`renew_budget`](Self::renew_budget) is due, which it is once this is negative.
    /// The dispatch loop may keep it in a local, if it writes it back around whatever takes a `Context`.
    pub budget: i64,
    /// The fuel used when the budget is zero.
    granted: u64,
    fuel_limit: u64,
    slice_end: u64,
    next_poll: u64,
    next_visit: u64,
    output_left: u64,
    stream: Stream,
    /// Text, which ends between characters.
    buffer: Vec<u8>,
    /// Why a built-in stopped, and the budget that it left.
    stopped: Option<(Stop, i64)>,
    pub(super) allowance: Allowance,
}

impl Meter {
    /// `None` is no limit. The output limit counts both streams.
    pub fn new(fuel: Option<u64>, output: Option<u64>) -> Self {
        let mut meter = Meter {
            budget: 0,
            granted: 0,
            fuel_limit: fuel.unwrap_or(u64::MAX),
            slice_end: u64::MAX,
            next_poll: POLL_INTERVAL,
            next_visit: u64::MAX,
            output_left: output.unwrap_or(u64::MAX),
            stream: Stream::Stdout,
            buffer: Vec::new(),
            stopped: None,
            allowance: Allowance::default(),
        };
        meter.grant();
        meter
    }

    #[inline(always)]
    pub(crate) fn spent(&self) -> u64 {
        self.granted.wrapping_sub(self.budget as u64)
    }

    pub fn fuel_used(&self) -> u64 {
        self.spent().min(self.fuel_limit)
    }

    /// Moves the fuel limit to this much after what has been spent, but no further than `most` in all.
    pub fn limit_to(&mut self, more: u64, most: u64) {
        self.fuel_limit = self.spent().saturating_add(more).min(most);
        self.grant();
    }

    pub fn output_left(&self) -> u64 {
        self.output_left
    }

    /// Makes [`slice_is_over`](Self::slice_is_over) true after this much more fuel, or never.
    pub fn start_slice(&mut self, fuel: Option<u64>) {
        self.slice_end = self.spent().saturating_add(fuel.unwrap_or(u64::MAX));
        self.grant();
    }

    /// The machine asks this after it renews the budget. A built-in cannot pause, so it finishes, and leaves a budget of zero.
    pub fn slice_is_over(&self) -> bool {
        self.spent() > self.slice_end
    }

    /// As [`start_slice`](Self::start_slice), for [`visit_is_due`](Self::visit_is_due).
    pub(crate) fn visit_after(&mut self, fuel: u64) {
        self.next_visit = self.spent().saturating_add(fuel);
        self.grant();
    }

    pub(crate) fn visit_is_due(&self) -> bool {
        self.spent() > self.next_visit
    }

    fn grant(&mut self) {
        let spent = self.spent();
        self.granted = self.fuel_limit.min(self.slice_end).min(self.next_poll).min(self.next_visit).max(spent);
        self.budget = (self.granted - spent) as i64;
    }

    #[inline(always)]
    pub fn charge(&mut self, fuel: u32, io: &mut dyn Io) -> Fallible<()> {
        self.budget -= i64::from(fuel);
        if self.budget < 0 { self.renew_budget(io) } else { Ok(()) }
    }

    /// Checks the fuel limit, polls if it is time, and renews the budget.
    #[cold]
    #[inline(never)]
    pub fn renew_budget(&mut self, io: &mut dyn Io) -> Fallible<()> {
        let spent = self.spent();
        if spent > self.fuel_limit {
            return Err(Trap::FuelExhausted.boxed());
        }
        if spent > self.next_poll {
            self.next_poll = spent + POLL_INTERVAL;
            self.flush(io);
            if io.interrupted() {
                return Err(Trap::TimeLimit.boxed());
            }
        }
        self.grant();
        Ok(())
    }

    /// Ends a built-in that has no result. Its caller sees a negative budget, and must call `take_stop` at once.
    #[cold]
    #[inline(never)]
    pub(crate) fn stop(&mut self, reason: Stop) -> u64 {
        self.stopped = Some((reason, core::mem::replace(&mut self.budget, -1)));
        0
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn take_stop(&mut self) -> Stop {
        let Some((reason, budget)) = self.stopped.take() else { return Trap::Unreachable.boxed().into() };
        self.budget = budget;
        reason
    }

    /// Buffers text. At the limit, it keeps the characters that still fit.
    #[inline]
    pub(super) fn write(&mut self, stream: Stream, text: &str, io: &mut dyn Io) -> Fallible<()> {
        if stream != self.stream || self.buffer.len() >= OUTPUT_BUFFER {
            self.flush(io);
            if core::mem::replace(&mut self.stream, stream) != stream {
                self.charge(SYSTEM_CALL, io)?;
            }
        }
        if text.len() as u64 > self.output_left {
            let fits = text.floor_char_boundary(core::mem::take(&mut self.output_left) as usize);
            self.buffer.extend_from_slice(&text.as_bytes()[..fits]);
            return Err(Trap::OutputLimit.boxed());
        }
        self.output_left -= text.len() as u64;
        append_bytes(&mut self.buffer, text.as_bytes());
        Ok(())
    }

    /// As [`write`](Self::write) to standard output, if the text is short and nothing else is due. Says whether it was.
    #[inline(always)]
    pub(super) fn try_write(&mut self, text: TextRef, end_line: bool) -> bool {
        let (start, length) = (self.buffer.len(), text.len() + usize::from(end_line));
        let is_ready = self.stream == Stream::Stdout && start < OUTPUT_BUFFER && length as u64 <= self.output_left;
        if !is_ready || !try_append_short(&mut self.buffer, text.as_bytes(), text.word(0), end_line) {
            return false;
        }
        self.output_left -= length as u64;
        true
    }

    /// Hands over the buffered output. The machine does this whenever it pauses or ends, after a trap too.
    pub fn flush(&mut self, io: &mut dyn Io) {
        if !self.buffer.is_empty() {
            io.write(self.stream, &self.buffer);
            self.buffer.clear();
        }
    }
}
