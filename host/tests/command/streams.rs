//! Standard streams that are closed or non-blocking, and the REPL on a terminal.

use std::{
    fs::File,
    io::{self, PipeReader, PipeWriter, Read, Write},
    os::fd::AsFd,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use nix::{
    fcntl::{FcntlArg, OFlag, fcntl},
    poll::{PollFd, PollFlags, poll},
    pty::openpty,
};

use super::{EPHAPAX, Folder, Ran, finish};

pub const NOISY: &str = "fn main(): I32 = List.each(List.range(0, 100000), fn(n) => IO.eprintln(n)); 42";
/// It writes more to each stream than a pipe holds.
pub const ECHO: &str = "fn main(): () = let text = String.repeat(IO.read_line(), 100000); print(text); IO.eprint(text)";

pub fn broken_pipe() -> PipeWriter {
    io::pipe().unwrap().1
}

fn non_blocking<Stream: AsFd>(stream: Stream) -> Stream {
    fcntl(&stream, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    stream
}

/// Starts a command whose own ends of its three pipes are non-blocking.
pub fn spawn_non_blocking(mut command: Command) -> (Child, PipeWriter, PipeReader, PipeReader) {
    let [stdin, stdout, stderr] = [(); 3].map(|()| io::pipe().unwrap());
    command.stdin(non_blocking(stdin.0)).stdout(non_blocking(stdout.1)).stderr(non_blocking(stderr.1));
    (command.spawn().unwrap(), stdin.1, stdout.0, stderr.0)
}

/// Runs a command on non-blocking pipes, and comes late to each.
pub fn run_with_a_slow_peer(command: Command, input: &str) -> Ran {
    let (mut child, mut stdin, stdout, stderr) = spawn_non_blocking(command);
    let nap = || thread::sleep(Duration::from_millis(300));
    nap();
    stdin.write_all(input.as_bytes()).unwrap();
    drop(stdin);
    let [stdout, stderr] = [stdout, stderr].map(|stream| {
        thread::spawn(move || {
            poll(&mut [PollFd::new(stream.as_fd(), PollFlags::POLLIN)], None::<u16>).unwrap();
            nap();
            io::read_to_string(stream).unwrap()
        })
    });
    Ran {
        status: child.wait().unwrap().code().unwrap(),
        stdout: stdout.join().unwrap(),
        stderr: stderr.join().unwrap(),
    }
}

#[test]
fn non_blocking_streams_are_waited_for() {
    let folder = Folder::with(&format!("{ECHO}\nfn long(n: I32): String = String.repeat(\"x\", n)"));
    for (args, input) in [
        (&["main.eph"][..], "ab\n"),
        (&["--json", "main.eph"], "ab\n"),
        (&["--call", "long", "--each", "-", "main.eph"], "200000\n"),
        (&["repl"], ":load main.eph\nprint(long(200000))\nIO.eprint(long(200000))\n"),
    ] {
        let ran = run_with_a_slow_peer(folder.command(EPHAPAX, args), input);
        assert!(ran.status == 0 && ran.stdout.len() >= 200_000, "{args:?}: {}", ran.status);
        assert!(ran == folder.feed(args, input.as_bytes()), "{args:?}");
    }
}

#[test]
fn a_closed_stream_never_hides_a_lost_result_or_a_failure() {
    let folder = Folder::with(NOISY);
    for (script, stdout) in [
        ("(ephapax main.eph 2>&1 >out; echo $? >status) | head -1; cat status", "0\n2\n"),
        ("(ephapax main.eph 2>&1; echo $? >status) | head -1; cat status", "0\n0\n"),
        ("ephapax main.eph 2>&-; echo $?", "42\n0\n"),
        ("ephapax eval 1 >&-; echo $?", "2\n"),
        ("ephapax eval 1 <&- >&- 2>&-; echo $?", "2\n"),
        ("ephapax eval '()' >&-; echo $?", "0\n"),
    ] {
        assert_eq!(folder.shell(script).stdout, stdout, "{script}");
    }
    let mut command = folder.command(EPHAPAX, &["eval", "--json", "1 / 0"]);
    assert_eq!(finish(command.stdout(broken_pipe()).spawn().unwrap()).status, 1);
}

/// The far side of the REPL's pseudo-terminal.
struct Terminal {
    file: File,
    repl: Child,
    unread: Vec<u8>,
}

impl Terminal {
    fn open(folder: &Folder, prepare: impl FnOnce(File) -> File) -> Self {
        let pty = openpty(None, None).unwrap();
        let near = prepare(pty.slave.into());
        let [stdin, stdout, stderr] = [(); 3].map(|()| Stdio::from(near.try_clone().unwrap()));
        let mut command = folder.command(EPHAPAX, &["repl"]);
        let repl = command.env("TERM", "xterm").stdin(stdin).stdout(stdout).stderr(stderr).spawn().unwrap();
        let mut terminal = Terminal { file: pty.master.into(), repl, unread: Vec::new() };
        terminal.expect("> ");
        terminal
    }

    fn type_in(&mut self, keys: &str) {
        self.file.write_all(keys.as_bytes()).unwrap();
    }

    fn expect(&mut self, text: &str) {
        loop {
            if let Some(start) = self.unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                return drop(self.unread.drain(..start + text.len()));
            }
            let ready = poll(&mut [PollFd::new(self.file.as_fd(), PollFlags::POLLIN)], 60_000u16).unwrap();
            assert!(ready > 0, "no {text:?} in {:?}", String::from_utf8_lossy(&self.unread));
            let mut chunk = [0; 4096];
            let length = self.file.read(&mut chunk).unwrap();
            self.unread.extend(&chunk[..length]);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.repl.kill().and_then(|()| self.repl.wait());
    }
}

#[test]
fn lines_that_reach_the_terminal_together_all_run() {
    let folder = Folder::with("");
    for prepare in [|near| near, non_blocking] {
        let mut terminal = Terminal::open(&folder, prepare);
        terminal.type_in("6 * 7\r7 * 8\r8 * 9\r");
        ["42 : I32", "56 : I32", "72 : I32"].iter().for_each(|answer| terminal.expect(answer));
    }
}

#[test]
fn lines_that_are_typed_during_a_run_all_run() {
    let mut terminal = Terminal::open(&Folder::with(""), |near| near);
    // The run cannot end until its output has been read.
    terminal.type_in("println(String.repeat(\"ab\", 200000))\r");
    terminal.expect("abab");
    terminal.type_in("6 * 7\r");
    terminal.type_in("7 * 8\r");
    ["42 : I32", "56 : I32"].iter().for_each(|answer| terminal.expect(answer));
}
