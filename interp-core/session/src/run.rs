//! Drives the machine through one run: starts it, serves its pauses, and ends it in an [`Outcome`].

use alloc::{boxed::Box, format, string::String, vec::Vec};

use ephapax_runtime::{
    execution::{Fallible, Trap},
    machine::{Conditions, Status},
    transfer::RunKind,
};

use super::{
    Delivery, ExternLink, Failure, FailureKind, Outcome, Pause, Reply, Response, Run, Served, Session, SessionIo,
    StandardExtern, State, Task, editor, explain, interactive::RunningInput,
};

/// A run that has started.
pub struct Active {
    kind: RunKind,
    delivery: Delivery,
    slice: Option<u64>,
    pauses_at_marks: bool,
    input: Option<RunningInput>,
    calls_made: u64,
}

/// The reply that a run waits for.
pub enum Awaited {
    Input,
    Return,
    Continue,
    /// That the host has started a call.
    Started,
}

impl Session {
    /// Serves the tasks that run a program which is already compiled.
    pub(super) fn begin_call(&mut self, run: Run, io: &mut SessionIo) -> Served {
        self.reserve(run.limits.memory)?;
        let name = match &run.task {
            Task::Constants => return Ok(self.begin_constants(run.limits, run.slice, io)),
            Task::Call { name, .. } | Task::Bind { name, .. } => name,
            _ => "main",
        };
        let Some(entry) = self.machine.program().find_entry(name) else {
            let message = format!("the program has no function `{name}` that can be called");
            return Ok(Response::Done(Failure::new(FailureKind::Arguments, message).into()));
        };
        if run.fresh {
            self.machine.forget();
        }
        match run {
            Run { task: Task::Bind { args, .. }, limits, argv, delivery, .. } => {
                Ok(self.bind(entry, &args, Conditions { limits, argv, delivery, slice: None }, io))
            }
            _ => self.start(entry, run, None, io),
        }
    }

    /// Runs the program's entry of this index.
    pub(super) fn start(&mut self, entry: usize, run: Run, input: Option<RunningInput>, io: &mut SessionIo) -> Served {
        let (args, kind, delivery) = match &run.task {
            Task::Call { args, .. } => (&args[..], RunKind::Call, run.delivery),
            Task::Main => (&[][..], RunKind::Main, run.delivery),
            _ if input.as_ref().is_some_and(RunningInput::has_value) => (&[][..], RunKind::Input, run.delivery),
            _ => (&[][..], RunKind::Input, Delivery::Omit),
        };
        let active = Box::new(Active { kind, delivery, slice: run.slice, pauses_at_marks: true, input, calls_made: 0 });
        let conditions = Conditions { limits: run.limits, argv: run.argv, delivery, slice: run.slice };
        match self.machine.start(entry, &as_strs(args), conditions, io) {
            Ok(()) => self.advance(active, io),
            Err(trap) => self.finish(*active, argument_failure(*trap, io).into(), io),
        }
    }

    pub(super) fn resume(
        &mut self,
        mut active: Box<Active>,
        awaited: Awaited,
        reply: Reply,
        io: &mut SessionIo,
    ) -> Served {
        let resumed = match (awaited, reply) {
            (_, Reply::Interrupt(reason)) => return self.fail(*active, Failure::interrupted(reason), io),
            (_, Reply::Fail(message)) => Err(Trap::Host(message).boxed()),
            (Awaited::Input, Reply::Input(chunk)) => {
                self.machine.supply_input(&chunk);
                Ok(())
            }
            (Awaited::Continue, reply @ (Reply::Continue | Reply::ContinueFor(_) | Reply::Finish)) => {
                match reply {
                    Reply::ContinueFor(fuel) => active.slice = Some(fuel),
                    Reply::Finish => active.pauses_at_marks = false,
                    _ => {}
                }
                self.machine.start_slice(active.slice);
                Ok(())
            }
            (Awaited::Started, Reply::Continue) => Ok(()),
            (Awaited::Return, Reply::Return(json)) => self.machine.extern_call(io).and_then(|it| it.answer_json(&json)),
            (awaited, _) => {
                self.state = State::Running(active, awaited);
                return Err("the reply does not answer the pause".into());
            }
        };
        match resumed {
            Ok(()) => self.advance(active, io),
            Err(trap) => self.fail(*active, explain::trap(&trap, io.reason), io),
        }
    }

