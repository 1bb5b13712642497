//! Maps, in insertion order.
//!
//! A map is a record of its length and four lists, so the heap frees it like any other value, and maps can share the
//! lists that they have in common. Entry `i` is item `i` of the keys, the values and the hashes. A removed entry is a
//! *hole*, with hash zero; they are closed once they outnumber the entries. Changing a
//! shared map changes its lists, which share their items with the old ones as any lists do.
//!
//! A map of more than a few entries has a table, which is probed linearly and grows when it is half full. Its size is a
//! power of two. In a bucket, the bits below that size are the entry plus one, and the rest are those of its hash.
//! An empty bucket is zero; one whose entry was removed has only its high bits set.
//!
//! After inserting `"a"`, `"b"` and `"c"` and removing `"b"`, a map is as follows. The table is shown with 8 buckets.
//!
//! ```text
//! length  2
//! keys    "a"   hole  "c"
//! values  10    hole  30
//! hashes  0x5a  0     0x93
//! table   0     0     0x59  0xf8  0x93  0  0  0
//! ```
//!
//! To find `"c"`, start at bucket `0x93 & 7`, which is 3. That was `"b"`'s, so go on. Bucket 4 has the high bits `0x90`
//! of the hash, and low bits that name entry 2, and only now is a key compared. Showing or listing the map walks the
//! entries and never the table, which is why the order is that of insertion.

mod fast;

use core::cmp::Ordering;

use super::{
    Relation, compare,
    cost::cache_misses,
    equal_strings,
    hash::{hash, hash_bits, hash_flat, hash_key, hash_string, is_plain},
    stack::{join, split},
};
pub(crate) use crate::bytecode::map::Column;
use crate::{
    bytecode::{
        Shape, ShapeId,
        map::{LAYOUT, LENGTH},
        value::{Storage, is_immediate, payload, tag, tagged},
    },
    execution::{Context, Fallible, Trap, VACANT},
    heap::Memory,
};

/// Up to this many entries and holes are searched without a table.
const LINEAR_SEARCH_MAX: u32 = 8;
/// Tables of these sizes are skipped over, to the next. That saves half of the rebuilding, and costs little memory.
const SKIPPED_SIZES: [u32; 4] = [1 << 7, 1 << 9, 1 << 11, 1 << 13];

#[derive(Clone, Copy)]
pub(crate) struct Map<'heap> {
    memory: Memory<'heap>,
    pub(crate) slot: u64,
}

/// A key's hash, and its entry plus one or else zero. As one word, it comes back from a call in a register.
#[derive(Clone, Copy)]
pub(crate) struct Lookup(u64);

impl Lookup {
    #[inline(always)]
    pub(crate) fn parts(self) -> (u32, Option<u32>) {
        let (hash, entry) = split(self.0);
        (hash, entry.checked_sub(1))
    }

    /// As the library's `find` gives it.
    #[inline(always)]
    pub(crate) fn entry_or_minus_one(self) -> u64 {
        (self.0 >> 32).wrapping_sub(1)
    }
}

impl<'heap> Map<'heap> {
    #[inline(always)]
    pub(crate) fn at(memory: Memory<'heap>, slot: u64) -> Self {
        Map { memory, slot }
    }

    pub(crate) fn new(cx: &mut Context<'heap>, keys: Storage, values: Storage, capacity: u32) -> Fallible<Self> {
        cx.charge(2)?;
        let room = capacity.into();
        let columns = [cx.new_list(keys, room)?, cx.new_list(values, room)?, cx.new_list(Storage::Half, room)?, VACANT];
        Map::from_columns(cx, cx.memory(), 0, columns)
    }

    /// An empty map of this shape.
    pub(crate) fn of_shape(cx: &mut Context<'heap>, shape: ShapeId, capacity: u32) -> Fallible<Self> {
        match *cx.shape(shape) {
            Shape::Map { key_storage, value_storage, .. } => Map::new(cx, key_storage, value_storage, capacity),
            _ => Err(Trap::Unreachable.boxed()),
        }
    }

    #[inline(always)]
    fn from_columns(cx: &mut Context, memory: Memory<'heap>, length: u64, columns: [u64; 4]) -> Fallible<Self> {
        let cell = cx.new_record(LAYOUT)?;
        memory.set_field(cell, LENGTH, length);
        (1..).zip(columns).for_each(|(slot, column)| memory.set_field(cell, slot, column));
        Ok(Map::at(memory, tagged(0, cell)))
    }

