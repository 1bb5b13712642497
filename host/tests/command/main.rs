//! The `ephapax` command, as a shell script sees it.

#[cfg(unix)]
mod each;
mod outputs;
mod parity;
mod replay;
#[cfg(unix)]
mod runtimes;
#[cfg(unix)]
mod streams;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
};

use serde_json::{Value, json};
use tempfile::TempDir;

const EPHAPAX: &str = env!("CARGO_BIN_EXE_ephapax");

/// A folder whose `main.eph` is this program, and in which the command runs with no home.
struct Folder(TempDir);

#[derive(Debug, PartialEq)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(program: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.eph"), program).unwrap();
        Folder(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.0).env("HOME", self.path("missing"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn spawn(&self, program: &str, args: &[&str]) -> Child {
        self.command(program, args).spawn().unwrap()
    }

    #[cfg(unix)]
    fn shell(&self, script: &str) -> Ran {
        finish(self.spawn("sh", &["-c", &format!("ephapax() {{ \"$0\" \"$@\"; }}; {script}"), EPHAPAX]))
    }

    fn feed(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut child = self.spawn(EPHAPAX, args);
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            finish(child)
        })
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.feed(args, b"")
    }
}

fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn printed(stdout: &str) -> Ran {
    Ran { status: 0, stdout: stdout.into(), stderr: String::new() }
}

fn reports(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn run_is_optional_and_all_after_the_file_is_the_programs() {
    let folder = Folder::with("fn main(): [String] = Argv.args()");
    for options in
        [&[][..], &["run"], &["--interp", "--unstable-core"], &["run", "--backend", "native", "--memory", "1M"]]
    {
        let ran = folder.run(&[options, &["main.eph", "--json", "-1", "run"]].concat());
        assert_eq!(ran, printed("[\"--json\", \"-1\", \"run\"]\n"));
    }
}

#[test]
fn a_limit_after_the_file_is_wrong_usage_unless_it_follows_two_dashes() {
    let folder = Folder::with("fn main(): [String] = Argv.args()");
    let all_are_the_programs = |before: &[&str], args: &[&str]| {
        assert_eq!(folder.run(&[before, args].concat()), printed(&format!("{args:?}\n")));
    };
    for args in [&["--timeout", "2s"][..], &["x", "--fuel=1e6"], &["--", "--memory", "1M"], &["--depth"]] {
        for before in [&["main.eph"][..], &["--interp", "run", "main.eph"]] {
            let ran = folder.run(&[before, args].concat());
            assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains("ephapax -- FILE"), "{ran:?}");
        }
        all_are_the_programs(&["--", "main.eph"], args);
        all_are_the_programs(&["--interp", "run", "--", "main.eph"], args);
    }
    all_are_the_programs(&["main.eph"], &["--output", "report.txt", "--timeouts", "2"]);
    assert!(folder.run(&["--", "check"]).stderr.starts_with("error: cannot read check"));
}

#[test]
fn values_print_and_errors_have_their_statuses() {
    let folder = Folder::with("fn helper(): I32 = 1");
    for (expression, stdout) in [("-1 + 3", "2\n"), ("()", ""), ("Ok(())", ""), ("Ok(\"a\")", "Ok(\"a\")\n")] {
        assert_eq!(folder.run(&["eval", expression]), printed(stdout));
    }
    assert_eq!(folder.run(&["check", "main.eph"]), printed(""));
    assert_eq!(folder.run(&["--interp", "--fuel", "100", "eval", "6 * 7"]), printed("42\n"));
    for (args, status, start) in [
        (&["eval", "Err(7)"][..], 1, "Runtime error: main gave Err(7)"),
        (&["eval", "1 +"], 1, "error[E100]"),
        (&["main.eph"], 1, "error[E"),
        (&["absent.eph"], 2, "error: cannot read absent.eph"),
        (&["check", "absent.eph", "main.eph"], 2, "error: cannot read absent.eph"),
        (&["--memory", "lots", "main.eph"], 2, "error: invalid value"),
        (&["--call", "helper", "main.eph", "1"], 2, "error: `helper` takes 0 arguments"),
        (&["run"], 2, "error: name the program"),
    ] {
        let ran = folder.run(args);
        assert!(ran.status == status && ran.stderr.starts_with(start) && ran.stdout.is_empty(), "{ran:?}");
    }
}

