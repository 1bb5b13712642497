//! A seeded sample of generated programs. `EPHAPAX_SEED` picks another, and `EPHAPAX_PROGRAMS` sets its size.

use std::{env, fs, path::Path, thread};

use ephapax::generate::{ARGV, Generated, INPUT};

use crate::{
    direct::Fault,
    reference::{self, Job, Run, Stop},
};

/// Shrinking is slow, and one fault makes many programs fail.
const MOST_FAILURES: usize = 5;

/// What is wrong with a program. It is shrunk for as long as the `kind` stays the same.
#[derive(Debug)]
pub struct Complaint {
    pub kind: String,
    pub details: String,
}

impl Complaint {
    pub fn new(kind: &str, details: impl Into<String>) -> Self {
        Complaint { kind: kind.into(), details: details.into() }
    }
}

impl From<Fault> for Complaint {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Refused { message, text } => Complaint::new(&format!("refused: {message}"), text),
            Fault::Crashed(why) => Complaint::new("crashed", why),
        }
    }
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Runs `work` where the reference evaluator has room.
pub fn on_reference_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(reference::STACK).spawn_scoped(scope, work).expect("a thread");
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The reference evaluator's run of a generated source.
pub fn reference_run(source: &str) -> Option<Run> {
    let argv = &ARGV.map(String::from);
    reference::run(&Job { path: Path::new(ARGV[0]), source: source.as_bytes(), argv, input: INPUT, steps: 100_000 })
}

/// The programs of the sample, each with its name.
pub fn programs(usual_size: u64) -> impl Iterator<Item = (String, Generated)> {
    let seed = setting("EPHAPAX_SEED").unwrap_or(1);
    let indices = 0..setting("EPHAPAX_PROGRAMS").unwrap_or(usual_size);
    indices.map(move |index| (format!("generated-{seed}-{index}"), Generated::new(seed, index)))
}

/// Panics if `check` complains of a source. The first such programs are shrunk, and written into `folder` as cases
/// that expect what the reference evaluator gives.
pub fn check_each(
    usual_size: u64,
    folder: &str,
    mut check: impl FnMut(&Generated, &str) -> Result<(), Complaint> + Send,
) {
    let mut failures = Vec::new();
    on_reference_stack(|| {
        for (name, program) in programs(usual_size) {
            let Err(first) = check(&program, &program.source()) else { continue };
            eprintln!("{name} {}: {:.200}", first.kind, first.details);
            let small = program.clone().shrink(|source| check(&program, source).is_err_and(|it| it.kind == first.kind));
            let Complaint { kind, details } = check(&program, &small.source()).err().unwrap_or(first);
            let path = Path::new(folder).join(name).with_extension("eph");
            fs::write(&path, case(&small)).expect("the folder can be written");
            failures.push(format!("{}: {kind}\n{details}\n{}", path.display(), small.source()));
            if failures.len() == MOST_FAILURES {
                break;
            }
        }
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn case(program: &Generated) -> String {
    match reference_run(&program.source()) {
        Some(Run { ending: Ok(value), stdout, .. }) => program.case(&stdout, Ok(&value)),
        Some(Run { ending: Err(Stop::Trap(message)), stdout, .. }) => program.case(&stdout, Err(&message)),
        _ => program.source(),
    }
}
