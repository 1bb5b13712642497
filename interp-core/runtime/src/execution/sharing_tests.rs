//! Lists and strings against plain models. Each step changes a random version, which may be kept, and all are read.

use alloc::{
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    Context, Trap,
    fixture::{Fixture, seeded},
};
use crate::{
    bytecode::value::{Storage, is_immediate},
    heap::{Frozen, Heap},
};

const VERSIONS: usize = 6;

/// A version to change, with its reference. Half of the time the old one stays.
fn pick<T: Clone>(cx: &Context, versions: &mut Vec<(u64, T)>, random: &mut impl FnMut(u32) -> u32) -> (u64, T) {
    if versions.len() > VERSIONS {
        cx.memory().drop(versions.remove(random(VERSIONS as u32) as usize).0);
    }
    let at = if random(4) == 0 { random(versions.len() as u32) as usize } else { versions.len() - 1 };
    if versions.len() > 1 && random(2) == 0 {
        return versions.remove(at);
    }
    (cx.memory().dup(versions[at].0), versions[at].1.clone())
}

/// Audits the heap, and goes on in a new one where all the versions are frozen.
fn freeze<T>(fixture: &mut Fixture, versions: &mut [(u64, T)]) {
    fixture.heap.audit(&versions.iter().map(|it| it.0).collect::<Vec<_>>()).unwrap();
    let mut frozen = Frozen::default();
    versions.iter_mut().for_each(|it| it.0 = frozen.add(&fixture.heap, it.0));
    fixture.heap = Heap::with_frozen(&frozen.cells, 1 << 24).unwrap();
}

/// Mostly a little less than all, since a short slice is flat.
fn random_range(length: usize, random: &mut impl FnMut(u32) -> u32) -> (u32, u32) {
    let most = if random(20) == 0 || length > 6000 { length as u32 / 2 } else { (length as u32 / 2).min(3) };
    (random(most + 1), length as u32 - random(most + 1))
}

#[test]
fn lists_agree_with_vectors() {
    for storage in [Storage::Byte, Storage::Half, Storage::Whole, Storage::Counted] {
        let (mut fixture, mut random) = (Fixture::new(1 << 24), seeded(storage as u64));
        let item = |cx: &mut Context, number: u32| match storage {
            Storage::Counted => cx.repeat_item(Storage::Half, number.into(), 1).unwrap(),
            _ => number.into(),
        };
        let mut versions = vec![(fixture.cx().new_list(storage, 0).unwrap(), Vec::<u32>::new())];
        let (mut highest, mut views, mut flattened) = (0, 0, 0);
        for step in 1..=4000 {
            let cx = &mut fixture.cx();
            let (memory, (old, mut model)) = (cx.memory(), pick(cx, &mut versions, &mut random));
            let (was_flat, number) = (memory.is_flat(old), random(200));
            let list = match random(7) {
                0 | 1 if !model.is_empty() => {
                    let (index, item) = (random(model.len() as u32), item(cx, number));
                    model[index as usize] = number;
                    cx.set_item(old, index, item)
                }
                2 => {
                    let item = item(cx, number);
                    model.push(number);
                    cx.push(old, storage, item)
                }
                3 => {
                    let (item, count) = (item(cx, number), random(40));
                    let front = cx.repeat_item(storage, item, count).unwrap();
                    model.splice(0..0, vec![number; count as usize]);
                    let joined = cx.concat_lists(front, old);
                    memory.drop(old);
                    memory.drop(if storage == Storage::Counted { item } else { 1 });
                    joined
                }
                4 if model.len() < 3000 => {
                    let (other, items) = &versions[random(versions.len() as u32) as usize];
                    model.extend(items);
                    cx.concat_lists(old, *other)
                }
                _ => {
                    let (from, to) = random_range(model.len(), &mut random);
                    model = model[from as usize..to as usize].to_vec();
                    cx.slice_list(old, from..to)
                }
            }
            .unwrap();
            highest = highest.max(memory.height(list));
            views += u32::from(!memory.is_flat(list) && memory.height(list) == 0);
            flattened += u32::from(!was_flat && memory.is_flat(list));
            versions.push((list, model));
            for (list, model) in versions.iter().filter(|_| step % 50 == 0) {
                let number =
                    |item| if storage == Storage::Counted { memory.item(item, Storage::Half, 0) } else { item };
                let numbers = (0..memory.length(*list)).map(|index| number(memory.item(*list, storage, index)) as u32);
                assert!(numbers.eq(model.iter().copied()), "{storage:?}, step {step}");
            }
            if step % 500 == 0 {
                freeze(&mut fixture, &mut versions);
            }
        }
        assert!(highest >= 4 && views > 0 && flattened > 0, "{storage:?}: {highest} {views} {flattened}");
    }
}

#[test]
fn strings_agree_with_plain_ones() {
    let (mut fixture, mut random) = (Fixture::new(1 << 24), seeded(7));
    let start: String = (0..1500).map(|number| number.to_string()).collect();
    let mut versions = vec![(fixture.cx().new_string(&start).unwrap(), start)];
    let (mut views, mut flattened) = (0, 0);
    for step in 1..=20_000 {
        let cx = &mut fixture.cx();
        let (memory, (old, model)) = (cx.memory(), pick(cx, &mut versions, &mut random));
        let is_view = |string| !is_immediate(string) && !memory.is_flat(string);
        let (was_view, word) = (is_view(old), step.to_string().repeat(random(5) as usize));
        let short = cx.new_string(&word).unwrap();
        let (string, model) = match random(7) {
            0 | 1 => (cx.concat_strings(old, short), model + &word),
            2 | 3 => (cx.concat_strings(memory.dup(short), old).inspect(|_| memory.drop(old)), word + &model),
            4 if model.len() < 2000 => (cx.concat_strings(old, old), model.repeat(2)),
            _ => {
                let (from, to) = random_range(model.len(), &mut random);
                let part = from as usize..to as usize;
                let string = cx.substring(old, &memory.str(&old)[part.clone()]);
                memory.drop(old);
                (string, model[part].into())
            }
        };
        let string = string.unwrap();
        memory.drop(short);
        views += u32::from(is_view(string));
        flattened += u32::from(was_view && !is_view(string));
        versions.push((string, model));
        versions.iter().for_each(|(string, model)| assert!(memory.str(string) == model, "step {step}"));
        if step % 1000 == 0 {
            freeze(&mut fixture, &mut versions);
        }
    }
    assert!(views > 1000 && flattened > 0, "{views} {flattened}");
}

#[test]
fn a_small_slice_lets_its_text_go() {
    let mut fixture = Fixture::new(1 << 22);
    let cx = &mut fixture.cx();
    let memory = cx.memory();
    for _ in 0..20 {
        let text = cx.new_string(&"x".repeat(1 << 20)).unwrap();
        (0..10).for_each(|at| _ = cx.substring(text, &memory.str(&text)[at..at + 5000]).unwrap());
        memory.drop(text);
    }
    assert!(fixture.heap.bytes_in_use() < 1 << 20);
}

#[test]
fn a_list_that_shares_its_items_is_still_bounded_by_the_memory() {
    let mut fixture = Fixture::new(1 << 20);
    let cx = &mut fixture.cx();
    let list = cx.repeat_item(Storage::Half, 0, 1000).unwrap();
    let doubled = (0..12).try_fold(list, |list, _| cx.concat_lists(cx.memory().dup(list), list));
    assert_eq!(doubled, Err(Trap::MemoryLimit.boxed()));
}
