//! Drives the machine through one run: starts it, serves its pauses, and ends it in an [`Outcome`].

use alloc::{boxed::Box, format, string::String};

use ephapax_runtime::{
    bytecode::{Entry, ShapeId},
    execution::{Fallible, Input, Trap},
    machine::{self, Machine, Status},
    transfer::{self, Giver},
};

use super::{
    Delivery, Engine, Failure, FailureKind, Limits, Linked, Origin, Outcome, Pause, Program, Reply, Response, Run,
    Served, Session, State, Task, Usage, Watch, editor, explain, interactive::RunningInput,
};

/// A run that has started.
pub struct Active {
    result: ShapeId,
    giver: Giver,
    delivery: Delivery,
    slice: Option<u64>,
    pauses_at_marks: bool,
    input: Option<RunningInput>,
}

/// The reply that a run waits for.
pub enum Awaited {
    Input,
    /// The result of the image's extern of this index.
    Return(u32),
    Continue,
    /// The sources, to write the trace of this failure.
    Debug(Failure),
}

pub(super) const NO_MACHINE: &str = "nothing has run";

impl Session {
    /// Serves [`Task::Main`] and [`Task::Call`].
    pub(super) fn call(&mut self, run: Run, io: &mut Watch) -> Served {
        let name = if let Task::Call { name, .. } = &run.task { name } else { "main" };
        let Some(entry) = self.program.entries.iter().find(|entry| entry.name == name).cloned() else {
            let message = format!("the program has no function `{name}` that can be called");
            return Ok(Response::Done(Failure::new(FailureKind::Arguments, message).into()));
        };
        self.reserve(run.limits.memory)?;
        self.start(&entry, run, None, io)
    }

    /// The machine that calls with this memory limit will use.
    pub fn reserve(&mut self, memory: u64) -> Result<&Machine, String> {
        self.machine.take_if(|engine| engine.memory != memory);
        Engine::or_new(&mut self.machine, memory).map(|engine| &engine.machine)
    }

    pub(super) fn start(&mut self, entry: &Entry, run: Run, input: Option<RunningInput>, io: &mut Watch) -> Served {
        let (args, giver, delivery) = match &run.task {
            Task::Call { args, .. } => (&args[..], Giver::Call, run.delivery),
            Task::Main => (&[][..], Giver::Main, run.delivery),
            _ if input.as_ref().is_some_and(RunningInput::has_value) => (&[][..], Giver::Input, run.delivery),
            _ => (&[][..], Giver::Input, Delivery::Omit),
        };
        let active =
            Box::new(Active { result: entry.result, giver, delivery, slice: run.slice, pauses_at_marks: true, input });
        let Limits { depth, memory, fuel, output } = run.limits;
        let machine = Engine::or_new(&mut self.machine, memory)?.ready_for(&self.program)?;
        machine.compiled = self.compiled;
        machine.begin(machine::Limits { depth, fuel, output });
        machine.start_slice(run.slice);
        machine.input = Input::default();
        machine.input.args = run.argv;
        match transfer::arguments(&mut machine.context(&self.program.image, io), entry, args, delivery) {
            Ok(args) => {
                machine.start(entry, &args);
                self.advance(active, io)
            }
            Err(trap) => match *trap {
                Trap::Conversion(message) => {
                    self.finish(*active, Failure::new(FailureKind::Arguments, message).into(), io)
                }
                trap => self.finish(*active, explain::trap(&trap, io.reason).into(), io),
            },
        }
    }

    pub(super) fn resume(&mut self, mut active: Box<Active>, awaited: Awaited, reply: Reply, io: &mut Watch) -> Served {
        let machine = &mut self.machine.as_mut().ok_or(NO_MACHINE)?.machine;
        let image = &self.program.image;
        let resumed = match (awaited, reply) {
            (Awaited::Debug(failure), Reply::Debug(debug)) => {
                self.origin = Origin::LoadedWithSources(self.program.import_debug(&debug)?);
                return self.fail(active, failure, io);
            }
            (Awaited::Debug(failure), Reply::Interrupt(_) | Reply::Fail(_)) => {
                return self.finish(*active, failure.into(), io);
            }
            (_, Reply::Interrupt(reason)) => return self.fail(active, Failure::limit(reason.into()), io),
            (_, Reply::Fail(message)) => Err(Trap::Host(message).boxed()),
            (Awaited::Input, Reply::Input(chunk)) => {
                machine.input.supply(&chunk);
                Ok(())
            }
            (Awaited::Continue, reply @ (Reply::Continue | Reply::ContinueFor(_) | Reply::Finish)) => {
                match reply {
                    Reply::ContinueFor(fuel) => active.slice = Some(fuel),
                    Reply::Finish => active.pauses_at_marks = false,
                    _ => {}
                }
                machine.start_slice(active.slice);
                Ok(())
            }
            (Awaited::Return(index), Reply::Return(json)) => {
                let result =
                    transfer::host_result(&mut machine.context(image, io), &image.externs[index as usize], &json);
                result.map(|result| machine.answer(result))
            }
            (awaited, _) => {
                self.state = State::Running(active, awaited);
                return Err("the reply does not answer the pause".into());
            }
        };
        match resumed {
            Ok(()) => self.advance(active, io),
            Err(trap) => self.fail(active, explain::trap(&trap, io.reason), io),
        }
    }

