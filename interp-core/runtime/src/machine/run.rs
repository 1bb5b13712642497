//! The loop around the dispatch loop: slow paths, limits and pauses.
//!
//! The dispatch loop runs only fast paths, and returns an [`Exit`] for anything else. For a push onto a full list, that
//! is `Slow`: this loop runs the instruction again with a context that can allocate, and re-enters the dispatch loop.

use super::{
    Depth, FrameLink, Machine, Phase, Position, Status,
    cpu::{Cpu, Exit, Flow, Shared},
    dispatch::Dispatch,
    handlers::step,
    raw::Fp,
    switch::Stride,
    tiering::{TieredRun, Tiering},
};
use crate::{
    bytecode::{Callee, Dst, Entry, Function, FunctionHeader, Reg, decode},
    execution::{Context, Fallible, Io, Trap},
    heap::Heap,
};

impl Machine {
    /// Runs until there is something to tell, and hands over all that was printed until then.
    pub fn run(&mut self, io: &mut dyn Io) -> Status {
        loop {
            let status = self.run_until_stopped(io);
            if !self.may_compact(&status) {
                return status;
            }
            if let Err(trap) = self.compact(&status, io) {
                return Status::Trapped(trap);
            }
        }
    }

    fn run_until_stopped(&mut self, io: &mut dyn Io) -> Status {
        let Some(mut tiering) = self.tiering.take() else {
            return self.run_with(io, |running, called| running.run(called));
        };
        if matches!(self.phase, Phase::Starting(..)) {
            tiering.begin(self.result.is_some() && !self.grows);
        }
        let may_wait = !self.sliced;
        let status = self.run_with(io, |running, called| running.run_tiered(called, &mut tiering, may_wait));
        self.tiering = Some(tiering);
        status
    }

    #[inline(always)]
    pub(super) fn run_with(
        &mut self,
        io: &mut dyn Io,
        body: impl FnOnce(&mut Running, Option<Callee>) -> Status,
    ) -> Status {
        self.heap.refused = 0;
        let status = match self.prepare(io) {
            Ok(called) => self.with_cpu(io, |running| body(running, called)),
            Err(trap) => Status::Trapped(trap),
        };
        self.phase = match (&status, &self.phase) {
            (_, Phase::Idle) => Phase::Idle,
            // The first frame's result takes the place of its link.
            (Status::Done, _) => Phase::Returned(Fp::new(&self.heap, self.heap.size() - 8).get(Reg(0))),
            (Status::Trapped(_), _) => Phase::Trapped,
            (Status::Mark, _) => Phase::AtMark,
            _ => Phase::Running,
        };
        self.flush(io);
        status
    }

    /// Does what is due before the next instruction. Gives the function to call, if the run is only starting.
    fn prepare(&mut self, io: &mut dyn Io) -> Fallible<Option<Callee>> {
        match core::mem::replace(&mut self.phase, Phase::Running) {
            Phase::Running => Ok(None),
            Phase::AtMark => {
                self.position.pc =
                    decode(self.code.words(), self.position.pc as u32 / 4).map_or(0, |mark| mark.end() as i32 * 4);
                Ok(None)
            }
            Phase::Starting(callee, args) => {
                self.push_first_frame(callee, &args, io).inspect_err(|_| self.phase = Phase::Idle)?;
                Ok(Some(callee))
            }
            ended => {
                self.phase = if matches!(ended, Phase::Trapped) { Phase::Trapped } else { Phase::Idle };
                Err(Trap::Unreachable.boxed())
            }
        }
    }

    fn push_first_frame(&mut self, callee: Callee, args: &[u64], io: &mut dyn Io) -> Fallible<()> {
        let function = Function::at(self.code.words(), callee)
            .filter(|function| self.code.has_function(callee) && function.header.arity as usize == args.len())
            .ok_or_else(|| Trap::Unreachable.boxed())?;
        let (header, pc, top) = (function.header, function.start() as i32 * 4, self.heap.size());
        self.context(io).reserve_frame(top, 8 + header.frame_size)?;
        self.position = Position { pc, fp: top - 8, headroom: self.depth.peak as i32 - 1 };
        let fp = self.fp();
        fp.set_link(FrameLink::HALT);
        (0..).zip(args).for_each(|(index, &arg)| fp.set(Dst(Reg::new(index)), arg));
        Ok(())
    }

