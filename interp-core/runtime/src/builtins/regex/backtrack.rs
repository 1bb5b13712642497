//! Tries a pattern at one position, by following the preferred path and going back when it fails.
//!
//! On ordinary patterns nothing is quicker, since the DFA has already chosen the place. On `(a|a)*b` it would take
//! exponential time, so it gives up once it has taken more steps than the bytes that it reached have earned.

use super::{
    automaton::{Automaton, previous},
    filter::run_length,
    instr::Instr,
    search::Search,
};
use crate::execution::{CHUNK, Context, Fallible};

/// A frame of the stack is three numbers. The first is an instruction or a slot, with one of these marks.
const FRAME: u32 = 3;
/// Then the first and the last position from which the instruction is still to be tried, last first.
const RETRY: u32 = 0;
/// Then what the slot held.
const RESTORE: u32 = 1 << 31;
const MOST_FRAMES: u32 = 8192;

/// What a byte earns, beside the steps for the ways in which an attempt can begin.
const STEPS_PER_BYTE: u64 = 32;
const STEPS_BETWEEN_CHECKS: u32 = 512;

pub(super) enum Attempt {
    /// The slots hold the match.
    Matched,
    /// The slots are as they were.
    Failed,
    GaveUp,
}

/// The set that the path from an instruction starts by taking, if that is plain to see.
#[inline(always)]
fn leading_set(automaton: &Automaton, pc: u32) -> Option<u32> {
    match automaton.instr(pc) {
        Instr::Char(set) => Some(set),
        Instr::Save(_) if let Instr::Char(set) = automaton.instr(pc + 1) => Some(set),
        _ => None,
    }
}

impl Search<'_> {
    pub(super) fn backtrack(&mut self, cx: &mut Context, start: usize) -> Fallible<Attempt> {
        let (text, slots) = (self.text, self.slots);
        let (mut pc, mut at, mut top, mut steps) = (0, start, slots, 0);
        let takes =
            |it: &Automaton, set: Option<u32>, at| set.is_none_or(|set| it.contains(set, it.class_at(text, at).0));
        let attempt = 'run: loop {
            steps += 1;
            if steps > STEPS_BETWEEN_CHECKS && !self.pay(cx, core::mem::take(&mut steps), at)? {
                return Ok(Attempt::GaveUp);
            }
            let (here, instr) = (pc, self.automaton.instr(pc));
            pc += 1;
            let frame = match instr {
                Instr::Char(set) => {
                    let (class, length) = self.automaton.class_at(text, at);
                    if self.automaton.contains(set, class) {
                        at += length;
                        continue;
                    }
                    None
                }
                Instr::Star(set) => {
                    let from = at;
                    at = self.run_end(cx, set, at)?;
                    if at == from {
                        continue;
                    }
                    Some([RETRY | pc, from as u32, previous(text, at) as u32])
                }
                Instr::Split(offset) | Instr::Loop(offset) => {
                    let mut other = here.wrapping_add_signed(offset);
                    if let Instr::Loop(_) = instr {
                        (pc, other) = (other, pc);
                    }
                    if !takes(&self.automaton, leading_set(&self.automaton, pc), at) {
                        pc = other;
                        continue;
                    }
                    Some([RETRY | other, at as u32, at as u32])
                }
                Instr::Jump(offset) => {
                    pc = here.wrapping_add_signed(offset);
                    continue;
                }
                Instr::Save(slot) if slot >= slots => continue,
                Instr::Save(slot) => {
                    let old = self.work.get(slot);
                    self.work.set(slot, at as u32);
                    Some([RESTORE | slot, old, 0])
                }
                Instr::Look(pairs) if pairs & self.automaton.pair_at(text, at) != 0 => continue,
                Instr::Match if self.last_empty != Some(at) => {
                    self.work.set(0, start as u32);
                    self.work.set(1, at as u32);
                    break Attempt::Matched;
                }
                Instr::Look(_) | Instr::Match => None,
            };
            if let Some(frame) = frame {
                if top + FRAME > self.work.room {
                    if top > slots + FRAME * MOST_FRAMES {
                        self.furthest = self.furthest.max(at);
                        break Attempt::GaveUp;
                    }
                    self.work.reserve(cx, top, top + FRAME)?;
                }
                (0..FRAME).for_each(|part| self.work.set(top + part, frame[part as usize]));
                top += FRAME;
                continue;
            }

            self.furthest = self.furthest.max(at);
            loop {
                if top == slots {
                    break 'run Attempt::Failed;
                }
                top -= FRAME;
                let (target, first) = (self.work.get(top), self.work.get(top + 1));
                if target >= RESTORE {
                    self.work.set(target - RESTORE, first);
                    continue;
                }
                (pc, at) = (target, self.work.get(top + 2) as usize);
                let (first, set) = (first as usize, leading_set(&self.automaton, pc));
                while at > first && steps <= STEPS_BETWEEN_CHECKS && !takes(&self.automaton, set, at) {
                    (at, steps) = (previous(text, at), steps + 1);
                }
                if at > first {
                    self.work.set(top + 2, previous(text, at) as u32);
                    top += FRAME;
                }
                break;
            }
        };
        let may_go_on = self.pay(cx, steps, at)?;
        Ok(if matches!(attempt, Attempt::Failed) && !may_go_on { Attempt::GaveUp } else { attempt })
    }

    /// Pays for steps, and says whether they were earned.
    #[inline]
    fn pay(&mut self, cx: &mut Context, steps: u32, at: usize) -> Fallible<bool> {
        cx.charge(4 + 2 * steps)?;
        self.steps += u64::from(steps);
        self.furthest = self.furthest.max(at);
        let per_byte = STEPS_PER_BYTE + 2 * u64::from(self.automaton.beginnings);
        let earned = per_byte * (self.furthest - self.counted_from + 16) as u64 + 4 * self.automaton.code.len() as u64;
        Ok(self.steps <= earned)
    }

    /// Where the run of characters of a set ends that starts at `at`.
    #[inline(always)]
    fn run_end(&mut self, cx: &mut Context, set: u32, mut at: usize) -> Fallible<usize> {
        let (automaton, text) = (&self.automaton, self.text);
        loop {
            let length = run_length(&text.as_bytes()[at..text.len().min(at + CHUNK as usize)], automaton.stops(set));
            at += length;
            self.steps += length as u64 + 1;
            cx.charge(3 + length as u32 / 2)?;
            match automaton.class_at(text, at) {
                (class, length) if automaton.contains(set, class) => at += length,
                _ => return Ok(at),
            }
        }
    }
}
