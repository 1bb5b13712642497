//! Tasks: calls that are set aside while they wait for the host, so that several host calls can be out at once.
//!
//! `std/Task.eph` runs a task as a closure call between the externs `enter` and `leave`. When that call reaches a host
//! function, its frames are copied to the heap, and the closure call returns `Paused` instead. Frames hold no address
//! of the stack, so they can later be copied back at any depth, in the place of a closure call that has reached `switch`.
//!
//! ```text
//! main  Task.start  | closure  lookup  fetch(7)      sets the closure's frames aside, and `Task.start` returns
//! main  f  Task.wait  | closure  switch(ticket)      puts them back, to get the reply of `fetch(7)`
//! ```
//!
//! The program alone decides when a task goes on, so nothing depends on the order in which replies come.

use alloc::vec::Vec;

use super::{Machine, Phase, Position, frames::Activation, raw::Fp};
use crate::{
    bytecode::{
        Dst, Function, Instr, Reg, decode,
        value::{Storage, immediate_tag, payload, tagged},
    },
    execution::{Fallible, Io, Trap},
    heap::layout::ITEMS,
    program::TaskExtern,
};

/// The library's `Paused`, which is the first constructor of its type and has no fields.
const PAUSED: u64 = tagged(immediate_tag(0), 0);
/// The fuel for setting a task aside or putting it back, besides the copy of its frames.
const SWITCH_COST: u32 = 20;
const GLOBAL_WORDS: u32 = 5;

#[derive(Default)]
pub(super) struct Tasks {
    /// For each task on the stack, outermost first, the depth of the call that entered it.
    entered_at: Vec<u32>,
    /// By their tickets. A ticket is linear, so its number can be used again once it is given back.
    suspended: Vec<Option<SuspendedTask>>,
    free_tickets: Vec<u32>,
    last_ticket: u32,
}

struct SuspendedTask {
    /// A list of its slots, from the innermost frame's last to the outermost frame's link.
    slots: u64,
    /// How many bytes the innermost frame's link lies below the outermost's.
    span: u32,
    depth: u32,
    pc: i32,
    /// The host call at which it stands, if it did not just pass its turn.
    call: Option<u64>,
}

impl Tasks {
    pub fn any_suspended(&self) -> bool {
        self.free_tickets.len() < self.suspended.len()
    }

    fn put(&mut self, task: SuspendedTask) {
        self.last_ticket = self.free_tickets.pop().unwrap_or_else(|| {
            self.suspended.push(None);
            self.suspended.len() as u32 - 1
        });
        self.suspended[self.last_ticket as usize] = Some(task);
    }

    fn take(&mut self, ticket: u32) -> Option<SuspendedTask> {
        self.suspended.get_mut(ticket as usize)?.take().inspect(|_| self.free_tickets.push(ticket))
    }
}

impl Machine {
    /// Answers one of the externs of `Task`. If that puts a task back at a host call, it gives the call's number.
    pub fn serve_task(&mut self, operation: TaskExtern, io: &mut dyn Io) -> Fallible<Option<u64>> {
        let (depth, last_ticket) = (self.depth(), self.tasks.last_ticket);
        let call = self.extern_call(io)?;
        if operation == TaskExtern::Switch {
            let ticket = call.arguments().next().map_or(0, |(_, slot)| slot as u32);
            return self.restore_task(ticket, io).inspect_err(|_| self.phase = Phase::Trapped);
        }
        call.answer_scalar(if operation == TaskExtern::Ticket { last_ticket.into() } else { 0 })?;
        match operation {
            TaskExtern::Enter => self.tasks.entered_at.push(depth),
            TaskExtern::Leave => _ = self.tasks.entered_at.pop(),
            TaskExtern::Pass => _ = self.suspend_task(None, io)?,
            TaskExtern::Ticket | TaskExtern::Switch => {}
        }
        Ok(None)
    }

    /// Sets the innermost task aside at the host call of this number, and says whether there was such a task.
    ///
    /// One that is computing a constant stays, or the next task that needs the constant would compute it again.
    pub fn suspend_task(&mut self, call: Option<u64>, io: &mut dyn Io) -> Fallible<bool> {
        let Some(depth) = self.depth_of_task() else { return Ok(false) };
        let walked = self.meter.charge(SWITCH_COST + depth, io);
        let suspended = walked.and_then(|()| {
            let stays = self.activations().take(depth as usize).skip(1).any(|it| self.computes_constant(it));
            if stays { Ok(false) } else { self.save_task(depth, call, io).map(|()| true) }
        });
        suspended.inspect_err(|_| self.phase = Phase::Trapped)
    }

