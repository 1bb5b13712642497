//! The frame-stack machine: a value that holds a program, runs its bytecode, and can pause and go on.
//!
//! A run is [`Machine::start`], then [`Machine::run`] until it gives [`Status::Done`], and then [`Machine::deliver`].
//! If it fails or is given up anywhere, take its [`Machine::trace`]; the next run undoes what it left.
//!
//! No slot of a value passes in through this API. Only the methods in `trusted` are unsafe, since they take code.

mod bridge;
mod collect;
mod compaction;
mod constants;
#[cfg(debug_assertions)]
mod counts;
mod cpu;
mod dispatch;
mod extern_call;
mod frames;
mod globals;
mod handlers;
mod raw;
mod run;
mod switch;
mod tasks;
mod tiering;
mod trace;
mod trusted;

use alloc::{boxed::Box, string::String, vec::Vec};

pub use bridge::{Bridge, DECLINED, Enter, STOPPED, View};
use collect::ClosureIndex;
use constants::PendingConstants;
pub use constants::RegionMap;
#[cfg(debug_assertions)]
pub use counts::Counts;
use dispatch::Dispatch;
pub use extern_call::ExternCall;
pub use frames::LiveCall;
pub use globals::Global;
use globals::Globals;
pub use raw::FrameLink;
use raw::{Code, Fp};
use switch::Stride;
use tasks::Tasks;
use tiering::Tiering;
pub use tiering::{HOT_FUEL, Jit, JitState, JitStatus, Job, Schedule};
pub use trace::{Trace, TraceEntry};

use crate::{
    bytecode::{Callee, ShapeId},
    execution::{Context, Fallible, Input, Io, Meter, Trap},
    heap::{Heap, Miscount},
    outcome::{Outcome, Usage},
    program::{Limits, Program},
    transfer::{self, Delivery, RunKind},
};

/// What a run is given besides its arguments.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// Its memory is not read here: see [`Machine::reserve`].
    pub limits: Limits,
    /// What `Argv` sees.
    pub argv: Vec<String>,
    /// It also says whether arguments were written from typed values.
    pub delivery: Delivery,
    /// See [`Machine::start_slice`].
    pub slice: Option<u64>,
}

/// Why [`Machine::run`] returned. Unless it is `Done` or `Trapped`, running again goes on from there.
#[derive(Debug, PartialEq, Eq)]
pub enum Status {
    /// The result waits for [`Machine::deliver`].
    Done,
    Trapped(Box<Trap>),
    /// The slice of fuel is used up.
    Slice,
    /// It needs [`Machine::supply_input`].
    NeedInput,
    /// It needs an answer to its [`Machine::extern_call`].
    Extern,
    /// Code that was lowered for stepping reached a pause. See [`Machine::live_calls`].
    Mark,
}

pub struct Machine {
    program: Program,
    /// Only if the host can compile.
    tiering: Option<Box<Tiering>>,
    /// Whether code is added between its runs, as in an interactive session.
    grows: bool,
    stride: Stride,
    sliced: bool,
    dispatch: Dispatch,
    heap: Heap,
    /// The limit that the heap was last given.
    memory: Option<u64>,
    /// Whether the last run may have left cells that nothing owns, or wrong counts.
    needs_recovery: bool,
    meter: Meter,
    input: Input,
    code: Code,
    globals: Globals,
    closures: ClosureIndex,
    pending_constants: PendingConstants,
    /// The shape of the result, if the run is of an entry.
    result: Option<ShapeId>,
    phase: Phase,
    position: Position,
    depth: Depth,
    tasks: Tasks,
    /// How often the instruction at each offset has run.
    #[cfg(debug_assertions)]
    executed: Vec<core::cell::Cell<u64>>,
}

enum Phase {
    /// There are no frames.
    Idle,
    Starting(Callee, Vec<u64>),
    Running,
    AtMark,
    /// The entry has returned this value.
    Returned(u64),
    /// The frames are only there to be read.
    Trapped,
}