    /// Runs until the machine ends, or needs the host.
    fn advance(&mut self, mut active: Box<Active>, io: &mut SessionIo) -> Served {
        let trap = loop {
            let machine = &mut self.machine;
            let (pause, awaited) = match machine.run(io) {
                Status::Done => {
                    let delivered = machine.deliver(active.kind, active.delivery, io);
                    let outcome = delivered.unwrap_or_else(|trap| explain::trap(&trap, io.reason).into());
                    return self.finish(*active, outcome, io);
                }
                Status::Trapped(trap) => break trap,
                Status::NeedInput => (Pause::Input, Awaited::Input),
                Status::Slice => (Pause::Slice(editor::sample(machine)), Awaited::Continue),
                Status::Mark if !active.pauses_at_marks => continue,
                Status::Mark => {
                    let sample = editor::sample(machine);
                    (Pause::Step(sample, editor::frames(machine, self.origin.sources(), io)), Awaited::Continue)
                }
                Status::Extern => match self.call_extern(&mut active, io) {
                    Ok(Some(pause @ Pause::StartCall { .. })) => (pause, Awaited::Started),
                    Ok(Some(pause)) => (pause, Awaited::Return),
                    Ok(None) => continue,
                    Err(trap) => break trap,
                },
            };
            self.state = State::Running(active, awaited);
            return Ok(Response::Paused(pause));
        };
        self.fail(*active, explain::trap(&trap, io.reason), io)
    }

    /// Answers a standard extern at once, and gives the pause for one of the host's.
    fn call_extern(&mut self, active: &mut Active, io: &mut SessionIo) -> Fallible<Option<Pause>> {
        let mut call = self.machine.extern_call(io)?;
        let function = match call.link() {
            Some(ExternLink::Host(function)) => function,
            Some(ExternLink::Standard(StandardExtern::Task(operation))) => {
                return Ok(self.machine.serve_task(operation, io)?.map(Pause::AwaitCall));
            }
            _ => return call.answer_standard().map(|()| None),
        };
        let args = call.arguments_json()?;
        active.input.iter_mut().for_each(|input| input.note_given(&call));
        let is_task = self.machine.suspend_task(Some(active.calls_made), io)?;
        active.calls_made += 1;
        Ok(Some(if is_task { Pause::StartCall { function, args } } else { Pause::HostCall { function, args } }))
    }

    /// Ends a run whose frames still stand, with a trace of them.
    fn fail(&mut self, active: Active, mut failure: Failure, io: &mut SessionIo) -> Served {
        explain::add_trace(&mut failure, self.machine.trace(), self.origin.sources(), self.machine.program().style);
        self.finish(active, failure.into(), io)
    }

    fn finish(&mut self, active: Active, mut outcome: Outcome, io: &mut SessionIo) -> Served {
        self.machine.flush(io);
        outcome.usage = self.machine.usage();
        if cfg!(debug_assertions) {
            self.machine.audit().map_err(|fault| format!("the heap check failed: {fault}"))?;
        }
        match active.input {
            Some(input) => self.finish_input(input, outcome),
            None => Ok(Response::Done(outcome)),
        }
    }
}

pub(super) fn as_strs(args: &[String]) -> Vec<&str> {
    args.iter().map(String::as_str).collect()
}

/// Why arguments could not be read: they do not fit, or a limit was hit.
pub(super) fn argument_failure(trap: Trap, io: &SessionIo) -> Failure {
    match trap {
        Trap::Conversion(message) => Failure::new(FailureKind::Arguments, message),
        trap => explain::trap(&trap, io.reason),
    }
}
