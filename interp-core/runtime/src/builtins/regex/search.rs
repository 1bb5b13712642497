//! Finds the matches in a text, one after another.
//!
//! While the DFA is idle, a prefilter skips to the next place where a match could start. The DFA then runs until a
//! match is certain, and remembers where it was last idle, since no match starts before that. Only the stretch between
//! the two is given to the backtracker. For `\d+px` in `top 2028 left 120px`, the prefilter skips to `2028`, the DFA is
//! idle again after the space, the prefilter skips to `120`, the DFA accepts after `px`, and the backtracker starts at `120`.
//!
//! The backtracker earns steps for each byte that it reaches. If they run out, the Pike machine goes on from its
//! current start to at least the furthest byte. So each byte is worked on a bounded number of times in one search.

use core::ops::Range;

use super::{
    automaton::{Automaton, word},
    backtrack::Attempt,
    dfa::{DEAD, UNKNOWN},
    filter, pike,
    scratch::Scratch,
};
use crate::{
    builtins::search::Needle,
    execution::{CHUNK, Context, Fallible, TextRef, Trap},
    heap::Memory,
};

/// In a slot, a group that took no part.
pub(super) const UNSET: u32 = u32::MAX;

/// A skip pays if it passes this many bytes. After too many that do not, the DFA alone runs for a while.
const SKIP_COST: i32 = 12;
const MOST_GAIN: i32 = 16 * SKIP_COST;
const SKIP_PAUSE: usize = 1024;

pub(super) struct Search<'a> {
    pub automaton: Automaton<'a>,
    pub text: &'a str,
    /// How many slots are wanted. They are the start of `work`, and the rest of that is a stack.
    pub slots: u32,
    pub work: Scratch<'a>,
    /// Where the next match may start.
    from: usize,
    /// The position of the last match, if that was empty.
    pub last_empty: Option<usize>,
    /// The steps that the backtracker has taken since the position `counted_from`, and how far it has looked.
    pub steps: u64,
    pub counted_from: usize,
    pub furthest: usize,
    prefix: Needle<'a>,
    /// By how many bytes recent skips have paid, and where the next may be tried.
    gain: i32,
    skip_from: usize,
}

/// A match starts in `starts`, if `is_certain`, and in no case before.
struct Candidates {
    starts: Range<usize>,
    is_certain: bool,
}

impl<'a> Search<'a> {
    /// `with_groups` says whether the positions of groups other than 0 are wanted.
    #[inline(always)]
    pub fn new(memory: Memory<'a>, automaton: &'a u64, text: &'a u64, with_groups: bool) -> Fallible<Self> {
        let automaton = Automaton::read(memory.text(automaton)).ok_or_else(|| Trap::Unreachable.boxed())?;
        Ok(Search {
            text: memory.str(text),
            slots: if with_groups { 2 * automaton.groups } else { 2 },
            work: Scratch::new(memory),
            from: 0,
            last_empty: None,
            steps: 0,
            counted_from: 0,
            furthest: 0,
            prefix: Needle::new(automaton.prefix),
            gain: 2 * SKIP_COST,
            skip_from: if automaton.is_anchored || automaton.place_count == 0 { usize::MAX } else { 0 },
            automaton,
        })
    }

    pub fn start_at(&mut self, from: usize) {
        self.from = if from > self.text.len() { from } else { self.text.ceil_char_boundary(from) };
    }

    /// Where a group of the last match is, if it took part.
    #[inline(always)]
    pub fn group(&self, number: u32) -> Option<Range<usize>> {
        let (start, end) = (self.work.get(2 * number), self.work.get(2 * number + 1));
        (end != UNSET).then_some(start as usize..end as usize)
    }

    pub fn is_match(&mut self, cx: &mut Context) -> Fallible<bool> {
        match self.scan(cx, 0)? {
            Some(unsure @ Candidates { is_certain: false, .. }) => self.resolve(cx, unsure),
            found => Ok(found.is_some()),
        }
    }

