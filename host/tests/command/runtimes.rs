//! Standalone modules under the WASI of Node and of wasmtime, with their default settings.
//!
//! These need `node`, and a `python3` with the package `wasmtime`, so they run only with `--ignored`.

use std::{
    fs,
    io::{self, BufRead, BufReader},
    process::Command,
};

use super::{
    EPHAPAX, FLOOD, Folder, Ran, finish, printed,
    streams::{ECHO, NOISY, broken_pipe, run_with_a_slow_peer, spawn_non_blocking},
};

/// A program, and a script for it that runs `main.wasm` with each line of the file `args` as an argument.
type Runtime = [&'static str; 3];

const NODE: Runtime = [
    "node",
    "-e",
    r#"
const { readFileSync } = require("node:fs");
const wasi = new (require("node:wasi").WASI)({ version: "preview1", args: readFileSync("args", "utf8").split("\n") });
const module = new WebAssembly.Module(readFileSync("main.wasm"));
const shop = {
  text(length) {
    const address = instance.exports.reply(length);
    new Uint8Array(instance.exports.memory.buffer, address, length).fill(120);
  },
};
const instance = new WebAssembly.Instance(module, { ...wasi.getImportObject(), shop });
process.exitCode = wasi.start(instance);"#,
];

const WASMTIME: Runtime = [
    "python3",
    "-c",
    r#"
import sys, wasmtime
wasi = wasmtime.WasiConfig()
wasi.argv = open("args").read().split("\n")
wasi.inherit_stdin(), wasi.inherit_stdout(), wasi.inherit_stderr()
store = wasmtime.Store()
store.set_wasi(wasi)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
exports = linker.instantiate(store, wasmtime.Module.from_file(store.engine, "main.wasm")).exports(store)
try:
    exports["_start"](store)
except wasmtime.ExitTrap as exit:
    sys.exit(exit.code)
assert exports["memory"].data_len(store) < 520 << 20, "the memory grew as it does for Node""#,
];

fn compiled(program: &str, limits: &[&str]) -> Folder {
    let folder = Folder::with(program);
    fs::write(folder.path("args"), "main.eph").unwrap();
    assert_eq!(folder.run(&[&["compile", "main.eph"], limits].concat()), printed(""));
    folder
}

fn under(runtime: Runtime, folder: &Folder) -> Command {
    let mut command = folder.command(runtime[0], &runtime[1..]);
    command.env("NODE_NO_WARNINGS", "1");
    command
}

fn run(runtime: Runtime, folder: &Folder) -> Ran {
    finish(under(runtime, folder).spawn().unwrap())
}

#[test]
#[ignore = "needs Node"]
fn hello_world_runs_under_node_fifty_times_in_a_row() {
    let folder = compiled("fn main(): () = println(\"Hello\")", &[]);
    (0..50).for_each(|_| assert_eq!(run(NODE, &folder), printed("Hello\n")));
}

#[test]
#[ignore = "needs Node"]
fn node_survives_memory_that_grows() {
    let program = r#"
extern "shop" { fn text(length: I32): String }
fn main(): () = {
  println(String.len(Argv.args()[0]))
  List.each(List.range(1, 5), fn(n) => println(String.len(text(n * 3000000))))
  println(List.len(List.range(0, 1000000)))
}"#;
    // The first starts small, and grows past the size at which Node is at risk.
    for memory in ["20MiB", "512MiB"] {
        let folder = compiled(program, &["--memory", memory]);
        fs::write(folder.path("args"), format!("main.eph\n{}", "x".repeat(6_000_000))).unwrap();
        let expected = printed("6000000\n3000000\n6000000\n9000000\n12000000\n1000000\n");
        (0..8).for_each(|_| assert_eq!(run(NODE, &folder), expected));
    }
}

#[test]
#[ignore = "needs Node and wasmtime"]
fn a_module_ends_as_its_program_does_under_the_command() {
    let program = "fn sum(n: I32): I64 = if n == 0 then 0 else (n as I64) + sum(n - 1)
fn main(): () = List.each([300000, 2000000], fn(n) => println((\"é\", sum(n))))";
    let folder = compiled(program, &[]);
    let expected = finish(folder.spawn(EPHAPAX, &["main.eph"]));
    assert_eq!((expected.status, &*expected.stdout), (1, "(\"é\", 45000150000i64)\n"));
    [NODE, WASMTIME].into_iter().for_each(|runtime| assert_eq!(run(runtime, &folder), expected));
}

#[test]
#[ignore = "needs Node and wasmtime"]
fn only_a_reader_of_the_output_may_leave_early() {
    let [flood, noisy] = [FLOOD, NOISY].map(|program| compiled(program, &[]));
    for runtime in [NODE, WASMTIME] {
        let mut child = under(runtime, &flood).spawn().unwrap();
        assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "again");
        assert_eq!(finish(child), printed(""));
        assert_eq!(finish(under(runtime, &noisy).stderr(broken_pipe()).spawn().unwrap()).status, 2);
    }
}

#[test]
#[ignore = "needs Node"]
fn non_blocking_streams_are_waited_for() {
    let text = "ab".repeat(100_000);
    for limits in [&[][..], &["--timeout", "100s"]] {
        let ran = run_with_a_slow_peer(under(NODE, &compiled(ECHO, limits)), "ab\n");
        assert!(ran == Ran { status: 0, stdout: text.clone(), stderr: text.clone() }, "{}", ran.status);
    }
}

#[test]
#[ignore = "needs Node and wasmtime"]
fn an_idle_stream_does_not_defeat_the_time_limit() {
    const LATE: &str = "Runtime error: time limit exceeded\n";
    let [reads, floods] = [ECHO, FLOOD].map(|program| compiled(program, &["--timeout", "300ms"]));
    for (runtime, folder) in [(NODE, &reads), (NODE, &floods), (WASMTIME, &reads)] {
        let mut child = under(runtime, folder).spawn().unwrap();
        let _open_but_idle = (child.stdin.take(), child.stdout.take());
        let ran = finish(child);
        assert!(ran.status == 1 && ran.stderr.starts_with(LATE), "{ran:?}");
    }
    for folder in [&reads, &floods] {
        let (mut child, _stdin, _stdout, stderr) = spawn_non_blocking(under(NODE, folder));
        assert!(io::read_to_string(stderr).unwrap().starts_with(LATE));
        assert_eq!(child.wait().unwrap().code(), Some(1));
    }
}