    /// Runs until the machine ends, or needs the host.
    fn advance(&mut self, mut active: Box<Active>, io: &mut Watch) -> Served {
        let trap = loop {
            let machine = &mut self.machine.as_mut().ok_or(NO_MACHINE)?.machine;
            let image = &self.program.image;
            let (pause, awaited) = match machine.run(image, io) {
                Status::Done(value) => {
                    let delivered = transfer::deliver(
                        &mut machine.context(image, io),
                        value,
                        active.result,
                        active.giver,
                        active.delivery,
                    );
                    let outcome = delivered.unwrap_or_else(|trap| explain::trap(&trap, io.reason).into());
                    return self.finish(*active, outcome, io);
                }
                Status::Trapped(trap) => break trap,
                Status::NeedInput => (Pause::Input, Awaited::Input),
                Status::Slice => (Pause::Slice(editor::sample(machine)), Awaited::Continue),
                Status::Mark => {
                    let Some(sources) = self.origin.sources().filter(|_| active.pauses_at_marks) else { continue };
                    let sample = editor::sample(machine);
                    (Pause::Step(sample, editor::frames(machine, &self.program, sources, io)), Awaited::Continue)
                }
                Status::Extern(index) => match self.call_extern(index, &mut active, io) {
                    Ok(Some(pause)) => (pause, Awaited::Return(index)),
                    Ok(None) => continue,
                    Err(trap) => break trap,
                },
            };
            self.state = State::Running(active, awaited);
            return Ok(Response::Paused(pause));
        };
        self.fail(active, explain::trap(&trap, io.reason), io)
    }

    /// Answers a standard extern at once, and gives the pause for one of the host's.
    fn call_extern(&mut self, index: u32, active: &mut Active, io: &mut Watch) -> Fallible<Option<Pause>> {
        let (Some(engine), Some(Some(linked))) = (&mut self.machine, self.program.links.get(index as usize)) else {
            return Err(Trap::Unreachable.boxed());
        };
        let (declared, args) = (&self.program.image.externs[index as usize], engine.machine.extern_args());
        let cx = &mut engine.machine.context(&self.program.image, io);
        match *linked {
            Linked::Standard(standard) => {
                let result = transfer::standard_extern(cx, standard, declared, &args)?;
                engine.machine.answer(result);
                Ok(None)
            }
            Linked::Host(function) => {
                let json = transfer::host_arguments(cx, declared, &args)?;
                active.input.iter_mut().for_each(|input| input.note_given(cx, declared, &args));
                Ok(Some(Pause::HostCall { function, args: json }))
            }
        }
    }

    /// Ends a run whose frames still stand, with a trace of them.
    fn fail(&mut self, active: Box<Active>, mut failure: Failure, io: &mut Watch) -> Served {
        let Some(sources) = self.origin.sources() else {
            self.state = State::Running(active, Awaited::Debug(failure));
            return Ok(Response::Paused(Pause::Debug));
        };
        let trace = self.machine().ok_or(NO_MACHINE)?.trace(&self.program.image.debug);
        explain::add_trace(&mut failure, trace, sources, self.program.style);
        self.finish(*active, failure.into(), io)
    }

    fn finish(&mut self, active: Active, mut outcome: Outcome, io: &mut Watch) -> Served {
        let engine = self.machine.as_mut().ok_or(NO_MACHINE)?;
        engine.machine.flush(io);
        let machine::Usage { fuel, peak_memory, peak_depth } = engine.machine.usage();
        outcome.usage = Usage { fuel, peak_memory, peak_depth };
        engine.needs_recovery = outcome.error.is_some();
        if cfg!(debug_assertions) {
            engine.ready_for(&self.program)?.audit(&[]).map_err(|fault| format!("the heap check failed: {fault}"))?;
        }
        match active.input {
            Some(input) => self.finish_input(input, outcome, io),
            None => Ok(Response::Done(outcome)),
        }
    }
}

impl Engine {
    fn or_new(engine: &mut Option<Self>, memory: u64) -> Served<&mut Self> {
        if let Some(engine) = engine {
            return Ok(engine);
        }
        let machine = Machine::new(memory.min(Limits::MAX_MEMORY));
        let no_room = || format!("the system has no room for the memory limit of {memory} bytes");
        Ok(engine.insert(Engine { machine: machine.ok_or_else(no_room)?, memory, needs_recovery: false }))
    }

    /// Undoes the last run if it failed, and takes in what has changed in the program.
    pub(super) fn ready_for(&mut self, program: &Program) -> Served<&mut Machine> {
        if core::mem::take(&mut self.needs_recovery) {
            self.machine.recover();
        }
        self.machine.load(&program.image).map_err(|invalid| format!("the bytecode is invalid: {invalid}"))?;
        Ok(&mut self.machine)
    }
}
