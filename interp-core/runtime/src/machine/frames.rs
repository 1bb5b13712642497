//! Reading the live calls of a paused or trapped machine.

use alloc::{string::String, vec::Vec};

use super::{FrameLink, Machine, Phase, raw::Fp};
use crate::{
    bytecode::{DebugInfo, Image, Instr, Reg, ShapeId, decode},
    execution::{Context, Io, Meter},
    source::Span,
    values,
};

/// A live call, in code that was lowered for stepping.
pub struct LiveCall {
    pub function: String,
    pub span: Span,
    /// Names, and their values as they show.
    pub locals: Vec<(String, String)>,
}

/// A live call as the stack has it.
#[derive(Clone, Copy)]
pub(super) struct Activation {
    pub fp: Fp,
    /// The offset of a word of the instruction that it is running.
    pub running: u32,
    /// The offset of the instruction with which it would go on.
    pub next: u32,
}

impl Activation {
    /// The name, the shape and the value of each local, if the call stands at a `Mark`.
    fn locals<'debug>(self, code: &[u32], debug: &'debug DebugInfo) -> Option<Vec<(&'debug str, ShapeId, u64)>> {
        let Instr::Mark { mark, pause, locals } = decode(code, self.next)?.instr() else { return None };
        let waiting = self.running != self.next;
        let named = debug.marks.get(mark as usize).filter(|_| waiting == (pause == 0))?.iter().zip(locals.iter());
        Some(named.map(|((name, shape), reg)| (name.as_str(), *shape, self.fp.get(reg))).collect())
    }
}

impl Machine {
    /// The number of live calls.
    pub fn depth(&self) -> u32 {
        match self.phase {
            Phase::Idle | Phase::Starting(..) | Phase::Returned(_) => 0,
            _ => self.depth.peak - self.position.headroom.max(0) as u32,
        }
    }

    /// The bytes that the heap and the live frames span now. Unlike the peak, it falls as calls return.
    pub fn extent(&self) -> u64 {
        let frames = if self.depth() > 0 { self.heap.size() - self.position.fp } else { 0 };
        u64::from(self.heap.stack_floor() - self.heap.gap() - self.heap.frozen_bytes() + frames)
    }

    /// Innermost first. A call that the depth limit refused is not among them.
    pub(super) fn activations(&self) -> impl Iterator<Item = Activation> {
        let offset = self.position.pc as u32 / 4;
        let innermost = (self.depth() > 0).then(|| Activation { fp: self.fp(), running: offset, next: offset });
        let caller = |callee: &Activation| {
            let link = Some(callee.fp.link()).filter(|&link| link != FrameLink::HALT)?;
            let next = link.returns_to as u32 / 4;
            Some(Activation { fp: callee.fp.caller(link), running: next - 1, next })
        };
        core::iter::successors(innermost, caller).skip((self.position.headroom < 0).into())
    }

    /// After [`Status::Mark`](super::Status::Mark), the innermost `calls` live calls, with the newest `locals` locals
    /// of each, cut short after `length` bytes. The run pays no fuel for them.
    pub fn live_calls(&mut self, calls: usize, locals: usize, length: usize, io: &mut dyn Io) -> Vec<LiveCall> {
        let stack: Vec<_> = self.activations().filter(|_| matches!(self.phase, Phase::AtMark)).take(calls).collect();
        let Machine { heap, input, program, code, .. } = self;
        let Image { debug, shapes, .. } = &program.image;
        let cx = &mut Context { heap, meter: &mut Meter::new(None, None), input, io, shapes };
        let describe = |call: Activation| {
            let (_, site) = debug.sites_at(call.running).next()?;
            let all = call.locals(code.words(), debug).unwrap_or_default();
            let shown = all[all.len().saturating_sub(locals)..].iter().map(|&(name, shape, value)| {
                (name.into(), values::show_shortened(cx, shape, value, length).unwrap_or_else(|_| "…".into()))
            });
            let function = debug.names.get(site.function as usize)?.clone();
            Some(LiveCall { function, span: site.span, locals: shown.collect() })
        };
        stack.into_iter().filter_map(describe).collect()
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
