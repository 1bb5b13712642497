//! Any bytes as a program, or as an input of a session. What is accepted is run, with the heap checks on.

#![no_main]

use ephapax_fuzz::{compile, file, run};
use ephapax_session::{Environment, Goal, Task};

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    if source.len().is_multiple_of(4) {
        let mut session = compile(b"", Goal::Interactive, Environment::default()).expect("an empty session opens");
        run(&mut session, Task::Input(file(source)));
        run(&mut session, Task::Input(file(b"main()")));
    } else if let Some(mut session) = compile(source, Goal::Library, Environment::default()) {
        run(&mut session, Task::Main);
    }
});