    /// Takes flat lists of keys that all differ, of their values, and of their hashes.
    #[inline(always)]
    pub(super) fn of_distinct(cx: &mut Context<'heap>, keys: u64, values: u64, hashes: u64) -> Fallible<Self> {
        let (memory, length) = (cx.memory(), cx.memory().flat_length(keys));
        let map = Map::from_columns(cx, memory, length.into(), [keys, values, hashes, VACANT])?;
        if length > LINEAR_SEARCH_MAX {
            map.rebuild_table(cx)?;
        }
        Ok(map)
    }

    /// Takes a list of values, one for each entry and hole, into a new map with the keys of this one.
    pub(crate) fn with_values(self, cx: &mut Context, values: u64) -> Fallible<Self> {
        let [keys, hashes, table] =
            [Column::Keys, Column::Hashes, Column::Table].map(|it| self.memory.dup(self.column(it)));
        Map::from_columns(cx, self.memory, self.memory.field(self.slot, LENGTH), [keys, values, hashes, table])
    }

    /// Takes the map, and gives its keys alone, which can only be given values again.
    pub(crate) fn without_values(self, cx: &mut Context) -> Fallible<Self> {
        let keys = self.with_values(cx, VACANT)?;
        self.memory.drop(self.slot);
        Ok(keys)
    }

    /// As [`with_values`](Self::with_values), for a list with one value for each entry.
    pub(crate) fn with_listed_values(self, cx: &mut Context, values: u64) -> Fallible<Self> {
        let map = self.with_values(cx, values)?;
        if map.len() < map.used_entries() {
            map.close_holes(cx, &[Column::Keys, Column::Hashes])?;
        }
        Ok(map)
    }

    #[inline(always)]
    pub(crate) fn len(self) -> u32 {
        self.memory.field(self.slot, LENGTH) as u32
    }

    /// The oldest entry, or the end if there is none. It shares a slot with the length.
    #[inline(always)]
    fn first_entry(self) -> u32 {
        split(self.memory.field(self.slot, LENGTH)).1
    }

    #[inline(always)]
    fn set_extent(self, length: u32, first_entry: u32) {
        self.memory.set_field(payload(self.slot), LENGTH, join(length, first_entry));
    }

    /// The number of entries and holes.
    #[inline(always)]
    fn used_entries(self) -> u32 {
        self.memory.length(self.column(Column::Hashes))
    }

    #[inline(always)]
    fn column(self, column: Column) -> u64 {
        self.memory.field(self.slot, column as u32)
    }

    #[inline(always)]
    fn set_column(self, column: Column, list: u64) {
        self.memory.set_field(payload(self.slot), column as u32, list);
    }

    #[inline(always)]
    fn item(self, column: Column, entry: u32) -> u64 {
        self.memory.any_item(self.column(column), entry)
    }

    #[inline(always)]
    pub(crate) fn key(self, entry: u32) -> u64 {
        self.item(Column::Keys, entry)
    }

    #[inline(always)]
    pub(crate) fn value(self, entry: u32) -> u64 {
        self.item(Column::Values, entry)
    }

    #[inline(always)]
    pub(super) fn hash(self, entry: u32) -> u32 {
        self.memory.item(self.column(Column::Hashes), Storage::Half, entry) as u32
    }

    pub(super) fn entries(self) -> impl Iterator<Item = u32> {
        (0..self.used_entries()).filter(move |&entry| self.hash(entry) != 0)
    }

    /// The first entry at or after `from`.
    pub(super) fn next_entry(self, cx: &mut Context, from: u32) -> Fallible<Option<u32>> {
        let entry = (from..self.used_entries()).find(|&entry| self.hash(entry) != 0);
        cx.charge(entry.unwrap_or(self.used_entries()) - from)?;
        Ok(entry)
    }

    /// Pays for the cache misses of one lookup. Call it before the first [`next_candidate`](Self::next_candidate).
    #[inline(always)]
    pub(super) fn charge_lookup(self, cx: &mut Context) -> Fallible<()> {
        match cache_misses(self.len()) {
            0 => Ok(()),
            fuel => cx.charge(fuel),
        }
    }

