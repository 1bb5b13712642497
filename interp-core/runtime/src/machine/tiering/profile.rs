//! Where the evaluator has spent its fuel since code was last asked for.

use alloc::vec::Vec;

use crate::{
    bytecode::Callee,
    collections::{HashMap, sort_by},
};

/// A place with less than one part in this many of the heat is not worth compiling yet.
const LEAST_SHARE: u64 = 50;
/// What is still hot after it was asked for so often cannot be compiled.
const MOST_REQUESTS: u8 = 3;

#[derive(Default)]
pub(super) struct Profile {
    /// The fuel of the samples at each place, and of all.
    heat: HashMap<u32, u64>,
    pub total: u64,
    requests: HashMap<u32, u8>,
}

impl Profile {
    pub fn add(&mut self, place: u32, fuel: u64) {
        *self.heat.entry(place).or_default() += fuel;
        self.total += fuel;
    }

    pub fn clear(&mut self) {
        self.heat.clear();
        self.total = 0;
    }

    /// Gives the places to compile, hottest first, and starts again. In a flat profile, the mean is hot enough.
    pub fn take_hottest(&mut self) -> Vec<u32> {
        let least = self.total / LEAST_SHARE.max(self.heat.len() as u64);
        let mut hot: Vec<(u32, u64)> = self.heat.drain().filter(|&(_, heat)| heat >= least).collect();
        self.total = 0;
        sort_by(&mut hot, |a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
        let may_request = |place: &u32| {
            let requests = self.requests.entry(*place).or_default();
            *requests = requests.saturating_add(1);
            *requests <= MOST_REQUESTS
        };
        hot.into_iter().map(|(place, _)| place).filter(may_request).collect()
    }

    /// Forgets the samples in code that is gone, which starts at `end`.
    pub fn cut(&mut self, end: Callee) {
        self.heat.retain(|&place, _| place < end.0);
        self.total = self.heat.values().sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_what_is_hot_and_gives_up_on_what_stays_so() {
        let mut profile = Profile::default();
        for expected in [&[9, 7][..], &[9, 7], &[9, 7], &[]] {
            [(7, 300), (8, 1), (9, 400), (7, 50)].into_iter().for_each(|(place, fuel)| profile.add(place, fuel));
            assert_eq!(profile.take_hottest(), expected);
        }
    }

    #[test]
    fn a_flat_profile_is_all_hot() {
        let mut profile = Profile::default();
        (0..500).for_each(|place| profile.add(place, 10));
        assert_eq!(profile.take_hottest().len(), 500);
    }
}