    /// Turns the position into pointers for the time of `body`.
    #[inline(always)]
    fn with_cpu<T>(&mut self, io: &mut dyn Io, body: impl FnOnce(&mut Running) -> T) -> T {
        let (code, image, heap) = (self.code.start(), &self.program.image, &mut self.heap);
        heap.set_largest_frame(self.code.largest_frame());
        let memory = Heap::memory_of(&heap);
        let shared = Shared {
            code,
            globals: &self.globals,
            strings: &image.strings,
            #[cfg(debug_assertions)]
            executed: &self.executed,
        };
        let Position { pc, fp, headroom } = self.position;
        let fp = Fp::new(heap, fp);
        let mut running = Running {
            cpu: Cpu { pc: code.offset(pc), fp, memory, budget: 0, headroom, shared: &shared },
            cx: Context { heap, meter: &mut self.meter, input: &mut self.input, io, shapes: &image.shapes },
            depth: &mut self.depth,
            stride: &mut self.stride,
            dispatch: self.dispatch,
            words: self.code.words(),
            entries: &self.program.entries,
        };
        let result = body(&mut running);
        let cpu = running.cpu;
        // A host function's result, or the run's own, is made while the machine stands here.
        cpu.publish_frame();
        self.position = Position { pc: cpu.pc.bytes_after(code), fp: cpu.fp.offset_in(memory), headroom: cpu.headroom };
        result
    }
}

/// A machine while it runs, with its position as pointers.
pub(super) struct Running<'m> {
    pub cpu: Cpu<'m>,
    pub cx: Context<'m>,
    pub depth: &'m mut Depth,
    pub stride: &'m mut Stride,
    dispatch: Dispatch,
    words: &'m [u32],
    entries: &'m [Entry],
}

impl Running<'_> {
    /// Interprets from `pc`, or from the start of the function that is `called` in the current frame.
    pub fn run(&mut self, called: Option<Callee>) -> Status {
        let mut flow = Ok(());
        if let Some(callee) = called {
            self.open(callee);
            flow = Err(Exit::Entered);
        }
        loop {
            if let Err(status) = self.handle_exit(flow) {
                return status;
            }
            flow = Err(self.dispatch());
        }
    }

    fn run_tiered(&mut self, called: Option<Callee>, tiering: &mut Tiering, may_wait: bool) -> Status {
        let (code, entries, region) = (self.words, self.entries, self.cpu.memory.base().addr() as u32);
        let mut tier = TieredRun { tiering, code, entries, region, may_wait, stack: None };
        let status = self.run_switching(called, &mut tier);
        tier.stop(matches!(status, Status::Done | Status::Trapped(_)).then(|| self.cx.meter.spent()));
        status
    }

    /// Runs the dispatch loop until an instruction exits it.
    #[inline(always)]
    pub fn dispatch(&mut self) -> Exit {
        self.cpu.budget = self.cx.meter.budget;
        let exit = (self.dispatch)(&mut self.cpu, &mut self.cx);
        self.cx.meter.budget = self.cpu.budget;
        exit
    }

    /// Call it each time that an instruction exits the dispatch loop. It runs the slow path or checks the limits, as the
    /// exit asks. An error is the status with which the machine must stop.
    #[inline(always)]
    pub fn handle_exit(&mut self, mut flow: Flow) -> Result<(), Status> {
        if let Err(Exit::Slow) = flow {
            self.cpu.publish_frame();
            flow = step(&mut self.cpu, &mut self.cx);
        }
        match flow {
            Ok(()) | Err(Exit::Branched | Exit::Slow) => Ok(()),
            Err(Exit::Entered) => self.check_call(),
            Err(Exit::OutOfBudget) => self.check_fuel(),
            Err(Exit::Trap(trap)) => Err(Status::Trapped(trap)),
            Err(Exit::NeedInput) => Err(Status::NeedInput),
            Err(Exit::Extern) => Err(Status::Extern),
            Err(Exit::Mark) => Err(Status::Mark),
            Err(Exit::Halt) => Err(Status::Done),
        }
    }

    /// Moves to the start of a function, and gives the cost that it charged. [`check_call`](Self::check_call) must follow.
    pub fn open(&mut self, callee: Callee) -> u32 {
        self.cpu.pc = self.cpu.shared.code.skip(callee.0);
        let cost = self.cpu.pc.header().cost;
        self.cx.meter.budget -= i64::from(cost);
        cost
    }

    /// Checks the function that was just entered against the limits, and raises the peaks.
    pub fn check_call(&mut self) -> Result<(), Status> {
        self.check_frame().map_err(Status::Trapped)?;
        self.check_fuel()
    }

    fn check_frame(&mut self) -> Fallible<()> {
        let cpu = &mut self.cpu;
        if cpu.headroom < 0 {
            if self.depth.peak >= self.depth.limit {
                return Err(Trap::StackExhausted.boxed());
            }
            self.depth.peak += 1;
            cpu.headroom = 0;
        }
        let header = cpu.pc.offset(-4 * FunctionHeader::WORDS as i32).header();
        self.cx.reserve_frame(cpu.fp.offset_in(cpu.memory), header.frame_size)
    }

    /// Call it when the budget is negative. It stops the run at the fuel limit, an interruption or the end of a slice.
    pub fn check_fuel(&mut self) -> Result<(), Status> {
        self.cx.charge(0).map_err(Status::Trapped)?;
        if self.cx.meter.slice_is_over() { Err(Status::Slice) } else { Ok(()) }
    }
}
