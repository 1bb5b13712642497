//! Host calls side by side.

use std::{
    future,
    sync::{
        Arc, Barrier, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use ephapax::{FailureKind, Host, Limits, Owned, Program, Report, Resource, Step, Untyped};

use crate::{roomy, sandboxes};

const PROGRAM: &str = r#"
let BASE: I32 = ask(1000)
fn deep(n: I32, text: String): I32 = if n == 0 then ask(String.len(text)) else deep(n - 1, text ++ "x") + String.len(text)
fn chain(n: I32): I32 = { println(n); if n % 3 == 0 then n else ask(chain(ask(n) % n)) }
fn chains(): [I32] = Task.map(List.range(1, 12), chain)
fn nested(): [[I32]] = Task.map([1, 2, 3], fn(a) => Task.map([10, 20], fn(b) => ask(a + b)))
fn apart(): (I32, I32) =
  let first = Task.start(fn() => deep(30, "a long enough text"))
  let second = Task.start(fn() => BASE + ask(2))
  let later = deep(3, "") + Task.wait(second)
  (wait_deep(50, first), later)
fn wait_deep(n: I32, task: Task<I32>): I32 = if n == 0 then Task.wait(task) else wait_deep(n - 1, task) + 1
fn constants(): [I32] = Task.map([1, 2, 3], fn(n) => ask(n) + BASE)
fn failing(): [I32] = Task.map([1, 2, 3], fn(n) => ask(n) / (n - 2))
fn many(n: I32): I32 = List.len(Task.map(List.range(0, n), ask))
"#;

/// Answers `ask(n)` with `2 * n + 1`, in a random order. Gives the report, the calls, and the most that were out at once.
fn run_shuffled(program: &Program, name: &str, seed: u64) -> (Report, Vec<i32>, usize) {
    let (mut run, mut rng) = (program.instance().start_json(name, Vec::new()).unwrap(), fastrand::Rng::with_seed(seed));
    let (mut asked, mut out, mut most) = (Vec::new(), Vec::new(), 0);
    loop {
        let must_reply = match run.step().unwrap() {
            Step::Done(report) => return (report, asked, most),
            Step::Call(call) => {
                let [n]: [i32; 1] = serde_json::from_str(&call.args).unwrap();
                asked.push(n);
                out.push((call.number, n));
                most = most.max(out.len());
                seed > 0 && rng.bool()
            }
            step => matches!(step, Step::Waiting(_)),
        };
        if must_reply {
            let (number, n) = out.swap_remove(rng.usize(..out.len()));
            run.reply(number, Untyped::of(&(2 * n + 1))).unwrap();
        }
    }
}

#[test]
fn the_report_is_the_same_whatever_the_order_of_the_replies() {
    let host = Host::new().function("ask", |n: i32| 2 * n + 1);
    let programs: Vec<_> = sandboxes().map(|sandbox| sandbox.host(host.clone()).compile(PROGRAM).unwrap()).collect();
    for (name, value, at_once) in [
        ("nested", Some("[[23, 43], [25, 45], [27, 47]]"), 6),
        ("apart", Some("(1122, 2016)"), 3),
        ("constants", Some("[2004, 2006, 2008]"), 3),
        ("failing", None, 3),
    ] {
        let (report, _, most) = run_shuffled(&programs[0], name, 0);
        assert_eq!((report.outcome.value.as_deref(), most), (value, at_once), "{name}: {report:?}");
    }
    for name in ["chains", "nested", "apart", "constants", "failing"] {
        let (expected, calls, _) = run_shuffled(&programs[0], name, 0);
        assert!(calls.iter().filter(|&&n| n == 1000).count() <= 1, "a constant was computed twice");
        for program in &programs {
            assert_eq!(program.instance().call_json(name, Vec::new()).unwrap(), expected, "{name}");
            for seed in 1..6 {
                let (report, asked, _) = run_shuffled(program, name, seed);
                assert_eq!((&report, &asked), (&expected, &calls), "{name}");
            }
        }
    }
}

#[test]
fn any_limit_ends_tasks_cleanly_and_alike() {
    let host = Host::new().function("ask", |n: i32| 2 * n + 1);
    let programs: Vec<_> = sandboxes().map(|sandbox| sandbox.host(host.clone()).compile(PROGRAM).unwrap()).collect();
    let fuels = (0..60).map(|step| Limits { fuel: Some(step * 53), ..roomy() });
    let memories = (0..40).map(|step| Limits { memory: 600 + step * 200, ..roomy() });
    let depths = (0..90).step_by(7).map(|depth| Limits { depth, ..roomy() });
    for limits in fuels.chain(memories).chain(depths) {
        let run = |program: &Program| program.instance().limits(limits).call_json("apart", Vec::new()).unwrap();
        let expected = run(&programs[0]);
        assert!(expected.outcome.error.as_ref().is_none_or(|error| error.kind != FailureKind::Runtime), "{expected:?}");
        programs[1..].iter().for_each(|program| assert_eq!(run(program), expected, "{limits:?}"));
    }
}

#[test]
fn blocking_calls_run_together_up_to_the_bound() {
    for sandbox in sandboxes() {
        let (barrier, out, most) =
            (Arc::new(Barrier::new(5)), Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
        let seen = Arc::clone(&most);
        let host = Host::new().max_concurrent_calls(5).blocking_function("ask", move |n: i32| {
            seen.fetch_max(out.fetch_add(1, SeqCst) + 1, SeqCst);
            let (barrier, out) = (Arc::clone(&barrier), Arc::clone(&out));
            move || {
                barrier.wait();
                out.fetch_sub(1, SeqCst);
                n
            }
        });
        assert_eq!(sandbox.host(host).compile(PROGRAM).unwrap().call::<i32>("many", (20,)).unwrap(), 20);
        assert_eq!(most.load(SeqCst), 5);
    }
}

struct Lock(i32, Arc<Mutex<Vec<i32>>>);

impl Resource for Lock {
    const NAME: &str = "Lock";
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

#[test]
fn a_run_that_ends_cancels_its_calls_and_gets_their_handles_back() {
    let source = "fn main() {
        let unread = Task.start(fn() => lock(1))
        let stuck = Task.start_with(lock(2), hold)
        let held = lock(3)
        assert(false)
        hold(held); hold(Task.wait(unread)); Task.wait(stuck)
    }";
    for sandbox in sandboxes() {
        let ended = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&ended);
        let host = Host::new()
            .async_function("lock", move |n: i32| future::ready(Owned(Lock(n, Arc::clone(&log)))))
            .async_function("hold", |lock: Owned<Lock>| async move {
                future::pending::<()>().await;
                drop(lock);
            });
        let mut instance = sandbox.host(host).prepare(source, "main").unwrap();
        assert_eq!(instance.run().unwrap().outcome.status(), "trap");
        ended.lock().unwrap().sort();
        assert_eq!(*ended.lock().unwrap(), [1, 2, 3]);
    }
}

#[test]
fn results_that_wait_in_the_host_are_bounded() {
    let source = "fn mapped(): I32 = List.len(Task.map(List.range(0, 10500), ask))
        fn hoarded(): I32 = List.len(Task.all(List.init(10500, fn(n) => Task.start_with(n, ask))))
        fn locked() = List.each(Task.map(List.range(0, 20), lock), unlock)";
    let ended = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&ended);
    let host = Host::new()
        .max_handles(5)
        .function("ask", |n: i32| n)
        .async_function("lock", move |n: i32| future::ready(Owned(Lock(n, Arc::clone(&log)))))
        .function("unlock", |_: Owned<Lock>| ());
    let program = sandboxes().next().unwrap().host(host).compile(source).unwrap();
    assert_eq!(program.call::<i32>("mapped", ()).unwrap(), 10_500);
    assert!(program.call::<i32>("hoarded", ()).unwrap_err().to_string().contains("10000 host calls"));
    assert!(program.call::<()>("locked", ()).unwrap_err().to_string().contains("5 handles"));
    assert_eq!(ended.lock().unwrap().len(), 5);
}

#[test]
fn waiting_has_its_own_limit() {
    let time = Some(Duration::from_secs(2));
    let host = Host::new().async_function("ask", |_: i32| future::pending::<i32>());
    for sandbox in sandboxes() {
        let program = sandbox.host(host.clone().max_wait(Some(Duration::from_millis(10)))).compile(PROGRAM).unwrap();
        for count in [1, 100] {
            let error = program.call::<i32>("many", (count,)).unwrap_err();
            assert_eq!(
                (error.kind(), &*error.failure().unwrap().message),
                (Some(FailureKind::Time), "wait limit exceeded")
            );
        }
    }
    let slow = Host::new().function("ask", |n: i32| (std::thread::sleep(Duration::from_millis(700)), n).1);
    let program = sandboxes().next().unwrap().host(slow).compile(PROGRAM).unwrap();
    assert_eq!(program.instance().limits(Limits { time, ..roomy() }).call::<i32>("many", (3,)).unwrap(), 3);
}

#[test]
fn a_task_cannot_outlive_its_input_or_be_forged() {
    for sandbox in sandboxes() {
        let sandbox = sandbox.host(Host::new().function("ask", |n: i32| n));
        let mut session = sandbox.session().unwrap();
        let error = session.eval("let task = Task.start(fn() => ask(1))").unwrap().outcome.error.unwrap();
        assert!(error.message.contains("Task.wait"));
        assert_eq!(session.eval("Task.map([1, 2], ask)").unwrap().outcome.value.as_deref(), Some("[1, 2]"));

        let source = "fn f(t: Task<String>): (I32, String) = let own = Task.start(fn() => ask(1)) in let text = Task.wait(t) in (Task.wait(own), text)";
        let forged = sandbox
            .compile(source)
            .and_then(|program| program.call::<(i32, String)>("f", (serde_json::json!({ "Waiting": 0 }),)));
        assert!(matches!(forged, Err(ephapax::Error::Refused(_))), "{forged:?}");
    }
}
