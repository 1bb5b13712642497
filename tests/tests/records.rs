//! Recording, replaying and parity, through the library.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering},
    },
    time::Duration,
};

use ephapax::{
    Backend, FailureKind, Host, Limits, Sandbox, Source,
    parity::{Parity, Trial, Verdict},
    record::{Error, HostReply, Record, Recorder, ReplayVerdict, Text},
};
use ephapax_tests::case::backends;

const VERSION_1: &str = include_str!("../records/version-1.json");

const COUNTING: &str = r#"
import greeting
extern "host" { fn next(step: I32): I32 }
fn main(): I32 = println(hello(IO.read_line())); IO.eprintln(Argv.args()); next(1) * 10 + next(2)"#;

fn counting() -> (Sandbox, Source, Arc<AtomicI32>) {
    let counter = Arc::new(AtomicI32::new(0));
    let count = Arc::clone(&counter);
    let host = Host::new().function("next", move |step: i32| count.fetch_add(step, Ordering::Relaxed) + step);
    let source = Source::from(COUNTING).module("greeting", r#"fn hello(name: String): String = "hello " ++ name"#);
    (Sandbox::new().backend(Backend::Native).host(host), source, counter)
}

fn record(sandbox: Sandbox, source: impl Into<Source>, input: &'static [u8]) -> Record {
    let recorder = Recorder::default();
    if let Ok(instance) = sandbox.recorder(&recorder).prepare(source, "main") {
        instance.argv(["main.eph", "x"]).stdin(input).run().unwrap();
    }
    Record::from_json(recorder.finish().unwrap().record().to_json().as_bytes()).unwrap()
}

fn differing_aspects(record: &Record, backend: Backend) -> Vec<&'static str> {
    record.mismatches(&record.replay(backend, None).unwrap()).iter().map(|mismatch| mismatch.aspect).collect()
}

fn assert_replays(record: &Record) {
    backends().iter().for_each(|&backend| assert_eq!(differing_aspects(record, backend), [""; 0], "on {backend}"));
}

#[test]
fn a_version_1_file_replays_however_it_was_saved() {
    for text in [VERSION_1.to_owned(), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))] {
        let record = Record::from_json(text.as_bytes()).unwrap();
        assert_eq!(record.outcome.stdout, Text(b"[\"today\"]\n42\n".into()));
        assert_replays(&record);
    }
}

#[test]
fn in_version_1_a_dollar_and_a_brace_are_text() {
    let record = Record::from_json(include_bytes!("../records/version-1-dollars.json")).unwrap();
    let stdout = record.replay(Backend::Native, None).unwrap().stdout;
    assert!(stdout.starts_with(b"${total} \\${ $5\n"), "{}", String::from_utf8_lossy(&stdout));
    assert_replays(&record);
    assert_replays(&Record::from_json(record.to_json().as_bytes()).unwrap());
}

