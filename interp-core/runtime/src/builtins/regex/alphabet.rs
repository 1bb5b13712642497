//! Groups the characters that a pattern cannot tell apart into *classes*, which are the columns of its DFA.
//!
//! The ends of the ranges of all sets cut Unicode into *intervals*. These start as one class, and each set then splits
//! every class that it covers only in part. `\w+@` has some 1,500 intervals but three classes: `\w`, `@` and the rest.
//! Over bytes of UTF-8, the same pattern would need hundreds of states.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    budget::{Budget, Compiled},
    instr::Kind,
    parse::Program,
};

pub(super) struct Alphabet {
    /// The first character of each interval, ascending from 0.
    pub starts: Vec<u32>,
    /// The class of each interval.
    pub classes: Vec<u32>,
    /// The kind of each class. The last class has no characters, and stands for the end of the text.
    pub kinds: Vec<Kind>,
    /// For each set, [`set_width`](Self::set_width) words with a bit for each class.
    pub sets: Vec<u32>,
}

/// The index of the interval that holds a character.
pub(super) fn interval_of(starts: &[u32], character: u32) -> usize {
    starts.partition_point(|&start| start <= character) - 1
}

/// The intervals that make up a set.
fn intervals(starts: &[u32], set: &[(u32, u32)], budget: &mut Budget) -> Compiled<Vec<Range<usize>>> {
    let runs = set.iter().map(|&(first, last)| interval_of(starts, first)..interval_of(starts, last) + 1);
    let runs: Vec<_> = runs.collect();
    budget.spend(20 + 16 * runs.len() + 2 * runs.iter().map(Range::len).sum::<usize>())?;
    Ok(runs)
}

impl Alphabet {
    pub fn new(program: &Program, budget: &mut Budget) -> Compiled<Self> {
        let mut starts = vec![0];
        for set in &program.sets {
            budget.hold(2 * set.len(), 32)?;
            budget.spend(16 * set.len())?;
            starts.extend(set.iter().flat_map(|&(first, last)| [first, last + 1]));
        }
        starts.sort_unstable();
        starts.dedup();
        starts.pop_if(|last| *last > char::MAX.into());

        let (mut classes, mut sizes) = (vec![0; starts.len()], vec![starts.len() as u32]);
        // For each class: how much of it the current set covers, and then the class that this part becomes.
        let (mut covered, mut parts) = (vec![0; starts.len()], vec![0; starts.len()]);
        for set in &program.sets {
            let runs = intervals(&starts, set, budget)?;
            runs.iter().cloned().flatten().for_each(|interval| covered[classes[interval] as usize] += 1);
            for interval in runs.into_iter().flatten() {
                let class = classes[interval] as usize;
                match core::mem::take(&mut covered[class]) {
                    0 => {}
                    all if all == sizes[class] => parts[class] = class as u32,
                    some => {
                        (sizes[class], parts[class]) = (sizes[class] - some, sizes.len() as u32);
                        sizes.push(some);
                    }
                }
                classes[interval] = parts[class];
            }
        }

        let mut alphabet = Alphabet { starts, classes, kinds: vec![Kind::Other; sizes.len()], sets: Vec::new() };
        alphabet.kinds.push(Kind::Edge);
        let width = alphabet.set_width();
        budget.hold(program.sets.len(), 4 * width)?;
        alphabet.sets = vec![0; program.sets.len() * width];
        for (number, set) in program.sets.iter().enumerate() {
            let kind = program.kinds.iter().find(|(_, set)| *set as usize == number);
            for interval in intervals(&alphabet.starts, set, budget)?.into_iter().flatten() {
                let class = alphabet.classes[interval] as usize;
                alphabet.sets[number * width + class / 32] |= 1 << (class % 32);
                alphabet.kinds[class] = kind.map_or(alphabet.kinds[class], |&(kind, _)| kind);
            }
        }
        Ok(alphabet)
    }

    pub fn set_width(&self) -> usize {
        self.kinds.len().div_ceil(32)
    }

    pub fn contains(&self, set: u32, class: usize) -> bool {
        self.sets[set as usize * self.set_width() + class / 32] >> (class % 32) & 1 == 1
    }
}
