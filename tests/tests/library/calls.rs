//! Calls, their values, and what an instance is granted.

use std::{
    io::{self, Read, Write},
    sync::mpsc,
    thread,
};

use ephapax::{Error, FailureKind, Limits};
use serde::{Deserialize, Serialize};

use crate::{roomy, sandboxes};

#[test]
fn rust_values_cross_in_both_directions() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Tier {
        Basic,
        Gold(i32),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Order {
        id: i64,
        note: Option<String>,
        tier: Tier,
    }
    let source = "data Tier = Basic | Gold(I32)
type Order = { id: I64, note: Option<String>, tier: Tier }
fn promote(order: Order, by: I32): Order = { order with id = order.id - 1, tier = Gold(by) }";
    for sandbox in sandboxes() {
        let order = Order { id: i64::MAX, note: Some("señor".into()), tier: Tier::Basic };
        let promoted: Order = sandbox.compile(source).unwrap().call("promote", (&order, 3)).unwrap();
        assert_eq!(promoted, Order { id: i64::MAX - 1, tier: Tier::Gold(3), ..order });
    }
}

#[test]
fn errors_tell_whose_fault_it_is() {
    for sandbox in sandboxes() {
        assert!(matches!(sandbox.compile("fn f(): I32 = true"), Err(Error::Refused(_))));
        let program = sandbox.compile("fn half(xs: [I32]): I32 =\n  100 / xs[0]").unwrap();
        assert_eq!(program.functions(), ["half"]);
        let kind = |result: ephapax::Result<i32>| result.unwrap_err().kind();
        assert_eq!(kind(program.call("whole", ())), Some(FailureKind::Arguments));
        assert_eq!(kind(program.call("half", (1, 2))), Some(FailureKind::Arguments));
        assert!(program.call::<i32>("half", ((1, "x"),)).unwrap_err().to_string().contains("argument 1[1]"));
        assert!(matches!(program.call::<String>("half", ([1],)), Err(Error::Conversion(_))));
        let Err(Error::Trap(trap)) = program.call::<i32>("half", ([0],)) else { panic!("it must trap") };
        assert_eq!(trap.message, "Division by zero");
        assert_eq!((trap.trace[0].function.as_str(), trap.trace[0].place.line), ("half", 2));
    }
}

#[test]
fn a_warm_instance_keeps_only_its_constants_and_survives_traps() {
    let source = r#"let TABLE: [I32] = { println("made"); List.range(0, 100) }
fn at(i: I32): I32 = TABLE[i]"#;
    for sandbox in sandboxes() {
        let program = sandbox.compile(source).unwrap();
        let mut instance = program.instance();
        let mut call = |index: i32| (instance.call::<i32>("at", (index,)).ok(), instance.last_call().stdout.clone());
        assert_eq!(call(100), (None, "made\n".into()));
        assert_eq!(call(1), (Some(1), "made\n".into()));
        assert_eq!(call(100), (None, "".into()));
        assert_eq!(call(2), (Some(2), "".into()));
        assert_eq!(program.instance().call_json("at", vec!["3".into()]).unwrap().stdout, "made\n");
    }
}

#[test]
fn a_program_has_only_what_it_is_granted() {
    /// Gives one byte at a time, so that characters are split.
    struct Trickle(&'static [u8]);
    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(&mut buffer[..1])
        }
    }
    for sandbox in sandboxes() {
        let program = sandbox.compile("fn main(): ([String], String) = (Argv.args(), IO.read_all())").unwrap();
        assert_eq!(program.run().unwrap().outcome.value.unwrap(), r#"([], "")"#);
        let whole = program.instance().argv(["p", "a"]).stdin("ñ😀".as_bytes()).run().unwrap();
        assert_eq!(whole.outcome.value.as_deref(), Some(r#"(["a"], "ñ😀")"#));
        assert_eq!(program.instance().argv(["p", "a"]).stdin(Trickle("ñ😀".as_bytes())).run().unwrap(), whole);
        let broken = program.instance().stdin(&b"ok\ncaf\xe9"[..]).run().unwrap();
        assert_eq!(broken.outcome.error.unwrap().message, "line 2 of the input is not UTF-8");
    }
}

#[test]
fn output_streams_while_the_program_runs() {
    struct Forward(mpsc::Sender<Vec<u8>>);
    impl Write for Forward {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.send(bytes.into()).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for sandbox in sandboxes() {
        let source = "fn spin(): () = spin()\nfn main(): () = println(1); spin()";
        let program = sandbox.limits(roomy()).compile(source).unwrap();
        let (sender, printed) = mpsc::channel();
        let mut instance = program.instance().stdout(Forward(sender));
        let canceller = instance.canceller();
        let running = thread::spawn(move || instance.run());
        assert_eq!(printed.recv().unwrap(), b"1\n");
        canceller.cancel();
        assert_eq!(running.join().unwrap().unwrap().outcome.error.unwrap().kind, FailureKind::Cancelled);
        let (unheard, _) = mpsc::channel();
        assert!(matches!(program.instance().stdout(Forward(unheard)).run(), Err(Error::Write(_))));
    }
}

#[test]
fn a_million_cells_are_copied_compared_shown_and_freed_on_a_small_stack() {
    let source = "data L = Nil | Cons(I32, L)
fn build(n: I32, rest: L): L = if n == 0 then rest else build(n - 1, Cons(7, rest))
fn clone(xs: L): L = match xs of | Nil => Nil | Cons(x, rest) => Cons(x, clone(rest)) end
fn main(): (Bool, I32) = let xs = build(1000000, Nil) in (clone(xs) == xs, String.len(show(xs)))";
    for sandbox in sandboxes() {
        let sandbox = sandbox.limits(Limits { depth: 1_000_010, ..roomy() });
        let run = move || sandbox.compile(source)?.call::<(bool, i32)>("main", ());
        let result = thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
        assert_eq!(result.unwrap(), (true, 9_000_003));
    }
}

#[test]
fn deep_source_compiles_from_a_thread_with_a_tiny_stack() {
    for sandbox in sandboxes() {
        let source = format!("fn main(): I32 = {}0{}", "1 + (".repeat(500), ")".repeat(500));
        let run = move || sandbox.compile(source)?.call::<i32>("main", ());
        assert_eq!(thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap().unwrap(), 500);
    }
}

#[test]
fn more_instances_can_live_than_the_pool_holds() {
    for sandbox in sandboxes() {
        let program = sandbox.compile("fn next(n: I32): I32 = n + 1").unwrap();
        let mut instances: Vec<_> = (0..300).map(|_| program.instance()).collect();
        for (n, instance) in (0..).zip(&mut instances) {
            assert_eq!(instance.call::<i32>("next", (n,)).unwrap(), n + 1);
        }
    }
}
