//! Hash tables and typed indices for the compiler.
//!
//! Hashes differ between 32 and 64 bits, so nothing may depend on the order in which a table is walked.

pub type HashMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
pub type HashSet<K> = hashbrown::HashSet<K, foldhash::fast::FixedState>;

/// Declares a 32-bit index type, and lets it index a `Vec` of the item that it names.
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
pub(crate) use index_type;
