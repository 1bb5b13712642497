//! The files that the command writes, and records of runs that are cut short.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::{
        fs::{PermissionsExt, symlink},
        process::ExitStatusExt,
    },
    process::Child,
};

use ephapax::{FailureKind, record::Record};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{EPHAPAX, FLOOD, Folder, finish, printed};

fn record_in(folder: &Folder) -> Record {
    Record::from_json(&fs::read(folder.path("run.json")).unwrap()).unwrap()
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn no_output_replaces_the_program_its_modules_or_its_input() {
    let folder = Folder::with("import lib\nfn main(): () = println(one())");
    let files =
        [("lib.txt", "fn one(): I32 = 1"), ("script", "fn main(): I32 = 1"), ("broken.eph", "fn ("), ("in", "a")];
    files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
    symlink("lib.txt", folder.path("lib.eph")).unwrap();
    symlink("main.eph", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("main.eph"), folder.path("hard")).unwrap();
    let targets = ["main.eph", "./soft", "hard", "lib.eph", "lib.txt", "in"].map(|target| (target, "main.eph"));
    for (target, program) in targets.into_iter().chain([("script", "script"), ("main.eph", "broken.eph")]) {
        let before = fs::read(folder.path(target)).unwrap();
        for command in ["--interp --record", "compile -o"] {
            let ran = folder.shell(&format!("ephapax {command} {target} {program} <in"));
            assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains("overwrite"), "{target}: {ran:?}");
            assert_eq!(fs::read(folder.path(target)).unwrap(), before);
        }
    }
}

#[test]
fn an_old_file_outlives_a_failure_to_write() {
    let folder = Folder::with(&format!("fn main(): () = () // {}", "x".repeat(9999)));
    fs::write(folder.path("old"), "old").unwrap();
    for command in ["--interp --record", "compile -o"] {
        let ran = folder.shell(&format!("trap '' XFSZ; ulimit -f 1; ephapax {command} old main.eph"));
        assert!(ran.status != 0 && ran.stderr.contains("File too large"), "{ran:?}");
        assert_eq!(fs::read_to_string(folder.path("old")).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    }
}

#[test]
fn a_link_a_stream_and_an_old_files_permissions_are_kept() {
    let folder = Folder::with("fn main(): I32 = 1");
    symlink("run.json", folder.path("link")).unwrap();
    assert_eq!(folder.run(&["--record", "link", "main.eph"]), printed("1\n"));
    fs::set_permissions(folder.path("run.json"), PermissionsExt::from_mode(0o640)).unwrap();
    assert_eq!(folder.run(&["eval", "--record", "link", "2"]), printed("2\n"));
    assert_eq!(record_in(&folder).outcome.stdout.0, b"2\n");
    assert_eq!(fs::metadata(folder.path("run.json")).unwrap().permissions().mode() & 0o777, 0o640);
    for script in ["ephapax --record /dev/stdout main.eph", "ephapax --record out main.eph >out; cat out"] {
        assert!(folder.shell(script).stdout.starts_with("1\n{\n  \"format\""));
    }
}

#[test]
fn a_signal_saves_the_run_so_far() {
    let spins = "fn main(): I32 = println(\"again\"); spin()\nfn spin(): I32 = spin()";
    let reads = "fn main(): String = println(\"again\"); IO.read_line()";
    // Nobody reads the rest of the flood, so that run cannot stop itself.
    for (program, signal) in [(spins, Signal::SIGINT), (reads, Signal::SIGTERM), (FLOOD, Signal::SIGTERM)] {
        let folder = Folder::with(program);
        let mut child = folder.spawn(EPHAPAX, &["--record", "run.json", "main.eph"]);
        let (_stdin, mut stdout) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()).lines());
        stdout.next();
        send(&child, signal);
        // A shell's background job inherits that SIGINT is ignored, and then can only exit as a shell would report it.
        let status = child.wait().unwrap();
        assert_eq!(status.signal().or(status.code().map(|code| code - 128)), Some(signal as i32));
        let outcome = record_in(&folder).outcome;
        assert_eq!(outcome.error.unwrap().kind, FailureKind::Cancelled);
        assert!(outcome.stdout.0.starts_with(b"again\n"));
        let replayed = folder.run(&["--replay", "run.json"]);
        assert!(replayed.stderr.contains("undecided"), "{}", replayed.stderr);
    }
}

#[test]
fn a_hang_up_that_the_parent_ignores_does_not_end_the_run() {
    let folder = Folder::with("fn main(): String = println(1); IO.read_all()");
    let mut child = folder.spawn("nohup", &[EPHAPAX, "--record", "run.json", "main.eph"]);
    let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
    stdout.next();
    send(&child, Signal::SIGHUP);
    assert_eq!(finish(child), printed(""));
    assert_eq!(record_in(&folder).outcome.error, None);
}

#[test]
fn a_run_that_the_backstop_ends_is_recorded() {
    let folder = Folder::with(FLOOD);
    let mut child = folder.spawn(EPHAPAX, &["--timeout", "1s", "--record", "run.json", "main.eph"]);
    let _open_but_idle = child.stdout.take();
    assert_eq!(finish(child).status, 1);
    let outcome = record_in(&folder).outcome;
    assert_eq!(outcome.error.unwrap().kind, FailureKind::Time);
    assert!(outcome.stdout.0.starts_with(b"again\n"));
}