    /// The next entry that may have this hash. `probes` starts at zero; each costs fuel, so collisions are paid for.
    #[inline(always)]
    pub(super) fn next_candidate(self, cx: &mut Context, hash: u32, probes: &mut u32) -> Fallible<Option<u32>> {
        let (memory, table) = (self.memory, self.column(Column::Table));
        if is_immediate(table) {
            let entry = (*probes..self.used_entries()).find(|&entry| self.hash(entry) == hash);
            return Ok(entry.inspect(|entry| *probes = entry + 1));
        }
        let mask = memory.length(table) - 1;
        loop {
            let bucket = memory.item(table, Storage::Half, hash.wrapping_add(*probes) & mask) as u32;
            *probes += 1;
            if bucket == 0 {
                return Ok(None);
            }
            if (bucket ^ hash) & !mask == 0 && bucket & mask != 0 {
                return Ok(Some((bucket & mask) - 1));
            }
            cx.charge(1)?;
        }
    }

    /// The hash of a key, and its entry.
    #[inline(always)]
    pub(crate) fn find(self, cx: &mut Context, shape: ShapeId, key: u64) -> Fallible<(u32, Option<u32>)> {
        let found = match cx.shape(shape) {
            shape if matches!(shape, Shape::String) || is_plain(shape, key) => self.find_simple(cx, shape, key),
            _ => self.find_compound(cx, shape, key),
        };
        Ok(found?.parts())
    }

    /// The key is plain or a string.
    #[inline(never)]
    fn find_simple(self, cx: &mut Context, shape: &Shape, key: u64) -> Fallible<Lookup> {
        let mut fuel = 1;
        if let Some(found) = self.try_find(shape, key, &mut fuel) {
            return cx.charge(fuel).map(|()| found);
        }
        if is_plain(shape, key) {
            return self.search(cx, hash_bits(key), &|_, other| Ok(other == key));
        }
        let hash = hash_string(cx, key)?;
        self.search(cx, hash, &|cx, other| equal_strings(cx, other, key))
    }

    #[inline(never)]
    fn find_compound(self, cx: &mut Context, shape: ShapeId, key: u64) -> Fallible<Lookup> {
        let (memory, flat, mut fuel) = (self.memory, hash_flat(cx, shape, key), 3);
        if let Some((hash, Some(slots))) = flat {
            let same_slots = |other| (0..slots).all(|slot| memory.field(other, slot) == memory.field(key, slot));
            if let Some(found) = self.probe(hash, &mut fuel, |other| tag(other) == tag(key) && same_slots(other)) {
                return cx.charge(fuel).map(|()| found);
            }
        }
        cx.charge(fuel)?;
        let hash = flat.map_or_else(|| hash(cx, shape, key), |(hash, _)| Ok(hash))?;
        self.search(
            cx,
            hash,
            &|cx, other| Ok(compare(cx, shape, other, key, Relation::Total)? == Some(Ordering::Equal)),
        )
    }

    #[inline(never)]
    fn search(
        self,
        cx: &mut Context,
        hash: u32,
        is_key: &dyn Fn(&mut Context, u64) -> Fallible<bool>,
    ) -> Fallible<Lookup> {
        let mut probes = 0;
        self.charge_lookup(cx)?;
        let table = self.column(Column::Table);
        cx.charge(2 + if is_immediate(table) { 0 } else { self.memory.height(table) / 4 })?;
        while let Some(entry) = self.next_candidate(cx, hash, &mut probes)? {
            if is_key(cx, self.key(entry))? {
                return Ok(Lookup(join(hash, entry + 1)));
            }
            cx.charge(2)?;
        }
        Ok(Lookup(join(hash, 0)))
    }

    /// Takes the map, and gives one whose record has one owner. Its lists may still be shared.
    #[inline(always)]
    fn unshare(self, cx: &mut Context) -> Fallible<Self> {
        if self.memory.drop_if_shared(self.slot) {
            self.with_values(cx, self.memory.dup(self.column(Column::Values)))
        } else {
            Ok(self)
        }
    }

    /// Takes an item into one of the lists of an unshared map.
    #[inline(always)]
    fn replace(self, cx: &mut Context, column: Column, index: u32, item: u64) -> Fallible<()> {
        let list = self.column(column);
        if self.memory.is_writable(list) {
            self.memory.replace_item(list, index, item);
        } else {
            self.set_column(column, cx.set_item(list, index, item)?);
        }
        Ok(())
    }

    /// Takes an item onto the end of one of the lists of an unshared map.
    #[inline(always)]
    fn push(self, cx: &mut Context, column: Column, item: u64) -> Fallible<()> {
        let list = self.column(column);
        let storage = if matches!(column, Column::Hashes) { Storage::Half } else { self.memory.storage(list) };
        self.set_column(column, cx.push(list, storage, item)?);
        Ok(())
    }

