//! The frame-stack machine: a value that runs bytecode, and can pause and go on.
//!
//! A run is [`Machine::begin`], making the arguments through [`Machine::context`], [`Machine::start`], and then
//! [`Machine::run`] until it gives [`Status::Done`] or [`Status::Trapped`]. If it fails anywhere, or is given up,
//! take its [`Machine::trace`], and call [`Machine::recover`] before another run.

mod bridge;
mod collect;
#[cfg(debug_assertions)]
mod counts;
mod cpu;
mod dispatch;
mod frames;
mod globals;
mod handlers;
mod raw;
mod run;
mod trace;

use alloc::{boxed::Box, vec::Vec};

pub use bridge::{Bridge, DECLINED, Enter, STOPPED, View};
use collect::ClosureIndex;
#[cfg(debug_assertions)]
pub use counts::Counts;
use dispatch::Dispatch;
pub use frames::{Frame, Local};
pub use globals::Global;
use globals::Globals;
pub use raw::Link;
use raw::{Code, Fp};
pub use trace::{Trace, TraceLine};

use crate::{
    bytecode::{Callee, Entry, Image, Instr, Invalid, decode},
    execution::{Context, Input, Io, Meter, Trap},
    heap::{Heap, Miscount},
};

/// The limits of one run. The memory limit belongs to the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Live calls, of which the entry function is the first.
    pub depth: u32,
    pub fuel: Option<u64>,
    pub output: Option<u64>,
}

/// What a run has used so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub fuel: u64,
    pub peak_memory: u64,
    pub peak_depth: u32,
}

/// Why [`Machine::run`] returned. Unless it is `Done` or `Trapped`, running again goes on from there.
#[derive(Debug, PartialEq, Eq)]
pub enum Status {
    /// The caller owns this value.
    Done(u64),
    Trapped(Box<Trap>),
    /// The slice of fuel is used up.
    Slice,
    /// [`Machine::input`] needs another chunk.
    NeedInput,
    /// The image's extern of this index is called with [`Machine::extern_args`]. Go on by [`Machine::answer`].
    Extern(u32),
    /// Code that was lowered for stepping reached a pause. See [`Machine::frames`].
    Mark,
}

pub struct Machine {
    /// The program's arguments and standard input.
    pub input: Input,
    /// The compiled form of the loaded image, if there is one. It serves every run that has no slices.
    pub compiled: Option<Enter>,
    sliced: bool,
    dispatch: Dispatch,
    heap: Heap,
    meter: Meter,
    code: Code,
    globals: Globals,
    closures: ClosureIndex,
    phase: Phase,
    position: Position,
    depth: Depth,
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

impl Machine {
    /// Reserves `memory` bytes for the heap and the frames, or gives `None` if the system has no room for them.
    pub fn new(memory: u64) -> Option<Self> {
        Some(Self::with_dispatch(Heap::new(memory)?, dispatch::run_fast))
    }

    /// For a build in which size matters more than the speed of what is not compiled.
    pub fn compact(heap: Heap) -> Self {
        Self::with_dispatch(heap, dispatch::run_compact)
    }

    fn with_dispatch(heap: Heap, dispatch: Dispatch) -> Self {
        Machine {
            dispatch,
            input: Input::default(),
            compiled: None,
            sliced: false,
            heap,
            meter: Meter::new(None, None),
            code: Code::new(),
            globals: Globals::default(),
            closures: ClosureIndex::default(),
            phase: Phase::Idle,
            position: Position::default(),
            depth: Depth::default(),
            #[cfg(debug_assertions)]
            executed: Vec::new(),
        }
    }

    /// The address of the region, which compiled code is made for.
    pub fn region(&self) -> usize {
        self.heap.memory().base().expose_provenance()
    }

    /// Verifies and takes in what is new in the image. Call it between runs, each time that the image has grown,
    /// and each time that it was rolled back (after [`recover`](Self::recover)). Other methods expect that image.
    pub fn load(&mut self, image: &Image) -> Result<(), Invalid> {
        self.phase = Phase::Idle;
        self.closures.follow(image.code.len());
        self.code.load(image)?;
        self.load_tables(image);
        Ok(())
    }

