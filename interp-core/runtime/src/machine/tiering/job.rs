//! What a machine asks to have compiled.

use alloc::vec::Vec;

/// All that the translator needs. Hosts carry it as bytes, and equal bytes give equal modules.
#[derive(Debug, PartialEq, Eq)]
pub struct Job<'a> {
    /// The address of the machine's region.
    pub region: u32,
    /// Whether to compile all that the places reach, and not only what is likely to be hot.
    pub whole: bool,
    /// Loop heads and first instructions of functions, hottest first.
    pub places: &'a [u32],
    pub code: &'a [u32],
}

impl<'a> Job<'a> {
    /// They travel in little-endian order, as wasm's memory holds them.
    pub fn to_words(&self) -> Vec<u32> {
        [&[self.region, self.whole.into(), self.places.len() as u32], self.places, self.code].concat()
    }

    pub fn words_of(bytes: &[u8]) -> Vec<u32> {
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub fn read(words: &'a [u32]) -> Option<Self> {
        let (&[region, whole, places], rest) = words.split_first_chunk()?;
        let (places, code) = rest.split_at_checked(places as usize)?;
        Some(Job { region, whole: whole != 0, places, code })
    }
}