    /// Takes the map and a new value for one of its entries.
    #[inline(always)]
    pub(crate) fn set_value(self, cx: &mut Context, entry: u32, value: u64) -> Fallible<Self> {
        let map = self.unshare(cx)?;
        map.replace(cx, Column::Values, entry, value)?;
        Ok(map)
    }

    /// Drops an entry's value ahead of its replacement, if there is such an entry and no other owner could see that.
    #[inline(always)]
    pub(crate) fn vacate(self, entry: u32) {
        if self.memory.is_unique(self.slot) {
            self.memory.vacate_item(self.column(Column::Values), entry);
        }
    }

    /// Takes the map and a value, and reads the key. A key that is there keeps its place.
    #[inline(always)]
    pub(crate) fn insert(self, cx: &mut Context, shape: ShapeId, key: u64, value: u64) -> Fallible<Self> {
        match self.find(cx, shape, key)? {
            (_, Some(entry)) => self.set_value(cx, entry, value),
            (hash, None) => self.append(cx, hash, key, value),
        }
    }

    /// As [`insert`](Self::insert), for a string whose shape is not at hand.
    pub(super) fn insert_by_string(self, cx: &mut Context, key: u64, value: u64) -> Fallible<Self> {
        match self.find_simple(cx, &Shape::String, key)?.parts() {
            (_, Some(entry)) => self.set_value(cx, entry, value),
            (hash, None) => self.append(cx, hash, key, value),
        }
    }

    /// As [`insert`](Self::insert), for a key that is known not to be there.
    #[inline(always)]
    pub(crate) fn insert_new(self, cx: &mut Context, shape: ShapeId, key: u64, value: u64) -> Fallible<Self> {
        let hash = if is_plain(cx.shape(shape), key) { hash_bits(key) } else { hash_key(cx, shape, key)? };
        self.append(cx, hash, key, value)
    }

    #[inline(never)]
    fn append(self, cx: &mut Context, hash: u32, key: u64, value: u64) -> Fallible<Self> {
        let mut fuel = 0;
        if self.try_append(hash, key, value, &mut fuel).is_some() {
            return cx.charge(fuel).map(|()| self);
        }
        cx.charge(8)?;
        let (map, memory) = (self.unshare(cx)?, self.memory);
        let entry = map.used_entries();
        memory.dup_item(memory.storage(map.column(Column::Keys)), key);
        map.push(cx, Column::Keys, key)?;
        map.push(cx, Column::Values, value)?;
        map.push(cx, Column::Hashes, hash.into())?;
        map.set_extent(map.len() + 1, map.first_entry());
        let table = map.column(Column::Table);
        let buckets = if is_immediate(table) { 0 } else { memory.length(table) };
        if entry < buckets / 2 || entry < buckets / 4 * 3 && !map.may_rebuild(cx) {
            map.add_to_table(cx, hash, entry)?;
        } else if entry >= LINEAR_SEARCH_MAX {
            cx.copying(|cx| map.rebuild_table(cx))?;
        }
        Ok(map)
    }

    /// Takes the map, and reads the key.
    pub(crate) fn remove(self, cx: &mut Context, shape: ShapeId, key: u64) -> Fallible<Self> {
        let (hash, Some(entry)) = self.find(cx, shape, key)? else { return Ok(self) };
        cx.charge(8)?;
        let (map, memory) = (self.unshare(cx)?, self.memory);
        for (column, item) in [(Column::Keys, VACANT), (Column::Values, VACANT), (Column::Hashes, 0)] {
            map.replace(cx, column, entry, item)?;
        }
        let mut first = map.first_entry();
        if entry == first {
            first = map.next_entry(cx, entry + 1)?.unwrap_or(map.used_entries());
        }
        map.set_extent(map.len() - 1, first);
        if map.used_entries() > 2 * map.len() && (map.used_entries() / 4 > map.len() || map.may_rebuild(cx)) {
            cx.copying(|cx| map.close_holes(cx, &[Column::Keys, Column::Values, Column::Hashes]))?;
        } else if !is_immediate(map.column(Column::Table)) {
            let table = map.column(Column::Table);
            let mask = memory.length(table) - 1;
            let mut at = hash & mask;
            while memory.item(table, Storage::Half, at) as u32 & mask != entry + 1 {
                at = (at + 1) & mask;
            }
            map.replace(cx, Column::Table, at, (!mask).into())?;
        }
        Ok(map)
    }

    /// Whether to grow the table or close the holes now that it is due. If it could not be put off, each change of
    /// one old version that is just at that point would do it again.
    fn may_rebuild(self, cx: &mut Context) -> bool {
        let cost = self.used_entries().saturating_mul(4);
        cx.may_copy(cost, cost)
    }

