//! Plays the host's part of a run from a script.

use alloc::{format, string::String, vec::Vec};

use super::{Ending, HostCall, HostReply, Record, Script, Start};
use crate::{Compile, Delivery, Environment, File, Goal, Pause, Reply, Run, Task};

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
        let (goal, task) = match start.clone() {
            Start::Main => (Goal::Function("main".into()), Task::Main),
            Start::Expression => (Goal::Expression, Task::Main),
            Start::Call { name, args } => (Goal::Function(name.clone()), Task::Call { name, args }),
        };
        let environment =
            Environment { functions: host.functions.clone(), types: host.types.clone(), ..Environment::default() };
        let delivery = if *prints_value { Delivery::Print } else { Delivery::Report };
        let run = Run { task, limits: *limits, argv: argv.clone(), delivery, slice: None, fresh: false };
        (Compile { file: source.into(), goal, environment }, run)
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
            Pause::HostCall { function, args } => self.call(script, *function, args),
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

    /// A call other than the one that the script has next is a runtime error.
    fn call(&mut self, script: &Script, function: u32, args: &str) -> Reply {
        let name = script.host.functions.get(function as usize).map_or("", |function| &function.name);
        let reply = match script.host.calls.get(self.calls.len()) {
            Some(call) if call.function == name && call.args == args => call.reply.clone(),
            Some(_) => HostReply::Error(format!("the recorded run made no such call here: `{name}` with {args}")),
            None => HostReply::Error(format!("the record ends before a reply to this call: `{name}` with {args}")),
        };
        self.calls.push(HostCall { function: name.into(), args: args.into(), reply: reply.clone() });
        match reply {
            HostReply::Result(json) => Reply::Return(json),
            HostReply::Error(why) => Reply::Fail(why),
        }
    }
}