    fn load_tables(&mut self, image: &Image) {
        self.globals.load(&image.globals);
        #[cfg(debug_assertions)]
        self.executed.resize(image.code.len(), Default::default());
    }

    /// Opens a run: fuel, output and the peaks count from here, and this is the state that `recover` returns to.
    pub fn begin(&mut self, limits: Limits) {
        self.phase = Phase::Idle;
        self.sliced = false;
        self.meter = Meter::new(limits.fuel, limits.output);
        self.depth = Depth { peak: 0, limit: limits.depth };
        self.globals.settle();
        self.heap.release_stack();
        self.heap.reset_peak();
    }

    /// For making, showing and converting values, within the run's limits.
    pub fn context<'a>(&'a mut self, image: &'a Image, io: &'a mut dyn Io) -> Context<'a> {
        Context { heap: &mut self.heap, meter: &mut self.meter, input: &mut self.input, io, shapes: &image.shapes }
    }

    /// Makes the next [`run`](Self::run) call `entry`, which takes the arguments. A run may start several in turn.
    pub fn start(&mut self, entry: &Entry, args: &[u64]) {
        self.phase = Phase::Starting(entry.callee, args.into());
    }

    /// Makes [`run`](Self::run) give [`Status::Slice`] after about this much more fuel, or never. Call it again
    /// after each slice. Nothing that a program can observe depends on it.
    pub fn start_slice(&mut self, fuel: Option<u64>) {
        self.sliced |= fuel.is_some();
        self.meter.start_slice(fuel);
    }

    /// Hands over what was printed through a [`context`](Self::context). `run` does so by itself.
    pub fn flush(&mut self, io: &mut dyn Io) {
        self.meter.flush(io);
    }

    /// After [`Status::Extern`], the arguments. They are only lent.
    pub fn extern_args(&self) -> Vec<u64> {
        match self.current() {
            Some((Instr::Extern { args, .. }, _)) => args.iter().map(|reg| self.fp().get(reg)).collect(),
            _ => Vec::new(),
        }
    }

    /// After [`Status::Extern`], takes the call's result.
    pub fn answer(&mut self, result: u64) {
        if let Some((Instr::Extern { dst, .. }, next)) = self.current() {
            self.fp().set(dst, result);
            self.position.pc = next;
        }
    }

    pub fn usage(&self) -> Usage {
        Usage { fuel: self.meter.fuel_used(), peak_memory: self.heap.peak(), peak_depth: self.depth.peak }
    }

    /// Undoes the run: empties the globals that it filled, and frees all that the others do not hold.
    pub fn recover(&mut self) {
        self.phase = Phase::Idle;
        self.globals.restore();
        self.heap.recover(&self.globals.roots());
    }

    /// Lends a global's value, unless it is empty.
    pub fn global(&self, index: u32) -> Option<u64> {
        self.globals.get(index)
    }

    /// Between runs, empties a global that no code will read again, and frees what only it held.
    pub fn clear_global(&mut self, index: u32) {
        if let Some(value) = self.globals.take(index) {
            self.heap.memory().drop(value);
        }
    }

    /// The bytes of the live cells. It walks the heap.
    pub fn memory_in_use(&self) -> u64 {
        self.heap.bytes_in_use()
    }

    /// Between runs, checks that each cell is counted exactly as often as the globals and `held` refer to it.
    pub fn audit(&mut self, held: &[u64]) -> Result<(), Miscount> {
        self.heap.audit(&[held, &self.globals.roots()].concat())
    }

    fn fp(&self) -> Fp {
        Fp::new(&self.heap, self.position.fp)
    }

    /// The instruction at which the machine is paused, and the `pc` after it.
    fn current(&self) -> Option<(Instr<'_>, i32)> {
        let at = decode(self.code.words(), self.position.pc as u32 / 4)?;
        matches!(self.phase, Phase::Running | Phase::AtMark).then(|| (at.instr(), at.end() as i32 * 4))
    }
}
