//! Equality and order.
//!
//! Most pairs of values are decided by their slots alone. The others are walked side by side, depth first, until two
//! parts differ. For `([1, 2], "a") < ([1, 3], "a")` the walk leaves the tuples on its stack, enters the lists, finds
//! `2 < 3`, and never looks at the strings. A last field needs no frame, so a linked list is compared in constant space.
//!
//! Maps are equal if they have the same entries in any order: each key of one is looked up in the other.

use core::cmp::Ordering::{self, Equal};

use super::{
    cost::cache_misses,
    map::Map,
    parts::{field_of, variant_of},
    scalar,
    scan::same_bytes,
    stack::{WorkStack, join, split},
};
use crate::{
    bytecode::{
        Shape, ShapeId,
        value::{Storage, is_immediate, payload, tag},
    },
    execution::{CHUNK, Context, Fallible, common_prefix},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// As `==`: only whether the answer is `Equal` means anything.
    Equality,
    /// As `<`: NaN is unordered.
    Partial,
    /// For sorting and keys: NaN is last and equal to itself. Zero equals its negative, as it does under `==`.
    Total,
}

/// What two values show without a look at their parts.
enum ShallowOrder {
    Same,
    Differ(Option<Ordering>),
    Inconclusive,
}

/// Compares two values. `None` is unordered, as NaN is, and as maps that differ are.
#[inline]
pub(crate) fn compare(
    cx: &mut Context,
    shape: ShapeId,
    a: u64,
    b: u64,
    relation: Relation,
) -> Fallible<Option<Ordering>> {
    match compare_shallow(cx, shape, a, b, relation)? {
        ShallowOrder::Same => Ok(Some(Equal)),
        ShallowOrder::Differ(order) => Ok(order),
        ShallowOrder::Inconclusive => compare_parts(cx, Comparison::new(shape, a, b, relation)),
    }
}

#[inline(always)]
pub(crate) fn compare_strings(cx: &mut Context, a: u64, b: u64) -> Fallible<Ordering> {
    if is_immediate(a & b) {
        // The first byte of text that differs, or else the byte of the length.
        let shift = ((a ^ b) & !0xff).trailing_zeros() & 56;
        return Ok(((a >> shift) as u8).cmp(&((b >> shift) as u8)));
    }
    let memory = cx.memory();
    if a == b { Ok(Equal) } else { compare_bytes(cx, memory.text(&a), memory.text(&b)) }
}

#[inline(always)]
pub(crate) fn equal_strings(cx: &mut Context, a: u64, b: u64) -> Fallible<bool> {
    if a == b || is_immediate(a | b) {
        return Ok(a == b);
    }
    let memory = cx.memory();
    equal_bytes(cx, memory.text(&a), memory.text(&b))
}

#[inline(always)]
pub(crate) fn equal_bytes(cx: &mut Context, a: &[u8], b: &[u8]) -> Fallible<bool> {
    Ok(a.len() == b.len() && if a.len() <= 16 { same_bytes(a, b) } else { compare_bytes(cx, a, b)?.is_eq() })
}

pub(crate) fn compare_bytes(cx: &mut Context, mut a: &[u8], mut b: &[u8]) -> Fallible<Ordering> {
    loop {
        let same = common_prefix(&a[..a.len().min(CHUNK as usize)], b);
        cx.charge(1 + same as u32 / 16)?;
        if same < CHUNK as usize {
            return Ok(a.get(same).cmp(&b.get(same)));
        }
        (a, b) = (&a[same..], &b[same..]);
    }
}

#[inline(always)]
fn compare_shallow(cx: &mut Context, shape: ShapeId, a: u64, b: u64, relation: Relation) -> Fallible<ShallowOrder> {
    let memory = cx.memory();
    let order = match cx.shape(shape) {
        Shape::Unit | Shape::Bool | Shape::I32 | Shape::I64 | Shape::Date | Shape::Function | Shape::Handle { .. } => {
            Some((a as i64).cmp(&(b as i64)))
        }
        Shape::F32 | Shape::F64 => {
            let (a, b) = (f64::from_bits(a), f64::from_bits(b));
            a.partial_cmp(&b).or((relation == Relation::Total).then(|| a.is_nan().cmp(&b.is_nan())))
        }
        Shape::String => Some(compare_strings(cx, a, b)?),
        leaf @ (Shape::Decimal | Shape::Time) => Some(scalar::compare(cx, leaf, a, b)?),
        _ if a == b && relation == Relation::Total => Some(Equal),
        pair if pair.is_pair() => Some((a as i32, payload(a) as i32).cmp(&(b as i32, payload(b) as i32))),
        Shape::Data { .. } if tag(a) != tag(b) => Some(tag(a).cmp(&tag(b))),
        Shape::Data { .. } if is_immediate(a) => Some((a as i64).cmp(&(b as i64))),
        Shape::List { .. } if relation == Relation::Equality && memory.length(a) != memory.length(b) => None,
        Shape::Map { .. } if Map::at(memory, a).len() != Map::at(memory, b).len() => None,
        _ => return Ok(ShallowOrder::Inconclusive),
    };
    Ok(if order == Some(Equal) { ShallowOrder::Same } else { ShallowOrder::Differ(order) })
}

/// Two values whose parts before `next` are equal.
#[derive(Clone, Copy)]
struct Comparison {
    shape: ShapeId,
    a: u64,
    b: u64,
    relation: Relation,
    next: u32,
    /// In maps: how far `b` has been searched for the key of `a`'s entry `next`.
    probes: u32,
    /// In maps: the entry of `b` whose key is being compared with it.
    candidate: Option<u32>,
}

