//! Decides when code is compiled, and which. A host only carries out the jobs: see [`Jit`].
//!
//! The evaluator takes a sample after about each 4,000 units of fuel, in one run or over many. Once the samples add up
//! to [`HOT_FUEL`], their hottest places become a [`Job`], and the run goes on. It asks at each further sample whether
//! the host has attached the module. Whatever is still evaluated after that makes the next job, so a program with three
//! phases gets three small modules, and none for code that runs once.

mod job;
mod profile;

pub use job::Job;
use profile::Profile;

use alloc::vec::Vec;

use super::{
    Enter,
    switch::{CompiledCode, LONG_STRIDE, Tier},
};
use crate::bytecode::{Callee, Entry, FunctionHeader};

/// The evaluator takes about 2 ms for this, and the smallest module takes as long to compile.
pub const HOT_FUEL: u64 = 400_000;
/// The fuel between the samples of a run that is [probed](JitState::Probe).
const PROBE_STRIDE: u64 = 23;

/// When a machine has code compiled. Nothing that a run can observe depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// What is hot, while the run goes on.
    WhenHot,
    /// All that the entries reach, once a run has used this much fuel. The run waits for it.
    WholeAt(u64),
    /// For tests: as `WhenHot`, but this much fuel is hot at first, and the run waits for each module.
    HotAt(u64),
}

impl Schedule {
    /// The arguments of the guest's export `tier`.
    pub fn to_numbers(self) -> (u32, u64) {
        match self {
            Schedule::WhenHot => (0, 0),
            Schedule::WholeAt(fuel) => (1, fuel),
            Schedule::HotAt(fuel) => (2, fuel),
        }
    }

    pub fn from_numbers(kind: u32, fuel: u64) -> Self {
        match kind {
            1 => Schedule::WholeAt(fuel),
            2 => Schedule::HotAt(fuel),
            _ => Schedule::WhenHot,
        }
    }
}

/// The host's compiler, as a machine sees it.
pub trait Jit: Sync {
    /// Starts to translate and compile the words of a [`Job`]. No words mean that the code has changed: all modules must
    /// be detached, and the one in the making dropped.
    fn compile(&self, job: &[u32]);

    /// Attaches the modules that are ready. No compiled code is running.
    fn attach(&self, wait: bool) -> JitStatus;

    /// The bytes of native stack that compiled code may use on this thread.
    fn stack(&self) -> u32;

    /// Enters whichever attached module has a place, the newest first.
    fn enter(&self) -> Enter;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JitStatus {
    /// How many are attached.
    pub modules: u32,
    pub state: JitState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JitState {
    #[default]
    Idle,
    /// A job is under way.
    Busy,
    /// It takes no more jobs.
    Closed,
    /// Idle, and runs of this program that the machine cannot remember have used [`HOT_FUEL`]. This run stands for them.
    Probe,
}

impl JitStatus {
    /// The result of the guest's import `attach`.
    pub fn to_number(self) -> u32 {
        self.modules << 2 | self.state as u32
    }

    pub fn from_number(number: u32) -> Self {
        let states = [JitState::Idle, JitState::Busy, JitState::Closed, JitState::Probe];
        JitStatus { modules: number >> 2, state: states[number as usize % 4] }
    }
}

/// What a machine keeps about compiling, from one run to the next.
pub(super) struct Tiering {
    jit: &'static dyn Jit,
    schedule: Schedule,
    status: JitStatus,
    profile: Profile,
    /// The fuel evaluated since the last sample, and the heat at which to ask for code.
    unsampled: u64,
    threshold: u64,
    /// How many words the code had at the last job.
    covered: usize,
    /// Of the current run: whether it is probed, and the fuel at which all is to be compiled.
    probed: bool,
    whole_at: Option<u64>,
    pub(super) compiled_fuel: u64,
}

impl Tiering {
    pub(super) fn new(jit: &'static dyn Jit, schedule: Schedule) -> Self {
        Tiering {
            jit,
            schedule,
            status: JitStatus::default(),
            profile: Profile::default(),
            unsampled: 0,
            threshold: if let Schedule::HotAt(fuel) = schedule { fuel.max(1) } else { HOT_FUEL },
            covered: 0,
            probed: false,
            whole_at: None,
            compiled_fuel: 0,
        }
    }

    /// Call it when the code has been cut to this many words.
    pub(super) fn follow(&mut self, words: usize) {
        if words < self.covered || words == 0 && self.status.modules > 0 {
            self.jit.compile(&[]);
            *self = Tiering { compiled_fuel: self.compiled_fuel, ..Self::new(self.jit, self.schedule) };
        }
        self.profile.cut(Callee(words as u32));
    }

    /// Call it as a run starts. Only one of a `finished` program, to which no code is added, is compiled whole.
    pub(super) fn begin(&mut self, finished: bool) {
        self.poll(false);
        self.probed = self.status.state == JitState::Probe;
        self.whole_at = if let (Schedule::WholeAt(fuel), true) = (self.schedule, finished) { Some(fuel) } else { None };
    }

    fn poll(&mut self, wait: bool) {
        let status = self.jit.attach(wait);
        if status.modules != self.status.modules {
            self.profile.clear();
        }
        self.status = status;
    }

    fn takes_jobs(&self) -> bool {
        matches!(self.status.state, JitState::Idle | JitState::Probe)
    }

    fn sample_interval(&self) -> u64 {
        if self.probed { PROBE_STRIDE } else { LONG_STRIDE.min(self.threshold / 4) }
    }
}

/// A machine's [`Tiering`] while it runs.
pub(super) struct TieredRun<'m> {
    pub tiering: &'m mut Tiering,
    pub code: &'m [u32],
    pub entries: &'m [Entry],
    pub region: u32,
    /// A run in slices shares its thread, and so must not block it.
    pub may_wait: bool,
    /// The thread may differ after each pause, so it is asked again.
    pub stack: Option<u32>,
}

impl TieredRun<'_> {
    /// Call it when the run stops, with the fuel that it has used if this is its end.
    pub fn stop(mut self, used: Option<u64>) {
        if self.tiering.probed && used.is_some_and(|used| self.tiering.profile.total * 4 > used) {
            self.request_hottest();
        }
    }

