//! The DFA that says whether a text has a match, by the subset construction.
//!
//! A state is the set of instructions at which attempts that have begun now wait, with the kind of the last character.
//! A new attempt begins at every position, so that one is not listed, and in an *idle* state the set is empty. The DFA
//! stops at the first end of any match, so it needs neither preferences nor states after that. For `ab+c`:
//!
//! ```text
//! state     a     b     c       other   end
//! idle      {1}   idle  idle    idle    DEAD
//! {1}       {1}   {2}   idle    idle    DEAD
//! {2}       {1}   {2}   {4}     idle    DEAD
//! {4}       ACCEPT everywhere
//! ```
//!
//! A pattern such as `a[ab]{30}c` has billions of states. They are explored nearest first until a budget is spent,
//! and a step to any other is [`UNKNOWN`], where the search goes on without the DFA.

use alloc::{vec, vec::Vec};

use super::{
    alphabet::Alphabet,
    budget::{Budget, Compiled},
    filter::MOST_PLACES,
    instr::{Instr, Kind},
    parse::Program,
};
use crate::collections::HashMap;

/// A match ends before this character.
pub(super) const ACCEPT: u32 = u32::MAX;
/// The rest of the text has no match.
pub(super) const DEAD: u32 = u32::MAX - 1;
pub(super) const UNKNOWN: u32 = u32::MAX - 2;

/// The fuel for a DFA, beside that for each instruction, and the most that making one may take.
const BASE_FUEL: u64 = 300_000;
const FUEL_PER_INSTRUCTION: u64 = 2_000;
const MOST_FUEL: u64 = 20_000_000;
const MOST_BYTES: u64 = 4 << 20;

pub(super) struct Dfa {
    /// A row for each state, with a column for each class. An entry is where the next state's row starts.
    pub table: Vec<u32>,
    /// How many rows are idle. They come first: one for each kind, or just one if there are no assertions.
    pub idle_rows: usize,
    /// Whether a match can start only where the text does.
    pub is_anchored: bool,
    /// The most ways in which an attempt can begin.
    pub beginnings: usize,
    /// For each class, a bit for each of the first `place_count` characters of a match that it can be.
    pub places: Vec<u8>,
    pub place_count: usize,
}

/// The instructions at which attempts wait after a character, or `None` if a match ends before it.
type Successors = Option<Vec<u32>>;

struct Builder<'a, 'pay> {
    code: &'a [Instr],
    alphabet: &'a Alphabet,
    budget: &'a mut Budget<'pay>,
    /// For each instruction, the last closure that reached it.
    reached: Vec<u32>,
    closures: u32,
    /// The work ends when the budget has spent this much, or holds this much.
    last_fuel: u64,
    last_byte: u64,
}

impl Builder<'_, '_> {
    fn must_stop(&self) -> bool {
        self.budget.spent > self.last_fuel || self.budget.held > self.last_byte
    }

    /// The sets that attempts at these instructions can take next, each with the instruction that follows. `None` if
    /// one of them can match here.
    fn closure(&mut self, waiting: &[u32], pair: u32) -> Compiled<Option<Vec<(u32, u32)>>> {
        self.closures += 1;
        let (mut stack, mut takers, mut steps) = (waiting.to_vec(), Vec::new(), 0);
        while let Some(pc) = stack.pop() {
            steps += 1;
            if core::mem::replace(&mut self.reached[pc as usize], self.closures) == self.closures {
                continue;
            }
            match self.code[pc as usize] {
                Instr::Char(set) => takers.push((set, pc + 1)),
                Instr::Star(set) => {
                    takers.push((set, pc));
                    stack.push(pc + 1);
                }
                Instr::Split(offset) | Instr::Loop(offset) => stack.extend([pc + 1, pc.wrapping_add_signed(offset)]),
                Instr::Jump(offset) => stack.push(pc.wrapping_add_signed(offset)),
                Instr::Look(pairs) if pairs & pair == 0 => {}
                Instr::Save(_) | Instr::Look(_) => stack.push(pc + 1),
                Instr::Match => return self.budget.spend(30 + 2 * steps).map(|()| None),
            }
        }
        self.budget.spend(30 + 2 * steps).map(|()| Some(takers))
    }

    /// See [`Dfa::places`]. Assertions are taken to hold.
    fn places(&mut self) -> Compiled<(Vec<u8>, usize)> {
        let (alphabet, mut waiting) = (self.alphabet, vec![0]);
        let (mut places, width) = (vec![0; alphabet.kinds.len()], alphabet.set_width());
        for place in 0..MOST_PLACES {
            let Some(takers) = self.closure(&waiting, !0)? else { return Ok((places, place)) };
            let mut union = vec![0; width];
            for &(set, _) in &takers {
                self.budget.spend(width)?;
                union.iter_mut().zip(&alphabet.sets[set as usize * width..]).for_each(|(all, bits)| *all |= bits);
            }
            self.budget.spend(places.len())?;
            for (class, bits) in places.iter_mut().enumerate() {
                *bits |= (union[class / 32] >> (class % 32) & 1) as u8 * (1 << place);
            }
            waiting = takers.into_iter().map(|(_, next)| next).collect();
        }
        Ok((places, MOST_PLACES))
    }