    /// The hashes must be the last of the columns, since they say where the holes are.
    fn close_holes(self, cx: &mut Context, columns: &[Column]) -> Fallible<()> {
        for &column in columns {
            let list = self.copy_entries(cx, column)?;
            self.memory.drop(self.column(column));
            self.set_column(column, list);
        }
        self.set_extent(self.len(), 0);
        self.rebuild_table(cx)
    }

    /// A column without its holes. If they all come before the first entry, this is a slice.
    pub(crate) fn list(self, cx: &mut Context, column: Column) -> Fallible<u64> {
        let (first, end) = (self.first_entry(), self.used_entries());
        if self.len() < end - first {
            return self.copy_entries(cx, column);
        }
        let source = self.memory.dup(self.column(column));
        if first == 0 { Ok(source) } else { cx.slice_list(source, first..end) }
    }

    /// As [`list`](Self::list), with no more than the first entry.
    pub(crate) fn oldest(self, cx: &mut Context, column: Column) -> Fallible<u64> {
        let storage = self.memory.storage(self.column(column));
        cx.charge(2)?;
        let list = cx.new_list(storage, 1)?;
        if self.len() == 0 {
            return Ok(list);
        }
        cx.push(list, storage, self.memory.dup_item(storage, self.item(column, self.first_entry())))
    }

    fn copy_entries(self, cx: &mut Context, column: Column) -> Fallible<u64> {
        let (memory, source) = (self.memory, self.column(column));
        let storage = memory.storage(source);
        let (list, hashes, mut length) = (cx.new_list(storage, self.len().into())?, self.column(Column::Hashes), 0);
        for entry in self.first_entry()..self.used_entries() {
            cx.charge(2)?;
            if memory.item(hashes, Storage::Half, entry) != 0 {
                memory.set_any_item(list, length, memory.dup_item(storage, self.item(column, entry)));
                length += 1;
            }
        }
        memory.set_length(list, length);
        Ok(list)
    }

    #[inline(never)]
    fn rebuild_table(self, cx: &mut Context) -> Fallible<()> {
        let (memory, used) = (self.memory, self.used_entries());
        memory.drop(self.column(Column::Table));
        self.set_column(Column::Table, VACANT);
        if used <= LINEAR_SEARCH_MAX {
            return Ok(());
        }
        let least = (2 * used + 1).next_power_of_two();
        let buckets = if SKIPPED_SIZES.contains(&least) { 2 * least } else { least };
        let (table, hashes) = (cx.repeat_item(Storage::Half, 0, buckets)?, self.column(Column::Hashes));
        self.set_column(Column::Table, table);
        for entry in 0..used {
            let hash = memory.item(hashes, Storage::Half, entry) as u32;
            if hash != 0 {
                let mut fuel = 0;
                let at = free_bucket(hash, buckets, &mut fuel, |at| memory.flat_item(table, Storage::Half, at));
                memory.set_item(table, Storage::Half, at, bucket(hash, entry, buckets));
                cx.charge(fuel)?;
            }
        }
        Ok(())
    }

    /// Puts an entry in the first bucket that has none.
    #[inline(always)]
    fn add_to_table(self, cx: &mut Context, hash: u32, entry: u32) -> Fallible<()> {
        let (memory, table) = (self.memory, self.column(Column::Table));
        let (buckets, mut fuel) = (memory.length(table), 0);
        let at = free_bucket(hash, buckets, &mut fuel, |at| memory.item(table, Storage::Half, at));
        cx.charge(fuel)?;
        if memory.is_writable(table) {
            memory.set_item(table, Storage::Half, at, bucket(hash, entry, buckets));
            return Ok(());
        }
        self.replace(cx, Column::Table, at, bucket(hash, entry, buckets))
    }
}

/// What a table with this many buckets holds for an entry.
#[inline(always)]
fn bucket(hash: u32, entry: u32, buckets: u32) -> u64 {
    (hash & !(buckets - 1) | (entry + 1)).into()
}

/// The first bucket for a hash that names no entry. It adds its price to `fuel`.
#[inline(always)]
fn free_bucket(hash: u32, buckets: u32, fuel: &mut u32, read: impl Fn(u32) -> u64) -> u32 {
    let (mask, mut at) = (buckets - 1, hash);
    while read(at & mask) as u32 & mask != 0 {
        at = at.wrapping_add(1);
    }
    *fuel += 4 + at.wrapping_sub(hash);
    at & mask
}
