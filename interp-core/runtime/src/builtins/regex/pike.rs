//! The Pike machine: it follows every path at once, so its time is at most the text's length times the pattern's.
//!
//! A *thread* is an instruction and the slots so far. At each position the threads are advanced in order of
//! preference, and one that comes to an instruction that another has already reached there is dropped, since it has
//! the same future. So `(a|a)*b` never has more than a few. A match drops all threads after its own.

use super::{
    instr::Instr,
    scratch::Scratch,
    search::{Search, UNSET},
};
use crate::execution::{Context, Fallible};

/// On the stack, marks a slot that is to get back the number beside it. Any other entry is an instruction to try.
const RESTORE: u32 = 1 << 31;

/// Threads, each as its instruction and then its slots.
struct Threads<'a> {
    numbers: Scratch<'a>,
    length: u32,
}

struct Pike<'s, 'a> {
    search: &'s mut Search<'a>,
    next: Threads<'a>,
    /// For each instruction, the last position at which a thread reached it.
    reached: Scratch<'a>,
    best: Scratch<'a>,
}

/// Searches from `at` until it has the match, which it leaves in the slots. Or else it gives a position, beyond what
/// the backtracker has seen, before which no match starts.
#[inline(never)]
pub(super) fn run<'a>(search: &mut Search<'a>, cx: &mut Context, mut at: usize) -> Fallible<Option<usize>> {
    let (slots, size, text) = (search.slots, search.automaton.code.len() as u32, search.text);
    let [mut reached, mut best, first, second] = [(); 4].map(|()| search.work.another());
    cx.charge(32 + size)?;
    reached.reserve(cx, 0, size)?;
    best.reserve(cx, 0, slots)?;
    (0..size).for_each(|pc| reached.set(pc, UNSET));
    let mut current = Threads { numbers: first, length: 0 };
    let mut pike = Pike { search, next: Threads { numbers: second, length: 0 }, reached, best };
    let mut matched = false;
    loop {
        let ((class, length), pair) =
            (pike.search.automaton.class_at(text, at), pike.search.automaton.pair_at(text, at));
        // After the threads that have begun comes a new one, unless a match starts further left.
        for thread in (0..current.length + u32::from(!matched)).step_by(1 + slots as usize) {
            cx.charge(4 + slots / 2)?;
            let is_new = thread == current.length;
            for slot in 0..slots {
                let fresh = if slot == 0 { at as u32 } else { UNSET };
                pike.search.work.set(slot, if is_new { fresh } else { current.numbers.get(thread + 1 + slot) });
            }
            if pike.advance(cx, if is_new { 0 } else { current.numbers.get(thread) }, at, class, pair)? {
                matched = true;
                break;
            }
        }
        core::mem::swap(&mut current, &mut pike.next);
        (pike.next.length, at) = (0, at + length.max(1));
        if length == 0 || current.length == 0 && (matched || at > pike.search.furthest) {
            break;
        }
    }
    (0..slots).for_each(|slot| pike.search.work.set(slot, if matched { pike.best.get(slot) } else { UNSET }));
    [current.numbers, pike.next.numbers, pike.reached, pike.best].iter().for_each(Scratch::release);
    Ok((!matched).then_some(at))
}

impl Pike<'_, '_> {
    /// Follows one thread, whose slots are the search's, to each instruction that takes a character. It says whether it
    /// came to a match.
    fn advance(&mut self, cx: &mut Context, mut pc: u32, at: usize, class: u32, pair: u32) -> Fallible<bool> {
        let (slots, mut top) = (self.search.slots, self.search.slots);
        loop {
            cx.charge(2)?;
            let is_first = self.reached.get(pc) != at as u32;
            self.reached.set(pc, at as u32);
            let (onward, pushed) = match self.search.automaton.instr(pc) {
                _ if !is_first => (None, None),
                Instr::Char(set) => self.take(cx, set, class, pc + 1).map(|()| (None, None))?,
                Instr::Star(set) => self.take(cx, set, class, pc).map(|()| (Some(pc + 1), None))?,
                Instr::Split(offset) => (Some(pc + 1), Some((pc.wrapping_add_signed(offset), 0))),
                Instr::Loop(offset) => (Some(pc.wrapping_add_signed(offset)), Some((pc + 1, 0))),
                Instr::Jump(offset) => (Some(pc.wrapping_add_signed(offset)), None),
                Instr::Save(slot) if slot >= slots => (Some(pc + 1), None),
                Instr::Save(slot) => {
                    let old = self.search.work.get(slot);
                    self.search.work.set(slot, at as u32);
                    (Some(pc + 1), Some((RESTORE | slot, old)))
                }
                Instr::Look(pairs) => ((pairs & pair != 0).then_some(pc + 1), None),
                Instr::Match if self.search.last_empty == Some(at) => (None, None),
                Instr::Match => {
                    (0..slots).for_each(|slot| self.best.set(slot, self.search.work.get(slot)));
                    self.best.set(1, at as u32);
                    return Ok(true);
                }
            };
            let work = &mut self.search.work;
            if let Some((target, number)) = pushed {
                work.reserve(cx, top, top + 2)?;
                work.set(top, target);
                work.set(top + 1, number);
                top += 2;
            }
            pc = onward.unwrap_or(RESTORE);
            while pc >= RESTORE {
                if top == slots {
                    return Ok(false);
                }
                top -= 2;
                pc = work.get(top);
                if pc >= RESTORE {
                    work.set(pc - RESTORE, work.get(top + 1));
                }
            }
        }
    }

    /// If the set has the class, the thread waits at `pc` for the next position.
    #[inline(always)]
    fn take(&mut self, cx: &mut Context, set: u32, class: u32, pc: u32) -> Fallible<()> {
        let (Threads { numbers, length }, slots) = (&mut self.next, self.search.slots);
        if self.search.automaton.contains(set, class) {
            cx.charge(slots / 2)?;
            numbers.reserve(cx, *length, *length + 1 + slots)?;
            numbers.set(*length, pc);
            (0..slots).for_each(|slot| numbers.set(*length + 1 + slot, self.search.work.get(slot)));
            *length += 1 + slots;
        }
        Ok(())
    }
}
