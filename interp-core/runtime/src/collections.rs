//! Hash tables, sorting and typed indices.
//!
//! Hashes differ between 32 and 64 bits, so nothing may depend on the order in which a table is walked.

use alloc::vec::Vec;
use core::cmp::Ordering;

pub type HashMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
pub type HashSet<K> = hashbrown::HashSet<K, foldhash::fast::FixedState>;

/// A stable sort. The standard one adds kilobytes to the guest for each type and key; these all share one copy.
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return;
    }
    let mut source = sorted_indices(items.len(), &|a, b| compare(&items[a], &items[b]));
    for start in 0..items.len() {
        let mut at = start;
        // Follows one cycle of the permutation, and marks each place on it as done.
        loop {
            let from = core::mem::replace(&mut source[at], at);
            if from == start {
                break;
            }
            items.swap(at, from);
            at = from;
        }
    }
}

pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

#[inline(never)]
fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

/// Declares a 32-bit index type, and lets it index a `Vec` of the item that it names.
#[macro_export]
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident $(=> $item:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        $(
            impl core::ops::Index<$name> for alloc::vec::Vec<$item> {
                type Output = $item;
                fn index(&self, id: $name) -> &$item {
                    &self[id.index()]
                }
            }

            impl core::ops::IndexMut<$name> for alloc::vec::Vec<$item> {
                fn index_mut(&mut self, id: $name) -> &mut $item {
                    &mut self[id.index()]
                }
            }
        )?
    };
}
pub use index_type;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_every_short_list_as_the_standard_sort_does() {
        for code in 0..4u32.pow(6) {
            let mut items: Vec<(u32, u32)> = (0..6).map(|place| (code >> (2 * place) & 3, place)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|&(key, _)| key);
            sort_by_key(&mut items, |&(key, _)| key);
            assert_eq!(items, expected);
        }
    }
}