#[test]
fn a_new_record_keeps_its_interpolations() {
    let record = record(Sandbox::new().backend(Backend::Native), r#"fn main() = print("${1 + 1} \${")"#, b"");
    assert_eq!(record.outcome.stdout, Text(b"2 ${".into()));
    assert_replays(&record);
}

#[test]
fn a_replay_needs_no_host_and_no_files() {
    let (sandbox, source, counter) = counting();
    let record = record(sandbox, source, b"you\n");
    assert_eq!((record.outcome.value.as_deref(), &*record.outcome.stdout.0), (Some("13"), &b"hello you\n"[..]));
    assert_replays(&record);
    assert_eq!(counter.load(Ordering::Relaxed), 3);
}

#[test]
fn failures_and_bytes_that_are_not_text_replay() {
    let failing = Host::new().function("next", |_: i32| -> anyhow::Result<i32> { anyhow::bail!("closed") });
    let (sandbox, source, _) = counting();
    let cut_short = Limits { output: Some(7), ..Limits::default() };
    for (record, kind) in [
        (record(sandbox.clone().host(failing), &source, b""), FailureKind::Host),
        (record(sandbox.clone(), &source, b"\xff\n"), FailureKind::Host),
        (record(sandbox.clone().limits(cut_short), &source, "é".as_bytes()), FailureKind::Output),
        (record(sandbox, Source::new("latin.eph", b"// caf\xe9"), b""), FailureKind::Refused),
    ] {
        assert_eq!(record.outcome.error.as_ref().map(|error| error.kind), Some(kind));
        assert_replays(&record);
    }
}

#[test]
fn a_memory_limit_above_the_largest_is_recorded_as_that() {
    let sandbox = Sandbox::new().backend(Backend::Native).limits(Limits { memory: u64::MAX, ..Limits::default() });
    assert_eq!(record(sandbox, "fn main(): I32 = 1", b"").script.limits.memory, Limits::MAX_MEMORY);
}

#[test]
fn a_replay_may_take_as_much_memory_to_compile_as_its_run() {
    let source = format!("fn main(): I32 = List.len([{}])", "[1],".repeat(60_000));
    for (memory, kind) in [(1 << 20, Some(FailureKind::Memory)), (128 << 20, None)] {
        let record = record(Sandbox::new().limits(Limits { memory, ..Limits::generous() }), &source, b"");
        assert_eq!(record.outcome.error.as_ref().map(|error| error.kind), kind);
        assert_eq!(differing_aspects(&record, Backend::Wasm), [""; 0], "with {memory} bytes");
    }
}

#[test]
fn a_replay_says_what_changed() {
    let (sandbox, source, _) = counting();
    let original = record(sandbox, source, b"you\n");
    let changed = |change: fn(&mut Record)| {
        let mut record = original.clone();
        change(&mut record);
        differing_aspects(&record, Backend::Native)
    };
    assert_eq!(changed(|record| record.script.input.0[0] = b'Y'), ["stdout"]);
    assert_eq!(changed(|record| record.script.argv[1] = "y".into()), ["stderr"]);
    assert_eq!(changed(|record| record.script.host.calls[1].reply = HostReply::Result("4".into())), ["value"]);
    assert!(changed(|record| record.script.host.calls[1].args = "[5]".into()).contains(&"host calls"));
    assert_eq!(changed(|record| record.outcome.fuel += 1), ["fuel"]);
    assert_eq!(changed(|record| (record.outcome.fuel, record.release) = (0, "0.0.0".into())), [""; 0]);
}

#[test]
fn the_replay_of_an_interrupted_run_ends() {
    let limits = Limits { fuel: None, time: Some(Duration::from_millis(300)), ..Limits::default() };
    let sandbox = Sandbox::new().backend(Backend::Native).limits(limits);
    let record = record(sandbox, "fn main(): I32 = spin(0)\nfn spin(n: I32): I32 = spin(n + 1)", b"");
    assert!(record.outcome.was_interrupted());
    assert_eq!(record.replay(Backend::Native, None).unwrap().failure_kind(), Some(FailureKind::Fuel));
}

/// A row of `tests/records/verdicts.json`, which the JavaScript package's tests read too.
#[derive(serde::Deserialize)]
struct ExpectedVerdict {
    file: String,
    /// Pieces of the file's text, and what replaces them.
    #[serde(default)]
    edits: Vec<[String; 2]>,
    verdict: String,
    #[serde(default)]
    differences: Vec<String>,
}

#[test]
fn the_files_of_the_first_release_get_their_verdicts() {
    let read = |name: &str| fs::read_to_string(format!("{}/records/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    for expected in serde_json::from_str::<Vec<ExpectedVerdict>>(&read("verdicts.json")).unwrap() {
        let ExpectedVerdict { file, edits, verdict, differences } = expected;
        let text = edits.iter().fold(read(&file), |text, [old, new]| {
            assert!(text.contains(old), "{file} lacks {old}");
            text.replace(old, new)
        });
        let record = Record::from_json(text.as_bytes()).unwrap();
        for &backend in backends() {
            let found = record.compare(&record.replay(backend, None).unwrap());
            let aspects: Vec<_> = found.mismatches.iter().map(|mismatch| mismatch.aspect.to_owned()).collect();
            let found_verdict = format!("{:?}", found.verdict).to_lowercase();
            assert_eq!((&found_verdict, &aspects), (&verdict, &differences), "{file} with {edits:?} on {backend}");
        }
    }
}

#[test]
fn an_interrupted_run_must_be_reached_with_its_output_and_calls() {
    let (sandbox, source, _) = counting();
    let mut record = record(sandbox, source, b"you\n");
    record.outcome.error = Some(Error { kind: FailureKind::Cancelled, message: "interrupted".into() });
    let verdict = |record: &Record| record.compare(&record.replay(Backend::Native, None).unwrap()).verdict;
    // It was cancelled while it waited for its last reply.
    record.script.host.calls.pop();
    record.outcome.fuel = record.replay(Backend::Native, None).unwrap().outcome.usage.fuel;
    assert_eq!(verdict(&record), ReplayVerdict::Undecided);

    let mut other_call = record.clone();
    other_call.script.host.calls[0].args = "[5]".into();
    assert!(differing_aspects(&other_call, Backend::Native).contains(&"host calls"));
    record.outcome.stdout.0.extend(b"more\n");
    assert_eq!(differing_aspects(&record, Backend::Native), ["stdout"]);
}

#[test]
fn a_file_that_is_no_usable_record_gets_its_reason() {
    for (text, reason) in [
        (VERSION_1[..200].to_owned(), "damaged: EOF"),
        (String::new(), "damaged"),
        ("{}".to_owned(), "not a run record"),
        (r#"{"format": "ephapax-record", "version": 3, "source": 1}"#.to_owned(), "version 3"),
        (VERSION_1.replace("\"version\": 1", "\"version\": 0"), "`version`"),
        (VERSION_1.replace("\"limits\"", "\"limit\""), "missing field `limits`"),
        (VERSION_1.replace("536870912", "99999999999"), "memory limit"),
        (VERSION_1.replace(r#""café\n""#, "[256]"), "expected u8"),
        (VERSION_1.replace(r#""café\n""#, "1"), "a string or an array of bytes"),
    ] {
        let error = Record::from_json(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(reason), "`{reason}` is not in: {error}");
    }
}

fn parity(sandbox: Sandbox) -> Parity {
    Parity::new(sandbox).backends(Backend::Native, backends())
}

#[test]
fn parity_has_its_effects_once() {
    let (sandbox, source, counter) = counting();
    let verdict = parity(sandbox).check(Trial::new(source).stdin(&b"you\n"[..])).unwrap();
    let Verdict::Agree(run) = verdict else { panic!("{verdict}") };
    assert_eq!((run.outcome.value.as_deref(), &*run.stdout), (Some("13"), &b"hello you\n"[..]));
    assert_eq!(counter.load(Ordering::Relaxed), 3);
}

#[test]
fn a_time_out_is_no_agreement() {
    let limits = Limits { fuel: None, time: Some(Duration::from_millis(50)), ..Limits::default() };
    let verdict = parity(Sandbox::new().limits(limits)).check(Trial::new("fn main(): I32 = main()")).unwrap();
    assert!(matches!(verdict, Verdict::Undecided(Backend::Native)) && !verdict.agrees());
}
