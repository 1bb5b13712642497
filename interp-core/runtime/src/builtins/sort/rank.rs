//! A number for each key, such that a key with a lower one comes first. Keys with the same number may still differ.
//!
//! A string's rank is its first eight bytes after those that all the keys share, and a tuple's is that of its first field.

use crate::{
    bytecode::{FieldShape, Shape, ShapeId, VariantShape, value::Storage},
    execution::{Context, Fallible, TextRef, common_prefix},
    heap::Memory,
    values::{cost::cache_misses, parts::field_of, scalar},
};

const SIGN: u64 = 1 << 63;
/// The most bytes that strings are tested for sharing.
const LONGEST_PREFIX: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum RankedBy {
    Integer,
    Float,
    Decimal,
    Time,
    Pair,
    Text { shared: usize },
    Nothing,
}

/// How to rank the keys of one list.
pub(super) struct Ranks<'a> {
    memory: Memory<'a>,
    keys: u64,
    storage: Storage,
    first_field: Option<(&'a VariantShape, &'a FieldShape)>,
    by: RankedBy,
}

impl<'a> Ranks<'a> {
    /// `keys` is a list that is not empty, of values of this shape.
    pub fn new(cx: &mut Context<'a>, shape: ShapeId, keys: u64) -> Fallible<Self> {
        let first_field = match cx.shape(shape) {
            data @ Shape::Data { variants, .. } if variants.len() == 1 && !data.is_pair() => {
                variants[0].fields.first().map(|field| (&variants[0], field))
            }
            _ => None,
        };
        let by = match cx.shape(first_field.map_or(shape, |(_, field)| field.shape)) {
            Shape::Unit | Shape::Bool | Shape::I32 | Shape::I64 | Shape::Date => RankedBy::Integer,
            Shape::Decimal => RankedBy::Decimal,
            Shape::Time => RankedBy::Time,
            Shape::F32 | Shape::F64 => RankedBy::Float,
            Shape::String => RankedBy::Text { shared: 0 },
            pair if pair.is_pair() => RankedBy::Pair,
            _ => RankedBy::Nothing,
        };
        let memory = cx.memory();
        let mut ranks = Ranks { memory, keys, storage: memory.storage(keys), first_field, by };
        if matches!(by, RankedBy::Text { .. }) {
            ranks.by = RankedBy::Text { shared: ranks.shared_bytes(cx)? };
        }
        Ok(ranks)
    }

    fn shared_bytes(&self, cx: &mut Context) -> Fallible<usize> {
        let first = self.leading_part(0);
        let first = self.memory.text(&first);
        let (mut shared, mut index) = (first.len().min(LONGEST_PREFIX), 1);
        while shared > 0 && index < self.memory.length(self.keys) {
            cx.charge(self.fuel())?;
            shared = common_prefix(&first[..shared], self.memory.text(&self.leading_part(index)));
            index += 1;
        }
        Ok(shared)
    }

    /// Whether keys of the same rank are equal.
    pub fn are_exact(&self) -> bool {
        self.first_field.is_none() && matches!(self.by, RankedBy::Integer | RankedBy::Float | RankedBy::Pair)
    }

    /// The price of reaching one key. Those that are cells may lie anywhere in the heap.
    pub fn fuel(&self) -> u32 {
        let count = if self.storage == Storage::Counted { self.memory.length(self.keys) } else { 0 };
        1 + cache_misses(count) / 6
    }

    #[inline(always)]
    pub fn key(&self, index: u32) -> u64 {
        self.memory.item(self.keys, self.storage, index)
    }

    #[inline(always)]
    fn leading_part(&self, index: u32) -> u64 {
        let key = self.key(index);
        self.first_field.map_or(key, |(variant, field)| field_of(self.memory, variant, field, key))
    }

    #[inline(always)]
    pub fn rank(&self, index: u32) -> u64 {
        let part = self.leading_part(index);
        match self.by {
            RankedBy::Integer => part ^ SIGN,
            RankedBy::Float if f64::from_bits(part).is_nan() => u64::MAX,
            // The bits are a sign and a magnitude, so both zeros get one rank.
            RankedBy::Float if part >= SIGN => SIGN - (part - SIGN),
            RankedBy::Float => part | SIGN,
            RankedBy::Decimal => scalar::decimal(self.memory, part).rank() as u64 ^ SIGN,
            RankedBy::Time => scalar::time(self.memory, part).seconds as u64 ^ SIGN,
            RankedBy::Pair => part.rotate_left(32) ^ (SIGN | SIGN >> 32),
            RankedBy::Text { shared } => TextRef::of(self.memory, &part).word(shared).swap_bytes(),
            RankedBy::Nothing => 0,
        }
    }
}
