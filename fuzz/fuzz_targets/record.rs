//! Any bytes as a run record. One that opens must save and open to the same, and its replies go to a session.

#![no_main]

use ephapax_fuzz::{bounded, converse, nothing};
use ephapax_session::{
    Request, Response, Session,
    record::{Playback, Record, Script},
};

fn play(mut script: Script) {
    script.limits = bounded(script.limits);
    let mut playback = Playback::default();
    let mut answer = |pause| playback.answer(&script, &pause).unwrap_or_else(|| nothing(pause));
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
