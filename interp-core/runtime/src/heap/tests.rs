use alloc::{collections::VecDeque, vec, vec::Vec};

use super::layout::{self, FIRST_CELL};
use crate::{
    bytecode::value::{CellLayout, Storage, payload, tagged},
    execution::{
        Context, Fallible, Trap, VACANT,
        fixture::{Fixture, seeded},
    },
};

const CONS: CellLayout = CellLayout { slots: 2, counted: 1 };

fn chain(cx: &mut Context, length: u64) -> Fallible<u64> {
    (0..length).try_fold(VACANT, |rest, number| {
        let cell = cx.new_record(CONS)?;
        cx.memory().set_field(cell, 0, number);
        cx.memory().set_field(cell, 1, rest);
        Ok(tagged(0, cell))
    })
}

fn push_frame(fixture: &mut Fixture, size: u32) -> Fallible<()> {
    let top = fixture.heap.size();
    fixture.heap.set_largest_frame(size);
    fixture.cx().reserve_frame(top, size)
}

#[test]
fn a_cell_of_two_slots_takes_24_bytes_and_a_long_chain_is_freed_by_a_loop() {
    let mut fixture = Fixture::new(32 << 20);
    let list = chain(&mut fixture.cx(), 1_000_000).unwrap();
    assert_eq!(fixture.heap.bytes_in_use(), 24_000_000);
    assert!(fixture.heap.peak() < 24_002_000);
    fixture.heap.memory().drop(list);
    assert_eq!(fixture.heap.bytes_in_use(), 0);
}

#[test]
fn lists_keep_their_items_through_random_growth_sharing_and_freeing() {
    for seed in 0..8 {
        let (mut fixture, mut random) = (Fixture::new(3 << 20), seeded(seed));
        let mut lists: Vec<(u64, Vec<u64>)> = Vec::new();
        for step in 0..6000 {
            let (cx, at) = (&mut fixture.cx(), random(lists.len().max(1) as u32) as usize);
            let memory = cx.memory();
            match random(5) {
                choice if choice == 0 || lists.is_empty() => {
                    let scale = 1 << random(12);
                    lists.push((cx.new_list(Storage::Whole, random(scale).into()).unwrap(), vec![]));
                }
                1 => lists.push((memory.dup(lists[at].0), lists[at].1.clone())),
                2 if lists.len() < 150 => {
                    for _ in 0..random(300) {
                        lists[at].0 = cx.push(lists[at].0, Storage::Whole, step).unwrap();
                        lists[at].1.push(step);
                    }
                }
                _ => {
                    let (list, items) = lists.swap_remove(at);
                    assert!((0..memory.length(list)).map(|index| memory.item(list, Storage::Whole, index)).eq(items));
                    memory.drop(list);
                }
            }
            if step % 500 == 0 {
                fixture.heap.sweep(|_| Ok::<(), ()>(())).unwrap();
            }
        }
        assert_eq!(fixture.heap.audit(&lists.iter().map(|list| list.0).collect::<Vec<_>>()), Ok(()));
    }
}

#[test]
fn memory_freed_in_one_size_serves_another() {
    let mut fixture = Fixture::new(4 << 20);
    for slots in [2, 5, 30, 3, 100, 1] {
        let (cx, layout) = (&mut fixture.cx(), CellLayout { slots, counted: 0 });
        let cells: Vec<u32> =
            (0..3_600_000 / layout::record_size(layout)).map(|_| cx.new_record(layout).unwrap()).collect();
        cells.into_iter().for_each(|cell| cx.memory().drop(tagged(0, cell)));
        let large = cx.new_list(Storage::Byte, 3_600_000).unwrap();
        cx.memory().drop(large);
    }
    let list = chain(&mut fixture.cx(), 150_000).unwrap();
    fixture.heap.memory().drop(list);
    assert!(push_frame(&mut fixture, 3_600_000).is_ok());
}

#[test]
fn a_list_at_the_top_grows_in_place_almost_to_the_limit() {
    let mut fixture = Fixture::new(1 << 20);
    let cx = &mut fixture.cx();
    let mut list = cx.new_list(Storage::Half, 1000).unwrap();
    let cell = payload(list);
    for number in 0..240_000 {
        list = cx.push(list, Storage::Half, number).unwrap();
    }
    assert_eq!(payload(list), cell);
}

#[test]
fn sizes_that_overflow_hit_the_limit() {
    for (storage, capacity) in [(Storage::Byte, 1 << 32), (Storage::Whole, 1 << 29), (Storage::Half, u64::MAX)] {
        assert_eq!(Fixture::new(1 << 20).cx().new_list(storage, capacity), Err(Trap::MemoryLimit.boxed()));
    }
    assert_eq!(chain(&mut Fixture::new(0).cx(), 1), Err(Trap::MemoryLimit.boxed()));
}

#[test]
fn cells_and_frames_share_the_limit() {
    let mut fixture = Fixture::new(100_000);
    assert!(push_frame(&mut fixture, 60_000).is_ok());
    assert_eq!(chain(&mut fixture.cx(), 2000), Err(Trap::MemoryLimit.boxed()));
    fixture.heap.recover(&[]);
    fixture.heap.reset_peak();
    assert_eq!(fixture.heap.peak(), u64::from(FIRST_CELL));
    assert!(chain(&mut fixture.cx(), 2000).is_ok());
    assert_eq!(push_frame(&mut fixture, 60_000), Err(Trap::MemoryLimit.boxed()));
}

