//! The usual cases of a map's operations, which call nothing: see `builtins/fast.rs`.
//!
//! The lists are flat, and a key is plain or a short text. Each method gives `None`, and has had no effect, in any other
//! case. It adds its price to `fuel`.

use super::{Column, LINEAR_SEARCH_MAX, Lookup, Map, bucket, free_bucket};
use crate::{
    bytecode::{
        Shape,
        value::{Storage, is_immediate},
    },
    values::{
        ShortText,
        cost::cache_misses,
        hash::{digest_short, hash_bits, is_plain},
        stack::join,
    },
};

impl Map<'_> {
    /// A key's hash, and its text unless it is plain.
    #[inline(always)]
    pub(crate) fn try_hash(self, shape: &Shape, key: u64) -> Option<(u32, Option<ShortText>)> {
        // This asks the same as `is_plain`, for the common shapes and without a jump through a table.
        let is_counted =
            || matches!(shape, Shape::String) || self.memory.is_at_least(self.column(Column::Keys), Storage::Counted);
        if matches!(shape, Shape::Bool | Shape::I32 | Shape::I64 | Shape::Date | Shape::String | Shape::Data { .. })
            && (is_immediate(key) || !is_counted())
        {
            debug_assert!(is_plain(shape, key));
            return Some((hash_bits(key), None));
        }
        let text = matches!(shape, Shape::String).then(|| ShortText::of(self.memory, key))??;
        Some((hash_bits(digest_short(text)), Some(text)))
    }

    /// As [`find`](Self::find).
    #[inline(always)]
    pub(crate) fn try_find(self, shape: &Shape, key: u64, fuel: &mut u32) -> Option<Lookup> {
        match self.try_hash(shape, key)? {
            (_, None) => self.try_find_plain(key, fuel),
            (hash, Some(text)) => self.probe(
                hash,
                fuel,
                #[inline(always)]
                |other| text.is(self.memory, other),
            ),
        }
    }

    /// As [`try_find`](Self::try_find), for a key that is known to be plain. The translator has a copy of this.
    #[inline(always)]
    pub(crate) fn try_find_plain(self, key: u64, fuel: &mut u32) -> Option<Lookup> {
        self.probe(hash_bits(key), fuel, |other| other == key)
    }

    /// `is_key` may do only a little work.
    #[inline(always)]
    pub(super) fn probe(self, hash: u32, fuel: &mut u32, is_key: impl Fn(u64) -> bool) -> Option<Lookup> {
        let (memory, keys, table) = (self.memory, self.column(Column::Keys), self.column(Column::Table));
        if is_immediate(table) {
            // Lists as short as these are always flat.
            let (hashes, mut entry) = (self.column(Column::Hashes), 0);
            while entry < memory.flat_length(hashes) {
                if memory.flat_item(hashes, Storage::Half, entry) as u32 == hash
                    && is_key(memory.any_flat_item(keys, entry))
                {
                    return Some(Lookup(join(hash, entry + 1)));
                }
                entry += 1;
            }
            return Some(Lookup(join(hash, 0)));
        }
        let mask = memory.flat_length(table).checked_sub(1).filter(|_| memory.is_flat(keys))?;
        let mut at = hash;
        loop {
            let bucket = memory.flat_item(table, Storage::Half, at & mask) as u32;
            // If the high bits are those of the hash, this leaves the entry plus one.
            let entry = (bucket ^ hash & !mask).wrapping_sub(1);
            if entry < mask && is_key(memory.any_flat_item(keys, entry)) || bucket == 0 {
                *fuel += at.wrapping_sub(hash) + cache_misses(self.len());
                return Some(Lookup(join(hash, bucket & mask)));
            }
            at = at.wrapping_add(1);
        }
    }

    /// As [`set_value`](Self::set_value), which costs nothing more. It gives the map.
    #[inline(always)]
    pub(crate) fn try_set_value(self, entry: u32, value: u64) -> Option<u64> {
        let (memory, values) = (self.memory, self.column(Column::Values));
        let is_counted = memory.is_at_least(values, Storage::Counted);
        let fits = memory.is_unique(self.slot)
            && memory.is_writable(values)
            && (!is_counted || memory.drop_if_shared(memory.flat_item(values, Storage::Counted, entry)));
        fits.then(|| {
            memory.set_any_item(values, entry, value);
            self.slot
        })
    }

    /// As [`append`](Self::append), if nothing has to grow. It gives the map.
    #[inline(always)]
    pub(crate) fn try_append(self, hash: u32, key: u64, value: u64, fuel: &mut u32) -> Option<u64> {
        let (memory, table) = (self.memory, self.column(Column::Table));
        let (keys, values, hashes) =
            (self.column(Column::Keys), self.column(Column::Values), self.column(Column::Hashes));
        let entry = memory.flat_length(hashes);
        let has_room = |list| memory.is_unique(list) && (entry as i32) < memory.capacity(list) as i32;
        if !(memory.is_unique(self.slot) && has_room(keys) && has_room(values) && has_room(hashes)) {
            return None;
        }
        if is_immediate(table) {
            (entry < LINEAR_SEARCH_MAX).then_some(())?;
        } else {
            let buckets = memory.flat_length(table);
            (memory.is_unique(table) && entry < buckets / 2).then_some(())?;
            let at = free_bucket(hash, buckets, fuel, |at| memory.flat_item(table, Storage::Half, at));
            memory.set_item(table, Storage::Half, at, bucket(hash, entry, buckets));
        }
        if memory.is_at_least(keys, Storage::Counted) {
            memory.dup(key);
        }
        memory.set_any_item(keys, entry, key);
        memory.set_any_item(values, entry, value);
        memory.set_item(hashes, Storage::Half, entry, hash.into());
        memory.set_length(keys, entry + 1);
        memory.set_length(values, entry + 1);
        memory.set_length(hashes, entry + 1);
        self.set_extent(self.len() + 1, self.first_entry());
        *fuel += 4;
        Some(self.slot)
    }
}
