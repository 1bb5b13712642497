//! The state that the dispatch loop keeps in processor registers, and the moves that handlers share.

use alloc::{boxed::Box, string::String};
use core::hint::cold_path;

use super::{
    globals::Globals,
    raw::{Fp, FrameLink, Pc},
};
use crate::{
    bytecode::{Callee, Dst, Reg, Target, value},
    execution::{Stop, Trap},
    heap::Memory,
};

#[derive(Clone, Copy)]
pub(super) struct Cpu<'m> {
    pub pc: Pc<'m>,
    pub fp: Fp,
    pub memory: Memory<'m>,
    /// A copy of the meter's budget.
    pub budget: i64,
    /// How many more calls can be live before the depth passes its peak.
    pub headroom: i32,
    pub shared: &'m Shared<'m>,
}

/// What handlers need less often. It stays in memory, to leave the processor's registers to the rest.
pub(super) struct Shared<'m> {
    pub code: Pc<'m>,
    pub globals: &'m Globals,
    pub strings: &'m [String],
    #[cfg(debug_assertions)]
    pub executed: &'m [core::cell::Cell<u64>],
}

/// Why control does not just pass to the next instruction.
pub(super) enum Exit {
    /// `pc` was moved.
    Branched,
    /// A branch was taken, and used up the budget.
    OutOfBudget,
    /// A function was entered, and its depth, its frame or its cost needs a closer look.
    Entered,
    /// The instruction has had no effect yet, and needs its slow path.
    Slow,
    Trap(Box<Trap>),
    NeedInput,
    Extern,
    Mark,
    Halt,
}

pub(super) type Flow = Result<(), Exit>;

impl Exit {
    /// Whether `pc` should be left at the instruction, rather than after it.
    #[inline(always)]
    pub fn stays(&self) -> bool {
        !matches!(self, Exit::Branched | Exit::OutOfBudget | Exit::Entered)
    }
}

impl From<Box<Trap>> for Exit {
    #[inline(always)]
    fn from(trap: Box<Trap>) -> Self {
        Exit::Trap(trap)
    }
}

impl From<Stop> for Exit {
    #[inline(always)]
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Trap(trap) => Exit::Trap(trap),
            Stop::NeedInput => Exit::NeedInput,
        }
    }
}

/// A type that a slot can hold.
pub(super) trait Slot {
    fn from_slot(slot: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! slots {
    ($($ty:ty: |$it:ident| $from:expr, $to:expr;)*) => {$(
        impl Slot for $ty {
            #[inline(always)]
            fn from_slot($it: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                let $it = self;
                $to
            }
        }
    )*};
}

slots! {
    u64: |it| it, it;
    i64: |it| it as i64, it as u64;
    i32: |it| it as i32, i64::from(it) as u64;
    u32: |it| it as u32, i64::from(it as i32) as u64;
    f64: |it| f64::from_bits(it), it.to_bits();
    bool: |it| it != 0, it.into();
}

impl<'m> Cpu<'m> {
    #[inline(always)]
    pub fn get<T: Slot>(&self, reg: Reg) -> T {
        T::from_slot(self.fp.get(reg))
    }

    #[inline(always)]
    pub fn set(&self, dst: Dst, value: impl Slot) -> Flow {
        self.fp.set(dst, value.to_slot());
        Ok(())
    }

    #[inline(always)]
    pub fn tag(&self, reg: Reg) -> u32 {
        value::tag(self.get(reg))
    }

    #[inline(always)]
    pub fn string_length(&self, text: u64) -> u32 {
        if value::is_immediate(text) { value::inline_length(text) } else { self.memory.length(text) }
    }

    #[inline(always)]
    pub fn drop(&self, value: u64) -> Flow {
        self.memory.drop(value);
        Ok(())
    }

    #[inline(always)]
    pub fn put(&self, storage: value::Storage, list: Reg, index: Reg, item: Reg) -> Flow {
        self.memory.set_item(self.get(list), storage, self.get(index), self.get(item));
        Ok(())
    }

    /// Call it before anything that may allocate, so that the heap knows which frames have returned.
    #[inline(always)]
    pub fn publish_frame(&self) {
        self.memory.set_innermost_frame(self.fp.address());
    }

    #[inline(always)]
    pub fn branch(&mut self, taken: bool, to: Target) -> Flow {
        if !taken {
            return Ok(());
        }
        self.pc = self.pc.offset(to.distance);
        if to.distance < 0 {
            self.budget -= i64::from(to.cost);
            if self.budget < 0 {
                cold_path();
                return Err(Exit::OutOfBudget);
            }
        }
        Err(Exit::Branched)
    }

    #[inline(always)]
    pub fn call(&mut self, callee: Callee, link: Reg) -> Flow {
        let code = self.shared.code;
        self.fp = self.fp.callee(link);
        self.fp.set_link(FrameLink { returns_to: self.pc.bytes_after(code), register: link.0 });
        self.headroom -= 1;
        let flow = self.enter(code, callee);
        if self.headroom < 0 {
            cold_path();
            return Err(Exit::Entered);
        }
        flow
    }

    /// Starts a function in the current frame.
    #[inline(always)]
    pub fn enter(&mut self, code: Pc<'m>, callee: Callee) -> Flow {
        self.pc = code.skip(callee.0);
        let header = self.pc.header();
        self.budget -= i64::from(header.cost);
        if self.budget < 0 {
            cold_path();
            return Err(Exit::Entered);
        }
        if self.memory.room_below(self.fp.address()) < header.frame_size {
            cold_path();
            return Err(Exit::Entered);
        }
        Err(Exit::Branched)
    }

    #[inline(always)]
    pub fn finish_call(&mut self, result: u64) -> Flow {
        let link = self.fp.link();
        self.fp = self.fp.caller(link);
        self.pc = self.shared.code.offset(link.returns_to);
        self.headroom += 1;
        self.fp.set(Dst(Reg(self.pc.offset(-4).peek())), result);
        Err(Exit::Branched)
    }

    /// The function that runs when the closure in `reg` is given `count` arguments.
    #[inline(always)]
    pub fn closure_callee(&self, reg: Reg, count: u32) -> Callee {
        let functions = self.memory.field(self.get(reg), 0);
        Callee(if self.tag(reg) == value::cell_tag(count) { functions as u32 } else { (functions >> 32) as u32 })
    }
}
