//! The library in the children of a real `fork`, as in a prefork server.
//!
//! This is one test in a binary of its own, since the threads of other tests would hold locks that are not ours.

#![cfg(unix)]
#![allow(unsafe_code)]

use std::{
    future, io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use ephapax::{
    Backend, FailureKind, Host, Limits, Program, Sandbox,
    backend::{Connection, HostIo, wasm::Guest},
};
use ephapax_session::Request;

const SOURCE: &str = r#"extern "host" { fn never(): I32 }
fn next(n: I32): I32 = n + 1
fn spin(): I32 = spin()
fn wait(): I32 = never()
fn read(): I32 = String.len(IO.read_line())"#;

/// A guest that never asks whether to stop.
const RUNAWAY: &str = r#"(module
  (memory (export "memory") 1)
  (func (export "reserve") (param i32) (result i32) i32.const 0)
  (func (export "handle") (result i32) (loop $forever br $forever) unreachable))"#;

const SHORT: Duration = Duration::from_millis(10);

/// Fails if `work` panics or hangs in a child.
fn in_child(work: impl FnOnce()) {
    // SAFETY: the child runs only the library, whose safety after a fork is under test, and never returns.
    match unsafe { libc::fork() } {
        -1 => panic!("cannot fork: {}", io::Error::last_os_error()),
        0 => {
            // SAFETY: it only sets a timer, whose signal ends a child that hangs.
            unsafe { libc::alarm(120) };
            let failed = catch_unwind(AssertUnwindSafe(work)).is_err();
            // SAFETY: it ends the process, without the exit handlers that belong to the parent.
            unsafe { libc::_exit(failed.into()) }
        }
        child => {
            let mut status = 0;
            // SAFETY: `status` is valid for the write.
            assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
            assert_eq!(status, 0, "the child failed or hung");
        }
    }
}

fn sandbox(backend: Backend) -> Sandbox {
    let host = Host::new().max_wait(Some(SHORT)).async_function("never", future::pending::<i32>);
    Sandbox::new().backend(backend).host(host).limits(Limits::generous())
}

fn time_runs_out(program: &Program, function: &str) {
    let (reader, _silent_writer) = io::pipe().unwrap();
    let mut instance = program.instance().limits(Limits { time: Some(SHORT), ..Limits::generous() }).stdin(reader);
    assert_eq!(instance.call::<i32>(function, ()).unwrap_err().kind(), Some(FailureKind::Time), "{function}");
}

/// Each `n` gives another program, so the compiled backend has to run Cranelift.
fn compiles_and_runs(backend: Backend, n: i32) {
    let program = sandbox(backend).compile(format!("fn add(x: I32): I32 = x + {n}")).unwrap();
    assert_eq!(program.call::<i32>("add", (1,)).unwrap(), n + 1);
}

fn the_second_wall_stands() {
    let mut guest = Guest::from_wasm(&wat::parse_str(RUNAWAY).unwrap()).unwrap();
    let mut io = HostIo::default();
    io.deadline = Some(Instant::now() + SHORT);
    assert_eq!(guest.exchange(Request::Export, &mut io).unwrap_err().kind(), Some(FailureKind::Time));
}

fn everything_works(backend: Backend, program: &Program, n: i32) {
    assert_eq!(program.call::<i32>("next", (n,)).unwrap(), n + 1);
    ["spin", "wait", "read"].iter().for_each(|function| time_runs_out(program, function));
    compiles_and_runs(backend, n);
    if backend != Backend::Native {
        the_second_wall_stands();
    }
}

/// Forks again and again while other threads make instances, wait and compile.
fn children_of_a_busy_parent_work(backend: Backend, program: &Program) {
    let done = AtomicBool::new(false);
    let repeat = |work: &dyn Fn(i32)| (1000..).take_while(|_| !done.load(SeqCst)).for_each(work);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| repeat(&|n| assert_eq!(program.call::<i32>("next", (n,)).unwrap(), n + 1)));
        }
        scope.spawn(|| repeat(&|_| time_runs_out(program, "wait")));
        scope.spawn(|| repeat(&|n| compiles_and_runs(backend, n)));
        // A thread of the test's own that is still starting holds a lock of the standard library.
        thread::sleep(Duration::from_millis(200));
        let forks = || (100..120).for_each(|n| in_child(|| everything_works(backend, program, n)));
        let forked = catch_unwind(AssertUnwindSafe(forks));
        done.store(true, SeqCst);
        forked.unwrap();
    });
}

/// A job that is queued at the fork is left behind, and the child must make its own.
fn hot_code_is_compiled_on_both_sides() {
    for n in 0..5 {
        let source = format!("fn count(n: I32, sum: I32): I32 = if n == 0 then sum else count(n - 1, sum + {n})");
        let mut instance = sandbox(Backend::Auto).compile(source).unwrap().instance();
        let mut call = || {
            assert_eq!(instance.call::<i32>("count", (450_000, 0)).unwrap(), 450_000 * n);
            instance.compiled_fuel().unwrap()
        };
        call();
        let mut until_compiled = || assert!((0..10_000).any(|_| call() > 0));
        in_child(&mut until_compiled);
        until_compiled();
    }
}

#[test]
fn children_and_grandchildren_keep_every_limit() {
    for &backend in ephapax_tests::case::backends() {
        let program = sandbox(backend).compile(SOURCE).unwrap();
        let mut warm = program.instance();
        assert_eq!(warm.call::<i32>("next", (1,)).unwrap(), 2);
        everything_works(backend, &program, 1);
        in_child(|| {
            assert_eq!(warm.call::<i32>("next", (2,)).unwrap(), 3);
            everything_works(backend, &program, 2);
            in_child(|| everything_works(backend, &program, 3));
        });
        children_of_a_busy_parent_work(backend, &program);
        if backend == Backend::Auto {
            hot_code_is_compiled_on_both_sides();
        }
    }
}
