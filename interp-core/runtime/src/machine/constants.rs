//! Values that are made once for a program, and shared by all its calls.
//!
//! A machine that has compiled a program computes its constants ahead of any call, and then exports them, frozen, with
//! the code. No analysis says which constants are fit for that. Each is simply run with no arguments, no input, no
//! host and no room for output:
//!
//! ```text
//! let RATES = Map.from_entries(…)        returns, so every call finds it filled
//! let GREETING = IO.read_line()          pauses for input, so it stays empty, and each call that needs it computes it
//! ```
//!
//! One that ends in a runtime error stays empty too, so the error comes in the call that uses it. One that takes long
//! is put off until the others are done, so that an endless one cannot keep them from being shared.

use alloc::{borrow::Cow, collections::VecDeque, string::String, vec::Vec};
use core::{mem, ops::Range};

use super::{Conditions, Machine, Phase, Status};
use crate::{
    bytecode::{Callee, Function, Instr},
    execution::{Fallible, Io, Trap},
    heap::{Frozen, layout::FIRST_CELL},
    program::{Exported, Limits, Portable},
    source::SourceMap,
    transfer,
};

/// The most fuel for a constant's first try, and its largest share of the limit.
const FIRST_TRY: u64 = 50_000_000;
const FIRST_TRY_SHARE: u64 = 8;

/// A global, and how to fill it.
#[derive(Clone, Copy)]
enum Constant {
    Computed { global: u32, callee: Callee },
    Literal { global: u32, string: u32 },
}

/// The constants that have yet to be tried, and the fuel for all of them.
#[derive(Default)]
pub(super) struct PendingConstants {
    /// Each with the most fuel that its next try may take.
    queue: VecDeque<(Constant, u64)>,
    fuel: u64,
}

/// The addresses of the parts of a machine's region.
pub struct RegionMap {
    /// Of the region as a whole. Compiled code is made for it.
    pub start: usize,
    /// Never written.
    pub frozen: Range<usize>,
    /// Not in use between runs that leave no globals.
    pub unused: Range<usize>,
}

impl Machine {
    /// Opens a run for [`compute_constants`](Self::compute_constants). All the constants share its limits.
    pub fn start_constants(&mut self, limits: Limits, slice: Option<u64>) {
        self.recover();
        self.open(Limits { output: Some(0), ..limits }, None);
        self.start_slice(slice);
        let fuel = limits.fuel.unwrap_or(u64::MAX);
        let (mut queue, mut listed) = (VecDeque::new(), alloc::vec![false; self.program.image.globals.len()]);
        for at in Function::all(self.code.words(), Callee(0)).flat_map(Function::instructions) {
            match at.instr() {
                Instr::Global { global, callee, .. } if !mem::replace(&mut listed[global as usize], true) => {
                    queue.push_back((Constant::Computed { global, callee }, FIRST_TRY.min(fuel / FIRST_TRY_SHARE)));
                }
                Instr::Literal { global, string, .. } if !mem::replace(&mut listed[global as usize], true) => {
                    queue.push_front((Constant::Literal { global, string }, fuel));
                }
                _ => {}
            }
        }
        self.pending_constants = PendingConstants { queue, fuel };
    }

    /// Fills each global that it can, until the fuel or the time is used up. It gives `false` at the end of a slice.
    pub fn compute_constants(&mut self, io: &mut dyn Io) -> bool {
        let all_fuel = self.pending_constants.fuel;
        // In any other phase, something else has run the machine since the last slice.
        while let (Some(&(constant, fuel)), Phase::Idle | Phase::Running) =
            (self.pending_constants.queue.front(), &self.phase)
        {
            let is_last = self.pending_constants.queue.len() == 1;
            if let Phase::Idle = self.phase {
                self.meter.limit_to(if is_last { all_fuel } else { fuel }, all_fuel);
            }
            let status = self.compute(constant, io);
            if status == Status::Slice {
                return false;
            }
            self.meter.limit_to(all_fuel, all_fuel);
            self.pending_constants.queue.pop_front();
            self.phase = Phase::Idle;
            // A constant that was finished on the way has had no effect, whatever became of this one.
            self.globals.commit();
            if fuel < all_fuel && matches!(&status, Status::Trapped(trap) if **trap == Trap::FuelExhausted) {
                self.pending_constants.queue.push_back((constant, all_fuel));
            }
            if status != Status::Done && self.clean_up(status, io).is_err() {
                self.pending_constants.queue.clear();
            }
        }
        true
    }

