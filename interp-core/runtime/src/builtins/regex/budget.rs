//! What compiling a pattern may cost, and why it may fail.
//!
//! Sizes are counted in bytes as a 64-bit platform has them, so a limit is hit at the same step everywhere.

use alloc::{boxed::Box, string::String};
use core::ops::Range;

use crate::execution::{Fallible, Trap};

const MOST_FUEL: u64 = 50_000_000;
const MOST_BYTES: u64 = 24 << 20;

/// Why a pattern was not compiled.
pub enum PatternError {
    Invalid(Box<Invalid>),
    /// Whoever pays has reached a limit.
    Stopped(Box<Trap>),
}

/// What is wrong with a pattern.
pub struct Invalid {
    pub problem: String,
    /// In bytes of the pattern.
    pub place: Range<usize>,
    pub hint: Option<&'static str>,
}

impl PatternError {
    #[cold]
    pub(super) fn invalid(problem: &str, place: Range<usize>, hint: Option<&'static str>) -> Self {
        PatternError::Invalid(Box::new(Invalid { problem: problem.into(), place, hint }))
    }
}

pub(super) type Compiled<T> = Result<T, PatternError>;

pub(super) struct Budget<'a> {
    /// Takes the fuel for a step, and the bytes that are held during it.
    pay: &'a mut dyn FnMut(u32, u64) -> Fallible<()>,
    pub spent: u64,
    pub held: u64,
    is_limited: bool,
    pattern_length: usize,
}

impl<'a> Budget<'a> {
    pub fn new(pattern: &str, pay: &'a mut dyn FnMut(u32, u64) -> Fallible<()>) -> Self {
        Budget { pay, spent: 0, held: 0, is_limited: true, pattern_length: pattern.len() }
    }

    /// From here on the pattern is valid, and only whoever pays can stop the work.
    pub fn lift_limits(&mut self) {
        self.is_limited = false;
    }

    pub fn spend(&mut self, fuel: usize) -> Compiled<()> {
        self.spent += fuel as u64;
        if self.is_limited && (self.spent > MOST_FUEL || self.held > MOST_BYTES) {
            let hint = "use fewer or smaller classes of characters, or several patterns";
            return Err(PatternError::invalid("the pattern is too complex", 0..self.pattern_length, Some(hint)));
        }
        (self.pay)(fuel as u32, self.held).map_err(PatternError::Stopped)
    }

    /// Call it before allocating this many items of `size` bytes.
    pub fn hold(&mut self, count: usize, size: usize) -> Compiled<()> {
        let bytes = count as u64 * size as u64;
        self.held += bytes;
        self.spend(bytes.min(MOST_FUEL) as usize / 8)
    }

    pub fn release(&mut self, count: usize, size: usize) {
        self.held -= count as u64 * size as u64;
    }
}
