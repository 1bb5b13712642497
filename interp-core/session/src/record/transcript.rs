//! Writes into a script what a host answers, so that a [`Playback`](super::Playback) can answer the same.
//!
//! A `Pause::Input` that is answered with `abc` adds those bytes to the script's input. A host call is added when it
//! starts, and gets its reply when the program does.

use alloc::{string::String, vec::Vec};

use super::{HostCall, HostReply, Script};
use crate::{Pause, Reply};

/// Holds what the next reply answers. Each run needs a new one.
#[derive(Default)]
pub struct Transcript(Option<Question>);

enum Question {
    Modules(Vec<String>),
    Input,
    Call(u64),
}

impl Transcript {
    pub fn pause(&mut self, script: &mut Script, pause: &Pause) {
        if let Pause::HostCall { function, args } | Pause::StartCall { function, args } = pause {
            let function = script.host.name_of(*function).into();
            script.host.calls.push(HostCall { function, args: args.clone(), reply: HostReply::Pending });
        }
        self.0 = match pause {
            Pause::Modules(names) => Some(Question::Modules(names.clone())),
            Pause::Input => Some(Question::Input),
            Pause::HostCall { .. } => Some(Question::Call(script.host.calls.len() as u64 - 1)),
            Pause::AwaitCall(number) => Some(Question::Call(*number)),
            Pause::StartCall { .. } | Pause::Slice(_) | Pause::Step(..) => None,
        };
    }

    pub fn reply(&mut self, script: &mut Script, reply: &Reply) {
        match (self.0.take(), reply) {
            (Some(Question::Call(number)), reply) => script.host.note_reply(number, reply),
            (Some(Question::Modules(names)), Reply::Modules(files)) => {
                let found = names.into_iter().zip(files).filter_map(|(name, file)| Some((name, file.clone()?.into())));
                script.modules.extend(found);
            }
            (Some(Question::Modules(_)), Reply::Ambiguous(found)) => script.ambiguous = Some(found.clone()),
            (Some(Question::Input), Reply::Input(bytes)) => script.input.0.extend(bytes),
            (Some(Question::Input), Reply::Fail(why)) => script.input_error = Some(why.clone()),
            _ => {}
        }
    }

    /// Call it in place of [`pause`](Self::pause) for a host call that the script has already.
    pub(super) fn await_call(&mut self, number: u64) {
        self.0 = Some(Question::Call(number));
    }
}

impl super::Host {
    pub(super) fn name_of(&self, function: u32) -> &str {
        self.functions.get(function as usize).map_or("", |function| &function.name)
    }

    pub(super) fn note_reply(&mut self, number: u64, reply: &Reply) {
        let call = usize::try_from(number).ok().and_then(|index| self.calls.get_mut(index));
        match (call, reply) {
            (Some(call), Reply::Return(json)) => call.reply = HostReply::Result(json.clone()),
            (Some(call), Reply::Fail(why)) => call.reply = HostReply::Error(why.clone()),
            _ => {}
        }
    }

    /// What the host answered to the call of this number, if anything.
    pub(super) fn reply_to(&self, number: u64) -> Option<Reply> {
        match &self.calls.get(usize::try_from(number).ok()?)?.reply {
            HostReply::Result(json) => Some(Reply::Return(json.clone())),
            HostReply::Error(why) => Some(Reply::Fail(why.clone())),
            HostReply::Pending => None,
        }
    }
}
