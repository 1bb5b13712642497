//! The machine's side of the compiled back end: it enters compiled code, and does for it whatever is slow or rare.
//!
//! Compiled code keeps registers in wasm locals, but moves a frame pointer as the dispatch loop does. To trap, to pause
//! or to *leave* the rest to the dispatch loop, it returns [`STOPPED`] through all its calls. Only then does each write
//! its callee's link slot and store its live registers. What is left is an ordinary frame stack. So the dispatch loop
//! never runs inside compiled code, and the native stack holds one stay in it at most.
//!
//! A `frame` is a call's depth in the high half and the address of its link slot in the low half. A `pc` counts
//! bytes. A `budget` is the meter's, and every function that takes one gives back what is left of it. Addresses are
//! 32 bits wide, so all this serves only inside the guest.

#![allow(unsafe_code)]

use core::mem::offset_of;

use super::{Status, cpu::Exit, raw::Fp, run::Running, switch::CompiledCode};
use crate::{
    builtins,
    bytecode::{Callee, Reg},
};

/// In place of a budget: the run has trapped, paused or left compiled code.
pub const STOPPED: i64 = -1;
/// In place of a budget: that place was not compiled.
pub const DECLINED: i64 = -2;

/// Runs one frame until it returns, and leaves the result in its link slot. `pc` is a loop head, or the first
/// instruction of a function whose call has been checked and paid for.
pub type Enter = extern "C" fn(bridge: &mut Bridge, pc: u32, frame: u64, budget: i64) -> i64;

/// What compiled code reads at the start of a [`Bridge`].
#[repr(C)]
pub struct View {
    heap: u32,
    globals: u32,
    peak_depth: u32,
    /// The bytes of native stack that it may use.
    stack: u32,
    /// For calling a built-in: the array of their functions, the context that they take, and the budget in it.
    builtins: u32,
    context: u32,
    budget: u32,
}

impl View {
    pub const HEAP: u32 = offset_of!(View, heap) as u32;
    pub const GLOBALS: u32 = offset_of!(View, globals) as u32;
    pub const PEAK_DEPTH: u32 = offset_of!(View, peak_depth) as u32;
    pub const STACK: u32 = offset_of!(View, stack) as u32;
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
    stay: Stay,
}

/// How a stay in compiled code ended, if the run goes on.
#[derive(Default)]
pub(super) struct Stay {
    /// The machine is now at the start of a function that the module does not have.
    pub lacks_callee: bool,
}

impl<'r, 'm> Bridge<'r, 'm> {
    /// Runs compiled code from where the machine stands, or gives `None` if there is none for that place.
    pub(super) fn enter(running: &'r mut Running<'m>, code: CompiledCode) -> Result<Option<Stay>, Status> {
        let (memory, shared) = (running.cpu.memory, running.cpu.shared);
        let view = View {
            heap: memory.base().expose_provenance() as u32,
            globals: shared.globals.address() as u32,
            peak_depth: running.depth.peak,
            stack: code.stack,
            builtins: builtins::RUNS.as_ptr().expose_provenance() as u32,
            context: (&raw mut running.cx).expose_provenance() as u32,
            budget: (&raw mut running.cx.meter.budget).expose_provenance() as u32,
        };
        let (cpu, budget) = (running.cpu, running.cx.meter.budget);
        let depth = i64::from(running.depth.peak) - i64::from(cpu.headroom);
        let (frame, link) = ((depth as u64) << 32 | cpu.fp.address() as u64, cpu.fp.link());
        let pc = cpu.pc.bytes_after(shared.code) as u32;
        let mut bridge = Bridge { view, running, stopped: None, stay: Stay::default() };
        match (code.enter)(&mut bridge, pc, frame, budget) {
            DECLINED => return Ok(None),
            STOPPED => {}
            budget => {
                let result = cpu.fp.get(Reg(0));
                bridge.set_position(pc, frame, budget);
                cpu.fp.set_link(link);
                _ = bridge.running.cpu.finish_call(result);
            }
        }
        bridge.stopped.map_or(Ok(Some(bridge.stay)), Err)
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

    /// Has the dispatch loop go on at `pc`, with the live registers in the frame. A branch to it may have used up the budget.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn leave(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        if budget < 0 {
            self.stopped = self.running.check_fuel().err();
        }
        STOPPED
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
        self.view.peak_depth = self.running.depth.peak;
        self.running.cx.meter.budget += if outcome.is_ok() { i64::from(cost) } else { 0 };
        self.budget_after(outcome)
    }

    /// Has the dispatch loop call the function at `pc`, whose arguments are in the frame, since the native stack is full.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn call_too_deep(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.set_position(pc, frame, budget);
        self.running.open(Callee(pc / 4));
        self.stopped = self.running.check_call().err();
        STOPPED
    }

    /// As [`call_too_deep`](Self::call_too_deep), for a function that the module does not have.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn call_missing(&mut self, pc: u32, frame: u64, budget: i64) -> i64 {
        self.stay.lacks_callee = true;
        // SAFETY: the caller promises it.
        unsafe { self.call_too_deep(pc, frame, budget) }
    }

    /// Where the oldest module passes on a place that it does not have. Each later one passes it to the one before.
    ///
    /// # Safety
    /// See [`Bridge`].
    pub unsafe fn fallback(&mut self, _pc: u32, _frame: u64, _budget: i64) -> i64 {
        DECLINED
    }

    /// Frees a cell whose last reference is gone.
    ///
    /// # Safety
    /// See [`Bridge`].
    #[inline(always)]
    pub unsafe fn destroy(&mut self, cell: u32) {
        self.running.cpu.memory.destroy_inline(cell);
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
}