    /// The successors for each class, unless the work must stop.
    fn row(&mut self, waiting: &[u32], before: u32) -> Compiled<Option<Vec<Successors>>> {
        let alphabet = self.alphabet;
        let mut row = vec![None; alphabet.kinds.len()];
        for kind in Kind::ALL.into_iter().filter(|kind| alphabet.kinds.contains(kind)) {
            self.budget.spend(row.len())?;
            let Some(takers) = self.closure(waiting, Kind::pair(before, kind as u32))? else { continue };
            for class in (0..alphabet.kinds.len()).filter(|&class| alphabet.kinds[class] == kind) {
                let taking = takers.iter().filter(|(set, _)| alphabet.contains(*set, class));
                let next: Vec<u32> = taking.map(|(_, next)| *next).collect();
                self.budget.spend(4 + takers.len() + 2 * next.len())?;
                self.budget.hold(next.len(), 8)?;
                if self.must_stop() {
                    return Ok(None);
                }
                row[class] = Some(next);
            }
        }
        Ok(Some(row))
    }
}

pub(super) fn build(program: &Program, alphabet: &Alphabet, budget: &mut Budget) -> Compiled<Dfa> {
    let (code, columns) = (&program.code, alphabet.kinds.len());
    let last_fuel = budget.spent + MOST_FUEL.min(BASE_FUEL + FUEL_PER_INSTRUCTION * code.len() as u64);
    budget.hold(code.len() + 8 * columns, 32)?;
    let (reached, last_byte) = (vec![0; code.len()], budget.held + MOST_BYTES);
    let mut builder = Builder { code, alphabet, budget, reached, closures: 0, last_fuel, last_byte };
    let has_assertions = code.iter().any(|instr| matches!(instr, Instr::Look(_)));
    let idle_rows = if has_assertions { Kind::ALL.len() } else { 1 };
    let later = builder.closure(&[0], Kind::pairs(&|before, _| before != Kind::Edge))?;
    let is_anchored = later.is_some_and(|takers| takers.is_empty());
    let beginnings = builder.closure(&[0], !0)?.map_or(0, |takers| takers.len());

    let (places, place_count) = builder.places()?;

    // A state is written as its kind and then its instructions.
    let mut states: Vec<Vec<u32>> = (0..idle_rows as u32).map(|kind| vec![kind]).collect();
    let mut numbers: HashMap<Vec<u32>, u32> = states.iter().cloned().zip(0..).collect();
    // What a new attempt adds to any state of each kind. It is the same as the idle state's row.
    let (mut fresh, mut table) = (Vec::<Vec<Successors>>::new(), Vec::new());
    'states: while let Some(state) = states.get(table.len() / columns) {
        let (before, is_idle) = (state[0], state.len() == 1);
        let Some(row) = builder.row(if is_idle { &[0] } else { &state[1..] }, before)? else { break };
        if is_idle {
            fresh.push(row.clone());
        } else {
            builder.budget.release(row.iter().flatten().map(Vec::len).sum(), 8);
        }
        for (class, (own, new)) in row.iter().zip(&fresh[before as usize]).enumerate() {
            let (Some(own), Some(new)) = (own, new) else {
                table.push(ACCEPT);
                continue;
            };
            let kind = alphabet.kinds[class];
            let mut next = [&[0][..], own, new].concat();
            builder.budget.spend(20 + 6 * next.len())?;
            if builder.must_stop() {
                break 'states;
            }
            next[1..].sort_unstable();
            next[0] = u32::MAX;
            next.dedup();
            next[0] = if has_assertions { kind as u32 } else { 0 };
            table.push(match numbers.get(&next) {
                _ if kind == Kind::Edge || is_anchored && next.len() == 1 => DEAD,
                Some(&number) => number,
                None => {
                    builder.budget.hold(20 + next.len(), 8)?;
                    numbers.insert(next.clone(), states.len() as u32);
                    states.push(next);
                    states.len() as u32 - 1
                }
            });
        }
        builder.budget.hold(columns, 8)?;
    }

    let rows = idle_rows.max(table.len() / columns);
    table.resize(rows * columns, UNKNOWN);
    for entry in table.iter_mut().filter(|entry| **entry < UNKNOWN) {
        *entry = if (*entry as usize) < rows { *entry * columns as u32 } else { UNKNOWN };
    }
    Ok(Dfa { table, idle_rows, is_anchored, beginnings, places, place_count })
}
