//! Runs that pause. Each test has one thread, so it would hang if a run blocked.

use std::{future::pending, sync::Arc, time::Duration};

use ephapax::{FailureKind, Host};
use tokio::sync::Barrier;

use crate::{
    ledger::{EXTERNS, Ledger},
    roomy, sandboxes,
};

#[tokio::test]
async fn many_runs_wait_in_a_host_function_at_once() {
    for sandbox in sandboxes() {
        let barrier = Arc::new(Barrier::new(20));
        let host = Host::new().async_function("meet", move |n: i32| {
            let barrier = Arc::clone(&barrier);
            async move {
                barrier.wait().await;
                n * 2
            }
        });
        let source = "extern \"host\" { fn meet(n: I32): I32 }\nfn go(n: I32): I32 = meet(n) + 1";
        let program = sandbox.host(host).limits(roomy()).compile(source).unwrap();
        let spawn = |n: i32| {
            let mut instance = program.instance();
            tokio::spawn(async move { instance.call_async::<i32>("go", (n,)).await })
        };
        for (n, task) in (0..).zip((0..20).map(spawn).collect::<Vec<_>>()) {
            assert_eq!(task.await.unwrap().unwrap(), n * 2 + 1);
        }
    }
}

#[tokio::test]
async fn slices_change_nothing_that_a_run_reports() {
    let source = "fn sum(n: I64, total: I64): I64 = if n == 0 then total else sum(n - 1, total + n)";
    for sandbox in sandboxes() {
        let program = sandbox.limits(roomy()).compile(source).unwrap();
        let (mut sliced, mut whole) = (program.instance(), program.instance());
        assert_eq!(sliced.call_async::<i64>("sum", (1_000_000, 0)).await.unwrap(), 500_000_500_000);
        whole.call::<i64>("sum", (1_000_000, 0)).unwrap();
        assert_eq!(sliced.last_call(), whole.last_call());
    }
}

#[tokio::test]
async fn a_paused_run_can_be_dropped_cancelled_or_timed_out() {
    let source = r#"extern "host" { fn never(): () }
fn spin(): () = spin()
fn busy(): () = let f = open("a") in spin(); close(f)
fn stuck(): () = let f = open("b") in never(); close(f)"#;
    let soon = Duration::from_millis(20);
    for sandbox in sandboxes() {
        let ledger = Ledger::default();
        let host = ledger.host().async_function("never", pending::<()>);
        let sandbox = sandbox.host(host.clone()).limits(roomy());
        let mut instance = sandbox.compile(EXTERNS.to_owned() + source).unwrap().instance();
        tokio::time::timeout(soon, instance.call_async::<()>("busy", ())).await.unwrap_err();
        assert_eq!(ledger.take(), ["dropped a"]);

        let canceller = instance.canceller();
        let (result, ()) = tokio::join!(biased; instance.call_async::<()>("stuck", ()), async { canceller.cancel() });
        assert_eq!(result.unwrap_err().kind(), Some(FailureKind::Cancelled));
        assert_eq!(ledger.take(), ["dropped b"]);

        let impatient = sandbox.host(host.max_wait(Some(soon)));
        let mut instance = impatient.compile(EXTERNS.to_owned() + source).unwrap().instance();
        assert_eq!(instance.call_async::<()>("stuck", ()).await.unwrap_err().kind(), Some(FailureKind::Time));
        assert_eq!(instance.call::<()>("stuck", ()).unwrap_err().kind(), Some(FailureKind::Time));
        assert_eq!(ledger.take(), ["dropped b", "dropped b"]);
    }
}
