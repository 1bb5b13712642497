//! Hand-made guests that break the protocol get errors from the host, never a panic or a hang.

use std::time::{Duration, Instant};

use ephapax::{
    Delivery, Error, FailureKind, Task,
    backend::{Connection, HostIo, wasm::Guest},
};
use ephapax_session::{Limits, Request, Response, Run};

/// A guest with one page of memory that holds `data` at address 0, and these bodies for its exports.
fn exchange(data: &[u8], reserve: &str, handle: &str) -> ephapax::Result<Response> {
    let data: String = data.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let text = format!(
        r#"(module
             (import "ephapax" "write" (func $write (param i32 i32 i32)))
             (memory (export "memory") 1)
             (data (i32.const 0) "{data}")
             (func (export "reserve") (param i32) (result i32) {reserve})
             (func $branch (param $depth i32)
               (br_if 0 (i32.eqz (local.get $depth)))
               (call $branch (i32.sub (local.get $depth) (i32.const 1)))
               (call $branch (i32.sub (local.get $depth) (i32.const 1))))
             (func $handle (export "handle") (result i32) {handle}))"#
    );
    let limits = Limits { memory: 1 << 20, output: Some(1 << 20), ..Limits::default() };
    let run = Run { task: Task::Main, limits, argv: Vec::new(), delivery: Delivery::Print, slice: None, fresh: false };
    let mut io = HostIo::default();
    let mut guest = Guest::from_wasm(&wat::parse_str(text).unwrap())?;
    io.deadline = handle.contains("$forever").then(|| Instant::now() + Duration::from_millis(10));
    guest.exchange(Request::Run(run), &mut io)
}

fn answering(message: &[u8]) -> ephapax::Result<Response> {
    exchange(&[&(message.len() as u32).to_le_bytes(), message].concat(), "i32.const 4096", "i32.const 0")
}

fn is_fault(result: ephapax::Result<Response>) -> bool {
    matches!(result, Err(Error::Backend(_)))
}

#[test]
fn an_honest_one_is_understood() {
    assert_eq!(answering(&postcard::to_allocvec(&Response::Ready).unwrap()).unwrap(), Response::Ready);
}

#[test]
fn bad_addresses_and_lengths() {
    for address in [-1, -4, 65_533, 65_536, i32::MAX] {
        let address = format!("i32.const {address}");
        assert!(is_fault(exchange(&[1, 0, 0, 0, 0], &address, "i32.const 0")));
        assert!(is_fault(exchange(&[], "i32.const 4096", &address)));
    }
    for length in [0, 65_533, u32::MAX] {
        assert!(is_fault(exchange(&length.to_le_bytes(), "i32.const 4096", "i32.const 0")));
    }
    for (stream, address, length) in [(1, -1, 2), (1, 0, -1), (2, 65_536, 1), (3, 65_000, 1000), (9, 0, 1)] {
        let write =
            format!("(call $write (i32.const {stream}) (i32.const {address}) (i32.const {length})) i32.const 0");
        assert!(is_fault(exchange(&[1, 0, 0, 0, 0], "i32.const 4096", &write)));
    }
}

#[test]
fn damaged_messages() {
    let endless_list = [1, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    for message in [&[0xff][..], &[99], &[0, 0], &[5, 2, 0xc3, 0x28], &[5, 9, b'a'], &endless_list] {
        assert!(is_fault(answering(message)), "{message:?}");
    }
}

#[test]
fn crashes_and_other_modules() {
    assert!(is_fault(exchange(&[], "unreachable", "i32.const 0")));
    assert!(is_fault(exchange(&[], "i32.const 0", "(i32.add (call $handle) (i32.const 1))")));
    for module in ["(module)", r#"(module (import "wasi_snapshot_preview1" "proc_exit" (func (param i32))))"#] {
        assert!(Guest::from_wasm(&wat::parse_str(module).unwrap()).is_err());
    }
}

#[test]
fn none_can_reach_the_poll_page() {
    let module = r#"(module (memory (export "memory") 1)
        (func (export "reserve") (param i32) (result i32) i32.const 0)
        (func (export "handle") (result i32) (i32.load MEMORY (i32.const 0))))"#;
    let load = |memory| Guest::from_wasm(&wat::parse_str(module.replace("MEMORY", memory)).unwrap());
    assert!(load("0").is_ok());
    assert!(load("1").is_err());
}

#[test]
fn the_second_wall_stops_one_that_ignores_the_limits() {
    for (body, limit) in [
        ("(loop $forever br $forever)", FailureKind::Time),
        ("(loop $forever (i32.store (i32.const 0) (i32.const 0)) br $forever)", FailureKind::Time),
        ("(loop $forever (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536)) br $forever)", FailureKind::Time),
        ("(loop (loop $forever (br_table $forever $forever (i32.load (i32.const 0)))))", FailureKind::Time),
        ("(block $forever (return_call $handle))", FailureKind::Time),
        ("(block $forever (call $branch (i32.const 100)))", FailureKind::Time),
        ("(loop $more (drop (memory.grow (i32.const 100))) br $more)", FailureKind::Memory),
        ("(loop $more (call $write (i32.const 1) (i32.const 0) (i32.const 65536)) br $more)", FailureKind::Output),
    ] {
        assert_eq!(exchange(&[], "i32.const 0", &format!("{body} unreachable")).unwrap_err().kind(), Some(limit));
    }
}
