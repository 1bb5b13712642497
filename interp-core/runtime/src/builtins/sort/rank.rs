//! A number for one part of each key, such that a part with a lower one comes first.
//!
//! The parts of a tuple or a record are its fields, and any other key is its own only part. A string's rank is its first
//! seven bytes after those that all the strings share, and then how many bytes it has there, up to eight.

use super::row::Row;
use crate::{
    bytecode::{Shape, ShapeId, VariantShape},
    execution::{Context, Fallible, TextRef, common_prefix},
    heap::Memory,
    values::{cost::cache_misses, parts::field_of, scalar},
};

const SIGN: u64 = 1 << 63;
/// The most bytes that strings are tested for sharing.
const LONGEST_PREFIX: usize = 64;

/// A list of keys. Words name them by their low bits.
pub(super) struct Keys<'a> {
    memory: Memory<'a>,
    list: u64,
    pub shape: ShapeId,
    fields: Option<&'a VariantShape>,
    pub index_bits: u32,
    /// The price of reaching one key. Those that are cells may lie anywhere in the heap.
    pub fuel: u32,
}

/// What it says of two parts that they have the same rank.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ties {
    AreEqual,
    MayDiffer,
}

impl<'a> Keys<'a> {
    /// `list` has at least two values of this shape.
    pub fn new(cx: &Context<'a>, shape: ShapeId, list: u64) -> Self {
        let fields = match cx.shape(shape) {
            data @ Shape::Data { variants, .. } if variants.len() == 1 && !data.is_pair() => variants.first(),
            _ => None,
        };
        let (memory, count) = (cx.memory(), cx.memory().length(list));
        let fuel = 1 + if cx.shape(shape).is_counted() { cache_misses(count) / 6 } else { 0 };
        Keys { memory, list, shape, fields, index_bits: 1 + (count - 1).ilog2(), fuel }
    }

    pub fn parts(&self) -> usize {
        self.fields.map_or(1, |variant| variant.fields.len())
    }

    #[inline(always)]
    pub fn index(&self, word: u64) -> u32 {
        word as u32 & !(u32::MAX << self.index_bits)
    }

    #[inline(always)]
    pub fn key(&self, word: u64) -> u64 {
        self.memory.any_item(self.list, self.index(word))
    }

    #[inline(always)]
    fn part(&self, word: u64, part: usize) -> u64 {
        let key = self.key(word);
        self.fields.map_or(key, |variant| field_of(self.memory, variant, &variant.fields[part], key))
    }

    /// Writes the rank of a part of each key that `words` name. A part that has no ranks gets zeros.
    pub fn rank(&self, cx: &mut Context, words: Row<u64>, part: usize, ranks: Row<u64>) -> Fallible<Ties> {
        let shape = cx.shape(self.fields.map_or(self.shape, |variant| variant.fields[part].shape));
        let shared = if matches!(shape, Shape::String) { self.shared_bytes(cx, words, part)? } else { 0 };
        let (memory, mut ties) = (self.memory, Ties::AreEqual);
        for at in 0..words.count {
            cx.charge(self.fuel)?;
            let value = self.part(words.get(memory, at), part);
            let (rank, is_whole) = match shape {
                Shape::String => {
                    let text = TextRef::of(memory, &value);
                    let rest = text.len() - shared;
                    (text.word(shared).swap_bytes() & !0xff | rest.min(8) as u64, rest < 8)
                }
                Shape::Unit | Shape::Bool | Shape::I32 | Shape::I64 | Shape::Date => (value ^ SIGN, true),
                Shape::F32 | Shape::F64 if f64::from_bits(value).is_nan() => (u64::MAX, true),
                // The bits are a sign and a magnitude, so both zeros get one rank.
                Shape::F32 | Shape::F64 => (if value < SIGN { SIGN + value } else { SIGN - (value - SIGN) }, true),
                Shape::Decimal => (scalar::decimal(memory, value).rank() as u64 ^ SIGN, false),
                Shape::Time => (scalar::time(memory, value).seconds as u64 ^ SIGN, false),
                pair if pair.is_pair() => (value.rotate_left(32) ^ (SIGN | SIGN >> 32), true),
                _ => (0, false),
            };
            ranks.set(memory, at, rank);
            ties = if is_whole { ties } else { Ties::MayDiffer };
        }
        Ok(ties)
    }

    fn shared_bytes(&self, cx: &mut Context, words: Row<u64>, part: usize) -> Fallible<usize> {
        let first = self.part(words.get(self.memory, 0), part);
        let first = self.memory.text(&first);
        let (mut shared, mut at) = (first.len().min(LONGEST_PREFIX), 1);
        while shared > 0 && at < words.count {
            cx.charge(self.fuel)?;
            shared = common_prefix(&first[..shared], self.memory.text(&self.part(words.get(self.memory, at), part)));
            at += 1;
        }
        Ok(shared)
    }
}
