//! A set of numbers that is small both when it has few members and when they are dense.
//!
//! Liveness needs a set of variables for each block. A plain bit set would make that quadratic in a long function,
//! where few are live at once. This one leaves out the words that are zero: `{1, 3, 640}` is `[(0, 0b1010), (10,
//! 0b1)]`.

use smallvec::SmallVec;

/// The non-zero words of a bit set, each with its index, in ascending order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparseSet(SmallVec<[(u32, u64); 1]>);

impl SparseSet {
    /// A measure of the work that copying it takes.
    pub fn words(&self) -> usize {
        self.0.len()
    }

    fn find(&self, word: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&word, |&(index, _)| index)
    }

    fn word(&self, word: u32) -> u64 {
        self.find(word).map_or(0, |at| self.0[at].1)
    }

    pub fn contains(&self, member: u32) -> bool {
        self.word(member / 64) >> (member % 64) & 1 == 1
    }

    /// Tells whether the member is new.
    pub fn insert(&mut self, member: u32) -> bool {
        let at = self.find(member / 64).unwrap_or_else(|at| {
            self.0.insert(at, (member / 64, 0));
            at
        });
        let before = self.0[at].1;
        self.0[at].1 |= 1 << (member % 64);
        self.0[at].1 != before
    }

    /// Tells whether the member was there.
    pub fn remove(&mut self, member: u32) -> bool {
        let Ok(at) = self.find(member / 64) else { return false };
        let before = self.0[at].1;
        let after = before & !(1 << (member % 64));
        if after == 0 {
            self.0.remove(at);
        } else {
            self.0[at].1 = after;
        }
        after != before
    }

    pub fn union_with(&mut self, other: &SparseSet) {
        let known = self.0.len();
        if known == 0 {
            return other.0.iter().for_each(|&word| self.0.push(word));
        }
        let mut at = 0;
        for &(index, bits) in &other.0 {
            while at < known && self.0[at].0 < index {
                at += 1;
            }
            if at < known && self.0[at].0 == index {
                self.0[at].1 |= bits;
            } else {
                self.0.push((index, bits));
            }
        }
        if self.0.len() > known {
            ephapax_runtime::collections::sort_by_key(&mut self.0, |&(index, _)| index);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.0.iter().flat_map(|&(index, bits)| members(index, bits))
    }

    /// The members that `other` lacks.
    pub fn difference<'a>(&'a self, other: &'a SparseSet) -> impl Iterator<Item = u32> + 'a {
        let mut others = other.0.iter().peekable();
        let words = self.0.iter().map(move |&(index, bits)| {
            while others.next_if(|&&(earlier, _)| earlier < index).is_some() {}
            (index, bits & !others.next_if(|&&(same, _)| same == index).map_or(0, |&(_, bits)| bits))
        });
        words.filter(|&(_, bits)| bits != 0).flat_map(|(index, bits)| members(index, bits))
    }
}

fn members(index: u32, mut bits: u64) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| index * 64 + bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