enum CompareStep {
    Part { parts: Comparison, last: bool },
    End(Option<Ordering>),
}

impl Comparison {
    fn new(shape: ShapeId, a: u64, b: u64, relation: Relation) -> Self {
        Comparison { shape, a, b, relation, next: 0, probes: 0, candidate: None }
    }

    fn pack(self) -> [u64; 5] {
        let search = join(self.probes, self.candidate.map_or(0, |entry| entry + 1));
        [self.a, self.b, join(self.shape.0, self.next), search, self.relation as u64]
    }

    fn unpack([a, b, position, search, relation]: [u64; 5]) -> Self {
        let ((shape, next), (probes, candidate)) = (split(position), split(search));
        let relation = [Relation::Equality, Relation::Partial, Relation::Total][relation as usize];
        Comparison { shape: ShapeId(shape), a, b, relation, next, probes, candidate: candidate.checked_sub(1) }
    }

    #[inline(always)]
    fn step(&mut self, cx: &mut Context) -> Fallible<CompareStep> {
        let (memory, index) = (cx.memory(), self.next);
        let (shape, a, b, last) = match *cx.shape(self.shape) {
            Shape::Data { ref variants, .. } => {
                let variant = variant_of(variants, self.a);
                let Some(field) = variant.fields.get(index as usize) else { return Ok(CompareStep::End(Some(Equal))) };
                let [a, b] = [self.a, self.b].map(|value| field_of(memory, variant, field, value));
                (field.shape, a, b, index as usize + 1 == variant.fields.len())
            }
            Shape::List { item, storage } => {
                let (left, right) = (memory.length(self.a), memory.length(self.b));
                if index == left.min(right) {
                    return Ok(CompareStep::End(Some(left.cmp(&right))));
                }
                if storage == Storage::Counted {
                    cx.charge(cache_misses(left) / 4)?;
                }
                (item, memory.item(self.a, storage, index), memory.item(self.b, storage, index), false)
            }
            Shape::Map { key, value, .. } => return self.step_in_maps(cx, key, value),
            _ => return Ok(CompareStep::End(Some(Equal))),
        };
        self.next += 1;
        Ok(CompareStep::Part { parts: Comparison::new(shape, a, b, self.relation), last })
    }

    /// Keys may hold maps in their turn, so they too are compared as parts, and not by a nested lookup.
    #[inline(never)]
    fn step_in_maps(&mut self, cx: &mut Context, key: ShapeId, value: ShapeId) -> Fallible<CompareStep> {
        let (a, b) = (Map::at(cx.memory(), self.a), Map::at(cx.memory(), self.b));
        if let Some(found) = self.candidate.take() {
            let parts = Comparison::new(value, a.value(self.next), b.value(found), self.relation);
            (self.next, self.probes) = (self.next + 1, 0);
            return Ok(CompareStep::Part { parts, last: false });
        }
        let Some(entry) = a.next_entry(cx, self.next)? else { return Ok(CompareStep::End(Some(Equal))) };
        self.next = entry;
        b.charge_lookup(cx)?;
        self.candidate = b.next_candidate(cx, a.hash(entry), &mut self.probes)?;
        Ok(self.candidate.map_or(CompareStep::End(None), |candidate| CompareStep::Part {
            parts: Comparison::new(key, a.key(entry), b.key(candidate), Relation::Total),
            last: false,
        }))
    }
}

#[inline(never)]
fn compare_parts(cx: &mut Context, mut current: Comparison) -> Fallible<Option<Ordering>> {
    let Comparison { shape, a, b, relation, .. } = current;
    let Shape::Data { variants, .. } = cx.shape(shape) else { return walk(cx, current) };
    // Most tuples and records are decided by fields that have no parts, and so need no walk.
    let (memory, variant) = (cx.memory(), variant_of(variants, a));
    for field in &variant.fields {
        cx.charge(2)?;
        let [a, b] = [a, b].map(|value| field_of(memory, variant, field, value));
        match compare_shallow(cx, field.shape, a, b, relation)? {
            ShallowOrder::Same => current.next += 1,
            ShallowOrder::Differ(order) => return Ok(order),
            ShallowOrder::Inconclusive => return walk(cx, current),
        }
    }
    Ok(Some(Equal))
}

#[inline(never)]
fn walk(cx: &mut Context, mut current: Comparison) -> Fallible<Option<Ordering>> {
    let (memory, mut stack) = (cx.memory(), WorkStack::new());
    let order = 'walk: loop {
        cx.charge(4)?;
        let order = match current.step(cx)? {
            CompareStep::Part { parts, last } => {
                match compare_shallow(cx, parts.shape, parts.a, parts.b, parts.relation)? {
                    ShallowOrder::Same => continue,
                    ShallowOrder::Differ(order) => order,
                    ShallowOrder::Inconclusive => {
                        if !last {
                            stack.push(cx, current.pack())?;
                        }
                        current = parts;
                        continue;
                    }
                }
            }
            CompareStep::End(order) => order,
        };
        // A difference decides the whole comparison, unless it only rules out one candidate for a key.
        while order == Some(Equal) || current.candidate.take().is_none() {
            let Some(frame) = stack.pop(memory) else { break 'walk order };
            current = Comparison::unpack(frame);
            if order == Some(Equal) {
                break;
            }
        }
    };
    stack.release(memory);
    Ok(order)
}