#[test]
fn recovery_keeps_just_what_the_roots_reach_even_after_a_trap_inside_a_sweep() {
    let mut fixture = Fixture::new(8 << 20);
    let kept = chain(&mut fixture.cx(), 1000).unwrap();
    for interrupted in [false, true] {
        fixture.heap.memory().dup(kept);
        fixture.io.interrupted = interrupted;
        let trap = if interrupted { Trap::TimeLimit } else { Trap::MemoryLimit };
        assert_eq!(chain(&mut fixture.cx(), 1_000_000), Err(trap.boxed()));
        fixture.heap.recover(&[kept, VACANT]);
        assert_eq!((fixture.heap.bytes_in_use(), fixture.heap.audit(&[kept])), (24_000, Ok(())));
    }
}

#[test]
fn the_audit_finds_a_leak_and_a_missing_reference() {
    let mut fixture = Fixture::new(1 << 20);
    let list = chain(&mut fixture.cx(), 1).unwrap();
    let mut counts = |roots: &[u64]| fixture.heap.audit(roots).err().map(|it| (it.count, it.references));
    assert_eq!([counts(&[]), counts(&[list]), counts(&[list, list])], [Some((1, 0)), None, Some((1, 2))]);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "used after it was freed")]
fn the_checked_build_catches_a_second_drop() {
    let mut fixture = Fixture::new(1 << 20);
    let list = chain(&mut fixture.cx(), 1).unwrap();
    fixture.heap.memory().drop(list);
    fixture.heap.memory().drop(list);
}

#[test]
fn a_string_that_is_copied_ever_longer_reuses_its_old_copies() {
    let mut fixture = Fixture::new(512 << 20);
    let cx = &mut fixture.cx();
    let mut text = VACANT;
    for length in (0..109_000).step_by(5) {
        let longer = cx.new_list(Storage::Byte, length).unwrap();
        cx.memory().drop(core::mem::replace(&mut text, longer));
    }
    assert!(fixture.heap.peak() < 4 * 109_000, "{}", fixture.heap.peak());
}

/// Goes through phases that each free some of the cells, and then allocate others of a new range of sizes while they
/// free a few more. It gives the most bytes that were live, and the peak.
fn random_pattern(seed: u64, limit: u64) -> Fallible<(u64, u64)> {
    const LIVE: u32 = 400_000;
    let (mut fixture, mut random) = (Fixture::new(limit), seeded(seed));
    let cx = &mut fixture.cx();
    let (mut cells, mut live, mut most) = (VecDeque::<(u64, u32)>::new(), 0, 0);
    for _ in 0..8 {
        let (order, scale, churn) = (random(3), 2 << random(13), random(3));
        let (kept, filled) = (live / 100 * random(100), LIVE / 2 + random(LIVE / 2));
        let mut shrinking = true;
        while shrinking || live < filled {
            shrinking &= live > kept;
            if shrinking || random(6) < churn {
                let freed = match order {
                    0 => cells.pop_front(),
                    1 => cells.pop_back(),
                    _ => cells.swap_remove_back(random(cells.len().max(1) as u32) as usize),
                };
                let (cell, size) = freed.unwrap_or((VACANT, 0));
                cx.memory().drop(cell);
                live -= size;
            } else {
                let bytes = 8 * (scale / 2 + random(scale / 2 + 1) - 1);
                cells.push_back((cx.new_list(Storage::Byte, bytes.into())?, layout::ITEMS + bytes));
                live += layout::ITEMS + bytes;
                most = most.max(live);
            }
        }
    }
    assert_eq!(fixture.heap.audit(&cells.iter().map(|cell| cell.0).collect::<Vec<_>>()), Ok(()));
    Ok((most.into(), fixture.heap.peak()))
}

/// `--nocapture` shows the ratios.
#[test]
fn random_patterns_run_within_their_own_peak_which_is_a_small_multiple_of_the_live_data() {
    extern crate std;
    let mut ratios: Vec<[f64; 2]> = Vec::new();
    for seed in 0..200 {
        let (live, peak) = random_pattern(seed, 64 << 20).unwrap();
        assert_eq!(random_pattern(seed, peak), Ok((live, peak)), "seed {seed}");
        let (mut fails, mut passes) = (live, peak);
        while passes - fails > live / 50 {
            let limit = fails.midpoint(passes);
            *(if random_pattern(seed, limit).is_ok() { &mut passes } else { &mut fails }) = limit;
        }
        ratios.push([passes, peak].map(|bytes| bytes as f64 / live as f64));
    }
    for (column, name) in ["limit needed", "peak"].into_iter().enumerate() {
        ratios.sort_by(|a, b| a[column].total_cmp(&b[column]));
        let (median, largest) = (ratios[ratios.len() / 2][column], ratios[ratios.len() - 1][column]);
        std::println!("{name} / live data: median {median:.2}, largest {largest:.2}");
        assert!(largest < 2.1, "{name}: {largest}");
    }
}
