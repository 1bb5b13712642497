//! Mixed requests on two threads: every answer is right, nothing is carried over, and memory stays flat.
//!
//! It has a process of its own, since it reads the resident size. `EPHAPAX_FULL=1` makes it 1,000,000 requests.

use std::{fs, ops::Range, thread, time::Duration};

use ephapax::{FailureKind, Limits, Program, Sandbox};
use ephapax_tests::case::{backends, is_full_run};

const SOURCE: &str = r#"
let GREETING: String = { print("fresh"); "order number " }
fn label(n: I32): String = GREETING ++ to_string(n)
fn divide(n: I32): I32 = n / (n - n)
fn deep(n: I32): I32 = 1 + deep(n)
fn spin(n: I32): I32 = spin(n)
fn hoard(n: I32): I32 = String.len(String.repeat(to_string(n), 100000000))
fn shout(n: I32): I32 = print(n); shout(n)
"#;

const LIMITS: Limits = Limits { depth: 500, memory: 1 << 20, fuel: Some(20_000), output: Some(100), time: None };

fn serve(sandbox: &Sandbox, program: &Program, n: i32) {
    let (name, expected) = match n % 16 {
        0 => ("divide", FailureKind::Runtime),
        2 => ("deep", FailureKind::Depth),
        4 => ("spin", FailureKind::Fuel),
        6 => ("hoard", FailureKind::Memory),
        8 => ("shout", FailureKind::Output),
        10 => ("missing", FailureKind::Arguments),
        12 => {
            let refused = sandbox.compile(format!("fn f(): Bool = {n}")).unwrap_err();
            return assert!(refused.to_string().contains(&format!("Bool = {n}")));
        }
        14 => {
            let limits = Limits { fuel: None, time: Some(Duration::from_micros(100)), ..LIMITS };
            let late = program.instance().limits(limits).call::<i32>("spin", (n,));
            return assert_eq!(late.unwrap_err().kind(), Some(FailureKind::Time));
        }
        _ => {
            let mut instance = program.instance();
            assert_eq!(instance.call::<String>("label", (n,)).unwrap(), format!("order number {n}"));
            return assert_eq!(instance.last_call().stdout, "fresh");
        }
    };
    assert_eq!(program.call::<i32>(name, (n,)).unwrap_err().kind(), Some(expected), "{name}");
}

/// In KiB, where the system tells.
fn resident() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?.parse().ok()
}

#[test]
fn soak() {
    let count = if is_full_run() { 1_000_000 } else { 2_000 };
    for &backend in backends() {
        let sandbox = Sandbox::new().backend(backend).limits(LIMITS);
        let program = sandbox.compile(SOURCE).unwrap();
        let serve_all = |Range { start, end }: Range<i32>| {
            thread::scope(|scope| {
                for half in [start..start.midpoint(end), start.midpoint(end)..end] {
                    scope.spawn(|| half.for_each(|n| serve(&sandbox, &program, n)));
                }
            });
            resident()
        };
        if let Some((warm, after)) = serve_all(0..count / 5).zip(serve_all(count / 5..count)) {
            println!("{backend}: {warm} KiB resident after {} requests, {after} KiB after {count}", count / 5);
            assert!(after < warm + 4096);
        }
    }
}
