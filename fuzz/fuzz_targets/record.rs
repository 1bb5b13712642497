//! Any bytes as a run record. One that opens must save and open to the same, and its replies go to a session.

#![no_main]

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../host/src/record/format.rs"]
mod format;

use ephapax_fuzz::{bounded, converse, nothing};
use ephapax_session::{Pause, Reply, Request, Response, Session};
use format::{HostReply, Record, Script};

fn play(mut script: Script) {
    script.limits = bounded(script.limits);
    let (mut input, mut calls) = (script.input.0.chunks(3), script.host.calls.iter());
    let mut answer = |pause| match pause {
        Pause::Modules(names) => script.reply_to_imports(&names),
        Pause::Input => Reply::Input(input.next().unwrap_or_default().into()),
        Pause::HostCall { .. } if let Some(HostReply::Result(json)) = calls.next().map(|call| &call.reply) => {
            Reply::Return(json.clone())
        }
        other => nothing(other),
    };
    let (mut session, (compile, run)) = (Session::default(), script.requests());
    if let Response::Compiled(_) = converse(&mut session, Request::Compile(compile), &mut answer) {
        converse(&mut session, Request::Run(run), answer);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Record::from_json(bytes) {
        Ok(record) => {
            assert_eq!(Record::from_json(record.to_json().as_bytes()).expect("it was just saved"), record);
            play(record.script);
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
