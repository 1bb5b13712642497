//! Gives an instruction a second try when the heap has room for its large value, but only in gaps.
//!
//! Cells can move only between instructions, when no built-in and no compiled code holds an address. So an instruction
//! that [may be retried](crate::bytecode::Decoded::may_be_retried) first fails as usual, and leaves the frames written out. Registers have
//! no types, so each that is live pins the cell that it would refer to. Dead ones differ between backends, and count for
//! nothing.

use alloc::vec::Vec;

use super::{Machine, Phase, Status};
use crate::{
    bytecode::{Function, Reg, decode, value::payload},
    collections::sort_by,
    execution::{Fallible, Io, Meter, Trap},
    heap::Heap,
};

/// The smallest request for which it is tried. Smaller ones may come when their instruction has had an effect.
const LARGE: u32 = 1 << 14;
/// The fuel is one unit for this many bytes of the heap, in each of which there may be a reference.
const BYTES_A_UNIT: u32 = 4;

impl Machine {
    /// Whether the run has stopped for want of room that [`compact`](Self::compact) may make.
    pub fn may_compact(&self, status: &Status) -> bool {
        matches!((status, &self.phase), (Status::Trapped(trap), Phase::Trapped) if matches!(**trap, Trap::MemoryLimit))
            && self.heap.refused >= LARGE
            // The frames of a task that is set aside would have to pin cells too.
            && !self.tasks.any_suspended()
            && decode(self.code.words(), self.position.pc as u32 / 4).is_some_and(|at| at.may_be_retried())
    }

    /// Lets the run go on from `status`, unless it ends for the reason that this gives.
    #[cold]
    pub fn compact(&mut self, status: &Status, io: &mut dyn Io) -> Fallible<()> {
        let may_fit = |heap: &Heap| u64::from(heap.refused) + heap.bytes_in_use() <= heap.limit().into();
        if self.may_compact(status) && may_fit(&self.heap) {
            self.heap.refused = 0;
            let pins = self.pins(io)?;
            // Nothing may stop the work halfway, so it is paid for first.
            self.meter.charge((self.heap.limit() - self.heap.gap()) / BYTES_A_UNIT, io)?;
            let has_moved = self.heap.compact(&pins);
            self.context(io).sweep()?;
            if has_moved {
                self.phase = Phase::Running;
                return Ok(());
            }
        }
        self.heap.refused = 0;
        Err(Trap::MemoryLimit.boxed())
    }

    /// The payloads of the live registers of all frames, ascending.
    fn pins(&mut self, io: &mut dyn Io) -> Fallible<Vec<u32>> {
        let mut meter = core::mem::replace(&mut self.meter, Meter::new(None, None));
        let (code, mut pins) = (self.code.words(), Vec::new());
        // Deep stacks repeat a few places.
        let mut known: Vec<(u32, Vec<Reg>)> = Vec::new();
        let paid = self.activations().try_for_each(|call| {
            let index = match known.binary_search_by_key(&call.next, |(place, _)| *place) {
                Ok(index) => index,
                Err(index) => {
                    let function = self.code.function_around(call.running).ok_or_else(|| Trap::Unreachable.boxed())?;
                    let mut live = live_registers(code, function, call.next, &mut |fuel| meter.charge(fuel, io))?;
                    // The last word of a call names the register of its result, which is not there yet.
                    live.retain(|reg| call.running == call.next || reg.0 != code[call.running as usize]);
                    known.insert(index, (call.next, live));
                    index
                }
            };
            pins.extend(known[index].1.iter().map(|&reg| payload(call.fp.get(reg))));
            meter.charge(20 * known[index].1.len() as u32, io)
        });
        self.meter = meter;
        sort_by(&mut pins, Ord::cmp);
        paid.map(|()| pins)
    }
}

/// The registers that some path from `start` reads before it writes them. It follows the paths with 64 at a time.
fn live_registers(
    code: &[u32],
    function: Function,
    start: u32,
    pay: &mut dyn FnMut(u32) -> Fallible<()>,
) -> Fallible<Vec<Reg>> {
    let arity = |callee| Function::at(code, callee).map_or(0, |function| function.header.arity);
    let mut live = Vec::new();
    for first in (0..function.registers()).step_by(64) {
        pay(function.header.length / 4)?;
        let bit = |reg: Reg| 1u64.checked_shl(reg.index().wrapping_sub(first)).unwrap_or(0);
        let mut followed = alloc::vec![0u64; function.header.length as usize];
        let (mut paths, mut read) = (alloc::vec![(start, u64::MAX)], 0);
        while let Some((offset, unwritten)) = paths.pop() {
            let (Some(at), Some(seen)) = (decode(code, offset), followed.get_mut((offset - function.start()) as usize))
            else {
                continue;
            };
            let unwritten = unwritten & !*seen;
            if unwritten != 0 {
                *seen |= unwritten;
                pay(10 + at.words.len() as u32)?;
                at.for_each_read(&arity, &mut |reg| read |= unwritten & bit(reg));
                let unwritten = unwritten & !at.written().map_or(0, bit);
                at.for_each_target(&mut |target| paths.push((target, unwritten)));
                paths.extend(at.op.falls_through().then_some((at.end(), unwritten)));
            }
        }
        live.extend((0..64).filter(|index| read >> index & 1 == 1).map(|index| Reg::new(first + index)));
    }
    Ok(live)
}
