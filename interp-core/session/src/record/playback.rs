//! Plays the host's part of a run from a script.

use alloc::{format, string::String, vec::Vec};

use super::{Ending, HostCall, HostReply, Record, Script, Start};
use crate::{Compile, Delivery, Environment, File, Goal, Interrupt, Pause, Reply, Run, Task};

const INPUT_CHUNK: usize = 1 << 16;
/// How far a replay may go past its record: enough to show how the two differ, yet a bound on its memory and time.
const EXTRA_OUTPUT: u64 = 8 << 20;
const EXTRA_FUEL: u64 = 1_000_000_000;
/// For a run that was stopped from outside the evaluator, and so has no figure: enough to check its first output.
const UNKNOWN_FUEL: u64 = 10_000_000;

impl Record {
    /// Whether the program is known to have compiled, since only a run sets these.
    pub(super) fn reached_run(&self) -> bool {
        self.script.prints_value || !self.script.argv.is_empty()
    }

    /// The script under the limits of a replay. A run that was interrupted gets the fuel that it had used by then.
    pub fn replay_script(&self) -> Script {
        let Ending { value, result, stdout, stderr, fuel, .. } = &self.outcome;
        let lowered = |limit: Option<u64>, most: u64| Some(limit.map_or(most, |limit| limit.min(most)));
        let mut script = self.script.clone();
        let limits = &mut script.limits;
        if self.outcome.was_interrupted() && *fuel == 0 && self.reached_run() {
            limits.fuel = lowered(limits.fuel, UNKNOWN_FUEL);
        } else if self.outcome.was_interrupted() {
            limits.fuel = Some(*fuel);
        } else if self.is_from_this_release() {
            limits.fuel = lowered(limits.fuel, fuel.saturating_add(EXTRA_FUEL));
        }
        let shown: usize = value.iter().chain(result).map(String::len).sum();
        limits.output = lowered(limits.output, (shown + stdout.0.len() + stderr.0.len()) as u64 + EXTRA_OUTPUT);
        script
    }
}

impl Script {
    /// What a session is asked first, and then if it accepts the program.
    pub fn requests(&self) -> (Compile, Run) {
        let Script { source, start, prints_value, limits, argv, host, .. } = self;
        let goal = match start {
            Start::Main => Goal::Function("main".into()),
            Start::Expression => Goal::Expression,
            Start::Call { name, .. } => Goal::Function(name.clone()),
            Start::Input | Start::Declarations => Goal::Interactive,
        };
        let environment =
            Environment { functions: host.functions.clone(), types: host.types.clone(), ..Environment::default() };
        let delivery = if *prints_value { Delivery::Print } else { Delivery::Report };
        let run = Run { task: self.task(), limits: *limits, argv: argv.clone(), delivery, slice: None, fresh: false };
        (Compile { file: source.into(), goal, environment }, run)
    }

    pub(super) fn task(&self) -> Task {
        match self.start.clone() {
            Start::Main | Start::Expression => Task::Main,
            Start::Call { name, args } => Task::Call { name, args },
            Start::Input => Task::Input((&self.source).into()),
            Start::Declarations => Task::Declarations((&self.source).into()),
        }
    }
}

/// How far a replay has got through its script's input and host calls. Each replay needs a new one.
#[derive(Default)]
pub struct Playback {
    input_read: usize,
    /// The host calls that the replay has made, with the replies that it got.
    pub calls: Vec<HostCall>,
}

impl Playback {
    /// What the host answered in the recorded run. There is none for a pause that scripts do not cover, such as a slice.
    pub fn answer(&mut self, script: &Script, pause: &Pause) -> Option<Reply> {
        Some(match pause {
            Pause::Modules(names) => match &script.ambiguous {
                Some(ambiguous) if names.contains(&ambiguous.module) => Reply::Ambiguous(ambiguous.clone()),
                _ => Reply::Modules(names.iter().map(|name| script.modules.get(name).map(File::from)).collect()),
            },
            Pause::Input => self.read(script),
            Pause::HostCall { function, args } => {
                self.start_call(script, *function, args).map_or_else(Reply::Fail, |number| self.result(script, number))
            }
            Pause::StartCall { function, args } => {
                self.start_call(script, *function, args).map_or_else(Reply::Fail, |_| Reply::Continue)
            }
            Pause::AwaitCall(number) => self.result(script, *number),
            _ => return None,
        })
    }

    fn read(&mut self, script: &Script) -> Reply {
        let chunk = script.input.0[self.input_read..].chunks(INPUT_CHUNK).next().unwrap_or_default();
        self.input_read += chunk.len();
        match &script.input_error {
            Some(error) if chunk.is_empty() => Reply::Fail(error.clone()),
            _ => Reply::Input(chunk.to_vec()),
        }
    }

    /// All the input that is left, in one piece: a host may have supplied more than the run went on to ask for.
    pub(super) fn read_all(&mut self, script: &Script) -> Reply {
        if self.has_read_all(script) {
            return self.read(script);
        }
        Reply::Input(script.input.0[core::mem::replace(&mut self.input_read, script.input.0.len())..].to_vec())
    }

    pub(super) fn has_read_all(&self, script: &Script) -> bool {
        self.input_read == script.input.0.len()
    }

    /// Gives the call's number, or an error if it is not the one that the script has next.
    pub(super) fn start_call(&mut self, script: &Script, function: u32, args: &str) -> Result<u64, String> {
        let (name, number) = (script.host.name_of(function), self.calls.len());
        self.calls.push(HostCall { function: name.into(), args: args.into(), reply: HostReply::Pending });
        let fault = match script.host.calls.get(number) {
            Some(call) if call.function == name && call.args == args => return Ok(number as u64),
            Some(_) => "the recorded run made no such call here",
            None => "the record ends before a reply to this call",
        };
        Err(format!("{fault}: `{name}` with {}", shortened(args)))
    }

    /// There is none if the reply never came.
    pub(super) fn await_call(&mut self, script: &Script, number: u64) -> Option<Reply> {
        let index = usize::try_from(number).ok()?;
        self.calls.get_mut(index)?.reply.clone_from(&script.host.calls.get(index)?.reply);
        script.host.reply_to(number)
    }

    /// A run that waited in vain was interrupted there.
    fn result(&mut self, script: &Script, number: u64) -> Reply {
        self.await_call(script, number).unwrap_or(Reply::Interrupt(Interrupt::TimeLimit))
    }
}

/// The start of a call's arguments, for a message.
pub(super) fn shortened(args: &str) -> String {
    let end = args.floor_char_boundary(300);
    [&args[..end], if end < args.len() { "…" } else { "" }].concat()
}