#[test]
fn a_report_is_the_same_on_every_backend() {
    let folder = Folder::with("fn main(): I32 = print(\"kept\"); 1 / 0");
    let ran = folder.run(&["--json", "main.eph"]);
    let report = &reports(&ran)[0];
    assert_eq!((ran.status, &report["status"], &report["stdout"]), (1, &json!("trap"), &json!("kept")));
    assert_eq!(report["error"]["message"], "Division by zero");
    for backend in ephapax::Backend::ALL {
        assert_eq!(folder.run(&["--json", "--backend", backend.name(), "main.eph"]), ran);
    }
}

const FLOOD: &str = "fn main(): () = println(\"again\"); main()";

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with(FLOOD);
    let mut child = folder.spawn(EPHAPAX, &["main.eph"]);
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "again");
    assert_eq!(finish(child), printed(""));
}

#[test]
fn blocked_input_or_output_does_not_defeat_the_time_limit() {
    for program in [FLOOD, "fn main(): String = IO.read_line()"] {
        let folder = Folder::with(program);
        let mut child = folder.spawn(EPHAPAX, &["--timeout", "300ms", "main.eph"]);
        let _open_but_idle = (child.stdin.take(), child.stdout.take());
        let ran = finish(child);
        assert!(ran.status == 1 && ran.stderr.starts_with("Runtime error: time limit exceeded"), "{ran:?}");
    }
}

#[test]
fn a_run_out_of_time_gives_one_report_with_its_output() {
    let folder = Folder::with("fn main(): I32 = print(\"kept\"); spin()\nfn spin(): I32 = spin()");
    let ran = folder.run(&["--interp", "--json", "--timeout", "1s", "main.eph"]);
    let [report] = &reports(&ran)[..] else { panic!("{ran:?}") };
    assert_eq!((ran.status, &report["error"]["kind"], &report["stdout"]), (1, &json!("time"), &json!("kept")));
}

#[cfg(target_os = "linux")]
#[test]
fn it_runs_in_a_small_address_space() {
    let folder = Folder::with("fn next(n: I32): I32 = n + 1");
    let ran = folder.shell("ulimit -v 4000000 && seq 200 | ephapax --call next --each - --jobs 8 main.eph");
    assert_eq!((ran.status, reports(&ran).len()), (0, 200), "{}", ran.stderr);
}

#[test]
fn the_repl_works_on_a_pipe() {
    let folder = Folder::with("fn triple(n: I32): I32 = n * 3");
    let input = "let x = 2\n:load main.eph\nfn f(n: I32): I32 =\n  print(\"\")\n  triple(n)\nx / 0\nf(x)\n:type f\n\
                 :reset\nx\nList.range(0, 100000)\n:quit\n1\n";
    let ran = folder.feed(&[], input.as_bytes());
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert_eq!((ran.status, &lines[..2], lines.len()), (0, &["6 : I32", "I32 -> I32"][..], 3), "{ran:?}");
    assert!(lines[2].ends_with("… : [I32]") && lines[2].len() < 3000);
    assert!(ran.stderr.starts_with("Runtime error: Division by zero") && ran.stderr.contains("error[E"));
}

#[test]
fn it_tells_its_version_and_completes_its_options() {
    let folder = Folder::with("");
    assert_eq!(folder.run(&["--version"]), printed(&format!("ephapax {}\n", env!("CARGO_PKG_VERSION"))));
    assert!(folder.run(&["completions", "bash"]).stdout.contains("--timeout"));
}
