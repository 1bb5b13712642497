//! A guest that returns to its snapshot keeps nothing of a call, even if it tries to.

#![cfg(target_os = "linux")]

use ephapax::backend::{
    Connection, HostIo,
    wasm::{GUEST, Guest},
};
use ephapax_session::{Request, Response};
use wasmparser::{ExternalKind, Operator, Parser, Payload};

/// Its memory has stored, frozen and blank parts. Each request is answered by whether any sampled byte or its global
/// differs from the start, and then it runs `spoil`. The request's second byte is a number for that to use.
fn spy(spoil: &str) -> Guest {
    let text = format!(
        r#"(module
             (memory (export "memory") 128)
             (global $kept (export "kept") (mut i32) (i32.const 0))
             ;; frozen: the second and third MiB; blank: the fifth to the seventh
             (data (i32.const 64) "\00\00\10\00\00\00\30\00\00\00\40\00\00\00\70\00")
             (data (i32.const 128) "\01\00\00\00\00")
             (func (export "layout") (result i32) (i32.const 64))
             (func (export "reserve") (param i32) (result i32) (i32.const 256))
             (func (export "handle") (result i32) (local $at i32) (local $seen i32) (local $page i32)
               (local.set $seen (i32.or (global.get $kept) (i32.ne (memory.size) (i32.const 128))))
               (local.set $at (i32.const 1000))
               (loop $pages
                 (local.set $seen (i32.or (local.get $seen) (i32.load (local.get $at))))
                 (local.set $at (i32.add (local.get $at) (i32.const {STRIDE})))
                 (br_if $pages (i32.lt_u (local.get $at) (i32.const 0x800000))))
               (if (local.get $seen) (then unreachable))
               (local.set $page (i32.add (i32.mul (i32.load8_u (i32.const 258)) (i32.const {STRIDE})) (i32.const 1000)))
               {spoil}
               (i32.const 128)))"#
    );
    let snapshot = Guest::from_wasm(&wat::parse_str(text).unwrap()).unwrap().snapshot().unwrap();
    Guest::from_snapshot(&snapshot).unwrap()
}

/// The spy samples one word in so many bytes, and `$page` is one of its first 128 samples.
const STRIDE: u32 = 1 << 16;

fn finds_nothing(guest: &mut Guest, sample: u8) -> bool {
    let request = Request::Complete(char::from(sample).into());
    matches!(guest.exchange(request, &mut HostIo::default()), Ok(Response::Ready))
}

fn is_frozen(sample: u8) -> bool {
    (16..48).contains(&sample)
}

#[test]
fn the_spy_finds_what_it_left_unless_it_is_reset() {
    for spoil in ["(i32.store (local.get $page) (i32.const 1))", "(global.set $kept (i32.const 1))"] {
        let mut guest = spy(spoil);
        assert!(finds_nothing(&mut guest, 100));
        assert!(!finds_nothing(&mut guest, 100));
    }
}

#[test]
fn a_reset_wipes_memory_and_globals() {
    let few = "(i32.store (local.get $page) (i32.const 1)) (global.set $kept (i32.const 1))";
    let many = "(memory.fill (i32.const 0x300000) (i32.const 1) (i32.const 0x500000))";
    for (spoil, rounds) in [(few, if ephapax_tests::case::is_full_run() { 1_000_000 } else { 2000 }), (many, 5)] {
        let (mut guest, mut random) = (spy(spoil), fastrand::Rng::with_seed(1));
        for sample in std::iter::repeat_with(|| random.u8(..128)).filter(|&it| !is_frozen(it)).take(rounds) {
            assert!(finds_nothing(&mut guest, sample) && guest.reset());
        }
    }
}

#[test]
fn a_guest_that_grew_or_wrote_to_its_constants_is_not_used_again() {
    for spoil in [
        "(drop (memory.grow (i32.const 1)))",
        "(i32.store (local.get $page) (i32.const 1))",
        "(memory.fill (local.get $page) (i32.const 1) (i32.const 100000))",
    ] {
        let mut guest = spy(spoil);
        assert!(finds_nothing(&mut guest, 20));
        assert!(!guest.reset());
    }
}

#[test]
fn the_real_guest_has_no_state_that_a_reset_misses() {
    let (mut mutable, mut exported) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(GUEST).take_while(|_| !GUEST.is_empty()) {
        match payload.unwrap() {
            Payload::GlobalSection(globals) => {
                mutable.extend((0..).zip(globals).filter(|(_, it)| it.as_ref().unwrap().ty.mutable).map(|it| it.0));
            }
            Payload::ExportSection(exports) => {
                let globals = exports.into_iter().flatten().filter(|export| export.kind == ExternalKind::Global);
                exported.extend(globals.map(|export| export.index));
            }
            Payload::CodeSectionEntry(body) => {
                use Operator::*;
                for operator in body.get_operators_reader().unwrap().into_iter().map(Result::unwrap) {
                    let writes_table = matches!(operator, TableSet { .. } | TableGrow { .. } | TableFill { .. })
                        || matches!(operator, TableCopy { .. } | TableInit { .. });
                    assert!(!writes_table && !matches!(operator, DataDrop { .. } | ElemDrop { .. }));
                }
            }
            _ => {}
        }
    }
    assert!(mutable.iter().all(|global| exported.contains(global)));
}
