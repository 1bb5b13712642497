//! The five limits, on everything that a run does.

use std::{io, time::Duration};

use ephapax::{FailureKind, Host, Limits, Sandbox};

use crate::{roomy, sandboxes};

const PROGRAM: &str = r#"
data T = Leaf | Node(T, T)
fn double(t: T, n: I32): T = if n == 0 then t else double(Node(t, t), n - 1)
fn huge(): T = double(Leaf, 60)
fn main(): T = huge()
fn deep(): I32 = 1 + deep()
fn spin(): I32 = spin()
fn hoard(): I32 = List.len(List.range(0, 100000000))
fn shout(): I32 = print(String.repeat("a", 1000)); shout()
fn wait(): String = IO.read_line()
"#;

fn short_time() -> Limits {
    Limits { time: Some(Duration::from_millis(20)), ..roomy() }
}

#[test]
fn the_defaults_bound_everything() {
    let Limits { fuel, output, time, .. } = Limits::default();
    assert!(fuel.is_some() && output.is_some() && time.is_some());
    for sandbox in sandboxes() {
        let program = sandbox.limits(Limits { time: None, ..Limits::default() }).compile(PROGRAM).unwrap();
        for (name, limit) in
            [("deep", FailureKind::Depth), ("hoard", FailureKind::Memory), ("shout", FailureKind::Output)]
        {
            assert_eq!(program.call::<i32>(name, ()).unwrap_err().kind(), Some(limit), "{name}");
        }
    }
}

#[test]
fn limits_cover_showing_and_converting_the_result() {
    let none = roomy();
    for sandbox in sandboxes() {
        let program = sandbox.limits(none).compile(PROGRAM).unwrap();
        for (limits, limit) in [
            (Limits { fuel: Some(100_000), ..none }, FailureKind::Fuel),
            (Limits { memory: 1 << 20, ..none }, FailureKind::Memory),
            (short_time(), FailureKind::Time),
        ] {
            assert_eq!(program.instance().limits(limits).run().unwrap().outcome.error.unwrap().kind, limit);
            assert_eq!(program.instance().limits(limits).call::<()>("huge", ()).unwrap_err().kind(), Some(limit));
        }
        let report = program.instance().limits(Limits { output: Some(1000), ..none }).run().unwrap();
        assert_eq!(report.outcome.error.unwrap().kind, FailureKind::Output);
    }
}

#[test]
fn the_time_limit_covers_loops_blocked_input_host_calls_and_compiling() {
    let long: String = (0..100_000).map(|n| format!("fn f{n}(): I32 = {n}\n")).collect();
    for sandbox in sandboxes() {
        let sandbox = sandbox.limits(roomy());
        let program = sandbox.compile(PROGRAM).unwrap();
        let mut instance = program.instance().limits(short_time());
        assert_eq!(instance.call::<i32>("spin", ()).unwrap_err().kind(), Some(FailureKind::Time));

        let (reader, _silent_writer) = io::pipe().unwrap();
        assert_eq!(instance.stdin(reader).call::<String>("wait", ()).unwrap_err().kind(), Some(FailureKind::Time));

        let host =
            Host::new().max_wait(short_time().time).function("nap", || std::thread::sleep(Duration::from_millis(5)));
        let source = "extern \"host\" { fn nap(): () }\nfn doze(): () = nap(); doze()";
        let mut instance = sandbox.clone().host(host).compile(source).unwrap().instance().limits(short_time());
        assert_eq!(instance.call::<()>("doze", ()).unwrap_err().kind(), Some(FailureKind::Time));
        assert!(instance.last_call().outcome.usage.fuel < 1000);

        assert_eq!(sandbox.limits(short_time()).compile(&long).unwrap_err().kind(), Some(FailureKind::Time));
    }
}

#[test]
fn the_memory_limit_bounds_compiling_in_a_sandbox() {
    let source = format!("fn main(): I32 = List.len([{}])", "[1],".repeat(30_000));
    let compile = |memory| Sandbox::new().limits(Limits { memory, ..roomy() }).compile(&source);
    let failure = compile(1 << 20).unwrap_err().into_failure().unwrap();
    assert_eq!((failure.kind, &*failure.message), (FailureKind::Memory, "memory limit exceeded while compiling"));
    // A standalone module's limit is for its runs.
    Sandbox::new().limits(Limits { memory: 1 << 20, ..roomy() }).standalone(&source).unwrap();
    assert_eq!(compile(64 << 20).unwrap().call::<i32>("main", ()).unwrap(), 30_000);
}

#[test]
fn a_reader_that_panics_ends_the_run_at_once() {
    struct Broken;

    impl io::Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("torn")
        }
    }

    for sandbox in sandboxes() {
        let program = sandbox.compile(PROGRAM).unwrap();
        // Only a run that can be interrupted reads on another thread.
        for limits in [roomy(), Limits::generous()] {
            let error = program.instance().limits(limits).stdin(Broken).call::<String>("wait", ()).unwrap_err();
            assert!(error.to_string().contains("cannot read the input: the reader panicked: torn"), "{error}");
        }
    }
}

#[test]
fn a_cancellation_ends_one_run() {
    for sandbox in sandboxes() {
        let source = "fn spin(): I32 = spin()\nfn count(): I32 = List.len(List.range(0, 1000000))";
        let mut instance = sandbox.limits(roomy()).compile(source).unwrap().instance();
        instance.canceller().cancel();
        assert_eq!(instance.call::<i32>("spin", ()).unwrap_err().kind(), Some(FailureKind::Cancelled));
        assert_eq!(instance.call::<i32>("count", ()).unwrap(), 1_000_000);
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "the checked runtime is larger")]
fn hello_world_is_at_most_100_kb_as_a_standalone_module() {
    let size = Sandbox::new().standalone(r#"fn main() { println("Hello, world") }"#).unwrap().wasm.len();
    assert!(size <= 100_000, "{size}");
}