    /// Finds the next match. An empty one may follow one that is not, as in Python.
    #[inline]
    pub fn next(&mut self, cx: &mut Context) -> Fallible<Option<Range<usize>>> {
        // There is only one place to try, so the DFA would read the text for nothing.
        let only =
            (self.automaton.is_anchored && self.from == 0).then_some(Candidates { starts: 0..1, is_certain: false });
        let Some(candidates) = (if only.is_some() { only } else { self.scan(cx, self.from)? }) else { return Ok(None) };
        if !self.resolve(cx, candidates)? {
            return Ok(None);
        }
        let found = self.work.get(0) as usize..self.work.get(1) as usize;
        (self.from, self.last_empty) = (found.end, found.is_empty().then_some(found.end));
        Ok(Some(found))
    }

    /// Fills the slots with the first match among these candidates or after them, and says whether there is one.
    fn resolve(&mut self, cx: &mut Context, Candidates { mut starts, .. }: Candidates) -> Fallible<bool> {
        cx.charge(8 + self.slots / 2)?;
        self.work.reserve(cx, 0, self.slots)?;
        (0..self.slots).for_each(|slot| self.work.set(slot, UNSET));
        (self.steps, self.counted_from, self.furthest) = (0, starts.start, starts.start);
        loop {
            starts.start = match self.backtrack(cx, starts.start)? {
                Attempt::Matched => return Ok(true),
                Attempt::Failed => starts.start + self.automaton.class_at(self.text, starts.start).1.max(1),
                Attempt::GaveUp => {
                    let Some(resume) = pike::run(self, cx, starts.start)? else { return Ok(true) };
                    (self.steps, self.counted_from, self.furthest) = (0, resume, resume);
                    resume
                }
            };
            if starts.is_empty() {
                let Some(later) = self.scan(cx, starts.start)? else { return Ok(false) };
                starts = later.starts;
            }
        }
    }

    /// Runs the DFA from a position, which may be past the end.
    fn scan(&mut self, cx: &mut Context, mut at: usize) -> Fallible<Option<Candidates>> {
        let (text, idle_end) = (self.text, self.automaton.idle_end);
        if at > text.len() {
            return Ok(None);
        }
        let (mut state, mut start) = (self.automaton.idle_state(text, at), at);
        loop {
            if state < idle_end && at >= self.skip_from {
                at = self.skip(cx, at)?;
                (state, start) = (self.automaton.idle_state(text, at), at);
            }
            // The loop over ASCII ends at a step to a state below `floor`, so that the prefilter can take over.
            let (floor, pause) = if at >= self.skip_from { (idle_end, usize::MAX) } else { (0, self.skip_from) };
            let (from, stop) = (at, text.len().min(at + CHUNK as usize).min(pause));
            let (chunk, ascii, table) = (&text.as_bytes()[..stop], self.automaton.ascii, self.automaton.table);
            while let Some(&byte @ ..0x80) = chunk.get(at) {
                let next = word(table, state + word(ascii, byte.into()));
                if next.wrapping_sub(floor) >= UNKNOWN - floor {
                    break;
                }
                (state, at) = (next, at + 1);
                start = if state < idle_end { at } else { start };
            }
            cx.charge(4 + (at - from) as u32)?;
            let (class, length) = self.automaton.class_at(text, at);
            state = word(table, state + class);
            if state >= UNKNOWN {
                return Ok(
                    (state != DEAD).then_some(Candidates { starts: start..at + 1, is_certain: state != UNKNOWN })
                );
            }
            at += length;
            start = if state < idle_end { at } else { start };
        }
    }

    /// A position from `at` on before which no match starts.
    #[inline(never)]
    fn skip(&mut self, cx: &mut Context, at: usize) -> Fallible<usize> {
        let (text, automaton) = (self.text, &self.automaton);
        let Range { start, end } = match automaton.prefix {
            [] => filter::find(cx, text.as_bytes(), at, automaton.filter, automaton.place_count as usize)?,
            _ => self.prefix.find(cx, TextRef::new(text), at)?.unwrap_or(text.len())..at,
        };
        self.gain = MOST_GAIN.min(self.gain + (start - at).min(CHUNK as usize) as i32 - SKIP_COST);
        self.skip_from = end;
        if self.gain < 0 {
            (self.gain, self.skip_from) = (SKIP_COST, start + SKIP_PAUSE);
        }
        Ok(text.ceil_char_boundary(start))
    }
}
