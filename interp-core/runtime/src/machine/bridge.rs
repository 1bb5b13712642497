//! The machine's side of the compiled back end: it enters compiled code, and does for it whatever is slow or rare.
//!
//! Compiled code keeps registers in wasm locals, but moves a frame pointer as the dispatch loop does. To trap or
//! pause, it returns [`STOPPED`] through all its calls. Only then does each write its callee's link slot, and store
//! its live registers if it may be resumed. What is left is an ordinary frame stack.
//!
//! A `frame` is a call's depth in the high half and the address of its link slot in the low half. A `pc` counts
//! bytes. A `budget` is the meter's, and every function that takes one gives back what is left of it. Addresses are
//! 32 bits wide, so all this serves only inside the guest.

#![allow(unsafe_code)]

use core::mem::offset_of;

use super::{FrameLink, Status, cpu::Exit, raw::Fp, run::Running};
use crate::{
    builtins,
    bytecode::{Callee, Reg},
};

/// In place of a budget: the run has trapped or paused.
pub const STOPPED: i64 = -1;
/// In place of a budget: that function was not compiled.
pub const DECLINED: i64 = -2;

/// Runs one frame until it returns, and leaves the result in its link slot.
/// `pc` is a function's header, to call it, or the place at which it paused.
pub type Enter = extern "C" fn(bridge: &mut Bridge, pc: u32, frame: u64, budget: i64) -> i64;

/// What compiled code reads at the start of a [`Bridge`].
#[repr(C)]
pub struct View {
    heap: u32,
    code: u32,
    globals: u32,
    peak_depth: u32,
    /// For calling a built-in: the array of their functions, the context that they take, and the budget in it.
    builtins: u32,
    context: u32,
    budget: u32,
}

impl View {
    pub const HEAP: u32 = offset_of!(View, heap) as u32;
    pub const CODE: u32 = offset_of!(View, code) as u32;
    pub const GLOBALS: u32 = offset_of!(View, globals) as u32;
    pub const PEAK_DEPTH: u32 = offset_of!(View, peak_depth) as u32;
    pub const BUILTINS: u32 = offset_of!(View, builtins) as u32;
    pub const CONTEXT: u32 = offset_of!(View, context) as u32;
    pub const BUDGET: u32 = offset_of!(View, budget) as u32;
}

/// What compiled code calls. Its methods trust their positions and cells, so only the translation of the machine's own
/// program may call them.
#[repr(C)]
pub struct Bridge<'r, 'm> {
    view: View,
    running: &'r mut Running<'m>,
    stopped: Option<Status>,
}

impl<'r, 'm> Bridge<'r, 'm> {
    /// Runs each live call to its end, innermost first. `called` is the innermost's function, if it has not started.
    pub(super) fn run(running: &'r mut Running<'m>, enter: Enter, mut called: Option<Callee>) -> Status {
        let (memory, shared) = (running.cpu.memory, running.cpu.shared);
        let view = View {
            heap: memory.base().expose_provenance() as u32,
            code: shared.code.address() as u32,
            globals: shared.globals.address() as u32,
            peak_depth: 0,
            builtins: builtins::RUNS.as_ptr().expose_provenance() as u32,
            context: (&raw mut running.cx).expose_provenance() as u32,
            budget: (&raw mut running.cx.meter.budget).expose_provenance() as u32,
        };
        let mut bridge = Bridge { view, running, stopped: None };
        loop {
            let (cpu, budget) = (bridge.running.cpu, bridge.running.cx.meter.budget);
            let depth = i64::from(bridge.running.depth.peak) - i64::from(cpu.headroom);
            let (frame, link) = ((depth as u64) << 32 | cpu.fp.address() as u64, cpu.fp.link());
            let pc = called.map_or(cpu.pc.bytes_after(shared.code) as u32, |callee| callee.0 * 4);
            bridge.refresh();
            let mut budget = enter(&mut bridge, pc, frame, budget);
            if budget == DECLINED {
                budget = bridge.evaluate(called);
            }
            if let Some(status) = bridge.stopped.take() {
                return status;
            }
            let result = cpu.fp.get(Reg(0));
            bridge.set_position(pc, frame, budget);
            if link == FrameLink::HALT {
                return Status::Done;
            }
            cpu.fp.set_link(link);
            _ = bridge.running.cpu.finish_call(result);
            called = None;
        }
    }

    /// Runs the instruction at `pc`, whose operands are in the frame, and leaves its result there.
    ///
    /// # Safety
    /// See [`Bridge`].
    #[inline]
    pub unsafe fn step(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        let outcome = self.running.handle_exit(Err(Exit::Slow));
        self.budget_after(outcome)
    }

    /// The built-in that the instruction at `pc` called has stopped.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn fail(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        let stop = self.running.cx.meter.take_stop();
        let outcome = self.running.handle_exit(Err(stop.into()));
        self.budget_after(outcome)
    }

    /// A branch to `pc` has used up the budget.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn check_fuel(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        let outcome = self.running.check_fuel();
        self.budget_after(outcome)
    }

    /// Checks a call of the function at `pc` against the limits, so that it will pass its own checks when it is
    /// tried again. That charges its cost, which is therefore refunded here.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn check_call(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        let cost = self.running.open(Callee(pc / 4));
        let outcome = self.running.check_call();
        self.refresh();
        self.running.cx.meter.budget += if outcome.is_ok() { i64::from(cost) } else { 0 };
        self.budget_after(outcome)
    }

    /// Has the dispatch loop call the function at `pc`, whose arguments are in the frame, as [`Enter`] would.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn interpret(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        self.evaluate(Some(Callee(pc / 4)))
    }

    /// Frees a cell whose last reference is gone.
    ///
    /// # Safety
    /// See [`Bridge`].
    #[inline(always)]
    pub unsafe fn destroy(&mut self, cell: u32) {
        self.running.cpu.memory.destroy_inline(cell);
    }

    /// Runs the innermost call in the dispatch loop, which halts when that call returns.
    fn evaluate(&mut self, called: Option<Callee>) -> i64 {
        let fp = self.running.cpu.fp;
        // A compiled caller has not written this yet, and will.
        let link = fp.link();
        fp.set_link(FrameLink::HALT);
        let outcome = match self.running.run(called) {
            Status::Done => Ok(()),
            stopped => {
                fp.set_link(link);
                Err(stopped)
            }
        };
        self.refresh();
        self.budget_after(outcome)
    }

    #[inline(always)]
    fn set_position(&mut self, pc: u32, frame: u64, budget: i64) {
        let Running { cpu, cx, depth, .. } = &mut *self.running;
        cpu.pc = cpu.shared.code.offset(pc as i32);
        cpu.fp = Fp::new(cx.heap, frame as u32 - self.view.heap);
        cpu.headroom = depth.peak as i32 - (frame >> 32) as i32;
        cx.meter.budget = budget;
    }

    #[inline(always)]
    fn budget_after(&mut self, outcome: Result<(), Status>) -> i64 {
        let Err(status) = outcome else { return self.running.cx.meter.budget };
        self.stopped = Some(status);
        STOPPED
    }

    fn refresh(&mut self) {
        self.view.peak_depth = self.running.depth.peak;
    }
}