/// Where the innermost call stands.
#[derive(Clone, Copy, Default)]
struct Position {
    /// In bytes from the start of the code.
    pc: i32,
    /// In bytes from the start of the region.
    fp: u32,
    /// The peak depth less the depth. It is -1 while a call that raises the peak is being entered.
    headroom: i32,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    peak: u32,
    limit: u32,
}

impl Default for Machine {
    /// A machine with an empty program, and no memory to run in.
    fn default() -> Self {
        Self::with_dispatch(Heap::new(0).expect("a heap's header is a few hundred bytes"), dispatch::run_fast)
    }
}

impl Machine {
    fn with_dispatch(heap: Heap, dispatch: Dispatch) -> Self {
        Machine {
            program: Program::default(),
            tiering: None,
            grows: false,
            stride: Stride::default(),
            sliced: false,
            dispatch,
            heap,
            memory: None,
            needs_recovery: false,
            meter: Meter::new(None, None),
            input: Input::default(),
            code: Code::new(),
            globals: Globals::default(),
            closures: ClosureIndex::default(),
            pending_constants: PendingConstants::default(),
            result: None,
            phase: Phase::Idle,
            position: Position::default(),
            depth: Depth::default(),
            tasks: Tasks::default(),
            #[cfg(debug_assertions)]
            executed: Vec::new(),
        }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Says that code will be added between runs, so that the program is never compiled as a whole.
    pub fn expect_growth(&mut self) {
        self.grows = true;
    }

    /// Goes on with the host's compiler of the machine that this one replaces.
    pub fn succeed(&mut self, replaced: &mut Machine) {
        self.tiering = replaced.tiering.take();
        self.tiering.iter_mut().for_each(|tiering| tiering.follow(0));
    }

    /// The fuel that its runs have used in compiled code.
    pub fn compiled_fuel(&self) -> u64 {
        self.tiering.as_ref().map_or(0, |tiering| tiering.compiled_fuel)
    }

    /// Gives runs this many bytes for their heap and frames, or gives `None` if the system has no room for them.
    /// A change of the limit is also a [`forget`](Self::forget).
    pub fn reserve(&mut self, memory: u64) -> Option<()> {
        if self.memory != Some(memory) {
            self.forget();
            self.heap.resize(memory.min(Limits::MAX_MEMORY))?;
            self.memory = Some(memory);
        }
        Some(())
    }

    /// The last limit that was reserved.
    pub fn memory_limit(&self) -> Option<u64> {
        self.memory
    }

    /// Forgets all that runs have computed, so that the next one cannot tell that it is not the first.
    pub fn forget(&mut self) {
        self.globals.forget();
        self.recover();
    }

    /// Opens a run of the program's entry of this index, and reads its arguments, which are JSON.
    pub fn start(&mut self, entry: usize, args: &[&str], conditions: Conditions, io: &mut dyn Io) -> Fallible<()> {
        self.recover();
        self.open(conditions.limits, Some(conditions.argv));
        self.start_slice(conditions.slice);
        let (cx, program, globals) = &mut self.parts(io);
        let called = &program.entries[entry];
        let mut slots = transfer::arguments(cx, called, args, conditions.delivery)?;
        for (&global, &shape) in called.bound.iter().zip(&called.params[slots.len()..]) {
            let value = globals.get(global).ok_or_else(|| Trap::Unreachable.boxed())?;
            slots.push(if cx.shape(shape).is_counted() { cx.memory().dup(value) } else { value });
        }
        self.call_entry(entry, slots);
        Ok(())
    }

    /// Fuel, output and the peaks count from here, and this is the state that [`recover`](Self::recover) returns to.
    fn open(&mut self, limits: Limits, argv: Option<Vec<String>>) {
        (self.phase, self.result, self.sliced, self.needs_recovery) = (Phase::Idle, None, false, true);
        self.meter = Meter::new(limits.fuel, limits.output);
        self.input = Input::new(argv);
        self.depth = Depth { peak: 0, limit: limits.depth };
        self.tasks = Tasks::default();
        self.globals.commit();
        self.heap.release_stack();
        self.heap.reset_peak();
    }

    fn call_entry(&mut self, entry: usize, args: Vec<u64>) {
        let entry = &self.program.entries[entry];
        (self.phase, self.result) = (Phase::Starting(entry.callee, args), Some(entry.result));
    }

    /// After [`Status::Done`], makes of the result what the host asked for, within the run's limits.
    pub fn deliver(&mut self, kind: RunKind, delivery: Delivery, io: &mut dyn Io) -> Fallible<Outcome> {
        let (&Phase::Returned(value), Some(shape)) = (&self.phase, self.result) else {
            return Err(Trap::Unreachable.boxed());
        };
        self.phase = Phase::Idle;
        // A binding of a session may hold one.
        if self.tasks.any_suspended() {
            return Err(
                Trap::Library("a task outlives the run that started it: end it with `Task.wait`".into()).boxed()
            );
        }
        let outcome = transfer::deliver(&mut self.context(io), value, shape, kind, delivery)?;
        self.needs_recovery = outcome.error.is_some();
        Ok(outcome)
    }

    /// Ends the run. If it failed, this empties the globals that it filled, and frees all that the others do not hold.
    pub fn recover(&mut self) {
        self.phase = Phase::Idle;
        self.pending_constants = PendingConstants::default();
        let failed = core::mem::take(&mut self.needs_recovery);
        if failed {
            self.globals.roll_back();
        }
        if !self.globals.hold_cells() {
            // Free lists that earlier runs left would show in the next one's fuel and peak.
            self.heap.clear();
        } else if failed {
            self.heap.recover(&self.globals.roots());
        }
    }

    /// Makes [`run`](Self::run) give [`Status::Slice`] after about this much more fuel, or never. Call it again
    /// after each slice. Nothing that a program can observe depends on it.
    pub fn start_slice(&mut self, fuel: Option<u64>) {
        self.sliced |= fuel.is_some();
        self.meter.start_slice(fuel);
    }

    /// Answers [`Status::NeedInput`] with any bytes. An empty chunk ends the input.
    pub fn supply_input(&mut self, chunk: &[u8]) {
        self.input.supply(chunk);
    }

    /// Hands over what is printed outside [`run`](Self::run), such as a result.
    pub fn flush(&mut self, io: &mut dyn Io) {
        self.meter.flush(io);
    }

    pub fn usage(&self) -> Usage {
        Usage { fuel: self.meter.fuel_used(), peak_memory: self.heap.peak(), peak_depth: self.depth.peak }
    }

    /// Whether a global has a value.
    pub fn is_filled(&self, global: u32) -> bool {
        self.globals.get(global).is_some()
    }

    /// Ends the run, empties a global that no code will read again, and frees what only it held.
    fn clear_global(&mut self, index: u32) {
        self.recover();
        if let Some(value) = self.globals.take(index) {
            self.heap.memory().drop(value);
        }
    }

    /// The bytes of the live cells. It walks the heap.
    pub fn memory_in_use(&self) -> u64 {
        self.heap.bytes_in_use()
    }

    /// Ends the run, and checks that each cell is counted exactly as often as the globals and other cells refer to it.
    pub fn audit(&mut self) -> Result<(), Miscount> {
        if self.needs_recovery {
            self.recover();
        }
        self.heap.audit(&self.globals.roots())
    }

    /// For making, showing and converting values, within the run's limits.
    fn context<'a>(&'a mut self, io: &'a mut dyn Io) -> Context<'a> {
        self.parts(io).0
    }

    fn parts<'a>(&'a mut self, io: &'a mut dyn Io) -> (Context<'a>, &'a Program, &'a Globals) {
        let Machine { heap, meter, input, program, globals, .. } = self;
        (Context { heap, meter, input, io, shapes: &program.image.shapes }, program, globals)
    }

    fn fp(&self) -> Fp {
        Fp::new(&self.heap, self.position.fp)
    }
}
