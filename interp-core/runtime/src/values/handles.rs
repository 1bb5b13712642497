//! Finding the linear and affine handles in a value.

use alloc::{vec, vec::Vec};

use super::{
    map::Map,
    parts::{field_of, variant_of, variants},
};
use crate::{
    bytecode::{
        Linearity, Shape, ShapeId,
        value::{is_immediate, payload},
    },
    collections::HashSet,
    heap::Heap,
};

/// Appends the linear and affine handles in a value to `found`, some perhaps twice. A closure never holds one. It pays
/// no fuel: it visits a cell once, and none at all if the type has no such handle.
pub fn collect_handles(heap: &Heap, shapes: &[Shape], shape: ShapeId, value: u64, found: &mut Vec<u32>) {
    if !mentions_handle(shapes, shape) {
        return;
    }
    let memory = heap.memory();
    let mut shared = HashSet::default();
    let mut pending = vec![(shape, value)];
    while let Some((shape, value)) = pending.pop() {
        let mut is_new = || is_immediate(value) || memory.is_unique(value) || shared.insert((shape, payload(value)));
        match shapes[shape.index()] {
            Shape::Handle { linearity: Linearity::Affine | Linearity::Linear, .. } => found.push(value as u32),
            Shape::List { item, storage } if is_new() && mentions_handle(shapes, item) => {
                pending.extend((0..memory.length(value)).map(|index| (item, memory.item(value, storage, index))));
            }
            Shape::Map { value: part, .. } if is_new() => {
                let map = Map::at(memory, value);
                pending.extend(map.entries().map(|entry| (part, map.value(entry))));
            }
            ref pair if pair.is_pair() => {}
            Shape::Data { ref variants, .. } if is_new() => {
                let variant = variant_of(variants, value);
                pending.extend(variant.fields.iter().map(|it| (it.shape, field_of(memory, variant, it, value))));
            }
            _ => {}
        }
    }
}

fn mentions_handle(shapes: &[Shape], shape: ShapeId) -> bool {
    let (mut seen, mut pending) = (HashSet::default(), vec![shape]);
    while let Some(id) = pending.pop() {
        match &shapes[id.index()] {
            Shape::Handle { linearity: Linearity::Affine | Linearity::Linear, .. } => return true,
            _ if !seen.insert(id) => {}
            Shape::List { item: part, .. } | Shape::Map { value: part, .. } => pending.push(*part),
            other => pending.extend(variants(other).iter().flat_map(|it| &it.fields).map(|field| field.shape)),
        }
    }
    false
}
