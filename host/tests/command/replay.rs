//! `--record` and `--replay`.

use std::fs;

use ephapax::Backend;

use super::{Folder, reports};

const SAME: &str = "replay: the outcome is the same as recorded\n";

#[test]
fn a_run_replays_on_every_backend_without_its_files() {
    let folder = Folder::with("import lib\nfn main(): I32 = println(Argv.args()); share(String.len(IO.read_line()))");
    let path = |name: &str| folder.0.path().join(name);
    fs::write(path("lib.eph"), "fn share(n: I32): I32 = 12 / n").unwrap();
    let runs = [("good.json", &b"abc\n"[..]), ("trap.json", b"\n")]
        .map(|(record, input)| (record, folder.feed(&["--record", record, "main.eph", "x"], input)));
    assert_eq!((&*runs[0].1.stdout, runs[1].1.status), ("[\"x\"]\n4\n", 1));
    ["main.eph", "lib.eph"].into_iter().for_each(|name| fs::remove_file(path(name)).unwrap());
    for (record, mut expected) in runs {
        expected.stderr += SAME;
        for backend in Backend::ALL {
            assert_eq!(folder.run(&["--backend", backend.name(), "--replay", record]), expected);
        }
    }
}

#[test]
fn calls_and_expressions_replay_to_the_same_report() {
    let folder = Folder::with("fn twice(n: I64): [I64] = [n, n]");
    for command in [&["run", "--call", "twice", "main.eph", "9007199254740993"][..], &["eval", "(1, \"a\")"]] {
        let recorded = folder.run(&[&command[..1], &["--json", "--record", "run.json"], &command[1..]].concat());
        let replayed = folder.run(&["--json", "--replay", "run.json"]);
        assert_eq!((reports(&replayed), &*replayed.stderr), (reports(&recorded), SAME));
    }
}

#[test]
fn a_replay_prints_what_a_run_does_however_it_was_recorded() {
    let folder = Folder::with("fn main(): Result<(), I32> = match 1 { _ => Ok(()), 2 => Err(2) }");
    let mut expected = folder.run(&["main.eph"]);
    assert!(expected.stdout.is_empty() && expected.stderr.starts_with("warning"), "{expected:?}");
    expected.stderr += SAME;
    assert_eq!(folder.run(&["--json", "--record", "run.json", "main.eph"]).stderr + SAME, expected.stderr);
    assert_eq!(folder.run(&["--replay", "run.json"]), expected);
}

#[test]
fn a_different_outcome_shows_both_sides() {
    let folder = Folder::with("fn main(): I32 = 40 + 2");
    let record = folder.0.path().join("run.json");
    folder.run(&["--record", "run.json", "main.eph"]);
    fs::write(&record, fs::read_to_string(&record).unwrap().replace("40 + 2", "40 + 3")).unwrap();
    let ran = folder.run(&["--replay", "run.json"]);
    assert_eq!(ran.status, 3);
    assert!(ran.stderr.ends_with("  stdout:\n    recorded  \"42\\n\"\n    replayed  \"43\\n\"\n"), "{ran:?}");
}

#[test]
fn a_replay_cannot_print_without_end() {
    let folder = Folder::with(
        "fn go(n: I32): () = if n != 1 { print(String.repeat(\"x\", 9999)); go(n) }\nfn main(): () = go(1)",
    );
    let record = folder.0.path().join("run.json");
    folder.run(&["--record", "run.json", "main.eph"]);
    fs::write(&record, fs::read_to_string(&record).unwrap().replace("go(1)", "go(2)")).unwrap();
    let ran = folder.run(&["--replay", "run.json"]);
    assert_eq!((ran.status, ran.stdout.len()), (3, 8 << 20));
}

#[test]
#[cfg(unix)]
fn a_record_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with("fn main(): I32 = 1");
    folder.run(&["--record", "run.json", "main.eph"]);
    assert_eq!(fs::metadata(folder.0.path().join("run.json")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_bad_path_or_file_is_wrong_usage() {
    let folder = Folder::with("fn main(): () = println(1)");
    for (args, named) in [
        (&["--record", "missing/run.json", "main.eph"][..], "cannot write the record missing/run.json"),
        (&["--replay", "missing.json"], "cannot read missing.json"),
        (&["--replay", "main.eph"], "cannot replay main.eph: the record is damaged"),
        (&["--replay", "run.json", "--fuel", "5"], "--fuel"),
    ] {
        let ran = folder.run(args);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(named), "{args:?}: {ran:?}");
    }
}

#[test]
fn only_the_record_of_a_run_with_time_zones_holds_their_data() {
    for (offset, expected) in [("Time.offset_in(t, \"Asia/Kolkata\")", "19800\n"), ("Time.hour(t)", "0\n")] {
        let folder = Folder::with(&format!("fn main(): I32 = let t = Time.from_unix(0) in {offset}"));
        assert_eq!(folder.run(&["--record", "run.json", "main.eph"]).stdout, expected);
        let record = fs::read_to_string(folder.0.path().join("run.json")).unwrap();
        assert_eq!(record.contains("Europe/Paris"), offset.contains("Kolkata"));
        let replayed = folder.run(&["--replay", "run.json"]);
        assert_eq!((&*replayed.stdout, &*replayed.stderr), (expected, SAME));
    }
}