    fn compute(&mut self, constant: Constant, io: &mut dyn Io) -> Status {
        match constant {
            _ if matches!(self.phase, Phase::Running) => self.run(io),
            Constant::Computed { global, callee } if self.globals.get(global).is_none() => {
                self.phase = Phase::Starting(callee, Vec::new());
                self.run(io)
            }
            Constant::Literal { global, string } if self.globals.get(global).is_none() => {
                let (cx, program, globals) = &mut self.parts(io);
                let filled = cx.new_string(&program.image.strings[string as usize]).map(|it| globals.fill(global, it));
                filled.map_or_else(Status::Trapped, |()| Status::Done)
            }
            _ => Status::Done,
        }
    }

    /// Frees what a constant that stopped has left, unless no other can be computed after it.
    fn clean_up(&mut self, status: Status, io: &mut dyn Io) -> Fallible<()> {
        match status {
            Status::Trapped(trap) if *trap == Trap::TimeLimit => Err(trap),
            _ => {
                self.meter.charge((self.heap.limit() - self.heap.gap()) / 8, io)?;
                self.heap.recover(&self.globals.roots());
                Ok(())
            }
        }
    }

    /// Reads JSON texts as the last arguments of the entry of this index, for all its later calls. They replace any
    /// that it had. The values last only until [`forget`](Self::forget), unless they are exported.
    pub fn bind(&mut self, entry: usize, args: &[&str], conditions: Conditions, io: &mut dyn Io) -> Fallible<()> {
        self.recover();
        self.open(conditions.limits, None);
        let (cx, program, _) = &mut self.parts(io);
        let values = transfer::last_arguments(cx, &program.entries[entry], args, conditions.delivery)?;
        self.needs_recovery = false;
        let (image, called) = (&mut self.program.image, &mut self.program.entries[entry]);
        let first = image.globals.len() as u32;
        let shapes = &called.params[called.params.len() - values.len()..];
        image.globals.extend(shapes.iter().map(|shape| image.shapes[shape.index()].is_counted()));
        let replaced = mem::replace(&mut called.bound, (first..).take(values.len()).collect());
        self.load_tables();
        (first..).zip(values).for_each(|(global, value)| self.globals.fill(global, value));
        replaced.into_iter().for_each(|global| self.clear_global(global));
        Ok(())
    }

    /// Ends the run, and gives the program with the values of its globals, for other machines to load.
    pub fn export(&mut self, sources: &SourceMap) -> Result<Exported, String> {
        self.recover();
        let mut frozen = Frozen::default();
        let filled = (0..).zip(&self.program.image.globals).filter_map(|(global, &counted)| {
            let value = self.globals.get(global)?;
            Some((global, if counted { frozen.add(&self.heap, value) } else { value }))
        });
        let constants = filled.collect();
        let (program, sources) = (Cow::Borrowed(&self.program), Cow::Borrowed(sources));
        Portable { program, sources, constants, cells: &frozen.cells }.write()
    }

    pub fn region(&self) -> RegionMap {
        let start = self.heap.memory().base().expose_provenance();
        let frozen = start + FIRST_CELL as usize..start + (FIRST_CELL + self.heap.frozen_bytes()) as usize;
        RegionMap { start, unused: frozen.end..start + self.heap.size() as usize, frozen }
    }
}
