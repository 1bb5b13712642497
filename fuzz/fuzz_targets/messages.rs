//! Any bytes as the messages that cross the sandbox's wall: as a guest's memory that holds a response, and as
//! requests to a session, in any order.

#![no_main]

#[path = "../../host/src/backend/wasm/message.rs"]
mod message;

use ephapax_fuzz::{Silent, bounded, compile, file, request};
use ephapax_session::{Batch, Environment, Goal, HostFunction, Report, Request, Response, Run, Session, Task};

const PROGRAM: &[u8] = br#"
extern "host" { fn ask(question: String): [(I32, Option<String>)] }
fn main(): I32 = List.len(ask(IO.read_line())) / String.len(IO.read_all())
fn f(x: [I64]): [I64] = x ++ x"#;

fn read_as_host(memory: &[u8], address: u32) {
    if let Ok(Response::Done(outcome)) = message::read_response(memory, address) {
        // It may fail, since the guest's `result` need not be JSON.
        let _ = serde_json::to_string(&Report { outcome, ..Report::default() });
    }
}

/// A session that is empty, has a program, is in the middle of a run, or is interactive.
fn session(kind: u8) -> Session {
    let ask = HostFunction {
        name: "ask".into(),
        signature: "fn(String) -> [(I32, Option<String>)]".into(),
        doc: String::new(),
    };
    let environment = Environment { functions: vec![ask], ..Environment::default() };
    let (goal, first) = match kind {
        0 => return Session::default(),
        1 => (Goal::Library, None),
        2 => (Goal::Library, Some(Task::Main)),
        _ => (Goal::Interactive, Some(Task::Input(file(PROGRAM)))),
    };
    let mut session = compile(PROGRAM, goal, environment).expect("it is sound");
    if let Some(task) = first {
        session.handle(request(task), &mut Silent);
    }
    session
}

fn serve_as_guest(mut session: Session, mut bytes: &[u8]) {
    while let Ok((mut request, rest)) = postcard::take_from_bytes::<Request>(bytes) {
        bytes = rest;
        if let Request::Run(Run { limits, .. }) | Request::Batch(Batch { limits, .. }) = &mut request {
            *limits = bounded(*limits);
        }
        let response = session.handle(request, &mut Silent);
        assert!(!matches!(&response, Response::Invalid(why) if why.contains("heap") || why.contains("bytecode")));
        let encoded = postcard::to_allocvec(&response).expect("a response encodes");
        let memory = [&(encoded.len() as u32).to_le_bytes()[..], &encoded].concat();
        assert_eq!(message::read_response(&memory, 0), Ok(response));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match *bytes {
        [kind @ 0..4, ref requests @ ..] => serve_as_guest(session(kind), requests),
        [4, a, b, c, d, ref memory @ ..] => read_as_host(memory, u32::from_le_bytes([a, b, c, d])),
        [_, ref response @ ..] => read_as_host(&[&(response.len() as u32).to_le_bytes(), response].concat(), 0),
        [] => {}
    }
});