    fn request(&mut self, places: &[u32], whole: bool) {
        let tiering = &mut *self.tiering;
        if !places.is_empty() && tiering.takes_jobs() {
            tiering.covered = self.code.len();
            tiering.jit.compile(&Job { region: self.region, whole, places, code: self.code }.to_words());
        }
        tiering.poll(whole && self.may_wait || matches!(tiering.schedule, Schedule::HotAt(_)));
    }

    fn request_hottest(&mut self) {
        // Another machine may have had the same code compiled by now, which clears the profile.
        self.tiering.poll(false);
        if self.tiering.takes_jobs() {
            let places = self.tiering.profile.take_hottest();
            (self.tiering.threshold, self.tiering.probed) =
                (self.tiering.threshold.saturating_mul(4).min(HOT_FUEL), false);
            self.request(&places, false);
        }
    }

    fn add_heat(&mut self, place: u32, fuel: u64) {
        match self.tiering.status.state {
            JitState::Closed => {}
            JitState::Busy => self.tiering.poll(false),
            JitState::Idle | JitState::Probe => {
                self.tiering.profile.add(place, fuel);
                if self.tiering.profile.total >= self.tiering.threshold {
                    self.request_hottest();
                }
            }
        }
    }
}

impl Tier for TieredRun<'_> {
    fn code(&mut self, spent: u64) -> Option<CompiledCode> {
        if self.tiering.whole_at.take_if(|fuel| *fuel <= spent).is_some() && self.tiering.status.modules == 0 {
            let first_instruction = |entry: &Entry| entry.callee.0 + FunctionHeader::WORDS as u32;
            self.request(&self.entries.iter().map(first_instruction).collect::<Vec<_>>(), true);
        }
        let Tiering { jit, status, whole_at, .. } = &*self.tiering;
        (status.modules > 0 && whole_at.is_none())
            .then(|| CompiledCode { enter: jit.enter(), stack: *self.stack.get_or_insert_with(|| jit.stack()) })
    }

    fn stride(&self, stride: u64, spent: u64) -> u64 {
        let tiering = &*self.tiering;
        match tiering.whole_at {
            Some(fuel) => fuel.saturating_sub(spent),
            None if tiering.status.modules > 0 => stride.min(tiering.sample_interval()),
            None => tiering.sample_interval().saturating_sub(tiering.unsampled),
        }
    }

    fn evaluated(&mut self, fuel: u64) {
        self.tiering.unsampled += fuel;
    }

    fn ran_compiled(&mut self, fuel: u64) {
        self.tiering.compiled_fuel += fuel;
    }

    fn missed(&mut self, place: u32, cost: u64) {
        let tiering = &mut *self.tiering;
        // Each run starts with a visit, which need not be a sample.
        let is_sample = tiering.status.modules > 0 || tiering.probed || tiering.unsampled >= tiering.sample_interval();
        if is_sample && tiering.whole_at.is_none() {
            // It includes strides that ended in compiled code: a caller that is not compiled has kept the run out of that.
            let fuel = core::mem::take(&mut tiering.unsampled).min(4 * LONG_STRIDE);
            self.add_heat(place, fuel + cost);
        }
    }

    fn entered(&mut self, place: u32, lacking: Option<u32>, cost: u64) {
        // Both go into the next module, where the one can call the other.
        if let Some(callee) = lacking {
            [place, callee].into_iter().for_each(|place| self.add_heat(place, cost));
        }
    }
}