    /// How many frames the innermost task has.
    fn depth_of_task(&self) -> Option<u32> {
        let entered_at = self.tasks.entered_at.last().filter(|_| matches!(self.phase, Phase::Running))?;
        self.depth().checked_sub(*entered_at).filter(|&depth| depth > 0)
    }

    /// Whether a call waits in a `Global`. Code cannot be read backwards, so the callee has to confirm it.
    fn computes_constant(&self, caller: Activation) -> bool {
        let code = self.code.words();
        let at = (caller.running + 1).checked_sub(GLOBAL_WORDS).and_then(|offset| decode(code, offset));
        let Some(Instr::Global { global, callee, .. }) = at.map(|at| at.instr()) else { return false };
        let function = Function::at(code, callee).filter(|_| self.code.has_function(callee));
        let mut instructions = function.into_iter().flat_map(Function::instructions);
        instructions.any(|at| matches!(at.instr(), Instr::SetGlobal { global: set, .. } if set == global))
    }

    /// The offset of the outermost frame of the innermost task.
    fn base_of_task(&self, depth: u32) -> Fallible<u32> {
        let outermost = self.activations().nth(depth as usize - 1).ok_or_else(|| Trap::Unreachable.boxed())?;
        Ok(outermost.fp.offset_in(self.heap.memory()))
    }

    fn save_task(&mut self, depth: u32, call: Option<u64>, io: &mut dyn Io) -> Fallible<()> {
        let (Position { pc, fp, headroom }, base) = (self.position, self.base_of_task(depth)?);
        let function = self.code.function_around(pc as u32 / 4).ok_or_else(|| Trap::Unreachable.boxed())?;
        let start = fp - function.header.frame_size;
        let (bytes, cx) = (base + 8 - start, &mut self.context(io));
        let slots = cx.new_list(Storage::Whole, (bytes / 8).into())?;
        cx.copy(start, payload(slots) + ITEMS, bytes)?;
        cx.memory().set_length(slots, bytes / 8);
        self.tasks.put(SuspendedTask { slots, span: base - fp, depth, pc, call });

        let outermost = Fp::new(&self.heap, base);
        let link = outermost.link();
        let caller = outermost.caller(link);
        // The last word of a call names the register of its result.
        caller.set(Dst(Reg(self.code.words()[link.returns_to as usize / 4 - 1])), PAUSED);
        let fp = caller.offset_in(self.heap.memory());
        self.move_to(Position { pc: link.returns_to, fp, headroom: headroom + depth as i32 });
        Ok(())
    }

    fn restore_task(&mut self, ticket: u32, io: &mut dyn Io) -> Fallible<Option<u64>> {
        let (Some(replaced), Some(task)) = (self.depth_of_task(), self.tasks.take(ticket)) else {
            return Err(Trap::Unreachable.boxed());
        };
        let (base, depth) = (self.base_of_task(replaced)?, self.depth() - replaced + task.depth);
        if depth > self.depth.limit {
            return Err(Trap::StackExhausted.boxed());
        }
        let link = Fp::new(&self.heap, base).link();
        // A return checks no room, and a caller's frame may reach lower than its callee's.
        let (room, cx) = (task.span + self.code.largest_frame(), &mut self.context(io));
        let bytes = 8 * cx.memory().length(task.slots);
        // The frames that stand must stay whole for a trace, so the copy is paid for first.
        cx.charge(SWITCH_COST + bytes / 8)?;
        cx.reserve_frame(base, room)?;
        cx.memory().copy(payload(task.slots) + ITEMS, base + 8 - bytes, bytes);
        cx.memory().drop(task.slots);
        Fp::new(&self.heap, base).set_link(link);
        self.depth.peak = self.depth.peak.max(depth);
        self.move_to(Position { pc: task.pc, fp: base - task.span, headroom: (self.depth.peak - depth) as i32 });
        Ok(task.call)
    }

    fn move_to(&mut self, position: Position) {
        self.position = position;
        self.heap.memory().set_innermost_frame(self.fp().address());
    }
}
