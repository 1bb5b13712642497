use alloc::{format, string::String, vec, vec::Vec};

use super::{Meter, Stop, Stream, Trap, fixture::Fixture, input::Ending};

/// The parts of `text`, when it arrives `chunk` bytes at a time.
fn parts(text: &[u8], chunk: usize, by_line: bool) -> Result<Vec<String>, Stop> {
    let (mut fixture, mut chunks, mut parts) = (Fixture::new(1 << 22), text.chunks(chunk), Vec::new());
    let cx = &mut fixture.cx();
    while !matches!(cx.input.ending, Ending::End) {
        match cx.read_part(by_line) {
            Err(Stop::NeedInput) => cx.input.supply(chunks.next().unwrap_or(&[])),
            part => parts.push(cx.memory().str(&part?).into()),
        }
    }
    Ok(parts)
}

#[test]
fn input_is_the_same_however_it_is_cut() {
    let long = "é".repeat(32_767);
    let text = format!("\u{feff}a\r\n\r\n{long}x\r\n{long}€€\nlast");
    for by_line in [true, false] {
        let whole = parts(text.as_bytes(), usize::MAX, by_line).unwrap();
        assert_eq!(whole.concat(), if by_line { text[3..].replace(['\r', '\n'], "") } else { text[3..].into() });
        for chunk in [1, 2, 4096, 65_536] {
            assert_eq!(parts(text.as_bytes(), chunk, by_line).unwrap(), whole);
        }
    }
}

#[test]
fn input_that_is_not_utf8_names_its_line() {
    for by_line in [true, false] {
        for (text, chunk) in [&b"a\nb\ncaf\xe9\nd\n"[..], b"a\nb\n\xe2\x82"].into_iter().zip([3, 1]) {
            for chunk in [chunk, 100] {
                assert_eq!(parts(text, chunk, by_line), Err(Trap::InvalidInput { line: 3 }.boxed().into()));
            }
        }
    }
}

#[test]
fn fuel_runs_out_just_past_its_limit_and_a_slice_ends_without_a_trap() {
    let mut fixture = Fixture::new(0);
    fixture.meter = Meter::new(Some(1_000_000), None);
    fixture.meter.start_slice(Some(10));
    for step in 1..=100_000 {
        fixture.cx().charge(10).unwrap();
        assert_eq!(fixture.meter.slice_is_over(), step > 1);
    }
    assert_eq!(fixture.cx().charge(1), Err(Trap::FuelExhausted.boxed()));
    assert_eq!(fixture.meter.fuel_used(), 1_000_000);
}

#[test]
fn output_keeps_its_order_and_ends_between_characters() {
    let mut fixture = Fixture::new(0);
    fixture.meter = Meter::new(None, Some(5));
    fixture.cx().write(Stream::Stdout, "a").unwrap();
    fixture.cx().write(Stream::Stderr, "b").unwrap();
    assert_eq!(fixture.cx().write(Stream::Stdout, "éé"), Err(Trap::OutputLimit.boxed()));
    fixture.meter.flush(&mut fixture.io);
    let expected = vec![(Stream::Stdout, "a".into()), (Stream::Stderr, "b".into()), (Stream::Stdout, "é".into())];
    assert_eq!(fixture.io.written, expected);
}

#[test]
fn joining_strings_of_any_lengths_gives_the_canonical_form() {
    let (mut fixture, letters) = (Fixture::new(1 << 20), "abcdefghijklmnopqrstuvwxyz");
    let cx = &mut fixture.cx();
    let memory = cx.memory();
    for (middle, end) in (0..=26).flat_map(|end| (0..=end).map(move |middle| (middle, end))) {
        let [left, right, whole] = [0..middle, middle..end, 0..end].map(|it| cx.new_string(&letters[it]).unwrap());
        let joined = cx.concat_strings(left, right).unwrap();
        assert_eq!((memory.str(&joined), joined == whole), (&letters[..end], end <= 7));
        let doubled = cx.concat_strings(whole, whole).unwrap();
        assert_eq!(memory.str(&doubled), letters[..end].repeat(2));
        [right, joined, doubled].into_iter().for_each(|string| memory.drop(string));
    }
    assert_eq!(fixture.heap.bytes_in_use(), 0);
}
