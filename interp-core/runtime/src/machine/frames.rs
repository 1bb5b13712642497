//! Reading the live calls of a paused or trapped machine.

use alloc::{string::String, vec::Vec};

use super::{Link, Machine, Phase, raw::Fp};
use crate::{
    bytecode::{DebugInfo, Image, Instr, Reg, ShapeId, Site, decode},
    execution::{Context, Io, Meter},
    values,
};

/// A live call, in code that was lowered for stepping.
pub struct Frame<'debug> {
    pub function: &'debug str,
    pub site: Site,
    pub locals: Vec<Local<'debug>>,
}

pub struct Local<'debug> {
    pub name: &'debug str,
    pub shape: ShapeId,
    /// Lent until the machine goes on.
    pub value: u64,
}

/// A live call as the stack has it.
#[derive(Clone, Copy)]
pub(super) struct Activation {
    fp: Fp,
    /// The offset of a word of the instruction that it is running.
    pub running: u32,
    /// The offset of the instruction with which it would go on.
    next: u32,
}

impl Machine {
    /// The number of live calls.
    pub fn depth(&self) -> u32 {
        match self.phase {
            Phase::Idle | Phase::Starting(..) => 0,
            _ => self.depth.peak - self.position.headroom.max(0) as u32,
        }
    }

    /// The bytes that the heap and the live frames span now. Unlike the peak, it falls as calls return.
    pub fn extent(&self) -> u64 {
        let frames = if self.depth() > 0 { self.heap.size() - self.position.fp } else { 0 };
        u64::from(self.heap.stack_floor() - self.heap.gap() + frames)
    }

    /// A local's value as it shows, cut short after `length` bytes. The run pays no fuel for it.
    pub fn glimpse(&mut self, image: &Image, local: &Local, length: usize, io: &mut dyn Io) -> String {
        let mut cx = Context { meter: &mut Meter::new(None, None), ..self.context(image, io) };
        values::show_shortened(&mut cx, local.shape, local.value, length).unwrap_or_else(|_| "…".into())
    }

    /// Innermost first. A call that the depth limit refused is not among them.
    pub(super) fn activations(&self) -> impl Iterator<Item = Activation> {
        let offset = self.position.pc as u32 / 4;
        let innermost = (self.depth() > 0).then(|| Activation { fp: self.fp(), running: offset, next: offset });
        let caller = |callee: &Activation| {
            let link = Some(callee.fp.link()).filter(|&link| link != Link::HALT)?;
            let next = link.returns_to as u32 / 4;
            Some(Activation { fp: callee.fp.caller(link), running: next - 1, next })
        };
        core::iter::successors(innermost, caller).skip((self.position.headroom < 0).into())
    }

    /// The live calls, innermost first. Only one that stands at a `Mark` has locals.
    pub fn frames<'debug>(&self, debug: &'debug DebugInfo) -> impl Iterator<Item = Frame<'debug>> {
        self.activations().filter_map(move |call| {
            let (_, &site) = debug.sites_at(call.running).next()?;
            let function = debug.names.get(site.function as usize)?;
            Some(Frame { function, site, locals: self.locals(call, debug).unwrap_or_default() })
        })
    }

    fn locals<'debug>(&self, call: Activation, debug: &'debug DebugInfo) -> Option<Vec<Local<'debug>>> {
        let Instr::Mark { mark, pause, locals } = decode(self.code.words(), call.next)?.instr() else { return None };
        let waiting = call.running != call.next;
        let named = debug.marks.get(mark as usize).filter(|_| waiting == (pause == 0))?.iter().zip(locals.iter());
        Some(named.map(|((name, shape), reg)| Local { name, shape: *shape, value: call.fp.get(reg) }).collect())
    }

    /// A hash of the paused machine's position, usage, frames and cells. It is the same on every platform, so the
    /// first slice after which two backends give different digests is where they part.
    pub fn digest(&self) -> u64 {
        let mut digest: u64 = 0;
        let mut absorb = |word: u64| {
            // A NaN's sign may differ between processors, and no program can see it.
            let word = if word == (-f64::NAN).to_bits() { f64::NAN.to_bits() } else { word };
            digest = (digest.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        };
        let usage = self.usage();
        [usage.fuel, usage.peak_memory, usage.peak_depth.into(), self.depth().into()].into_iter().for_each(&mut absorb);
        if self.depth() > 0 {
            absorb(self.position.pc as u64);
            let stack = (self.heap.stack_floor()..self.heap.size()).step_by(8);
            stack.for_each(|at| absorb(Fp::new(&self.heap, at).get(Reg(0))));
        }
        self.heap.visit_words(&mut absorb);
        digest
    }
}
