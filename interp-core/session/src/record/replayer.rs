//! A whole replay behind one function from a request to a response, for a host that is not written in Rust.
//!
//! ```text
//! Open(json)          → Opened(inputs), or Invalid(why this is no record)
//! Start(slice)        → Paused(sample)
//! Resume(Continue)    → Ended { outcome, verdict, … }
//! ```

use alloc::{
    string::{String, ToString},
    vec::Vec,
};

use ephapax_runtime::bytes;
use serde::{Deserialize, Serialize};

use super::{Comparison, Ending, Playback, Record, ReplayVerdict, Script};
use crate::{File, Interrupt, Io, Limits, Outcome, Pause, Reply, Request, Response, Run, Sample, Session, Stream};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ReplayRequest {
    /// Reads the file of a record.
    Open(#[serde(with = "bytes")] Vec<u8>),
    /// Compiles and runs it, in slices of this much fuel. If it is nested more deeply than this, it is refused.
    Start { slice: u64, max_nesting: Option<u16> },
    /// Answers the end of a slice.
    Resume(Reply),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ReplayResponse {
    Opened(RecordedInputs),
    /// A slice of fuel is used up.
    Paused(Sample),
    /// `differences` names the aspects in which the two runs differ.
    Ended {
        outcome: Outcome,
        verdict: ReplayVerdict,
        message: String,
        differences: Vec<String>,
    },
    Invalid(String),
}

/// What a recorded run was given, for a host that shows it or runs it afresh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedInputs {
    pub source: File,
    /// By names such as `a/b`.
    pub modules: Vec<(String, File)>,
    #[serde(with = "bytes")]
    pub stdin: Vec<u8>,
    pub argv: Vec<String>,
    pub limits: Limits,
}

/// Holds the replay that is under way, if there is one.
#[derive(Default)]
pub struct Replayer(Option<Replay>);

struct Replay {
    record: Record,
    session: Session,
    playback: Playback,
    /// Standard output and standard error so far.
    output: [Vec<u8>; 2],
}

impl Replayer {
    pub fn handle(&mut self, request: ReplayRequest, io: &mut dyn Io) -> ReplayResponse {
        match (request, &mut self.0) {
            (ReplayRequest::Open(json), open) => match Record::from_json(&json) {
                Ok(record) => {
                    let inputs = RecordedInputs::of(&record.script);
                    let (session, playback, output) = Default::default();
                    *open = Some(Replay { record, session, playback, output });
                    ReplayResponse::Opened(inputs)
                }
                Err(error) => ReplayResponse::Invalid(error.to_string()),
            },
            (ReplayRequest::Start { slice, max_nesting }, Some(replay)) => replay.start(slice, max_nesting, io),
            (ReplayRequest::Resume(reply), Some(replay)) => replay.advance(Request::Reply(reply), None, io),
            (_, None) => ReplayResponse::Invalid("no record is open".into()),
        }
    }
}

impl RecordedInputs {
    fn of(Script { source, modules, input, argv, limits, .. }: &Script) -> Self {
        let modules = modules.iter().filter(|(name, _)| *name != ephapax_zones::MODULE);
        let modules = modules.map(|(name, source)| (name.clone(), source.into())).collect();
        RecordedInputs { source: source.into(), modules, stdin: input.0.clone(), argv: argv.clone(), limits: *limits }
    }
}

impl Replay {
    fn start(&mut self, slice: u64, max_nesting: Option<u16>, io: &mut dyn Io) -> ReplayResponse {
        let (mut compile, run) = self.record.replay_script().requests();
        compile.environment.max_nesting = max_nesting;
        self.advance(Request::Compile(compile), Some(Run { slice: Some(slice), ..run }), io)
    }

    /// Goes on to the end of a slice or of the run. `run` is sent once the program has compiled.
    fn advance(&mut self, mut request: Request, mut run: Option<Run>, io: &mut dyn Io) -> ReplayResponse {
        loop {
            request = match self.session.handle(request, &mut Tee { io, copy: &mut self.output }) {
                Response::Compiled(_) if let Some(run) = run.take() => Request::Run(run),
                Response::Paused(Pause::Slice(sample)) => return ReplayResponse::Paused(sample),
                Response::Paused(pause) if let Some(reply) = self.playback.answer(&self.record.script, &pause) => {
                    Request::Reply(reply)
                }
                Response::Done(outcome) => return self.end(outcome),
                Response::Invalid(why) => return ReplayResponse::Invalid(why),
                _ => return ReplayResponse::Invalid("the session gave a response that no run gives".into()),
            }
        }
    }

    fn end(&self, outcome: Outcome) -> ReplayResponse {
        let ending = Ending::new(&outcome, &self.output[0], &self.output[1]);
        let Comparison { verdict, message, mismatches } = self.record.compare(&ending, &self.playback.calls);
        let differences = mismatches.iter().map(|mismatch| mismatch.aspect.into()).collect();
        ReplayResponse::Ended { outcome, verdict, message, differences }
    }
}

/// Passes output on, and keeps a copy to compare.
struct Tee<'a> {
    io: &'a mut dyn Io,
    copy: &'a mut [Vec<u8>; 2],
}

impl Io for Tee<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.copy[usize::from(stream == Stream::Stderr)].extend_from_slice(bytes);
        self.io.write(stream, bytes);
    }

    fn interrupted(&mut self) -> Option<Interrupt> {
        self.io.interrupted()
    }
}
